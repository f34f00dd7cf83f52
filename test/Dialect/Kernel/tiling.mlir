// The stock mlir-opt tiles our ops, through the plugin.

// REQUIRES: plugin
// RUN: split-file %s %t
// RUN: %mlir-opt-with-plugin %t/program.mlir -o %t/tiled.mlir --pass-pipeline="builtin.module( \
// RUN:   transform-preload-library{transform-library-paths=%t/script.mlir}, transform-interpreter, canonicalize)"
// RUN: FileCheck %s < %t/tiled.mlir
// RUN: %mlir-opt-with-plugin %t/tiled.mlir --pass-pipeline="builtin.module(kernel-to-linalg)" -o %t/loops.mlir
// RUN: kernel-run %t/program.mlir --backend=reference --check --reference=%t/loops.mlir | grep -q 'relative error 0.0e+00'

// CHECK: scf.for
// CHECK:   scf.for
// CHECK:     kernel.gemm ins({{.*}} : tensor<4x8xf16>, tensor<16x8xf16>) extras({{.*}} : tensor<1x16xf32>) outs({{.*}} : tensor<4x16xf16>)
// CHECK: scf.for
// CHECK:   kernel.activation halves ins({{.*}} : tensor<?x32xf16>) outs({{.*}} : tensor<?x16xf16>)

//--- program.mlir
func.func @main(%x: tensor<12x8xf16>, %w: tensor<32x8xf16>, %bias: tensor<1x32xf32>) -> tensor<12x16xf16> {
  %wide = tensor.empty() : tensor<12x32xf16>
  %0 = kernel.gemm ins(%x, %w : tensor<12x8xf16>, tensor<32x8xf16>) extras(%bias : tensor<1x32xf32>)
      outs(%wide : tensor<12x32xf16>) {transpose_b} epilogue {
  ^bb0(%sum: f32, %b: f32):
    %r = arith.addf %sum, %b : f32
    kernel.yield %r : f32
  }
  %narrow = tensor.empty() : tensor<12x16xf16>
  %1 = kernel.activation halves ins(%0 : tensor<12x32xf16>) outs(%narrow : tensor<12x16xf16>) body {
  ^bb0(%gate: f32, %up: f32):
    %r = arith.subf %gate, %up : f32
    kernel.yield %r : f32
  }
  return %1 : tensor<12x16xf16>
}

//--- script.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %gemm = transform.structured.match ops{["kernel.gemm"]} in %root : (!transform.any_op) -> !transform.any_op
    %0:3 = transform.structured.tile_using_for %gemm tile_sizes [4, 16]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %activation = transform.structured.match ops{["kernel.activation"]} in %root : (!transform.any_op) -> !transform.any_op
    %1:2 = transform.structured.tile_using_for %activation tile_sizes [5]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
