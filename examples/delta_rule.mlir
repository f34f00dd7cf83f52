// Gated delta-rule prefill over packed sequences of any lengths. Two value
// heads share one key head, and the gate is given as a logarithm.
//
//   kernel-run examples/delta_rule.mlir --check --extent tokens=300,sequences=2

!keys = memref<?x1x128xf16>
!values = memref<?x2x128xf16>
!gates = memref<?x2xf32>
!states = memref<?x2x128x128xf32>

func.func @prefill(%q: !keys, %k: !keys, %v: !values, %g: !gates, %beta: !gates,
                   %initial: !states, %starts: memref<?xi32>, %output: !values, %final: !states) {
  kernel.delta_rule ins(%q, %k, %v : !keys, !keys, !values)
      gate = log g(%g : !gates) beta(%beta : !gates)
      initial_state(%initial : !states) cu_seqlens(%starts : memref<?xi32>)
      outs(%output : !values) final_state(%final : !states)
  return
}
