// A sum whose loop is called parallel is not fused into its reader as if it were.
// RUN: kernel-run %s --backend=simulator --target=sm_80 --check

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i, 0)>

func.func @centre(%x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8x1xf32>
  %sums = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<8x64xf32>) outs(%zeros : tensor<8x1xf32>) {
  ^bb0(%value: f32, %sum: f32):
    %next = arith.addf %value, %sum : f32
    linalg.yield %next : f32
  } -> tensor<8x1xf32>
  %y = linalg.generic {indexing_maps = [#each, #row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums : tensor<8x64xf32>, tensor<8x1xf32>) outs(%x : tensor<8x64xf32>) {
  ^bb0(%value: f32, %sum: f32, %old: f32):
    %rest = arith.subf %value, %sum : f32
    linalg.yield %rest : f32
  } -> tensor<8x64xf32>
  return %y : tensor<8x64xf32>
}
