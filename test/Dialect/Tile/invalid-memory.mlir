// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{shared memory has rank 2 to 4, not 1}}
!type = !tile.shared<8xf32>

// -----

// expected-error @+1 {{shared memory cannot have shape [0, 8]}}
!type = !tile.shared<0x8xf32>

// -----

// expected-error @+1 {{shared memory holds numbers of 8 to 64 bits, not 'i1'}}
!type = !tile.shared<8x8xi1>

// -----

tile.kernel @swizzle attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has swizzle 16; give 0, 32, 64 or 128}}
  %0 = tile.alloc {swizzle = 16} : !tile.shared<8x64xf16>
}

// -----

tile.kernel @ragged_panel attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{with swizzle 128 needs rows in multiples of 8 and columns in multiples of 64}}
  %0 = tile.alloc {swizzle = 128} : !tile.shared<8x32xf16>
}

// -----

tile.kernel @offsets attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %all = tile.alloc : !tile.shared<8x8xf32>
  // expected-error @+1 {{needs 2 offsets}}
  %0 = tile.view %all[%n] : !tile.shared<8x8xf32> -> !tile.shared<8x8xf32>
}

// -----

tile.kernel @view_type attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %all = tile.alloc : !tile.shared<8x8xf32>
  // expected-error @+1 {{cannot change the element type or add dimensions}}
  %0 = tile.view %all[%n, %n] : !tile.shared<8x8xf32> -> !tile.shared<8x8xi32>
}

// -----

tile.kernel @view_range attributes {target = "sm_90a", warps = 4} {
  %zero = arith.constant 0 : i32
  %all = tile.alloc : !tile.shared<4x8xf32>
  // expected-error @+1 {{covers [0, 8) of dimension 0, whose extent is 4}}
  %0 = tile.view %all[%zero, %zero] {transposed} : !tile.shared<4x8xf32> -> !tile.shared<4x8xf32>
}

// -----

tile.kernel @early_peer attributes {target = "sm_80", warps = 4} {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %all = tile.alloc : !tile.shared<8x8xf32>
  // expected-error @+1 {{needs sm_90a}}
  %0 = tile.view %all[%zero, %zero] peer %n : !tile.shared<8x8xf32> -> !tile.shared<8x8xf32>
}

// -----

tile.kernel @write_to_peer attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %all = tile.alloc : !tile.shared<1x1xi32>
  %theirs = tile.view %all[%zero, %zero] peer %n : !tile.shared<1x1xi32> -> !tile.shared<1x1xi32>
  // expected-error @+1 {{cannot use a view of a peer}}
  tile.write %n, %theirs : i32, !tile.shared<1x1xi32>
}

// -----

func.func @foreign_memory(%memory: !tile.shared<1x1xi32>) {
  // expected-error @+1 {{needs shared memory that comes from tile.alloc}}
  %0 = tile.read %memory : !tile.shared<1x1xi32> -> i32
  return
}

// -----

tile.kernel @read_shape attributes {target = "sm_90a", warps = 4} {
  %all = tile.alloc : !tile.shared<8x8xf32>
  // expected-error @+1 {{cannot move 'tensor<8x4xf32>' to or from}}
  %0 = tile.read %all : !tile.shared<8x8xf32> -> tensor<8x4xf32>
}

// -----

tile.kernel @write_scalar attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %all = tile.alloc : !tile.shared<8x8xi32>
  // expected-error @+1 {{cannot move 'i32' to or from}}
  tile.write %n, %all : i32, !tile.shared<8x8xi32>
}

// -----

tile.kernel @bits attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  // expected-error @+1 {{cannot address i1; use i8}}
  %0 = tile.load %address : i64 -> i1
}

// -----

tile.kernel @strides attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  // expected-error @+1 {{needs 2 strides and bounds}}
  %0 = tile.load %address strides [%one] bounds [%n] : i64 -> tensor<8x8xf32>
}

// -----

tile.kernel @mask_shape attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %mask = arith.constant dense<0> : tensor<4x8xi1>
  %x = arith.constant dense<0.0> : tensor<8x8xf32>
  // expected-error @+1 {{cannot broadcast 'tensor<4x8xi1>' to [8, 8]}}
  tile.store %x, %address strides [%pitch, %one] bounds [%n, %n] if(%mask : tensor<4x8xi1>) : tensor<8x8xf32>, i64
}

// -----

tile.kernel @wide_atomic attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64, %n: i32):
  // expected-error @+1 {{needs a team of one warp, unless only tile.write uses its result}}
  %0 = tile.atomic_add %address, %n
  %1 = arith.addi %0, %n : i32
}

// -----

tile.kernel @early_copy attributes {target = "sm_75", warps = 4} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %to = tile.alloc : !tile.shared<8x8xf16>
  // expected-error @+1 {{needs a kernel for sm_80 or later}}
  tile.copy %address strides [%pitch, %one] bounds [%n, %n] to %to : !tile.shared<8x8xf16>
}

// -----

tile.kernel @unaligned_copy attributes {target = "sm_80", warps = 4} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %to = tile.alloc : !tile.shared<8x8xf16>
  // expected-error @+1 {{needs rows that are contiguous and start on 16 bytes, on both sides}}
  tile.copy %address strides [%pitch, %one] bounds [%n, %n] to %to : !tile.shared<8x8xf16>
}

// -----

tile.kernel @narrow_copy attributes {target = "sm_80", warps = 1} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %aligned = tile.multiple_of %address, 16 : i64
  %to = tile.alloc : !tile.shared<4x8xf16>
  // expected-error @+1 {{needs a layout in which each thread has runs of 16 bytes}}
  tile.copy %aligned strides [%pitch, %one] bounds [%n, %n] to %to
      {layout = #tile.layout<reg = [], lane = [(1, 8, 1), (0, 4, 1)], warp = []>} : !tile.shared<4x8xf16>
}

// -----

tile.kernel @coordinates attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32, %map: !plan.tensor_map):
  %from = tile.alloc {swizzle = 128} : !tile.shared<8x64xf16>
  // expected-error @+1 {{has 1 coordinates; give 2 to 5}}
  tile.tma_store %from to %map[%n] : !tile.shared<8x64xf16>
}

// -----

tile.kernel @plain_box attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32, %map: !plan.tensor_map):
  %to = tile.alloc : !tile.shared<8x64xf16>
  %pipe = tile.pipe 1
  // expected-error @+1 {{needs whole panels of a swizzled matrix}}
  tile.tma_load %map[%n, %n] to %to, %pipe[%n] : !tile.shared<8x64xf16>
}

// -----

tile.kernel @narrow_elements attributes {target = "sm_80", warps = 4} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  %pitch = arith.constant 64 : i64
  %to = tile.alloc : !tile.shared<8x8xf16>
  // expected-error @+1 {{with by_element needs strides, and elements of 4 bytes}}
  tile.copy %address strides [%pitch, %one] bounds [%n, %n] to %to {by_element} : !tile.shared<8x8xf16>
}

// -----

tile.kernel @one_index attributes {target = "sm_90a", warps = 4} {
^bb0(%i: i32):
  %buffer = tile.alloc : !tile.shared<8x8xf32>
  // expected-error @+1 {{needs 2 indices, or none}}
  %0 = tile.read %buffer[%i : i32] : !tile.shared<8x8xf32> -> f32
}

// -----

tile.kernel @indices_of_another_shape attributes {target = "sm_90a", warps = 4} {
^bb0(%i: i32):
  %buffer = tile.alloc : !tile.shared<8x8xf32>
  %j = tile.iota 0 : tensor<8xi32>
  // expected-error @+1 {{cannot broadcast 'tensor<8xi32>' to [16]}}
  %0 = tile.read %buffer[%i, %j : i32, tensor<8xi32>] : !tile.shared<8x8xf32> -> tensor<16xf32>
}

// -----

tile.kernel @early_prefetch attributes {target = "sm_89", warps = 1} {
^bb0(%address: i64, %bytes: i32):
  %runs = tile.broadcast %address : i64 -> tensor<32xi64>
  // expected-error @+1 {{needs sm_90a, and the target is sm_89}}
  tile.prefetch %runs, %bytes : tensor<32xi64>
}
