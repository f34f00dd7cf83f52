"builtin.module"() ({
  "func.func"() <{arg_attrs = [{kernel.align = 16 : i64, kernel.name = "x"}, {}], function_type = (tensor<40x66xf16>, tensor<128x66xf16>) -> tensor<40x64xf16>, sym_name = "gated"}> ({
  ^bb0(%arg12: tensor<40x66xf16>, %arg13: tensor<128x66xf16>):
    %0 = "tensor.empty"() : () -> tensor<40x128xf16>
    %1 = "kernel.gemm"(%arg12, %arg13, %0) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 1>, tile = #kernel.gemm_tile<m = 64, n = 32, stages = 3>, transpose_b}> ({
    }, {
    }, {
    }) : (tensor<40x66xf16>, tensor<128x66xf16>, tensor<40x128xf16>) -> tensor<40x128xf16>
    %2 = "tensor.empty"() : () -> tensor<40x64xf16>
    %3 = "kernel.activation"(%1, %2) <{expert_step = 1 : i64, gating = #kernel.gating<halves>, operandSegmentSizes = array<i32: 1, 0, 0, 1, 0>}> ({
    ^bb0(%arg14: f32, %arg15: f32):
      %4 = "arith.mulf"(%arg14, %arg15) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "kernel.yield"(%4) : (f32) -> ()
    }) : (tensor<40x128xf16>, tensor<40x64xf16>) -> tensor<40x64xf16>
    "func.return"(%3) : (tensor<40x64xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<16x64xf32>, memref<16x64xf32>, memref<64x64xf32>) -> (), sym_name = "descriptor"}> ({
  ^bb0(%arg9: memref<16x64xf32>, %arg10: memref<16x64xf32>, %arg11: memref<64x64xf32>):
    "kernel.gemm"(%arg9, %arg10, %arg11) <{a_transfer = #kernel.transfer<slice = [1, 1, 4, 2], cluster = [4, 1, 16, 1], order = [0, 3, 1, 2], source_vector = [1, 1, 4, 1], destination_vector = [1, 1, 1, 2]>, b_transfer = #kernel.transfer<slice = [1, 1, 4, 2], cluster = [4, 1, 16, 1], order = [0, 3, 1, 2], source_vector = [1, 1, 4, 1], destination_vector = [1, 1, 1, 2]>, operandSegmentSizes = array<i32: 1, 1, 0, 0, 1>, out_transfer = #kernel.out_transfer<order = [0, 1], dimension = 1, width = 4>, tile = #kernel.fma_tile<k = 4, k1 = 2, m_per_thread = 4, n_per_thread = 4, m_cluster = [4, 2], n_cluster = [4, 2]>, transpose_a}> ({
    }, {
    }, {
    }) : (memref<16x64xf32>, memref<16x64xf32>, memref<64x64xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<?x1x64xf16>, memref<?x1x64xf16>, memref<?x1x64xf16>, memref<?x1xf32>, memref<?x1xf32>, memref<?x1x64x64xf32>, memref<?xi32>, memref<?x1x64xf16>, memref<?x1x64x64xf32>) -> (), sym_name = "prefill"}> ({
  ^bb0(%arg0: memref<?x1x64xf16>, %arg1: memref<?x1x64xf16>, %arg2: memref<?x1x64xf16>, %arg3: memref<?x1xf32>, %arg4: memref<?x1xf32>, %arg5: memref<?x1x64x64xf32>, %arg6: memref<?xi32>, %arg7: memref<?x1x64xf16>, %arg8: memref<?x1x64x64xf32>):
    "kernel.delta_rule"(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8) <{checkpoint_every = 0 : i64, gate = #kernel.gate<log>, l2norm, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0, 0, 1, 0, 1, 0, 0, 0, 1, 1, 0>, tile = #kernel.delta_tile<chunk = 64>}> : (memref<?x1x64xf16>, memref<?x1x64xf16>, memref<?x1x64xf16>, memref<?x1xf32>, memref<?x1xf32>, memref<?x1x64x64xf32>, memref<?xi32>, memref<?x1x64xf16>, memref<?x1x64x64xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

