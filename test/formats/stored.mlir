// Files that version 0.1 wrote still load, and give the right results. The
// stored tuning table is in test/python/test_autotune.py.

// DEFINE: %{run} = kernel-run --backend=simulator --check --reference=%S/Inputs/version1.mlir

// RUN: %{run} %S/Inputs/version1.mlir --function=gated
// RUN: %{run} %S/Inputs/version1.mlir --function=descriptor
// RUN: %{run} %S/Inputs/version1.mlir --function=prefill

// RUN: kernel-opt %S/Inputs/version1.mlir -o %t.text
// RUN: kernel-opt %S/Inputs/version1.mlirbc | diff - %t.text
// RUN: %{run} %S/Inputs/version1.mlirbc --function=prefill

// The same module after `--kernel-to-tile`, in the tile and plan dialects.
// RUN: kernel-opt %S/Inputs/version1.tile.mlir --tile-to-nvvm --emit=bundle -o %t.bundle
// RUN: %{run} %t.bundle --function=gated
// RUN: %{run} %t.bundle --function=descriptor
// RUN: %{run} %t.bundle --function=prefill

// The bundle holds the first function, for sm_90a.
// RUN: %{run} %S/Inputs/version1.bundle --function=gated | FileCheck %s
// CHECK: out: matches the reference
