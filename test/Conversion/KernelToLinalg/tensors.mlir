// RUN: kernel-opt %s --kernel-to-linalg -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=kernel. --implicit-check-not=gpu. --implicit-check-not=plan. < %t.mlir

// The form on tensors computes what the form on memrefs does.
// DEFINE: %{same} = kernel-run %s --backend=reference --check --reference=%t.mlir
// RUN: %{same} --function=quantise
// RUN: %{same} --function=gemm
// RUN: %{same} --function=delta_rule

// CHECK-LABEL: @quantise
// CHECK: tensor.extract_slice %arg0[0, 0, 1] [3, 5, 8] [1, 1, 2]
// CHECK: iterator_types = ["parallel", "parallel", "parallel", "reduction"]
// CHECK: tensor.extract %arg1
// CHECK: arith.select
func.func @quantise(%x: tensor<3x5x16xf16>, %ids: tensor<8xi64>, %out: tensor<3x5x8xf8E4M3FN>,
                    %scales: tensor<3x5x2xf32>) -> (tensor<3x5x8xf8E4M3FN>, tensor<3x5x2xf32>) {
  %0:2 = kernel.activation interleaved ins(%x : tensor<3x5x16xf16>) expert_ids(%ids : tensor<8xi64>)
      outs(%out : tensor<3x5x8xf8E4M3FN>) scales(%scales : tensor<3x5x2xf32>)
      {expert_step = 2, group_size = 4} body {
  ^bb0(%gate: f32, %up: f32):
    %y = arith.subf %gate, %up : f32
    kernel.yield %y : f32
  }
  return %0#0, %0#1 : tensor<3x5x8xf8E4M3FN>, tensor<3x5x2xf32>
}

// CHECK-LABEL: @gemm
// CHECK: math.exp
// CHECK-NEXT: arith.truncf {{.*}} to bf16
// CHECK: iterator_types = ["parallel", "parallel", "reduction", "parallel"]
func.func @gemm(%a: tensor<?x8x5xbf16>, %b: tensor<8x6xbf16>, %out: tensor<?x5x6xf32>) -> tensor<?x5x6xf32> {
  %0 = kernel.gemm ins(%a, %b : tensor<?x8x5xbf16>, tensor<8x6xbf16>) outs(%out : tensor<?x5x6xf32>)
      {transpose_a} a_region {
  ^bb0(%x: f32):
    %y = math.exp %x : f32
    kernel.yield %y : f32
  }
  return %0 : tensor<?x5x6xf32>
}

!x = tensor<?x1x32xf16>
!pool = tensor<5x1x32x32xf32>

// CHECK-LABEL: @delta_rule
// CHECK: memref.copy
// CHECK-COUNT-3: scf.for
// CHECK: bufferization.to_tensor
func.func @delta_rule(%q: !x, %v: !x, %pool: !pool, %starts: tensor<4xi32>, %slots: tensor<3xi32>) -> (!x, !pool) {
  %0:2 = kernel.delta_rule ins(%q, %q, %v : !x, !x, !x) initial_state(%pool : !pool)
      cu_seqlens(%starts : tensor<4xi32>) state_indices(%slots : tensor<3xi32>)
      outs(%v : !x) final_state(%pool : !pool)
  return %0#0, %0#1 : !x, !pool
}
