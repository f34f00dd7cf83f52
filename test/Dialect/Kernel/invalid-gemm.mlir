// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// expected-note @+1 {{k comes from a}}
func.func @depth(%a: memref<4x8xf16>, %b: memref<7x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{dimension 0 of b is 7; it must be k = 8}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<7x6xf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

// expected-note @+1 {{k comes from a}}
func.func @transposed(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{dimension 1 of b is 6; it must be k = 8}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) outs(%out : memref<4x6xf16>) {transpose_b}
  return
}

// -----

func.func @types_differ(%a: memref<4x8xf16>, %b: memref<8x6xbf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{b has element type 'bf16'; it must be 'f16'}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xbf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

func.func @integers(%a: memref<4x8xi8>, %b: memref<8x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{a has element type 'i8'}}
  kernel.gemm ins(%a, %b : memref<4x8xi8>, memref<8x6xf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

func.func @fp8_out(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf8E4M3FN>) {
  // expected-error @+1 {{out has element type 'f8E4M3FN'}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) outs(%out : memref<4x6xf8E4M3FN>)
  return
}

// -----

func.func @vector(%a: memref<8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{a has rank 1; its shape must be [m, k]}}
  kernel.gemm ins(%a, %b : memref<8xf16>, memref<8x6xf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

func.func @unbatched_out(%a: memref<2x4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{out has rank 2; its shape must be [batch, m, n]}}
  kernel.gemm ins(%a, %b : memref<2x4x8xf16>, memref<8x6xf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

// expected-note @+1 {{batch comes from a}}
func.func @batches_differ(%a: memref<2x4x8xf16>, %b: memref<3x8x6xf16>, %out: memref<2x4x6xf16>) {
  // expected-error @+1 {{dimension 0 of b is 3; it must be batch = 2}}
  kernel.gemm ins(%a, %b : memref<2x4x8xf16>, memref<3x8x6xf16>) outs(%out : memref<2x4x6xf16>)
  return
}

// -----

// expected-note @+1 {{n comes from b}}
func.func @up_shape(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>, %up: memref<8x5xf16>) {
  // expected-error @+1 {{dimension 1 of up is 5; it must be n = 6}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) up(%up : memref<8x5xf16>) outs(%out : memref<4x6xf16>) epilogue {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @up_unused(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>, %up: memref<8x6xf16>) {
  // expected-error @+1 {{has up, so it needs an epilogue}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) up(%up : memref<8x6xf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

func.func @extras_unused(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>, %extras: memref<1x6xf16>) {
  // expected-error @+1 {{has extras, so it needs an epilogue}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) extras(%extras : memref<1x6xf16>) outs(%out : memref<4x6xf16>)
  return
}

// -----

func.func @extra_rank(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>, %extras: memref<6xf16>) {
  // expected-error @+1 {{extras[0] has rank 1; its shape must be [m, n]}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) extras(%extras : memref<6xf16>) outs(%out : memref<4x6xf16>) epilogue {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @overlap(%a: memref<4x8xf16>, %b: memref<8x8xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{out must not overlap a, b or up}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x8xf16>) outs(%a : memref<4x8xf16>)
  return
}

// -----

func.func @a_arguments(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{a_region takes ('f32', 'f32'); it must take 1 f32}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) outs(%out : memref<4x6xf16>) a_region {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @b_arguments(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>) {
  // expected-error @+1 {{b_region takes ('f32', 'f32'); it must take 1 f32}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) outs(%out : memref<4x6xf16>) b_region {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @epilogue_arguments(%a: memref<4x8xf16>, %b: memref<8x6xf16>, %out: memref<4x6xf16>, %up: memref<8x6xf16>) {
  // expected-error @+1 {{it must take 2 f32: the gate and up sums}}
  kernel.gemm ins(%a, %b : memref<4x8xf16>, memref<8x6xf16>) up(%up : memref<8x6xf16>) outs(%out : memref<4x6xf16>) epilogue {
  ^bb0(%x0: f32):
    kernel.yield %x0 : f32
  }
  return
}
