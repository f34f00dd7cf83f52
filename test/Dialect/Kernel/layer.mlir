// RUN: kernel-opt %s | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --emit-bytecode | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --kernel-bufferize --kernel-configure=target=sm_80 --kernel-to-tile=target=sm_80 --canonicalize \
// RUN:   | kernel-opt | FileCheck %s --check-prefix=PLAN
// RUN: kernel-opt %s --kernel-to-linalg -o %t.mlir
// DEFINE: %{run} = kernel-run %s --backend=simulator --target=sm_80 --check
// RUN: %{run} --function=convolve
// RUN: %{run} --function=on_tensors --reference=%t.mlir
// RUN: %{run} --function=layer --extent=tokens=3
// RUN: %{run} --function=layer --extent=tokens=70
// RUN: %{run} --function=column_gates --extent=tokens=40 --reference=%t.mlir

// CHECK-LABEL: @convolve
// CHECK: kernel.causal_conv1d ins(%arg0, %arg1 : {{.*}}) bias(%arg2 : memref<72xf32>) cu_seqlens(%arg3
// CHECK-SAME: conv_state(%arg6 : memref<?x72x2xf16>) {pad_index = 0 : i64} activation {
// PLAN-LABEL: @convolve
// PLAN: plan.launch @causal_conv1d_f16_c72_w3
// PLAN-NOT: plan.launch
func.func @convolve(%x: memref<?x72xf16>, %w: memref<72x3xf16>, %bias: memref<72xf32>, %starts: memref<?xi64>,
                    %slots: memref<?xi32>, %y: memref<?x72xf16>, %pool: memref<?x72x2xf16>) {
  kernel.causal_conv1d ins(%x, %w : memref<?x72xf16>, memref<72x3xf16>) bias(%bias : memref<72xf32>)
      cu_seqlens(%starts : memref<?xi64>) state_indices(%slots : memref<?xi32>)
      outs(%y : memref<?x72xf16>) conv_state(%pool : memref<?x72x2xf16>) {pad_index = 0} activation {
  ^bb0(%sum: f32):
    %bounded = math.tanh %sum : f32
    kernel.yield %bounded : f32
  }
  return
}

// With a static number of tokens, only one way is compiled.
// CHECK-LABEL: @on_tensors
// CHECK: %[[RESULTS:.*]]:2 = kernel.gated_delta_layer
// CHECK: kernel.causal_conv1d
// PLAN-LABEL: @on_tensors
// PLAN-NOT: scf.if
// PLAN: plan.launch @delta_layer_f16_h1_k32_v32
// PLAN-NOT: plan.launch @delta
func.func @on_tensors(%qkv: tensor<1x96xf16>, %z: tensor<1x1x32xf16>, %g: tensor<1x1xf32>, %w: tensor<96x2xf16>,
                      %rate: tensor<1xf32>, %norm: tensor<32xf16>, %old: tensor<1x1x32x32xf32>)
    -> (tensor<1x1x32xf16>, tensor<1x1x32x32xf32>, tensor<1x96xf16>) {
  %empty = tensor.empty() : tensor<1x1x32xf16>
  %y, %state = kernel.gated_delta_layer
      ins(%qkv, %z, %g, %g : tensor<1x96xf16>, tensor<1x1x32xf16>, tensor<1x1xf32>, tensor<1x1xf32>)
      weights(%w, %rate, %rate, %norm : tensor<96x2xf16>, tensor<1xf32>, tensor<1xf32>, tensor<32xf16>)
      outs(%empty : tensor<1x1x32xf16>) state(%old : tensor<1x1x32x32xf32>) {key_size = 32}
  %row = tensor.empty() : tensor<1x96xf16>
  %mixed = kernel.causal_conv1d ins(%qkv, %w : tensor<1x96xf16>, tensor<96x2xf16>) outs(%row : tensor<1x96xf16>)
  return %y, %state, %mixed : tensor<1x1x32xf16>, tensor<1x1x32x32xf32>, tensor<1x96xf16>
}

// Decoding is one launch with no workspace. Other calls take a launch for each step.
// CHECK-LABEL: @layer
// CHECK: {eps = 9.765625E-4 : f32, key_size = 32 : i64}
// PLAN-LABEL: @layer
// PLAN-NOT: memref.alloc
// PLAN: plan.launch @delta_layer_f16_h2_k32_v64
// PLAN-NEXT: } else {
// PLAN: memref.alloc({{.*}}) : memref<?x192xf16>
// PLAN: plan.launch @causal_conv1d_f16_c192_w4
// PLAN: plan.launch @delta_rule
// PLAN: plan.launch @rows
func.func @layer(%qkv: memref<?x192xf16>, %z: memref<?x2x64xf16>, %g: memref<?x2xf16>, %beta: memref<?x2xf16>,
                 %w: memref<192x4xf16>, %a_log: memref<2xf32>, %dt_bias: memref<2xf32>, %norm: memref<64xf16>,
                 %starts: memref<?xi32>, %slots: memref<?xi32>, %y: memref<?x2x64xf16>,
                 %history: memref<?x192x3xf16>, %pool: memref<?x2x64x32xf32>) {
  kernel.gated_delta_layer
      ins(%qkv, %z, %g, %beta : memref<?x192xf16>, memref<?x2x64xf16>, memref<?x2xf16>, memref<?x2xf16>)
      weights(%w, %a_log, %dt_bias, %norm : memref<192x4xf16>, memref<2xf32>, memref<2xf32>, memref<64xf16>)
      cu_seqlens(%starts : memref<?xi32>) state_indices(%slots : memref<?xi32>) outs(%y : memref<?x2x64xf16>)
      conv_state(%history : memref<?x192x3xf16>) state(%pool : memref<?x2x64x32xf32>)
      {eps = 9.765625e-4 : f32, key_size = 32}
  return
}

// CHECK-LABEL: @column_gates
// CHECK: g(%arg3 : tensor<?x1x32xf16>)
// CHECK-SAME: {lower_bound = -5.000000e+00 : f32}
func.func @column_gates(%q: tensor<?x1x32xf16>, %k: tensor<?x1x32xf16>, %v: tensor<?x1x32xf16>, %g: tensor<?x1x32xf16>,
                        %a_log: tensor<1xf32>, %dt_bias: tensor<1x32xf32>) -> tensor<?x1x32xf16> {
  %o = kernel.delta_rule ins(%q, %k, %v : tensor<?x1x32xf16>, tensor<?x1x32xf16>, tensor<?x1x32xf16>)
      gate = raw g(%g : tensor<?x1x32xf16>) a_log(%a_log : tensor<1xf32>) dt_bias(%dt_bias : tensor<1x32xf32>)
      outs(%v : tensor<?x1x32xf16>) {lower_bound = -5.0 : f32}
  return %o : tensor<?x1x32xf16>
}
