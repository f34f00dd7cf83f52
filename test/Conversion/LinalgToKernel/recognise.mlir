// RUN: kernel-opt %s --linalg-to-kernel -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=kernel.gemm --implicit-check-not=kernel.activation \
// RUN:   --implicit-check-not=linalg.generic --implicit-check-not=matmul --implicit-check-not=linalg.transpose < %t.mlir

// Each is checked against its linalg, run as loops.
// DEFINE: %{same} = kernel-run %t.mlir --backend=reference --check --reference=%s
// RUN: %{same} --function=swiglu
// RUN: %{same} --function=packed_weights
// RUN: %{same} --function=bias_and_batch
// RUN: %{same} --function=mixed
// RUN: %{same} --function=half_precision | grep -q 'relative error 0.0e+00'

#same = affine_map<(i, j) -> (i, j)>
#unary = {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
!x = tensor<?x16xf32>
!hidden = tensor<?x24xf32>

// CHECK-LABEL: @swiglu
// CHECK: %[[HIDDEN:.*]] = kernel.gemm ins(%arg0, %arg{{[12]}} {{.*}} up(%arg{{[12]}} {{.*}} {transpose_b} epilogue
// CHECK: kernel.gemm ins(%[[HIDDEN]], %arg3
func.func @swiglu(%x: !x, %gate: tensor<24x16xf32>, %up: tensor<24x16xf32>, %down: tensor<24x16xf32>) -> !x {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %m = tensor.dim %x, %c0 : !x
  %weights = tensor.empty() : tensor<16x24xf32>
  %gate_t = linalg.transpose ins(%gate : tensor<24x16xf32>) outs(%weights : tensor<16x24xf32>) permutation = [1, 0]
  %empty = tensor.empty(%m) : !hidden
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !hidden) -> !hidden
  %g = linalg.matmul ins(%x, %gate_t : !x, tensor<16x24xf32>) outs(%zeros : !hidden) -> !hidden
  %u = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %up : !x, tensor<24x16xf32>) outs(%zeros : !hidden) -> !hidden
  %sigmoid = linalg.generic #unary ins(%g : !hidden) outs(%empty : !hidden) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.negf %in : f32
    %1 = math.exp %0 : f32
    %2 = arith.addf %1, %one : f32
    %3 = arith.divf %one, %2 : f32
    linalg.yield %3 : f32
  } -> !hidden
  %silu = linalg.mul ins(%sigmoid, %g : !hidden, !hidden) outs(%empty : !hidden) -> !hidden
  %h = linalg.mul ins(%silu, %u : !hidden, !hidden) outs(%empty : !hidden) -> !hidden
  %result = tensor.empty(%m) : !x
  %start = linalg.fill ins(%zero : f32) outs(%result : !x) -> !x
  %y = linalg.matmul ins(%h, %down : !hidden, tensor<24x16xf32>) outs(%start : !x) -> !x
  return %y : !x
}

// CHECK-LABEL: @packed_weights
// CHECK: kernel.gemm {{.*}} up(
func.func @packed_weights(%x: tensor<5x16xf32>, %w: tensor<16x24xf32>) -> tensor<5x12xf32> {
  %zero = arith.constant 0.0 : f32
  %wide = tensor.empty() : tensor<5x24xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<5x24xf32>) -> tensor<5x24xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<5x16xf32>, tensor<16x24xf32>) outs(%zeros : tensor<5x24xf32>) -> tensor<5x24xf32>
  %gate = tensor.extract_slice %0[0, 0] [5, 12] [1, 1] : tensor<5x24xf32> to tensor<5x12xf32>
  %up = tensor.extract_slice %0[0, 12] [5, 12] [1, 1] : tensor<5x24xf32> to tensor<5x12xf32>
  %empty = tensor.empty() : tensor<5x12xf32>
  %1 = linalg.tanh ins(%gate : tensor<5x12xf32>) outs(%empty : tensor<5x12xf32>) -> tensor<5x12xf32>
  %2 = linalg.mul ins(%up, %1 : tensor<5x12xf32>, tensor<5x12xf32>) outs(%empty : tensor<5x12xf32>) -> tensor<5x12xf32>
  return %2 : tensor<5x12xf32>
}

// CHECK-LABEL: @bias_and_batch
// CHECK: %[[ROWS:.*]] = tensor.collapse_shape %arg0
// CHECK: %[[BIAS:.*]] = tensor.expand_shape %arg2
// CHECK: kernel.gemm ins(%[[ROWS]], %arg1 : tensor<15x8xf16>, tensor<8x6xf16>) extras(%[[BIAS]] : tensor<1x6xf32>)
func.func @bias_and_batch(%x: tensor<3x5x8xf16>, %w: tensor<8x6xf16>, %bias: tensor<6xf32>) -> tensor<3x5x6xf32> {
  %weights = tensor.empty() : tensor<3x8x6xf16>
  %copies = linalg.broadcast ins(%w : tensor<8x6xf16>) outs(%weights : tensor<3x8x6xf16>) dimensions = [0]
  %empty = tensor.empty() : tensor<3x5x6xf32>
  %start = linalg.broadcast ins(%bias : tensor<6xf32>) outs(%empty : tensor<3x5x6xf32>) dimensions = [0, 1]
  %y = linalg.batch_matmul ins(%x, %copies : tensor<3x5x8xf16>, tensor<3x8x6xf16>)
      outs(%start : tensor<3x5x6xf32>) -> tensor<3x5x6xf32>
  return %y : tensor<3x5x6xf32>
}

// CHECK-LABEL: @half_precision
// CHECK: kernel.activation ins(%arg1 : tensor<5x8xf16>) extras(%{{.*}} : tensor<5x1xf16>)
// CHECK: arith.mulf {{.*}} : f32
// CHECK-NEXT: arith.truncf
func.func @half_precision(%scale: tensor<5xf16>, %x: tensor<5x8xf16>) -> tensor<5x8xf16> {
  %third = arith.constant 0.3333 : f64
  %empty = tensor.empty() : tensor<5x8xf16>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%scale, %x : tensor<5xf16>, tensor<5x8xf16>) outs(%empty : tensor<5x8xf16>) {
  ^bb0(%s: f16, %in: f16, %out: f16):
    %0 = arith.truncf %third : f64 to f16
    %1 = arith.mulf %s, %in : f16
    %2 = arith.addf %1, %0 : f16
    linalg.yield %2 : f16
  } -> tensor<5x8xf16>
  return %y : tensor<5x8xf16>
}

// Integers and a copy stay linalg. A dynamic width and a sum are row work.
// CHECK-LABEL: @mixed
// CHECK: linalg.matmul
// CHECK: kernel.rows ins(%arg1 : tensor<4x?xf32>)
// CHECK: kernel.rows ins(%arg2, %{{.*}} : tensor<4x4xf32>, tensor<4x1xf32>)
// CHECK: kernel.reduce add
// CHECK: linalg.generic {{.*}} ins(%arg2
// CHECK-NEXT: ^bb0
// CHECK-NEXT: linalg.yield
func.func @mixed(%i: tensor<4x4xi32>, %ragged: tensor<4x?xf32>, %x: tensor<4x4xf32>, %sums: tensor<4xf32>)
    -> (tensor<4x4xi32>, tensor<4x?xf32>, tensor<4xf32>, tensor<4x4xf32>) {
  %0 = linalg.matmul ins(%i, %i : tensor<4x4xi32>, tensor<4x4xi32>) outs(%i : tensor<4x4xi32>) -> tensor<4x4xi32>
  %1 = linalg.exp ins(%ragged : tensor<4x?xf32>) outs(%ragged : tensor<4x?xf32>) -> tensor<4x?xf32>
  %2 = linalg.reduce { arith.addf } ins(%x : tensor<4x4xf32>) outs(%sums : tensor<4xf32>) dimensions = [1]
  %3 = linalg.transpose ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) permutation = [1, 0]
  return %0, %1, %2, %3 : tensor<4x4xi32>, tensor<4x?xf32>, tensor<4xf32>, tensor<4x4xf32>
}
