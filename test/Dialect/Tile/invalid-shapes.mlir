// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a digit needs a dimension below 4, a positive count}}
#layout = #tile.layout<reg = [(4, 2, 1)], lane = [(0, 32, 1)], warp = []>

// -----

// expected-error @+1 {{the lane digits count to 16, not 32}}
#layout = #tile.layout<reg = [], lane = [(0, 16, 1)], warp = []>

// -----

tile.kernel @warps attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has a layout for 1 warps in a team of 4}}
  %0 = tile.iota 0 : tensor<32xi32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = []>>
}

// -----

tile.kernel @uncovered attributes {target = "sm_90a", warps = 1} {
  // expected-note @+2 {{reg = [(0, 2, 32)]}}
  // expected-error @+1 {{which does not cover [64] exactly once in canonical order}}
  %0 = tile.iota 0 : tensor<64xi32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = []>>
}

// -----

tile.kernel @replicated attributes {target = "sm_90a", warps = 1} {
  // expected-error @+1 {{gives each thread 4096 elements; the limit is 2048}}
  %0 = tile.iota 0 : tensor<4096xi32, #tile.layout<reg = [(0, 4096, 1)], lane = [(0, 32, 0)], warp = []>>
}

// -----

tile.kernel @scan_across_warps attributes {target = "sm_90a", warps = 2} {
  %x = arith.constant dense<0.0> : tensor<64xf32>
  // expected-error @+1 {{cannot work in layout}}
  %0 = tile.scan %x add along 0 : tensor<64xf32> -> tensor<64xf32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = [(0, 2, 32)]>>
}

// -----

tile.kernel @operand_layout attributes {target = "sm_90a", warps = 1} {
  %x = tile.iota 0 : tensor<32xi32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = []>>
  // expected-error @+1 {{needs layout}}
  %0 = tile.reshape %x : tensor<32xi32, #tile.layout<reg = [], lane = [(0, 32, 1)], warp = []>>
      -> tensor<32xi32, #tile.layout<reg = [(0, 32, 1)], lane = [(0, 32, 0)], warp = []>>
}

// -----

func.func @hint_outside(%x: tensor<32xf32>) {
  // expected-error @+1 {{must be inside a tile.kernel}}
  %0 = tile.with_layout #tile.layout<reg = [], lane = [(0, 32, 1)], warp = []> on %x : tensor<32xf32>
  return
}

// -----

tile.kernel @iota attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{names dimension 1 of a tile of rank 1}}
  %0 = tile.iota 1 : tensor<32xi32>
}

// -----

tile.kernel @broadcast attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.broadcast %x : tensor<8x16xf32> -> tensor<16x16xf32>
}

// -----

tile.kernel @slice attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.slice %x [0, 12] : tensor<8x16xf32> -> tensor<8x8xf32>
}

// -----

tile.kernel @transpose attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.transpose %x [1, 0] : tensor<8x16xf32> -> tensor<8x16xf32>
}

// -----

tile.kernel @reshape attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.reshape %x : tensor<8x16xf32> -> tensor<100xf32>
}

// -----

tile.kernel @convert attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.convert %x : tensor<8x16xf32> -> tensor<16x8xf32>
}

// -----

tile.kernel @reduce attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.reduce %x add : tensor<8x16xf32> -> tensor<8x2xf32>
}

// -----

tile.kernel @scan attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn 'tensor<8x16xf32>' into}}
  %0 = tile.scan %x add along 0 : tensor<8x16xf32> -> tensor<8x1xf32>
}

// -----

tile.kernel @concat attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{cannot turn}}
  %0 = tile.concat %x, %x along 0 : tensor<8x16xf32>, tensor<8x16xf32> -> tensor<8x32xf32>
}

// -----

tile.kernel @concat_dimension attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{names dimension 2 of a tile of rank 2}}
  %0 = tile.concat %x along 2 : tensor<8x16xf32> -> tensor<8x16xf32>
}

// -----

tile.kernel @permutation attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{needs a permutation of 2 dimensions}}
  %0 = tile.transpose %x [0, 0] : tensor<8x16xf32> -> tensor<8x16xf32>
}

// -----

tile.kernel @scan_dimension attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8x16xf32>
  // expected-error @+1 {{names dimension 2 of a tile of rank 2}}
  %0 = tile.scan %x add along 2 : tensor<8x16xf32> -> tensor<8x16xf32>
}

// -----

tile.kernel @narrow_sum attributes {target = "sm_90a", warps = 4} {
  %x = arith.constant dense<0.0> : tensor<8xf16>
  // expected-error @+1 {{combines f32, i32 or i64, not 'f16'}}
  %0 = tile.reduce %x add : tensor<8xf16> -> tensor<1xf16>
}
