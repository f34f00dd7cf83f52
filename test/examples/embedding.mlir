// The package is installed and moved, and a separate project builds against it.

// RUN: rm -rf %t && %cmake --install %build --component sdk --prefix %t/installed > /dev/null
// RUN: mv %t/installed %t/moved
// RUN: %cmake -S %examples/embedding -B %t/build -DCMAKE_PREFIX_PATH=%t/moved -DMLIR_DIR=%mlir_dir \
// RUN:   -DCMAKE_CXX_COMPILER=%cxx -DCMAKE_CXX_FLAGS="%cxx_flags" > /dev/null
// RUN: %cmake --build %t/build > /dev/null
// RUN: %t/build/embedding | FileCheck %s
// RUN: rm -rf %t

// CHECK: 10 0 30 0
// CHECK-NEXT: 0 12 0 32
