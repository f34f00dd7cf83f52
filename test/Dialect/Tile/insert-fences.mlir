// RUN: kernel-opt %s --tile-allocate --tile-insert-fences -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=barrier --implicit-check-not=_fence --implicit-check-not=store_wait < %t.mlir
// A second run adds nothing.
// RUN: kernel-opt %t.mlir --tile-insert-fences | diff - %t.mlir
// RUN: not kernel-opt %s --tile-insert-fences 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: has no offset; run tile-allocate first

!t = tensor<8x32xf32>
!s = !tile.shared<8x32xf32>
!pair = !tile.shared<2x8x32xf32>

// CHECK-LABEL: @hazards
// CHECK: tile.write
// CHECK-NEXT: tile.write
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.read
// CHECK-NEXT: tile.read
// CHECK-NEXT: tile.write
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.write
tile.kernel @hazards attributes {target = "sm_80", warps = 4} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = arith.constant dense<1.0> : !t
  %both = tile.alloc : !pair
  %first = tile.view %both[%c0, %c0, %c0] : !pair -> !s
  %second = tile.view %both[%c1, %c0, %c0] : !pair -> !s
  tile.write %x, %first : !t, !s
  tile.write %x, %second : !t, !s
  %0 = tile.read %first : !s -> !t
  %1 = tile.read %first : !s -> !t
  tile.write %x, %second : !t, !s
  tile.write %x, %first : !t, !s
}

// One round's read precedes the next round's write.
// CHECK-LABEL: @loop
// CHECK: scf.for
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.write
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.read
tile.kernel @loop attributes {target = "sm_80", warps = 4} {
^bb0(%n: i32):
  %x = arith.constant dense<1.0> : !t
  %buffer = tile.alloc : !s
  scf.for %i = %n to %n step %n : i32 {
    tile.write %x, %buffer : !t, !s
    %0 = tile.read %buffer : !s -> !t
  }
}

// CHECK-LABEL: @tma_stores
// CHECK: tile.write
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.tma_store
// CHECK-NEXT: tile.tma_store_wait
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.write
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.tma_store
// CHECK-NEXT: tile.tma_store_wait
tile.kernel @tma_stores attributes {target = "sm_90a", warps = 4} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %x = arith.constant dense<1.0> : !t
  %buffer = tile.alloc {swizzle = 128} : !s
  tile.write %x, %buffer : !t, !s
  tile.tma_store %buffer to %map[%n, %n] : !s
  tile.write %x, %buffer : !t, !s
  tile.tma_store %buffer to %map[%n, %n] : !s
}

// Below sm_90a, each thread waits only for its own copies.
// CHECK-LABEL: @early_pipe
// CHECK: tile.wait
// CHECK-NEXT: tile.barrier
tile.kernel @early_pipe attributes {target = "sm_80", warps = 4} {
^bb0(%n: i32):
  %pipe = tile.pipe 2
  tile.commit %pipe[%n]
  tile.wait %pipe[%n]
}

// Peers must see a pipe set up, and a block must outlast their use of it.
// CHECK-LABEL: @cluster
// CHECK: tile.pipe
// CHECK-NEXT: tile.cluster_barrier {relaxed}
// CHECK: tile.commit
// CHECK-NEXT: tile.cluster_barrier {relaxed}
tile.kernel @cluster attributes {target = "sm_90a", warps = 1, cluster = 2} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %buffer = tile.alloc {swizzle = 128} : !s
  %pipe = tile.pipe 1
  tile.tma_load %map[%n, %n] to %buffer, %pipe[%n] {multicast} : !s
  tile.commit %pipe[%n]
}

// `second` takes the bytes of the second team's copy of `own`.
// CHECK-LABEL: @after_roles
// CHECK: tile.barrier
// CHECK-NEXT: tile.write
// CHECK-NEXT: tile.write
tile.kernel @after_roles attributes {target = "sm_90a", warps = 2} {
  tile.role attributes {warps = 1, teams = 2} {
  ^bb0(%team: i32):
    %own = tile.alloc : !s
    %0 = tile.read %own : !s -> !t
  }
  %x = arith.constant dense<1.0> : !t
  %first = tile.alloc : !s
  %second = tile.alloc : !s
  tile.write %x, %second : !t, !s
  tile.write %x, %first : !t, !s
  // CHECK-NEXT: tile.barrier
  %0 = tile.read %second : !s -> !t
}
