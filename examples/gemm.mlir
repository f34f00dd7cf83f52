// A linear layer with a bias and a ReLU: y = relu(x @ w.T + bias).
//
//   kernel-run examples/gemm.mlir --check --extent m=300

func.func @linear(%x: tensor<?x256xf16> {kernel.name = "x"},
                  %w: tensor<384x256xf16> {kernel.name = "w"},
                  %bias: tensor<1x384xf16> {kernel.name = "bias"}) -> tensor<?x384xf16> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x256xf16>
  %empty = tensor.empty(%m) : tensor<?x384xf16>
  %y = kernel.gemm ins(%x, %w : tensor<?x256xf16>, tensor<384x256xf16>)
      extras(%bias : tensor<1x384xf16>) outs(%empty : tensor<?x384xf16>) {transpose_b} epilogue {
  ^bb0(%sum: f32, %b: f32):
    %zero = arith.constant 0.0 : f32
    %biased = arith.addf %sum, %b : f32
    %relu = arith.maximumf %biased, %zero : f32
    kernel.yield %relu : f32
  }
  return %y : tensor<?x384xf16>
}
