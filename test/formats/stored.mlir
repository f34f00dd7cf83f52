// Files that version 0.1 wrote still load, and give the right results. The
// stored tuning table is in test/python/test_autotune.py.

// DEFINE: %{run} = kernel-run --backend=simulator --check --reference=%S/Inputs/version1.mlir

// RUN: %{run} %S/Inputs/version1.mlir --function=gated
// RUN: %{run} %S/Inputs/version1.mlir --function=descriptor
// RUN: %{run} %S/Inputs/version1.mlir --function=prefill

// RUN: kernel-opt %S/Inputs/version1.mlir -o %t.text
// RUN: kernel-opt %S/Inputs/version1.mlirbc | diff - %t.text
// RUN: kernel-opt %S/Inputs/version1.generic.mlir | diff - %t.text
// RUN: %{run} %S/Inputs/version1.mlirbc --function=prefill

// The same module after `--kernel-to-tile`, in the tile and plan dialects.
// RUN: kernel-opt %S/Inputs/version1.tile.mlir --tile-to-nvvm --emit=bundle -o %t.bundle
// RUN: %{run} %t.bundle --function=gated
// RUN: %{run} %t.bundle --function=descriptor
// RUN: %{run} %t.bundle --function=prefill

// The bundle holds the first function, for sm_90a.
// RUN: %{run} %S/Inputs/version1.bundle --function=gated 2>&1 | FileCheck %s
// CHECK-NOT: warning
// CHECK: out: matches the reference

// This one holds the delta rule, whose PTX releases V to TMA with no proxy fence.
// It opens with a warning, and the simulator finds the race.
// RUN: not %{run} %S/Inputs/version1.delta.bundle --function=prefill --extent tokens=600,sequences=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RACY
// RACY: warning: {{.*}}'delta_rule_{{.*}}' has a race{{.*}}rebuild the bundle
// RACY-NOT: warning
// RACY: missing proxy fence in kernel 'delta_rule_
// RACY: follows the read by
// RACY-NEXT: ldmatrix

// Version 2 added stream-K, ping-pong, and plans that ask for the largest cluster.
// DEFINE: %{run2} = kernel-run --backend=simulator --check --extent m=70 --reference=%S/Inputs/version2.mlir
// RUN: %{run2} %S/Inputs/version2.mlir --target=sm_90a --function=cut
// RUN: %{run2} %S/Inputs/version2.bundle --function=cut
// RUN: %{run2} %S/Inputs/version2.bundle --function=chosen
// A plan's instructions may be packed.
// RUN: %{run2} %S/Inputs/version2.packed.bundle --function=cut
// RUN: %{run2} %S/Inputs/version2.packed.bundle --function=chosen
