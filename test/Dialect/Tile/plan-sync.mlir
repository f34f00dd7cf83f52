// RUN: kernel-opt %s --tile-plan-sync --tile-plan-sync | FileCheck %s

!half = !tile.shared<32x64xf16>

// One warp commits. Both blocks' eight consumer warps release the multicast
// pipe, and each slot gets 4096 bytes from each block and 4096 of its own.
// CHECK: tile.pipe 2 {commits = 1 : i64, releases = 16 : i64}
// CHECK: tile.pipe 2 {commits = 4 : i64, releases = 0 : i64}
// CHECK: tile.role attributes {barrier = 1
// CHECK: tile.role attributes {barrier = 3
// CHECK: tile.commit {{.*}} {bytes = 12288 : i64}
tile.kernel @counts attributes {target = "sm_90a", warps = 9, cluster = 2} {
^bb0(%map: !plan.tensor_map, %i: i32):
  %buffer = tile.alloc {swizzle = 128} : !half
  %operands = tile.pipe 2
  %turns = tile.pipe 2
  tile.role attributes {warps = 4, teams = 2} {
  ^bb0(%team: i32):
    tile.wait %operands[%i]
    tile.release %operands[%i]
    tile.commit %turns[%i] {solo}
  }
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.acquire %operands[%i]
    tile.tma_load %map[%i, %i] to %buffer, %operands[%i] {multicast} : !half
    tile.tma_load %map[%i, %i] to %buffer, %operands[%i] : !half
    tile.commit %operands[%i]
  }
}

// The warp arrives once, and so do each of its threads' copies.
// CHECK-LABEL: @awaited_copies
// CHECK: tile.pipe 2 {{.*}}{commits = 33 : i64
tile.kernel @awaited_copies attributes {target = "sm_90a", warps = 1} {
^bb0(%i: i32):
  %pipe = tile.pipe 2
  tile.commit %pipe[%i] {copies}
  tile.wait %pipe[%i]
}

// CHECK-LABEL: @no_mbarriers
// CHECK: tile.pipe 2{{$}}
tile.kernel @no_mbarriers attributes {target = "sm_80", warps = 4} {
^bb0(%i: i32):
  %pipe = tile.pipe 2
  tile.commit %pipe[%i]
  tile.wait %pipe[%i]
}

// Threads write and read this buffer, so each of them arrives.
// CHECK-LABEL: @every_thread
// CHECK: tile.pipe 1 {{.*}} {commits = 32 : i64, releases = 128 : i64}
tile.kernel @every_thread attributes {target = "sm_90a", warps = 5} {
^bb0(%i: i32):
  %buffer = tile.alloc : !tile.shared<1x1xi32>
  %pipe = tile.pipe 1 (%buffer : !tile.shared<1x1xi32>)
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
    tile.wait %pipe[%i]
    %value = tile.read %buffer : !tile.shared<1x1xi32> -> i32
    tile.release %pipe[%i]
  }
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.acquire %pipe[%i]
    tile.write %i, %buffer : i32, !tile.shared<1x1xi32>
    tile.commit %pipe[%i]
  }
}
