// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tile-to-nvvm

tile.kernel @dense_constant attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64, %n: i32):
  %one = arith.constant 1 : i64
  // expected-error @+1 {{must be a splat in a tile.kernel}}
  %x = arith.constant dense<[1, 2]> : tensor<2xi32>
  tile.store %x, %address strides [%one] bounds [%n] : tensor<2xi32>, i64
}

// -----

tile.kernel @two_results attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  // expected-error @+1 {{has several results, which a tile.kernel cannot lower}}
  %0:2 = arith.mului_extended %n, %n : i32
}

// -----

// expected-error @+1 {{the kernel needs 66560 bytes of shared memory; sm_75 has 65536}}
tile.kernel @too_much_memory attributes {target = "sm_75", warps = 4} {
^bb0(%n: i32):
  // expected-note @+1 {{the largest allocation takes 66560}}
  %all = tile.alloc : !tile.shared<65x256xi32>
  %one_element = tile.view %all[%n, %n] : !tile.shared<65x256xi32> -> !tile.shared<1x1xi32>
  tile.write %n, %one_element : i32, !tile.shared<1x1xi32>
}

// -----

tile.kernel @no_commit attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %pipe = tile.pipe 2
  // expected-error @+1 {{would wait for ever: nothing commits its pipe}}
  tile.wait %pipe[%n]
}

// -----

tile.kernel @no_release attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %pipe = tile.pipe 2
  // expected-error @+1 {{would wait for ever: nothing releases its pipe}}
  tile.acquire %pipe[%n]
}

// -----

tile.kernel @solo attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %pipe = tile.pipe 2
  // expected-error @+1 {{disagrees about `solo` with another in its role}}
  tile.commit %pipe[%n]
  // expected-note @+1 {{the other is here}}
  tile.commit %pipe[%n] {solo}
}

// -----

tile.kernel @uncommitted_load attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32, %map: !plan.tensor_map):
  %to = tile.alloc {swizzle = 128} : !tile.shared<8x64xf16>
  %pipe = tile.pipe 1
  // expected-error @+1 {{needs a tile.commit of its pipe later in the same block}}
  tile.tma_load %map[%n, %n] to %to, %pipe[%n] : !tile.shared<8x64xf16>
}

// -----

tile.kernel @barriers attributes {target = "sm_90a", warps = 32} {
  // expected-error @+1 {{brings the kernel to 17 barriers; a block has 16}}
  tile.role attributes {warps = 2, teams = 16} {
  ^bb0(%team: i32):
    tile.barrier
  }
}

// -----

tile.kernel @split_warpgroup attributes {target = "sm_90a", warps = 8} {
  %a = tile.alloc {swizzle = 128} : !tile.shared<64x64xf16>
  tile.role attributes {warps = 1} {
  ^bb0(%team: i32):
    tile.barrier
  }
  // expected-error @+1 {{uses wgmma but starts at warp 1, inside a warpgroup}}
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
    %0 = tile.wgmma %a, %a : !tile.shared<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
  }
}

// -----

tile.kernel @fp8_arithmetic attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  %x = tile.load %address : i64 -> f8E4M3FN
  // expected-error @+1 {{cannot compute on e4m3; extend it first}}
  %y = arith.addf %x, %x : f8E4M3FN
  tile.store %y, %address : f8E4M3FN, i64
}

// -----

tile.kernel @remainder attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  %x = tile.load %address : i64 -> f32
  // expected-error @+1 {{on 'f32' has no lowering for the GPU}}
  %y = arith.remf %x, %x : f32
  tile.store %y, %address : f32, i64
}
