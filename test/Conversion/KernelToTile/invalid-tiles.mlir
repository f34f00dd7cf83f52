// RUN: kernel-opt %s --split-input-file --verify-diagnostics --kernel-configure=target=sm_90a

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{a tile field is 4096}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 4096>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{swap = 2; give 0 or 1}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<swap = 2>}
  return
}

// -----

!a = memref<512x256xf32>
!b = memref<256x256xf32>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{sm_90a has no tensor cores for f32}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 128>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{tile k = 24; it must be a multiple of 16}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<k = 24>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{warps_m = 2}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<warps_m = 2>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{stages = 1; sm_90a takes 0, or at least 2}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<stages = 1>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{bytes of shared memory; sm_90a has 232448}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 128, n = 256, k = 64, stages = 8>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{cluster = 2, cluster_n = 1 and split_k = 2}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<cluster = 2, split_k = 2>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{a swapped gated GEMM takes 4}}
  kernel.gemm ins(%a, %b : !a, !b) up(%b : !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<swap = 1, warps_m = 8, m = 256>} epilogue {
  ^bb0(%gate: f32, %up: f32):
    kernel.yield %gate : f32
  }
  return
}

// -----

!a = memref<512x256xf8E4M3FN>
!b = memref<256x256xf8E4M3FN>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{e4m3 keeps two sets}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 128, n = 256, stages = 2>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{too many sums a thread for split_k}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 256, n = 168, stages = 2, split_k = 2>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{with warps_m = 12; a thread holds 96 sums}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 192, n = 208, warps_m = 12>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{cluster = 4 cannot share 48 rows of b in multiples of 8}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.gemm_tile<m = 64, n = 48, cluster = 4, split_k = 1>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{there are registers for}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.fma_tile<m_per_thread = 16, n_per_thread = 16>}
  return
}

// -----

!a = memref<512x256xf16>
!b = memref<256x256xf16>
func.func @f(%a: !a, %b: !b, %c: memref<512x256xf32>) {
  // expected-error @+1 {{threads cannot share a stage}}
  kernel.gemm ins(%a, %b : !a, !b) outs(%c : memref<512x256xf32>)
      {transpose_b, tile = #kernel.fma_tile<k = 1, k1 = 1, m_per_thread = 1, n_per_thread = 1, m_cluster = [8, 2], n_cluster = [8, 2]>}
  return
}

// -----

!x = memref<?x1x128xf16>
func.func @f(%x: !x, %output: !x) {
  // expected-error @+1 {{give a #kernel.delta_tile}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {tile = 3}
  return
}

// -----

!x = memref<?x1x128xf16>
func.func @f(%x: !x, %output: !x) {
  // expected-error @+1 {{chunk = 48; give}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {tile = #kernel.delta_tile<chunk = 48>}
  return
}

// -----

!x = memref<?x1x128xf16>
func.func @f(%x: !x, %output: !x) {
  // expected-error @+1 {{value_slice = 48; give}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {tile = #kernel.delta_tile<value_slice = 48>}
  return
}

// -----

!x = memref<?x1x128xf16>
func.func @f(%x: !x, %output: !x) {
  // expected-error @+1 {{stages = 99; give}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {tile = #kernel.delta_tile<stages = 99>}
  return
}

// -----

!x = memref<?x1x128xf16>
func.func @f(%x: !x, %output: !x) {
  // expected-error @+1 {{segment = 2 splits sequences}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {no_split, tile = #kernel.delta_tile<segment = 2>}
  return
}
