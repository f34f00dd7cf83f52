// RUN: kernel-opt %s --tile-allocate | FileCheck %s

!small = !tile.shared<8x8xf32>
!panel = !tile.shared<8x32xf32>

// CHECK-LABEL: @reuse attributes {shared_bytes = 1280
// CHECK: tile.alloc {offset = 1024 : i64} :
// CHECK: tile.alloc {offset = 0 : i64, swizzle = 128
// CHECK: tile.alloc {offset = 0 : i64} :
tile.kernel @reuse attributes {target = "sm_80", warps = 1} {
  %throughout = tile.alloc : !small
  %early = tile.alloc {swizzle = 128} : !panel
  %late = tile.alloc : !small
  %0 = tile.read %throughout : !small -> tensor<8x8xf32>
  %1 = tile.read %early : !panel -> tensor<8x32xf32>
  tile.write %0, %late : tensor<8x8xf32>, !small
  tile.write %0, %throughout : tensor<8x8xf32>, !small
}

// What a loop uses is live for all of its rounds.
// CHECK-LABEL: @loop attributes {shared_bytes = 512
tile.kernel @loop attributes {target = "sm_80", warps = 1} {
^bb0(%n: i32):
  %first = tile.alloc : !small
  %second = tile.alloc : !small
  scf.for %i = %n to %n step %n : i32 {
    %0 = tile.read %first : !small -> tensor<8x8xf32>
    %1 = tile.read %second : !small -> tensor<8x8xf32>
  }
}

// Each team has a copy, roles run together, and a slot has two 8-byte barriers.
// CHECK-LABEL: @roles attributes {shared_bytes = 816
// CHECK: tile.pipe 3 {offset = 768
// CHECK: tile.alloc {offset = 0
// CHECK: tile.alloc {offset = 512
tile.kernel @roles attributes {target = "sm_90a", warps = 3} {
  %pipe = tile.pipe 3
  tile.role attributes {warps = 1, teams = 2} {
  ^bb0(%team: i32):
    %own = tile.alloc : !small
    %0 = tile.read %own : !small -> tensor<8x8xf32>
  }
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    %own = tile.alloc : !small
    %0 = tile.read %own : !small -> tensor<8x8xf32>
  }
}

// A TMA store may still be reading its source.
// CHECK-LABEL: @asynchronous attributes {shared_bytes = 1280
tile.kernel @asynchronous attributes {target = "sm_90a", warps = 1} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %source = tile.alloc {swizzle = 128} : !panel
  tile.tma_store %source to %map[%n, %n] : !panel
  %later = tile.alloc : !small
  %0 = tile.read %later : !small -> tensor<8x8xf32>
}
