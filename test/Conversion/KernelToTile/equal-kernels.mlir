// Ops that come to equal kernels share one. A kernel that differs in a constant is kept.

// RUN: kernel-opt %s --kernel-configure=target=sm_80 --kernel-to-tile=target=sm_80 | FileCheck %s
// RUN: kernel-run %s --backend=simulator --target=sm_90a --check

// CHECK: plan.launch @[[DOUBLE:[a-z0-9_]+]]
// CHECK: plan.launch @[[TRIPLE:[a-z0-9_]+]]
// CHECK: plan.launch @[[DOUBLE]] grid
// CHECK: tile.kernel @[[DOUBLE]] attributes
// CHECK: tile.kernel @[[TRIPLE]] attributes
// CHECK-NOT: tile.kernel

!rows = memref<8x64xf32>

func.func @layers(%x: !rows, %y: !rows, %z: !rows, %w: !rows) {
  kernel.rows ins(%x : !rows) outs(%y : !rows) body {
  ^bb0(%value: f32):
    %factor = arith.constant 2.0 : f32
    %product = arith.mulf %value, %factor : f32
    kernel.results %product : f32
  }
  kernel.rows ins(%y : !rows) outs(%z : !rows) body {
  ^bb0(%value: f32):
    %factor = arith.constant 3.0 : f32
    %product = arith.mulf %value, %factor : f32
    kernel.results %product : f32
  }
  kernel.rows ins(%z : !rows) outs(%w : !rows) body {
  ^bb0(%value: f32):
    %factor = arith.constant 2.0 : f32
    %product = arith.mulf %value, %factor : f32
    kernel.results %product : f32
  }
  return
}
