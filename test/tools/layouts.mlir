// RUN: kernel-opt --draw-layout='#tile.layout<reg = [(1, 2, 1), (0, 2, 8)], lane = [(1, 4, 2), (0, 8, 1)], warp = []>' \
// RUN:   | FileCheck %s --check-prefix=FRAGMENT --match-full-lines
// The accumulator of mma.m16n8, as the PTX manual draws it.
// FRAGMENT: 16x8, as thread:register
// FRAGMENT-NEXT: 0:0 0:1 1:0 1:1 2:0 2:1 3:0 3:1
// FRAGMENT-NEXT: 4:0 4:1 5:0 5:1 6:0 6:1 7:0 7:1
// FRAGMENT: 28:0 28:1 29:0 29:1 30:0 30:1 31:0 31:1
// FRAGMENT-NEXT: 0:2 0:3 1:2 1:3 2:2 2:3 3:2 3:3

// RUN: kernel-opt %s --tile-infer-layouts --emit=layouts | FileCheck %s --match-full-lines
// CHECK: First at loc("{{.*}}layouts.mlir":[[#@LINE + 7]]:8)
// CHECK-NEXT: #tile.layout<{{.*}}>
// CHECK-NEXT: 2x4, as thread:register, the first of 8 threads that hold each element
// CHECK-NEXT: 0:0 1:0 2:0 3:0
// CHECK-NEXT: 32:0 33:0 34:0 35:0
#rows = #tile.layout<reg = [], lane = [(1, 4, 1), (0, 8, 0)], warp = [(0, 2, 1)]>
tile.kernel @two_rows attributes {target = "sm_80", warps = 2} {
  %0 = tile.iota 0 : tensor<2x4xi32>
  %1 = tile.with_layout #rows on %0 : tensor<2x4xi32>
}

// RUN: not kernel-opt %s --emit=layouts 2> %t
// RUN: not kernel-opt --draw-layout=3 2>> %t
// RUN: not kernel-opt --draw-layout='#tile.layout<reg = [(0, 2, 1)], lane = [(0, 32, 1)], warp = []>' 2>> %t
// RUN: not kernel-opt --draw-layout='#tile.layout<reg = [(0, 1048576, 32)], lane = [(0, 32, 1)], warp = []>' 2>> %t
// RUN: FileCheck %s --check-prefix=ERROR < %t
// ERROR: no tile has a layout; run --tile-infer-layouts first
// ERROR: give a layout, such as
// ERROR: the layout does not cover [33] exactly once
// ERROR: the layout has more than 2097152 registers in all
