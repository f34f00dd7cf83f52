// A Composable Kernel DeviceGemmDl instance, written as attributes: f16, with a
// column-major A and a row-major B and C. docs/gemm.md maps field to field.
//
//   kernel-run examples/composable_kernel.mlir --check

#tile = #kernel.fma_tile<threads = 256, m = 128, n = 128, k = 16, k1 = 2,
                         m_per_thread = 4, n_per_thread = 4, k_per_thread = 1,
                         m_cluster = [8, 2], n_cluster = [8, 2],
                         pad_m = 0, pad_n = 0, pad_k = 0, accumulator = f32>

#operand = #kernel.transfer<slice = [2, 1, 4, 2], cluster = [8, 1, 32, 1],
                            order = [0, 3, 1, 2], access_order = [0, 3, 1, 2],
                            source_vector = [1, 1, 4, 1],
                            destination_vector = [1, 1, 4, 2]>

#result = #kernel.out_transfer<order = [0, 1], dimension = 1, width = 4>

func.func @device_gemm_dl(%a: tensor<96x256xf16> {kernel.name = "a"},
                          %b: tensor<96x384xf16> {kernel.name = "b"}) -> tensor<256x384xf16> {
  %empty = tensor.empty() : tensor<256x384xf16>
  %c = kernel.gemm ins(%a, %b : tensor<96x256xf16>, tensor<96x384xf16>)
      outs(%empty : tensor<256x384xf16>)
      {transpose_a, tile = #tile, a_transfer = #operand, b_transfer = #operand,
       out_transfer = #result}
  return %c : tensor<256x384xf16>
}
