// Every pass runs alone on the text that the one before it printed, and together
// they give a program that runs as the whole pipeline's does.

// DEFINE: %{file} =
// DEFINE: %{target} =
// DEFINE: %{steps} = kernel-opt %examples/%{file} --kernel-set-target=target=%{target} \
// DEFINE:   | kernel-opt --kernel-fuse | kernel-opt --kernel-bufferize | kernel-opt --canonicalize \
// DEFINE:   | kernel-opt --kernel-insert-checks | kernel-opt --kernel-configure=target=%{target} -o %t.configured \
// DEFINE:   && kernel-opt %t.configured --kernel-to-tile=target=%{target} -o %t.tile \
// DEFINE:   && kernel-opt %t.tile --tile-infer-layouts | kernel-opt --cse | kernel-opt --tile-allocate \
// DEFINE:   | kernel-opt --tile-insert-fences | kernel-opt --tile-plan-sync | kernel-opt --tile-to-gpu \
// DEFINE:   | kernel-opt --tile-lower-math | kernel-opt --tile-lower-scalars | kernel-opt --emit=bundle -o %t.bundle \
// DEFINE:   && kernel-run %t.bundle --backend=simulator --target=%{target} --check --reference=%examples/%{file}

// REDEFINE: %{target} = sm_80
// REDEFINE: %{file} = activation.mlir
// RUN: %{steps}
// REDEFINE: %{file} = gemm.mlir
// RUN: %{steps}
// REDEFINE: %{target} = sm_90a
// REDEFINE: %{file} = delta_rule.mlir
// RUN: %{steps}
// REDEFINE: %{file} = gemm.mlir
// RUN: %{steps}

// With a dynamic M, the choice of tile is left to the launch plan.
// RUN: FileCheck %s --check-prefix=CONFIGURED < %t.configured
// CONFIGURED: scf.if
// CONFIGURED: kernel.gemm {{.*}}tile = #kernel.
// CONFIGURED: } else {
// CONFIGURED: kernel.gemm {{.*}}tile = #kernel.

// RUN: FileCheck %s --check-prefix=TILE --implicit-check-not=kernel.gemm < %t.tile
// TILE-DAG: plan.tensor_map
// TILE-DAG: plan.launch @[[NAME:gemm[a-z0-9_]*]] grid
// TILE-DAG: tile.kernel @[[NAME]] attributes
// TILE-DAG: tile.wgmma

// RUN: not kernel-opt %examples/gemm.mlir --kernel-configure=target=sm_80 2>&1 | FileCheck %s --check-prefix=TENSORS
// RUN: not kernel-opt %examples/gemm.mlir --kernel-to-tile=target=sm_80 2>&1 | FileCheck %s --check-prefix=TENSORS
// TENSORS: gemm.mlir:{{.*}} is on tensors; run kernel-bufferize first
