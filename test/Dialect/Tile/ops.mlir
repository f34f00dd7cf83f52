// RUN: kernel-opt %s | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --mlir-print-op-generic | kernel-opt --emit-bytecode | kernel-opt | FileCheck %s

// CHECK: #[[ROWS:.*]] = #tile.layout<reg = [(1, 4, 1)], lane = [(1, 8, 4), (0, 4, 1)], warp = []>
#rows = #tile.layout<reg = [(1, 4, 1)], lane = [(1, 8, 4), (0, 4, 1)], warp = []>
!t = tensor<4x32xi32>

// CHECK-LABEL: tile.kernel @shapes attributes {blocks = 2 : i64, target = "sm_75", warps = 1 : i64}
tile.kernel @shapes attributes {target = "sm_75", warps = 1, blocks = 2} {
  // CHECK: tile.block_id 2
  // CHECK: tile.multiple_of %{{.*}}, 8 : i32
  // CHECK: tile.broadcast %{{.*}} : i32 -> tensor<4x32xi32>
  %z = tile.block_id 2
  %aligned = tile.multiple_of %z, 8 : i32
  %all = tile.broadcast %aligned : i32 -> !t
  // CHECK: tile.iota 1 : tensor<4x32xi32>
  // CHECK: tile.slice %{{.*}} [0, 16] : tensor<4x32xi32> -> tensor<4x16xi32>
  // CHECK: tile.concat %{{.*}} along 0 : tensor<4x16xi32>, tensor<4x16xi32> -> tensor<8x16xi32>
  // CHECK: tile.transpose %{{.*}} [1, 0] : tensor<8x16xi32> -> tensor<16x8xi32>
  // CHECK: tile.reshape %{{.*}} : tensor<16x8xi32> -> tensor<128xi32>
  %columns = tile.iota 1 : !t
  %half = tile.slice %columns [0, 16] : !t -> tensor<4x16xi32>
  %both = tile.concat %half, %half along 0 : tensor<4x16xi32>, tensor<4x16xi32> -> tensor<8x16xi32>
  %turned = tile.transpose %both [1, 0] : tensor<8x16xi32> -> tensor<16x8xi32>
  %flat = tile.reshape %turned : tensor<16x8xi32> -> tensor<128xi32>
  // CHECK: tile.convert %{{.*}} : tensor<4x32xi32> -> tensor<4x32xi32, #[[ROWS]]>
  // CHECK: tile.with_layout #[[ROWS]] on
  // CHECK: tile.reduce %{{.*}} max : tensor<4x32xi32> -> tensor<4x1xi32>
  // CHECK: tile.scan %{{.*}} add along 1
  %laid = tile.convert %all : !t -> tensor<4x32xi32, #rows>
  %hinted = tile.with_layout #rows on %all : !t
  %largest = tile.reduce %hinted max : !t -> tensor<4x1xi32>
  %running = tile.scan %hinted add along 1 : !t -> !t
}

// CHECK-LABEL: tile.kernel @memory
tile.kernel @memory attributes {target = "sm_80", warps = 1} {
^bb0(%raw: i64, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %address = tile.multiple_of %raw, 16 : i64
  %wanted = arith.cmpi sgt, %n, %zero : i32
  // CHECK: tile.load %{{.*}} strides[{{.*}}] bounds[%arg1, %arg1] if(%{{.*}} : i1) {overread} : i64 -> tensor<16x16xf16>
  // CHECK: tile.load %{{.*}} : i64 -> f32
  // CHECK: tile.prefetch %{{.*}} : tensor<32xi64>
  // CHECK: tile.atomic_add %{{.*}}, %arg1
  %x = tile.load %address strides [%pitch, %one] bounds [%n, %n] if(%wanted : i1) {overread} : i64 -> tensor<16x16xf16>
  %scalar = tile.load %address : i64 -> f32
  %lines = tile.broadcast %address : i64 -> tensor<32xi64>
  tile.prefetch %lines : tensor<32xi64>
  %ticket = tile.atomic_add %address, %n
  // CHECK: tile.alloc {swizzle = 32 : i64} : !tile.shared<2x16x16xf16>
  // CHECK: tile.view %{{.*}}[%arg1, {{.*}}] : !tile.shared<2x16x16xf16> -> !tile.shared<16x16xf16>
  // CHECK: tile.copy %{{.*}} strides[{{.*}}] bounds[{{.*}}] to
  // CHECK: tile.write %{{.*}} : tensor<16x16xf16>, !tile.shared<16x16xf16>
  // CHECK: tile.barrier
  // CHECK: tile.read %{{.*}} : !tile.shared<16x16xf16> -> tensor<16x16xf16>
  %buffer = tile.alloc {swizzle = 32} : !tile.shared<2x16x16xf16>
  %view = tile.view %buffer[%n, %zero, %zero] : !tile.shared<2x16x16xf16> -> !tile.shared<16x16xf16>
  tile.copy %address strides [%pitch, %one] bounds [%n, %n] to %view : !tile.shared<16x16xf16>
  tile.write %x, %view : tensor<16x16xf16>, !tile.shared<16x16xf16>
  tile.barrier
  %y = tile.read %view : !tile.shared<16x16xf16> -> tensor<16x16xf16>
  // CHECK: tile.mma %{{.*}} : tensor<16x16xf16>, tensor<16x16xf16>, tensor<16x16xf32>
  // CHECK: tile.store %{{.*}} : tensor<16x16xf32>, i64
  %start = tile.broadcast %scalar : f32 -> tensor<16x16xf32>
  %sum = tile.mma %x, %y, %start : tensor<16x16xf16>, tensor<16x16xf16>, tensor<16x16xf32>
  tile.store %sum, %address strides [%pitch, %one] bounds [%n, %n] : tensor<16x16xf32>, i64
}

!matrix = !tile.shared<64x64xbf16>

// CHECK-LABEL: tile.kernel @hopper attributes {cluster = 2 : i64
tile.kernel @hopper attributes {target = "sm_90a", warps = 8, cluster = 2} {
^bb0(%map: !plan.tensor_map, %i: i32, %keep_flag: i32):
  %zero = arith.constant 0 : i32
  // CHECK: %[[PIPE:.*]] = tile.pipe 2 (%{{.*}} : !tile.shared<2x64x64xbf16>)
  // CHECK: tile.view %{{.*}}] peer %arg1 {transposed}
  // CHECK: tile.cluster_barrier {relaxed}
  // CHECK: tile.await_prior_grid
  // CHECK: tile.allow_next_grid
  %stages = tile.alloc {swizzle = 128} : !tile.shared<2x64x64xbf16>
  %pipe = tile.pipe 2 (%stages : !tile.shared<2x64x64xbf16>)
  %slot = tile.view %stages[%i, %zero, %zero] : !tile.shared<2x64x64xbf16> -> !matrix
  %theirs = tile.view %slot[%zero, %zero] peer %i {transposed} : !matrix -> !matrix
  tile.cluster_barrier {relaxed}
  tile.await_prior_grid
  tile.allow_next_grid
  // CHECK: tile.role attributes {registers = 232 : i64, warps = 4 : i64}
  // CHECK: tile.wait %[[PIPE]][%arg1]
  // CHECK: %[[FIRST:.*]] = tile.wgmma %{{.*}} : !tile.shared<64x64xbf16>, !tile.shared<64x64xbf16> -> tensor<64x64xf32>
  // CHECK: tile.wgmma %{{.*}}, %[[FIRST]] keep %
  // CHECK: tile.wgmma_wait 0 (%{{.*}} : tensor<64x64xf32>)
  // CHECK: tile.proxy_fence
  // CHECK: tile.tma_store %{{.*}} to %arg0[%arg1, %arg1]
  // CHECK: tile.tma_store_wait {pending = 1 : i64}
  // CHECK: tile.release %[[PIPE]][%arg1] {solo}
  tile.role attributes {warps = 4, registers = 232} {
  ^bb0(%team: i32):
    %keep = arith.cmpi ne, %keep_flag, %zero : i32
    tile.wait %pipe[%i]
    %first = tile.wgmma %slot, %slot : !matrix, !matrix -> tensor<64x64xf32>
    %second = tile.wgmma %slot, %slot, %first keep %keep : !matrix, !matrix -> tensor<64x64xf32>
    %done = tile.wgmma_wait 0 (%second : tensor<64x64xf32>)
    tile.proxy_fence
    tile.tma_store %slot to %map[%i, %i] : !matrix
    tile.tma_store_wait {pending = 1}
    tile.release %pipe[%i] {solo}
  }
  // CHECK: tile.acquire %[[PIPE]][%arg1]
  // CHECK: tile.tma_load %arg0[%arg1, %arg1] to %{{.*}}, %[[PIPE]][%arg1] {multicast}
  // CHECK: tile.commit %[[PIPE]][%arg1]
  tile.role attributes {warps = 1, registers = 40} {
  ^bb0(%team: i32):
    tile.acquire %pipe[%i]
    tile.tma_load %map[%i, %i] to %slot, %pipe[%i] {multicast} : !matrix
    tile.commit %pipe[%i]
  }
}
