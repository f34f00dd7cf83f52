// RUN: kernel-opt %s --split-input-file --verify-diagnostics

!x = memref<4x256xf8E4M3FN>
!w = memref<256x384xf8E4M3FN>
func.func @f(%x: !x, %w: !w, %sx: memref<4x2xf32>, %sw: memref<3x2xf32>, %y: memref<4x384xbf16>) {
  // expected-error @+1 {{b_scales}}
  kernel.scaled_gemm ins(%x, %w : !x, !w) scales(%sx, %sw : memref<4x2xf32>, memref<3x2xf32>)
      outs(%y : memref<4x384xbf16>)
  return
}

// -----

!x = memref<4x128xf8E4M3FN>
!w = memref<128x72xf8E4M3FN>
!s = memref<4x1xf32>
func.func @f(%x: !x, %w: !w, %sx: !s, %sw: memref<1x1xf32>, %y: memref<4x72xf8E4M3FN>, %sy: !s) {
  // expected-error @+1 {{quantises in groups of 128}}
  kernel.scaled_gemm ins(%x, %w : !x, !w) scales(%sx, %sw : !s, memref<1x1xf32>)
      outs(%y : memref<4x72xf8E4M3FN>) out_scales(%sy : !s)
  return
}

// -----

func.func @f(%x: memref<4x8xf16>, %w: memref<?x8x8xf16>, %ends: memref<2xi32>, %y: memref<4x8xf16>) {
  // expected-error @+1 {{it must be [groups, k, n], static and not empty}}
  kernel.grouped_gemm ins(%x, %w : memref<4x8xf16>, memref<?x8x8xf16>) offsets(%ends : memref<2xi32>)
      outs(%y : memref<4x8xf16>)
  return
}

// -----

!x = memref<4x128xbf16>
!w13 = memref<2x128x128xf8E4M3FN>
!w2 = memref<2x128x64xf8E4M3FN>
!s = memref<2x1x1xf32>
func.func @f(%x: !x, %w13: !w13, %w2: !w2, %weights: memref<4x1xf32>, %ids: memref<4x1xi32>, %s: !s) {
  // expected-error @+1 {{has k = 128 and n = 64; with scales, both must be multiples of 128}}
  kernel.experts ins(%x, %w13, %w2 : !x, !w13, !w2) routes(%weights, %ids : memref<4x1xf32>, memref<4x1xi32>)
      w13_scales(%s : !s) w2_scales(%s : !s) outs(%x : !x) body {
  ^bb0(%gate: f32, %up: f32):
    kernel.yield %gate : f32
  }
  return
}
