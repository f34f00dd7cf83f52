// Kernel ops among a host's own asynchronous copies.

// RUN: kernel-opt %s | kernel-opt --kernel-to-calls="target=sm_80 simulate=true" -o %t.mlir
// RUN: mlir-opt %t.mlir --canonicalize --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// RUN:   --convert-scf-to-cf --gpu-to-llvm --reconcile-unrealized-casts -o %t.llvm.mlir
// RUN: FileCheck %s --implicit-check-not=kernelMlirCall < %t.llvm.mlir

// The library also holds an LLVM, which must not meet mlir-runner's.
// RUN: mlir-runner %t.llvm.mlir --entry-point-result=void \
// RUN:   --shared-libs=%build/lib/libkernel_mlir.so,%build/test/libtest_gpu_runtime.so,%llvm_libs/libmlir_c_runner_utils.so \
// RUN:   | FileCheck %s --check-prefix=VALUES

func.func private @printF32(f32)

!row = memref<1x8xf32>

// CHECK-LABEL: llvm.func @chain(
// CHECK: %[[STREAM:.*]] = llvm.call @mgpuStreamCreate()
// CHECK: llvm.call @mgpuMemcpy({{.*}}, %[[STREAM]])
// CHECK-NOT: llvm.call
// CHECK: llvm.call @kernel_call{{.*}}, %[[STREAM]])
// CHECK-NOT: llvm.call
// CHECK: llvm.call @kernel_call{{.*}}, %[[STREAM]])
// CHECK-NOT: llvm.call
// CHECK: llvm.call @mgpuMemcpy({{.*}}, %[[STREAM]])
// CHECK-NEXT: llvm.call @mgpuStreamSynchronize(%[[STREAM]])
func.func @chain(%host: !row, %device: !row) {
  %start = gpu.wait async
  %there = gpu.memcpy async [%start] %device, %host : !row, !row
  %doubled = kernel.enqueue async [%there] {
    kernel.activation ins(%device : !row) outs(%device : !row) body {
    ^bb0(%x: f32):
      %0 = arith.addf %x, %x : f32
      kernel.yield %0 : f32
    }
  }
  %squared = kernel.enqueue async [%doubled] {
    kernel.activation ins(%device : !row) outs(%device : !row) body {
    ^bb0(%x: f32):
      %0 = arith.mulf %x, %x : f32
      kernel.yield %0 : f32
    }
  }
  %back = gpu.memcpy async [%squared] %host, %device : !row, !row
  gpu.wait [%back]
  return
}

// The event that joins two streams follows the kernel, and the last wait survives canonicalisation.
// CHECK-LABEL: llvm.func @join(
// CHECK: %[[FIRST:.*]] = llvm.call @mgpuStreamCreate()
// CHECK-NOT: mgpuEventRecord
// CHECK: llvm.call @kernel_call{{.*}}, %[[FIRST]])
// CHECK: llvm.call @mgpuEventRecord(%[[EVENT:.*]], %[[FIRST]])
// CHECK: llvm.call @mgpuStreamWaitEvent(%[[JOINED:.*]], %[[EVENT]])
// CHECK: llvm.call @kernel_call{{.*}}, %[[JOINED]])
// CHECK: llvm.call @mgpuStreamSynchronize(%[[JOINED]])
func.func @join(%a: !row, %b: !row, %c: !row) {
  %negated = kernel.enqueue async {
    kernel.activation ins(%a : !row) outs(%a : !row) body {
    ^bb0(%x: f32):
      %0 = arith.negf %x : f32
      kernel.yield %0 : f32
    }
  }
  %other = gpu.wait async
  %copied = gpu.memcpy async [%other] %c, %b : !row, !row
  %summed = kernel.enqueue async [%negated, %copied] {
    kernel.activation ins(%a : !row) extras(%c : !row) outs(%a : !row) body {
    ^bb0(%x: f32, %y: f32):
      %0 = arith.addf %x, %y : f32
      kernel.yield %0 : f32
    }
  }
  gpu.wait [%summed]
  return
}

// CHECK: llvm.call @kernelMlirEnqueue

// VALUES: -33
func.func @main() {
  %zero = arith.constant 0 : index
  %three = arith.constant 3.0 : f32
  %a = memref.alloc() : !row
  %b = memref.alloc() : !row
  %c = memref.alloc() : !row
  linalg.fill ins(%three : f32) outs(%a : !row)
  linalg.fill ins(%three : f32) outs(%b : !row)
  func.call @chain(%a, %c) : (!row, !row) -> ()
  func.call @join(%a, %b, %c) : (!row, !row, !row) -> ()
  %result = memref.load %a[%zero, %zero] : !row
  func.call @printF32(%result) : (f32) -> ()
  return
}
