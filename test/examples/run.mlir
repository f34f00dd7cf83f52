// Every example agrees with the reference backend, for every target.

// DEFINE: %{target} =
// DEFINE: %{run} = kernel-run --backend=simulator --check --target=%{target}
// DEFINE: %{all} = %{run} %examples/activation.mlir && %{run} %examples/new_activation.mlir && \
// DEFINE:   %{run} %examples/gemm.mlir && %{run} %examples/mlp.mlir && %{run} %examples/delta_rule.mlir && \
// DEFINE:   %{run} %examples/composable_kernel.mlir

// REDEFINE: %{target} = sm_75
// RUN: %{all}
// REDEFINE: %{target} = sm_80
// RUN: %{all}
// REDEFINE: %{target} = sm_86
// RUN: %{all}
// REDEFINE: %{target} = sm_89
// RUN: %{all}
// REDEFINE: %{target} = sm_90a
// RUN: %{all}

// A bundle runs as its source does.
// RUN: kernel-opt %examples/mlp.mlir --kernel-to-nvvm="target=sm_80" --emit=bundle -o %t.bundle
// RUN: kernel-run %t.bundle --backend=simulator --check --reference=%examples/mlp.mlir --extent m=33 | FileCheck %s
// RUN: not kernel-run %t.bundle --backend=simulator --check 2>&1 | FileCheck %s --check-prefix=SOURCE
// CHECK: mlp for sm_80
// CHECK: x: f16[m=33, 128]
// CHECK: out: matches the reference
// SOURCE: the reference backend needs the .mlir file that the bundle came from

// RUN: env CUDA_VISIBLE_DEVICES= kernel-run %examples/activation.mlir 2>&1 | FileCheck %s --check-prefix=FALLBACK
// FALLBACK: there is no GPU, so the simulator will run this

// RUN: kernel-opt %examples/activation.mlir --kernel-to-nvvm="target=sm_80 line-info" --emit=ptx | FileCheck %s --check-prefix=LINES
// LINES: .loc 1 {{[1-9][0-9]*}}
// LINES: .file 1 "{{.*}}activation.mlir"
