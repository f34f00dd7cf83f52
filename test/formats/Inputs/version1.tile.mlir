// version1.mlir for sm_90a, as version 0.1's --kernel-to-tile wrote it. Never change this file.

#layout = #tile.layout<reg = [(1, 8, 1), (0, 2, 128)], lane = [(0, 32, 1)], warp = [(0, 4, 32)]>
#layout1 = #tile.layout<reg = [(0, 4, 128)], lane = [(0, 32, 1)], warp = [(0, 4, 32)]>
#layout2 = #tile.layout<reg = [(1, 8, 1)], lane = [(0, 32, 1)], warp = [(0, 4, 32)]>
#layout3 = #tile.layout<reg = [(1, 4, 1), (0, 2, 1)], lane = [(1, 16, 4), (0, 2, 2)], warp = [(0, 2, 4)]>
#layout4 = #tile.layout<reg = [(1, 4, 1), (1, 2, 32), (0, 4, 1), (0, 2, 32)], lane = [(1, 2, 4), (0, 2, 4), (1, 4, 8), (0, 2, 8)], warp = [(0, 2, 16)]>
#layout5 = #tile.layout<reg = [(1, 2, 1), (1, 8, 8), (0, 2, 8)], lane = [(1, 4, 2), (0, 8, 1)], warp = [(0, 4, 16)]>
#layout6 = #tile.layout<reg = [(1, 8, 1)], lane = [(0, 16, 1), (1, 2, 8)], warp = [(0, 4, 16)]>
#layout7 = #tile.layout<reg = [], lane = [(1, 16, 1), (0, 2, 0)], warp = [(0, 4, 1)]>
#layout8 = #tile.layout<reg = [(1, 2, 1), (1, 2, 8), (0, 2, 8)], lane = [(1, 4, 2), (0, 8, 1)], warp = [(0, 4, 16)]>
#layout9 = #tile.layout<reg = [(1, 2, 32)], lane = [(1, 32, 1)], warp = []>
#layout10 = #tile.layout<reg = [(1, 2, 1), (1, 8, 8)], lane = [(1, 4, 2), (0, 8, 0)], warp = [(0, 4, 0)]>
module attributes {plan.target = "sm_90a"} {
  func.func @gated(%arg0: memref<40x66xf16> {kernel.align = 16 : i64, kernel.name = "x", plan.read_only, plan.role = "gemm.a"}, %arg1: memref<128x66xf16> {kernel.name = "b", plan.read_only, plan.role = "gemm.b"}, %arg2: memref<40x64xf16> {kernel.name = "out", plan.result, plan.role = "activation.out"}) {
    %c3_i64 = arith.constant 3 : i64
    %c256_i64 = arith.constant 256 : i64
    %c2_i64 = arith.constant 2 : i64
    %c144_i64 = arith.constant 144 : i64
    %c10_i64 = arith.constant 10 : i64
    %c4_i64 = arith.constant 4 : i64
    %c128_i64 = arith.constant 128 : i64
    %c1_i64 = arith.constant 1 : i64
    %c66_i64 = arith.constant 66 : i64
    %c40_i64 = arith.constant 40 : i64
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<40x128xf16>
    %0 = plan.address %arg0 : memref<40x66xf16>
    %1 = plan.address %arg1 : memref<128x66xf16>
    %2 = plan.address %alloc : memref<40x128xf16>
    %alloc_0 = memref.alloc() : memref<2880xf16>
    %cast = memref.cast %alloc_0 : memref<2880xf16> to memref<?xf16>
    %3 = plan.address %cast : memref<?xf16>
    plan.launch @copy_f16 grid(%c4_i64, %c1_i64, %c1_i64) (%3, %0 : i64, i64) {dependent}
    %alloc_1 = memref.alloc() : memref<9216xf16>
    %cast_2 = memref.cast %alloc_1 : memref<9216xf16> to memref<?xf16>
    %4 = plan.address %cast_2 : memref<?xf16>
    plan.launch @copy_f16_2 grid(%c10_i64, %c1_i64, %c1_i64) (%4, %1 : i64, i64) {dependent}
    %5 = plan.tensor_map %4 extents(%c128_i64, %c66_i64) strides(%c144_i64) {box = array<i64: 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
    %6 = plan.tensor_map %3 extents(%c40_i64, %c66_i64) strides(%c144_i64) {box = array<i64: 32, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
    %7 = plan.tensor_map %2 extents(%c40_i64, %c128_i64) strides(%c256_i64) {box = array<i64: 32, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
    %8 = plan.sm_count
    %9 = arith.muli %8, %c2_i64 : i64
    %10 = arith.maxsi %9, %c1_i64 : i64
    %11 = arith.minsi %10, %c4_i64 : i64
    plan.launch @gemm_f16_mk_nk_nm_f16_64x32x128_swap grid(%11, %c1_i64, %c1_i64) (%11, %7, %5, %6 : i64, !plan.tensor_map, !plan.tensor_map, !plan.tensor_map) {dependent}
    %12 = plan.address %arg2 : memref<40x64xf16>
    %13 = arith.addi %2, %c128_i64 : i64
    plan.launch @gated_activation_f16_f16_d64 grid(%c3_i64, %c1_i64, %c1_i64) (%12, %2, %13 : i64, i64, i64) {dependent}
    return
  }
  func.func @descriptor(%arg0: memref<16x64xf32> {kernel.name = "a", plan.read_only, plan.role = "gemm.a"}, %arg1: memref<16x64xf32> {kernel.name = "b", plan.read_only, plan.role = "gemm.b"}, %arg2: memref<64x64xf32> {kernel.name = "out", plan.role = "gemm.out"}) {
    %c1_i64 = arith.constant 1 : i64
    %0 = plan.address %arg0 : memref<16x64xf32>
    %1 = plan.address %arg1 : memref<16x64xf32>
    %2 = plan.address %arg2 : memref<64x64xf32>
    plan.launch @gemm_f32_km_kn_mn_f32_fma_64x64x8_4x4 grid(%c1_i64, %c1_i64, %c1_i64) (%0, %1, %2 : i64, i64, i64) {dependent}
    return
  }
  func.func @prefill(%arg0: memref<?x1x64xf16> {kernel.name = "q", plan.extent_names = ["tokens", "", ""], plan.extent_offsets = array<i64: 0, 1, 64>, plan.read_only, plan.role = "delta_rule.q"}, %arg1: memref<?x1x64xf16> {kernel.name = "k", plan.extent_names = ["tokens", "", ""], plan.extent_offsets = array<i64: 0, 1, 64>, plan.read_only, plan.role = "delta_rule.k"}, %arg2: memref<?x1x64xf16> {kernel.name = "v", plan.extent_names = ["tokens", "", ""], plan.extent_offsets = array<i64: 0, 1, 64>, plan.read_only, plan.role = "delta_rule.v"}, %arg3: memref<?x1xf32> {kernel.name = "g", plan.extent_names = ["tokens", ""], plan.extent_offsets = array<i64: 0, 1>, plan.read_only, plan.role = "delta_rule.log_g"}, %arg4: memref<?x1xf32> {kernel.name = "beta", plan.extent_names = ["tokens", ""], plan.extent_offsets = array<i64: 0, 1>, plan.read_only, plan.role = "delta_rule.beta"}, %arg5: memref<?x1x64x64xf32> {kernel.name = "initial_state", plan.extent_names = ["sequences", "", "", ""], plan.extent_offsets = array<i64: 0, 1, 64, 64>, plan.read_only, plan.role = "delta_rule.initial_state"}, %arg6: memref<?xi32> {kernel.name = "cu_seqlens", plan.extent_names = ["sequences"], plan.extent_offsets = array<i64: 1>, plan.read_only, plan.role = "delta_rule.cu_seqlens"}, %arg7: memref<?x1x64xf16> {kernel.name = "output", plan.extent_names = ["tokens", "", ""], plan.extent_offsets = array<i64: 0, 1, 64>, plan.role = "delta_rule.output"}, %arg8: memref<?x1x64x64xf32> {kernel.name = "final_state", plan.extent_names = ["sequences", "", "", ""], plan.extent_offsets = array<i64: 0, 1, 64, 64>, plan.role = "delta_rule.final_state"}) {
    %c8192_i64 = arith.constant 8192 : i64
    %c1073741825_i64 = arith.constant 1073741825 : i64
    %c17179869184_i64 = arith.constant 17179869184 : i64
    %c128_i64 = arith.constant 128 : i64
    %c16_i64 = arith.constant 16 : i64
    %c31_i64 = arith.constant 31 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2147483647_i64 = arith.constant 2147483647 : i64
    %c512_i64 = arith.constant 512 : i64
    %c3_i64 = arith.constant 3 : i64
    %c4_i64 = arith.constant 4 : i64
    %c8_i64 = arith.constant 8 : i64
    %c2_i64 = arith.constant 2 : i64
    %c768_i64 = arith.constant 768 : i64
    %c32_i64 = arith.constant 32 : i64
    %c1073741824_i64 = arith.constant 1073741824 : i64
    %c4096_i64 = arith.constant 4096 : i64
    %c64_i64 = arith.constant 64 : i64
    %c-1_i64 = arith.constant -1 : i64
    %c1_i64 = arith.constant 1 : i64
    %0 = plan.extent %arg0, 0 : memref<?x1x64xf16>
    %1 = plan.extent %arg1, 0 : memref<?x1x64xf16>
    %2 = arith.cmpi eq, %1, %0 : i64
    plan.require %2, "dimension 0 of k is {0}; it must be {1}, to match q" (%1, %0)
    %3 = plan.extent %arg2, 0 : memref<?x1x64xf16>
    %4 = arith.cmpi eq, %3, %0 : i64
    plan.require %4, "dimension 0 of v is {0}; it must be {1}, to match q" (%3, %0)
    %5 = plan.extent %arg3, 0 : memref<?x1xf32>
    %6 = arith.cmpi eq, %5, %0 : i64
    plan.require %6, "dimension 0 of g is {0}; it must be {1}, to match q" (%5, %0)
    %7 = plan.extent %arg4, 0 : memref<?x1xf32>
    %8 = arith.cmpi eq, %7, %0 : i64
    plan.require %8, "dimension 0 of beta is {0}; it must be {1}, to match q" (%7, %0)
    %9 = plan.extent %arg6, 0 : memref<?xi32>
    %10 = arith.cmpi sge, %9, %c1_i64 : i64
    plan.require %10, "dimension 0 of cu_seqlens is {0}; it must be at least 1" (%9)
    %11 = plan.extent %arg5, 0 : memref<?x1x64x64xf32>
    %12 = arith.addi %9, %c-1_i64 : i64
    %13 = arith.cmpi eq, %11, %12 : i64
    plan.require %13, "dimension 0 of initial_state is {0}; it must be {1}, to match cu_seqlens" (%11, %12)
    %14 = plan.extent %arg7, 0 : memref<?x1x64xf16>
    %15 = arith.cmpi eq, %14, %0 : i64
    plan.require %15, "dimension 0 of output is {0}; it must be {1}, to match q" (%14, %0)
    %16 = plan.extent %arg8, 0 : memref<?x1x64x64xf32>
    %17 = arith.cmpi eq, %16, %12 : i64
    plan.require %17, "dimension 0 of final_state is {0}; it must be {1}, to match cu_seqlens" (%16, %12)
    %18 = plan.address %arg0 : memref<?x1x64xf16>
    %19 = plan.address %arg1 : memref<?x1x64xf16>
    %20 = plan.address %arg2 : memref<?x1x64xf16>
    %21 = plan.address %arg3 : memref<?x1xf32>
    %22 = plan.address %arg4 : memref<?x1xf32>
    %23 = plan.address %arg5 : memref<?x1x64x64xf32>
    %24 = plan.address %arg6 : memref<?xi32>
    %25 = plan.address %arg7 : memref<?x1x64xf16>
    %26 = plan.address %arg8 : memref<?x1x64x64xf32>
    %27 = arith.cmpi sle, %0, %c1073741824_i64 : i64
    plan.require %27, "{0} tokens are too many; the limit is 2^30" (%0)
    %28 = arith.subi %9, %c1_i64 : i64
    %29 = plan.sm_count
    %30 = arith.maxsi %29, %c1_i64 : i64
    %31 = arith.minsi %30, %c32_i64 : i64
    %32 = arith.muli %31, %c768_i64 : i64
    %33 = arith.cmpi slt, %0, %32 : i64
    %34 = arith.divui %31, %c2_i64 : i64
    %35 = arith.cmpi sle, %31, %c8_i64 : i64
    %36 = arith.extui %35 : i1 to i64
    %37 = arith.addi %34, %36 : i64
    %38 = arith.select %33, %37, %31 : i64
    %39 = arith.muli %38, %c64_i64 : i64
    %40 = arith.subi %39, %c1_i64 : i64
    %41 = arith.addi %0, %40 : i64
    %42 = arith.divui %41, %39 : i64
    %43 = arith.maxsi %42, %c4_i64 : i64
    %44 = arith.muli %43, %c64_i64 : i64
    %45 = arith.select %33, %c2_i64, %c3_i64 : i64
    %46 = arith.muli %44, %45 : i64
    %47 = arith.addi %46, %c512_i64 : i64
    %48 = arith.minsi %47, %c2147483647_i64 : i64
    %49 = arith.cmpi slt, %48, %0 : i64
    %50 = arith.maxsi %0, %c1_i64 : i64
    %51 = arith.subi %50, %c1_i64 : i64
    %52 = arith.divui %51, %44 : i64
    %53 = arith.select %49, %52, %c0_i64 : i64
    %54 = arith.muli %53, %c2_i64 : i64
    %55 = arith.muli %53, %c8192_i64 : i64
    %56 = arith.index_cast %55 : i64 to index
    %alloc = memref.alloc(%56) : memref<?xf32>
    %57 = plan.address %alloc : memref<?xf32>
    %58 = arith.muli %53, %c4096_i64 : i64
    %59 = arith.index_cast %58 : i64 to index
    %alloc_0 = memref.alloc(%59) : memref<?xf16>
    %60 = plan.address %alloc_0 : memref<?xf16>
    %61 = arith.muli %53, %c4_i64 : i64
    %62 = arith.index_cast %61 : i64 to index
    %alloc_1 = memref.alloc(%62) : memref<?xf32>
    %63 = plan.address %alloc_1 : memref<?xf32>
    %64 = arith.muli %53, %c64_i64 : i64
    %65 = arith.index_cast %64 : i64 to index
    %alloc_2 = memref.alloc(%65) : memref<?xf32>
    %66 = plan.address %alloc_2 : memref<?xf32>
    %67 = arith.addi %53, %28 : i64
    %68 = arith.cmpi sle, %67, %c1073741824_i64 : i64
    plan.require %68, "{0} sequences are too many" (%28)
    %69 = arith.cmpi sgt, %53, %c0_i64 : i64
    %70 = arith.cmpi slt, %29, %67 : i64
    %71 = arith.ori %69, %70 : i1
    %72 = arith.extui %71 : i1 to i64
    %73 = arith.addi %72, %c31_i64 : i64
    %74 = arith.divui %73, %c32_i64 : i64
    %75 = arith.muli %74, %c32_i64 : i64
    %76 = arith.index_cast %75 : i64 to index
    %alloc_3 = memref.alloc(%76) : memref<?xi32>
    %77 = plan.address %alloc_3 : memref<?xi32>
    %78 = arith.cmpi sgt, %28, %c0_i64 : i64
    scf.if %78 {
      scf.if %69 {
        %122 = arith.cmpi slt, %0, %c1_i64 : i64
        %123 = arith.cmpi sle, %0, %c1_i64 : i64
        %124 = arith.ori %122, %123 : i1
        %125 = arith.select %124, %c16_i64, %c128_i64 : i64
        %126 = arith.cmpi slt, %125, %c17179869184_i64 : i64
        plan.require %126, "tokens are {0} bytes apart; the limit is 2^34" (%125)
        %127 = arith.cmpi slt, %1, %c1_i64 : i64
        %128 = arith.maxsi %1, %c1_i64 : i64
        %129 = arith.cmpi sle, %1, %c1_i64 : i64
        %130 = arith.ori %127, %129 : i1
        %131 = arith.select %130, %c16_i64, %c128_i64 : i64
        %132 = arith.select %127, %c16_i64, %19 : i64
        %133 = arith.cmpi slt, %131, %c17179869184_i64 : i64
        plan.require %133, "tokens are {0} bytes apart; the limit is 2^34" (%131)
        %134 = arith.addi %128, %c1_i64 : i64
        %135 = arith.subi %c17179869184_i64, %131 : i64
        %136 = plan.tensor_map %132 extents(%c1073741825_i64, %134, %c1_i64, %c1073741824_i64, %c64_i64) strides(%135, %131, %c16_i64, %131) {box = array<i64: 1, 1, 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
        %137 = arith.cmpi slt, %3, %c1_i64 : i64
        %138 = arith.maxsi %3, %c1_i64 : i64
        %139 = arith.cmpi sle, %3, %c1_i64 : i64
        %140 = arith.ori %137, %139 : i1
        %141 = arith.select %140, %c16_i64, %c128_i64 : i64
        %142 = arith.select %137, %c16_i64, %20 : i64
        %143 = arith.cmpi slt, %141, %c17179869184_i64 : i64
        plan.require %143, "tokens are {0} bytes apart; the limit is 2^34" (%141)
        %144 = arith.addi %138, %c1_i64 : i64
        %145 = arith.subi %c17179869184_i64, %141 : i64
        %146 = plan.tensor_map %142 extents(%c1073741825_i64, %144, %c1_i64, %c1073741824_i64, %c64_i64) strides(%145, %141, %c16_i64, %141) {box = array<i64: 1, 1, 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
        %147 = arith.cmpi slt, %14, %c1_i64 : i64
        %148 = arith.cmpi sle, %14, %c1_i64 : i64
        %149 = arith.ori %147, %148 : i1
        %150 = arith.select %149, %c16_i64, %c128_i64 : i64
        %151 = arith.cmpi slt, %150, %c17179869184_i64 : i64
        plan.require %151, "tokens are {0} bytes apart; the limit is 2^34" (%150)
        %152 = arith.minsi %54, %29 : i64
        plan.launch @delta_summary_f16_h1_k64_v64_64x64 grid(%152, %c1_i64, %c1_i64) (%77, %57, %54, %66, %53, %60, %63, %21, %5, %22, %7, %54, %44, %28, %24, %9, %0, %48, %136, %146, %152 : i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, !plan.tensor_map, !plan.tensor_map, i64) {dependent}
        %153 = arith.cmpi slt, %53, %c1_i64 : i64
        %154 = arith.maxsi %53, %c1_i64 : i64
        %155 = arith.cmpi sle, %53, %c1_i64 : i64
        %156 = arith.ori %153, %155 : i1
        %157 = arith.select %156, %c16_i64, %c8192_i64 : i64
        %158 = arith.select %153, %c16_i64, %c128_i64 : i64
        %159 = arith.select %153, %c16_i64, %60 : i64
        %160 = plan.tensor_map %159 extents(%154, %c64_i64, %c64_i64) strides(%157, %158) {box = array<i64: 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
        plan.launch @delta_chain_f16_h1_k64_v64_64x64 grid(%53, %c1_i64, %c1_i64) (%53, %44, %28, %24, %9, %0, %48, %23, %11, %57, %54, %66, %63, %160 : i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, !plan.tensor_map) {dependent}
      }
      %79 = arith.cmpi slt, %0, %c1_i64 : i64
      %80 = arith.cmpi sle, %0, %c1_i64 : i64
      %81 = arith.ori %79, %80 : i1
      %82 = arith.select %81, %c16_i64, %c128_i64 : i64
      %83 = arith.select %79, %c16_i64, %18 : i64
      %84 = arith.cmpi slt, %82, %c17179869184_i64 : i64
      plan.require %84, "tokens are {0} bytes apart; the limit is 2^34" (%82)
      %85 = arith.addi %50, %c1_i64 : i64
      %86 = arith.subi %c17179869184_i64, %82 : i64
      %87 = plan.tensor_map %83 extents(%c1073741825_i64, %85, %c1_i64, %c1073741824_i64, %c64_i64) strides(%86, %82, %c16_i64, %82) {box = array<i64: 1, 1, 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
      %88 = arith.cmpi slt, %1, %c1_i64 : i64
      %89 = arith.maxsi %1, %c1_i64 : i64
      %90 = arith.cmpi sle, %1, %c1_i64 : i64
      %91 = arith.ori %88, %90 : i1
      %92 = arith.select %91, %c16_i64, %c128_i64 : i64
      %93 = arith.select %88, %c16_i64, %19 : i64
      %94 = arith.cmpi slt, %92, %c17179869184_i64 : i64
      plan.require %94, "tokens are {0} bytes apart; the limit is 2^34" (%92)
      %95 = arith.addi %89, %c1_i64 : i64
      %96 = arith.subi %c17179869184_i64, %92 : i64
      %97 = plan.tensor_map %93 extents(%c1073741825_i64, %95, %c1_i64, %c1073741824_i64, %c64_i64) strides(%96, %92, %c16_i64, %92) {box = array<i64: 1, 1, 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
      %98 = arith.cmpi slt, %3, %c1_i64 : i64
      %99 = arith.maxsi %3, %c1_i64 : i64
      %100 = arith.cmpi sle, %3, %c1_i64 : i64
      %101 = arith.ori %98, %100 : i1
      %102 = arith.select %101, %c16_i64, %c128_i64 : i64
      %103 = arith.select %98, %c16_i64, %20 : i64
      %104 = arith.cmpi slt, %102, %c17179869184_i64 : i64
      plan.require %104, "tokens are {0} bytes apart; the limit is 2^34" (%102)
      %105 = arith.addi %99, %c1_i64 : i64
      %106 = arith.subi %c17179869184_i64, %102 : i64
      %107 = plan.tensor_map %103 extents(%c1073741825_i64, %105, %c1_i64, %c1073741824_i64, %c64_i64) strides(%106, %102, %c16_i64, %102) {box = array<i64: 1, 1, 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
      %108 = arith.cmpi slt, %14, %c1_i64 : i64
      %109 = arith.maxsi %14, %c1_i64 : i64
      %110 = arith.cmpi sle, %14, %c1_i64 : i64
      %111 = arith.ori %108, %110 : i1
      %112 = arith.select %111, %c16_i64, %c128_i64 : i64
      %113 = arith.select %108, %c16_i64, %25 : i64
      %114 = arith.cmpi slt, %112, %c17179869184_i64 : i64
      plan.require %114, "tokens are {0} bytes apart; the limit is 2^34" (%112)
      %115 = arith.addi %109, %c1_i64 : i64
      %116 = arith.subi %c17179869184_i64, %112 : i64
      %117 = plan.tensor_map %113 extents(%c1073741825_i64, %115, %c1_i64, %c1073741824_i64, %c64_i64) strides(%116, %112, %c16_i64, %112) {box = array<i64: 1, 1, 1, 64, 64>, element_bytes = 2 : i64, swizzle = 128 : i64}
      %118 = arith.minsi %67, %29 : i64
      %119 = arith.cmpi eq, %53, %c0_i64 : i64
      %120 = arith.cmpi slt, %118, %67 : i64
      %121 = arith.andi %119, %120 : i1
      scf.if %121 {
        plan.launch @delta_reset grid(%c1_i64, %c1_i64, %c1_i64) (%77 : i64) {dependent}
      }
      plan.launch @delta_rule_f16_h1_k64_v64_64x64 grid(%118, %c1_i64, %c1_i64) (%23, %11, %57, %54, %26, %16, %21, %5, %22, %7, %67, %53, %44, %28, %24, %9, %0, %48, %97, %87, %107, %118, %77, %117 : i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, !plan.tensor_map, !plan.tensor_map, !plan.tensor_map, i64, i64, !plan.tensor_map) {dependent}
    }
    return
  }
  tile.kernel @copy_f16 attributes {target = "sm_90a", warps = 4 : i64} {
  ^bb0(%arg0: i64, %arg1: i64):
    %c512_i32 = arith.constant 512 : i32
    %c26_i32 = arith.constant 26 : i32
    %c26_i64 = arith.constant 26 : i64
    %c512_i64 = arith.constant 512 : i64
    %c4_i32 = arith.constant 4 : i32
    %c256_i32 = arith.constant 256 : i32
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %c132_i64 = arith.constant 132 : i64
    %c8_i32 = arith.constant 8 : i32
    %c7_i32 = arith.constant 7 : i32
    %c2_i32 = arith.constant 2 : i32
    %c8_i64 = arith.constant 8 : i64
    %c144_i64 = arith.constant 144 : i64
    %c40_i64 = arith.constant 40 : i64
    %c5_i32 = arith.constant 5 : i32
    %c5_i64 = arith.constant 5 : i64
    %c256_i64 = arith.constant 256 : i64
    %c1_i32 = arith.constant 1 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = tile.multiple_of %arg0, 256 : i64
    %1 = tile.multiple_of %arg1, 16 : i64
    %2 = tile.block_id 0
    %3 = arith.cmpi sge, %2, %c0_i32 : i32
    %4 = arith.cmpi slt, %2, %c1_i32 : i32
    %5 = arith.andi %3, %4 : i1
    scf.if %5 {
      %9 = arith.extsi %2 : i32 to i64
      %10 = arith.muli %9, %c256_i64 : i64
      %11 = arith.remui %10, %c5_i64 : i64
      %12 = arith.trunci %11 : i64 to i32
      %13 = tile.iota 0 : tensor<256x1xi32>
      %14 = tile.broadcast %12 : i32 -> tensor<256x1xi32>
      %15 = arith.addi %14, %13 : tensor<256x1xi32>
      %16 = arith.divui %10, %c5_i64 : i64
      %17 = tile.broadcast %c5_i32 : i32 -> tensor<256x1xi32>
      %18 = arith.divui %15, %17 : tensor<256x1xi32>
      %19 = tile.broadcast %16 : i64 -> tensor<256x1xi64>
      %20 = arith.extsi %18 : tensor<256x1xi32> to tensor<256x1xi64>
      %21 = arith.addi %19, %20 : tensor<256x1xi64>
      %22 = arith.remui %15, %17 : tensor<256x1xi32>
      %23 = tile.broadcast %c40_i64 : i64 -> tensor<256x1xi64>
      %24 = arith.cmpi slt, %21, %23 : tensor<256x1xi64>
      tile.await_prior_grid
      tile.allow_next_grid
      %25 = arith.remui %21, %23 : tensor<256x1xi64>
      %26 = tile.broadcast %c144_i64 : i64 -> tensor<256x1xi64>
      %27 = arith.muli %25, %26 : tensor<256x1xi64>
      %28 = tile.broadcast %0 : i64 -> tensor<256x1xi64>
      %29 = arith.addi %28, %27 : tensor<256x1xi64>
      %30 = arith.extsi %22 : tensor<256x1xi32> to tensor<256x1xi64>
      %31 = tile.broadcast %c8_i64 : i64 -> tensor<256x1xi64>
      %32 = arith.muli %30, %31 : tensor<256x1xi64>
      %33 = arith.trunci %29 : tensor<256x1xi64> to tensor<256x1xi32>
      %34 = tile.broadcast %c0_i32 : i32 -> tensor<256x1xi32>
      %35 = arith.subi %34, %33 : tensor<256x1xi32>
      %36 = tile.broadcast %c2_i32 : i32 -> tensor<256x1xi32>
      %37 = arith.divui %35, %36 : tensor<256x1xi32>
      %38 = tile.broadcast %c7_i32 : i32 -> tensor<256x1xi32>
      %39 = arith.andi %37, %38 : tensor<256x1xi32>
      %40 = tile.broadcast %c8_i32 : i32 -> tensor<256x1xi32>
      %41 = arith.addi %39, %40 : tensor<256x1xi32>
      %42 = arith.extsi %41 : tensor<256x1xi32> to tensor<256x1xi64>
      %43 = arith.addi %32, %42 : tensor<256x1xi64>
      %44 = tile.broadcast %c132_i64 : i64 -> tensor<256x1xi64>
      %45 = arith.muli %25, %44 : tensor<256x1xi64>
      %46 = tile.broadcast %1 : i64 -> tensor<256x1xi64>
      %47 = arith.addi %46, %45 : tensor<256x1xi64>
      %48 = tile.broadcast %c2_i64 : i64 -> tensor<256x1xi64>
      %49 = arith.muli %43, %48 : tensor<256x1xi64>
      %50 = arith.addi %47, %49 : tensor<256x1xi64>
      %51 = tile.load %50 strides[%c0_i64, %c1_i64] bounds[%c256_i32, %c8_i32] if(%24 : tensor<256x1xi1>) {overread} : tensor<256x1xi64> -> tensor<256x8xf16>
      %52 = tile.with_layout #layout on %51 : tensor<256x8xf16>
      %53 = arith.addi %29, %49 : tensor<256x1xi64>
      %54 = tile.multiple_of %53, 16 : tensor<256x1xi64>
      tile.store %52, %54 strides[%c0_i64, %c1_i64] bounds[%c256_i32, %c8_i32] if(%24 : tensor<256x1xi1>) : tensor<256x8xf16>, tensor<256x1xi64>
    }
    %6 = arith.cmpi sge, %2, %c1_i32 : i32
    %7 = arith.cmpi slt, %2, %c4_i32 : i32
    %8 = arith.andi %6, %7 : i1
    scf.if %8 {
      %9 = arith.subi %2, %c1_i32 : i32
      %10 = arith.extsi %9 : i32 to i64
      %11 = arith.muli %10, %c512_i64 : i64
      %12 = arith.remui %11, %c26_i64 : i64
      %13 = arith.trunci %12 : i64 to i32
      %14 = tile.iota 0 : tensor<512x1xi32>
      %15 = tile.broadcast %13 : i32 -> tensor<512x1xi32>
      %16 = arith.addi %15, %14 : tensor<512x1xi32>
      %17 = arith.divui %11, %c26_i64 : i64
      %18 = tile.broadcast %c26_i32 : i32 -> tensor<512x1xi32>
      %19 = arith.divui %16, %18 : tensor<512x1xi32>
      %20 = tile.broadcast %17 : i64 -> tensor<512x1xi64>
      %21 = arith.extsi %19 : tensor<512x1xi32> to tensor<512x1xi64>
      %22 = arith.addi %20, %21 : tensor<512x1xi64>
      %23 = arith.remui %16, %18 : tensor<512x1xi32>
      %24 = tile.broadcast %c40_i64 : i64 -> tensor<512x1xi64>
      %25 = arith.cmpi slt, %22, %24 : tensor<512x1xi64>
      tile.await_prior_grid
      tile.allow_next_grid
      %26 = arith.remui %22, %24 : tensor<512x1xi64>
      %27 = tile.broadcast %c144_i64 : i64 -> tensor<512x1xi64>
      %28 = arith.muli %26, %27 : tensor<512x1xi64>
      %29 = tile.broadcast %0 : i64 -> tensor<512x1xi64>
      %30 = arith.addi %29, %28 : tensor<512x1xi64>
      %31 = arith.trunci %30 : tensor<512x1xi64> to tensor<512x1xi32>
      %32 = tile.broadcast %c0_i32 : i32 -> tensor<512x1xi32>
      %33 = arith.subi %32, %31 : tensor<512x1xi32>
      %34 = tile.broadcast %c2_i32 : i32 -> tensor<512x1xi32>
      %35 = arith.divui %33, %34 : tensor<512x1xi32>
      %36 = tile.broadcast %c7_i32 : i32 -> tensor<512x1xi32>
      %37 = arith.andi %35, %36 : tensor<512x1xi32>
      %38 = tile.broadcast %c8_i32 : i32 -> tensor<512x1xi32>
      %39 = arith.addi %37, %38 : tensor<512x1xi32>
      %40 = arith.cmpi slt, %23, %39 : tensor<512x1xi32>
      %41 = arith.extsi %23 : tensor<512x1xi32> to tensor<512x1xi64>
      %42 = arith.addi %41, %24 : tensor<512x1xi64>
      %43 = arith.select %40, %41, %42 : tensor<512x1xi1>, tensor<512x1xi64>
      %44 = tile.broadcast %c132_i64 : i64 -> tensor<512x1xi64>
      %45 = arith.muli %26, %44 : tensor<512x1xi64>
      %46 = tile.broadcast %1 : i64 -> tensor<512x1xi64>
      %47 = arith.addi %46, %45 : tensor<512x1xi64>
      %48 = tile.broadcast %c2_i64 : i64 -> tensor<512x1xi64>
      %49 = arith.muli %43, %48 : tensor<512x1xi64>
      %50 = arith.addi %47, %49 : tensor<512x1xi64>
      %51 = tile.load %50 strides[%c0_i64, %c1_i64] bounds[%c512_i32, %c1_i32] if(%25 : tensor<512x1xi1>) : tensor<512x1xi64> -> tensor<512x1xf16>
      %52 = tile.with_layout #layout1 on %51 : tensor<512x1xf16>
      %53 = arith.addi %30, %49 : tensor<512x1xi64>
      tile.store %52, %53 strides[%c0_i64, %c1_i64] bounds[%c512_i32, %c1_i32] if(%25 : tensor<512x1xi1>) : tensor<512x1xf16>, tensor<512x1xi64>
    }
  }
  tile.kernel @copy_f16_2 attributes {target = "sm_90a", warps = 4 : i64} {
  ^bb0(%arg0: i64, %arg1: i64):
    %c1_i32 = arith.constant 1 : i32
    %c512_i32 = arith.constant 512 : i32
    %c40_i64 = arith.constant 40 : i64
    %c26_i32 = arith.constant 26 : i32
    %c26_i64 = arith.constant 26 : i64
    %c512_i64 = arith.constant 512 : i64
    %c10_i32 = arith.constant 10 : i32
    %c256_i32 = arith.constant 256 : i32
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %c132_i64 = arith.constant 132 : i64
    %c8_i32 = arith.constant 8 : i32
    %c7_i32 = arith.constant 7 : i32
    %c2_i32 = arith.constant 2 : i32
    %c8_i64 = arith.constant 8 : i64
    %c144_i64 = arith.constant 144 : i64
    %c128_i64 = arith.constant 128 : i64
    %c5_i32 = arith.constant 5 : i32
    %c5_i64 = arith.constant 5 : i64
    %c256_i64 = arith.constant 256 : i64
    %c3_i32 = arith.constant 3 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = tile.multiple_of %arg0, 256 : i64
    %1 = tile.multiple_of %arg1, 16 : i64
    %2 = tile.block_id 0
    %3 = arith.cmpi sge, %2, %c0_i32 : i32
    %4 = arith.cmpi slt, %2, %c3_i32 : i32
    %5 = arith.andi %3, %4 : i1
    scf.if %5 {
      %9 = arith.extsi %2 : i32 to i64
      %10 = arith.muli %9, %c256_i64 : i64
      %11 = arith.remui %10, %c5_i64 : i64
      %12 = arith.trunci %11 : i64 to i32
      %13 = tile.iota 0 : tensor<256x1xi32>
      %14 = tile.broadcast %12 : i32 -> tensor<256x1xi32>
      %15 = arith.addi %14, %13 : tensor<256x1xi32>
      %16 = arith.divui %10, %c5_i64 : i64
      %17 = tile.broadcast %c5_i32 : i32 -> tensor<256x1xi32>
      %18 = arith.divui %15, %17 : tensor<256x1xi32>
      %19 = tile.broadcast %16 : i64 -> tensor<256x1xi64>
      %20 = arith.extsi %18 : tensor<256x1xi32> to tensor<256x1xi64>
      %21 = arith.addi %19, %20 : tensor<256x1xi64>
      %22 = arith.remui %15, %17 : tensor<256x1xi32>
      %23 = tile.broadcast %c128_i64 : i64 -> tensor<256x1xi64>
      %24 = arith.cmpi slt, %21, %23 : tensor<256x1xi64>
      tile.await_prior_grid
      tile.allow_next_grid
      %25 = arith.remui %21, %23 : tensor<256x1xi64>
      %26 = tile.broadcast %c144_i64 : i64 -> tensor<256x1xi64>
      %27 = arith.muli %25, %26 : tensor<256x1xi64>
      %28 = tile.broadcast %0 : i64 -> tensor<256x1xi64>
      %29 = arith.addi %28, %27 : tensor<256x1xi64>
      %30 = arith.extsi %22 : tensor<256x1xi32> to tensor<256x1xi64>
      %31 = tile.broadcast %c8_i64 : i64 -> tensor<256x1xi64>
      %32 = arith.muli %30, %31 : tensor<256x1xi64>
      %33 = arith.trunci %29 : tensor<256x1xi64> to tensor<256x1xi32>
      %34 = tile.broadcast %c0_i32 : i32 -> tensor<256x1xi32>
      %35 = arith.subi %34, %33 : tensor<256x1xi32>
      %36 = tile.broadcast %c2_i32 : i32 -> tensor<256x1xi32>
      %37 = arith.divui %35, %36 : tensor<256x1xi32>
      %38 = tile.broadcast %c7_i32 : i32 -> tensor<256x1xi32>
      %39 = arith.andi %37, %38 : tensor<256x1xi32>
      %40 = tile.broadcast %c8_i32 : i32 -> tensor<256x1xi32>
      %41 = arith.addi %39, %40 : tensor<256x1xi32>
      %42 = arith.extsi %41 : tensor<256x1xi32> to tensor<256x1xi64>
      %43 = arith.addi %32, %42 : tensor<256x1xi64>
      %44 = tile.broadcast %c132_i64 : i64 -> tensor<256x1xi64>
      %45 = arith.muli %25, %44 : tensor<256x1xi64>
      %46 = tile.broadcast %1 : i64 -> tensor<256x1xi64>
      %47 = arith.addi %46, %45 : tensor<256x1xi64>
      %48 = tile.broadcast %c2_i64 : i64 -> tensor<256x1xi64>
      %49 = arith.muli %43, %48 : tensor<256x1xi64>
      %50 = arith.addi %47, %49 : tensor<256x1xi64>
      %51 = tile.load %50 strides[%c0_i64, %c1_i64] bounds[%c256_i32, %c8_i32] if(%24 : tensor<256x1xi1>) {overread} : tensor<256x1xi64> -> tensor<256x8xf16>
      %52 = tile.with_layout #layout on %51 : tensor<256x8xf16>
      %53 = arith.addi %29, %49 : tensor<256x1xi64>
      %54 = tile.multiple_of %53, 16 : tensor<256x1xi64>
      tile.store %52, %54 strides[%c0_i64, %c1_i64] bounds[%c256_i32, %c8_i32] if(%24 : tensor<256x1xi1>) : tensor<256x8xf16>, tensor<256x1xi64>
    }
    %6 = arith.cmpi sge, %2, %c3_i32 : i32
    %7 = arith.cmpi slt, %2, %c10_i32 : i32
    %8 = arith.andi %6, %7 : i1
    scf.if %8 {
      %9 = arith.subi %2, %c3_i32 : i32
      %10 = arith.extsi %9 : i32 to i64
      %11 = arith.muli %10, %c512_i64 : i64
      %12 = arith.remui %11, %c26_i64 : i64
      %13 = arith.trunci %12 : i64 to i32
      %14 = tile.iota 0 : tensor<512x1xi32>
      %15 = tile.broadcast %13 : i32 -> tensor<512x1xi32>
      %16 = arith.addi %15, %14 : tensor<512x1xi32>
      %17 = arith.divui %11, %c26_i64 : i64
      %18 = tile.broadcast %c26_i32 : i32 -> tensor<512x1xi32>
      %19 = arith.divui %16, %18 : tensor<512x1xi32>
      %20 = tile.broadcast %17 : i64 -> tensor<512x1xi64>
      %21 = arith.extsi %19 : tensor<512x1xi32> to tensor<512x1xi64>
      %22 = arith.addi %20, %21 : tensor<512x1xi64>
      %23 = arith.remui %16, %18 : tensor<512x1xi32>
      %24 = tile.broadcast %c128_i64 : i64 -> tensor<512x1xi64>
      %25 = arith.cmpi slt, %22, %24 : tensor<512x1xi64>
      tile.await_prior_grid
      tile.allow_next_grid
      %26 = arith.remui %22, %24 : tensor<512x1xi64>
      %27 = tile.broadcast %c144_i64 : i64 -> tensor<512x1xi64>
      %28 = arith.muli %26, %27 : tensor<512x1xi64>
      %29 = tile.broadcast %0 : i64 -> tensor<512x1xi64>
      %30 = arith.addi %29, %28 : tensor<512x1xi64>
      %31 = arith.trunci %30 : tensor<512x1xi64> to tensor<512x1xi32>
      %32 = tile.broadcast %c0_i32 : i32 -> tensor<512x1xi32>
      %33 = arith.subi %32, %31 : tensor<512x1xi32>
      %34 = tile.broadcast %c2_i32 : i32 -> tensor<512x1xi32>
      %35 = arith.divui %33, %34 : tensor<512x1xi32>
      %36 = tile.broadcast %c7_i32 : i32 -> tensor<512x1xi32>
      %37 = arith.andi %35, %36 : tensor<512x1xi32>
      %38 = tile.broadcast %c8_i32 : i32 -> tensor<512x1xi32>
      %39 = arith.addi %37, %38 : tensor<512x1xi32>
      %40 = arith.cmpi slt, %23, %39 : tensor<512x1xi32>
      %41 = arith.extsi %23 : tensor<512x1xi32> to tensor<512x1xi64>
      %42 = tile.broadcast %c40_i64 : i64 -> tensor<512x1xi64>
      %43 = arith.addi %41, %42 : tensor<512x1xi64>
      %44 = arith.select %40, %41, %43 : tensor<512x1xi1>, tensor<512x1xi64>
      %45 = tile.broadcast %c132_i64 : i64 -> tensor<512x1xi64>
      %46 = arith.muli %26, %45 : tensor<512x1xi64>
      %47 = tile.broadcast %1 : i64 -> tensor<512x1xi64>
      %48 = arith.addi %47, %46 : tensor<512x1xi64>
      %49 = tile.broadcast %c2_i64 : i64 -> tensor<512x1xi64>
      %50 = arith.muli %44, %49 : tensor<512x1xi64>
      %51 = arith.addi %48, %50 : tensor<512x1xi64>
      %52 = tile.load %51 strides[%c0_i64, %c1_i64] bounds[%c512_i32, %c1_i32] if(%25 : tensor<512x1xi1>) : tensor<512x1xi64> -> tensor<512x1xf16>
      %53 = tile.with_layout #layout1 on %52 : tensor<512x1xf16>
      %54 = arith.addi %30, %50 : tensor<512x1xi64>
      tile.store %53, %54 strides[%c0_i64, %c1_i64] bounds[%c512_i32, %c1_i32] if(%25 : tensor<512x1xi1>) : tensor<512x1xf16>, tensor<512x1xi64>
    }
  }
  tile.kernel @gemm_f16_mk_nk_nm_f16_64x32x128_swap attributes {blocks = 2 : i64, target = "sm_90a", warps = 8 : i64} {
  ^bb0(%arg0: i64, %arg1: !plan.tensor_map, %arg2: !plan.tensor_map, %arg3: !plan.tensor_map):
    %c6_i32 = arith.constant 6 : i32
    %c3_i32 = arith.constant 3 : i32
    %cst = arith.constant 0.000000e+00 : f32
    %c2_i32 = arith.constant 2 : i32
    %c32_i32 = arith.constant 32 : i32
    %c64_i32 = arith.constant 64 : i32
    %c0_i32 = arith.constant 0 : i32
    %c4_i32 = arith.constant 4 : i32
    %c1_i32 = arith.constant 1 : i32
    %0 = tile.alloc {swizzle = 128 : i64} : !tile.shared<3x64x128xf16>
    %1 = tile.alloc {swizzle = 128 : i64} : !tile.shared<3x32x128xf16>
    %2 = tile.pipe 3 (%0, %1 : !tile.shared<3x64x128xf16>, !tile.shared<3x32x128xf16>)
    tile.await_prior_grid
    tile.allow_next_grid
    tile.role attributes {warps = 4 : i64} {
    ^bb0(%arg4: i32):
      %3 = tile.block_id 0
      %4 = arith.trunci %arg0 : i64 to i32
      %5 = scf.for %arg5 = %3 to %c4_i32 step %4 iter_args(%arg6 = %c0_i32) -> (i32)  : i32 {
        %6 = arith.divui %arg5, %c64_i32 : i32
        %7 = arith.muli %6, %c32_i32 : i32
        %8 = arith.remui %arg5, %c64_i32 : i32
        %9 = arith.subi %c2_i32, %7 : i32
        %10 = arith.minsi %9, %c32_i32 : i32
        %11 = arith.remui %8, %10 : i32
        %12 = arith.addi %7, %11 : i32
        %13 = arith.muli %12, %c64_i32 : i32
        %14 = arith.divui %8, %10 : i32
        %15 = arith.muli %14, %c32_i32 : i32
        %16 = tile.broadcast %cst : f32 -> tensor<64x32xf32>
        tile.wait %2[%arg6]
        %17 = arith.remui %arg6, %c3_i32 : i32
        %18 = tile.view %0[%17, %c0_i32, %c0_i32] : !tile.shared<3x64x128xf16> -> !tile.shared<64x128xf16>
        %19 = tile.view %1[%17, %c0_i32, %c0_i32] : !tile.shared<3x32x128xf16> -> !tile.shared<32x128xf16>
        %20 = tile.view %19[%c0_i32, %c0_i32] {transposed} : !tile.shared<32x128xf16> -> !tile.shared<128x32xf16>
        %21 = tile.wgmma %18, %20, %16 : !tile.shared<64x128xf16>, !tile.shared<128x32xf16> -> tensor<64x32xf32>
        tile.wgmma_wait 1
        %22 = tile.wgmma_wait 0 (%21 : tensor<64x32xf32>)
        tile.release %2[%arg6]
        %23 = tile.alloc {swizzle = 128 : i64} : !tile.shared<1x32x64xf16>
        %24 = tile.view %23[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<1x32x64xf16> -> !tile.shared<32x64xf16>
        %25 = tile.view %24[%c0_i32, %c0_i32] {transposed} : !tile.shared<32x64xf16> -> !tile.shared<64x32xf16>
        %26 = arith.truncf %22 : tensor<64x32xf32> to tensor<64x32xf16>
        tile.write %26, %25 : tensor<64x32xf16>, !tile.shared<64x32xf16>
        tile.tma_store %24 to %arg1[%15, %13] : !tile.shared<32x64xf16>
        %27 = arith.addi %arg6, %c1_i32 : i32
        %28 = arith.remui %27, %c6_i32 : i32
        scf.yield %28 : i32
      }
    }
    tile.role attributes {warps = 1 : i64} {
    ^bb0(%arg4: i32):
      %3 = tile.block_id 0
      %4 = arith.trunci %arg0 : i64 to i32
      %5 = scf.for %arg5 = %3 to %c4_i32 step %4 iter_args(%arg6 = %c0_i32) -> (i32)  : i32 {
        %6 = arith.divui %arg5, %c64_i32 : i32
        %7 = arith.muli %6, %c32_i32 : i32
        %8 = arith.remui %arg5, %c64_i32 : i32
        %9 = arith.subi %c2_i32, %7 : i32
        %10 = arith.minsi %9, %c32_i32 : i32
        %11 = arith.remui %8, %10 : i32
        %12 = arith.addi %7, %11 : i32
        %13 = arith.muli %12, %c64_i32 : i32
        %14 = arith.divui %8, %10 : i32
        %15 = arith.muli %14, %c32_i32 : i32
        tile.acquire %2[%arg6]
        %16 = arith.remui %arg6, %c3_i32 : i32
        %17 = tile.view %0[%16, %c0_i32, %c0_i32] : !tile.shared<3x64x128xf16> -> !tile.shared<64x128xf16>
        tile.tma_load %arg2[%13, %c0_i32] to %17, %2[%arg6] {read_once} : !tile.shared<64x128xf16>
        %18 = tile.view %1[%16, %c0_i32, %c0_i32] : !tile.shared<3x32x128xf16> -> !tile.shared<32x128xf16>
        tile.tma_load %arg3[%15, %c0_i32] to %18, %2[%arg6] : !tile.shared<32x128xf16>
        tile.commit %2[%arg6]
        %19 = arith.addi %arg6, %c1_i32 : i32
        %20 = arith.remui %19, %c6_i32 : i32
        scf.yield %20 : i32
      }
    }
  }
  tile.kernel @gated_activation_f16_f16_d64 attributes {target = "sm_90a", warps = 4 : i64} {
  ^bb0(%arg0: i64, %arg1: i64, %arg2: i64):
    %c128_i32 = arith.constant 128 : i32
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %c256_i64 = arith.constant 256 : i64
    %c40_i64 = arith.constant 40 : i64
    %c8_i32 = arith.constant 8 : i32
    %c8_i64 = arith.constant 8 : i64
    %c128_i64 = arith.constant 128 : i64
    %0 = tile.multiple_of %arg0, 16 : i64
    %1 = tile.multiple_of %arg1, 256 : i64
    %2 = tile.multiple_of %arg2, 128 : i64
    %3 = tile.block_id 0
    %4 = arith.extsi %3 : i32 to i64
    %5 = arith.muli %4, %c128_i64 : i64
    %6 = arith.remui %5, %c8_i64 : i64
    %7 = arith.trunci %6 : i64 to i32
    %8 = tile.iota 0 : tensor<128x1xi32>
    %9 = tile.broadcast %7 : i32 -> tensor<128x1xi32>
    %10 = arith.addi %9, %8 : tensor<128x1xi32>
    %11 = arith.divui %5, %c8_i64 : i64
    %12 = tile.broadcast %c8_i32 : i32 -> tensor<128x1xi32>
    %13 = arith.divui %10, %12 : tensor<128x1xi32>
    %14 = tile.broadcast %11 : i64 -> tensor<128x1xi64>
    %15 = arith.extsi %13 : tensor<128x1xi32> to tensor<128x1xi64>
    %16 = arith.addi %14, %15 : tensor<128x1xi64>
    %17 = arith.remui %10, %12 : tensor<128x1xi32>
    %18 = tile.broadcast %c40_i64 : i64 -> tensor<128x1xi64>
    %19 = arith.cmpi slt, %16, %18 : tensor<128x1xi64>
    tile.await_prior_grid
    tile.allow_next_grid
    %20 = tile.broadcast %c128_i64 : i64 -> tensor<128x1xi64>
    %21 = arith.muli %16, %20 : tensor<128x1xi64>
    %22 = tile.broadcast %0 : i64 -> tensor<128x1xi64>
    %23 = arith.addi %22, %21 : tensor<128x1xi64>
    %24 = arith.extsi %17 : tensor<128x1xi32> to tensor<128x1xi64>
    %25 = tile.broadcast %c8_i64 : i64 -> tensor<128x1xi64>
    %26 = arith.muli %24, %25 : tensor<128x1xi64>
    %27 = tile.broadcast %c256_i64 : i64 -> tensor<128x1xi64>
    %28 = arith.muli %16, %27 : tensor<128x1xi64>
    %29 = tile.broadcast %1 : i64 -> tensor<128x1xi64>
    %30 = arith.addi %29, %28 : tensor<128x1xi64>
    %31 = tile.broadcast %c2_i64 : i64 -> tensor<128x1xi64>
    %32 = arith.muli %26, %31 : tensor<128x1xi64>
    %33 = arith.addi %30, %32 : tensor<128x1xi64>
    %34 = tile.load %33 strides[%c0_i64, %c1_i64] bounds[%c128_i32, %c8_i32] if(%19 : tensor<128x1xi1>) : tensor<128x1xi64> -> tensor<128x8xf16>
    %35 = tile.broadcast %2 : i64 -> tensor<128x1xi64>
    %36 = arith.addi %35, %28 : tensor<128x1xi64>
    %37 = arith.addi %36, %32 : tensor<128x1xi64>
    %38 = tile.load %37 strides[%c0_i64, %c1_i64] bounds[%c128_i32, %c8_i32] if(%19 : tensor<128x1xi1>) : tensor<128x1xi64> -> tensor<128x8xf16>
    %39 = arith.extf %34 : tensor<128x8xf16> to tensor<128x8xf32>
    %40 = arith.extf %38 : tensor<128x8xf16> to tensor<128x8xf32>
    %41 = arith.mulf %39, %40 : tensor<128x8xf32>
    %42 = tile.with_layout #layout2 on %41 : tensor<128x8xf32>
    %43 = arith.addi %23, %32 : tensor<128x1xi64>
    %44 = arith.truncf %42 : tensor<128x8xf32> to tensor<128x8xf16>
    tile.store %44, %43 strides[%c0_i64, %c1_i64] bounds[%c128_i32, %c8_i32] if(%19 : tensor<128x1xi1>) : tensor<128x8xf16>, tensor<128x1xi64>
  }
  tile.kernel @gemm_f32_km_kn_mn_f32_fma_64x64x8_4x4 attributes {blocks = 8 : i64, target = "sm_90a", warps = 2 : i64} {
  ^bb0(%arg0: i64, %arg1: i64, %arg2: i64):
    %c3_i32 = arith.constant 3 : i32
    %c256_i64 = arith.constant 256 : i64
    %c2_i32 = arith.constant 2 : i32
    %cst = arith.constant 0.000000e+00 : f32
    %c0_i32 = arith.constant 0 : i32
    %c8_i32 = arith.constant 8 : i32
    %c1_i64 = arith.constant 1 : i64
    %c64_i64 = arith.constant 64 : i64
    %c4_i64 = arith.constant 4 : i64
    %c64_i32 = arith.constant 64 : i32
    %c1_i32 = arith.constant 1 : i32
    %c32_i32 = arith.constant 32 : i32
    %0 = tile.multiple_of %arg0, 16 : i64
    %1 = tile.multiple_of %arg1, 16 : i64
    %2 = tile.multiple_of %arg2, 16 : i64
    %3 = tile.alloc : !tile.shared<2x4x132xf32>
    %4 = tile.alloc : !tile.shared<2x4x132xf32>
    %5 = tile.pipe 2 (%3, %4 : !tile.shared<2x4x132xf32>, !tile.shared<2x4x132xf32>)
    %6 = tile.block_id 0
    %7 = arith.divui %6, %c32_i32 : i32
    %8 = arith.muli %7, %c32_i32 : i32
    %9 = arith.remui %6, %c32_i32 : i32
    %10 = arith.subi %c1_i32, %8 : i32
    %11 = arith.minsi %10, %c32_i32 : i32
    %12 = arith.remui %9, %11 : i32
    %13 = arith.addi %8, %12 : i32
    %14 = arith.muli %13, %c64_i32 : i32
    %15 = arith.divui %9, %11 : i32
    %16 = arith.muli %15, %c64_i32 : i32
    tile.await_prior_grid
    tile.allow_next_grid
    %17 = arith.extsi %14 : i32 to i64
    %18 = arith.muli %17, %c4_i64 : i64
    %19 = arith.addi %0, %18 : i64
    %20 = tile.load %19 strides[%c64_i64, %c1_i64] bounds[%c8_i32, %c64_i32] : i64 -> tensor<8x64xf32>
    %21 = tile.with_layout #layout3 on %20 : tensor<8x64xf32>
    %22 = arith.extsi %16 : i32 to i64
    %23 = arith.muli %22, %c4_i64 : i64
    %24 = arith.addi %1, %23 : i64
    %25 = tile.load %24 strides[%c64_i64, %c1_i64] bounds[%c8_i32, %c64_i32] : i64 -> tensor<8x64xf32>
    %26 = tile.with_layout #layout3 on %25 : tensor<8x64xf32>
    tile.acquire %5[%c0_i32]
    %27 = tile.reshape %21 : tensor<8x64xf32> -> tensor<4x2x64xf32>
    %28 = tile.transpose %27 [0, 2, 1] : tensor<4x2x64xf32> -> tensor<4x64x2xf32>
    %29 = tile.view %3[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<2x4x132xf32> -> !tile.shared<4x132xf32>
    %30 = tile.view %29[%c0_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<4x128xf32>
    %31 = tile.reshape %28 : tensor<4x64x2xf32> -> tensor<4x128xf32>
    tile.write %31, %30 {widest = 8 : i64} : tensor<4x128xf32>, !tile.shared<4x128xf32>
    %32 = tile.reshape %26 : tensor<8x64xf32> -> tensor<4x2x64xf32>
    %33 = tile.transpose %32 [0, 2, 1] : tensor<4x2x64xf32> -> tensor<4x64x2xf32>
    %34 = tile.view %4[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<2x4x132xf32> -> !tile.shared<4x132xf32>
    %35 = tile.view %34[%c0_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<4x128xf32>
    %36 = tile.reshape %33 : tensor<4x64x2xf32> -> tensor<4x128xf32>
    tile.write %36, %35 {widest = 8 : i64} : tensor<4x128xf32>, !tile.shared<4x128xf32>
    tile.commit %5[%c0_i32]
    %37 = tile.broadcast %cst : f32 -> tensor<64x64xf32>
    %38 = tile.with_layout #layout4 on %37 : tensor<64x64xf32>
    %39 = scf.for %arg3 = %c0_i32 to %c2_i32 step %c1_i32 iter_args(%arg4 = %38) -> (tensor<64x64xf32>)  : i32 {
      %59 = arith.addi %arg3, %c1_i32 : i32
      %60 = arith.minsi %59, %c1_i32 : i32
      %61 = arith.muli %60, %c8_i32 : i32
      %62 = arith.extsi %61 : i32 to i64
      %63 = arith.muli %62, %c256_i64 : i64
      %64 = arith.addi %19, %63 : i64
      %65 = tile.load %64 strides[%c64_i64, %c1_i64] bounds[%c8_i32, %c64_i32] : i64 -> tensor<8x64xf32>
      %66 = tile.with_layout #layout3 on %65 : tensor<8x64xf32>
      %67 = arith.addi %24, %63 : i64
      %68 = tile.load %67 strides[%c64_i64, %c1_i64] bounds[%c8_i32, %c64_i32] : i64 -> tensor<8x64xf32>
      %69 = tile.with_layout #layout3 on %68 : tensor<8x64xf32>
      tile.wait %5[%arg3]
      tile.acquire %5[%59]
      %70 = arith.remui %arg3, %c2_i32 : i32
      %71 = tile.view %3[%70, %c0_i32, %c0_i32] : !tile.shared<2x4x132xf32> -> !tile.shared<4x132xf32>
      %72 = tile.view %71[%c0_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %73 = tile.view %72[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %74 = tile.read %73 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %75 = tile.reshape %74 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %76 = tile.slice %75 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %77 = tile.reshape %76 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %78 = tile.slice %75 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %79 = tile.reshape %78 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %80 = tile.view %4[%70, %c0_i32, %c0_i32] : !tile.shared<2x4x132xf32> -> !tile.shared<4x132xf32>
      %81 = tile.view %80[%c0_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %82 = tile.view %81[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %83 = tile.read %82 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %84 = tile.reshape %83 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %85 = tile.slice %84 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %86 = tile.reshape %85 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %87 = tile.slice %84 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %88 = tile.reshape %87 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %89 = tile.broadcast %77 : tensor<64x1xf32> -> tensor<64x64xf32>
      %90 = tile.broadcast %86 : tensor<1x64xf32> -> tensor<64x64xf32>
      %91 = math.fma %89, %90, %arg4 : tensor<64x64xf32>
      %92 = tile.broadcast %79 : tensor<64x1xf32> -> tensor<64x64xf32>
      %93 = tile.broadcast %88 : tensor<1x64xf32> -> tensor<64x64xf32>
      %94 = math.fma %92, %93, %91 : tensor<64x64xf32>
      %95 = tile.view %71[%c1_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %96 = tile.view %95[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %97 = tile.read %96 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %98 = tile.reshape %97 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %99 = tile.slice %98 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %100 = tile.reshape %99 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %101 = tile.slice %98 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %102 = tile.reshape %101 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %103 = tile.view %80[%c1_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %104 = tile.view %103[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %105 = tile.read %104 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %106 = tile.reshape %105 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %107 = tile.slice %106 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %108 = tile.reshape %107 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %109 = tile.slice %106 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %110 = tile.reshape %109 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %111 = tile.broadcast %100 : tensor<64x1xf32> -> tensor<64x64xf32>
      %112 = tile.broadcast %108 : tensor<1x64xf32> -> tensor<64x64xf32>
      %113 = math.fma %111, %112, %94 : tensor<64x64xf32>
      %114 = tile.broadcast %102 : tensor<64x1xf32> -> tensor<64x64xf32>
      %115 = tile.broadcast %110 : tensor<1x64xf32> -> tensor<64x64xf32>
      %116 = math.fma %114, %115, %113 : tensor<64x64xf32>
      %117 = tile.view %71[%c2_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %118 = tile.view %117[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %119 = tile.read %118 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %120 = tile.reshape %119 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %121 = tile.slice %120 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %122 = tile.reshape %121 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %123 = tile.slice %120 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %124 = tile.reshape %123 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %125 = tile.view %80[%c2_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %126 = tile.view %125[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %127 = tile.read %126 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %128 = tile.reshape %127 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %129 = tile.slice %128 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %130 = tile.reshape %129 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %131 = tile.slice %128 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %132 = tile.reshape %131 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %133 = tile.broadcast %122 : tensor<64x1xf32> -> tensor<64x64xf32>
      %134 = tile.broadcast %130 : tensor<1x64xf32> -> tensor<64x64xf32>
      %135 = math.fma %133, %134, %116 : tensor<64x64xf32>
      %136 = tile.broadcast %124 : tensor<64x1xf32> -> tensor<64x64xf32>
      %137 = tile.broadcast %132 : tensor<1x64xf32> -> tensor<64x64xf32>
      %138 = math.fma %136, %137, %135 : tensor<64x64xf32>
      %139 = tile.view %71[%c3_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %140 = tile.view %139[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %141 = tile.read %140 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %142 = tile.reshape %141 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %143 = tile.slice %142 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %144 = tile.reshape %143 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %145 = tile.slice %142 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %146 = tile.reshape %145 : tensor<1x64x1xf32> -> tensor<64x1xf32>
      %147 = tile.view %80[%c3_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<1x132xf32>
      %148 = tile.view %147[%c0_i32, %c0_i32] : !tile.shared<1x132xf32> -> !tile.shared<1x128xf32>
      %149 = tile.read %148 : !tile.shared<1x128xf32> -> tensor<1x128xf32>
      %150 = tile.reshape %149 : tensor<1x128xf32> -> tensor<1x64x2xf32>
      %151 = tile.slice %150 [0, 0, 0] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %152 = tile.reshape %151 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %153 = tile.slice %150 [0, 0, 1] : tensor<1x64x2xf32> -> tensor<1x64x1xf32>
      %154 = tile.reshape %153 : tensor<1x64x1xf32> -> tensor<1x64xf32>
      %155 = tile.broadcast %144 : tensor<64x1xf32> -> tensor<64x64xf32>
      %156 = tile.broadcast %152 : tensor<1x64xf32> -> tensor<64x64xf32>
      %157 = math.fma %155, %156, %138 : tensor<64x64xf32>
      %158 = tile.broadcast %146 : tensor<64x1xf32> -> tensor<64x64xf32>
      %159 = tile.broadcast %154 : tensor<1x64xf32> -> tensor<64x64xf32>
      %160 = math.fma %158, %159, %157 : tensor<64x64xf32>
      tile.release %5[%arg3]
      %161 = tile.reshape %66 : tensor<8x64xf32> -> tensor<4x2x64xf32>
      %162 = tile.transpose %161 [0, 2, 1] : tensor<4x2x64xf32> -> tensor<4x64x2xf32>
      %163 = arith.remui %59, %c2_i32 : i32
      %164 = tile.view %3[%163, %c0_i32, %c0_i32] : !tile.shared<2x4x132xf32> -> !tile.shared<4x132xf32>
      %165 = tile.view %164[%c0_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<4x128xf32>
      %166 = tile.reshape %162 : tensor<4x64x2xf32> -> tensor<4x128xf32>
      tile.write %166, %165 {widest = 8 : i64} : tensor<4x128xf32>, !tile.shared<4x128xf32>
      %167 = tile.reshape %69 : tensor<8x64xf32> -> tensor<4x2x64xf32>
      %168 = tile.transpose %167 [0, 2, 1] : tensor<4x2x64xf32> -> tensor<4x64x2xf32>
      %169 = tile.view %4[%163, %c0_i32, %c0_i32] : !tile.shared<2x4x132xf32> -> !tile.shared<4x132xf32>
      %170 = tile.view %169[%c0_i32, %c0_i32] : !tile.shared<4x132xf32> -> !tile.shared<4x128xf32>
      %171 = tile.reshape %168 : tensor<4x64x2xf32> -> tensor<4x128xf32>
      tile.write %171, %170 {widest = 8 : i64} : tensor<4x128xf32>, !tile.shared<4x128xf32>
      tile.commit %5[%59]
      scf.yield %160 : tensor<64x64xf32>
    }
    %40 = tile.slice %39 [0, 0] : tensor<64x64xf32> -> tensor<32x64xf32>
    %41 = tile.slice %40 [0, 0] : tensor<32x64xf32> -> tensor<32x32xf32>
    %42 = arith.muli %17, %c256_i64 : i64
    %43 = arith.addi %2, %42 : i64
    %44 = arith.addi %43, %23 : i64
    tile.store %41, %44 strides[%c64_i64, %c1_i64] bounds[%c32_i32, %c32_i32] : tensor<32x32xf32>, i64
    %45 = tile.slice %40 [0, 32] : tensor<32x64xf32> -> tensor<32x32xf32>
    %46 = arith.addi %16, %c32_i32 : i32
    %47 = arith.extsi %46 : i32 to i64
    %48 = arith.muli %47, %c4_i64 : i64
    %49 = arith.addi %43, %48 : i64
    tile.store %45, %49 strides[%c64_i64, %c1_i64] bounds[%c32_i32, %c32_i32] : tensor<32x32xf32>, i64
    %50 = tile.slice %39 [32, 0] : tensor<64x64xf32> -> tensor<32x64xf32>
    %51 = tile.slice %50 [0, 0] : tensor<32x64xf32> -> tensor<32x32xf32>
    %52 = arith.addi %14, %c32_i32 : i32
    %53 = arith.extsi %52 : i32 to i64
    %54 = arith.muli %53, %c256_i64 : i64
    %55 = arith.addi %2, %54 : i64
    %56 = arith.addi %55, %23 : i64
    tile.store %51, %56 strides[%c64_i64, %c1_i64] bounds[%c32_i32, %c32_i32] : tensor<32x32xf32>, i64
    %57 = tile.slice %50 [0, 32] : tensor<32x64xf32> -> tensor<32x32xf32>
    %58 = arith.addi %55, %48 : i64
    tile.store %57, %58 strides[%c64_i64, %c1_i64] bounds[%c32_i32, %c32_i32] : tensor<32x32xf32>, i64
  }
  tile.kernel @delta_summary_f16_h1_k64_v64_64x64 attributes {target = "sm_90a", warps = 16 : i64} {
  ^bb0(%arg0: i64, %arg1: i64, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i64, %arg6: i64, %arg7: i64, %arg8: i64, %arg9: i64, %arg10: i64, %arg11: i64, %arg12: i64, %arg13: i64, %arg14: i64, %arg15: i64, %arg16: i64, %arg17: i64, %arg18: !plan.tensor_map, %arg19: !plan.tensor_map, %arg20: i64):
    %c128_i32 = arith.constant 128 : i32
    %c1073741824_i32 = arith.constant 1073741824 : i32
    %c-1_i32 = arith.constant -1 : i32
    %cst = arith.constant -1.300000e+02 : f32
    %cst_0 = arith.constant -1.250000e+02 : f32
    %cst_1 = arith.constant 1.44269502 : f32
    %c15_i32 = arith.constant 15 : i32
    %c14_i32 = arith.constant 14 : i32
    %c13_i32 = arith.constant 13 : i32
    %c12_i32 = arith.constant 12 : i32
    %c11_i32 = arith.constant 11 : i32
    %c10_i32 = arith.constant 10 : i32
    %c9_i32 = arith.constant 9 : i32
    %cst_2 = arith.constant 9.99999997E-7 : f32
    %c32_i32 = arith.constant 32 : i32
    %c16_i32 = arith.constant 16 : i32
    %c48_i32 = arith.constant 48 : i32
    %c16_i64 = arith.constant 16 : i64
    %c128_i64 = arith.constant 128 : i64
    %c8192_i64 = arith.constant 8192 : i64
    %cst_3 = arith.constant 1.000000e+02 : f32
    %c0_i64 = arith.constant 0 : i64
    %c4_i64 = arith.constant 4 : i64
    %c1_i64 = arith.constant 1 : i64
    %c64_i64 = arith.constant 64 : i64
    %c8_i64 = arith.constant 8 : i64
    %c512_i64 = arith.constant 512 : i64
    %c256_i64 = arith.constant 256 : i64
    %c16384_i64 = arith.constant 16384 : i64
    %c6_i32 = arith.constant 6 : i32
    %c7_i32 = arith.constant 7 : i32
    %c5_i32 = arith.constant 5 : i32
    %c255_i32 = arith.constant 255 : i32
    %c254_i32 = arith.constant 254 : i32
    %c88_i32 = arith.constant 88 : i32
    %c23_i32 = arith.constant 23 : i32
    %c8_i32 = arith.constant 8 : i32
    %c3_i32 = arith.constant 3 : i32
    %c2_i32 = arith.constant 2 : i32
    %cst_4 = arith.constant 1.000000e+00 : f32
    %cst_5 = arith.constant 0.000000e+00 : f32
    %c64_i32 = arith.constant 64 : i32
    %c63_i32 = arith.constant 63 : i32
    %c1_i32 = arith.constant 1 : i32
    %c4_i32 = arith.constant 4 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = tile.multiple_of %arg0, 256 : i64
    %1 = tile.multiple_of %arg1, 256 : i64
    %2 = tile.multiple_of %arg3, 256 : i64
    %3 = tile.multiple_of %arg5, 256 : i64
    %4 = tile.multiple_of %arg6, 256 : i64
    %5 = tile.multiple_of %arg7, 16 : i64
    %6 = tile.multiple_of %arg9, 16 : i64
    %7 = tile.multiple_of %arg11, 2 : i64
    %8 = tile.multiple_of %arg12, 64 : i64
    %9 = tile.multiple_of %arg14, 16 : i64
    %10 = tile.alloc {swizzle = 128 : i64} : !tile.shared<4x64x64xf16>
    %11 = tile.alloc {swizzle = 128 : i64} : !tile.shared<2x64x64xf16>
    %12 = tile.alloc : !tile.shared<4x9x64xf32>
    %13 = tile.alloc {swizzle = 128 : i64} : !tile.shared<3x64x64xf16>
    %14 = tile.alloc : !tile.shared<4x1x10xi32>
    %15 = tile.pipe 4 (%14 : !tile.shared<4x1x10xi32>)
    %16 = tile.pipe 4 (%10 : !tile.shared<4x64x64xf16>)
    %17 = tile.pipe 4 (%12 : !tile.shared<4x9x64xf32>)
    %18 = tile.pipe 3 (%13 : !tile.shared<3x64x64xf16>)
    %19 = tile.pipe 2 (%11 : !tile.shared<2x64x64xf16>)
    tile.await_prior_grid
    tile.allow_next_grid
    %20 = tile.block_id 0
    %21 = arith.cmpi eq, %20, %c0_i32 : i32
    tile.store %c0_i32, %0 if(%21 : i1) : i32, i64
    tile.role attributes {registers = 232 : i64, warps = 4 : i64} {
    ^bb0(%arg21: i32):
      %22:2 = scf.while (%arg22 = %c0_i32, %arg23 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %15[%arg22]
        %23 = arith.remui %arg22, %c4_i32 : i32
        %24 = tile.view %14[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg22, %arg23 : i32, i32
      } do {
      ^bb0(%arg22: i32, %arg23: i32):
        %23 = arith.remui %arg22, %c4_i32 : i32
        %24 = tile.view %14[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.addi %26, %c63_i32 : i32
        %28 = arith.divui %27, %c64_i32 : i32
        %29 = tile.view %24[%c0_i32, %c4_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %30 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %31 = tile.iota 0 : tensor<64x64xi32>
        %32 = arith.subi %30, %c64_i32 : i32
        %33 = tile.broadcast %32 : i32 -> tensor<64x64xi32>
        %34 = arith.addi %31, %33 : tensor<64x64xi32>
        %35 = tile.iota 1 : tensor<64x64xi32>
        %36 = arith.cmpi eq, %34, %35 : tensor<64x64xi32>
        %37 = tile.broadcast %cst_4 : f32 -> tensor<64x64xf32>
        %38 = tile.broadcast %cst_5 : f32 -> tensor<64x64xf32>
        %39 = arith.select %36, %37, %38 : tensor<64x64xi1>, tensor<64x64xf32>
        %40 = tile.with_layout #layout5 on %39 : tensor<64x64xf32>
        %41:2 = scf.for %arg24 = %c0_i32 to %28 step %c1_i32 iter_args(%arg25 = %40, %arg26 = %cst_5) -> (tensor<64x64xf32>, f32)  : i32 {
          %56 = arith.addi %arg23, %arg24 : i32
          tile.wait %18[%56]
          %57 = arith.remui %56, %c4_i32 : i32
          %58 = tile.view %10[%57, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
          %59 = arith.remui %56, %c2_i32 : i32
          %60 = tile.view %11[%59, %c0_i32, %c0_i32] : !tile.shared<2x64x64xf16> -> !tile.shared<64x64xf16>
          %61 = tile.view %12[%57, %c0_i32, %c0_i32] : !tile.shared<4x9x64xf32> -> !tile.shared<9x64xf32>
          %62 = arith.remui %56, %c3_i32 : i32
          %63 = tile.view %13[%62, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          %64 = tile.view %61[%c8_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %65 = tile.view %64[%c0_i32, %c0_i32] : !tile.shared<1x64xf32> -> !tile.shared<1x1xf32>
          %66 = tile.read %65 : !tile.shared<1x1xf32> -> f32
          %67 = math.absf %arg25 : tensor<64x64xf32>
          %68 = tile.reduce %67 max : tensor<64x64xf32> -> tensor<64x1xf32>
          %69 = arith.bitcast %68 : tensor<64x1xf32> to tensor<64x1xi32>
          %70 = tile.broadcast %c23_i32 : i32 -> tensor<64x1xi32>
          %71 = arith.shrui %69, %70 : tensor<64x1xi32>
          %72 = tile.broadcast %c88_i32 : i32 -> tensor<64x1xi32>
          %73 = arith.maxsi %71, %72 : tensor<64x1xi32>
          %74 = tile.broadcast %c254_i32 : i32 -> tensor<64x1xi32>
          %75 = arith.minsi %73, %74 : tensor<64x1xi32>
          %76 = tile.broadcast %c255_i32 : i32 -> tensor<64x1xi32>
          %77 = arith.subi %76, %75 : tensor<64x1xi32>
          %78 = arith.shli %77, %70 : tensor<64x1xi32>
          %79 = arith.bitcast %78 : tensor<64x1xi32> to tensor<64x1xf32>
          %80 = tile.broadcast %c1_i32 : i32 -> tensor<64x1xi32>
          %81 = arith.subi %75, %80 : tensor<64x1xi32>
          %82 = arith.shli %81, %70 : tensor<64x1xi32>
          %83 = arith.bitcast %82 : tensor<64x1xi32> to tensor<64x1xf32>
          %84 = tile.broadcast %79 : tensor<64x1xf32> -> tensor<64x64xf32>
          %85 = arith.mulf %arg25, %84 : tensor<64x64xf32>
          %86 = arith.truncf %85 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.wait %19[%56]
          %87 = tile.view %60[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %88 = tile.read %87 : !tile.shared<64x64xf16> -> tensor<64x64xf16>
          %89 = tile.view %61[%c5_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %90 = tile.read %89 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %91 = tile.view %58[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %92 = tile.wgmma %86, %91 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %93 = tile.wgmma_wait 0 (%92 : tensor<64x64xf32>)
          tile.release %19[%56]
          %94 = tile.read %29 : !tile.shared<1x1xi32> -> i32
          %95 = arith.cmpi slt, %94, %c64_i32 : i32
          %96 = arith.extf %88 : tensor<64x64xf16> to tensor<64x64xf32>
          %97 = tile.broadcast %95 : i1 -> tensor<64x64xi1>
          %98 = arith.select %97, %96, %38 : tensor<64x64xi1>, tensor<64x64xf32>
          %99 = tile.broadcast %83 : tensor<64x1xf32> -> tensor<64x64xf32>
          %100 = arith.mulf %93, %99 : tensor<64x64xf32>
          %101 = tile.broadcast %90 : tensor<1x64xf32> -> tensor<64x64xf32>
          %102 = math.fma %100, %101, %98 : tensor<64x64xf32>
          %103 = math.absf %102 : tensor<64x64xf32>
          %104 = tile.reduce %103 max : tensor<64x64xf32> -> tensor<64x1xf32>
          %105 = arith.bitcast %104 : tensor<64x1xf32> to tensor<64x1xi32>
          %106 = arith.shrui %105, %70 : tensor<64x1xi32>
          %107 = arith.maxsi %106, %72 : tensor<64x1xi32>
          %108 = arith.minsi %107, %74 : tensor<64x1xi32>
          %109 = arith.subi %76, %108 : tensor<64x1xi32>
          %110 = arith.shli %109, %70 : tensor<64x1xi32>
          %111 = arith.bitcast %110 : tensor<64x1xi32> to tensor<64x1xf32>
          %112 = arith.subi %108, %80 : tensor<64x1xi32>
          %113 = arith.shli %112, %70 : tensor<64x1xi32>
          %114 = arith.bitcast %113 : tensor<64x1xi32> to tensor<64x1xf32>
          %115 = tile.broadcast %111 : tensor<64x1xf32> -> tensor<64x64xf32>
          %116 = arith.mulf %102, %115 : tensor<64x64xf32>
          %117 = arith.truncf %116 : tensor<64x64xf32> to tensor<64x64xf16>
          %118 = tile.view %61[%c7_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %119 = tile.read %118 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %120 = tile.view %63[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %121 = tile.wgmma %117, %120 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %122 = math.exp2 %66 : f32
          %123 = tile.broadcast %122 : f32 -> tensor<64x1xf32>
          %124 = arith.mulf %123, %111 : tensor<64x1xf32>
          %125 = tile.broadcast %124 : tensor<64x1xf32> -> tensor<64x64xf32>
          %126 = arith.mulf %arg25, %125 : tensor<64x64xf32>
          %127 = tile.wgmma_wait 0 (%121 : tensor<64x64xf32>)
          %128 = tile.broadcast %119 : tensor<1x64xf32> -> tensor<64x64xf32>
          %129 = arith.mulf %127, %128 : tensor<64x64xf32>
          %130 = arith.truncf %129 : tensor<64x64xf32> to tensor<64x64xf16>
          %131 = tile.wgmma %130, %58, %126 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %132 = tile.wgmma_wait 0 (%131 : tensor<64x64xf32>)
          %133 = tile.broadcast %114 : tensor<64x1xf32> -> tensor<64x64xf32>
          %134 = arith.mulf %132, %133 : tensor<64x64xf32>
          %135 = arith.addf %arg26, %66 : f32
          tile.release %18[%56]
          tile.release %16[%56]
          scf.yield %134, %135 : tensor<64x64xf32>, f32
        }
        %42 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %43 = tile.view %24[%c0_i32, %c3_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %44 = tile.read %43 : !tile.shared<1x1xi32> -> i32
        %45 = tile.view %24[%c0_i32, %c6_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %46 = tile.read %45 : !tile.shared<1x1xi32> -> i32
        %47 = arith.subi %42, %c64_i32 : i32
        %48 = arith.cmpi slt, %47, %c0_i32 : i32
        scf.if %48 {
          %56 = tile.reshape %41#0 : tensor<64x64xf32> -> tensor<8x8x8x8xf32>
          %57 = arith.extsi %46 : i32 to i64
          %58 = arith.muli %57, %c16384_i64 : i64
          %59 = arith.addi %1, %58 : i64
          %60 = arith.extsi %42 : i32 to i64
          %61 = arith.muli %60, %c256_i64 : i64
          %62 = arith.addi %59, %61 : i64
          tile.store %56, %62 strides[%c512_i64, %c8_i64, %c64_i64, %c1_i64] bounds[%c8_i32, %c8_i32, %c8_i32, %c8_i32] : tensor<8x8x8x8xf32>, i64
        }
        %49 = arith.cmpi sge, %47, %c0_i32 : i32
        scf.if %49 {
          %56 = tile.broadcast %47 : i32 -> tensor<64x64xi32>
          %57 = arith.addi %31, %56 : tensor<64x64xi32>
          %58 = arith.cmpi eq, %57, %35 : tensor<64x64xi32>
          %59 = arith.select %58, %41#0, %38 : tensor<64x64xi1>, tensor<64x64xf32>
          %60 = tile.reduce %59 add : tensor<64x64xf32> -> tensor<64x1xf32>
          %61 = arith.extsi %46 : i32 to i64
          %62 = arith.muli %61, %c256_i64 : i64
          %63 = arith.addi %2, %62 : i64
          %64 = arith.extsi %47 : i32 to i64
          %65 = arith.muli %64, %c4_i64 : i64
          %66 = arith.addi %63, %65 : i64
          %67 = arith.subi %c128_i32, %42 : i32
          tile.store %60, %66 strides[%c1_i64, %c0_i64] bounds[%67, %c1_i32] : tensor<64x1xf32>, i64
          %68 = arith.negf %41#1 : f32
          %69 = arith.minnumf %68, %cst_3 : f32
          %70 = math.exp2 %69 : f32
          %71 = tile.broadcast %70 : f32 -> tensor<64x64xf32>
          %72 = arith.mulf %41#0, %71 : tensor<64x64xf32>
          %73 = arith.select %58, %38, %72 : tensor<64x64xi1>, tensor<64x64xf32>
          %74 = arith.addi %46, %44 : i32
          %75 = arith.extsi %74 : i32 to i64
          %76 = arith.muli %75, %c8192_i64 : i64
          %77 = arith.addi %3, %76 : i64
          %78 = arith.muli %64, %c128_i64 : i64
          %79 = arith.addi %77, %78 : i64
          %80 = arith.truncf %73 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.store %80, %79 strides[%c64_i64, %c1_i64] bounds[%67, %c64_i32] : tensor<64x64xf16>, i64
          %81 = math.exp2 %41#1 : f32
          %82 = arith.muli %61, %c16_i64 : i64
          %83 = arith.addi %4, %82 : i64
          %84 = arith.cmpi eq, %47, %c0_i32 : i32
          tile.store %81, %83 if(%84 : i1) : f32, i64
        }
        %50 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %51 = arith.addi %50, %c63_i32 : i32
        %52 = arith.divui %51, %c64_i32 : i32
        %53 = arith.addi %arg23, %52 : i32
        %54 = arith.remui %53, %c48_i32 : i32
        tile.release %15[%arg22]
        %55 = arith.addi %arg22, %c1_i32 : i32
        scf.yield %55, %54 : i32, i32
      }
    }
    tile.role attributes {registers = 112 : i64, teams = 2 : i64, warps = 4 : i64} {
    ^bb0(%arg21: i32):
      %22:2 = scf.while (%arg22 = %c0_i32, %arg23 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %15[%arg22]
        %23 = arith.remui %arg22, %c4_i32 : i32
        %24 = tile.view %14[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg22, %arg23 : i32, i32
      } do {
      ^bb0(%arg22: i32, %arg23: i32):
        %23 = arith.addi %arg21, %c2_i32 : i32
        %24 = arith.remui %arg23, %c2_i32 : i32
        %25 = arith.subi %23, %24 : i32
        %26 = arith.remui %25, %c2_i32 : i32
        %27 = arith.remui %arg22, %c4_i32 : i32
        %28 = tile.view %14[%27, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %29 = tile.view %28[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %30 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %31 = arith.addi %30, %c63_i32 : i32
        %32 = arith.divui %31, %c64_i32 : i32
        scf.for %arg24 = %26 to %32 step %c2_i32  : i32 {
          %39 = arith.addi %arg23, %arg24 : i32
          tile.wait %17[%39]
          %40 = arith.remui %39, %c4_i32 : i32
          %41 = tile.view %10[%40, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
          %42 = tile.view %12[%40, %c0_i32, %c0_i32] : !tile.shared<4x9x64xf32> -> !tile.shared<9x64xf32>
          %43 = arith.remui %39, %c3_i32 : i32
          %44 = tile.view %13[%43, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          %45 = tile.view %42[%c0_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %46 = tile.read %45 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %47 = tile.view %42[%c8_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %48 = tile.read %47 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %49 = tile.view %42[%c4_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %50 = tile.read %49 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %51 = tile.view %41[%c0_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %52 = tile.read %51 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %53 = tile.with_layout #layout6 on %52 : tensor<64x16xf16>
          %54 = arith.extf %53 : tensor<64x16xf16> to tensor<64x16xf32>
          %55 = arith.mulf %54, %54 : tensor<64x16xf32>
          %56 = tile.view %41[%c0_i32, %c16_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %57 = tile.read %56 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %58 = tile.with_layout #layout6 on %57 : tensor<64x16xf16>
          %59 = arith.extf %58 : tensor<64x16xf16> to tensor<64x16xf32>
          %60 = math.fma %59, %59, %55 : tensor<64x16xf32>
          %61 = tile.view %41[%c0_i32, %c32_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %62 = tile.read %61 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %63 = tile.with_layout #layout6 on %62 : tensor<64x16xf16>
          %64 = arith.extf %63 : tensor<64x16xf16> to tensor<64x16xf32>
          %65 = math.fma %64, %64, %60 : tensor<64x16xf32>
          %66 = tile.view %41[%c0_i32, %c48_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %67 = tile.read %66 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %68 = tile.with_layout #layout6 on %67 : tensor<64x16xf16>
          %69 = arith.extf %68 : tensor<64x16xf16> to tensor<64x16xf32>
          %70 = math.fma %69, %69, %65 : tensor<64x16xf32>
          %71 = tile.reduce %70 add : tensor<64x16xf32> -> tensor<64x1xf32>
          %72 = tile.broadcast %cst_2 : f32 -> tensor<64x1xf32>
          %73 = arith.addf %71, %72 : tensor<64x1xf32>
          %74 = math.rsqrt %73 : tensor<64x1xf32>
          %75 = tile.transpose %74 [1, 0] : tensor<64x1xf32> -> tensor<1x64xf32>
          %76 = math.exp2 %46 : tensor<1x64xf32>
          %77 = tile.view %42[%c1_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %78 = math.log2 %75 fastmath<afn> : tensor<1x64xf32>
          %79 = arith.subf %46, %78 : tensor<1x64xf32>
          tile.write %79, %77 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %80 = tile.view %42[%c2_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %81 = arith.negf %50 : tensor<1x64xf32>
          %82 = arith.mulf %81, %75 : tensor<1x64xf32>
          tile.write %82, %80 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %83 = tile.view %42[%c5_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %84 = arith.negf %76 : tensor<1x64xf32>
          %85 = arith.mulf %84, %75 : tensor<1x64xf32>
          tile.write %85, %83 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %86 = tile.view %42[%c7_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %87 = arith.subf %48, %46 : tensor<1x64xf32>
          %88 = math.exp2 %87 : tensor<1x64xf32>
          %89 = arith.mulf %88, %75 : tensor<1x64xf32>
          tile.write %89, %86 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %90 = tile.view %45[%c0_i32, %c0_i32] {transposed} : !tile.shared<1x64xf32> -> !tile.shared<64x1xf32>
          %91 = tile.read %90 : !tile.shared<64x1xf32> -> tensor<64x1xf32>
          %92 = tile.read %77 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %93 = tile.view %80[%c0_i32, %c0_i32] {transposed} : !tile.shared<1x64xf32> -> !tile.shared<64x1xf32>
          %94 = tile.read %93 : !tile.shared<64x1xf32> -> tensor<64x1xf32>
          %95 = tile.view %41[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %96 = tile.wgmma %41, %95 : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %97 = tile.broadcast %91 : tensor<64x1xf32> -> tensor<64x64xf32>
          %98 = tile.broadcast %92 : tensor<1x64xf32> -> tensor<64x64xf32>
          %99 = arith.subf %97, %98 : tensor<64x64xf32>
          %100 = math.exp2 %99 : tensor<64x64xf32>
          tile.acquire %18[%39]
          %101 = tile.wgmma_wait 0 (%96 : tensor<64x64xf32>)
          %102 = arith.mulf %101, %100 : tensor<64x64xf32>
          %103 = tile.broadcast %94 : tensor<64x1xf32> -> tensor<64x64xf32>
          %104 = arith.mulf %102, %103 : tensor<64x64xf32>
          %105 = arith.truncf %104 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.write %105, %44 : tensor<64x64xf16>, !tile.shared<64x64xf16>
          %106 = tile.iota 0 : tensor<64x16xi32>
          %107 = tile.slice %104 [0, 0] : tensor<64x64xf32> -> tensor<64x16xf32>
          %108 = tile.broadcast %c16_i32 : i32 -> tensor<64x16xi32>
          %109 = arith.cmpi sle, %108, %106 : tensor<64x16xi32>
          %110 = tile.slice %104 [0, 16] : tensor<64x64xf32> -> tensor<64x16xf32>
          %111 = arith.select %109, %110, %107 : tensor<64x16xi1>, tensor<64x16xf32>
          %112 = tile.broadcast %c32_i32 : i32 -> tensor<64x16xi32>
          %113 = arith.cmpi sle, %112, %106 : tensor<64x16xi32>
          %114 = tile.slice %104 [0, 32] : tensor<64x64xf32> -> tensor<64x16xf32>
          %115 = arith.select %113, %114, %111 : tensor<64x16xi1>, tensor<64x16xf32>
          %116 = tile.broadcast %c48_i32 : i32 -> tensor<64x16xi32>
          %117 = arith.cmpi sle, %116, %106 : tensor<64x16xi32>
          %118 = tile.slice %104 [0, 48] : tensor<64x64xf32> -> tensor<64x16xf32>
          %119 = arith.select %117, %118, %115 : tensor<64x16xi1>, tensor<64x16xf32>
          %120 = tile.alloc : !tile.shared<4x16x16xf32>
          %121 = tile.reshape %119 : tensor<64x16xf32> -> tensor<4x16x16xf32>
          tile.write %121, %120 : tensor<4x16x16xf32>, !tile.shared<4x16x16xf32>
          %122 = tile.iota 1 : tensor<4x16x1xi32>
          %123 = tile.with_layout #layout7 on %122 : tensor<4x16x1xi32>
          %124 = tile.broadcast %c0_i32 : i32 -> tensor<4x16x1xi32>
          %125 = arith.cmpi eq, %123, %124 : tensor<4x16x1xi32>
          %126 = tile.broadcast %cst_4 : f32 -> tensor<4x16x1xf32>
          %127 = tile.broadcast %cst_5 : f32 -> tensor<4x16x1xf32>
          %128 = arith.select %125, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %129 = tile.broadcast %c1_i32 : i32 -> tensor<4x16x1xi32>
          %130 = arith.cmpi eq, %123, %129 : tensor<4x16x1xi32>
          %131 = arith.select %130, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %132 = tile.broadcast %c2_i32 : i32 -> tensor<4x16x1xi32>
          %133 = arith.cmpi eq, %123, %132 : tensor<4x16x1xi32>
          %134 = arith.select %133, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %135 = tile.broadcast %c3_i32 : i32 -> tensor<4x16x1xi32>
          %136 = arith.cmpi eq, %123, %135 : tensor<4x16x1xi32>
          %137 = arith.select %136, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %138 = tile.broadcast %c4_i32 : i32 -> tensor<4x16x1xi32>
          %139 = arith.cmpi eq, %123, %138 : tensor<4x16x1xi32>
          %140 = arith.select %139, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %141 = tile.broadcast %c5_i32 : i32 -> tensor<4x16x1xi32>
          %142 = arith.cmpi eq, %123, %141 : tensor<4x16x1xi32>
          %143 = arith.select %142, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %144 = tile.broadcast %c6_i32 : i32 -> tensor<4x16x1xi32>
          %145 = arith.cmpi eq, %123, %144 : tensor<4x16x1xi32>
          %146 = arith.select %145, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %147 = tile.broadcast %c7_i32 : i32 -> tensor<4x16x1xi32>
          %148 = arith.cmpi eq, %123, %147 : tensor<4x16x1xi32>
          %149 = arith.select %148, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %150 = tile.broadcast %c8_i32 : i32 -> tensor<4x16x1xi32>
          %151 = arith.cmpi eq, %123, %150 : tensor<4x16x1xi32>
          %152 = arith.select %151, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %153 = tile.broadcast %c9_i32 : i32 -> tensor<4x16x1xi32>
          %154 = arith.cmpi eq, %123, %153 : tensor<4x16x1xi32>
          %155 = arith.select %154, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %156 = tile.broadcast %c10_i32 : i32 -> tensor<4x16x1xi32>
          %157 = arith.cmpi eq, %123, %156 : tensor<4x16x1xi32>
          %158 = arith.select %157, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %159 = tile.broadcast %c11_i32 : i32 -> tensor<4x16x1xi32>
          %160 = arith.cmpi eq, %123, %159 : tensor<4x16x1xi32>
          %161 = arith.select %160, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %162 = tile.broadcast %c12_i32 : i32 -> tensor<4x16x1xi32>
          %163 = arith.cmpi eq, %123, %162 : tensor<4x16x1xi32>
          %164 = arith.select %163, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %165 = tile.broadcast %c13_i32 : i32 -> tensor<4x16x1xi32>
          %166 = arith.cmpi eq, %123, %165 : tensor<4x16x1xi32>
          %167 = arith.select %166, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %168 = tile.broadcast %c14_i32 : i32 -> tensor<4x16x1xi32>
          %169 = arith.cmpi eq, %123, %168 : tensor<4x16x1xi32>
          %170 = arith.select %169, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %171 = tile.broadcast %c15_i32 : i32 -> tensor<4x16x1xi32>
          %172 = arith.cmpi eq, %123, %171 : tensor<4x16x1xi32>
          %173 = arith.select %172, %126, %127 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %174 = tile.view %120[%c0_i32, %c15_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %175 = tile.view %174[%c0_i32, %c0_i32, %c12_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %176 = tile.read %175 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %177 = tile.slice %176 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %178 = tile.broadcast %177 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %179 = math.fma %173, %178, %164 : tensor<4x16x1xf32>
          %180 = tile.slice %176 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %181 = tile.broadcast %180 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %182 = math.fma %173, %181, %167 : tensor<4x16x1xf32>
          %183 = tile.slice %176 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %184 = tile.broadcast %183 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %185 = math.fma %173, %184, %170 : tensor<4x16x1xf32>
          %186 = tile.view %174[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %187 = tile.read %186 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %188 = tile.slice %187 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %189 = tile.broadcast %188 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %190 = math.fma %173, %189, %152 : tensor<4x16x1xf32>
          %191 = tile.slice %187 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %192 = tile.broadcast %191 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %193 = math.fma %173, %192, %155 : tensor<4x16x1xf32>
          %194 = tile.slice %187 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %195 = tile.broadcast %194 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %196 = math.fma %173, %195, %158 : tensor<4x16x1xf32>
          %197 = tile.slice %187 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %198 = tile.broadcast %197 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %199 = math.fma %173, %198, %161 : tensor<4x16x1xf32>
          %200 = tile.view %174[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %201 = tile.read %200 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %202 = tile.slice %201 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %203 = tile.broadcast %202 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %204 = math.fma %173, %203, %140 : tensor<4x16x1xf32>
          %205 = tile.slice %201 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %206 = tile.broadcast %205 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %207 = math.fma %173, %206, %143 : tensor<4x16x1xf32>
          %208 = tile.slice %201 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %209 = tile.broadcast %208 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %210 = math.fma %173, %209, %146 : tensor<4x16x1xf32>
          %211 = tile.slice %201 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %212 = tile.broadcast %211 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %213 = math.fma %173, %212, %149 : tensor<4x16x1xf32>
          %214 = tile.view %174[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %215 = tile.read %214 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %216 = tile.slice %215 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %217 = tile.broadcast %216 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %218 = math.fma %173, %217, %128 : tensor<4x16x1xf32>
          %219 = tile.slice %215 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %220 = tile.broadcast %219 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %221 = math.fma %173, %220, %131 : tensor<4x16x1xf32>
          %222 = tile.slice %215 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %223 = tile.broadcast %222 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %224 = math.fma %173, %223, %134 : tensor<4x16x1xf32>
          %225 = tile.slice %215 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %226 = tile.broadcast %225 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %227 = math.fma %173, %226, %137 : tensor<4x16x1xf32>
          %228 = tile.view %120[%c0_i32, %c14_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %229 = tile.view %228[%c0_i32, %c0_i32, %c12_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %230 = tile.read %229 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %231 = tile.slice %230 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %232 = tile.broadcast %231 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %233 = math.fma %185, %232, %179 : tensor<4x16x1xf32>
          %234 = tile.slice %230 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %235 = tile.broadcast %234 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %236 = math.fma %185, %235, %182 : tensor<4x16x1xf32>
          %237 = tile.view %228[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %238 = tile.read %237 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %239 = tile.slice %238 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %240 = tile.broadcast %239 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %241 = math.fma %185, %240, %190 : tensor<4x16x1xf32>
          %242 = tile.slice %238 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %243 = tile.broadcast %242 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %244 = math.fma %185, %243, %193 : tensor<4x16x1xf32>
          %245 = tile.slice %238 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %246 = tile.broadcast %245 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %247 = math.fma %185, %246, %196 : tensor<4x16x1xf32>
          %248 = tile.slice %238 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %249 = tile.broadcast %248 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %250 = math.fma %185, %249, %199 : tensor<4x16x1xf32>
          %251 = tile.view %228[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %252 = tile.read %251 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %253 = tile.slice %252 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %254 = tile.broadcast %253 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %255 = math.fma %185, %254, %204 : tensor<4x16x1xf32>
          %256 = tile.slice %252 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %257 = tile.broadcast %256 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %258 = math.fma %185, %257, %207 : tensor<4x16x1xf32>
          %259 = tile.slice %252 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %260 = tile.broadcast %259 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %261 = math.fma %185, %260, %210 : tensor<4x16x1xf32>
          %262 = tile.slice %252 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %263 = tile.broadcast %262 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %264 = math.fma %185, %263, %213 : tensor<4x16x1xf32>
          %265 = tile.view %228[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %266 = tile.read %265 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %267 = tile.slice %266 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %268 = tile.broadcast %267 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %269 = math.fma %185, %268, %218 : tensor<4x16x1xf32>
          %270 = tile.slice %266 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %271 = tile.broadcast %270 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %272 = math.fma %185, %271, %221 : tensor<4x16x1xf32>
          %273 = tile.slice %266 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %274 = tile.broadcast %273 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %275 = math.fma %185, %274, %224 : tensor<4x16x1xf32>
          %276 = tile.slice %266 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %277 = tile.broadcast %276 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %278 = math.fma %185, %277, %227 : tensor<4x16x1xf32>
          %279 = tile.view %120[%c0_i32, %c13_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %280 = tile.view %279[%c0_i32, %c0_i32, %c12_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %281 = tile.read %280 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %282 = tile.slice %281 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %283 = tile.broadcast %282 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %284 = math.fma %236, %283, %233 : tensor<4x16x1xf32>
          %285 = tile.view %279[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %286 = tile.read %285 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %287 = tile.slice %286 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %288 = tile.broadcast %287 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %289 = math.fma %236, %288, %241 : tensor<4x16x1xf32>
          %290 = tile.slice %286 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %291 = tile.broadcast %290 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %292 = math.fma %236, %291, %244 : tensor<4x16x1xf32>
          %293 = tile.slice %286 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %294 = tile.broadcast %293 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %295 = math.fma %236, %294, %247 : tensor<4x16x1xf32>
          %296 = tile.slice %286 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %297 = tile.broadcast %296 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %298 = math.fma %236, %297, %250 : tensor<4x16x1xf32>
          %299 = tile.view %279[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %300 = tile.read %299 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %301 = tile.slice %300 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %302 = tile.broadcast %301 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %303 = math.fma %236, %302, %255 : tensor<4x16x1xf32>
          %304 = tile.slice %300 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %305 = tile.broadcast %304 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %306 = math.fma %236, %305, %258 : tensor<4x16x1xf32>
          %307 = tile.slice %300 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %308 = tile.broadcast %307 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %309 = math.fma %236, %308, %261 : tensor<4x16x1xf32>
          %310 = tile.slice %300 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %311 = tile.broadcast %310 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %312 = math.fma %236, %311, %264 : tensor<4x16x1xf32>
          %313 = tile.view %279[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %314 = tile.read %313 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %315 = tile.slice %314 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %316 = tile.broadcast %315 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %317 = math.fma %236, %316, %269 : tensor<4x16x1xf32>
          %318 = tile.slice %314 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %319 = tile.broadcast %318 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %320 = math.fma %236, %319, %272 : tensor<4x16x1xf32>
          %321 = tile.slice %314 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %322 = tile.broadcast %321 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %323 = math.fma %236, %322, %275 : tensor<4x16x1xf32>
          %324 = tile.slice %314 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %325 = tile.broadcast %324 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %326 = math.fma %236, %325, %278 : tensor<4x16x1xf32>
          %327 = tile.view %120[%c0_i32, %c12_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %328 = tile.view %327[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %329 = tile.read %328 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %330 = tile.slice %329 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %331 = tile.broadcast %330 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %332 = math.fma %284, %331, %289 : tensor<4x16x1xf32>
          %333 = tile.slice %329 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %334 = tile.broadcast %333 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %335 = math.fma %284, %334, %292 : tensor<4x16x1xf32>
          %336 = tile.slice %329 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %337 = tile.broadcast %336 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %338 = math.fma %284, %337, %295 : tensor<4x16x1xf32>
          %339 = tile.slice %329 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %340 = tile.broadcast %339 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %341 = math.fma %284, %340, %298 : tensor<4x16x1xf32>
          %342 = tile.view %327[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %343 = tile.read %342 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %344 = tile.slice %343 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %345 = tile.broadcast %344 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %346 = math.fma %284, %345, %303 : tensor<4x16x1xf32>
          %347 = tile.slice %343 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %348 = tile.broadcast %347 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %349 = math.fma %284, %348, %306 : tensor<4x16x1xf32>
          %350 = tile.slice %343 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %351 = tile.broadcast %350 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %352 = math.fma %284, %351, %309 : tensor<4x16x1xf32>
          %353 = tile.slice %343 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %354 = tile.broadcast %353 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %355 = math.fma %284, %354, %312 : tensor<4x16x1xf32>
          %356 = tile.view %327[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %357 = tile.read %356 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %358 = tile.slice %357 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %359 = tile.broadcast %358 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %360 = math.fma %284, %359, %317 : tensor<4x16x1xf32>
          %361 = tile.slice %357 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %362 = tile.broadcast %361 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %363 = math.fma %284, %362, %320 : tensor<4x16x1xf32>
          %364 = tile.slice %357 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %365 = tile.broadcast %364 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %366 = math.fma %284, %365, %323 : tensor<4x16x1xf32>
          %367 = tile.slice %357 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %368 = tile.broadcast %367 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %369 = math.fma %284, %368, %326 : tensor<4x16x1xf32>
          %370 = tile.view %120[%c0_i32, %c11_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %371 = tile.view %370[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %372 = tile.read %371 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %373 = tile.slice %372 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %374 = tile.broadcast %373 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %375 = math.fma %341, %374, %332 : tensor<4x16x1xf32>
          %376 = tile.slice %372 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %377 = tile.broadcast %376 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %378 = math.fma %341, %377, %335 : tensor<4x16x1xf32>
          %379 = tile.slice %372 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %380 = tile.broadcast %379 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %381 = math.fma %341, %380, %338 : tensor<4x16x1xf32>
          %382 = tile.view %370[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %383 = tile.read %382 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %384 = tile.slice %383 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %385 = tile.broadcast %384 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %386 = math.fma %341, %385, %346 : tensor<4x16x1xf32>
          %387 = tile.slice %383 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %388 = tile.broadcast %387 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %389 = math.fma %341, %388, %349 : tensor<4x16x1xf32>
          %390 = tile.slice %383 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %391 = tile.broadcast %390 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %392 = math.fma %341, %391, %352 : tensor<4x16x1xf32>
          %393 = tile.slice %383 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %394 = tile.broadcast %393 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %395 = math.fma %341, %394, %355 : tensor<4x16x1xf32>
          %396 = tile.view %370[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %397 = tile.read %396 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %398 = tile.slice %397 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %399 = tile.broadcast %398 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %400 = math.fma %341, %399, %360 : tensor<4x16x1xf32>
          %401 = tile.slice %397 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %402 = tile.broadcast %401 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %403 = math.fma %341, %402, %363 : tensor<4x16x1xf32>
          %404 = tile.slice %397 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %405 = tile.broadcast %404 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %406 = math.fma %341, %405, %366 : tensor<4x16x1xf32>
          %407 = tile.slice %397 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %408 = tile.broadcast %407 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %409 = math.fma %341, %408, %369 : tensor<4x16x1xf32>
          %410 = tile.view %120[%c0_i32, %c10_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %411 = tile.view %410[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %412 = tile.read %411 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %413 = tile.slice %412 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %414 = tile.broadcast %413 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %415 = math.fma %381, %414, %375 : tensor<4x16x1xf32>
          %416 = tile.slice %412 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %417 = tile.broadcast %416 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %418 = math.fma %381, %417, %378 : tensor<4x16x1xf32>
          %419 = tile.view %410[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %420 = tile.read %419 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %421 = tile.slice %420 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %422 = tile.broadcast %421 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %423 = math.fma %381, %422, %386 : tensor<4x16x1xf32>
          %424 = tile.slice %420 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %425 = tile.broadcast %424 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %426 = math.fma %381, %425, %389 : tensor<4x16x1xf32>
          %427 = tile.slice %420 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %428 = tile.broadcast %427 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %429 = math.fma %381, %428, %392 : tensor<4x16x1xf32>
          %430 = tile.slice %420 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %431 = tile.broadcast %430 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %432 = math.fma %381, %431, %395 : tensor<4x16x1xf32>
          %433 = tile.view %410[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %434 = tile.read %433 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %435 = tile.slice %434 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %436 = tile.broadcast %435 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %437 = math.fma %381, %436, %400 : tensor<4x16x1xf32>
          %438 = tile.slice %434 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %439 = tile.broadcast %438 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %440 = math.fma %381, %439, %403 : tensor<4x16x1xf32>
          %441 = tile.slice %434 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %442 = tile.broadcast %441 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %443 = math.fma %381, %442, %406 : tensor<4x16x1xf32>
          %444 = tile.slice %434 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %445 = tile.broadcast %444 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %446 = math.fma %381, %445, %409 : tensor<4x16x1xf32>
          %447 = tile.view %120[%c0_i32, %c9_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %448 = tile.view %447[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %449 = tile.read %448 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %450 = tile.slice %449 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %451 = tile.broadcast %450 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %452 = math.fma %418, %451, %415 : tensor<4x16x1xf32>
          %453 = tile.view %447[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %454 = tile.read %453 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %455 = tile.slice %454 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %456 = tile.broadcast %455 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %457 = math.fma %418, %456, %423 : tensor<4x16x1xf32>
          %458 = tile.slice %454 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %459 = tile.broadcast %458 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %460 = math.fma %418, %459, %426 : tensor<4x16x1xf32>
          %461 = tile.slice %454 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %462 = tile.broadcast %461 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %463 = math.fma %418, %462, %429 : tensor<4x16x1xf32>
          %464 = tile.slice %454 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %465 = tile.broadcast %464 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %466 = math.fma %418, %465, %432 : tensor<4x16x1xf32>
          %467 = tile.view %447[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %468 = tile.read %467 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %469 = tile.slice %468 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %470 = tile.broadcast %469 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %471 = math.fma %418, %470, %437 : tensor<4x16x1xf32>
          %472 = tile.slice %468 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %473 = tile.broadcast %472 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %474 = math.fma %418, %473, %440 : tensor<4x16x1xf32>
          %475 = tile.slice %468 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %476 = tile.broadcast %475 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %477 = math.fma %418, %476, %443 : tensor<4x16x1xf32>
          %478 = tile.slice %468 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %479 = tile.broadcast %478 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %480 = math.fma %418, %479, %446 : tensor<4x16x1xf32>
          %481 = tile.view %120[%c0_i32, %c8_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %482 = tile.view %481[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %483 = tile.read %482 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %484 = tile.slice %483 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %485 = tile.broadcast %484 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %486 = math.fma %452, %485, %457 : tensor<4x16x1xf32>
          %487 = tile.slice %483 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %488 = tile.broadcast %487 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %489 = math.fma %452, %488, %460 : tensor<4x16x1xf32>
          %490 = tile.slice %483 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %491 = tile.broadcast %490 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %492 = math.fma %452, %491, %463 : tensor<4x16x1xf32>
          %493 = tile.slice %483 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %494 = tile.broadcast %493 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %495 = math.fma %452, %494, %466 : tensor<4x16x1xf32>
          %496 = tile.view %481[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %497 = tile.read %496 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %498 = tile.slice %497 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %499 = tile.broadcast %498 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %500 = math.fma %452, %499, %471 : tensor<4x16x1xf32>
          %501 = tile.slice %497 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %502 = tile.broadcast %501 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %503 = math.fma %452, %502, %474 : tensor<4x16x1xf32>
          %504 = tile.slice %497 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %505 = tile.broadcast %504 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %506 = math.fma %452, %505, %477 : tensor<4x16x1xf32>
          %507 = tile.slice %497 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %508 = tile.broadcast %507 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %509 = math.fma %452, %508, %480 : tensor<4x16x1xf32>
          %510 = tile.view %120[%c0_i32, %c7_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %511 = tile.view %510[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %512 = tile.read %511 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %513 = tile.slice %512 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %514 = tile.broadcast %513 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %515 = math.fma %495, %514, %486 : tensor<4x16x1xf32>
          %516 = tile.slice %512 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %517 = tile.broadcast %516 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %518 = math.fma %495, %517, %489 : tensor<4x16x1xf32>
          %519 = tile.slice %512 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %520 = tile.broadcast %519 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %521 = math.fma %495, %520, %492 : tensor<4x16x1xf32>
          %522 = tile.view %510[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %523 = tile.read %522 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %524 = tile.slice %523 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %525 = tile.broadcast %524 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %526 = math.fma %495, %525, %500 : tensor<4x16x1xf32>
          %527 = tile.slice %523 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %528 = tile.broadcast %527 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %529 = math.fma %495, %528, %503 : tensor<4x16x1xf32>
          %530 = tile.slice %523 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %531 = tile.broadcast %530 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %532 = math.fma %495, %531, %506 : tensor<4x16x1xf32>
          %533 = tile.slice %523 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %534 = tile.broadcast %533 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %535 = math.fma %495, %534, %509 : tensor<4x16x1xf32>
          %536 = tile.view %120[%c0_i32, %c6_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %537 = tile.view %536[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %538 = tile.read %537 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %539 = tile.slice %538 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %540 = tile.broadcast %539 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %541 = math.fma %521, %540, %515 : tensor<4x16x1xf32>
          %542 = tile.slice %538 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %543 = tile.broadcast %542 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %544 = math.fma %521, %543, %518 : tensor<4x16x1xf32>
          %545 = tile.view %536[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %546 = tile.read %545 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %547 = tile.slice %546 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %548 = tile.broadcast %547 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %549 = math.fma %521, %548, %526 : tensor<4x16x1xf32>
          %550 = tile.slice %546 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %551 = tile.broadcast %550 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %552 = math.fma %521, %551, %529 : tensor<4x16x1xf32>
          %553 = tile.slice %546 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %554 = tile.broadcast %553 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %555 = math.fma %521, %554, %532 : tensor<4x16x1xf32>
          %556 = tile.slice %546 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %557 = tile.broadcast %556 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %558 = math.fma %521, %557, %535 : tensor<4x16x1xf32>
          %559 = tile.view %120[%c0_i32, %c5_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %560 = tile.view %559[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %561 = tile.read %560 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %562 = tile.slice %561 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %563 = tile.broadcast %562 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %564 = math.fma %544, %563, %541 : tensor<4x16x1xf32>
          %565 = tile.view %559[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %566 = tile.read %565 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %567 = tile.slice %566 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %568 = tile.broadcast %567 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %569 = math.fma %544, %568, %549 : tensor<4x16x1xf32>
          %570 = tile.slice %566 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %571 = tile.broadcast %570 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %572 = math.fma %544, %571, %552 : tensor<4x16x1xf32>
          %573 = tile.slice %566 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %574 = tile.broadcast %573 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %575 = math.fma %544, %574, %555 : tensor<4x16x1xf32>
          %576 = tile.slice %566 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %577 = tile.broadcast %576 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %578 = math.fma %544, %577, %558 : tensor<4x16x1xf32>
          %579 = tile.view %120[%c0_i32, %c4_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %580 = tile.view %579[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %581 = tile.read %580 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %582 = tile.slice %581 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %583 = tile.broadcast %582 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %584 = math.fma %564, %583, %569 : tensor<4x16x1xf32>
          %585 = tile.slice %581 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %586 = tile.broadcast %585 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %587 = math.fma %564, %586, %572 : tensor<4x16x1xf32>
          %588 = tile.slice %581 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %589 = tile.broadcast %588 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %590 = math.fma %564, %589, %575 : tensor<4x16x1xf32>
          %591 = tile.slice %581 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %592 = tile.broadcast %591 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %593 = math.fma %564, %592, %578 : tensor<4x16x1xf32>
          %594 = tile.view %120[%c0_i32, %c3_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %595 = tile.view %594[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %596 = tile.read %595 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %597 = tile.slice %596 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %598 = tile.broadcast %597 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %599 = math.fma %593, %598, %584 : tensor<4x16x1xf32>
          %600 = tile.slice %596 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %601 = tile.broadcast %600 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %602 = math.fma %593, %601, %587 : tensor<4x16x1xf32>
          %603 = tile.slice %596 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %604 = tile.broadcast %603 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %605 = math.fma %593, %604, %590 : tensor<4x16x1xf32>
          %606 = tile.view %120[%c0_i32, %c2_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %607 = tile.view %606[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %608 = tile.read %607 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %609 = tile.slice %608 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %610 = tile.broadcast %609 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %611 = math.fma %605, %610, %599 : tensor<4x16x1xf32>
          %612 = tile.slice %608 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %613 = tile.broadcast %612 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %614 = math.fma %605, %613, %602 : tensor<4x16x1xf32>
          %615 = tile.view %120[%c0_i32, %c1_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %616 = tile.view %615[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %617 = tile.read %616 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %618 = tile.slice %617 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %619 = tile.broadcast %618 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %620 = math.fma %614, %619, %611 : tensor<4x16x1xf32>
          %621 = tile.alloc {swizzle = 32 : i64} : !tile.shared<4x16x16xf16>
          %622 = tile.concat %620, %614, %605, %593, %564, %544, %521, %495, %452, %418, %381, %341, %284, %236, %185, %173 along 2 : tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32> -> tensor<4x16x16xf32>
          %623 = arith.truncf %622 : tensor<4x16x16xf32> to tensor<4x16x16xf16>
          tile.write %623, %621 : tensor<4x16x16xf16>, !tile.shared<4x16x16xf16>
          %624 = tile.iota 1 : tensor<64x16xi32>
          %625 = tile.broadcast %c0_i32 : i32 -> tensor<64x16xi32>
          %626 = arith.addi %624, %625 : tensor<64x16xi32>
          %627 = arith.cmpi eq, %106, %626 : tensor<64x16xi32>
          %628 = tile.broadcast %cst_4 : f32 -> tensor<64x16xf32>
          %629 = tile.broadcast %cst_5 : f32 -> tensor<64x16xf32>
          %630 = arith.select %627, %628, %629 : tensor<64x16xi1>, tensor<64x16xf32>
          %631 = tile.with_layout #layout8 on %630 : tensor<64x16xf32>
          %632 = arith.addi %624, %108 : tensor<64x16xi32>
          %633 = arith.cmpi eq, %106, %632 : tensor<64x16xi32>
          %634 = arith.select %633, %628, %629 : tensor<64x16xi1>, tensor<64x16xf32>
          %635 = tile.with_layout #layout8 on %634 : tensor<64x16xf32>
          %636 = arith.addi %624, %112 : tensor<64x16xi32>
          %637 = arith.cmpi eq, %106, %636 : tensor<64x16xi32>
          %638 = arith.select %637, %628, %629 : tensor<64x16xi1>, tensor<64x16xf32>
          %639 = tile.with_layout #layout8 on %638 : tensor<64x16xf32>
          %640 = arith.addi %624, %116 : tensor<64x16xi32>
          %641 = arith.cmpi eq, %106, %640 : tensor<64x16xi32>
          %642 = arith.select %641, %628, %629 : tensor<64x16xi1>, tensor<64x16xf32>
          %643 = tile.with_layout #layout8 on %642 : tensor<64x16xf32>
          %644 = arith.truncf %643 : tensor<64x16xf32> to tensor<64x16xf16>
          %645 = tile.view %621[%c3_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %646 = tile.read %645 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %647 = tile.with_layout #layout8 on %629 : tensor<64x16xf32>
          %648 = tile.mma %644, %646, %647 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %649 = arith.truncf %648 : tensor<64x16xf32> to tensor<64x16xf16>
          %650 = tile.view %44[%c48_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<16x64xf16>
          %651 = tile.view %650[%c0_i32, %c32_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %652 = tile.read %651 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %653 = tile.mma %649, %652, %639 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %654 = tile.view %650[%c0_i32, %c16_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %655 = tile.read %654 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %656 = tile.mma %649, %655, %635 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %657 = tile.view %650[%c0_i32, %c0_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %658 = tile.read %657 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %659 = tile.mma %649, %658, %631 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %660 = arith.truncf %653 : tensor<64x16xf32> to tensor<64x16xf16>
          %661 = tile.view %621[%c2_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %662 = tile.read %661 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %663 = tile.mma %660, %662, %647 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %664 = arith.truncf %663 : tensor<64x16xf32> to tensor<64x16xf16>
          %665 = tile.view %44[%c32_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<16x64xf16>
          %666 = tile.view %665[%c0_i32, %c16_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %667 = tile.read %666 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %668 = tile.mma %664, %667, %656 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %669 = tile.view %665[%c0_i32, %c0_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %670 = tile.read %669 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %671 = tile.mma %664, %670, %659 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %672 = arith.truncf %668 : tensor<64x16xf32> to tensor<64x16xf16>
          %673 = tile.view %621[%c1_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %674 = tile.read %673 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %675 = tile.mma %672, %674, %647 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %676 = arith.truncf %675 : tensor<64x16xf32> to tensor<64x16xf16>
          %677 = tile.view %44[%c16_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<16x64xf16>
          %678 = tile.view %677[%c0_i32, %c0_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %679 = tile.read %678 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %680 = tile.mma %676, %679, %671 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %681 = arith.truncf %680 : tensor<64x16xf32> to tensor<64x16xf16>
          %682 = tile.view %621[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %683 = tile.read %682 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %684 = tile.mma %681, %683, %647 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %685 = tile.concat %684, %675, %663, %648 along 1 : tensor<64x16xf32>, tensor<64x16xf32>, tensor<64x16xf32>, tensor<64x16xf32> -> tensor<64x64xf32>
          %686 = tile.read %49 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %687 = tile.broadcast %686 : tensor<1x64xf32> -> tensor<64x64xf32>
          %688 = arith.mulf %685, %687 : tensor<64x64xf32>
          %689 = arith.truncf %688 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.write %689, %44 : tensor<64x64xf16>, !tile.shared<64x64xf16>
          tile.commit %18[%39] {solo}
        }
        %33 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %34 = arith.addi %33, %c63_i32 : i32
        %35 = arith.divui %34, %c64_i32 : i32
        %36 = arith.addi %arg23, %35 : i32
        %37 = arith.remui %36, %c48_i32 : i32
        tile.release %15[%arg22]
        %38 = arith.addi %arg22, %c1_i32 : i32
        scf.yield %38, %37 : i32, i32
      }
    }
    tile.role attributes {registers = 56 : i64, teams = 2 : i64, warps = 1 : i64} {
    ^bb0(%arg21: i32):
      %22:2 = scf.while (%arg22 = %c0_i32, %arg23 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %15[%arg22]
        %23 = arith.remui %arg22, %c4_i32 : i32
        %24 = tile.view %14[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg22, %arg23 : i32, i32
      } do {
      ^bb0(%arg22: i32, %arg23: i32):
        %23 = arith.addi %arg21, %c2_i32 : i32
        %24 = arith.remui %arg23, %c2_i32 : i32
        %25 = arith.subi %23, %24 : i32
        %26 = arith.remui %25, %c2_i32 : i32
        %27 = arith.remui %arg22, %c4_i32 : i32
        %28 = tile.view %14[%27, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %29 = tile.view %28[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %30 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %31 = arith.addi %30, %c63_i32 : i32
        %32 = arith.divui %31, %c64_i32 : i32
        scf.for %arg24 = %26 to %32 step %c2_i32  : i32 {
          %39 = arith.addi %arg23, %arg24 : i32
          %40 = arith.muli %arg24, %c64_i32 : i32
          %41 = tile.view %28[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          %42 = tile.read %41 : !tile.shared<1x1xi32> -> i32
          %43 = arith.addi %42, %40 : i32
          %44 = tile.read %29 : !tile.shared<1x1xi32> -> i32
          %45 = arith.subi %44, %40 : i32
          %46 = arith.maxsi %45, %c0_i32 : i32
          %47 = arith.minsi %46, %c64_i32 : i32
          %48 = tile.view %28[%c0_i32, %c2_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          %49 = tile.read %48 : !tile.shared<1x1xi32> -> i32
          %50 = arith.muli %47, %49 : i32
          %51 = arith.extsi %43 : i32 to i64
          %52 = arith.muli %51, %c4_i64 : i64
          %53 = arith.addi %5, %52 : i64
          %54 = tile.load %53 strides[%c0_i64, %c1_i64] bounds[%c1_i32, %50] : i64 -> tensor<1x64xf32>
          %55 = tile.with_layout #layout9 on %54 : tensor<1x64xf32>
          %56 = arith.addi %6, %52 : i64
          %57 = tile.load %56 strides[%c0_i64, %c1_i64] bounds[%c1_i32, %50] : i64 -> tensor<1x64xf32>
          %58 = tile.with_layout #layout9 on %57 : tensor<1x64xf32>
          %59 = arith.remui %39, %c4_i32 : i32
          %60 = tile.view %12[%59, %c0_i32, %c0_i32] : !tile.shared<4x9x64xf32> -> !tile.shared<9x64xf32>
          %61 = tile.iota 1 : tensor<1x64xi32>
          %62 = tile.broadcast %50 : i32 -> tensor<1x64xi32>
          %63 = arith.cmpi slt, %61, %62 : tensor<1x64xi32>
          %64 = tile.broadcast %cst_1 : f32 -> tensor<1x64xf32>
          %65 = arith.mulf %55, %64 : tensor<1x64xf32>
          %66 = tile.broadcast %cst_0 : f32 -> tensor<1x64xf32>
          %67 = arith.cmpf olt, %65, %66 : tensor<1x64xf32>
          %68 = tile.broadcast %cst : f32 -> tensor<1x64xf32>
          %69 = arith.select %67, %68, %65 : tensor<1x64xi1>, tensor<1x64xf32>
          %70 = tile.broadcast %cst_5 : f32 -> tensor<1x64xf32>
          %71 = arith.select %63, %69, %70 : tensor<1x64xi1>, tensor<1x64xf32>
          %72 = tile.with_layout #layout9 on %71 : tensor<1x64xf32>
          %73 = arith.select %63, %58, %70 : tensor<1x64xi1>, tensor<1x64xf32>
          %74 = tile.with_layout #layout9 on %73 : tensor<1x64xf32>
          %75 = tile.scan %72 add along 1 : tensor<1x64xf32> -> tensor<1x64xf32>
          %76 = tile.broadcast %c63_i32 : i32 -> tensor<1x64xi32>
          %77 = arith.cmpi eq, %61, %76 : tensor<1x64xi32>
          %78 = arith.select %77, %75, %70 : tensor<1x64xi1>, tensor<1x64xf32>
          %79 = tile.reduce %78 add : tensor<1x64xf32> -> tensor<1x1xf32>
          tile.wait %16[%39]
          %80 = tile.view %60[%c0_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          tile.write %75, %80 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %81 = tile.view %60[%c4_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          tile.write %74, %81 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %82 = tile.view %60[%c8_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %83 = tile.broadcast %79 : tensor<1x1xf32> -> tensor<1x64xf32>
          %84 = tile.with_layout #layout9 on %83 : tensor<1x64xf32>
          tile.write %84, %82 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          tile.commit %17[%39] {solo}
        }
        %33 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %34 = arith.addi %33, %c63_i32 : i32
        %35 = arith.divui %34, %c64_i32 : i32
        %36 = arith.addi %arg23, %35 : i32
        %37 = arith.remui %36, %c48_i32 : i32
        tile.release %15[%arg22]
        %38 = arith.addi %arg22, %c1_i32 : i32
        scf.yield %38, %37 : i32, i32
      }
    }
    tile.role attributes {registers = 56 : i64, warps = 1 : i64} {
    ^bb0(%arg21: i32):
      %22:3 = scf.while (%arg22 = %20, %arg23 = %c0_i32, %arg24 = %c0_i32) : (i32, i32, i32) -> (i32, i32, i32) {
        %27 = arith.trunci %7 : i64 to i32
        %28 = arith.cmpi slt, %arg22, %27 : i32
        scf.condition(%28) %arg22, %arg23, %arg24 : i32, i32, i32
      } do {
      ^bb0(%arg22: i32, %arg23: i32, %arg24: i32):
        %27 = arith.divui %arg22, %c2_i32 : i32
        %28 = arith.trunci %arg4 : i64 to i32
        %29 = arith.cmpi slt, %27, %28 : i32
        %30 = arith.trunci %8 : i64 to i32
        %31 = arith.subi %27, %28 : i32
        %32 = scf.if %29 -> (i32) {
          %78 = arith.addi %27, %c1_i32 : i32
          %79 = arith.muli %78, %30 : i32
          %80 = arith.subi %79, %c1_i32 : i32
          %81 = arith.trunci %arg13 : i64 to i32
          %82:2 = scf.while (%arg25 = %c0_i32, %arg26 = %81) : (i32, i32) -> (i32, i32) {
            %83 = arith.addi %arg25, %c1_i32 : i32
            %84 = arith.cmpi slt, %83, %arg26 : i32
            scf.condition(%84) %arg25, %arg26 : i32, i32
          } do {
          ^bb0(%arg25: i32, %arg26: i32):
            %83 = arith.addi %arg25, %arg26 : i32
            %84 = arith.divui %83, %c2_i32 : i32
            %85 = arith.extsi %84 : i32 to i64
            %86 = arith.muli %85, %c4_i64 : i64
            %87 = arith.addi %9, %86 : i64
            %88 = tile.load %87 : i64 -> i32
            %89 = arith.extsi %88 : i32 to i64
            %90 = arith.maxsi %89, %c0_i64 : i64
            %91 = arith.minsi %90, %arg16 : i64
            %92 = arith.trunci %91 : i64 to i32
            %93 = arith.cmpi sle, %92, %80 : i32
            %94 = arith.select %93, %84, %arg25 : i32
            %95 = arith.select %93, %arg26, %84 : i32
            scf.yield %94, %95 : i32, i32
          }
          scf.yield %82#0 : i32
        } else {
          scf.yield %31 : i32
        }
        %33 = arith.extsi %32 : i32 to i64
        %34 = arith.muli %33, %c4_i64 : i64
        %35 = arith.addi %9, %34 : i64
        %36 = tile.load %35 : i64 -> i32
        %37 = arith.extsi %36 : i32 to i64
        %38 = arith.maxsi %37, %c0_i64 : i64
        %39 = arith.minsi %38, %arg16 : i64
        %40 = arith.trunci %39 : i64 to i32
        %41 = arith.addi %32, %c1_i32 : i32
        %42 = arith.extsi %41 : i32 to i64
        %43 = arith.muli %42, %c4_i64 : i64
        %44 = arith.addi %9, %43 : i64
        %45 = tile.load %44 : i64 -> i32
        %46 = arith.extsi %45 : i32 to i64
        %47 = arith.maxsi %46, %c0_i64 : i64
        %48 = arith.minsi %47, %arg16 : i64
        %49 = arith.trunci %48 : i64 to i32
        %50 = arith.subi %49, %40 : i32
        %51 = arith.maxsi %50, %c0_i32 : i32
        %52 = arith.trunci %arg17 : i64 to i32
        %53 = arith.cmpi slt, %52, %51 : i32
        %54 = arith.cmpi sge, %32, %c0_i32 : i32
        %55 = arith.andi %53, %54 : i1
        %56 = arith.subi %51, %c1_i32 : i32
        %57 = arith.divui %56, %30 : i32
        %58 = arith.select %55, %57, %c0_i32 : i32
        %59 = arith.divui %40, %30 : i32
        %60 = arith.subi %27, %59 : i32
        %61 = arith.select %29, %60, %58 : i32
        %62 = arith.cmpi sge, %27, %28 : i32
        %63 = arith.cmpi sge, %61, %c0_i32 : i32
        %64 = arith.cmpi slt, %61, %58 : i32
        %65 = arith.andi %63, %64 : i1
        %66 = arith.ori %62, %65 : i1
        %67 = arith.muli %61, %30 : i32
        %68 = arith.addi %40, %67 : i32
        %69 = arith.subi %51, %67 : i32
        %70 = arith.select %29, %30, %69 : i32
        %71 = arith.extui %54 : i1 to i32
        %72 = arith.remui %arg22, %c2_i32 : i32
        %73 = arith.muli %72, %c64_i32 : i32
        %74 = arith.addi %59, %61 : i32
        %75:2 = scf.if %66 -> (i32, i32) {
          tile.acquire %15[%arg23]
          %78 = arith.remui %arg23, %c4_i32 : i32
          %79 = tile.view %14[%78, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
          %80 = tile.view %79[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %68, %80 : i32, !tile.shared<1x1xi32>
          %81 = tile.view %79[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %70, %81 : i32, !tile.shared<1x1xi32>
          %82 = tile.view %79[%c0_i32, %c2_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %71, %82 : i32, !tile.shared<1x1xi32>
          %83 = tile.view %79[%c0_i32, %c3_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c0_i32, %83 : i32, !tile.shared<1x1xi32>
          %84 = tile.view %79[%c0_i32, %c4_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %73, %84 : i32, !tile.shared<1x1xi32>
          %85 = tile.view %79[%c0_i32, %c5_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c-1_i32, %85 : i32, !tile.shared<1x1xi32>
          %86 = tile.view %79[%c0_i32, %c6_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %74, %86 : i32, !tile.shared<1x1xi32>
          %87 = tile.view %79[%c0_i32, %c7_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c-1_i32, %87 : i32, !tile.shared<1x1xi32>
          %88 = tile.view %79[%c0_i32, %c8_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %67, %88 : i32, !tile.shared<1x1xi32>
          %89 = tile.view %79[%c0_i32, %c9_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c-1_i32, %89 : i32, !tile.shared<1x1xi32>
          tile.commit %15[%arg23]
          %90 = arith.addi %70, %c63_i32 : i32
          %91 = arith.divui %90, %c64_i32 : i32
          %92 = arith.addi %91, %c1_i32 : i32
          scf.for %arg25 = %c0_i32 to %92 step %c1_i32  : i32 {
            %96 = arith.cmpi sge, %arg25, %c0_i32 : i32
            %97 = arith.cmpi slt, %arg25, %91 : i32
            %98 = arith.andi %96, %97 : i1
            scf.if %98 {
              %103 = arith.addi %arg24, %arg25 : i32
              tile.acquire %16[%103]
              %104 = arith.remui %103, %c4_i32 : i32
              %105 = tile.view %10[%104, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
              %106 = arith.muli %arg25, %c64_i32 : i32
              %107 = arith.addi %68, %106 : i32
              %108 = arith.subi %70, %106 : i32
              %109 = arith.maxsi %108, %c0_i32 : i32
              %110 = arith.minsi %109, %c64_i32 : i32
              %111 = arith.muli %110, %71 : i32
              %112 = arith.addi %107, %111 : i32
              %113 = arith.subi %c1073741824_i32, %111 : i32
              tile.tma_load %arg18[%c1073741824_i32, %112, %c0_i32, %113, %c0_i32] to %105, %16[%103] : !tile.shared<64x64xf16>
              tile.commit %16[%103]
            }
            %99 = arith.subi %arg25, %c1_i32 : i32
            %100 = arith.cmpi sge, %99, %c0_i32 : i32
            %101 = arith.cmpi slt, %99, %91 : i32
            %102 = arith.andi %100, %101 : i1
            scf.if %102 {
              %103 = arith.addi %arg24, %99 : i32
              tile.acquire %19[%103]
              %104 = arith.remui %103, %c2_i32 : i32
              %105 = tile.view %11[%104, %c0_i32, %c0_i32] : !tile.shared<2x64x64xf16> -> !tile.shared<64x64xf16>
              %106 = arith.muli %99, %c64_i32 : i32
              %107 = arith.addi %68, %106 : i32
              %108 = arith.subi %70, %106 : i32
              %109 = arith.maxsi %108, %c0_i32 : i32
              %110 = arith.minsi %109, %c64_i32 : i32
              %111 = arith.muli %110, %71 : i32
              %112 = arith.cmpi slt, %73, %c64_i32 : i32
              %113 = arith.select %112, %73, %c0_i32 : i32
              %114 = arith.addi %107, %111 : i32
              %115 = arith.subi %c1073741824_i32, %111 : i32
              tile.tma_load %arg19[%c1073741824_i32, %114, %c0_i32, %115, %113] to %105, %19[%103] : !tile.shared<64x64xf16>
              tile.commit %19[%103]
            }
          }
          %93 = arith.addi %arg23, %c1_i32 : i32
          %94 = arith.addi %arg24, %91 : i32
          %95 = arith.remui %94, %c48_i32 : i32
          scf.yield %93, %95 : i32, i32
        } else {
          scf.yield %arg23, %arg24 : i32, i32
        }
        %76 = arith.trunci %arg20 : i64 to i32
        %77 = arith.addi %arg22, %76 : i32
        scf.yield %77, %75#0, %75#1 : i32, i32, i32
      }
      tile.acquire %15[%22#1]
      %23 = arith.remui %22#1, %c4_i32 : i32
      %24 = tile.view %14[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
      %25 = tile.view %24[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
      tile.write %c-1_i32, %25 : i32, !tile.shared<1x1xi32>
      %26 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
      tile.write %c-1_i32, %26 : i32, !tile.shared<1x1xi32>
      tile.commit %15[%22#1]
    }
  }
  tile.kernel @delta_chain_f16_h1_k64_v64_64x64 attributes {target = "sm_90a", warps = 4 : i64} {
  ^bb0(%arg0: i64, %arg1: i64, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i64, %arg6: i64, %arg7: i64, %arg8: i64, %arg9: i64, %arg10: i64, %arg11: i64, %arg12: i64, %arg13: !plan.tensor_map):
    %c255_i32 = arith.constant 255 : i32
    %c254_i32 = arith.constant 254 : i32
    %c88_i32 = arith.constant 88 : i32
    %c23_i32 = arith.constant 23 : i32
    %c3_i32 = arith.constant 3 : i32
    %c16_i64 = arith.constant 16 : i64
    %c8_i32 = arith.constant 8 : i32
    %c8_i64 = arith.constant 8 : i64
    %c512_i64 = arith.constant 512 : i64
    %c1_i64 = arith.constant 1 : i64
    %c64_i64 = arith.constant 64 : i64
    %c256_i64 = arith.constant 256 : i64
    %c16384_i64 = arith.constant 16384 : i64
    %c0_i64 = arith.constant 0 : i64
    %c4_i64 = arith.constant 4 : i64
    %c2_i32 = arith.constant 2 : i32
    %c64_i32 = arith.constant 64 : i32
    %c0_i32 = arith.constant 0 : i32
    %c1_i32 = arith.constant 1 : i32
    %0 = tile.multiple_of %arg1, 64 : i64
    %1 = tile.multiple_of %arg3, 16 : i64
    %2 = tile.multiple_of %arg7, 16 : i64
    %3 = tile.multiple_of %arg9, 256 : i64
    %4 = tile.multiple_of %arg11, 256 : i64
    %5 = tile.multiple_of %arg12, 256 : i64
    %6 = tile.alloc {swizzle = 128 : i64} : !tile.shared<3x64x64xf16>
    %7 = tile.pipe 3 (%6 : !tile.shared<3x64x64xf16>)
    tile.await_prior_grid
    tile.allow_next_grid
    %8 = tile.block_id 0
    %9 = arith.trunci %arg0 : i64 to i32
    %10 = arith.cmpi slt, %8, %9 : i32
    %11 = arith.trunci %0 : i64 to i32
    %12 = arith.subi %8, %9 : i32
    %13 = scf.if %10 -> (i32) {
      %50 = arith.addi %8, %c1_i32 : i32
      %51 = arith.muli %50, %11 : i32
      %52 = arith.subi %51, %c1_i32 : i32
      %53 = arith.trunci %arg2 : i64 to i32
      %54:2 = scf.while (%arg14 = %c0_i32, %arg15 = %53) : (i32, i32) -> (i32, i32) {
        %55 = arith.addi %arg14, %c1_i32 : i32
        %56 = arith.cmpi slt, %55, %arg15 : i32
        scf.condition(%56) %arg14, %arg15 : i32, i32
      } do {
      ^bb0(%arg14: i32, %arg15: i32):
        %55 = arith.addi %arg14, %arg15 : i32
        %56 = arith.divui %55, %c2_i32 : i32
        %57 = arith.extsi %56 : i32 to i64
        %58 = arith.muli %57, %c4_i64 : i64
        %59 = arith.addi %1, %58 : i64
        %60 = tile.load %59 : i64 -> i32
        %61 = arith.extsi %60 : i32 to i64
        %62 = arith.maxsi %61, %c0_i64 : i64
        %63 = arith.minsi %62, %arg5 : i64
        %64 = arith.trunci %63 : i64 to i32
        %65 = arith.cmpi sle, %64, %52 : i32
        %66 = arith.select %65, %56, %arg14 : i32
        %67 = arith.select %65, %arg15, %56 : i32
        scf.yield %66, %67 : i32, i32
      }
      scf.yield %54#0 : i32
    } else {
      scf.yield %12 : i32
    }
    %14 = arith.extsi %13 : i32 to i64
    %15 = arith.muli %14, %c4_i64 : i64
    %16 = arith.addi %1, %15 : i64
    %17 = tile.load %16 : i64 -> i32
    %18 = arith.extsi %17 : i32 to i64
    %19 = arith.maxsi %18, %c0_i64 : i64
    %20 = arith.minsi %19, %arg5 : i64
    %21 = arith.trunci %20 : i64 to i32
    %22 = arith.addi %13, %c1_i32 : i32
    %23 = arith.extsi %22 : i32 to i64
    %24 = arith.muli %23, %c4_i64 : i64
    %25 = arith.addi %1, %24 : i64
    %26 = tile.load %25 : i64 -> i32
    %27 = arith.extsi %26 : i32 to i64
    %28 = arith.maxsi %27, %c0_i64 : i64
    %29 = arith.minsi %28, %arg5 : i64
    %30 = arith.trunci %29 : i64 to i32
    %31 = arith.subi %30, %21 : i32
    %32 = arith.maxsi %31, %c0_i32 : i32
    %33 = arith.trunci %arg6 : i64 to i32
    %34 = arith.cmpi slt, %33, %32 : i32
    %35 = arith.cmpi sge, %13, %c0_i32 : i32
    %36 = arith.andi %34, %35 : i1
    %37 = arith.subi %32, %c1_i32 : i32
    %38 = arith.divui %37, %11 : i32
    %39 = arith.select %36, %38, %c0_i32 : i32
    %40 = arith.divui %21, %11 : i32
    %41 = arith.subi %8, %40 : i32
    %42 = arith.select %10, %41, %39 : i32
    %43 = arith.cmpi sge, %8, %9 : i32
    %44 = arith.cmpi sge, %42, %c0_i32 : i32
    %45 = arith.cmpi slt, %42, %39 : i32
    %46 = arith.andi %44, %45 : i1
    %47 = arith.ori %43, %46 : i1
    %48 = arith.cmpi eq, %42, %c0_i32 : i32
    %49 = arith.andi %47, %48 : i1
    scf.if %49 {
      %50 = arith.muli %14, %c16384_i64 : i64
      %51 = arith.addi %2, %50 : i64
      %52 = tile.load %51 strides[%c64_i64, %c1_i64] bounds[%c64_i32, %c64_i32] if(%35 : i1) : i64 -> tensor<64x64xf32>
      %53 = tile.with_layout #layout5 on %52 : tensor<64x64xf32>
      %54 = arith.extsi %40 : i32 to i64
      %55 = arith.addi %arg0, %54 : i64
      %56 = tile.reshape %53 : tensor<64x64xf32> -> tensor<8x8x8x8xf32>
      %57 = arith.muli %55, %c16384_i64 : i64
      %58 = arith.addi %3, %57 : i64
      tile.store %56, %58 strides[%c512_i64, %c8_i64, %c64_i64, %c1_i64] bounds[%c8_i32, %c8_i32, %c8_i32, %c8_i32] : tensor<8x8x8x8xf32>, i64
      %59 = arith.cmpi sgt, %39, %c0_i32 : i32
      %60 = arith.muli %54, %c16384_i64 : i64
      %61 = arith.addi %3, %60 : i64
      %62 = tile.load %61 strides[%c512_i64, %c8_i64, %c64_i64, %c1_i64] bounds[%c8_i32, %c8_i32, %c8_i32, %c8_i32] if(%59 : i1) : i64 -> tensor<8x8x8x8xf32>
      %63 = tile.reshape %62 : tensor<8x8x8x8xf32> -> tensor<64x64xf32>
      %64 = tile.with_layout #layout5 on %63 : tensor<64x64xf32>
      %65 = arith.muli %54, %c256_i64 : i64
      %66 = arith.addi %4, %65 : i64
      %67 = tile.load %66 strides[%c0_i64, %c1_i64] bounds[%c1_i32, %c64_i32] if(%59 : i1) : i64 -> tensor<1x64xf32>
      %68 = tile.with_layout #layout10 on %67 : tensor<1x64xf32>
      %69 = arith.muli %54, %c16_i64 : i64
      %70 = arith.addi %5, %69 : i64
      %71 = tile.load %70 if(%59 : i1) : i64 -> f32
      scf.if %59 {
        tile.acquire %7[%c0_i32]
        %74 = tile.view %6[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
        tile.tma_load %arg13[%40, %c0_i32, %c0_i32] to %74, %7[%c0_i32] : !tile.shared<64x64xf16>
        tile.commit %7[%c0_i32]
      }
      %72 = arith.cmpi sgt, %39, %c1_i32 : i32
      scf.if %72 {
        tile.acquire %7[%c1_i32]
        %74 = arith.addi %40, %c1_i32 : i32
        %75 = tile.view %6[%c1_i32, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
        tile.tma_load %arg13[%74, %c0_i32, %c0_i32] to %75, %7[%c1_i32] : !tile.shared<64x64xf16>
        tile.commit %7[%c1_i32]
      }
      %73:4 = scf.for %arg14 = %c0_i32 to %39 step %c1_i32 iter_args(%arg15 = %64, %arg16 = %68, %arg17 = %71, %arg18 = %53) -> (tensor<64x64xf32>, tensor<1x64xf32>, f32, tensor<64x64xf32>)  : i32 {
        tile.wait %7[%arg14] {ahead = 1 : i64}
        %74 = arith.addi %arg14, %c2_i32 : i32
        %75 = arith.cmpi slt, %74, %39 : i32
        scf.if %75 {
          tile.acquire %7[%74]
          %128 = arith.addi %40, %74 : i32
          %129 = arith.remui %74, %c3_i32 : i32
          %130 = tile.view %6[%129, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          tile.tma_load %arg13[%128, %c0_i32, %c0_i32] to %130, %7[%74] : !tile.shared<64x64xf16>
          tile.commit %7[%74]
        }
        %76 = tile.broadcast %arg17 : f32 -> tensor<64x64xf32>
        %77 = arith.mulf %arg18, %76 : tensor<64x64xf32>
        %78 = math.absf %77 : tensor<64x64xf32>
        %79 = tile.reduce %78 max : tensor<64x64xf32> -> tensor<64x1xf32>
        %80 = arith.bitcast %79 : tensor<64x1xf32> to tensor<64x1xi32>
        %81 = tile.broadcast %c23_i32 : i32 -> tensor<64x1xi32>
        %82 = arith.shrui %80, %81 : tensor<64x1xi32>
        %83 = tile.broadcast %c88_i32 : i32 -> tensor<64x1xi32>
        %84 = arith.maxsi %82, %83 : tensor<64x1xi32>
        %85 = tile.broadcast %c254_i32 : i32 -> tensor<64x1xi32>
        %86 = arith.minsi %84, %85 : tensor<64x1xi32>
        %87 = tile.broadcast %c255_i32 : i32 -> tensor<64x1xi32>
        %88 = arith.subi %87, %86 : tensor<64x1xi32>
        %89 = arith.shli %88, %81 : tensor<64x1xi32>
        %90 = arith.bitcast %89 : tensor<64x1xi32> to tensor<64x1xf32>
        %91 = tile.broadcast %c1_i32 : i32 -> tensor<64x1xi32>
        %92 = arith.subi %86, %91 : tensor<64x1xi32>
        %93 = arith.shli %92, %81 : tensor<64x1xi32>
        %94 = arith.bitcast %93 : tensor<64x1xi32> to tensor<64x1xf32>
        %95 = tile.broadcast %90 : tensor<64x1xf32> -> tensor<64x64xf32>
        %96 = arith.mulf %77, %95 : tensor<64x64xf32>
        %97 = arith.truncf %96 : tensor<64x64xf32> to tensor<64x64xf16>
        %98 = tile.broadcast %arg16 : tensor<1x64xf32> -> tensor<64x64xf32>
        %99 = math.fma %arg18, %98, %arg15 : tensor<64x64xf32>
        %100 = arith.mulf %99, %95 : tensor<64x64xf32>
        %101 = arith.addi %arg14, %c1_i32 : i32
        %102 = arith.addi %40, %101 : i32
        %103 = arith.cmpi slt, %101, %39 : i32
        %104 = arith.extsi %102 : i32 to i64
        %105 = arith.muli %104, %c16384_i64 : i64
        %106 = arith.addi %3, %105 : i64
        %107 = tile.load %106 strides[%c512_i64, %c8_i64, %c64_i64, %c1_i64] bounds[%c8_i32, %c8_i32, %c8_i32, %c8_i32] if(%103 : i1) : i64 -> tensor<8x8x8x8xf32>
        %108 = tile.reshape %107 : tensor<8x8x8x8xf32> -> tensor<64x64xf32>
        %109 = tile.with_layout #layout5 on %108 : tensor<64x64xf32>
        %110 = arith.muli %104, %c256_i64 : i64
        %111 = arith.addi %4, %110 : i64
        %112 = tile.load %111 strides[%c0_i64, %c1_i64] bounds[%c1_i32, %c64_i32] if(%103 : i1) : i64 -> tensor<1x64xf32>
        %113 = tile.with_layout #layout10 on %112 : tensor<1x64xf32>
        %114 = arith.muli %104, %c16_i64 : i64
        %115 = arith.addi %5, %114 : i64
        %116 = tile.load %115 if(%103 : i1) : i64 -> f32
        %117 = arith.remui %arg14, %c3_i32 : i32
        %118 = tile.view %6[%117, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
        %119 = tile.wgmma %97, %118, %100 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
        %120 = tile.wgmma_wait 0 (%119 : tensor<64x64xf32>)
        %121 = tile.broadcast %94 : tensor<64x1xf32> -> tensor<64x64xf32>
        %122 = arith.mulf %120, %121 : tensor<64x64xf32>
        %123 = arith.addi %40, %arg14 : i32
        %124 = tile.reshape %122 : tensor<64x64xf32> -> tensor<8x8x8x8xf32>
        %125 = arith.extsi %123 : i32 to i64
        %126 = arith.muli %125, %c16384_i64 : i64
        %127 = arith.addi %3, %126 : i64
        tile.store %124, %127 strides[%c512_i64, %c8_i64, %c64_i64, %c1_i64] bounds[%c8_i32, %c8_i32, %c8_i32, %c8_i32] : tensor<8x8x8x8xf32>, i64
        tile.release %7[%arg14]
        scf.yield %109, %113, %116, %122 : tensor<64x64xf32>, tensor<1x64xf32>, f32, tensor<64x64xf32>
      }
    }
  }
  tile.kernel @delta_reset attributes {target = "sm_90a", warps = 1 : i64} {
  ^bb0(%arg0: i64):
    %c0_i32 = arith.constant 0 : i32
    %0 = tile.multiple_of %arg0, 256 : i64
    tile.await_prior_grid
    tile.allow_next_grid
    %1 = tile.block_id 0
    %2 = arith.cmpi eq, %1, %c0_i32 : i32
    tile.store %c0_i32, %0 if(%2 : i1) : i32, i64
  }
  tile.kernel @delta_rule_f16_h1_k64_v64_64x64 attributes {target = "sm_90a", warps = 16 : i64} {
  ^bb0(%arg0: i64, %arg1: i64, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i64, %arg6: i64, %arg7: i64, %arg8: i64, %arg9: i64, %arg10: i64, %arg11: i64, %arg12: i64, %arg13: i64, %arg14: i64, %arg15: i64, %arg16: i64, %arg17: i64, %arg18: !plan.tensor_map, %arg19: !plan.tensor_map, %arg20: !plan.tensor_map, %arg21: i64, %arg22: i64, %arg23: !plan.tensor_map):
    %c1073741824_i32 = arith.constant 1073741824 : i32
    %c128_i32 = arith.constant 128 : i32
    %c-1_i32 = arith.constant -1 : i32
    %cst = arith.constant -1.300000e+02 : f32
    %cst_0 = arith.constant -1.250000e+02 : f32
    %cst_1 = arith.constant 1.44269502 : f32
    %c0_i64 = arith.constant 0 : i64
    %c4_i64 = arith.constant 4 : i64
    %c15_i32 = arith.constant 15 : i32
    %c14_i32 = arith.constant 14 : i32
    %c13_i32 = arith.constant 13 : i32
    %c12_i32 = arith.constant 12 : i32
    %c11_i32 = arith.constant 11 : i32
    %c10_i32 = arith.constant 10 : i32
    %c9_i32 = arith.constant 9 : i32
    %cst_2 = arith.constant 1.000000e+00 : f32
    %cst_3 = arith.constant 1.250000e-01 : f32
    %cst_4 = arith.constant 9.99999997E-7 : f32
    %c32_i32 = arith.constant 32 : i32
    %c16_i32 = arith.constant 16 : i32
    %c48_i32 = arith.constant 48 : i32
    %c7_i32 = arith.constant 7 : i32
    %c255_i32 = arith.constant 255 : i32
    %c254_i32 = arith.constant 254 : i32
    %c88_i32 = arith.constant 88 : i32
    %c23_i32 = arith.constant 23 : i32
    %c2_i32 = arith.constant 2 : i32
    %c8_i32 = arith.constant 8 : i32
    %c8_i64 = arith.constant 8 : i64
    %c512_i64 = arith.constant 512 : i64
    %c6_i32 = arith.constant 6 : i32
    %c1_i64 = arith.constant 1 : i64
    %c64_i64 = arith.constant 64 : i64
    %c256_i64 = arith.constant 256 : i64
    %c16384_i64 = arith.constant 16384 : i64
    %c3_i32 = arith.constant 3 : i32
    %c5_i32 = arith.constant 5 : i32
    %cst_5 = arith.constant 0.000000e+00 : f32
    %c64_i32 = arith.constant 64 : i32
    %c63_i32 = arith.constant 63 : i32
    %c1_i32 = arith.constant 1 : i32
    %c4_i32 = arith.constant 4 : i32
    %c0_i32 = arith.constant 0 : i32
    %0 = tile.multiple_of %arg0, 16 : i64
    %1 = tile.multiple_of %arg2, 256 : i64
    %2 = tile.multiple_of %arg4, 16 : i64
    %3 = tile.multiple_of %arg6, 16 : i64
    %4 = tile.multiple_of %arg8, 16 : i64
    %5 = tile.multiple_of %arg12, 64 : i64
    %6 = tile.multiple_of %arg14, 16 : i64
    %7 = tile.multiple_of %arg22, 256 : i64
    %8 = tile.alloc {swizzle = 128 : i64} : !tile.shared<4x64x64xf16>
    %9 = tile.alloc {swizzle = 128 : i64} : !tile.shared<4x64x64xf16>
    %10 = tile.alloc {swizzle = 128 : i64} : !tile.shared<2x64x64xf16>
    %11 = tile.alloc : !tile.shared<4x9x64xf32>
    %12 = tile.alloc {swizzle = 128 : i64} : !tile.shared<3x64x64xf16>
    %13 = tile.alloc {swizzle = 128 : i64} : !tile.shared<3x64x64xf16>
    %14 = tile.alloc {swizzle = 128 : i64} : !tile.shared<1x64x64xf16>
    %15 = tile.alloc : !tile.shared<4x1x10xi32>
    %16 = tile.pipe 4 (%15 : !tile.shared<4x1x10xi32>)
    %17 = tile.pipe 4 (%8, %9 : !tile.shared<4x64x64xf16>, !tile.shared<4x64x64xf16>)
    %18 = tile.pipe 4 (%11 : !tile.shared<4x9x64xf32>)
    %19 = tile.pipe 3 (%12, %13 : !tile.shared<3x64x64xf16>, !tile.shared<3x64x64xf16>)
    %20 = tile.pipe 2 (%10 : !tile.shared<2x64x64xf16>)
    %21 = tile.pipe 1 (%14 : !tile.shared<1x64x64xf16>)
    tile.await_prior_grid
    tile.allow_next_grid
    tile.role attributes {registers = 232 : i64, warps = 4 : i64} {
    ^bb0(%arg24: i32):
      %22:2 = scf.while (%arg25 = %c0_i32, %arg26 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %16[%arg25]
        %23 = arith.remui %arg25, %c4_i32 : i32
        %24 = tile.view %15[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg25, %arg26 : i32, i32
      } do {
      ^bb0(%arg25: i32, %arg26: i32):
        %23 = arith.remui %arg25, %c4_i32 : i32
        %24 = tile.view %15[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.addi %26, %c63_i32 : i32
        %28 = arith.divui %27, %c64_i32 : i32
        %29 = tile.view %24[%c0_i32, %c4_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %30 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %31 = tile.broadcast %cst_5 : f32 -> tensor<64x64xf32>
        %32 = tile.with_layout #layout5 on %31 : tensor<64x64xf32>
        %33 = tile.view %24[%c0_i32, %c5_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %34 = tile.read %33 : !tile.shared<1x1xi32> -> i32
        %35 = arith.cmpi sge, %34, %c0_i32 : i32
        %36 = scf.if %35 -> (tensor<64x64xf32>) {
          %52 = tile.read %33 : !tile.shared<1x1xi32> -> i32
          %53 = arith.extsi %52 : i32 to i64
          %54 = arith.muli %53, %c16384_i64 : i64
          %55 = arith.addi %0, %54 : i64
          %56 = arith.extsi %30 : i32 to i64
          %57 = arith.muli %56, %c256_i64 : i64
          %58 = arith.addi %55, %57 : i64
          %59 = tile.load %58 strides[%c64_i64, %c1_i64] bounds[%c64_i32, %c64_i32] : i64 -> tensor<64x64xf32>
          scf.yield %59 : tensor<64x64xf32>
        } else {
          scf.yield %32 : tensor<64x64xf32>
        }
        %37 = tile.view %24[%c0_i32, %c6_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %38 = tile.read %37 : !tile.shared<1x1xi32> -> i32
        %39 = arith.cmpi sge, %38, %c0_i32 : i32
        %40 = scf.if %39 -> (tensor<64x64xf32>) {
          %52 = tile.read %37 : !tile.shared<1x1xi32> -> i32
          %53 = arith.extsi %52 : i32 to i64
          %54 = arith.muli %53, %c16384_i64 : i64
          %55 = arith.addi %1, %54 : i64
          %56 = arith.extsi %30 : i32 to i64
          %57 = arith.muli %56, %c256_i64 : i64
          %58 = arith.addi %55, %57 : i64
          %59 = tile.load %58 strides[%c512_i64, %c8_i64, %c64_i64, %c1_i64] bounds[%c8_i32, %c8_i32, %c8_i32, %c8_i32] : i64 -> tensor<8x8x8x8xf32>
          %60 = tile.reshape %59 : tensor<8x8x8x8xf32> -> tensor<64x64xf32>
          scf.yield %60 : tensor<64x64xf32>
        } else {
          scf.yield %36 : tensor<64x64xf32>
        }
        %41 = scf.for %arg27 = %c0_i32 to %28 step %c1_i32 iter_args(%arg28 = %40) -> (tensor<64x64xf32>)  : i32 {
          %52 = arith.addi %arg26, %arg27 : i32
          tile.wait %19[%52]
          %53 = arith.remui %52, %c4_i32 : i32
          %54 = tile.view %8[%53, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
          %55 = tile.view %9[%53, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
          %56 = arith.remui %52, %c2_i32 : i32
          %57 = tile.view %10[%56, %c0_i32, %c0_i32] : !tile.shared<2x64x64xf16> -> !tile.shared<64x64xf16>
          %58 = tile.view %11[%53, %c0_i32, %c0_i32] : !tile.shared<4x9x64xf32> -> !tile.shared<9x64xf32>
          %59 = arith.remui %52, %c3_i32 : i32
          %60 = tile.view %12[%59, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          %61 = tile.view %13[%59, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          %62 = tile.view %14[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<1x64x64xf16> -> !tile.shared<64x64xf16>
          %63 = tile.view %58[%c8_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %64 = tile.view %63[%c0_i32, %c0_i32] : !tile.shared<1x64xf32> -> !tile.shared<1x1xf32>
          %65 = tile.read %64 : !tile.shared<1x1xf32> -> f32
          %66 = math.absf %arg28 : tensor<64x64xf32>
          %67 = tile.reduce %66 max : tensor<64x64xf32> -> tensor<64x1xf32>
          %68 = arith.bitcast %67 : tensor<64x1xf32> to tensor<64x1xi32>
          %69 = tile.broadcast %c23_i32 : i32 -> tensor<64x1xi32>
          %70 = arith.shrui %68, %69 : tensor<64x1xi32>
          %71 = tile.broadcast %c88_i32 : i32 -> tensor<64x1xi32>
          %72 = arith.maxsi %70, %71 : tensor<64x1xi32>
          %73 = tile.broadcast %c254_i32 : i32 -> tensor<64x1xi32>
          %74 = arith.minsi %72, %73 : tensor<64x1xi32>
          %75 = tile.broadcast %c255_i32 : i32 -> tensor<64x1xi32>
          %76 = arith.subi %75, %74 : tensor<64x1xi32>
          %77 = arith.shli %76, %69 : tensor<64x1xi32>
          %78 = arith.bitcast %77 : tensor<64x1xi32> to tensor<64x1xf32>
          %79 = tile.broadcast %c1_i32 : i32 -> tensor<64x1xi32>
          %80 = arith.subi %74, %79 : tensor<64x1xi32>
          %81 = arith.shli %80, %69 : tensor<64x1xi32>
          %82 = arith.bitcast %81 : tensor<64x1xi32> to tensor<64x1xf32>
          %83 = tile.broadcast %78 : tensor<64x1xf32> -> tensor<64x64xf32>
          %84 = arith.mulf %arg28, %83 : tensor<64x64xf32>
          %85 = arith.truncf %84 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.wait %20[%52]
          %86 = tile.view %57[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %87 = tile.read %86 : !tile.shared<64x64xf16> -> tensor<64x64xf16>
          %88 = tile.view %58[%c5_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %89 = tile.read %88 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %90 = tile.view %55[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %91 = tile.wgmma %85, %90 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %92 = tile.wgmma_wait 0 (%91 : tensor<64x64xf32>)
          tile.release %20[%52]
          %93 = arith.extf %87 : tensor<64x64xf16> to tensor<64x64xf32>
          %94 = tile.broadcast %82 : tensor<64x1xf32> -> tensor<64x64xf32>
          %95 = arith.mulf %92, %94 : tensor<64x64xf32>
          %96 = tile.broadcast %89 : tensor<1x64xf32> -> tensor<64x64xf32>
          %97 = math.fma %95, %96, %93 : tensor<64x64xf32>
          %98 = math.absf %97 : tensor<64x64xf32>
          %99 = tile.reduce %98 max : tensor<64x64xf32> -> tensor<64x1xf32>
          %100 = arith.bitcast %99 : tensor<64x1xf32> to tensor<64x1xi32>
          %101 = arith.shrui %100, %69 : tensor<64x1xi32>
          %102 = arith.maxsi %101, %71 : tensor<64x1xi32>
          %103 = arith.minsi %102, %73 : tensor<64x1xi32>
          %104 = arith.subi %75, %103 : tensor<64x1xi32>
          %105 = arith.shli %104, %69 : tensor<64x1xi32>
          %106 = arith.bitcast %105 : tensor<64x1xi32> to tensor<64x1xf32>
          %107 = arith.subi %103, %79 : tensor<64x1xi32>
          %108 = arith.shli %107, %69 : tensor<64x1xi32>
          %109 = arith.bitcast %108 : tensor<64x1xi32> to tensor<64x1xf32>
          %110 = tile.broadcast %106 : tensor<64x1xf32> -> tensor<64x64xf32>
          %111 = arith.mulf %97, %110 : tensor<64x64xf32>
          %112 = arith.truncf %111 : tensor<64x64xf32> to tensor<64x64xf16>
          %113 = tile.view %58[%c6_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %114 = tile.read %113 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %115 = tile.view %54[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %116 = tile.wgmma %85, %115 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %117 = tile.wgmma_wait 0 (%116 : tensor<64x64xf32>)
          %118 = tile.view %58[%c7_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %119 = tile.read %118 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %120 = tile.view %60[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %121 = tile.wgmma %112, %120 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %122 = math.exp2 %65 : f32
          %123 = tile.broadcast %122 : f32 -> tensor<64x1xf32>
          %124 = arith.mulf %123, %106 : tensor<64x1xf32>
          %125 = tile.broadcast %124 : tensor<64x1xf32> -> tensor<64x64xf32>
          %126 = arith.mulf %arg28, %125 : tensor<64x64xf32>
          %127 = arith.mulf %117, %94 : tensor<64x64xf32>
          %128 = arith.mulf %127, %110 : tensor<64x64xf32>
          %129 = tile.broadcast %114 : tensor<1x64xf32> -> tensor<64x64xf32>
          %130 = arith.mulf %128, %129 : tensor<64x64xf32>
          tile.acquire %21[%52]
          %131 = tile.wgmma_wait 0 (%121 : tensor<64x64xf32>)
          %132 = arith.truncf %131 : tensor<64x64xf32> to tensor<64x64xf16>
          %133 = tile.view %61[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %134 = tile.wgmma %132, %133, %130 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %135 = tile.broadcast %119 : tensor<1x64xf32> -> tensor<64x64xf32>
          %136 = arith.mulf %131, %135 : tensor<64x64xf32>
          %137 = arith.truncf %136 : tensor<64x64xf32> to tensor<64x64xf16>
          %138 = tile.wgmma %137, %55, %126 : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %139 = tile.view %62[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %140 = tile.wgmma_wait 1 (%134 : tensor<64x64xf32>)
          %141 = tile.broadcast %109 : tensor<64x1xf32> -> tensor<64x64xf32>
          %142 = arith.mulf %140, %141 : tensor<64x64xf32>
          %143 = arith.truncf %142 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.write %143, %139 : tensor<64x64xf16>, !tile.shared<64x64xf16>
          tile.commit %21[%52]
          %144 = tile.wgmma_wait 0 (%138 : tensor<64x64xf32>)
          %145 = arith.mulf %144, %141 : tensor<64x64xf32>
          tile.release %19[%52]
          tile.release %17[%52]
          scf.yield %145 : tensor<64x64xf32>
        }
        %42 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %43 = tile.view %24[%c0_i32, %c7_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %44 = tile.read %43 : !tile.shared<1x1xi32> -> i32
        %45 = arith.cmpi sge, %44, %c0_i32 : i32
        scf.if %45 {
          %52 = tile.read %43 : !tile.shared<1x1xi32> -> i32
          %53 = arith.extsi %52 : i32 to i64
          %54 = arith.muli %53, %c16384_i64 : i64
          %55 = arith.addi %2, %54 : i64
          %56 = arith.extsi %42 : i32 to i64
          %57 = arith.muli %56, %c256_i64 : i64
          %58 = arith.addi %55, %57 : i64
          tile.store %41, %58 strides[%c64_i64, %c1_i64] bounds[%c64_i32, %c64_i32] : tensor<64x64xf32>, i64
        }
        %46 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %47 = arith.addi %46, %c63_i32 : i32
        %48 = arith.divui %47, %c64_i32 : i32
        %49 = arith.addi %arg26, %48 : i32
        %50 = arith.remui %49, %c48_i32 : i32
        tile.release %16[%arg25]
        %51 = arith.addi %arg25, %c1_i32 : i32
        scf.yield %51, %50 : i32, i32
      }
    }
    tile.role attributes {registers = 112 : i64, teams = 2 : i64, warps = 4 : i64} {
    ^bb0(%arg24: i32):
      %22:2 = scf.while (%arg25 = %c0_i32, %arg26 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %16[%arg25]
        %23 = arith.remui %arg25, %c4_i32 : i32
        %24 = tile.view %15[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg25, %arg26 : i32, i32
      } do {
      ^bb0(%arg25: i32, %arg26: i32):
        %23 = arith.addi %arg24, %c2_i32 : i32
        %24 = arith.remui %arg26, %c2_i32 : i32
        %25 = arith.subi %23, %24 : i32
        %26 = arith.remui %25, %c2_i32 : i32
        %27 = arith.remui %arg25, %c4_i32 : i32
        %28 = tile.view %15[%27, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %29 = tile.view %28[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %30 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %31 = arith.addi %30, %c63_i32 : i32
        %32 = arith.divui %31, %c64_i32 : i32
        scf.for %arg27 = %26 to %32 step %c2_i32  : i32 {
          %39 = arith.addi %arg26, %arg27 : i32
          tile.wait %18[%39]
          %40 = arith.remui %39, %c4_i32 : i32
          %41 = tile.view %8[%40, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
          %42 = tile.view %9[%40, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
          %43 = tile.view %11[%40, %c0_i32, %c0_i32] : !tile.shared<4x9x64xf32> -> !tile.shared<9x64xf32>
          %44 = arith.remui %39, %c3_i32 : i32
          %45 = tile.view %12[%44, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          %46 = tile.view %13[%44, %c0_i32, %c0_i32] : !tile.shared<3x64x64xf16> -> !tile.shared<64x64xf16>
          %47 = tile.view %43[%c0_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %48 = tile.read %47 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %49 = tile.view %43[%c8_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %50 = tile.read %49 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %51 = tile.view %43[%c4_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %52 = tile.read %51 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %53 = tile.view %42[%c0_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %54 = tile.read %53 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %55 = tile.with_layout #layout6 on %54 : tensor<64x16xf16>
          %56 = arith.extf %55 : tensor<64x16xf16> to tensor<64x16xf32>
          %57 = arith.mulf %56, %56 : tensor<64x16xf32>
          %58 = tile.view %42[%c0_i32, %c16_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %59 = tile.read %58 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %60 = tile.with_layout #layout6 on %59 : tensor<64x16xf16>
          %61 = arith.extf %60 : tensor<64x16xf16> to tensor<64x16xf32>
          %62 = math.fma %61, %61, %57 : tensor<64x16xf32>
          %63 = tile.view %42[%c0_i32, %c32_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %64 = tile.read %63 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %65 = tile.with_layout #layout6 on %64 : tensor<64x16xf16>
          %66 = arith.extf %65 : tensor<64x16xf16> to tensor<64x16xf32>
          %67 = math.fma %66, %66, %62 : tensor<64x16xf32>
          %68 = tile.view %42[%c0_i32, %c48_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %69 = tile.read %68 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %70 = tile.with_layout #layout6 on %69 : tensor<64x16xf16>
          %71 = arith.extf %70 : tensor<64x16xf16> to tensor<64x16xf32>
          %72 = math.fma %71, %71, %67 : tensor<64x16xf32>
          %73 = tile.reduce %72 add : tensor<64x16xf32> -> tensor<64x1xf32>
          %74 = tile.broadcast %cst_4 : f32 -> tensor<64x1xf32>
          %75 = arith.addf %73, %74 : tensor<64x1xf32>
          %76 = math.rsqrt %75 : tensor<64x1xf32>
          %77 = tile.transpose %76 [1, 0] : tensor<64x1xf32> -> tensor<1x64xf32>
          %78 = math.exp2 %48 : tensor<1x64xf32>
          %79 = tile.view %41[%c0_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %80 = tile.read %79 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %81 = tile.with_layout #layout6 on %80 : tensor<64x16xf16>
          %82 = arith.extf %81 : tensor<64x16xf16> to tensor<64x16xf32>
          %83 = arith.mulf %82, %82 : tensor<64x16xf32>
          %84 = tile.view %41[%c0_i32, %c16_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %85 = tile.read %84 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %86 = tile.with_layout #layout6 on %85 : tensor<64x16xf16>
          %87 = arith.extf %86 : tensor<64x16xf16> to tensor<64x16xf32>
          %88 = math.fma %87, %87, %83 : tensor<64x16xf32>
          %89 = tile.view %41[%c0_i32, %c32_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %90 = tile.read %89 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %91 = tile.with_layout #layout6 on %90 : tensor<64x16xf16>
          %92 = arith.extf %91 : tensor<64x16xf16> to tensor<64x16xf32>
          %93 = math.fma %92, %92, %88 : tensor<64x16xf32>
          %94 = tile.view %41[%c0_i32, %c48_i32] : !tile.shared<64x64xf16> -> !tile.shared<64x16xf16>
          %95 = tile.read %94 : !tile.shared<64x16xf16> -> tensor<64x16xf16>
          %96 = tile.with_layout #layout6 on %95 : tensor<64x16xf16>
          %97 = arith.extf %96 : tensor<64x16xf16> to tensor<64x16xf32>
          %98 = math.fma %97, %97, %93 : tensor<64x16xf32>
          %99 = tile.reduce %98 add : tensor<64x16xf32> -> tensor<64x1xf32>
          %100 = arith.addf %99, %74 : tensor<64x1xf32>
          %101 = math.rsqrt %100 : tensor<64x1xf32>
          %102 = tile.transpose %101 [1, 0] : tensor<64x1xf32> -> tensor<1x64xf32>
          %103 = tile.broadcast %cst_3 : f32 -> tensor<1x64xf32>
          %104 = arith.mulf %103, %102 : tensor<1x64xf32>
          %105 = tile.view %43[%c1_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %106 = math.log2 %77 fastmath<afn> : tensor<1x64xf32>
          %107 = arith.subf %48, %106 : tensor<1x64xf32>
          tile.write %107, %105 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %108 = tile.view %43[%c2_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %109 = arith.negf %52 : tensor<1x64xf32>
          %110 = arith.mulf %109, %77 : tensor<1x64xf32>
          tile.write %110, %108 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %111 = tile.view %43[%c5_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %112 = arith.negf %78 : tensor<1x64xf32>
          %113 = arith.mulf %112, %77 : tensor<1x64xf32>
          tile.write %113, %111 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %114 = tile.view %43[%c7_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %115 = arith.subf %50, %48 : tensor<1x64xf32>
          %116 = math.exp2 %115 : tensor<1x64xf32>
          %117 = arith.mulf %116, %77 : tensor<1x64xf32>
          tile.write %117, %114 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %118 = tile.view %43[%c3_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          tile.write %104, %118 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %119 = tile.view %43[%c6_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %120 = arith.mulf %78, %104 : tensor<1x64xf32>
          tile.write %120, %119 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %121 = tile.view %47[%c0_i32, %c0_i32] {transposed} : !tile.shared<1x64xf32> -> !tile.shared<64x1xf32>
          %122 = tile.read %121 : !tile.shared<64x1xf32> -> tensor<64x1xf32>
          %123 = tile.read %105 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %124 = tile.view %108[%c0_i32, %c0_i32] {transposed} : !tile.shared<1x64xf32> -> !tile.shared<64x1xf32>
          %125 = tile.read %124 : !tile.shared<64x1xf32> -> tensor<64x1xf32>
          %126 = tile.view %118[%c0_i32, %c0_i32] {transposed} : !tile.shared<1x64xf32> -> !tile.shared<64x1xf32>
          %127 = tile.read %126 : !tile.shared<64x1xf32> -> tensor<64x1xf32>
          %128 = tile.view %42[%c0_i32, %c0_i32] {transposed} : !tile.shared<64x64xf16> -> !tile.shared<64x64xf16>
          %129 = tile.wgmma %42, %128 : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %130 = tile.broadcast %122 : tensor<64x1xf32> -> tensor<64x64xf32>
          %131 = tile.broadcast %123 : tensor<1x64xf32> -> tensor<64x64xf32>
          %132 = arith.subf %130, %131 : tensor<64x64xf32>
          %133 = math.exp2 %132 : tensor<64x64xf32>
          tile.acquire %19[%39]
          %134 = tile.wgmma_wait 0 (%129 : tensor<64x64xf32>)
          %135 = arith.mulf %134, %133 : tensor<64x64xf32>
          %136 = tile.broadcast %125 : tensor<64x1xf32> -> tensor<64x64xf32>
          %137 = arith.mulf %135, %136 : tensor<64x64xf32>
          %138 = arith.truncf %137 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.write %138, %45 : tensor<64x64xf16>, !tile.shared<64x64xf16>
          %139 = tile.iota 0 : tensor<64x16xi32>
          %140 = tile.slice %137 [0, 0] : tensor<64x64xf32> -> tensor<64x16xf32>
          %141 = tile.broadcast %c16_i32 : i32 -> tensor<64x16xi32>
          %142 = arith.cmpi sle, %141, %139 : tensor<64x16xi32>
          %143 = tile.slice %137 [0, 16] : tensor<64x64xf32> -> tensor<64x16xf32>
          %144 = arith.select %142, %143, %140 : tensor<64x16xi1>, tensor<64x16xf32>
          %145 = tile.broadcast %c32_i32 : i32 -> tensor<64x16xi32>
          %146 = arith.cmpi sle, %145, %139 : tensor<64x16xi32>
          %147 = tile.slice %137 [0, 32] : tensor<64x64xf32> -> tensor<64x16xf32>
          %148 = arith.select %146, %147, %144 : tensor<64x16xi1>, tensor<64x16xf32>
          %149 = tile.broadcast %c48_i32 : i32 -> tensor<64x16xi32>
          %150 = arith.cmpi sle, %149, %139 : tensor<64x16xi32>
          %151 = tile.slice %137 [0, 48] : tensor<64x64xf32> -> tensor<64x16xf32>
          %152 = arith.select %150, %151, %148 : tensor<64x16xi1>, tensor<64x16xf32>
          %153 = tile.alloc : !tile.shared<4x16x16xf32>
          %154 = tile.reshape %152 : tensor<64x16xf32> -> tensor<4x16x16xf32>
          tile.write %154, %153 : tensor<4x16x16xf32>, !tile.shared<4x16x16xf32>
          %155 = tile.wgmma %41, %128 : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
          %156 = tile.iota 0 : tensor<64x64xi32>
          %157 = tile.iota 1 : tensor<64x64xi32>
          %158 = arith.subi %156, %157 : tensor<64x64xi32>
          %159 = tile.broadcast %c0_i32 : i32 -> tensor<64x64xi32>
          %160 = arith.cmpi sle, %159, %158 : tensor<64x64xi32>
          %161 = tile.broadcast %127 : tensor<64x1xf32> -> tensor<64x64xf32>
          %162 = arith.mulf %133, %161 : tensor<64x64xf32>
          %163 = tile.broadcast %cst_5 : f32 -> tensor<64x64xf32>
          %164 = arith.select %160, %162, %163 : tensor<64x64xi1>, tensor<64x64xf32>
          %165 = tile.wgmma_wait 0 (%155 : tensor<64x64xf32>)
          %166 = arith.mulf %165, %164 : tensor<64x64xf32>
          %167 = arith.truncf %166 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.write %167, %46 : tensor<64x64xf16>, !tile.shared<64x64xf16>
          %168 = tile.iota 1 : tensor<4x16x1xi32>
          %169 = tile.with_layout #layout7 on %168 : tensor<4x16x1xi32>
          %170 = tile.broadcast %c0_i32 : i32 -> tensor<4x16x1xi32>
          %171 = arith.cmpi eq, %169, %170 : tensor<4x16x1xi32>
          %172 = tile.broadcast %cst_2 : f32 -> tensor<4x16x1xf32>
          %173 = tile.broadcast %cst_5 : f32 -> tensor<4x16x1xf32>
          %174 = arith.select %171, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %175 = tile.broadcast %c1_i32 : i32 -> tensor<4x16x1xi32>
          %176 = arith.cmpi eq, %169, %175 : tensor<4x16x1xi32>
          %177 = arith.select %176, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %178 = tile.broadcast %c2_i32 : i32 -> tensor<4x16x1xi32>
          %179 = arith.cmpi eq, %169, %178 : tensor<4x16x1xi32>
          %180 = arith.select %179, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %181 = tile.broadcast %c3_i32 : i32 -> tensor<4x16x1xi32>
          %182 = arith.cmpi eq, %169, %181 : tensor<4x16x1xi32>
          %183 = arith.select %182, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %184 = tile.broadcast %c4_i32 : i32 -> tensor<4x16x1xi32>
          %185 = arith.cmpi eq, %169, %184 : tensor<4x16x1xi32>
          %186 = arith.select %185, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %187 = tile.broadcast %c5_i32 : i32 -> tensor<4x16x1xi32>
          %188 = arith.cmpi eq, %169, %187 : tensor<4x16x1xi32>
          %189 = arith.select %188, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %190 = tile.broadcast %c6_i32 : i32 -> tensor<4x16x1xi32>
          %191 = arith.cmpi eq, %169, %190 : tensor<4x16x1xi32>
          %192 = arith.select %191, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %193 = tile.broadcast %c7_i32 : i32 -> tensor<4x16x1xi32>
          %194 = arith.cmpi eq, %169, %193 : tensor<4x16x1xi32>
          %195 = arith.select %194, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %196 = tile.broadcast %c8_i32 : i32 -> tensor<4x16x1xi32>
          %197 = arith.cmpi eq, %169, %196 : tensor<4x16x1xi32>
          %198 = arith.select %197, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %199 = tile.broadcast %c9_i32 : i32 -> tensor<4x16x1xi32>
          %200 = arith.cmpi eq, %169, %199 : tensor<4x16x1xi32>
          %201 = arith.select %200, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %202 = tile.broadcast %c10_i32 : i32 -> tensor<4x16x1xi32>
          %203 = arith.cmpi eq, %169, %202 : tensor<4x16x1xi32>
          %204 = arith.select %203, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %205 = tile.broadcast %c11_i32 : i32 -> tensor<4x16x1xi32>
          %206 = arith.cmpi eq, %169, %205 : tensor<4x16x1xi32>
          %207 = arith.select %206, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %208 = tile.broadcast %c12_i32 : i32 -> tensor<4x16x1xi32>
          %209 = arith.cmpi eq, %169, %208 : tensor<4x16x1xi32>
          %210 = arith.select %209, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %211 = tile.broadcast %c13_i32 : i32 -> tensor<4x16x1xi32>
          %212 = arith.cmpi eq, %169, %211 : tensor<4x16x1xi32>
          %213 = arith.select %212, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %214 = tile.broadcast %c14_i32 : i32 -> tensor<4x16x1xi32>
          %215 = arith.cmpi eq, %169, %214 : tensor<4x16x1xi32>
          %216 = arith.select %215, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %217 = tile.broadcast %c15_i32 : i32 -> tensor<4x16x1xi32>
          %218 = arith.cmpi eq, %169, %217 : tensor<4x16x1xi32>
          %219 = arith.select %218, %172, %173 : tensor<4x16x1xi1>, tensor<4x16x1xf32>
          %220 = tile.view %153[%c0_i32, %c15_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %221 = tile.view %220[%c0_i32, %c0_i32, %c12_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %222 = tile.read %221 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %223 = tile.slice %222 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %224 = tile.broadcast %223 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %225 = math.fma %219, %224, %210 : tensor<4x16x1xf32>
          %226 = tile.slice %222 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %227 = tile.broadcast %226 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %228 = math.fma %219, %227, %213 : tensor<4x16x1xf32>
          %229 = tile.slice %222 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %230 = tile.broadcast %229 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %231 = math.fma %219, %230, %216 : tensor<4x16x1xf32>
          %232 = tile.view %220[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %233 = tile.read %232 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %234 = tile.slice %233 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %235 = tile.broadcast %234 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %236 = math.fma %219, %235, %198 : tensor<4x16x1xf32>
          %237 = tile.slice %233 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %238 = tile.broadcast %237 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %239 = math.fma %219, %238, %201 : tensor<4x16x1xf32>
          %240 = tile.slice %233 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %241 = tile.broadcast %240 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %242 = math.fma %219, %241, %204 : tensor<4x16x1xf32>
          %243 = tile.slice %233 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %244 = tile.broadcast %243 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %245 = math.fma %219, %244, %207 : tensor<4x16x1xf32>
          %246 = tile.view %220[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %247 = tile.read %246 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %248 = tile.slice %247 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %249 = tile.broadcast %248 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %250 = math.fma %219, %249, %186 : tensor<4x16x1xf32>
          %251 = tile.slice %247 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %252 = tile.broadcast %251 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %253 = math.fma %219, %252, %189 : tensor<4x16x1xf32>
          %254 = tile.slice %247 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %255 = tile.broadcast %254 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %256 = math.fma %219, %255, %192 : tensor<4x16x1xf32>
          %257 = tile.slice %247 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %258 = tile.broadcast %257 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %259 = math.fma %219, %258, %195 : tensor<4x16x1xf32>
          %260 = tile.view %220[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %261 = tile.read %260 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %262 = tile.slice %261 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %263 = tile.broadcast %262 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %264 = math.fma %219, %263, %174 : tensor<4x16x1xf32>
          %265 = tile.slice %261 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %266 = tile.broadcast %265 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %267 = math.fma %219, %266, %177 : tensor<4x16x1xf32>
          %268 = tile.slice %261 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %269 = tile.broadcast %268 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %270 = math.fma %219, %269, %180 : tensor<4x16x1xf32>
          %271 = tile.slice %261 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %272 = tile.broadcast %271 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %273 = math.fma %219, %272, %183 : tensor<4x16x1xf32>
          %274 = tile.view %153[%c0_i32, %c14_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %275 = tile.view %274[%c0_i32, %c0_i32, %c12_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %276 = tile.read %275 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %277 = tile.slice %276 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %278 = tile.broadcast %277 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %279 = math.fma %231, %278, %225 : tensor<4x16x1xf32>
          %280 = tile.slice %276 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %281 = tile.broadcast %280 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %282 = math.fma %231, %281, %228 : tensor<4x16x1xf32>
          %283 = tile.view %274[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %284 = tile.read %283 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %285 = tile.slice %284 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %286 = tile.broadcast %285 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %287 = math.fma %231, %286, %236 : tensor<4x16x1xf32>
          %288 = tile.slice %284 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %289 = tile.broadcast %288 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %290 = math.fma %231, %289, %239 : tensor<4x16x1xf32>
          %291 = tile.slice %284 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %292 = tile.broadcast %291 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %293 = math.fma %231, %292, %242 : tensor<4x16x1xf32>
          %294 = tile.slice %284 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %295 = tile.broadcast %294 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %296 = math.fma %231, %295, %245 : tensor<4x16x1xf32>
          %297 = tile.view %274[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %298 = tile.read %297 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %299 = tile.slice %298 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %300 = tile.broadcast %299 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %301 = math.fma %231, %300, %250 : tensor<4x16x1xf32>
          %302 = tile.slice %298 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %303 = tile.broadcast %302 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %304 = math.fma %231, %303, %253 : tensor<4x16x1xf32>
          %305 = tile.slice %298 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %306 = tile.broadcast %305 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %307 = math.fma %231, %306, %256 : tensor<4x16x1xf32>
          %308 = tile.slice %298 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %309 = tile.broadcast %308 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %310 = math.fma %231, %309, %259 : tensor<4x16x1xf32>
          %311 = tile.view %274[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %312 = tile.read %311 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %313 = tile.slice %312 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %314 = tile.broadcast %313 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %315 = math.fma %231, %314, %264 : tensor<4x16x1xf32>
          %316 = tile.slice %312 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %317 = tile.broadcast %316 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %318 = math.fma %231, %317, %267 : tensor<4x16x1xf32>
          %319 = tile.slice %312 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %320 = tile.broadcast %319 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %321 = math.fma %231, %320, %270 : tensor<4x16x1xf32>
          %322 = tile.slice %312 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %323 = tile.broadcast %322 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %324 = math.fma %231, %323, %273 : tensor<4x16x1xf32>
          %325 = tile.view %153[%c0_i32, %c13_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %326 = tile.view %325[%c0_i32, %c0_i32, %c12_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %327 = tile.read %326 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %328 = tile.slice %327 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %329 = tile.broadcast %328 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %330 = math.fma %282, %329, %279 : tensor<4x16x1xf32>
          %331 = tile.view %325[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %332 = tile.read %331 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %333 = tile.slice %332 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %334 = tile.broadcast %333 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %335 = math.fma %282, %334, %287 : tensor<4x16x1xf32>
          %336 = tile.slice %332 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %337 = tile.broadcast %336 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %338 = math.fma %282, %337, %290 : tensor<4x16x1xf32>
          %339 = tile.slice %332 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %340 = tile.broadcast %339 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %341 = math.fma %282, %340, %293 : tensor<4x16x1xf32>
          %342 = tile.slice %332 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %343 = tile.broadcast %342 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %344 = math.fma %282, %343, %296 : tensor<4x16x1xf32>
          %345 = tile.view %325[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %346 = tile.read %345 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %347 = tile.slice %346 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %348 = tile.broadcast %347 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %349 = math.fma %282, %348, %301 : tensor<4x16x1xf32>
          %350 = tile.slice %346 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %351 = tile.broadcast %350 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %352 = math.fma %282, %351, %304 : tensor<4x16x1xf32>
          %353 = tile.slice %346 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %354 = tile.broadcast %353 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %355 = math.fma %282, %354, %307 : tensor<4x16x1xf32>
          %356 = tile.slice %346 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %357 = tile.broadcast %356 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %358 = math.fma %282, %357, %310 : tensor<4x16x1xf32>
          %359 = tile.view %325[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %360 = tile.read %359 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %361 = tile.slice %360 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %362 = tile.broadcast %361 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %363 = math.fma %282, %362, %315 : tensor<4x16x1xf32>
          %364 = tile.slice %360 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %365 = tile.broadcast %364 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %366 = math.fma %282, %365, %318 : tensor<4x16x1xf32>
          %367 = tile.slice %360 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %368 = tile.broadcast %367 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %369 = math.fma %282, %368, %321 : tensor<4x16x1xf32>
          %370 = tile.slice %360 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %371 = tile.broadcast %370 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %372 = math.fma %282, %371, %324 : tensor<4x16x1xf32>
          %373 = tile.view %153[%c0_i32, %c12_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %374 = tile.view %373[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %375 = tile.read %374 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %376 = tile.slice %375 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %377 = tile.broadcast %376 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %378 = math.fma %330, %377, %335 : tensor<4x16x1xf32>
          %379 = tile.slice %375 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %380 = tile.broadcast %379 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %381 = math.fma %330, %380, %338 : tensor<4x16x1xf32>
          %382 = tile.slice %375 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %383 = tile.broadcast %382 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %384 = math.fma %330, %383, %341 : tensor<4x16x1xf32>
          %385 = tile.slice %375 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %386 = tile.broadcast %385 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %387 = math.fma %330, %386, %344 : tensor<4x16x1xf32>
          %388 = tile.view %373[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %389 = tile.read %388 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %390 = tile.slice %389 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %391 = tile.broadcast %390 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %392 = math.fma %330, %391, %349 : tensor<4x16x1xf32>
          %393 = tile.slice %389 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %394 = tile.broadcast %393 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %395 = math.fma %330, %394, %352 : tensor<4x16x1xf32>
          %396 = tile.slice %389 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %397 = tile.broadcast %396 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %398 = math.fma %330, %397, %355 : tensor<4x16x1xf32>
          %399 = tile.slice %389 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %400 = tile.broadcast %399 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %401 = math.fma %330, %400, %358 : tensor<4x16x1xf32>
          %402 = tile.view %373[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %403 = tile.read %402 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %404 = tile.slice %403 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %405 = tile.broadcast %404 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %406 = math.fma %330, %405, %363 : tensor<4x16x1xf32>
          %407 = tile.slice %403 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %408 = tile.broadcast %407 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %409 = math.fma %330, %408, %366 : tensor<4x16x1xf32>
          %410 = tile.slice %403 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %411 = tile.broadcast %410 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %412 = math.fma %330, %411, %369 : tensor<4x16x1xf32>
          %413 = tile.slice %403 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %414 = tile.broadcast %413 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %415 = math.fma %330, %414, %372 : tensor<4x16x1xf32>
          %416 = tile.view %153[%c0_i32, %c11_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %417 = tile.view %416[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %418 = tile.read %417 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %419 = tile.slice %418 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %420 = tile.broadcast %419 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %421 = math.fma %387, %420, %378 : tensor<4x16x1xf32>
          %422 = tile.slice %418 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %423 = tile.broadcast %422 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %424 = math.fma %387, %423, %381 : tensor<4x16x1xf32>
          %425 = tile.slice %418 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %426 = tile.broadcast %425 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %427 = math.fma %387, %426, %384 : tensor<4x16x1xf32>
          %428 = tile.view %416[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %429 = tile.read %428 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %430 = tile.slice %429 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %431 = tile.broadcast %430 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %432 = math.fma %387, %431, %392 : tensor<4x16x1xf32>
          %433 = tile.slice %429 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %434 = tile.broadcast %433 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %435 = math.fma %387, %434, %395 : tensor<4x16x1xf32>
          %436 = tile.slice %429 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %437 = tile.broadcast %436 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %438 = math.fma %387, %437, %398 : tensor<4x16x1xf32>
          %439 = tile.slice %429 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %440 = tile.broadcast %439 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %441 = math.fma %387, %440, %401 : tensor<4x16x1xf32>
          %442 = tile.view %416[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %443 = tile.read %442 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %444 = tile.slice %443 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %445 = tile.broadcast %444 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %446 = math.fma %387, %445, %406 : tensor<4x16x1xf32>
          %447 = tile.slice %443 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %448 = tile.broadcast %447 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %449 = math.fma %387, %448, %409 : tensor<4x16x1xf32>
          %450 = tile.slice %443 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %451 = tile.broadcast %450 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %452 = math.fma %387, %451, %412 : tensor<4x16x1xf32>
          %453 = tile.slice %443 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %454 = tile.broadcast %453 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %455 = math.fma %387, %454, %415 : tensor<4x16x1xf32>
          %456 = tile.view %153[%c0_i32, %c10_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %457 = tile.view %456[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %458 = tile.read %457 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %459 = tile.slice %458 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %460 = tile.broadcast %459 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %461 = math.fma %427, %460, %421 : tensor<4x16x1xf32>
          %462 = tile.slice %458 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %463 = tile.broadcast %462 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %464 = math.fma %427, %463, %424 : tensor<4x16x1xf32>
          %465 = tile.view %456[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %466 = tile.read %465 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %467 = tile.slice %466 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %468 = tile.broadcast %467 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %469 = math.fma %427, %468, %432 : tensor<4x16x1xf32>
          %470 = tile.slice %466 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %471 = tile.broadcast %470 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %472 = math.fma %427, %471, %435 : tensor<4x16x1xf32>
          %473 = tile.slice %466 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %474 = tile.broadcast %473 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %475 = math.fma %427, %474, %438 : tensor<4x16x1xf32>
          %476 = tile.slice %466 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %477 = tile.broadcast %476 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %478 = math.fma %427, %477, %441 : tensor<4x16x1xf32>
          %479 = tile.view %456[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %480 = tile.read %479 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %481 = tile.slice %480 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %482 = tile.broadcast %481 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %483 = math.fma %427, %482, %446 : tensor<4x16x1xf32>
          %484 = tile.slice %480 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %485 = tile.broadcast %484 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %486 = math.fma %427, %485, %449 : tensor<4x16x1xf32>
          %487 = tile.slice %480 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %488 = tile.broadcast %487 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %489 = math.fma %427, %488, %452 : tensor<4x16x1xf32>
          %490 = tile.slice %480 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %491 = tile.broadcast %490 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %492 = math.fma %427, %491, %455 : tensor<4x16x1xf32>
          %493 = tile.view %153[%c0_i32, %c9_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %494 = tile.view %493[%c0_i32, %c0_i32, %c8_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %495 = tile.read %494 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %496 = tile.slice %495 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %497 = tile.broadcast %496 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %498 = math.fma %464, %497, %461 : tensor<4x16x1xf32>
          %499 = tile.view %493[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %500 = tile.read %499 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %501 = tile.slice %500 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %502 = tile.broadcast %501 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %503 = math.fma %464, %502, %469 : tensor<4x16x1xf32>
          %504 = tile.slice %500 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %505 = tile.broadcast %504 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %506 = math.fma %464, %505, %472 : tensor<4x16x1xf32>
          %507 = tile.slice %500 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %508 = tile.broadcast %507 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %509 = math.fma %464, %508, %475 : tensor<4x16x1xf32>
          %510 = tile.slice %500 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %511 = tile.broadcast %510 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %512 = math.fma %464, %511, %478 : tensor<4x16x1xf32>
          %513 = tile.view %493[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %514 = tile.read %513 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %515 = tile.slice %514 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %516 = tile.broadcast %515 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %517 = math.fma %464, %516, %483 : tensor<4x16x1xf32>
          %518 = tile.slice %514 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %519 = tile.broadcast %518 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %520 = math.fma %464, %519, %486 : tensor<4x16x1xf32>
          %521 = tile.slice %514 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %522 = tile.broadcast %521 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %523 = math.fma %464, %522, %489 : tensor<4x16x1xf32>
          %524 = tile.slice %514 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %525 = tile.broadcast %524 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %526 = math.fma %464, %525, %492 : tensor<4x16x1xf32>
          %527 = tile.view %153[%c0_i32, %c8_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %528 = tile.view %527[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %529 = tile.read %528 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %530 = tile.slice %529 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %531 = tile.broadcast %530 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %532 = math.fma %498, %531, %503 : tensor<4x16x1xf32>
          %533 = tile.slice %529 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %534 = tile.broadcast %533 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %535 = math.fma %498, %534, %506 : tensor<4x16x1xf32>
          %536 = tile.slice %529 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %537 = tile.broadcast %536 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %538 = math.fma %498, %537, %509 : tensor<4x16x1xf32>
          %539 = tile.slice %529 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %540 = tile.broadcast %539 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %541 = math.fma %498, %540, %512 : tensor<4x16x1xf32>
          %542 = tile.view %527[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %543 = tile.read %542 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %544 = tile.slice %543 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %545 = tile.broadcast %544 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %546 = math.fma %498, %545, %517 : tensor<4x16x1xf32>
          %547 = tile.slice %543 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %548 = tile.broadcast %547 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %549 = math.fma %498, %548, %520 : tensor<4x16x1xf32>
          %550 = tile.slice %543 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %551 = tile.broadcast %550 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %552 = math.fma %498, %551, %523 : tensor<4x16x1xf32>
          %553 = tile.slice %543 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %554 = tile.broadcast %553 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %555 = math.fma %498, %554, %526 : tensor<4x16x1xf32>
          %556 = tile.view %153[%c0_i32, %c7_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %557 = tile.view %556[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %558 = tile.read %557 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %559 = tile.slice %558 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %560 = tile.broadcast %559 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %561 = math.fma %541, %560, %532 : tensor<4x16x1xf32>
          %562 = tile.slice %558 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %563 = tile.broadcast %562 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %564 = math.fma %541, %563, %535 : tensor<4x16x1xf32>
          %565 = tile.slice %558 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %566 = tile.broadcast %565 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %567 = math.fma %541, %566, %538 : tensor<4x16x1xf32>
          %568 = tile.view %556[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %569 = tile.read %568 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %570 = tile.slice %569 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %571 = tile.broadcast %570 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %572 = math.fma %541, %571, %546 : tensor<4x16x1xf32>
          %573 = tile.slice %569 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %574 = tile.broadcast %573 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %575 = math.fma %541, %574, %549 : tensor<4x16x1xf32>
          %576 = tile.slice %569 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %577 = tile.broadcast %576 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %578 = math.fma %541, %577, %552 : tensor<4x16x1xf32>
          %579 = tile.slice %569 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %580 = tile.broadcast %579 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %581 = math.fma %541, %580, %555 : tensor<4x16x1xf32>
          %582 = tile.view %153[%c0_i32, %c6_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %583 = tile.view %582[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %584 = tile.read %583 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %585 = tile.slice %584 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %586 = tile.broadcast %585 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %587 = math.fma %567, %586, %561 : tensor<4x16x1xf32>
          %588 = tile.slice %584 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %589 = tile.broadcast %588 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %590 = math.fma %567, %589, %564 : tensor<4x16x1xf32>
          %591 = tile.view %582[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %592 = tile.read %591 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %593 = tile.slice %592 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %594 = tile.broadcast %593 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %595 = math.fma %567, %594, %572 : tensor<4x16x1xf32>
          %596 = tile.slice %592 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %597 = tile.broadcast %596 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %598 = math.fma %567, %597, %575 : tensor<4x16x1xf32>
          %599 = tile.slice %592 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %600 = tile.broadcast %599 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %601 = math.fma %567, %600, %578 : tensor<4x16x1xf32>
          %602 = tile.slice %592 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %603 = tile.broadcast %602 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %604 = math.fma %567, %603, %581 : tensor<4x16x1xf32>
          %605 = tile.view %153[%c0_i32, %c5_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %606 = tile.view %605[%c0_i32, %c0_i32, %c4_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %607 = tile.read %606 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %608 = tile.slice %607 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %609 = tile.broadcast %608 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %610 = math.fma %590, %609, %587 : tensor<4x16x1xf32>
          %611 = tile.view %605[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %612 = tile.read %611 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %613 = tile.slice %612 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %614 = tile.broadcast %613 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %615 = math.fma %590, %614, %595 : tensor<4x16x1xf32>
          %616 = tile.slice %612 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %617 = tile.broadcast %616 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %618 = math.fma %590, %617, %598 : tensor<4x16x1xf32>
          %619 = tile.slice %612 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %620 = tile.broadcast %619 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %621 = math.fma %590, %620, %601 : tensor<4x16x1xf32>
          %622 = tile.slice %612 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %623 = tile.broadcast %622 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %624 = math.fma %590, %623, %604 : tensor<4x16x1xf32>
          %625 = tile.view %153[%c0_i32, %c4_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %626 = tile.view %625[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %627 = tile.read %626 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %628 = tile.slice %627 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %629 = tile.broadcast %628 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %630 = math.fma %610, %629, %615 : tensor<4x16x1xf32>
          %631 = tile.slice %627 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %632 = tile.broadcast %631 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %633 = math.fma %610, %632, %618 : tensor<4x16x1xf32>
          %634 = tile.slice %627 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %635 = tile.broadcast %634 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %636 = math.fma %610, %635, %621 : tensor<4x16x1xf32>
          %637 = tile.slice %627 [0, 0, 3] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %638 = tile.broadcast %637 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %639 = math.fma %610, %638, %624 : tensor<4x16x1xf32>
          %640 = tile.view %153[%c0_i32, %c3_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %641 = tile.view %640[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %642 = tile.read %641 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %643 = tile.slice %642 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %644 = tile.broadcast %643 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %645 = math.fma %639, %644, %630 : tensor<4x16x1xf32>
          %646 = tile.slice %642 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %647 = tile.broadcast %646 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %648 = math.fma %639, %647, %633 : tensor<4x16x1xf32>
          %649 = tile.slice %642 [0, 0, 2] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %650 = tile.broadcast %649 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %651 = math.fma %639, %650, %636 : tensor<4x16x1xf32>
          %652 = tile.view %153[%c0_i32, %c2_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %653 = tile.view %652[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %654 = tile.read %653 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %655 = tile.slice %654 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %656 = tile.broadcast %655 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %657 = math.fma %651, %656, %645 : tensor<4x16x1xf32>
          %658 = tile.slice %654 [0, 0, 1] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %659 = tile.broadcast %658 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %660 = math.fma %651, %659, %648 : tensor<4x16x1xf32>
          %661 = tile.view %153[%c0_i32, %c1_i32, %c0_i32] : !tile.shared<4x16x16xf32> -> !tile.shared<4x1x16xf32>
          %662 = tile.view %661[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x1x16xf32> -> !tile.shared<4x1x4xf32>
          %663 = tile.read %662 : !tile.shared<4x1x4xf32> -> tensor<4x1x4xf32>
          %664 = tile.slice %663 [0, 0, 0] : tensor<4x1x4xf32> -> tensor<4x1x1xf32>
          %665 = tile.broadcast %664 : tensor<4x1x1xf32> -> tensor<4x16x1xf32>
          %666 = math.fma %660, %665, %657 : tensor<4x16x1xf32>
          %667 = tile.alloc {swizzle = 32 : i64} : !tile.shared<4x16x16xf16>
          %668 = tile.concat %666, %660, %651, %639, %610, %590, %567, %541, %498, %464, %427, %387, %330, %282, %231, %219 along 2 : tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32>, tensor<4x16x1xf32> -> tensor<4x16x16xf32>
          %669 = arith.truncf %668 : tensor<4x16x16xf32> to tensor<4x16x16xf16>
          tile.write %669, %667 : tensor<4x16x16xf16>, !tile.shared<4x16x16xf16>
          %670 = tile.iota 1 : tensor<64x16xi32>
          %671 = tile.broadcast %c0_i32 : i32 -> tensor<64x16xi32>
          %672 = arith.addi %670, %671 : tensor<64x16xi32>
          %673 = arith.cmpi eq, %139, %672 : tensor<64x16xi32>
          %674 = tile.broadcast %cst_2 : f32 -> tensor<64x16xf32>
          %675 = tile.broadcast %cst_5 : f32 -> tensor<64x16xf32>
          %676 = arith.select %673, %674, %675 : tensor<64x16xi1>, tensor<64x16xf32>
          %677 = tile.with_layout #layout8 on %676 : tensor<64x16xf32>
          %678 = arith.addi %670, %141 : tensor<64x16xi32>
          %679 = arith.cmpi eq, %139, %678 : tensor<64x16xi32>
          %680 = arith.select %679, %674, %675 : tensor<64x16xi1>, tensor<64x16xf32>
          %681 = tile.with_layout #layout8 on %680 : tensor<64x16xf32>
          %682 = arith.addi %670, %145 : tensor<64x16xi32>
          %683 = arith.cmpi eq, %139, %682 : tensor<64x16xi32>
          %684 = arith.select %683, %674, %675 : tensor<64x16xi1>, tensor<64x16xf32>
          %685 = tile.with_layout #layout8 on %684 : tensor<64x16xf32>
          %686 = arith.addi %670, %149 : tensor<64x16xi32>
          %687 = arith.cmpi eq, %139, %686 : tensor<64x16xi32>
          %688 = arith.select %687, %674, %675 : tensor<64x16xi1>, tensor<64x16xf32>
          %689 = tile.with_layout #layout8 on %688 : tensor<64x16xf32>
          %690 = arith.truncf %689 : tensor<64x16xf32> to tensor<64x16xf16>
          %691 = tile.view %667[%c3_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %692 = tile.read %691 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %693 = tile.with_layout #layout8 on %675 : tensor<64x16xf32>
          %694 = tile.mma %690, %692, %693 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %695 = arith.truncf %694 : tensor<64x16xf32> to tensor<64x16xf16>
          %696 = tile.view %45[%c48_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<16x64xf16>
          %697 = tile.view %696[%c0_i32, %c32_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %698 = tile.read %697 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %699 = tile.mma %695, %698, %685 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %700 = tile.view %696[%c0_i32, %c16_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %701 = tile.read %700 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %702 = tile.mma %695, %701, %681 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %703 = tile.view %696[%c0_i32, %c0_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %704 = tile.read %703 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %705 = tile.mma %695, %704, %677 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %706 = arith.truncf %699 : tensor<64x16xf32> to tensor<64x16xf16>
          %707 = tile.view %667[%c2_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %708 = tile.read %707 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %709 = tile.mma %706, %708, %693 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %710 = arith.truncf %709 : tensor<64x16xf32> to tensor<64x16xf16>
          %711 = tile.view %45[%c32_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<16x64xf16>
          %712 = tile.view %711[%c0_i32, %c16_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %713 = tile.read %712 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %714 = tile.mma %710, %713, %702 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %715 = tile.view %711[%c0_i32, %c0_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %716 = tile.read %715 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %717 = tile.mma %710, %716, %705 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %718 = arith.truncf %714 : tensor<64x16xf32> to tensor<64x16xf16>
          %719 = tile.view %667[%c1_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %720 = tile.read %719 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %721 = tile.mma %718, %720, %693 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %722 = arith.truncf %721 : tensor<64x16xf32> to tensor<64x16xf16>
          %723 = tile.view %45[%c16_i32, %c0_i32] : !tile.shared<64x64xf16> -> !tile.shared<16x64xf16>
          %724 = tile.view %723[%c0_i32, %c0_i32] : !tile.shared<16x64xf16> -> !tile.shared<16x16xf16>
          %725 = tile.read %724 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %726 = tile.mma %722, %725, %717 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %727 = arith.truncf %726 : tensor<64x16xf32> to tensor<64x16xf16>
          %728 = tile.view %667[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<4x16x16xf16> -> !tile.shared<16x16xf16>
          %729 = tile.read %728 : !tile.shared<16x16xf16> -> tensor<16x16xf16>
          %730 = tile.mma %727, %729, %693 : tensor<64x16xf16>, tensor<16x16xf16>, tensor<64x16xf32>
          %731 = tile.concat %730, %721, %709, %694 along 1 : tensor<64x16xf32>, tensor<64x16xf32>, tensor<64x16xf32>, tensor<64x16xf32> -> tensor<64x64xf32>
          %732 = tile.read %51 : !tile.shared<1x64xf32> -> tensor<1x64xf32>
          %733 = tile.broadcast %732 : tensor<1x64xf32> -> tensor<64x64xf32>
          %734 = arith.mulf %731, %733 : tensor<64x64xf32>
          %735 = arith.truncf %734 : tensor<64x64xf32> to tensor<64x64xf16>
          tile.write %735, %45 : tensor<64x64xf16>, !tile.shared<64x64xf16>
          tile.commit %19[%39] {solo}
        }
        %33 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %34 = arith.addi %33, %c63_i32 : i32
        %35 = arith.divui %34, %c64_i32 : i32
        %36 = arith.addi %arg26, %35 : i32
        %37 = arith.remui %36, %c48_i32 : i32
        tile.release %16[%arg25]
        %38 = arith.addi %arg25, %c1_i32 : i32
        scf.yield %38, %37 : i32, i32
      }
    }
    tile.role attributes {registers = 56 : i64, teams = 2 : i64, warps = 1 : i64} {
    ^bb0(%arg24: i32):
      %22:2 = scf.while (%arg25 = %c0_i32, %arg26 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %16[%arg25]
        %23 = arith.remui %arg25, %c4_i32 : i32
        %24 = tile.view %15[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg25, %arg26 : i32, i32
      } do {
      ^bb0(%arg25: i32, %arg26: i32):
        %23 = arith.addi %arg24, %c2_i32 : i32
        %24 = arith.remui %arg26, %c2_i32 : i32
        %25 = arith.subi %23, %24 : i32
        %26 = arith.remui %25, %c2_i32 : i32
        %27 = arith.remui %arg25, %c4_i32 : i32
        %28 = tile.view %15[%27, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %29 = tile.view %28[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %30 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %31 = arith.addi %30, %c63_i32 : i32
        %32 = arith.divui %31, %c64_i32 : i32
        scf.for %arg27 = %26 to %32 step %c2_i32  : i32 {
          %39 = arith.addi %arg26, %arg27 : i32
          %40 = arith.muli %arg27, %c64_i32 : i32
          %41 = tile.view %28[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          %42 = tile.read %41 : !tile.shared<1x1xi32> -> i32
          %43 = arith.addi %42, %40 : i32
          %44 = tile.read %29 : !tile.shared<1x1xi32> -> i32
          %45 = arith.subi %44, %40 : i32
          %46 = arith.maxsi %45, %c0_i32 : i32
          %47 = arith.minsi %46, %c64_i32 : i32
          %48 = tile.view %28[%c0_i32, %c2_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          %49 = tile.read %48 : !tile.shared<1x1xi32> -> i32
          %50 = arith.muli %47, %49 : i32
          %51 = arith.extsi %43 : i32 to i64
          %52 = arith.muli %51, %c4_i64 : i64
          %53 = arith.addi %3, %52 : i64
          %54 = tile.load %53 strides[%c0_i64, %c1_i64] bounds[%c1_i32, %50] : i64 -> tensor<1x64xf32>
          %55 = tile.with_layout #layout9 on %54 : tensor<1x64xf32>
          %56 = arith.addi %4, %52 : i64
          %57 = tile.load %56 strides[%c0_i64, %c1_i64] bounds[%c1_i32, %50] : i64 -> tensor<1x64xf32>
          %58 = tile.with_layout #layout9 on %57 : tensor<1x64xf32>
          %59 = arith.remui %39, %c4_i32 : i32
          %60 = tile.view %11[%59, %c0_i32, %c0_i32] : !tile.shared<4x9x64xf32> -> !tile.shared<9x64xf32>
          %61 = tile.iota 1 : tensor<1x64xi32>
          %62 = tile.broadcast %50 : i32 -> tensor<1x64xi32>
          %63 = arith.cmpi slt, %61, %62 : tensor<1x64xi32>
          %64 = tile.broadcast %cst_1 : f32 -> tensor<1x64xf32>
          %65 = arith.mulf %55, %64 : tensor<1x64xf32>
          %66 = tile.broadcast %cst_0 : f32 -> tensor<1x64xf32>
          %67 = arith.cmpf olt, %65, %66 : tensor<1x64xf32>
          %68 = tile.broadcast %cst : f32 -> tensor<1x64xf32>
          %69 = arith.select %67, %68, %65 : tensor<1x64xi1>, tensor<1x64xf32>
          %70 = tile.broadcast %cst_5 : f32 -> tensor<1x64xf32>
          %71 = arith.select %63, %69, %70 : tensor<1x64xi1>, tensor<1x64xf32>
          %72 = tile.with_layout #layout9 on %71 : tensor<1x64xf32>
          %73 = arith.select %63, %58, %70 : tensor<1x64xi1>, tensor<1x64xf32>
          %74 = tile.with_layout #layout9 on %73 : tensor<1x64xf32>
          %75 = tile.scan %72 add along 1 : tensor<1x64xf32> -> tensor<1x64xf32>
          %76 = tile.broadcast %c63_i32 : i32 -> tensor<1x64xi32>
          %77 = arith.cmpi eq, %61, %76 : tensor<1x64xi32>
          %78 = arith.select %77, %75, %70 : tensor<1x64xi1>, tensor<1x64xf32>
          %79 = tile.reduce %78 add : tensor<1x64xf32> -> tensor<1x1xf32>
          tile.wait %17[%39]
          %80 = tile.view %60[%c0_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          tile.write %75, %80 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %81 = tile.view %60[%c4_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          tile.write %74, %81 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          %82 = tile.view %60[%c8_i32, %c0_i32] : !tile.shared<9x64xf32> -> !tile.shared<1x64xf32>
          %83 = tile.broadcast %79 : tensor<1x1xf32> -> tensor<1x64xf32>
          %84 = tile.with_layout #layout9 on %83 : tensor<1x64xf32>
          tile.write %84, %82 : tensor<1x64xf32>, !tile.shared<1x64xf32>
          tile.commit %18[%39] {solo}
        }
        %33 = tile.read %29 : !tile.shared<1x1xi32> -> i32
        %34 = arith.addi %33, %c63_i32 : i32
        %35 = arith.divui %34, %c64_i32 : i32
        %36 = arith.addi %arg26, %35 : i32
        %37 = arith.remui %36, %c48_i32 : i32
        tile.release %16[%arg25]
        %38 = arith.addi %arg25, %c1_i32 : i32
        scf.yield %38, %37 : i32, i32
      }
    }
    tile.role attributes {registers = 56 : i64, warps = 1 : i64} {
    ^bb0(%arg24: i32):
      %22 = tile.block_id 0
      %23:3 = scf.while (%arg25 = %22, %arg26 = %c0_i32, %arg27 = %c0_i32) : (i32, i32, i32) -> (i32, i32, i32) {
        %28 = arith.trunci %arg10 : i64 to i32
        %29 = arith.cmpi slt, %arg25, %28 : i32
        scf.condition(%29) %arg25, %arg26, %arg27 : i32, i32, i32
      } do {
      ^bb0(%arg25: i32, %arg26: i32, %arg27: i32):
        %28 = arith.trunci %arg11 : i64 to i32
        %29 = arith.cmpi slt, %arg25, %28 : i32
        %30 = arith.trunci %5 : i64 to i32
        %31 = arith.subi %arg25, %28 : i32
        %32 = scf.if %29 -> (i32) {
          %86 = arith.addi %arg25, %c1_i32 : i32
          %87 = arith.muli %86, %30 : i32
          %88 = arith.subi %87, %c1_i32 : i32
          %89 = arith.trunci %arg13 : i64 to i32
          %90:2 = scf.while (%arg28 = %c0_i32, %arg29 = %89) : (i32, i32) -> (i32, i32) {
            %91 = arith.addi %arg28, %c1_i32 : i32
            %92 = arith.cmpi slt, %91, %arg29 : i32
            scf.condition(%92) %arg28, %arg29 : i32, i32
          } do {
          ^bb0(%arg28: i32, %arg29: i32):
            %91 = arith.addi %arg28, %arg29 : i32
            %92 = arith.divui %91, %c2_i32 : i32
            %93 = arith.extsi %92 : i32 to i64
            %94 = arith.muli %93, %c4_i64 : i64
            %95 = arith.addi %6, %94 : i64
            %96 = tile.load %95 : i64 -> i32
            %97 = arith.extsi %96 : i32 to i64
            %98 = arith.maxsi %97, %c0_i64 : i64
            %99 = arith.minsi %98, %arg16 : i64
            %100 = arith.trunci %99 : i64 to i32
            %101 = arith.cmpi sle, %100, %88 : i32
            %102 = arith.select %101, %92, %arg28 : i32
            %103 = arith.select %101, %arg29, %92 : i32
            scf.yield %102, %103 : i32, i32
          }
          scf.yield %90#0 : i32
        } else {
          scf.yield %31 : i32
        }
        %33 = arith.extsi %32 : i32 to i64
        %34 = arith.muli %33, %c4_i64 : i64
        %35 = arith.addi %6, %34 : i64
        %36 = tile.load %35 : i64 -> i32
        %37 = arith.extsi %36 : i32 to i64
        %38 = arith.maxsi %37, %c0_i64 : i64
        %39 = arith.minsi %38, %arg16 : i64
        %40 = arith.trunci %39 : i64 to i32
        %41 = arith.addi %32, %c1_i32 : i32
        %42 = arith.extsi %41 : i32 to i64
        %43 = arith.muli %42, %c4_i64 : i64
        %44 = arith.addi %6, %43 : i64
        %45 = tile.load %44 : i64 -> i32
        %46 = arith.extsi %45 : i32 to i64
        %47 = arith.maxsi %46, %c0_i64 : i64
        %48 = arith.minsi %47, %arg16 : i64
        %49 = arith.trunci %48 : i64 to i32
        %50 = arith.subi %49, %40 : i32
        %51 = arith.maxsi %50, %c0_i32 : i32
        %52 = arith.trunci %arg17 : i64 to i32
        %53 = arith.cmpi slt, %52, %51 : i32
        %54 = arith.cmpi sge, %32, %c0_i32 : i32
        %55 = arith.andi %53, %54 : i1
        %56 = arith.subi %51, %c1_i32 : i32
        %57 = arith.divui %56, %30 : i32
        %58 = arith.select %55, %57, %c0_i32 : i32
        %59 = arith.divui %40, %30 : i32
        %60 = arith.subi %arg25, %59 : i32
        %61 = arith.select %29, %60, %58 : i32
        %62 = arith.cmpi sge, %arg25, %28 : i32
        %63 = arith.cmpi sge, %61, %c0_i32 : i32
        %64 = arith.cmpi slt, %61, %58 : i32
        %65 = arith.andi %63, %64 : i1
        %66 = arith.ori %62, %65 : i1
        %67 = arith.muli %61, %30 : i32
        %68 = arith.addi %40, %67 : i32
        %69 = arith.subi %51, %67 : i32
        %70 = arith.select %29, %30, %69 : i32
        %71 = arith.extui %54 : i1 to i32
        %72 = arith.cmpi eq, %58, %c0_i32 : i32
        %73 = arith.cmpi eq, %61, %58 : i32
        %74 = arith.select %72, %32, %c-1_i32 : i32
        %75 = arith.cmpi sgt, %61, %c0_i32 : i32
        %76 = arith.subi %61, %c1_i32 : i32
        %77 = arith.select %75, %76, %28 : i32
        %78 = arith.addi %59, %77 : i32
        %79 = arith.select %72, %c-1_i32, %78 : i32
        %80 = arith.select %73, %32, %c-1_i32 : i32
        %81:2 = scf.if %66 -> (i32, i32) {
          tile.acquire %16[%arg26]
          %86 = arith.remui %arg26, %c4_i32 : i32
          %87 = tile.view %15[%86, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
          %88 = tile.view %87[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %68, %88 : i32, !tile.shared<1x1xi32>
          %89 = tile.view %87[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %70, %89 : i32, !tile.shared<1x1xi32>
          %90 = tile.view %87[%c0_i32, %c2_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %71, %90 : i32, !tile.shared<1x1xi32>
          %91 = tile.view %87[%c0_i32, %c3_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c0_i32, %91 : i32, !tile.shared<1x1xi32>
          %92 = tile.view %87[%c0_i32, %c4_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c0_i32, %92 : i32, !tile.shared<1x1xi32>
          %93 = tile.view %87[%c0_i32, %c5_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %74, %93 : i32, !tile.shared<1x1xi32>
          %94 = tile.view %87[%c0_i32, %c6_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %79, %94 : i32, !tile.shared<1x1xi32>
          %95 = tile.view %87[%c0_i32, %c7_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %80, %95 : i32, !tile.shared<1x1xi32>
          %96 = tile.view %87[%c0_i32, %c8_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %67, %96 : i32, !tile.shared<1x1xi32>
          %97 = tile.view %87[%c0_i32, %c9_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          tile.write %c-1_i32, %97 : i32, !tile.shared<1x1xi32>
          tile.commit %16[%arg26]
          %98 = arith.cmpi sge, %74, %c0_i32 : i32
          scf.if %98 {
            %105 = arith.extsi %74 : i32 to i64
            %106 = arith.muli %105, %c16384_i64 : i64
            %107 = arith.addi %0, %106 : i64
            %108 = tile.iota 0 : tensor<32xi32>
            scf.for %arg28 = %c0_i32 to %c128_i32 step %c32_i32  : i32 {
              %109 = tile.broadcast %arg28 : i32 -> tensor<32xi32>
              %110 = arith.addi %108, %109 : tensor<32xi32>
              %111 = tile.broadcast %c2_i32 : i32 -> tensor<32xi32>
              %112 = arith.divui %110, %111 : tensor<32xi32>
              %113 = arith.extsi %112 : tensor<32xi32> to tensor<32xi64>
              %114 = tile.broadcast %c256_i64 : i64 -> tensor<32xi64>
              %115 = arith.muli %113, %114 : tensor<32xi64>
              %116 = tile.broadcast %107 : i64 -> tensor<32xi64>
              %117 = arith.addi %116, %115 : tensor<32xi64>
              %118 = arith.remui %110, %111 : tensor<32xi32>
              %119 = tile.broadcast %c32_i32 : i32 -> tensor<32xi32>
              %120 = arith.muli %118, %119 : tensor<32xi32>
              %121 = arith.extsi %120 : tensor<32xi32> to tensor<32xi64>
              %122 = tile.broadcast %c4_i64 : i64 -> tensor<32xi64>
              %123 = arith.muli %121, %122 : tensor<32xi64>
              %124 = arith.addi %117, %123 : tensor<32xi64>
              tile.prefetch %124 : tensor<32xi64>
            }
          }
          %99 = arith.addi %70, %c63_i32 : i32
          %100 = arith.divui %99, %c64_i32 : i32
          %101 = arith.addi %100, %c1_i32 : i32
          scf.for %arg28 = %c0_i32 to %101 step %c1_i32  : i32 {
            %105 = arith.cmpi sge, %arg28, %c0_i32 : i32
            %106 = arith.cmpi slt, %arg28, %100 : i32
            %107 = arith.andi %105, %106 : i1
            scf.if %107 {
              %112 = arith.addi %arg27, %arg28 : i32
              tile.acquire %17[%112]
              %113 = arith.remui %112, %c4_i32 : i32
              %114 = tile.view %8[%113, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
              %115 = tile.view %9[%113, %c0_i32, %c0_i32] : !tile.shared<4x64x64xf16> -> !tile.shared<64x64xf16>
              %116 = arith.muli %arg28, %c64_i32 : i32
              %117 = arith.addi %68, %116 : i32
              %118 = arith.subi %70, %116 : i32
              %119 = arith.maxsi %118, %c0_i32 : i32
              %120 = arith.minsi %119, %c64_i32 : i32
              %121 = arith.muli %120, %71 : i32
              %122 = arith.addi %117, %121 : i32
              %123 = arith.subi %c1073741824_i32, %121 : i32
              tile.tma_load %arg18[%c1073741824_i32, %122, %c0_i32, %123, %c0_i32] to %115, %17[%112] : !tile.shared<64x64xf16>
              tile.tma_load %arg19[%c1073741824_i32, %122, %c0_i32, %123, %c0_i32] to %114, %17[%112] : !tile.shared<64x64xf16>
              tile.commit %17[%112]
            }
            %108 = arith.subi %arg28, %c1_i32 : i32
            %109 = arith.cmpi sge, %108, %c0_i32 : i32
            %110 = arith.cmpi slt, %108, %100 : i32
            %111 = arith.andi %109, %110 : i1
            scf.if %111 {
              %112 = arith.addi %arg27, %108 : i32
              tile.acquire %20[%112]
              %113 = arith.remui %112, %c2_i32 : i32
              %114 = tile.view %10[%113, %c0_i32, %c0_i32] : !tile.shared<2x64x64xf16> -> !tile.shared<64x64xf16>
              %115 = arith.muli %108, %c64_i32 : i32
              %116 = arith.addi %68, %115 : i32
              %117 = arith.subi %70, %115 : i32
              %118 = arith.maxsi %117, %c0_i32 : i32
              %119 = arith.minsi %118, %c64_i32 : i32
              %120 = arith.muli %119, %71 : i32
              %121 = arith.addi %116, %120 : i32
              %122 = arith.subi %c1073741824_i32, %120 : i32
              tile.tma_load %arg20[%c1073741824_i32, %121, %c0_i32, %122, %c0_i32] to %114, %20[%112] : !tile.shared<64x64xf16>
              tile.commit %20[%112]
            }
          }
          %102 = arith.addi %arg26, %c1_i32 : i32
          %103 = arith.addi %arg27, %100 : i32
          %104 = arith.remui %103, %c48_i32 : i32
          scf.yield %102, %104 : i32, i32
        } else {
          scf.yield %arg26, %arg27 : i32, i32
        }
        %82 = arith.cmpi slt, %arg21, %arg10 : i64
        %83 = scf.if %82 -> (i32) {
          %86 = tile.atomic_add %7, %c1_i32
          scf.yield %86 : i32
        } else {
          scf.yield %arg25 : i32
        }
        %84 = arith.trunci %arg21 : i64 to i32
        %85 = arith.addi %83, %84 : i32
        scf.yield %85, %81#0, %81#1 : i32, i32, i32
      }
      tile.acquire %16[%23#1]
      %24 = arith.remui %23#1, %c4_i32 : i32
      %25 = tile.view %15[%24, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
      %26 = tile.view %25[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
      tile.write %c-1_i32, %26 : i32, !tile.shared<1x1xi32>
      %27 = tile.view %25[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
      tile.write %c-1_i32, %27 : i32, !tile.shared<1x1xi32>
      tile.commit %16[%23#1]
    }
    tile.role attributes {registers = 56 : i64, warps = 1 : i64} {
    ^bb0(%arg24: i32):
      %22:2 = scf.while (%arg25 = %c0_i32, %arg26 = %c0_i32) : (i32, i32) -> (i32, i32) {
        tile.wait %16[%arg25]
        %23 = arith.remui %arg25, %c4_i32 : i32
        %24 = tile.view %15[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.cmpi sge, %26, %c0_i32 : i32
        scf.condition(%27) %arg25, %arg26 : i32, i32
      } do {
      ^bb0(%arg25: i32, %arg26: i32):
        %23 = arith.remui %arg25, %c4_i32 : i32
        %24 = tile.view %15[%23, %c0_i32, %c0_i32] : !tile.shared<4x1x10xi32> -> !tile.shared<1x10xi32>
        %25 = tile.view %24[%c0_i32, %c1_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
        %26 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %27 = arith.addi %26, %c63_i32 : i32
        %28 = arith.divui %27, %c64_i32 : i32
        scf.for %arg27 = %c0_i32 to %28 step %c1_i32  : i32 {
          %35 = arith.addi %arg26, %arg27 : i32
          tile.wait %21[%35]
          %36 = tile.view %14[%c0_i32, %c0_i32, %c0_i32] : !tile.shared<1x64x64xf16> -> !tile.shared<64x64xf16>
          %37 = arith.muli %arg27, %c64_i32 : i32
          %38 = tile.view %24[%c0_i32, %c0_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          %39 = tile.read %38 : !tile.shared<1x1xi32> -> i32
          %40 = arith.addi %39, %37 : i32
          %41 = tile.view %24[%c0_i32, %c4_i32] : !tile.shared<1x10xi32> -> !tile.shared<1x1xi32>
          %42 = tile.read %41 : !tile.shared<1x1xi32> -> i32
          %43 = tile.read %25 : !tile.shared<1x1xi32> -> i32
          %44 = arith.subi %43, %37 : i32
          %45 = arith.minsi %44, %c64_i32 : i32
          %46 = arith.addi %40, %45 : i32
          %47 = arith.subi %c1073741824_i32, %45 : i32
          tile.tma_store %36 to %arg23[%c1073741824_i32, %46, %c0_i32, %47, %42] : !tile.shared<64x64xf16>
          tile.release %21[%35]
        }
        %29 = tile.read %25 : !tile.shared<1x1xi32> -> i32
        %30 = arith.addi %29, %c63_i32 : i32
        %31 = arith.divui %30, %c64_i32 : i32
        %32 = arith.addi %arg26, %31 : i32
        %33 = arith.remui %32, %c48_i32 : i32
        tile.release %16[%arg25]
        %34 = arith.addi %arg25, %c1_i32 : i32
        scf.yield %34, %33 : i32, i32
      }
    }
  }
}

