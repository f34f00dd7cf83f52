// RUN: kernel-opt %s --mlir-print-op-generic | kernel-opt --emit-bytecode | kernel-opt --tile-infer-layouts | FileCheck %s
// RUN: kernel-opt %s --tile-infer-layouts --tile-infer-layouts | FileCheck %s
// RUN: kernel-opt %s --tile-to-nvvm | FileCheck %s --check-prefix=PTX

// Every thread needs a scalar, and one thread has it.
// CHECK-LABEL: @ticket
// CHECK: %[[OLD:.*]] = tile.atomic add acq_rel gpu %arg0 (%arg1 : i32) : i64 -> i32
// CHECK: tile.write %[[OLD]]
// CHECK: %[[SHARED:.*]] = tile.read
// CHECK-NEXT: tile.atomic store release sys %arg0 (%[[SHARED]] : i32)
// CHECK-NOT: tile.alloc
// PTX-LABEL: @ticket
// PTX: atom.acq_rel.gpu.global.add.u32
// PTX: nvvm.barrier
// PTX: st.release.sys.global.b32
tile.kernel @ticket attributes {target = "sm_75", warps = 4} {
^bb0(%address: i64, %n: i32):
  %old = tile.atomic add acq_rel gpu %address (%n : i32) : i64 -> i32
  %none = tile.atomic store release sys %address (%old : i32) : i64 -> i32
}

// Each element is with one thread, and all of a thread's instructions share two fences.
// CHECK-LABEL: @elements
// CHECK-NOT: tile.alloc
// CHECK-COUNT-1: tile.atomic umax
// CHECK-NOT: tile.atomic
// PTX-LABEL: @elements
// PTX: fence.acq_rel.cta
// PTX-COUNT-2: atom.relaxed.cta.global.max.u64
// PTX: fence.acq_rel.cta
tile.kernel @elements attributes {target = "sm_80", warps = 1} {
^bb0(%base: i64):
  %at = tile.broadcast %base : i64 -> tensor<64xi64>
  %old = tile.atomic umax acq_rel cta %at (%at : tensor<64xi64>) : tensor<64xi64> -> tensor<64xi64>
  tile.store %old, %at : tensor<64xi64>, tensor<64xi64>
}
