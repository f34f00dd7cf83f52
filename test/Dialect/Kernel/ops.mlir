// RUN: kernel-opt %s | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --mlir-print-op-generic | kernel-opt --emit-bytecode | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --emit-bytecode --emit-bytecode-version=5 | kernel-opt | FileCheck %s

// CHECK-LABEL: @softcap_in_place
// CHECK: kernel.activation ins(%arg0 : memref<?x5xf16, strided<[?, 1]>>) outs(%arg0 : {{.*}}) body {
func.func @softcap_in_place(%x: memref<?x5xf16, strided<[?, 1]>> {kernel.align = 2, kernel.name = "logits"}, %cap: f32) {
  kernel.activation ins(%x : memref<?x5xf16, strided<[?, 1]>>) outs(%x : memref<?x5xf16, strided<[?, 1]>>) body {
  ^bb0(%value: f32):
    %0 = arith.divf %value, %cap : f32
    %1 = math.tanh %0 : f32
    %2 = arith.mulf %1, %cap : f32
    kernel.yield %2 : f32
  }
  return
}

// CHECK-LABEL: @block_quantised
// CHECK: %{{.*}}:2 = kernel.activation interleaved ins(%arg0 : {{.*}}) extras(%arg1 : {{.*}}) expert_ids(%arg2 : {{.*}}) outs(%arg3 : {{.*}}) scales(%arg4 : {{.*}}) {expert_step = 2 : i64, group_size = 64 : i64} body
func.func @block_quantised(%x: tensor<?x256xbf16>, %s: tensor<1x128xf32>, %ids: tensor<?xi32>,
                           %out: tensor<?x128xf8E4M3FN>, %scales: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %0:2 = kernel.activation interleaved ins(%x : tensor<?x256xbf16>) extras(%s : tensor<1x128xf32>)
      expert_ids(%ids : tensor<?xi32>) outs(%out : tensor<?x128xf8E4M3FN>) scales(%scales : tensor<?x2xf32>)
      {expert_step = 2, group_size = 64} body {
  ^bb0(%gate: f32, %up: f32, %extra: f32):
    %1 = math.fma %gate, %up, %extra : f32
    kernel.yield %1 : f32
  }
  return %0#1 : tensor<?x2xf32>
}

// CHECK-LABEL: @gemm
// CHECK: kernel.gemm ins(%arg0, %arg1 : tensor<3x?x64xf16>, tensor<32x64xf16>) outs(%arg3 : tensor<3x?x32xf32>) {transpose_b}{{$}}
// CHECK: kernel.gemm ins({{.*}}) up(%arg1 : {{.*}}) extras(%arg2 : {{.*}}) outs({{.*}}) {batch_invariant, transpose_b} a_region {
// CHECK: } b_region {
// CHECK: } epilogue {
func.func @gemm(%a: tensor<3x?x64xf16>, %b: tensor<32x64xf16>, %bias: tensor<1x1x32xf16>, %out: tensor<3x?x32xf32>) -> tensor<3x?x32xf32> {
  %0 = kernel.gemm ins(%a, %b : tensor<3x?x64xf16>, tensor<32x64xf16>) outs(%out : tensor<3x?x32xf32>) {transpose_b}
  %1 = kernel.gemm ins(%a, %b : tensor<3x?x64xf16>, tensor<32x64xf16>) up(%b : tensor<32x64xf16>)
      extras(%bias : tensor<1x1x32xf16>) outs(%0 : tensor<3x?x32xf32>) {transpose_b, batch_invariant} a_region {
  ^bb0(%x: f32):
    %2 = math.absf %x : f32
    kernel.yield %2 : f32
  } b_region {
  ^bb0(%x: f32):
    %2 = arith.negf %x : f32
    kernel.yield %2 : f32
  } epilogue {
  ^bb0(%gate: f32, %up: f32, %extra: f32):
    %2 = math.fma %gate, %up, %extra : f32
    kernel.yield %2 : f32
  }
  return %1 : tensor<3x?x32xf32>
}

!qk = memref<?x2x64xbf16>
!v = memref<?x4x128xbf16>
!pool = memref<?x4x128x64xf32>

// CHECK-LABEL: @delta_rule
// CHECK: kernel.delta_rule ins(%arg0, %arg0, %arg1 : {{[^)]*}}) outs(%arg2 : memref<?x4x128xbf16>){{$}}
// CHECK: kernel.delta_rule ins({{.*}}) gate = raw g(%arg3 : {{.*}}) beta(%arg3 : {{.*}}) a_log(%arg4 : {{.*}}) dt_bias(
// CHECK-SAME: initial_state(%arg5 : {{.*}}) has_initial_state({{.*}}) cu_seqlens({{.*}}) state_indices({{.*}}) checkpoint_starts({{.*}}) scale(%arg10)
// CHECK-SAME: final_state(%arg5 : {{.*}}) checkpoints({{.*}}) {beta_sigmoid, checkpoint_every = 128 : i64, l2norm, no_split}
func.func @delta_rule(%qk: !qk, %v: !v, %o: !v, %g: memref<?x4xf32>, %h: memref<4xf32>, %pool: !pool, %saved: !pool,
                      %has: memref<?xi8>, %starts: memref<?xi64>, %slots: memref<?xi32>, %scale: f32) {
  kernel.delta_rule ins(%qk, %qk, %v : !qk, !qk, !v) outs(%o : !v)
  kernel.delta_rule ins(%qk, %qk, %v : !qk, !qk, !v) gate = raw
      g(%g : memref<?x4xf32>) beta(%g : memref<?x4xf32>) a_log(%h : memref<4xf32>) dt_bias(%h : memref<4xf32>)
      scale(%scale) cu_seqlens(%starts : memref<?xi64>) state_indices(%slots : memref<?xi32>)
      initial_state(%pool : !pool) has_initial_state(%has : memref<?xi8>) checkpoint_starts(%starts : memref<?xi64>)
      outs(%o : !v) final_state(%pool : !pool) checkpoints(%saved : !pool)
      {l2norm, beta_sigmoid, checkpoint_every = 128, no_split}
  return
}

// CHECK-LABEL: @delta_rule_tables
// CHECK: state_indices(%arg6 : {{[^)]*}}) accepted_tokens(%arg5 : {{[^)]*}}) outs(%arg2 : {{[^)]*}}) final_state(%arg3 : {{[^)]*}}) {pad_index = 0 : i64}
// CHECK: final_indices(%arg5 : {{[^)]*}}) checkpoint_indices(%arg7 : {{[^)]*}}) outs(%arg2 : {{.*}}) checkpoints(%arg4 :
func.func @delta_rule_tables(%qk: !qk, %v: !v, %o: !v, %pool: !pool, %saved: !pool, %one: memref<1xi32>,
                             %drafts: memref<1x?xi32>, %two: memref<2xi64>) {
  kernel.delta_rule ins(%qk, %qk, %v : !qk, !qk, !v) initial_state(%pool : !pool)
      state_indices(%drafts : memref<1x?xi32>) accepted_tokens(%one : memref<1xi32>)
      outs(%o : !v) final_state(%pool : !pool) {pad_index = 0}
  kernel.delta_rule ins(%qk, %qk, %v : !qk, !qk, !v) state_indices(%one : memref<1xi32>)
      final_indices(%one : memref<1xi32>) checkpoint_starts(%two : memref<2xi64>) checkpoint_indices(%two : memref<2xi64>)
      outs(%o : !v) final_state(%pool : !pool) checkpoints(%saved : !pool) {checkpoint_every = 64}
  return
}
