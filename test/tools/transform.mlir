// A schedule in the transform dialect tiles a GEMM, and chooses its tile.

// RUN: split-file %s %t
// DEFINE: %{apply} = kernel-opt %t/payload.mlir --transform-preload-library=transform-library-paths=%t/schedule.mlir
// RUN: %{apply} --transform-interpreter | FileCheck %s
// RUN: %{apply} --transform-interpreter=entry-point=unrolled --canonicalize -o %t/unrolled.mlir
// RUN: kernel-opt %t/unrolled.mlir --kernel-to-nvvm=target=sm_80 | FileCheck %s --check-prefix=LAUNCHES
// RUN: kernel-run %t/unrolled.mlir --backend=simulator --target=sm_80 --check --reference=%t/payload.mlir
// RUN: not %{apply} --transform-interpreter=entry-point=misspelt 2>&1 | FileCheck %s --check-prefix=MISSPELT
// RUN: not %{apply} --transform-interpreter=entry-point=wrong_kind 2>&1 | FileCheck %s --check-prefix=KIND

// CHECK: scf.for
// CHECK: kernel.gemm ins({{.*}} : tensor<64x32xf16>, tensor<32x64xf16>)
// CHECK-SAME: {batch_invariant, tile = #kernel.gemm_tile<m = 32, n = 64>}
// LAUNCHES-COUNT-2: plan.launch @{{.*}}32x64
// MISSPELT: schedule.mlir:{{.*}} has the unknown attribute 'tiles'; the nearest is 'tile'
// MISSPELT: payload.mlir:{{.*}} note: the op is here
// KIND: cannot have true as its "batch_invariant"

//--- payload.mlir
func.func @product(%a: tensor<128x32xf16>, %b: tensor<32x64xf16>) -> tensor<128x64xf16> {
  %empty = tensor.empty() : tensor<128x64xf16>
  %c = kernel.gemm ins(%a, %b : tensor<128x32xf16>, tensor<32x64xf16>) outs(%empty : tensor<128x64xf16>)
  return %c : tensor<128x64xf16>
}

//--- schedule.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @tiled(%root: !op {transform.readonly}) -> !op {
    %gemm = transform.structured.match ops{["kernel.gemm"]} in %root : (!op) -> !op
    %part, %loop = transform.structured.tile_using_for %gemm tile_sizes [64] : (!op) -> (!op, !op)
    transform.kernel.set_attributes %part to {batch_invariant, tile = #kernel.gemm_tile<m = 32, n = 64>} : !op
    transform.yield %loop : !op
  }
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %loop = transform.include @tiled failures(propagate) (%root) : (!op) -> !op
    transform.yield
  }
  transform.named_sequence @unrolled(%root: !op {transform.readonly}) {
    %loop = transform.include @tiled failures(propagate) (%root) : (!op) -> !op
    transform.loop.unroll %loop {factor = 2} : !op
    transform.yield
  }
  transform.named_sequence @misspelt(%root: !op {transform.readonly}) {
    %gemm = transform.structured.match ops{["kernel.gemm"]} in %root : (!op) -> !op
    transform.kernel.set_attributes %gemm to {tiles = #kernel.gemm_tile<m = 32>} : !op
    transform.yield
  }
  transform.named_sequence @wrong_kind(%root: !op {transform.readonly}) {
    %gemm = transform.structured.match ops{["kernel.gemm"]} in %root : (!op) -> !op
    transform.kernel.set_attributes %gemm to {batch_invariant = true} : !op
    transform.yield
  }
}
