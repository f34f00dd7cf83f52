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
// CHECK-NEXT: tile.cluster_barrier{{$}}
tile.kernel @cluster attributes {target = "sm_90a", warps = 1, cluster = 2} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %buffer = tile.alloc {swizzle = 128} : !s
  %pipe = tile.pipe 1
  tile.tma_load %map[%n, %n] to %buffer, %pipe[%n] {multicast} : !s
  tile.commit %pipe[%n]
}

// A producer that drains its pipe has seen the last of its peers.
// CHECK-LABEL: @drained
// CHECK: tile.cluster_barrier {relaxed}
// CHECK: tile.drain
// CHECK-NEXT: }
tile.kernel @drained attributes {target = "sm_90a", warps = 1, cluster = 2} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %buffer = tile.alloc {swizzle = 128} : !s
  %pipe = tile.pipe 1
  tile.tma_load %map[%n, %n] to %buffer, %pipe[%n] {multicast} : !s
  tile.commit %pipe[%n]
  tile.drain %pipe[%n]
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

// The role that writes a slot fences. The one that stores it holds it until TMA has read it.
// CHECK-LABEL: @storing_role
// CHECK: tile.pipe
// CHECK-NEXT: tile.barrier
// CHECK: tile.write
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.commit
// CHECK: tile.wait
// CHECK-NEXT: tile.tma_store
// CHECK-NEXT: tile.tma_store_wait
// CHECK-NEXT: tile.release
tile.kernel @storing_role attributes {target = "sm_90a", warps = 2} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %c0 = arith.constant 0 : i32
  %slots = tile.alloc {swizzle = 128} : !pair
  %pipe = tile.pipe 2 (%slots : !pair)
  %slot = tile.view %slots[%n, %c0, %c0] : !pair -> !s
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    %x = arith.constant dense<1.0> : !t
    tile.acquire %pipe[%n]
    tile.write %x, %slot : !t, !s
    tile.commit %pipe[%n]
  }
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.wait %pipe[%n]
    tile.tma_store %slot to %map[%n, %n] : !s
    tile.release %pipe[%n]
  }
}

// A block must outlast its peers' reads, which a barrier after them ensures.
// CHECK-LABEL: @peer_read
// CHECK: tile.read
// CHECK-NEXT: tile.cluster_barrier{{$}}
tile.kernel @peer_read attributes {target = "sm_90a", warps = 1, cluster = 2} {
^bb0(%n: i32):
  %buffer = tile.alloc : !s
  %theirs = tile.view %buffer[%n, %n] peer %n : !s -> !s
  %0 = tile.read %theirs : !s -> !t
}

// CHECK-LABEL: @peer_read_then_barrier
// CHECK: tile.read
// CHECK-NEXT: tile.cluster_barrier{{$}}
// CHECK-NEXT: tile.block_id
tile.kernel @peer_read_then_barrier attributes {target = "sm_90a", warps = 1, cluster = 2} {
^bb0(%n: i32):
  %buffer = tile.alloc : !s
  %theirs = tile.view %buffer[%n, %n] peer %n : !s -> !s
  %0 = tile.read %theirs : !s -> !t
  tile.cluster_barrier
  %1 = tile.block_id 0
}

// A copy into an acquired slot cannot meet the reads of a slot still held.
// CHECK-LABEL: @copy_ahead
// CHECK: tile.read
// CHECK-NEXT: tile.acquire
// CHECK-NEXT: tile.copy
tile.kernel @copy_ahead attributes {target = "sm_80", warps = 4} {
^bb0(%address: i64, %held: i32, %next: i32):
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %c32 = arith.constant 32 : i32
  %pitch = arith.constant 32 : i64
  %one = arith.constant 1 : i64
  %from = tile.multiple_of %address, 16 : i64
  %slots = tile.alloc : !pair
  %pipe = tile.pipe 2 (%slots : !pair)
  %old = tile.view %slots[%held, %c0, %c0] : !pair -> !s
  %new = tile.view %slots[%next, %c0, %c0] : !pair -> !s
  %0 = tile.read %old : !s -> !t
  tile.acquire %pipe[%next]
  tile.copy %from strides [%pitch, %one] bounds [%c8, %c32] to %new : !s
}

// Reads need a fence before TMA refills their slot. The second role does not
// release the slot itself, so its fence comes when it tells the third.
// CHECK-LABEL: @refill_after_reads
// CHECK: tile.barrier
// CHECK: tile.read
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.commit
// CHECK: tile.read
// CHECK-NEXT: tile.release
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.release
tile.kernel @refill_after_reads attributes {target = "sm_90a", warps = 3} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %c0 = arith.constant 0 : i32
  %slots = tile.alloc {swizzle = 128} : !pair
  %slot = tile.view %slots[%n, %c0, %c0] : !pair -> !s
  %loads = tile.pipe 2 (%slots : !pair)
  %done = tile.pipe 2
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.acquire %loads[%n]
    tile.tma_load %map[%n, %n] to %slot, %loads[%n] : !s
    tile.commit %loads[%n]
  }
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.wait %loads[%n]
    tile.acquire %done[%n]
    %0 = tile.read %slot : !s -> !t
    tile.commit %done[%n]
  }
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.wait %done[%n]
    %0 = tile.read %slot : !s -> !t
    tile.release %done[%n]
    tile.release %loads[%n]
  }
}

// `slots` takes the bytes of `scratch`, which the team has read.
// CHECK-LABEL: @reuse_by_tma
// CHECK: tile.barrier
// CHECK: tile.read
// CHECK-NEXT: tile.proxy_fence
// CHECK-NEXT: tile.barrier
// CHECK-NEXT: tile.tma_load
tile.kernel @reuse_by_tma attributes {target = "sm_90a", warps = 4} {
^bb0(%map: !plan.tensor_map, %n: i32):
  %pipe = tile.pipe 1
  %scratch = tile.alloc {swizzle = 128} : !s
  %slots = tile.alloc {swizzle = 128} : !s
  %0 = tile.read %scratch : !s -> !t
  tile.tma_load %map[%n, %n] to %slots, %pipe[%n] : !s
  tile.commit %pipe[%n]
}
