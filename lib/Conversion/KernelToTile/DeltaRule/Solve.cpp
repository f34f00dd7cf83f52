// T and P. Blocks of 16x16 on the diagonal are inverted in f32, and the rest is
// found by block substitution in f16. bf16 would lose accuracy there, and a
// power series overflows on correlated keys.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t block = 16;

/// Inverts each diagonal block of `I - lower`. A warp takes a block and a lane
/// a row of the inverse, so no lane needs another's registers.
Shared ChunkAlgorithm::invertDiagonal(const Expr &lower) const {
  constexpr int64_t group = 4;
  int64_t count = chunk / block;
  Expr row = b.iota({chunk, block}, 0), diagonal = b.slice(lower, 1, 0, block);
  for (int64_t i : llvm::seq<int64_t>(1, count))
    diagonal =
        select(row >= i * block, b.slice(lower, 1, i * block, block), diagonal);
  diagonal = select(row % block > b.iota({chunk, block}, 1), diagonal, 0.0);
  Shared blocks =
      b.alloc({count, block, block}, b.getF32Type(), /*plain=*/true);
  blocks.write(b.reshape(diagonal, {count, block, block}));

  tile::Coordinate shape{count, block, group};
  tile::LayoutAttr layout = tile::fitLayout(
      b.getContext(), {{1, block, 1}, {0, 2, 0}}, {{0, warps, 1}}, shape);
  Exprs inverse;
  for (int64_t first = 0; first < block; first += group)
    inverse.push_back(b.withLayout(
        select(equal(b.iota(shape, 1), b.iota(shape, 2) + first), 1.0, 0.0),
        layout));
  for (int64_t j = block - 1; j > 0; --j) {
    Expr known = b.slice(inverse[j / group], 2, j % group, 1);
    for (int64_t first = 0; first < j; first += group)
      inverse[first / group] =
          fma(known, blocks.rows(j, 1).columns(first, group).read(),
              inverse[first / group]);
  }
  Shared result = b.alloc({count, block, block}, b.getF16Type());
  result.write(b.concat(inverse, 2));
  return result;
}

void ChunkAlgorithm::solve(const ChunkBuffers &in,
                           function_ref<void()> acquire) const {
  Exprs dots{products.start(in.k, in.k.transposed())};
  if (hasOutput())
    dots.push_back(products.start(in.q, in.k.transposed()));
  Expr row = b.iota({chunk, chunk}, 0), column = b.iota({chunk, chunk}, 1);

  acquire();
  dots = products.finish(dots);
  Expr decay = select(
      row >= column, exp2(factorDown(in, RowLog) - factor(in, ColumnLog)), 0.0);
  if (hasOutput())
    in.p.write(dots[1] * decay * factorDown(in, QueryRow));
  Expr lower = dots[0] * decay * factorDown(in, KeyRow);

  // Until T is ready, its buffer holds the f16 bits of `lower`.
  Type half = b.getF16Type();
  in.t.write(lower.as(half).bitsAs(p.element));
  Shared diagonal = invertDiagonal(lower);

  // X (I - lower) = I, for each block of X's columns from the last to the
  // first.
  int64_t count = chunk / block;
  Exprs x;
  for (int64_t i : llvm::seq(count))
    x.push_back(products.asSum(select(
        equal(b.iota({chunk, block}, 0), b.iota({chunk, block}, 1) + i * block),
        1.0, 0.0)));
  for (int64_t j = count - 1; j >= 0; --j) {
    x[j] = b.mma(x[j].as(half), diagonal[j].read(),
                 products.asSum(b.full({chunk, block}, 0)));
    for (int64_t i = j - 1; i >= 0; --i)
      x[i] = b.mma(x[j].as(half),
                   in.t.rows(j * block, block)
                       .columns(i * block, block)
                       .read()
                       .bitsAs(half),
                   x[i]);
  }
  in.t.write(b.concat(x, 1) * factor(in, Beta));
}
