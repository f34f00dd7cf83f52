// 64 blocks add to one address with no order between them. One block may.

// RUN: not kernel-run %s --backend=simulator --target=sm_90a --input arg0=0 2>&1 | FileCheck %s
// CHECK: global-memory race in kernel 'k', block (1, 0, 0), thread 0
// CHECK-NEXT: global-race.mlir:[[@LINE+10]]:10: PTX line {{.*}} ld.global
// CHECK-NEXT: reads byte 0 of 'arg0', but nothing orders it after the write by block (0, 0, 0), thread 0
// CHECK-NEXT: global-race.mlir:[[@LINE+11]]:3: PTX line {{.*}} st.global

// RUN: sed 's/constant 64/constant 1/' %s | kernel-run - --backend=simulator --target=sm_90a --input arg0=41 --output arg0=- \
// RUN:   | FileCheck %s --check-prefix=ALONE
// ALONE: 42

tile.kernel @k attributes {target = "sm_90a", warps = 1} {
^bb0(%y: i64):
  %old = tile.load %y : i64 -> f32
  %one = arith.constant 1.0 : f32
  %new = arith.addf %old, %one : f32
  tile.store %new, %y : f32, i64
}
func.func @main(%y: memref<1xf32>) {
  %one = arith.constant 1 : i64
  %many = arith.constant 64 : i64
  %to = plan.address %y : memref<1xf32>
  plan.launch @k grid(%many, %one, %one) (%to : i64)
  return
}
