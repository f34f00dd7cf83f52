// RUN: kernel-opt %s --kernel-legalize-tensors | FileCheck %s

// No op's extents are traced through the ops before it, which would make a
// long chain's time quadratic.

// CHECK-LABEL: func @chain(
// CHECK-SAME: %[[X:[^:]*]]:
// CHECK-COUNT-3: linalg.generic {{.*}} outs(%[[X]] :
func.func @chain(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %a = arith.addf %x, %y : tensor<?xf32>
  %b = arith.mulf %a, %y : tensor<?xf32>
  %c = arith.subf %b, %y : tensor<?xf32>
  return %c : tensor<?xf32>
}

// An output that is read, or only partly written, stays.

// CHECK-LABEL: func @kept(
// CHECK: %[[A:.*]] = linalg.generic
// CHECK: linalg.generic {{.*}} outs(%[[A]] :
// CHECK: linalg.generic {{.*}} outs(%[[A]] :
#same = affine_map<(i, j) -> (i, j)>
func.func @kept(%x: tensor<?x?xf32>, %d: tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %a = arith.mulf %x, %x : tensor<?x?xf32>
  %sum = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<?x?xf32>) outs(%a : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %both = arith.addf %in, %out : f32
    linalg.yield %both : f32
  } -> tensor<?x?xf32>
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
                              iterator_types = ["parallel"]}
      ins(%d : tensor<?xf32>) outs(%a : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<?x?xf32>
  return %sum, %diagonal : tensor<?x?xf32>, tensor<?x?xf32>
}
