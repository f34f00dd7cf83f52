// RUN: kernel-opt %s --canonicalize --cse | FileCheck %s

!t = tensor<8x8xf16>
!m = memref<8x8xf16>

// CHECK-LABEL: @unused_extra_and_identity_regions
// CHECK-NEXT: kernel.gemm ins(%arg0, %arg0 : {{[^)]*}}) outs(%arg1 : tensor<8x8xf16>){{$}}
func.func @unused_extra_and_identity_regions(%a: !t, %out: !t) -> !t {
  %0 = kernel.gemm ins(%a, %a : !t, !t) extras(%a : !t) outs(%out : !t) a_region {
  ^bb0(%x: f32):
    kernel.yield %x : f32
  } epilogue {
  ^bb0(%sum: f32, %unused: f32):
    kernel.yield %sum : f32
  }
  return %0 : !t
}

// CHECK-LABEL: @identity
// CHECK-NEXT: return %arg0
func.func @identity(%x: !t, %out: !t) -> !t {
  %0 = kernel.activation ins(%x : !t) extras(%out : !t) outs(%out : !t) body {
  ^bb0(%value: f32, %unused: f32):
    kernel.yield %value : f32
  }
  return %0 : !t
}

// Only ops on memrefs have effects.
// CHECK-LABEL: @effects
// CHECK-NEXT: kernel.gemm ins(%arg1, %arg1
// CHECK-NEXT: return
func.func @effects(%t: !t, %a: !m, %out: !m) {
  %0 = kernel.gemm ins(%t, %t : !t, !t) outs(%t : !t)
  kernel.gemm ins(%a, %a : !m, !m) outs(%out : !m)
  return
}

// CHECK-LABEL: @casts
// CHECK-NEXT: kernel.gemm ins(%arg0, %arg0 : tensor<8x8xf16>, tensor<8x8xf16>)
func.func @casts(%a: !t, %out: !t) -> !t {
  %loose = tensor.cast %a : !t to tensor<?x8xf16>
  %0 = kernel.gemm ins(%loose, %a : tensor<?x8xf16>, !t) outs(%out : !t)
  return %0 : !t
}
