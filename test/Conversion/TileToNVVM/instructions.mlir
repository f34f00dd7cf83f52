// Instructions follow from layouts, alignment and the target.

// RUN: kernel-opt %s --tile-infer-layouts --tile-allocate --tile-insert-fences --tile-plan-sync --tile-to-gpu -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=tile. --implicit-check-not='tensor<' < %t.mlir
// RUN: kernel-opt %t.mlir --tile-lower-math --tile-lower-scalars | FileCheck %s --check-prefix=SCALARS \
// RUN:   --implicit-check-not=arith. --implicit-check-not=math. --implicit-check-not=scf.

!a = tensor<16x16xf16>
!s = !tile.shared<16x16xf16>

// CHECK-LABEL: gpu.module @ampere
// CHECK: llvm.func @ampere(%arg0: i64, %arg1: i32)
// CHECK-SAME: nvvm.reqntid = array<i32: 32, 1, 1>, plan.shared_bytes = 512
// CHECK: nvvm.cp.async.shared.global
// CHECK: nvvm.cp.async.commit.group
// CHECK: nvvm.cp.async.wait.group 0
// CHECK-DAG: nvvm.ldmatrix {{.*}}layout = #nvvm.mma_layout<row>, num = 4
// CHECK-DAG: nvvm.ldmatrix {{.*}}layout = #nvvm.mma_layout<col>, num = 4
// CHECK-COUNT-2: nvvm.mma.sync
// CHECK: nvvm.shfl.sync{{ +}}bfly
// CHECK: math.exp
// CHECK: st.global
// SCALARS-LABEL: gpu.module @ampere
// SCALARS: llvm.nvvm.ex2.approx.ftz
tile.kernel @ampere attributes {target = "sm_80", warps = 1} {
^bb0(%raw: i64, %rows: i32):
  %c0 = arith.constant 0 : i32
  %c16 = arith.constant 16 : i32
  %one = arith.constant 1 : i64
  %pitch = arith.constant 16 : i64
  %address = tile.multiple_of %raw, 16 : i64
  %stages = tile.alloc : !tile.shared<1x16x16xf16>
  %pipe = tile.pipe 1 (%stages : !tile.shared<1x16x16xf16>)
  %slot = tile.view %stages[%c0, %c0, %c0] : !tile.shared<1x16x16xf16> -> !s
  tile.copy %address strides [%pitch, %one] bounds [%rows, %c16] to %slot : !s
  tile.commit %pipe[%c0]
  tile.wait %pipe[%c0]
  %x = tile.read %slot : !s -> !a
  %zero = arith.constant dense<0.0> : tensor<16x16xf32>
  %square = tile.mma %x, %x, %zero : !a, !a, tensor<16x16xf32>
  %sums = tile.reduce %square add : tensor<16x16xf32> -> tensor<16x1xf32>
  %y = math.exp %sums : tensor<16x1xf32>
  tile.store %y, %address strides [%one, %one] bounds [%rows, %c16] : tensor<16x1xf32>, i64
}

// CHECK-LABEL: gpu.module @widths
// CHECK: ld.global{{.*}}.v4.b32
// CHECK-NOT: ld.global
// CHECK-COUNT-2: st.global.v2.b32
tile.kernel @widths attributes {target = "sm_75", warps = 1} {
^bb0(%raw: i64):
  %one = arith.constant 1 : i64
  %all = arith.constant 128 : i32
  %from = tile.multiple_of %raw, 16 : i64
  %to = tile.multiple_of %raw, 8 : i64
  %x = tile.load %from strides [%one] bounds [%all] : i64 -> tensor<128xf32>
  %y = tile.with_layout #tile.layout<reg = [(0, 4, 1)], lane = [(0, 32, 4)], warp = []> on %x : tensor<128xf32>
  tile.store %y, %to strides [%one] bounds [%all] : tensor<128xf32>, i64
}

!m = !tile.shared<64x64xf16>

// CHECK-LABEL: gpu.module @hopper
// CHECK: llvm.byval = !llvm.array<128 x i8>, nvvm.grid_constant
// CHECK: nvvm.mbarrier.init
// CHECK: nvvm.cp.async.bulk.prefetch
// CHECK: nvvm.griddepcontrol wait
// CHECK: nvvm.setmaxregister increase 232
// CHECK: mbarrier.try_wait.parity
// CHECK: nvvm.wgmma.fence.aligned
// CHECK-COUNT-4: wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16
// CHECK: nvvm.wgmma.wait.group.sync.aligned 0
// CHECK: nvvm.stmatrix
// CHECK: nvvm.fence.proxy
// CHECK: nvvm.cp.async.bulk.tensor.global.shared.cta
// CHECK: nvvm.setmaxregister decrease 40
// CHECK: nvvm.cp.async.bulk.tensor.shared.cluster.global
// CHECK: nvvm.mbarrier.arrive.expect_tx
tile.kernel @hopper attributes {target = "sm_90a", warps = 12} {
^bb0(%map: !plan.tensor_map, %weights: i64, %bytes: i32):
  %c0 = arith.constant 0 : i32
  %stages = tile.alloc {swizzle = 128} : !tile.shared<1x64x64xf16>
  %pipe = tile.pipe 1 (%stages : !tile.shared<1x64x64xf16>)
  %slot = tile.view %stages[%c0, %c0, %c0] : !tile.shared<1x64x64xf16> -> !m
  %runs = tile.broadcast %weights : i64 -> tensor<1xi64>
  tile.prefetch %runs, %bytes : tensor<1xi64>
  tile.await_prior_grid
  tile.role attributes {warps = 4, teams = 2, registers = 232} {
  ^bb0(%team: i32):
    tile.wait %pipe[%c0]
    %started = tile.wgmma %slot, %slot : !m, !m -> tensor<64x64xf32>
    %sum = tile.wgmma_wait 0 (%started : tensor<64x64xf32>)
    %narrow = arith.truncf %sum : tensor<64x64xf32> to tensor<64x64xf16>
    %staging = tile.alloc {swizzle = 128} : !m
    tile.write %narrow, %staging : tensor<64x64xf16>, !m
    tile.tma_store %staging to %map[%team, %c0] : !m
  }
  tile.role attributes {warps = 1, registers = 40} {
  ^bb0(%team: i32):
    tile.tma_load %map[%c0, %c0] to %slot, %pipe[%c0] : !m
    tile.commit %pipe[%c0]
  }
}
