// T and P. Blocks of 16x16 on the diagonal are inverted in f32, and the rest is
// found by block substitution in f16. bf16 would lose accuracy there, and a
// power series overflows on correlated keys.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t block = 16;

Shared ChunkAlgorithm::stageDiagonal(const Expr &lower) const {
  int64_t count = chunk / block;
  Expr row = b.iota({chunk, block}, 0), diagonal = b.slice(lower, 1, 0, block);
  for (int64_t i : llvm::seq<int64_t>(1, count))
    diagonal =
        select(row >= i * block, b.slice(lower, 1, i * block, block), diagonal);
  Shared blocks =
      b.alloc({count, block, block}, b.getF32Type(), /*plain=*/true);
  blocks.write(b.reshape(diagonal, {count, block, block}));
  return blocks;
}

/// Inverts `I - block` for each block, reading only what is below the diagonal.
/// A warp takes a block and a lane a row of the inverse, so no lane needs
/// another's registers.
Shared ChunkAlgorithm::invertDiagonal(const Shared &blocks) const {
  constexpr int64_t group = 4;
  int64_t count = chunk / block;
  tile::Coordinate shape{count, block, 1};
  tile::LayoutAttr layout = tile::fitLayout(
      b.getContext(), {{1, block, 1}, {0, 2, 0}}, {{0, warps, 1}}, shape);
  Expr own = b.withLayout(b.iota(shape, 1), layout);
  Exprs columns;
  for (int64_t i : llvm::seq(block))
    columns.push_back(select(equal(own, i), 1.0, 0.0));
  for (int64_t j = block - 1; j > 0; --j)
    for (int64_t first = (j - 1) / group * group; first >= 0; first -= group) {
      Expr entries = blocks.rows(j, 1).columns(first, group).read();
      for (int64_t i : llvm::seq(first, std::min(j, first + group)))
        columns[i] =
            fma(columns[j], b.slice(entries, 2, i - first, 1), columns[i]);
    }
  Shared result = b.alloc({count, block, block}, b.getF16Type());
  result.write(b.concat(columns, 2));
  return result;
}

/// Solves X (I - lower) = I for each block of X's columns, from the last to the
/// first. `lower` holds f16 bits, and `diagonal` the inverses of its diagonal
/// blocks.
Expr ChunkAlgorithm::substitute(const Shared &lower,
                                const Shared &diagonal) const {
  Type half = b.getF16Type();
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
                   lower.rows(j * block, block)
                       .columns(i * block, block)
                       .read()
                       .bitsAs(half),
                   x[i]);
  }
  return b.concat(x, 1);
}

void ChunkAlgorithm::solve(const ChunkBuffers &in,
                           function_ref<void()> acquire) const {
  if (p.op.getL2norm())
    normalise(in);
  // What is above the diagonal is garbage, which only P has to clear.
  Expr rowLog = factorDown(in, RowLog), columnLog = factor(in, ColumnLog),
       keyRow = factorDown(in, KeyRow),
       queryRow = hasOutput() ? factorDown(in, QueryRow) : Expr();
  Expr dots = products.start(in.k, in.k.transposed());
  Expr decay = exp2(rowLog - columnLog);
  acquire();
  Expr lower = products.finish(dots)[0] * decay * keyRow;

  // Until T is ready, its buffer holds the f16 bits of `lower`.
  in.t.write(lower.as(b.getF16Type()).bitsAs(p.element));
  Shared blocks = stageDiagonal(lower);
  if (hasOutput()) {
    Expr scores = products.start(in.q, in.k.transposed());
    Shape shape = decay.shape();
    Expr weights =
        select(b.iota(shape, 0) - b.iota(shape, 1) >= 0, decay * queryRow, 0.0);
    in.p.write(products.finish(scores)[0] * weights);
  }
  Expr inverse = substitute(in.t, invertDiagonal(blocks));
  in.t.write(inverse * factor(in, Beta));
}
