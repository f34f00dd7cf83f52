// RUN: kernel-opt %s --kernel-fuse -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=kernel.gemm --implicit-check-not=kernel.activation < %t.mlir

// Fusion changes no bit of a result.
// DEFINE: %{same} = kernel-run %t.mlir --backend=reference --check --reference=%s
// RUN: %{same} --function=halves | grep -q 'relative error 0.0e+00'
// RUN: %{same} --function=interleaved | grep -q 'relative error 0.0e+00'
// RUN: %{same} --function=two_products | grep -q 'relative error 0.0e+00'
// RUN: %{same} --function=slices | grep -q 'relative error 0.0e+00'

!x = tensor<?x16xbf16>
!wide = tensor<?x24xbf16>
!narrow = tensor<?x12xbf16>

// CHECK-LABEL: @halves
// CHECK-DAG: %[[GATE:.*]] = tensor.extract_slice %arg1[0, 0] [16, 12] [1, 1]
// CHECK-DAG: %[[UP:.*]] = tensor.extract_slice %arg1[0, 12] [16, 12] [1, 1]
// CHECK-DAG: tensor.extract_slice %arg2[0, 12] [1, 12] [1, 1]
// CHECK: kernel.gemm ins(%arg0, %[[GATE]] {{.*}} up(%[[UP]]
// CHECK: arith.truncf {{.*}} to bf16
func.func @halves(%x: !x, %w: tensor<16x24xbf16>, %bias: tensor<1x24xf32>) -> !narrow {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %wide = tensor.empty(%m) : !wide
  %0 = kernel.gemm ins(%x, %w : !x, tensor<16x24xbf16>) extras(%bias : tensor<1x24xf32>) outs(%wide : !wide) epilogue {
  ^bb0(%sum: f32, %b: f32):
    %r = arith.addf %sum, %b : f32
    kernel.yield %r : f32
  }
  %rows = tensor.dim %0, %c0 : !wide
  %narrow = tensor.empty(%rows) : !narrow
  %1 = kernel.activation halves ins(%0 : !wide) outs(%narrow : !narrow) body {
  ^bb0(%gate: f32, %up: f32):
    %r = arith.subf %gate, %up : f32
    kernel.yield %r : f32
  }
  return %1 : !narrow
}

// CHECK-LABEL: @interleaved
// CHECK: tensor.extract_slice %arg1[1, 0] [12, 16] [2, 1]
// CHECK: kernel.gemm {{.*}} up(
func.func @interleaved(%x: !x, %w: tensor<24x16xbf16>, %wide: !wide, %narrow: !narrow) -> !narrow {
  %0 = kernel.gemm ins(%x, %w : !x, tensor<24x16xbf16>) outs(%wide : !wide) {transpose_b}
  %1 = kernel.activation interleaved ins(%0 : !wide) outs(%narrow : !narrow) body {
  ^bb0(%gate: f32, %up: f32):
    %r = arith.subf %gate, %up : f32
    kernel.yield %r : f32
  }
  return %1 : !narrow
}

// CHECK-LABEL: @two_products
// CHECK: kernel.gemm ins(%arg0, %arg{{[12]}} {{.*}} up(%arg{{[12]}} {{[^)]*}}) outs(
func.func @two_products(%x: !x, %gate: tensor<16x12xbf16>, %up: tensor<16x12xbf16>, %out: !narrow) -> !narrow {
  %0 = kernel.gemm ins(%x, %gate : !x, tensor<16x12xbf16>) outs(%out : !narrow)
  %1 = kernel.gemm ins(%x, %up : !x, tensor<16x12xbf16>) outs(%out : !narrow)
  %2 = kernel.activation ins(%0 : !narrow) outs(%out : !narrow) body {
  ^bb0(%value: f32):
    %r = math.tanh %value : f32
    kernel.yield %r : f32
  }
  %3 = kernel.activation ins(%1 : !narrow) extras(%2 : !narrow) outs(%out : !narrow) body {
  ^bb0(%a: f32, %b: f32):
    %r = arith.subf %a, %b : f32
    kernel.yield %r : f32
  }
  return %3 : !narrow
}

// CHECK-LABEL: @slices
// CHECK: kernel.activation halves ins(%arg0 {{[^)]*}}) outs(
func.func @slices(%x: !wide, %out: !narrow) -> !narrow {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !wide
  %gate = tensor.extract_slice %x[0, 0] [%m, 12] [1, 1] : !wide to !narrow
  %up = tensor.extract_slice %x[0, 12] [%m, 12] [1, 1] : !wide to !narrow
  %0 = kernel.activation ins(%up : !narrow) outs(%out : !narrow) body {
  ^bb0(%value: f32):
    %r = math.tanh %value : f32
    kernel.yield %r : f32
  }
  %1 = kernel.activation ins(%gate : !narrow) extras(%0 : !narrow) outs(%out : !narrow) body {
  ^bb0(%a: f32, %b: f32):
    %r = arith.subf %a, %b : f32
    kernel.yield %r : f32
  }
  return %1 : !narrow
}

// CHECK-LABEL: @used_twice
// CHECK: kernel.gemm
// CHECK: kernel.activation
func.func @used_twice(%x: !x, %w: tensor<16x12xbf16>, %out: !narrow) -> (!narrow, !narrow) {
  %0 = kernel.gemm ins(%x, %w : !x, tensor<16x12xbf16>) outs(%out : !narrow)
  %1 = kernel.activation ins(%0 : !narrow) outs(%out : !narrow) body {
  ^bb0(%value: f32):
    %r = math.tanh %value : f32
    kernel.yield %r : f32
  }
  return %0, %1 : !narrow, !narrow
}

// CHECK-LABEL: @skipped_rows
// CHECK: kernel.gemm
// CHECK: kernel.activation
func.func @skipped_rows(%x: !x, %w: tensor<16x12xbf16>, %ids: tensor<?xi32>, %out: !narrow) -> !narrow {
  %0 = kernel.gemm ins(%x, %w : !x, tensor<16x12xbf16>) outs(%out : !narrow)
  %1 = kernel.activation ins(%0 : !narrow) expert_ids(%ids : tensor<?xi32>) outs(%out : !narrow) body {
  ^bb0(%value: f32):
    kernel.yield %value : f32
  }
  return %1 : !narrow
}
