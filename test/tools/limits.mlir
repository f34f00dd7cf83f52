// Absurd input is refused at a stated limit, with no crash and no long wait.

// DEFINE: %{module} = %python %S/Inputs/absurd.py
// DEFINE: %{compile} = kernel-opt --kernel-to-nvvm=target=sm_90a -o /dev/null

// RUN: %{module} brackets | not %{compile} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{module} types | not %{compile} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{module} regions | not %{compile} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{module} operators | not %{compile} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{module} dimensions | not %{compile} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{module} aliases | not %{compile} 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{module} regions | not kernel-run - --backend=reference 2>&1 | FileCheck %s --check-prefix=DEEP
// DEEP: <stdin>:{{[0-9]+:[0-9]+}}: error: this nests too deeply; the limit is 200 levels

// RUN: %{module} doubling | not %{compile} 2> %t
// RUN: %{module} rank | not %{compile} 2>> %t
// RUN: %{module} extents | not %{compile} 2>> %t
// RUN: %{module} strides | not %{compile} 2>> %t
// RUN: %{module} length | not %{compile} 2>> %t
// RUN: FileCheck %s < %t
// CHECK: error: this alias would have more than 16777216 bytes
// CHECK: <stdin>:2:7: error: 'kernel.activation' op input has rank 17; the limit is 16
// CHECK: <stdin>:2:7: error: {{.*}} the limit is 2^48 elements
// CHECK: <stdin>:2:7: error: {{.*}} the limit is a span of 2^48 elements
// CHECK: <stdin>:2:7: error: the kernel would unroll to about {{[0-9]+}} instructions; the limit is 131072

// RUN: %{module} long | %{compile}
