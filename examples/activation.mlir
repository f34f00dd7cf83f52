// SwiGLU's activation: silu of each row's first half, times its second half.
//
//   kernel-run examples/activation.mlir --check --extent rows=33

func.func @silu_and_mul(%x: tensor<?x1536xbf16> {kernel.name = "x"}) -> tensor<?x768xbf16> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x1536xbf16>
  %empty = tensor.empty(%rows) : tensor<?x768xbf16>
  %y = kernel.activation halves ins(%x : tensor<?x1536xbf16>) outs(%empty : tensor<?x768xbf16>) body {
  ^bb0(%gate: f32, %up: f32):
    %one = arith.constant 1.0 : f32
    %minus = arith.negf %gate : f32
    %exp = math.exp %minus : f32
    %denominator = arith.addf %one, %exp : f32
    %silu = arith.divf %gate, %denominator fastmath<arcp> : f32
    %product = arith.mulf %silu, %up : f32
    kernel.yield %product : f32
  }
  return %y : tensor<?x768xbf16>
}
