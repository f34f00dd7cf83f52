// RUN: kernel-opt %s --split-input-file --verify-diagnostics --kernel-bufferize --canonicalize | FileCheck %s
// RUN: kernel-opt %s --split-input-file --one-shot-bufferize="bufferize-function-boundaries" | FileCheck %s --check-prefix=UPSTREAM

!rows = tensor<?x8xf16>

// The temporary is allocated, and the result is written in place.
// CHECK-LABEL: @chain
// CHECK-SAME: %[[RESULT:[^:]*]]: memref<?x2x4xf16> {plan.result}) {
// CHECK: %[[TEMPORARY:.*]] = memref.alloc(
// CHECK: kernel.gemm ins(%arg0, %arg1 {{.*}} outs(%[[TEMPORARY]]
// CHECK: %[[FLAT:.*]] = memref.collapse_shape %[[RESULT]]
// CHECK: kernel.gemm ins(%[[TEMPORARY]], %arg1 {{.*}} outs(%[[FLAT]]
// CHECK: plan.require {{.*}} "dimension 0 of result 0 is {0}; it must be {1}"
func.func @chain(%x: !rows, %w: tensor<8x8xf16>) -> tensor<?x2x4xf16> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !rows
  %first = tensor.empty(%m) : !rows
  %0 = kernel.gemm ins(%x, %w : !rows, tensor<8x8xf16>) outs(%first : !rows)
  %second = tensor.empty(%m) : !rows
  %1 = kernel.gemm ins(%0, %w : !rows, tensor<8x8xf16>) outs(%second : !rows)
  %2 = tensor.expand_shape %1 [[0], [1, 2]] output_shape [%m, 2, 4] : !rows into tensor<?x2x4xf16>
  return %2 : tensor<?x2x4xf16>
}

// -----

!x = tensor<?x1x32xf16>
!pool = tensor<4x1x32x32xf32>

// Slots that no sequence uses keep their values, so the result starts as a copy.
// CHECK-LABEL: @pool
// CHECK: kernel.activation ins(%arg1 {{.*}} outs(%arg4
// CHECK: kernel.delta_rule {{.*}} initial_state(%arg1 {{.*}} final_state(%arg4
// UPSTREAM-LABEL: @pool
// UPSTREAM-NEXT: kernel.delta_rule {{.*}} initial_state(%arg1 {{.*}} final_state(%arg1
func.func @pool(%x: !x, %pool: !pool, %slot: tensor<1xi32>, %output: !x) -> !pool {
  %0:2 = kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) initial_state(%pool : !pool)
      state_indices(%slot : tensor<1xi32>) outs(%output : !x) final_state(%pool : !pool)
  return %0#1 : !pool
}

// -----

!t = tensor<8x8xf16>

// An extra may be the output, but a factor may not.
// UPSTREAM-LABEL: @aliases
// UPSTREAM-NEXT: kernel.gemm {{.*}} extras(%arg1 {{.*}} outs(%arg1
// UPSTREAM: %[[FRESH:.*]] = memref.alloc
// UPSTREAM-NEXT: kernel.gemm ins(%arg1, %arg0 {{.*}} outs(%[[FRESH]]
func.func @aliases(%a: !t, %c: !t) -> !t {
  %0 = kernel.gemm ins(%a, %a : !t, !t) extras(%c : !t) outs(%c : !t) epilogue {
  ^bb0(%sum: f32, %old: f32):
    %new = arith.addf %sum, %old : f32
    kernel.yield %new : f32
  }
  %1 = kernel.gemm ins(%0, %a : !t, !t) outs(%0 : !t)
  return %1 : !t
}

// -----

// CHECK-LABEL: @scalars
// CHECK-NEXT: kernel.activation
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.exp %arg1
// CHECK-NEXT: math.sqrt
func.func @scalars(%x: memref<8xf32>, %s: f32) {
  %0 = math.exp %s : f32
  %1 = math.sqrt %0 : f32
  kernel.activation ins(%x : memref<8xf32>) outs(%x : memref<8xf32>) body {
  ^bb0(%value: f32):
    %2 = math.fma %value, %0, %1 : f32
    kernel.yield %2 : f32
  }
  return
}

// -----

func.func @scalar_result(%s: f32) -> f32 {
  // expected-error @+1 {{a public function may return only tensors and memrefs, not 'f32'}}
  return %s : f32
}

// -----

// expected-error @+1 {{a public function must have one block}}
func.func @branches(%x: memref<8xf32>) -> memref<8xf32> {
  cf.br ^exit
^exit:
  return %x : memref<8xf32>
}
