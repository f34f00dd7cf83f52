// RUN: kernel-opt %s --split-input-file --verify-diagnostics --canonicalize --tile-to-nvvm | FileCheck %s

// A thread has four f16, in two pairs. Unused text stays unless it is pure.
// CHECK-LABEL: @pairs
// CHECK-COUNT-2: llvm.inline_asm {{.*}}neg.f16x2 $0, $1;", "=r,r" {{.*}} : (i32) -> i32
// CHECK-NOT: abs.f16
// CHECK: llvm.inline_asm has_side_effects {{.*}}%clock
tile.kernel @pairs attributes {target = "sm_80", warps = 1} {
^bb0(%base: i64):
  %one = arith.constant 1 : i64
  %n = arith.constant 128 : i32
  %x = tile.load %base strides [%one] bounds [%n] : i64 -> tensor<128xf16>
  %y = tile.inline_ptx "neg.f16x2 $0, $1;", "=r,r" (%x : tensor<128xf16>) {pack = 2, pure} : tensor<128xf16>
  %z = tile.inline_ptx "abs.f16 $0, $1;", "=h,h" (%x : tensor<128xf16>) {pure} : tensor<128xf16>
  tile.store %y, %base strides [%one] bounds [%n] : tensor<128xf16>, i64
  %time = tile.inline_ptx "mov.u32 $0, %clock;", "=r,~{memory}" : i32
}

// -----

tile.kernel @shapes attributes {target = "sm_80", warps = 1} {
^bb0(%x: i32):
  // expected-error @+1 {{needs operands of the results' shape}}
  %0 = tile.inline_ptx "", "=r,r" (%x : i32) : tensor<32xi32>
}

// -----

tile.kernel @results attributes {target = "sm_80", warps = 1} {
  // expected-error @+1 {{needs results of one shape and layout}}
  %0, %1 = tile.inline_ptx "", "=r,=r" : tensor<32xi32>, i32
}

// -----

tile.kernel @no_result attributes {target = "sm_80", warps = 1} {
  // expected-error @+1 {{needs a result}}
  "tile.inline_ptx"() {text = "", constraints = ""} : () -> ()
}

// -----

tile.kernel @tied_twice attributes {target = "sm_80", warps = 1} {
^bb0(%x: i32):
  // expected-error @+1 {{has the constraint '0' for $2}}
  %0 = tile.inline_ptx "", "=r,0,0" (%x, %x : i32, i32) : i32
}
