// RUN: kernel-opt %s | kernel-opt | FileCheck %s
// RUN: kernel-run %s --function=scaled --backend=simulator --target=sm_89 --extent=m=20 --check
// RUN: kernel-run %s --function=grouped --backend=simulator --target=sm_90a --extent=rows=70 --check
// RUN: kernel-run %s --function=mixture --backend=simulator --target=sm_89 --extent=tokens=9 --check
// RUN: kernel-opt %s --kernel-to-linalg | FileCheck %s --check-prefix=LINALG

// LINALG-NOT: kernel.

// CHECK-LABEL: @scaled
// CHECK: kernel.scaled_gemm ins({{.*}}) scales(%arg2, %arg3 : tensor<?x2xf32>, tensor<2x2xf32>) outs(
func.func @scaled(%x: tensor<?x160xf8E4M3FN>, %w: tensor<160x136xf8E4M3FN>, %x_scales: tensor<?x2xf32>,
                  %w_scales: tensor<2x2xf32>, %out: tensor<?x136xbf16>) -> tensor<?x136xbf16> {
  %y = kernel.scaled_gemm ins(%x, %w : tensor<?x160xf8E4M3FN>, tensor<160x136xf8E4M3FN>)
      scales(%x_scales, %w_scales : tensor<?x2xf32>, tensor<2x2xf32>) outs(%out : tensor<?x136xbf16>)
  return %y : tensor<?x136xbf16>
}

// CHECK-LABEL: @grouped
// CHECK: kernel.grouped_gemm ins({{.*}}) offsets(%arg2 : tensor<3xi32>) outs({{.*}}) {tile = #kernel.gemm_tile<m = 64>}
func.func @grouped(%x: tensor<?x64xf16>, %w: tensor<3x64x32xf16>, %ends: tensor<3xi32>,
                   %out: tensor<?x32xf16>) -> tensor<?x32xf16> {
  %y = kernel.grouped_gemm ins(%x, %w : tensor<?x64xf16>, tensor<3x64x32xf16>)
      offsets(%ends : tensor<3xi32>) outs(%out : tensor<?x32xf16>) {tile = #kernel.gemm_tile<m = 64>}
  return %y : tensor<?x32xf16>
}

// CHECK-LABEL: @mixture
// CHECK: kernel.experts ins({{.*}}) routes(%arg3, %arg4 : tensor<?x2xf32>, tensor<?x2xi64>) outs({{.*}}) body {
func.func @mixture(%x: tensor<?x64xf16>, %w13: tensor<4x48x64xf16>, %w2: tensor<4x64x24xf16>,
                   %weights: tensor<?x2xf32>, %ids: tensor<?x2xi64>, %out: tensor<?x64xf16>) -> tensor<?x64xf16> {
  %y = kernel.experts ins(%x, %w13, %w2 : tensor<?x64xf16>, tensor<4x48x64xf16>, tensor<4x64x24xf16>)
      routes(%weights, %ids : tensor<?x2xf32>, tensor<?x2xi64>) outs(%out : tensor<?x64xf16>) body {
  ^bb0(%gate: f32, %up: f32):
    %product = arith.mulf %gate, %up : f32
    kernel.yield %product : f32
  }
  return %y : tensor<?x64xf16>
}
