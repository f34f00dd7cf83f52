// The tools take exports with no pass run first, and a bundle holds the weights.

// DEFINE: %{exported} = %S/../../conformance/exported
// RUN: kernel-opt %{exported}/gpt2_mlp.seq.const.mlir --kernel-to-nvvm=target=sm_80 --emit=bundle -o %t.bundle
// RUN: kernel-run %t.bundle --backend=simulator --target=sm_80 --check --reference=%{exported}/gpt2_mlp.seq.const.mlir
// RUN: kernel-run %{exported}/llama_layer.mlir --backend=simulator --check
// RUN: kernel-opt %S/../../conformance/forms/weights_at_an_offset.mlir --kernel-to-nvvm=target=sm_90a \
// RUN:   | FileCheck %s --check-prefix=OFFSET --implicit-check-not=@copy

// RUN: kernel-opt %{exported}/norm_block.seq.mlir --linalg-to-kernel | FileCheck %s --implicit-check-not=linalg. \
// RUN:   --implicit-check-not=kernel.activation --implicit-check-not=cf.assert

// A result's rows follow from the arguments'.
// RUN: kernel-run %s --backend=simulator --check | FileCheck %s --check-prefix=ROWS

// OFFSET: plan.launch @gemm

// CHECK: %[[NORMAL:.*]] = kernel.rows ins(%arg0,
// CHECK: kernel.reduce add
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %[[NORMAL]]
// CHECK: %[[HIDDEN:.*]] = kernel.gemm ins(%[[FLAT]], {{.*}} up(
// CHECK: kernel.gemm ins(%[[HIDDEN]], %arg4 {{.*}} extras(

// ROWS: arg1: f32[{{.*}}=600, 8], written
func.func @flatten(%x: tensor<3x?x8xf32>) -> tensor<?x8xf32> {
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<3x?x8xf32> into tensor<?x8xf32>
  %y = math.tanh %flat : tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}
