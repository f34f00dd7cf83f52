// RUN: kernel-opt %s --tile-infer-layouts --tile-allocate --tile-insert-fences | FileCheck %s
// RUN: kernel-opt %s --tile-to-nvvm | FileCheck %s --check-prefix=LOWERED

// Three peers each send 256 sums, which follow the barrier's 16 bytes.
// CHECK: tile.kernel @sum {{.*}} shared_bytes = 3088
// CHECK: tile.cluster_barrier {relaxed}
// CHECK: tile.cluster_sum {{.*}} {offset = 0 : i64}
// CHECK-NOT: tile.cluster_barrier

// LOWERED: nvvm.mbarrier.init
// LOWERED: nvvm.cluster.wait
// LOWERED-COUNT-4: st.async{{.*}}.v2.f32
// LOWERED: mbarrier.try_wait.parity.acquire.cluster
tile.kernel @sum attributes {target = "sm_90a", warps = 4, cluster = 4} {
^bb0(%address: i64):
  %one = arith.constant 1 : i64
  %all = arith.constant 256 : i32
  %x = tile.load %address strides [%one] bounds [%all] : i64 -> tensor<256xf32>
  %sum = tile.cluster_sum %x, %x, %x, %x : tensor<256xf32>
  tile.store %sum, %address strides [%one] bounds [%all] : tensor<256xf32>, i64
}
