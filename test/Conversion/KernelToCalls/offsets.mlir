// Weights at an offset are read in place whenever their address allows.

// RUN: kernel-opt %s --kernel-to-calls="target=sm_80" -o %t.mlir
// RUN: mlir-opt %t.mlir --expand-strided-metadata --lower-affine --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   -o %t.llvm.mlir
// RUN: mlir-runner %t.llvm.mlir --entry-point-result=void --shared-libs=%build/test/libtest_workspace.so | FileCheck %s

// CHECK: {{^}}0 bytes of workspace
// CHECK-NEXT: {{^[1-9][0-9]+}} bytes of workspace

!weights = memref<64x64xf16, strided<[64, 1], offset: ?>>

func.func @linear(%start: index) {
  %x = memref.alloc() : memref<128x64xf16>
  %y = memref.alloc() : memref<128x64xf16>
  %all = memref.alloc() : memref<8192xf16>
  %w = memref.reinterpret_cast %all to offset: [%start], sizes: [64, 64], strides: [64, 1] : memref<8192xf16> to !weights
  kernel.gemm ins(%x, %w : memref<128x64xf16>, !weights) outs(%y : memref<128x64xf16>) {transpose_b}
  return
}

func.func @main() {
  %aligned = arith.constant 4096 : index
  %odd = arith.constant 3 : index
  func.call @linear(%aligned) : (index) -> ()
  func.call @linear(%odd) : (index) -> ()
  return
}
