// RUN: kernel-opt %s --split-input-file --verify-diagnostics --kernel-to-tile=target=sm_90a

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{run kernel-configure first}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 128>}
  return
}

// -----

!x = memref<?x1x128xf16>
func.func @f(%x: !x, %output: !x) {
  // expected-error @+1 {{run kernel-configure first}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {l2norm}
  return
}
