// A kernel written by hand, taken through the outputs and the runtime.

// RUN: kernel-opt %s --kernel-set-target="target=SM_80" --emit=ptx | FileCheck %s --check-prefix=PTX
// RUN: kernel-opt %s --kernel-set-target="target=sm_80" --emit=bundle -o %t.bundle
// RUN: kernel-run %t.bundle --backend=simulator --input arg1=2.5 --output arg0=- | FileCheck %s
// RUN: not kernel-run %t.bundle --backend=simulator --extent rows=1 2>&1 | FileCheck %s --check-prefix=STATIC
// RUN: not kernel-run %t.bundle --backend=simulator --target=sm_89 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not kernel-opt %s --emit=ptx 2>&1 | FileCheck %s --check-prefix=UNSET
// RUN: not kernel-opt %s --kernel-set-target="target=sm_70" 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: %if ptxas %{ kernel-opt %s --kernel-set-target="target=sm_80" --emit=cubin | head -c 4 | grep -q ELF %}

// PTX: .version 7.4
// PTX: .target sm_80
// PTX: .entry fill(
// PTX: .reqntid 2, 1, 1
// PTX: .entry unused(

// CHECK: arg0 =
// CHECK-NEXT: 2.5 2.5
// CHECK-NEXT: 2.5 2.5
// CHECK-NEXT: 2.5 2.5

// STATIC: there is no dynamic extent 'rows'; every extent is static
// TARGET: the bundle has no code for sm_89
// UNSET: error: the module has no target; run --kernel-to-nvvm
// UNKNOWN: error: unknown target 'sm_70'; the targets are sm_75, sm_80

gpu.module @fill {
  llvm.func @fill(%base: !llvm.ptr<1>, %pitch: i32, %value: f32)
      attributes {nvvm.kernel, nvvm.reqntid = array<i32: 2, 1, 1>} {
    %row = nvvm.read.ptx.sreg.ctaid.x : i32
    %column = nvvm.read.ptx.sreg.tid.x : i32
    %start = llvm.mul %row, %pitch : i32
    %offset = llvm.add %start, %column : i32
    %address = llvm.getelementptr %base[%offset] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
    llvm.store %value, %address : f32, !llvm.ptr<1>
    llvm.return
  }
}

gpu.module @unused {
  llvm.func @unused() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>} {
    llvm.return
  }
}

func.func @main(%x: memref<3x2xf32, strided<[?, 1]>> {kernel.align = 32}, %value: f32) {
  %one = arith.constant 1 : i64
  %address = plan.address %x : memref<3x2xf32, strided<[?, 1]>>
  %rows = plan.extent %x, 0 : memref<3x2xf32, strided<[?, 1]>>
  %stride = plan.stride %x, 0 : memref<3x2xf32, strided<[?, 1]>>
  %pitch = arith.trunci %stride : i64 to i32
  %is_padded = arith.cmpi sgt, %stride, %rows : i64
  %blocks = scf.if %is_padded -> i64 {
    scf.yield %rows : i64
  } else {
    scf.yield %one : i64
  }
  plan.launch @fill grid(%blocks, %one, %one) (%address, %pitch, %value : i64, i32, f32)
  return
}
