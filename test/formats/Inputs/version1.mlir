// Every op and attribute, as version 0.1 spelled them. Never change this file.

!x = tensor<40x66xf16>
!w = tensor<128x66xf16>
!wide = tensor<40x128xf16>
!y = tensor<40x64xf16>

func.func @gated(%x: !x {kernel.name = "x", kernel.align = 16}, %w: !w) -> !y {
  %0 = tensor.empty() : !wide
  %1 = kernel.gemm ins(%x, %w : !x, !w) outs(%0 : !wide)
      {transpose_b, tile = #kernel.gemm_tile<m = 64, n = 32, stages = 3>}
  %2 = tensor.empty() : !y
  %3 = kernel.activation halves ins(%1 : !wide) outs(%2 : !y) body {
  ^bb0(%gate: f32, %up: f32):
    %product = arith.mulf %gate, %up : f32
    kernel.yield %product : f32
  }
  return %3 : !y
}

!a = memref<16x64xf32>
!c = memref<64x64xf32>
#operand = #kernel.transfer<slice = [1, 1, 4, 2], cluster = [4, 1, 16, 1], order = [0, 3, 1, 2],
                            source_vector = [1, 1, 4, 1], destination_vector = [1, 1, 1, 2]>

func.func @descriptor(%a: !a, %b: !a, %c: !c) {
  kernel.gemm ins(%a, %b : !a, !a) outs(%c : !c)
      {transpose_a, a_transfer = #operand, b_transfer = #operand,
       tile = #kernel.fma_tile<k = 4, k1 = 2, m_per_thread = 4, n_per_thread = 4,
                               m_cluster = [4, 2], n_cluster = [4, 2]>,
       out_transfer = #kernel.out_transfer<order = [0, 1], dimension = 1, width = 4>}
  return
}

!tokens = memref<?x1x64xf16>
!gates = memref<?x1xf32>
!states = memref<?x1x64x64xf32>

func.func @prefill(%q: !tokens, %k: !tokens, %v: !tokens, %g: !gates, %beta: !gates, %initial: !states,
                   %starts: memref<?xi32>, %output: !tokens, %final: !states) {
  kernel.delta_rule ins(%q, %k, %v : !tokens, !tokens, !tokens) gate = log g(%g : !gates) beta(%beta : !gates)
      initial_state(%initial : !states) cu_seqlens(%starts : memref<?xi32>)
      outs(%output : !tokens) final_state(%final : !states) {l2norm, tile = #kernel.delta_tile<chunk = 64>}
  return
}
