// A SwiGLU MLP as three ops. Fusion makes one kernel of the first two, and the
// hidden values go in the workspace.
//
//   kernel-opt examples/mlp.mlir --kernel-fuse
//   kernel-run examples/mlp.mlir --check

func.func @mlp(%x: tensor<?x128xf16> {kernel.name = "x"},
               %gate_up: tensor<512x128xf16> {kernel.name = "gate_up"},
               %down: tensor<128x256xf16> {kernel.name = "down"}) -> tensor<?x128xf16> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x128xf16>

  %wide = tensor.empty(%m) : tensor<?x512xf16>
  %projected = kernel.gemm ins(%x, %gate_up : tensor<?x128xf16>, tensor<512x128xf16>)
      outs(%wide : tensor<?x512xf16>) {transpose_b}

  %narrow = tensor.empty(%m) : tensor<?x256xf16>
  %hidden = kernel.activation halves ins(%projected : tensor<?x512xf16>)
      outs(%narrow : tensor<?x256xf16>) body {
  ^bb0(%gate: f32, %up: f32):
    %one = arith.constant 1.0 : f32
    %minus = arith.negf %gate : f32
    %exp = math.exp %minus : f32
    %denominator = arith.addf %one, %exp : f32
    %silu = arith.divf %gate, %denominator fastmath<arcp> : f32
    %product = arith.mulf %silu, %up : f32
    kernel.yield %product : f32
  }

  %empty = tensor.empty(%m) : tensor<?x128xf16>
  %y = kernel.gemm ins(%hidden, %down : tensor<?x256xf16>, tensor<128x256xf16>)
      outs(%empty : tensor<?x128xf16>) {transpose_b}
  return %y : tensor<?x128xf16>
}
