// tile.print and tile.assert.

// DEFINE: %{run} = kernel-run --backend=simulator --input arg0=1.5
// RUN: %{run} %s --target=sm_75 --input arg1=2 \
// RUN:   | env LC_ALL=C sort | FileCheck %s --implicit-check-not='block ('
// RUN: sed 's/sm_75/sm_90a/' %s | %{run} - --target=sm_90a --input arg1=2 \
// RUN:   | env LC_ALL=C sort | FileCheck %s --implicit-check-not='block ('
// RUN: not %{run} %s --target=sm_75 --input arg1=1 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: %if ptxas %{ kernel-opt %s --kernel-to-nvvm="target=sm_75 line-info=true" --emit=cubin -o /dev/null %}

// Each element once, though 64 threads hold these four. Sorted.
// CHECK: block (0, 0, 0) 100%d "sure" \ $0 {}: -3, 1, 2, -0.5, 448
// CHECK-NEXT: block (0, 0, 0) [0, 0] x, column: 1.5, 0
// CHECK-NEXT: block (0, 0, 0) [0, 1] x, column: 1.5, 1
// CHECK-NEXT: block (0, 0, 0) [1, 0] x, column: 1.5, 0
// CHECK-NEXT: block (0, 0, 0) [1, 1] x, column: 1.5, 1
// CHECK-NEXT: block (0, 0, 0) step: 0
// CHECK-NEXT: block (0, 0, 0) step: 1
// CHECK-NEXT: block (0, 0, 0) team 0 here{{$}}
// CHECK-NEXT: block (0, 0, 0) team 1 here{{$}}

tile.kernel @k attributes {target = "sm_75", warps = 2} {
^bb0(%x: i64, %limit: f32):
  %zero = arith.constant 0 : i32
  %step = arith.constant 1 : i32
  %size = arith.constant 2 : i32
  %pitch = arith.constant 2 : i64
  %one = arith.constant 1 : i64
  %values = tile.load %x strides [%pitch, %one] bounds [%size, %size] : i64 -> tensor<2x2xf16>
  %columns = tile.iota 1 : tensor<2x2xi32>
  tile.print "x, column" (%values, %columns : tensor<2x2xf16>, tensor<2x2xi32>)

  %byte = arith.constant -3 : i8
  %true = arith.constant true
  %half = arith.constant -0.5 : bf16
  %largest = arith.constant 448.0 : f8E4M3FN
  tile.print "100%d \"sure\" \\ $0 {}" (%byte, %true, %limit, %half, %largest : i8, i1, f32, bf16, f8E4M3FN)
  scf.for %i = %zero to %size step %step : i32 {
    tile.print "step" (%i : i32)
  }

  %wide = arith.extf %values : tensor<2x2xf16> to tensor<2x2xf32>
  %limits = tile.broadcast %limit : f32 -> tensor<2x2xf32>
  %below = arith.cmpf olt, %wide, %limits : tensor<2x2xf32>
  // FAILS: failed assertion in kernel 'k', block (0, 0, 0), thread
  // FAILS: {{^ *}}{{[^ ]*}}print.mlir:[[@LINE+1]]: x is too large
  tile.assert %below, "x is too large" : tensor<2x2xi1>
  tile.assert %true, "never" : i1

  tile.role attributes {warps = 1, teams = 2} {
  ^bb0(%team: i32):
    tile.print "here"
  }
}

func.func @main(%x: memref<2x2xf16>, %limit: f32) {
  %one = arith.constant 1 : i64
  %from = plan.address %x : memref<2x2xf16>
  plan.launch @k grid(%one, %one, %one) (%from, %limit : i64, f32)
  return
}
