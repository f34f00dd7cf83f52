// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tile-infer-layouts | FileCheck %s
// RUN: not kernel-opt %s --split-input-file --tile-infer-layouts=strict 2>&1 | FileCheck %s --check-prefix=STRICT

// Alignment decides how many neighbours a thread holds.
// CHECK-DAG: #[[WIDE:.*]] = #tile.layout<reg = [(0, 8, 1)], lane = [(0, 32, 8)], warp = []>
// CHECK-DAG: #[[NARROW:.*]] = #tile.layout<reg = [(0, 8, 32)], lane = [(0, 32, 1)], warp = []>
// CHECK-LABEL: @coalesced
// CHECK-DAG: tile.store {{.*}} tensor<256xf16, #[[WIDE]]>
// CHECK-DAG: tile.store {{.*}} tensor<256xf16, #[[NARROW]]>
tile.kernel @coalesced attributes {target = "sm_80", warps = 1} {
^bb0(%address: i64):
  %one = arith.constant 1 : i64
  %all = arith.constant 256 : i32
  %aligned = tile.multiple_of %address, 16 : i64
  %x = tile.load %aligned strides [%one] bounds [%all] : i64 -> tensor<256xf16>
  tile.store %x, %aligned strides [%one] bounds [%all] : tensor<256xf16>, i64
  tile.store %x, %address strides [%one] bounds [%all] : tensor<256xf16>, i64
}

// -----

!a = tensor<16x16xf16>
!c = tensor<16x16xf32>

// A loop takes its layout from the product inside it. The read is made once for
// each operand, and a sum becomes a left operand with no conversion.
// CHECK-DAG: #[[SUM:.*]] = #tile.layout<{{.*}} lane = [(1, 4, 2), (0, 8, 1)]
// CHECK-DAG: #[[RIGHT:.*]] = #tile.layout<{{.*}} lane = [(0, 4, 2), (1, 8, 1)]
// CHECK-LABEL: @products
// CHECK-DAG: tile.read {{.*}} #[[SUM]]>
// CHECK-DAG: tile.read {{.*}} #[[RIGHT]]>
// CHECK: scf.for {{.*}} -> (tensor<16x16xf32, #[[SUM]]>)
// CHECK-NOT: tile.convert
// CHECK: tile.write
tile.kernel @products attributes {target = "sm_80", warps = 1} {
^bb0(%n: i32):
  %buffer = tile.alloc : !tile.shared<16x16xf16>
  %x = tile.read %buffer : !tile.shared<16x16xf16> -> !a
  %zero = arith.constant dense<0.0> : !c
  %last = scf.for %i = %n to %n step %n iter_args(%sum = %zero) -> !c : i32 {
    %first = tile.mma %x, %x, %sum : !a, !a, !c
    %narrow = arith.truncf %first : !c to !a
    %second = tile.mma %narrow, %x, %zero : !a, !a, !c
    scf.yield %second : !c
  }
  %result = arith.truncf %last : !c to !a
  tile.write %result, %buffer : !a, !tile.shared<16x16xf16>
}

// -----

#plain = #tile.layout<reg = [], lane = [(0, 32, 1)], warp = [(0, 2, 32)]>
#lanes_swapped = #tile.layout<reg = [], lane = [(0, 2, 16), (0, 16, 1)], warp = [(0, 2, 32)]>
#warps_swapped = #tile.layout<reg = [], lane = [(0, 32, 2)], warp = [(0, 2, 1)]>

// CHECK-LABEL: @conversions
// CHECK: tile.convert
// CHECK: tile.alloc : !tile.shared<1x64xi32>
// CHECK: tile.write
// CHECK: tile.read
// CHECK-NOT: tile.with_layout
tile.kernel @conversions attributes {target = "sm_80", warps = 2} {
  %x = tile.iota 0 : tensor<64xi32>
  %0 = tile.with_layout #plain on %x : tensor<64xi32>
  %1 = tile.with_layout #lanes_swapped on %0 : tensor<64xi32>
  // STRICT: :[[@LINE+2]]:8: error: the change from
  // expected-remark @+1 {{goes through shared memory}}
  %2 = tile.with_layout #warps_swapped on %1 : tensor<64xi32>
}

// -----

// A `while` may pass on other tiles than it takes, and each keeps one layout.
// CHECK-LABEL: @while_of_tiles
// CHECK: scf.while {{.*}} : (tensor<32xi32, #{{.*}}>) -> tensor<32xi64, #{{.*}}>
// CHECK-NOT: tile.convert
tile.kernel @while_of_tiles attributes {target = "sm_90a", warps = 1} {
^bb0(%n: i32):
  %x = tile.iota 0 : tensor<32xi32>
  %goesOn = arith.trunci %n : i32 to i1
  %last = scf.while (%narrow = %x) : (tensor<32xi32>) -> tensor<32xi64> {
    %wide = arith.extsi %narrow : tensor<32xi32> to tensor<32xi64>
    scf.condition(%goesOn) %wide : tensor<32xi64>
  } do {
  ^bb0(%wide: tensor<32xi64>):
    %narrow = arith.trunci %wide : tensor<32xi64> to tensor<32xi32>
    scf.yield %narrow : tensor<32xi32>
  }
  tile.store %last, %last : tensor<32xi64>, tensor<32xi64>
}
