// Each family gets the instructions that its target has.

// DEFINE: %{target} =
// DEFINE: %{file} =
// DEFINE: %{schedule} = kernel-opt %examples/%{file} --kernel-bufferize --kernel-configure=target=%{target} \
// DEFINE:   --kernel-to-tile=target=%{target} | FileCheck %s --implicit-check-not=' kernel.' --check-prefix

// REDEFINE: %{target} = sm_90a
// REDEFINE: %{file} = activation.mlir
// RUN: %{schedule}=ELEMENTWISE
// REDEFINE: %{file} = composable_kernel.mlir
// RUN: %{schedule}=FMA --implicit-check-not=tile.mma --implicit-check-not=tile.wgmma
// REDEFINE: %{file} = gemm.mlir
// RUN: %{schedule}=HOPPER
// REDEFINE: %{file} = delta_rule.mlir
// RUN: %{schedule}=HOPPER

// REDEFINE: %{target} = sm_80
// RUN: %{schedule}=AMPERE --implicit-check-not=tile.role
// REDEFINE: %{file} = gemm.mlir
// RUN: %{schedule}=AMPERE --implicit-check-not=tile.tma_load --implicit-check-not=tile.wgmma

// REDEFINE: %{target} = sm_75
// RUN: %{schedule}=TURING --implicit-check-not=tile.copy
// REDEFINE: %{file} = delta_rule.mlir
// RUN: %{schedule}=TURING --implicit-check-not=tile.copy

// ELEMENTWISE: plan.launch @[[NAME:[a-z0-9_]*]] {{.*}}dependent
// ELEMENTWISE: tile.kernel @[[NAME]]
// ELEMENTWISE: tile.await_prior_grid
// ELEMENTWISE: tile.load
// ELEMENTWISE: math.exp
// ELEMENTWISE: tile.store

// FMA: math.fma

// HOPPER: plan.tensor_map
// HOPPER-DAG: tile.role
// HOPPER-DAG: tile.tma_load
// HOPPER-DAG: tile.wgmma

// AMPERE-DAG: tile.copy
// AMPERE-DAG: tile.mma

// TURING: tile.mma
