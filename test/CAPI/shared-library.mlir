// A C program compiles text and bytecode through libkernel_mlir.so.

// RUN: compile-module %examples/activation.mlir sm_80 %t.bundle
// RUN: launch-bundle %t.bundle
// RUN: kernel-opt %examples/activation.mlir --emit-bytecode -o %t.mlirbc
// RUN: compile-module %t.mlirbc sm_80 %t.bundle
// RUN: launch-bundle %t.bundle
// RUN: not compile-module %s sm_80 %t.bundle 2>&1 | FileCheck %s

// CHECK: :[[@LINE+1]]:1: error: {{.*}}kernel.nothing
kernel.nothing
