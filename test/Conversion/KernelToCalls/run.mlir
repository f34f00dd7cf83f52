// A kernel op in a host's loop, beside the host's own ops, run by mlir-runner.

// RUN: kernel-opt %s --kernel-to-calls="target=sm_80 simulate=true" -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=kernel.activation < %t.mlir
// RUN: mlir-opt %t.mlir --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
// RUN:   --convert-to-llvm --reconcile-unrealized-casts -o %t.llvm.mlir
// DEFINE: %{run} = mlir-runner %t.llvm.mlir --entry-point-result=void \
// DEFINE:   --shared-libs=%build/lib/libKernelCalls.so,%llvm_libs/libmlir_c_runner_utils.so
// RUN: %{run} | FileCheck %s
// RUN: not --crash %{run} -e mismatch 2>&1 | FileCheck %s --check-prefix=MISMATCH
// RUN: not kernel-opt %examples/gemm.mlir --kernel-to-calls="target=sm_80" 2>&1 | FileCheck %s --check-prefix=TENSORS
// RUN: not kernel-opt %s --kernel-to-calls="target=sm_1" 2>&1 | FileCheck %s --check-prefix=TARGET

// IR: scf.for
// IR: call @kernel_call
// IR: call @kernelMlirCall
// IR: memref.global "private" constant @kernel_bundle

// MISMATCH: kernel-mlir: dimension 0 of out is 3; it must be 2, to match input
// TENSORS: gemm.mlir:{{.*}} is on tensors; bufferize it first
// TARGET: cannot be compiled: unknown target 'sm_1'

func.func private @printF32(f32)
func.func private @printNewline()

!row = memref<1x5xf32, strided<[5, 1], offset: ?>>

// Row i is multiplied by i + 2, and then the host squares everything.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f32
  %x = memref.alloc() : memref<3x5xf32>
  linalg.fill ins(%one : f32) outs(%x : memref<3x5xf32>)
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%previous = %one) -> f32 {
    %factor = arith.addf %previous, %one : f32
    %row = memref.subview %x[%i, 0] [1, 5] [1, 1] : memref<3x5xf32> to !row
    kernel.activation ins(%row : !row) outs(%row : !row) body {
    ^bb0(%value: f32):
      %0 = arith.mulf %value, %factor : f32
      kernel.yield %0 : f32
    }
    scf.yield %factor : f32
  }
  linalg.square ins(%x : memref<3x5xf32>) outs(%x : memref<3x5xf32>)

  // CHECK: {{^}}4{{$}}
  // CHECK-NEXT: {{^}}9{{$}}
  // CHECK-NEXT: {{^}}16{{$}}
  scf.for %i = %c0 to %c3 step %c1 {
    %value = memref.load %x[%i, %c3] : memref<3x5xf32>
    func.call @printF32(%value) : (f32) -> ()
    func.call @printNewline() : () -> ()
  }
  return
}

func.func @mismatch() {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %x = memref.alloc(%c2) : memref<?x8xf32>
  %y = memref.alloc(%c3) : memref<?x8xf32>
  kernel.activation ins(%x : memref<?x8xf32>) outs(%y : memref<?x8xf32>) body {
  ^bb0(%value: f32):
    kernel.yield %value : f32
  }
  return
}
