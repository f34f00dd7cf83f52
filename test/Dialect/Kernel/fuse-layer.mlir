// RUN: kernel-opt %s --kernel-fuse | FileCheck %s
// RUN: kernel-opt %s --kernel-to-linalg -o %t.mlir
// RUN: kernel-run %s --backend=simulator --target=sm_80 --extent=tokens=3 --check --reference=%t.mlir

// Each of these edits makes it something else.
// DEFINE: %{stays} = kernel-opt --kernel-fuse | FileCheck %s --check-prefix=STAYS
// RUN: sed 's/constant 64.0/constant 32.0/' %s | %{stays}
// RUN: sed 's/math.exp %%minus /math.exp %%sum /' %s | %{stays}
// RUN: sed 's/mulf %%gate, %%weight/mulf %%weight, %%weight/' %s | %{stays}
// RUN: sed 's/mixed\[0, 32\]/mixed[0, 0]/' %s | %{stays}
// RUN: sed 's/, l2norm//' %s | %{stays}
// RUN: sed 's/^      cu_seqlens(.*)$//' %s | %{stays}
// RUN: sed 's/return %%y,/return %%o,/' %s | %{stays}
// STAYS-NOT: kernel.gated_delta_layer
// STAYS: kernel.delta_rule
// STAYS-NOT: kernel.gated_delta_layer

// CHECK-NOT: kernel.{{causal_conv1d|delta_rule|rows}}
// CHECK: %[[ALL:.*]]:3 = kernel.gated_delta_layer ins(%arg0, %arg1, %arg2, %arg3 :
// CHECK-SAME: cu_seqlens(%arg7
// CHECK-SAME: conv_state(%arg8 : {{.*}}) state(%arg9 : {{.*}}) {eps = 1.000000e-03 : f32, key_size = 32 : i64}
// CHECK-NEXT: return %[[ALL]]#0, %[[ALL]]#1, %[[ALL]]#2, %[[ALL]]#0
func.func @steps(%qkv: tensor<?x192xf16>, %z: tensor<?x2x64xf16>, %g: tensor<?x2xf16>, %beta: tensor<?x2xf16>,
                 %w: tensor<192x4xf16>, %rate: tensor<2xf32>, %norm: tensor<1x1x64xf16>, %starts: tensor<?xi32>,
                 %history: tensor<?x192x3xf16>, %state: tensor<?x2x64x32xf32>)
    -> (tensor<?x2x64xf16>, tensor<?x192x3xf16>, tensor<?x2x64x32xf32>, tensor<?x2x64xf16>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %tokens = tensor.dim %qkv, %c0 : tensor<?x192xf16>
  %wide = tensor.empty(%tokens) : tensor<?x192xf16>
  %mixed, %tail = kernel.causal_conv1d ins(%qkv, %w : tensor<?x192xf16>, tensor<192x4xf16>)
      cu_seqlens(%starts : tensor<?xi32>)
      outs(%wide : tensor<?x192xf16>) conv_state(%history : tensor<?x192x3xf16>) activation {
  ^bb0(%sum: f32):
    %minus = arith.negf %sum : f32
    %power = math.exp %minus : f32
    %below = arith.addf %one, %power : f32
    %sigmoid = arith.divf %one, %below : f32
    %silu = arith.mulf %sigmoid, %sum : f32
    kernel.yield %silu : f32
  }
  %q_columns = tensor.extract_slice %mixed[0, 0] [%tokens, 32] [1, 1] : tensor<?x192xf16> to tensor<?x32xf16>
  %k_columns = tensor.extract_slice %mixed[0, 32] [%tokens, 32] [1, 1] : tensor<?x192xf16> to tensor<?x32xf16>
  %q = tensor.expand_shape %q_columns [[0], [1, 2]] output_shape [%tokens, 1, 32] : tensor<?x32xf16> into tensor<?x1x32xf16>
  %k = tensor.expand_shape %k_columns [[0], [1, 2]] output_shape [%tokens, 1, 32] : tensor<?x32xf16> into tensor<?x1x32xf16>
  %heads = tensor.expand_shape %mixed [[0], [1, 2]] output_shape [%tokens, 3, 64] : tensor<?x192xf16> into tensor<?x3x64xf16>
  %v = tensor.extract_slice %heads[0, 1, 0] [%tokens, 2, 64] [1, 1, 1] : tensor<?x3x64xf16> to tensor<?x2x64xf16>
  %empty = tensor.empty(%tokens) : tensor<?x2x64xf16>
  %o, %next = kernel.delta_rule ins(%q, %k, %v : tensor<?x1x32xf16>, tensor<?x1x32xf16>, tensor<?x2x64xf16>)
      gate = raw g(%g : tensor<?x2xf16>) beta(%beta : tensor<?x2xf16>) a_log(%rate : tensor<2xf32>)
      dt_bias(%rate : tensor<2xf32>) initial_state(%state : tensor<?x2x64x32xf32>) cu_seqlens(%starts : tensor<?xi32>)
      outs(%empty : tensor<?x2x64xf16>) final_state(%state : tensor<?x2x64x32xf32>) {beta_sigmoid, l2norm}
  %y = kernel.rows ins(%z, %o, %norm : tensor<?x2x64xf16>, tensor<?x2x64xf16>, tensor<1x1x64xf16>)
      outs(%o : tensor<?x2x64xf16>) body {
  ^bb0(%gate: f32, %x: f32, %weight: f32):
    %size = arith.constant 64.0 : f32
    %eps = arith.constant 1.0e-3 : f32
    %square = arith.mulf %x, %x : f32
    %squares = kernel.reduce add %square
    %mean = arith.divf %squares, %size : f32
    %padded = arith.addf %mean, %eps : f32
    %inverse = math.rsqrt %padded : f32
    %unit = arith.mulf %x, %inverse : f32
    %negated = arith.negf %gate : f32
    %power = math.exp %negated : f32
    %below = arith.addf %power, %one : f32
    %above = arith.mulf %gate, %weight : f32
    %factor = arith.divf %above, %below : f32
    %result = arith.mulf %unit, %factor : f32
    kernel.results %result : f32
  }
  return %y, %tail, %next, %y : tensor<?x2x64xf16>, tensor<?x192x3xf16>, tensor<?x2x64x32xf32>, tensor<?x2x64xf16>
}
