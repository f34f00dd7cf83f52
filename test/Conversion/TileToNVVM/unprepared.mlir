// RUN: kernel-opt %s --split-input-file --verify-diagnostics --tile-to-gpu

tile.kernel @layout attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has no layout; run tile-infer-layouts first}}
  %0 = tile.iota 0 : tensor<32xi32>
}

// -----

tile.kernel @convert attributes {target = "sm_90a", warps = 2} {
  %x = tile.iota 0 : tensor<64xi32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = [(0, 2, 32)]>>
  // expected-error @+1 {{needs shared memory; run tile-infer-layouts first}}
  %y = tile.convert %x : tensor<64xi32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = [(0, 2, 32)]>>
      -> tensor<64xi32, #tile.layout<reg = [], lane = [(0, 32, 2)], warp = [(0, 2, 1)]>>
}

// -----

tile.kernel @offset attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has no offset; run tile-allocate first}}
  %0 = tile.alloc : !tile.shared<8x8xf32>
}

// -----

tile.kernel @counts attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has no arrival counts; run tile-plan-sync first}}
  %0 = tile.pipe 2 {offset = 0}
}

// -----

tile.kernel @barrier attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has no barrier; run tile-plan-sync first}}
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
  }
}

// -----

tile.kernel @atomic attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  // expected-error @+1 {{has a result that only one thread would get; run tile-infer-layouts first}}
  %0 = tile.atomic load relaxed gpu %address : i64 -> i64
  tile.store %0, %address : i64, i64
}
