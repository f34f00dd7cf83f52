// RUN: kernel-opt %s --split-input-file --verify-diagnostics

tile.kernel @shapes attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<16x16xf16>
  %b = arith.constant dense<0.0> : tensor<32x8xf16>
  %c = arith.constant dense<0.0> : tensor<16x8xf32>
  // expected-error @+1 {{cannot multiply [16, 16] by [32, 8] into [16, 8]}}
  %0 = tile.mma %a, %b, %c : tensor<16x16xf16>, tensor<32x8xf16>, tensor<16x8xf32>
}

// -----

tile.kernel @types attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<16x16xf16>
  %b = arith.constant dense<0.0> : tensor<16x8xbf16>
  %c = arith.constant dense<0.0> : tensor<16x8xf32>
  // expected-error @+1 {{cannot multiply 'f16' by 'bf16'}}
  %0 = tile.mma %a, %b, %c : tensor<16x16xf16>, tensor<16x8xbf16>, tensor<16x8xf32>
}

// -----

tile.kernel @bf16 attributes {target = "sm_75", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<16x16xbf16>
  %b = arith.constant dense<0.0> : tensor<16x8xbf16>
  %c = arith.constant dense<0.0> : tensor<16x8xf32>
  // expected-error @+1 {{cannot multiply 'bf16' by 'bf16' on sm_75}}
  %0 = tile.mma %a, %b, %c : tensor<16x16xbf16>, tensor<16x8xbf16>, tensor<16x8xf32>
}

// -----

tile.kernel @fp8 attributes {target = "sm_86", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<16x32xf8E4M3FN>
  %b = arith.constant dense<0.0> : tensor<32x8xf8E4M3FN>
  %c = arith.constant dense<0.0> : tensor<16x8xf32>
  // expected-error @+1 {{cannot multiply 'f8E4M3FN' by 'f8E4M3FN' on sm_86}}
  %0 = tile.mma %a, %b, %c : tensor<16x32xf8E4M3FN>, tensor<32x8xf8E4M3FN>, tensor<16x8xf32>
}

// -----

tile.kernel @fragments attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<8x16xf16>
  %b = arith.constant dense<0.0> : tensor<16x8xf16>
  %c = arith.constant dense<0.0> : tensor<8x8xf32>
  // expected-error @+1 {{needs M, N and K in multiples of 16, 8 and 16, not 8, 8 and 16}}
  %0 = tile.mma %a, %b, %c : tensor<8x16xf16>, tensor<16x8xf16>, tensor<8x8xf32>
}

// -----

func.func @outside(%a: tensor<16x16xf16>, %c: tensor<16x16xf32>) {
  // expected-error @+1 {{must be inside a tile.kernel}}
  %0 = tile.mma %a, %a, %c : tensor<16x16xf16>, tensor<16x16xf16>, tensor<16x16xf32>
  return
}

// -----

tile.kernel @early attributes {target = "sm_89", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %b = tile.alloc {swizzle = 128} : !tile.shared<64x64xf16>
  // expected-error @+1 {{needs sm_90a, and the target is sm_89}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
}

// -----

tile.kernel @half_group attributes {target = "sm_90a", warps = 2} {
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %b = tile.alloc {swizzle = 128} : !tile.shared<64x64xf16>
  // expected-error @+1 {{needs whole warpgroups, and the team has 2 warps}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
}

// -----

tile.kernel @few_rows attributes {target = "sm_90a", warps = 8} {
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %b = tile.alloc {swizzle = 128} : !tile.shared<64x64xf16>
  // expected-error @+1 {{needs M, N and K in multiples of 128, 8 and 16}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
}

// -----

tile.kernel @wide attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %b = tile.alloc {swizzle = 128} : !tile.shared<64x320xf16>
  // expected-error @+1 {{has N = 320; the limit is 256}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf16>, !tile.shared<64x320xf16> -> tensor<64x320xf32>
}

// -----

tile.kernel @keep attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %b = tile.alloc {swizzle = 128} : !tile.shared<64x64xf16>
  %true = arith.constant true
  // expected-error @+1 {{has `keep` but no accumulator}}
  %0 = tile.wgmma %a, %b keep %true : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
}

// -----

tile.kernel @plain attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %b = tile.alloc : !tile.shared<64x64xf16>
  // expected-error @+1 {{needs swizzled shared memory}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
}

// -----

tile.kernel @fp8_order attributes {target = "sm_90a", warps = 4} {
  %a = arith.constant dense<0.0> : tensor<64x64xf8E4M3FN>
  %b = tile.alloc {swizzle = 64} : !tile.shared<64x64xf8E4M3FN>
  // expected-error @+1 {{needs e4m3 operands that are contiguous along K}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf8E4M3FN>, !tile.shared<64x64xf8E4M3FN> -> tensor<64x64xf32>
}

// -----

tile.kernel @start attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %a = arith.constant dense<0.0> : tensor<64x64xf16>
  %all = tile.alloc {swizzle = 128} : !tile.shared<128x64xf16>
  %b = tile.view %all[%n, %zero] : !tile.shared<128x64xf16> -> !tile.shared<64x64xf16>
  // expected-error @+1 {{needs views that start at multiples of 8 rows and 64 columns}}
  %0 = tile.wgmma %a, %b : tensor<64x64xf16>, !tile.shared<64x64xf16> -> tensor<64x64xf32>
}
