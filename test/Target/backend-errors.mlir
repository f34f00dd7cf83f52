// What would end the process inside LLVM is a diagnostic.

// RUN: kernel-opt %s --split-input-file --verify-diagnostics --emit=bundle

module attributes {plan.target = "sm_75"} {
  // expected-error @+1 {{LLVM could not compile this for sm_75: Cannot select}}
  gpu.module @too_new {
    llvm.func @too_new() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 1>} {
      nvvm.griddepcontrol wait
      llvm.return
    }
  }
  func.func @main(%x: memref<?xf32>) {
    %n = plan.extent %x, 0 : memref<?xf32>
    plan.launch @too_new grid(%n, %n, %n)
    return
  }
}

// -----

module attributes {plan.target = "sm_80"} {
  // expected-error @+1 {{the kernel calls '__nv_expf', and no library is linked at run time}}
  gpu.module @calls {
    llvm.func @__nv_expf(f32) -> f32
    llvm.func @calls(%x: f32) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 1>} {
      %0 = llvm.call @__nv_expf(%x) : (f32) -> f32
      llvm.return
    }
  }
  func.func @main(%x: memref<?xf32>, %y: f32) {
    %n = plan.extent %x, 0 : memref<?xf32>
    plan.launch @calls grid(%n, %n, %n) (%y : f32)
    return
  }
}

// -----

module attributes {plan.target = "sm_80"} {
  func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) {
    // expected-error @+1 {{linalg.abs cannot be part of a launch plan}}
    linalg.abs ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
    return
  }
}

// -----

module attributes {plan.target = "sm_80"} {
  // expected-error @+1 {{argument 0 is 'i32'; it must be an f32, or a tensor or strided memref}}
  func.func @main(%n: i32) {
    return
  }
}

// -----

// expected-error @+1 {{the module has no public function}}
module attributes {plan.target = "sm_80"} {}

// -----

module attributes {plan.target = "sm_80"} {
  // expected-error @+1 {{a launch plan needs a function of one block, with no results}}
  func.func @main(%x: f32) -> f32 {
    return %x : f32
  }
}

// -----

module attributes {plan.target = "sm_80"} {
  // expected-error @+1 {{a gpu.module must hold an llvm.func of its own name}}
  gpu.module @empty {}
  func.func @main() {
    %one = arith.constant 1 : i64
    plan.launch @empty grid(%one, %one, %one)
    return
  }
}
