// What users type, and what their editors save.

// DEFINE: %{ptx} = kernel-opt --emit=ptx
// RUN: %{ptx} %s --kernel-to-nvvm=target=sm_90a -o %t.ptx
// RUN: %{ptx} %s --kernel-to-nvvm=target=SM_90A | diff - %t.ptx
// RUN: %{ptx} %s --kernel-to-nvvm=target=sm90 | diff - %t.ptx
// RUN: %{ptx} %s --kernel-to-nvvm=target=9.0 | diff - %t.ptx

// DEFINE: %{saved} = %python -c "import sys; sys.stdout.buffer.write(open(sys.argv[1]).read().replace('\n', '\r\n').encode(sys.argv[2]))" %s
// RUN: %{saved} utf-8-sig | %{ptx} --kernel-to-nvvm=target=sm_90a | diff - %t.ptx
// RUN: %{saved} utf-16 | %{ptx} --kernel-to-nvvm=target=sm_90a | diff - %t.ptx
// RUN: %{saved} utf-8-sig | kernel-run - --backend=simulator --check
// RUN: %{saved} utf-16 | kernel-run - --backend=simulator --check

// RUN: not kernel-opt %s --kernel-to-nvvm=target=sm_9 2> %t.errors
// RUN: not kernel-opt %s --kernel-to-nvvm=targt=sm_80 2>> %t.errors
// RUN: not kernel-opt %s --emit=pxt 2>> %t.errors
// RUN: not kernel-opt %s --kernel-to-nvm 2>> %t.errors
// RUN: not kernel-run %s --chek 2>> %t.errors
// RUN: not %{ptx} /dev/null --kernel-to-nvvm=target=sm_80 2>> %t.errors
// RUN: FileCheck %s < %t.errors
// CHECK: unknown target 'sm_9'; the targets are sm_75, sm_80, sm_86, sm_89, sm_90a
// CHECK: the options of kernel-to-nvvm are target, line-info
// CHECK: there is no 'pxt'; the choices are mlir, ptx, cubin, bundle
// CHECK: Did you mean '--kernel-to-nvvm'?
// CHECK: the flags are {{.*}} --emit, {{.*}} --kernel-to-nvvm,
// CHECK: the flags are --backend, --benchmark, --check,
// CHECK: error: the module is empty

// Names reach the PTX only as a quoted file name.
// RUN: %{ptx} %s --kernel-to-nvvm="target=sm_80 line-info" | FileCheck %s --check-prefix=NAMES --implicit-check-not=escaped
// NAMES: .file {{[0-9]}} "a\"\n.entry escaped"

func.func @"../f\0A.entry escaped"(%x: memref<?x8xf32> {kernel.name = "{0}\0A.entry escaped"}) {
  kernel.activation ins(%x : memref<?x8xf32>) outs(%x : memref<?x8xf32>) body {
  ^bb0(%value: f32):
    %0 = arith.negf %value : f32
    kernel.yield %0 : f32
  } loc("a\22\0A.entry escaped":1:1)
  return
}
