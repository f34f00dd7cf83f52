// DEFINE: %{npy} = %python %S/../tools/Inputs/npy.py
// DEFINE: %{run} = kernel-run %s --backend=reference

// Rounding to f8E4M3FN agrees with LLVM's APFloat, which kernel-run fills
// `expected` with, at every value and tie and on both sides of each.
// RUN: %{npy} %t.values.npy "<f4" C 5376,1 "[min(448, ldexp(m / 32 * nudge, e)) * sign for e in range(-9, 10, 3) for m in range(128) for nudge in (1 - 2**-23, 1, 1 + 2**-22) for sign in (1, -1)]"
// RUN: %{run} --function=narrow --input input=%t.values.npy --input expected=%t.values.npy --output out=%t.out.npy --output expected=%t.expected.npy
// RUN: cmp %t.out.npy %t.expected.npy
// RUN: %{run} --function=widen --input a=%t.expected.npy --input b=1 --output out=%t.wide.npy
// RUN: %{run} --function=narrow --input input=%t.wide.npy --output input=- | sed 's/-0$/0/' > %t.wide.txt
// RUN: %{run} --function=narrow --input input=%t.expected.npy --output input=- | sed 's/-0$/0/' | diff - %t.wide.txt

// RUN: %{npy} %t.special.npy "<f4" C 4,1 "[inf, -1e9, 465, nan]"
// RUN: %{run} --function=narrow --input input=%t.special.npy --output out=- | FileCheck %s --check-prefix=SPECIAL
// SPECIAL: out =
// SPECIAL-NEXT: {{ 448$}}
// SPECIAL-NEXT: -448
// SPECIAL-NEXT: {{ 448$}}
// SPECIAL-NEXT: nan

func.func @narrow(%x: memref<?x1xf32>, %out: memref<?x1xf8E4M3FN>, %expected: memref<?x1xf8E4M3FN> {kernel.name = "expected"}) {
  kernel.activation ins(%x : memref<?x1xf32>) outs(%out : memref<?x1xf8E4M3FN>) body {
  ^bb0(%value: f32):
    kernel.yield %value : f32
  }
  return
}

func.func @widen(%a: memref<?x1xf8E4M3FN>, %b: memref<1x1xf8E4M3FN>, %out: memref<?x1xf32>) {
  kernel.gemm ins(%a, %b : memref<?x1xf8E4M3FN>, memref<1x1xf8E4M3FN>) outs(%out : memref<?x1xf32>)
  return
}

// A function may have the name of one that it calls in the C library.
// RUN: %{run} --function=expf --input input=1 --output input=- | FileCheck %s --check-prefix=EXP
// EXP: 2.718281
func.func @expf(%x: memref<1xf32>) {
  kernel.activation ins(%x : memref<1xf32>) outs(%x : memref<1xf32>) body {
  ^bb0(%value: f32):
    %0 = math.exp %value fastmath<fast> : f32
    kernel.yield %0 : f32
  }
  return
}

// Lengths and indices far outside the tensors touch nothing.
// RUN: %{npy} %t.starts.npy "<i8" C 4 "[-2**50, 2**50, 3, 2**40]"
// RUN: %{npy} %t.slots.npy "<i8" C 3 "[0, 2**40, -2**40]"
// RUN: %{run} --function=wild --input cu_seqlens=%t.starts.npy --input checkpoint_starts=%t.starts.npy \
// RUN:   --input state_indices=%t.slots.npy --input checkpoints=7 --output checkpoints=%t.saved.npy
// RUN: %{run} --function=wild --extent tokens=0,checkpoints=4 --input checkpoints=7 --output checkpoints=%t.untouched.npy
// RUN: cmp %t.saved.npy %t.untouched.npy
!x = memref<?x1x32xf16>
!states = memref<?x1x32x32xf32>
func.func @wild(%x: !x, %out: !x, %starts: memref<?xi64>, %rows: memref<?xi64>, %slots: memref<?xi64>, %pool: !states, %saved: !states) {
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) cu_seqlens(%starts : memref<?xi64>)
      state_indices(%slots : memref<?xi64>) initial_state(%pool : !states) checkpoint_starts(%rows : memref<?xi64>)
      outs(%out : !x) final_state(%pool : !states) checkpoints(%saved : !states) {checkpoint_every = 64}
  return
}
