// DEFINE: %{npy} = %python %S/Inputs/npy.py
// DEFINE: %{run} = kernel-run %s --backend=reference --function=scale

// Files in either order and byte order give the extents, and can be read back.
// RUN: %{npy} %t.c.npy "<f4" C 2,3 "[1, 2, 3, 4, 5, 6]"
// RUN: %{npy} %t.f.npy ">f8" F 2,3 "[1, 4, 2, 5, 3, 6]"
// RUN: %{run} --input x=%t.c.npy --input factor=2 --output y=- | FileCheck %s
// RUN: %{run} --input x=%t.f.npy --input factor=2 --output y=- | FileCheck %s
// RUN: %{run} --input x=%t.f.npy --input factor=4 --output y=%t.out.npy
// RUN: %{run} --input x=%t.out.npy --input factor=0.5 --output y=- | FileCheck %s
// CHECK: scale on the reference backend
// CHECK-NEXT: x: f16[rows=2, 3]
// CHECK-NEXT: factor: f32 = {{2|0.5}}
// CHECK-NEXT: y: bf16[rows=2, 3], written
// CHECK: 2 4 6
// CHECK-NEXT: 8 10 12

// Random data follows the seed.
// RUN: %{run} --seed=1 --output y=%t.1.npy && %{run} --seed=1 --output y=%t.again.npy && %{run} --seed=2 --output y=%t.2.npy
// RUN: cmp %t.1.npy %t.again.npy && not cmp %t.1.npy %t.2.npy

// RUN: %{run} --extent rows=0 --check --benchmark | FileCheck %s --check-prefix=EMPTY
// EMPTY: x: f16[rows=0, 3]
// EMPTY: y: matches the reference
// EMPTY: us a call

// RUN: sed 's/arith.mul[f]/arith.addf/' %s > %t.wrong.mlir
// RUN: not %{run} --check --reference=%t.wrong.mlir | FileCheck %s --check-prefix=MISMATCH
// RUN: not %{run} --check --reference=%t.wrong.mlir --input x=0 --input factor=inf | FileCheck %s --check-prefix=MISMATCH
// MISMATCH: y: MISMATCH

// RUN: %{npy} %t.wide.npy "<f4" C 1,4 "[0] * 4"
// RUN: %{npy} %t.short.npy "<f4" C 2,3 "[0] * 5"
// RUN: %{npy} %t.huge.npy "<f4" C 4611686018427387904,4 "[]"
// RUN: %{npy} %t.unsigned.npy "<u2" C 1,3 "[0] * 3"
// RUN: not %{run} --input x=%t.wide.npy 2> %t.errors
// RUN: not %{run} --input x=%t.short.npy 2>> %t.errors
// RUN: not %{run} --input x=%t.huge.npy 2>> %t.errors
// RUN: not %{run} --input x=%t.unsigned.npy 2>> %t.errors
// RUN: not %{run} --input x=%s 2>> %t.errors
// RUN: not %{run} --input z=1 2>> %t.errors
// RUN: not %{run} --input x 2>> %t.errors
// RUN: not %{run} --extent m=1 2>> %t.errors
// RUN: not %{run} --extent rows=-1 2>> %t.errors
// RUN: not %{run} --extent rows=4000000000 2>> %t.errors
// RUN: not %{run} --target=sm_60 2>> %t.errors
// RUN: not kernel-run %s --backend=gpu 2>> %t.errors
// RUN: not kernel-run %s --backend=reference 2>> %t.errors
// RUN: not kernel-run %s --backend=reference --function=experts --extent rows=5,ids=4 2>> %t.errors
// RUN: not kernel-run %s --backend=reference --function=experts --input expert_ids=0.5 2>> %t.errors
// RUN: FileCheck %s --check-prefix=ERROR < %t.errors
// ERROR: the file for 'x' has shape [1, 4]; it must be [1, 3]
// ERROR: it holds 20 bytes of data, but its shape needs 24
// ERROR: it holds 0 bytes of data
// ERROR: its type is '<u2'; the types are float16
// ERROR: it is not a .npy file
// ERROR: there is no argument 'z'; the arguments are x, factor, y
// ERROR: --input takes name=value, not 'x'
// ERROR: there is no dynamic extent 'm'; they are rows
// ERROR: extent rows is '-1'; it must be a whole number
// ERROR: 'x' would have shape [4000000000, 3], past the limit of 16 GiB
// ERROR: unknown target 'sm_60'; the targets are
// ERROR: unknown backend 'gpu'; the backends are cuda, simulator, reference
// ERROR: choose a function with --function; they are scale, experts
// ERROR: expert_ids has 4 entries; 5 rows at expert_step 1 need 5
// ERROR: 'expert_ids' is i32, which cannot hold 0.5

!x = memref<?x3xf16, strided<[1, ?], offset: 8>>
!y = memref<?x3xbf16, strided<[?, -2]>>

func.func @scale(%x: !x {kernel.name = "x"}, %factor: f32 {kernel.name = "factor"}, %y: !y {kernel.name = "y"}) {
  kernel.activation ins(%x : !x) outs(%y : !y) body {
  ^bb0(%value: f32):
    %0 = arith.mulf %value, %factor : f32
    kernel.yield %0 : f32
  }
  return
}

func.func @experts(%x: memref<?x8xf32>, %ids: memref<?xi32>) {
  kernel.activation ins(%x : memref<?x8xf32>) expert_ids(%ids : memref<?xi32>) outs(%x : memref<?x8xf32>) body {
  ^bb0(%value: f32):
    kernel.yield %value : f32
  }
  return
}
