// RUN: kernel-opt %examples/activation.mlir --kernel-to-nvvm="target=sm_75" --emit=bundle -o %t.bundle
// RUN: launch-bundle %t.bundle | FileCheck %s
// CHECK: {{^}}0 of 3840 values are wrong

// RUN: head -c 500 %t.bundle > %t.cut
// RUN: not launch-bundle %t.cut 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: error: {{.*}}.cut{{.*}} the bundle is damaged

// The program holds no compiler.
// RUN: which launch-bundle | xargs nm -C | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=MLIRContext
// SYMBOLS: kernelMlirFunctionRun
