// RUN: kernel-opt %s | kernel-opt | FileCheck %s
// RUN: kernel-opt %s --kernel-bufferize --kernel-configure=target=sm_80 | FileCheck %s --check-prefix=TILES
// RUN: kernel-opt %s --kernel-to-linalg -o %t.mlir
// RUN: kernel-run %s --function=softmax --backend=simulator --target=sm_75 --extent=rows=3,columns=700 --check --reference=%t.mlir
// RUN: kernel-run %s --function=quantise --backend=simulator --target=sm_89 --extent=rows=3 --check --reference=%t.mlir
// RUN: kernel-run %s --function=gather --backend=simulator --extent=rows0=9 --check

// A dynamic width has a tile for short rows, and one for long ones.
// CHECK-LABEL: @softmax
// CHECK: kernel.rows ins(%arg0 : tensor<?x?xf16>) outs(%arg0 : tensor<?x?xf16>) body {
// CHECK: kernel.reduce maximum %arg1
// TILES-LABEL: @softmax
// TILES: scf.if
// TILES: #kernel.row_tile<threads = 16, vectors = 2>
// TILES: #kernel.row_tile<threads = 256, vectors = 2>
func.func @softmax(%x: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %y = kernel.rows ins(%x : tensor<?x?xf16>) outs(%x : tensor<?x?xf16>) body {
  ^bb0(%value: f32):
    %largest = kernel.reduce maximum %value
    %below = arith.subf %value, %largest : f32
    %weight = math.exp %below : f32
    %total = kernel.reduce add %weight
    %share = arith.divf %weight, %total : f32
    kernel.results %share : f32
  }
  return %y : tensor<?x?xf16>
}

// CHECK-LABEL: @quantise
// CHECK: kernel.results %{{.*}}, %{{.*}} : f32, f32
// TILES-LABEL: @quantise
// TILES: #kernel.row_tile<threads = 256, vectors = 2>
func.func @quantise(%x: memref<?x4096xbf16>, %y: memref<?x4096xf8E4M3FN>, %scales: memref<?x1xf32>) {
  kernel.rows ins(%x : memref<?x4096xbf16>) outs(%y, %scales : memref<?x4096xf8E4M3FN>, memref<?x1xf32>) body {
  ^bb0(%value: f32):
    %limit = arith.constant 448.0 : f32
    %size = math.absf %value : f32
    %largest = kernel.reduce maxnum %size
    %scale = arith.divf %largest, %limit : f32
    %scaled = arith.divf %value, %scale : f32
    kernel.results %scaled, %scale : f32, f32
  }
  return
}

// CHECK-LABEL: @gather
// CHECK: kernel.plain ins(%arg0 : memref<?xi64>) tables(%arg1 : memref<100x64xf16>) outs(
func.func @gather(%ids: memref<?xi64>, %words: memref<100x64xf16>, %y: memref<?x64xf16>) {
  kernel.plain ins(%ids : memref<?xi64>) tables(%words : memref<100x64xf16>) outs(%y : memref<?x64xf16>)
      {maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>]} body {
  ^bb0(%i: index, %j: index, %id: i64, %table: memref<100x64xf16>, %old: f16):
    %row = arith.index_cast %id : i64 to index
    %element = memref.load %table[%row, %j] : memref<100x64xf16>
    kernel.results %element : f16
  }
  return
}
