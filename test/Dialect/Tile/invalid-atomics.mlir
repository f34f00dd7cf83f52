// RUN: kernel-opt %s --split-input-file --verify-diagnostics

tile.kernel @type attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64, %x: f32):
  // expected-error @+1 {{cannot max 'f32'}}
  %0 = tile.atomic max relaxed gpu %address (%x : f32) : i64 -> f32
}

// -----

tile.kernel @count attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64, %x: f32):
  // expected-error @+1 {{needs 2 values of the result's type}}
  %0 = tile.atomic compare_exchange relaxed gpu %address (%x : f32) : i64 -> f32
}

// -----

tile.kernel @order attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  // expected-error @+1 {{cannot load with the order release}}
  %0 = tile.atomic load release gpu %address : i64 -> f32
}

// -----

tile.kernel @addresses attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  // expected-error @+1 {{needs an address for each element}}
  %0 = tile.atomic load relaxed gpu %address : i64 -> tensor<8xf32>
}

// -----

tile.kernel @mask attributes {target = "sm_90a", warps = 4} {
^bb0(%address: i64):
  %mask = arith.constant dense<true> : tensor<8xi1>
  // expected-error @+1 {{cannot broadcast 'tensor<8xi1>' to []}}
  %0 = tile.atomic load relaxed gpu %address if (%mask : tensor<8xi1>) : i64 -> f32
}
