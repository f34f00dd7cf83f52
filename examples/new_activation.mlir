// An activation that the compiler has never heard of: Mish, gated, with a
// learned scale for each column and a temperature given at run time.
//
//   y = gate * tanh(softplus(temperature * gate)) * up * scale
//
//   kernel-run examples/new_activation.mlir --check --input temperature=1.5

func.func @mish_and_mul(%x: memref<?x1000xf16> {kernel.name = "x"},
                        %scale: memref<1x500xf32> {kernel.name = "scale"},
                        %temperature: f32 {kernel.name = "temperature"},
                        %y: memref<?x500xf16> {kernel.name = "y"}) {
  kernel.activation interleaved ins(%x : memref<?x1000xf16>) extras(%scale : memref<1x500xf32>)
      outs(%y : memref<?x500xf16>) body {
  ^bb0(%gate: f32, %up: f32, %column_scale: f32):
    %heated = arith.mulf %temperature, %gate : f32
    %exp = math.exp %heated : f32
    %softplus = math.log1p %exp : f32
    %tanh = math.tanh %softplus : f32
    %mish = arith.mulf %gate, %tanh : f32
    %product = arith.mulf %mish, %up : f32
    %scaled = arith.mulf %product, %column_scale : f32
    kernel.yield %scaled : f32
  }
  return
}
