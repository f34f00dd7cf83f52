// Where an op's stream comes from.

// RUN: split-file %s %t
// RUN: kernel-opt %t/plain.mlir --kernel-to-calls="target=sm_80 async=true" | FileCheck %s --check-prefix=ARGUMENT
// RUN: kernel-opt %t/plain.mlir --kernel-to-calls="target=sm_80" | FileCheck %s --check-prefix=WAITS
// RUN: sed 's/%%stream: !gpu.async.token, //' %t/plain.mlir | not kernel-opt --kernel-to-calls="target=sm_80 async=true" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE
// RUN: kernel-opt %t/region.mlir --gpu-async-region | FileCheck %s --check-prefix=REGION
// RUN: kernel-opt %t/invalid.mlir --split-input-file --verify-diagnostics

// ARGUMENT: func.func @negate(%[[STREAM:.*]]: !gpu.async.token
// ARGUMENT-NEXT: call @kernel_call(%{{.*}}, %[[STREAM]])
// ARGUMENT: call @kernelMlirEnqueue
// WAITS: call @kernelMlirCall
// NONE: has no stream: its function has 0 !gpu.async.token arguments

// REGION: %[[COPIED:.*]] = gpu.memcpy async
// REGION-NEXT: %[[DONE:.*]] = kernel.enqueue async [%[[COPIED]]] {
// REGION: gpu.wait [%[[DONE]]]

//--- plain.mlir
func.func @negate(%stream: !gpu.async.token, %x: memref<?x8xf32>) {
  kernel.activation ins(%x : memref<?x8xf32>) outs(%x : memref<?x8xf32>) body {
  ^bb0(%value: f32):
    %0 = arith.negf %value : f32
    kernel.yield %0 : f32
  }
  return
}

//--- region.mlir
func.func @square(%host: memref<8x8xf16>, %x: memref<8x8xf16>, %y: memref<8x8xf16>) {
  gpu.memcpy %x, %host : memref<8x8xf16>, memref<8x8xf16>
  kernel.enqueue {
    kernel.gemm ins(%x, %x : memref<8x8xf16>, memref<8x8xf16>) outs(%y : memref<8x8xf16>)
  }
  return
}

//--- invalid.mlir
func.func @no_result(%ready: !gpu.async.token) {
  // expected-error @+1 {{has dependencies but gives no token}}
  kernel.enqueue [%ready] {}
  return
}

// -----

func.func @nested() {
  // expected-note @+1 {{the other is here}}
  kernel.enqueue {
    // expected-error @+1 {{is inside another}}
    kernel.enqueue {}
  }
  return
}
