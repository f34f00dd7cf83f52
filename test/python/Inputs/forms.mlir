// Forms that front ends emit. test_linalg.py says what each must give.

#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @outer_product_and_sum(%a: tensor<5x16xf16>, %b: tensor<24x16xf16>) -> tensor<5x24xf16> {
  %zero = arith.constant dense<0.0> : tensor<5x24xf16>
  %cube = tensor.empty() : tensor<5x24x16xf16>
  %x = linalg.broadcast ins(%a : tensor<5x16xf16>) outs(%cube : tensor<5x24x16xf16>) dimensions = [1]
  %y = linalg.broadcast ins(%b : tensor<24x16xf16>) outs(%cube : tensor<5x24x16xf16>) dimensions = [0]
  %products = linalg.mul ins(%x, %y : tensor<5x24x16xf16>, tensor<5x24x16xf16>) outs(%cube : tensor<5x24x16xf16>) -> tensor<5x24x16xf16>
  %sums = linalg.reduce { arith.addf } ins(%products : tensor<5x24x16xf16>) outs(%zero : tensor<5x24xf16>) dimensions = [2]
  return %sums : tensor<5x24xf16>
}

func.func @fused_add_from_a_bias(%a: tensor<5x16xbf16>, %b: tensor<16x24xbf16>, %bias: tensor<24xf32>) -> tensor<5x24xf32> {
  %empty = tensor.empty() : tensor<5x24xf32>
  %start = linalg.broadcast ins(%bias : tensor<24xf32>) outs(%empty : tensor<5x24xf32>) dimensions = [0]
  %y = linalg.generic {indexing_maps = [affine_map<(k, n, m) -> (k, n)>, affine_map<(k, n, m) -> (m, k)>, affine_map<(k, n, m) -> (m, n)>],
                       iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%b, %a : tensor<16x24xbf16>, tensor<5x16xbf16>) outs(%start : tensor<5x24xf32>) {
  ^bb0(%w: bf16, %x: bf16, %sum: f32):
    %0 = arith.extf %w : bf16 to f32
    %1 = arith.extf %x : bf16 to f32
    %2 = math.fma %1, %0, %sum : f32
    linalg.yield %2 : f32
  } -> tensor<5x24xf32>
  return %y : tensor<5x24xf32>
}

func.func private @widen(%x: tensor<2x?x16xf16>) -> tensor<2x?x16xf32> {
  %y = arith.extf %x : tensor<2x?x16xf16> to tensor<2x?x16xf32>
  return %y : tensor<2x?x16xf32>
}

func.func @widened_before_a_reshape(%a: tensor<2x?x16xf16>, %b: tensor<16x24xf16>) -> tensor<?x24xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %x = call @widen(%a) : (tensor<2x?x16xf16>) -> tensor<2x?x16xf32>
  %w = arith.extf %b : tensor<16x24xf16> to tensor<16x24xf32>
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<2x?x16xf32> into tensor<?x16xf32>
  %rows = tensor.dim %flat, %c0 : tensor<?x16xf32>
  %empty = tensor.empty(%rows) : tensor<?x24xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x24xf32>) -> tensor<?x24xf32>
  %y = linalg.matmul ins(%flat, %w : tensor<?x16xf32>, tensor<16x24xf32>) outs(%start : tensor<?x24xf32>) -> tensor<?x24xf32>
  return %y : tensor<?x24xf32>
}

func.func @two_dynamic_rows(%a: tensor<?x?x16xf16>, %b: tensor<16x24xf16>) -> tensor<?x?x24xf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c24 = arith.constant 24 : index
  %zero = arith.constant 0.0 : f16
  %batch = tensor.dim %a, %c0 : tensor<?x?x16xf16>
  %tokens = tensor.dim %a, %c1 : tensor<?x?x16xf16>
  %rows = arith.muli %batch, %tokens : index
  %flat = tensor.collapse_shape %a [[0, 1], [2]] : tensor<?x?x16xf16> into tensor<?x16xf16>
  %empty = tensor.empty(%rows) : tensor<?x24xf16>
  %start = linalg.fill ins(%zero : f16) outs(%empty : tensor<?x24xf16>) -> tensor<?x24xf16>
  %sums = linalg.matmul ins(%flat, %b : tensor<?x16xf16>, tensor<16x24xf16>) outs(%start : tensor<?x24xf16>) -> tensor<?x24xf16>
  %shape = tensor.from_elements %batch, %tokens, %c24 : tensor<3xindex>
  %cube = tensor.reshape %sums(%shape) : (tensor<?x24xf16>, tensor<3xindex>) -> tensor<?x?x24xf16>
  %y = math.tanh %cube : tensor<?x?x24xf16>
  return %y : tensor<?x?x24xf16>
}

func.func @dynamic_softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// The mean has no dimension for the row, and the mean of squares is its sibling.
func.func @layer_norm(%x: tensor<6x40xf32>) -> tensor<6x40xf32> {
  %zero = arith.constant dense<0.0> : tensor<6xf32>
  %width = arith.constant dense<40.0> : tensor<6xf32>
  %squares = arith.mulf %x, %x : tensor<6x40xf32>
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<6x40xf32>) outs(%zero : tensor<6xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.addf } ins(%squares : tensor<6x40xf32>) outs(%zero : tensor<6xf32>) dimensions = [1]
  %mean = arith.divf %0, %width : tensor<6xf32>
  %2 = arith.divf %1, %width : tensor<6xf32>
  %3 = arith.mulf %mean, %mean : tensor<6xf32>
  %variance = arith.subf %2, %3 : tensor<6xf32>
  %scale = math.rsqrt %variance : tensor<6xf32>
  %means = linalg.broadcast ins(%mean : tensor<6xf32>) outs(%x : tensor<6x40xf32>) dimensions = [1]
  %scales = linalg.broadcast ins(%scale : tensor<6xf32>) outs(%x : tensor<6x40xf32>) dimensions = [1]
  %4 = arith.subf %x, %means : tensor<6x40xf32>
  %y = arith.mulf %4, %scales : tensor<6x40xf32>
  return %y : tensor<6x40xf32>
}

func.func @sum_in_f64(%x: tensor<6x40xf32>) -> tensor<6xf32> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<6xf64>
  %start = linalg.fill ins(%zero : f64) outs(%empty : tensor<6xf64>) -> tensor<6xf64>
  %sums = linalg.generic {indexing_maps = [#same, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<6x40xf32>) outs(%start : tensor<6xf64>) {
  ^bb0(%in: f32, %sum: f64):
    %0 = arith.extf %in : f32 to f64
    %1 = arith.addf %0, %sum : f64
    linalg.yield %1 : f64
  } -> tensor<6xf64>
  %y = arith.truncf %sums : tensor<6xf64> to tensor<6xf32>
  return %y : tensor<6xf32>
}

func.func @dot(%x: tensor<300xf32>, %y: tensor<300xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.dot ins(%x, %y : tensor<300xf32>, tensor<300xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  return %sum : tensor<f32>
}

func.func @transposed_sum(%x: tensor<40x70xf32>, %y: tensor<70x40xf32>) -> tensor<70x40xf32> {
  %t = linalg.transpose ins(%x : tensor<40x70xf32>) outs(%y : tensor<70x40xf32>) permutation = [1, 0]
  %sum = arith.addf %t, %y : tensor<70x40xf32>
  return %sum : tensor<70x40xf32>
}

func.func @concatenated(%x: tensor<?x8xi32>, %y: tensor<?x8xi32>) -> tensor<?x8xi32> {
  %both = tensor.concat dim(0) %x, %y : (tensor<?x8xi32>, tensor<?x8xi32>) -> tensor<?x8xi32>
  return %both : tensor<?x8xi32>
}

func.func @column_sums(%x: tensor<?x200xf16>) -> tensor<200xf16> {
  %zero = arith.constant dense<0.0> : tensor<200xf16>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<?x200xf16>) outs(%zero : tensor<200xf16>) dimensions = [0]
  return %sums : tensor<200xf16>
}

func.func @masked(%x: tensor<9x70xf32>, %keep: tensor<9x70xi1>, %other: f32) -> tensor<9x70xf32> {
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%keep : tensor<9x70xi1>) outs(%x : tensor<9x70xf32>) {
  ^bb0(%kept: i1, %old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %causal = arith.cmpi ule, %j, %i : index
    %both = arith.andi %kept, %causal : i1
    %0 = arith.select %both, %old, %other : f32
    linalg.yield %0 : f32
  } -> tensor<9x70xf32>
  return %y : tensor<9x70xf32>
}

func.func @is_positive(%x: tensor<700xf32>) -> tensor<700xi1> {
  %zero = arith.constant dense<0.0> : tensor<700xf32>
  %y = arith.cmpf ogt, %x, %zero : tensor<700xf32>
  return %y : tensor<700xi1>
}

func.func @embedding(%ids: tensor<5xi64>, %table: tensor<?x8xf16>) -> tensor<5x8xf16> {
  %c0 = arith.constant 0 : index
  %empty = tensor.empty() : tensor<5x8xf16>
  %y = linalg.generic {indexing_maps = [#row, #same], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<5xi64>) outs(%empty : tensor<5x8xf16>) {
  ^bb0(%id: i64, %old: f16):
    %row = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %words = tensor.dim %table, %c0 : tensor<?x8xf16>
    %inside = arith.cmpi ult, %row, %words : index
    cf.assert %inside, "the index must be in the table"
    %0 = tensor.extract %table[%row, %j] : tensor<?x8xf16>
    linalg.yield %0 : f16
  } -> tensor<5x8xf16>
  return %y : tensor<5x8xf16>
}

func.func @convolution(%x: tensor<?xf32>, %taps: tensor<4xf32>, %start: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.conv_1d ins(%x, %taps : tensor<?xf32>, tensor<4xf32>) outs(%start : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

func.func @quotients(%x: tensor<6xi32>, %y: tensor<6xi32>) -> tensor<6xi32> {
  %z = arith.divsi %x, %y : tensor<6xi32>
  return %z : tensor<6xi32>
}

func.func @promised_extent(%x: tensor<?x?xf32>) -> tensor<?x3xf32> {
  %cast = tensor.cast %x : tensor<?x?xf32> to tensor<?x3xf32>
  %y = math.exp %cast : tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

func.func @reshaped_like(%x: tensor<?xf32>, %like: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %like, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %like, %c1 : tensor<?x?xf32>
  %shape = tensor.from_elements %rows, %columns : tensor<2xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @small_constants(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %keep = arith.constant dense<[[true, false, true], [false, true, true]]> : tensor<2x3xi1>
  %other = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %y = arith.select %keep, %x, %other : tensor<2x3xi1>, tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

func.func @splat_weights(%x: tensor<5x16xf16>) -> tensor<5x8xf32> {
  %w = arith.constant dense<0.5> : tensor<16x8xf16>
  %empty = tensor.empty() : tensor<5x8xf32>
  %y = kernel.gemm ins(%x, %w : tensor<5x16xf16>, tensor<16x8xf16>) outs(%empty : tensor<5x8xf32>)
  return %y : tensor<5x8xf32>
}

func.func @splat_operand(%x: tensor<5x16xf16>) -> tensor<5x8xf32> {
  %w = arith.constant dense<0.5> : tensor<8x16xf16>
  %zero = arith.constant dense<0.0> : tensor<5x8xf32>
  %empty = tensor.empty() : tensor<16x8xf16>
  %t = linalg.transpose ins(%w : tensor<8x16xf16>) outs(%empty : tensor<16x8xf16>) permutation = [1, 0]
  %y = linalg.matmul ins(%x, %t : tensor<5x16xf16>, tensor<16x8xf16>) outs(%zero : tensor<5x8xf32>) -> tensor<5x8xf32>
  return %y : tensor<5x8xf32>
}

func.func @summed_over_a_batch(%a: tensor<3x5x16xf16>, %b: tensor<3x16x8xf16>) -> tensor<5x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<5x8xf32>
  %y = linalg.batch_reduce_matmul ins(%a, %b : tensor<3x5x16xf16>, tensor<3x16x8xf16>)
      outs(%zero : tensor<5x8xf32>) -> tensor<5x8xf32>
  return %y : tensor<5x8xf32>
}

func.func @distances(%a: tensor<5x16xf32>, %b: tensor<8x16xf32>) -> tensor<5x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<5x8xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<5x8xf32>) -> tensor<5x8xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
                       iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<5x16xf32>, tensor<8x16xf32>) outs(%start : tensor<5x8xf32>) {
  ^bb0(%p: f32, %q: f32, %sum: f32):
    %0 = arith.subf %p, %q : f32
    %1 = math.absf %0 : f32
    %2 = arith.addf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<5x8xf32>
  return %y : tensor<5x8xf32>
}

func.func @mapped_and_padded(%x: tensor<5x8xf32>, %y: tensor<5x8xf32>) -> tensor<5x11xf32> {
  %three = arith.constant 3.0 : f32
  %products = linalg.map { arith.mulf } ins(%x, %y : tensor<5x8xf32>, tensor<5x8xf32>) outs(%x : tensor<5x8xf32>)
  %padded = tensor.pad %products low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %three : f32
  } : tensor<5x8xf32> to tensor<5x11xf32>
  return %padded : tensor<5x11xf32>
}

func.func @dynamic_columns(%a: tensor<?x?xf16>, %b: tensor<?x?xf16>, %c: tensor<?x?xf16>) -> tensor<?x?xf16> {
  %y = linalg.matmul ins(%a, %b : tensor<?x?xf16>, tensor<?x?xf16>) outs(%c : tensor<?x?xf16>) -> tensor<?x?xf16>
  return %y : tensor<?x?xf16>
}

func.func @packed(%x: tensor<16x32xf32>) -> tensor<2x4x8x8xf32> {
  %empty = tensor.empty() : tensor<2x4x8x8xf32>
  %y = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [8, 8] into %empty : tensor<16x32xf32> -> tensor<2x4x8x8xf32>
  return %y : tensor<2x4x8x8xf32>
}
