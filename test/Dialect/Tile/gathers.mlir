// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tile-infer-layouts --mlir-print-local-scope | FileCheck %s
// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tile-to-nvvm | FileCheck %s --check-prefix=WIDTH

!index = tensor<256xi32>
!address = tensor<256xi64>
!data = tensor<256xi8>

// Each access is as wide as its addresses and its mask allow.
// WIDTH-LABEL: @widths
tile.kernel @widths attributes {target = "sm_80", warps = 1} {
^bb0(%base: i64, %n: i32):
  %aligned = tile.multiple_of %base, 16 : i64
  %fours = tile.multiple_of %n, 4 : i32
  %zero = arith.constant dense<0> : !data
  %i = tile.iota 0 : !index
  %wide = arith.extsi %i : !index to !address
  %bases = tile.broadcast %aligned : i64 -> !address
  %at = arith.addi %bases, %wide : !address
  // WIDTH: st.global.v2.b32
  tile.store %zero, %at : !data, !address

  %limit = tile.broadcast %fours : i32 -> !index
  %below = arith.cmpi slt, %i, %limit : !index
  // WIDTH-COUNT-2: st.global.b32
  tile.store %zero, %at if (%below : tensor<256xi1>) : !data, !address
  %upTo = arith.cmpi sle, %i, %limit : !index
  // WIDTH-COUNT-8: st.global.b8
  tile.store %zero, %at if (%upTo : tensor<256xi1>) : !data, !address

  %promised = arith.remsi %i, %limit {tile.non_negative} : !index
  %0 = arith.extsi %promised : !index to !address
  %1 = arith.addi %bases, %0 : !address
  // WIDTH-COUNT-2: st.global.b32
  tile.store %zero, %1 : !data, !address
  %signed = arith.remsi %i, %limit : !index
  %2 = arith.extsi %signed : !index to !address
  %3 = arith.addi %bases, %2 : !address
  // WIDTH-COUNT-8: st.global.b8
  tile.store %zero, %3 : !data, !address

  // The second iteration is aligned only to 2.
  %two = arith.constant dense<2> : !address
  %last = scf.for %k = %n to %fours step %n iter_args(%moving = %at) -> !address : i32 {
    // WIDTH-COUNT-4: st.global.b16
    tile.store %zero, %moving : !data, !address
    %next = arith.addi %moving, %two : !address
    scf.yield %next : !address
  }
}

// -----

!row = tensor<2048xf32>
!address = tensor<2048xi64>

// The row is loaded once, and only each warp's total goes through shared memory.
// CHECK-LABEL: @across_warps
// CHECK: tile.load
// CHECK-NOT: tile.load
// CHECK: tile.reduce {{.*}} -> tensor<1x1x4x1xf32
// CHECK: tile.alloc : !tile.shared<1x4xf32>
// CHECK: tile.reduce {{.*}} -> tensor<1x1xf32
// CHECK: tile.element
// CHECK-NOT: tile.alloc
// CHECK: tile.store
tile.kernel @across_warps attributes {target = "sm_80", warps = 4} {
^bb0(%base: i64):
  %aligned = tile.multiple_of %base, 16 : i64
  %four = arith.constant dense<4> : !address
  %i = tile.iota 0 : tensor<2048xi32>
  %wide = arith.extsi %i : tensor<2048xi32> to !address
  %offsets = arith.muli %wide, %four : !address
  %bases = tile.broadcast %aligned : i64 -> !address
  %at = arith.addi %bases, %offsets : !address
  %x = tile.load %at : !address -> !row
  // expected-remark @+1 {{goes through shared memory}}
  %sum = tile.reduce %x add : !row -> tensor<1xf32>
  %total = tile.element %sum : tensor<1xf32> -> f32
  %all = tile.broadcast %total : f32 -> !row
  %y = arith.divf %x, %all : !row
  tile.store %y, %at : !row, !address
}

// -----

tile.kernel @element attributes {target = "sm_80", warps = 1} {
  %i = tile.iota 0 : tensor<2xi32>
  // expected-error @+1 {{cannot turn 'tensor<2xi32>' into 'i32'}}
  %first = tile.element %i : tensor<2xi32> -> i32
}

// -----

tile.kernel @no_async_copy attributes {target = "sm_75", warps = 1} {
  // expected-error @+1 {{needs a kernel for sm_80 or later}}
  tile.copy_wait 0
}

// -----

tile.kernel @narrow_rows attributes {target = "sm_80", warps = 1} {
  %at = arith.constant dense<0> : tensor<8x4xi64>
  %buffer = tile.alloc : !tile.shared<8x4xf16>
  // expected-error @+1 {{needs rows that are contiguous and start on 16 bytes}}
  tile.copy %at : tensor<8x4xi64> to %buffer : !tile.shared<8x4xf16>
}

// -----

tile.kernel @strided_and_masked attributes {target = "sm_80", warps = 1} {
^bb0(%base: i64, %n: i32):
  %true = arith.constant true
  %buffer = tile.alloc : !tile.shared<8x8xf16>
  // expected-error @+1 {{takes either strides and bounds, or tiles of addresses and masks}}
  tile.copy %base strides [%base, %base] bounds [%n, %n] if (%true : i1) to %buffer : !tile.shared<8x8xf16>
}

// -----

tile.kernel @registers_left_open attributes {target = "sm_90a", warps = 4, blocks = 0} {
  // expected-error @+1 {{has `registers`, so the kernel's `blocks` cannot be 0}}
  tile.role attributes {warps = 4, registers = 40} {
  ^bb0(%team: i32):
  }
}
