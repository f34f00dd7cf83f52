// A SwiGLU MLP as a front end such as torch-mlir spells it: weights transposed
// and broadcast to the batch, f32 sums cast down, and shapes asserted. It becomes
// two kernels, in kernel-opt and in the stock mlir-opt.

// RUN: kernel-opt %s --linalg-to-kernel --kernel-to-nvvm=target=sm_90a --emit=bundle -o %t.bundle
// RUN: kernel-run %t.bundle --backend=simulator --check --reference=%s
// RUN: kernel-opt %s --linalg-to-kernel | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=kernel.activation

// RUN: %if plugin %{ %mlir-opt-with-plugin %s -o %t.mlir \
// RUN:   --pass-pipeline="builtin.module(linalg-to-kernel, kernel-to-nvvm{target=sm_80})" \
// RUN:   && kernel-opt %t.mlir --emit=bundle -o %t.bundle \
// RUN:   && kernel-run %t.bundle --backend=simulator --target=sm_80 --check --reference=%s %}

// CHECK: kernel.gemm {{.*}} up(
// CHECK: kernel.gemm
// CHECK-NOT: kernel.gemm

#same = affine_map<(b, i, j) -> (b, i, j)>
#unary = {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel", "parallel"]}
#binary = {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel", "parallel"]}
#repeat = {indexing_maps = [affine_map<(b, i, j) -> (i, j)>, #same], iterator_types = ["parallel", "parallel", "parallel"]}
!x = tensor<2x?x64xf16>
!hidden = tensor<2x?x96xf16>
!sums = tensor<2x?x96xf32>

func.func @mlp(%x: !x, %gate: tensor<96x64xf16>, %up: tensor<96x64xf16>, %down: tensor<64x96xf16>) -> !x {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f16
  %tokens = tensor.dim %x, %c1 : !x
  %turned = tensor.empty() : tensor<64x96xf16>
  %repeated = tensor.empty() : tensor<2x64x96xf16>
  %wide = tensor.empty(%tokens) : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%wide : !sums) -> !sums
  %hidden = tensor.empty(%tokens) : !hidden

  %0 = linalg.transpose ins(%gate : tensor<96x64xf16>) outs(%turned : tensor<64x96xf16>) permutation = [1, 0]
  %1 = linalg.generic #repeat ins(%0 : tensor<64x96xf16>) outs(%repeated : tensor<2x64x96xf16>) {
  ^bb0(%in: f16, %out: f16):
    linalg.yield %in : f16
  } -> tensor<2x64x96xf16>
  %2 = linalg.batch_matmul ins(%x, %1 : !x, tensor<2x64x96xf16>) outs(%zeros : !sums) -> !sums
  %g = linalg.generic #unary ins(%2 : !sums) outs(%hidden : !hidden) {
  ^bb0(%in: f32, %out: f16):
    %r = arith.truncf %in : f32 to f16
    linalg.yield %r : f16
  } -> !hidden
  %sigmoid = linalg.generic #unary ins(%g : !hidden) outs(%hidden : !hidden) {
  ^bb0(%in: f16, %out: f16):
    %n = arith.negf %in : f16
    %e = math.exp %n : f16
    %d = arith.addf %e, %one : f16
    %r = arith.divf %one, %d : f16
    linalg.yield %r : f16
  } -> !hidden
  %silu = linalg.generic #binary ins(%sigmoid, %g : !hidden, !hidden) outs(%hidden : !hidden) {
  ^bb0(%a: f16, %b: f16, %out: f16):
    %r = arith.mulf %a, %b : f16
    linalg.yield %r : f16
  } -> !hidden

  %3 = linalg.transpose ins(%up : tensor<96x64xf16>) outs(%turned : tensor<64x96xf16>) permutation = [1, 0]
  %4 = linalg.generic #repeat ins(%3 : tensor<64x96xf16>) outs(%repeated : tensor<2x64x96xf16>) {
  ^bb0(%in: f16, %out: f16):
    linalg.yield %in : f16
  } -> tensor<2x64x96xf16>
  %5 = linalg.batch_matmul ins(%x, %4 : !x, tensor<2x64x96xf16>) outs(%zeros : !sums) -> !sums
  %u = linalg.generic #unary ins(%5 : !sums) outs(%hidden : !hidden) {
  ^bb0(%in: f32, %out: f16):
    %r = arith.truncf %in : f32 to f16
    linalg.yield %r : f16
  } -> !hidden

  %left = tensor.dim %silu, %c1 : !hidden
  %right = tensor.dim %u, %c1 : !hidden
  %agree = arith.cmpi eq, %left, %right : index
  cf.assert %agree, "mismatched size for broadcast"
  %h = linalg.generic #binary ins(%silu, %u : !hidden, !hidden) outs(%hidden : !hidden) {
  ^bb0(%a: f16, %b: f16, %out: f16):
    %r = arith.mulf %a, %b : f16
    linalg.yield %r : f16
  } -> !hidden

  %6 = tensor.empty() : tensor<96x64xf16>
  %7 = linalg.transpose ins(%down : tensor<64x96xf16>) outs(%6 : tensor<96x64xf16>) permutation = [1, 0]
  %8 = tensor.empty() : tensor<2x96x64xf16>
  %9 = linalg.generic #repeat ins(%7 : tensor<96x64xf16>) outs(%8 : tensor<2x96x64xf16>) {
  ^bb0(%in: f16, %out: f16):
    linalg.yield %in : f16
  } -> tensor<2x96x64xf16>
  %10 = tensor.empty(%tokens) : tensor<2x?x64xf32>
  %11 = linalg.fill ins(%zero : f32) outs(%10 : tensor<2x?x64xf32>) -> tensor<2x?x64xf32>
  %12 = linalg.batch_matmul ins(%h, %9 : !hidden, tensor<2x96x64xf16>) outs(%11 : tensor<2x?x64xf32>) -> tensor<2x?x64xf32>
  %13 = tensor.empty(%tokens) : !x
  %y = linalg.generic #unary ins(%12 : tensor<2x?x64xf32>) outs(%13 : !x) {
  ^bb0(%in: f32, %out: f16):
    %r = arith.truncf %in : f32 to f16
    linalg.yield %r : f16
  } -> !x
  return %y : !x
}
