// T and P. Blocks of 16x16 on the diagonal are inverted in f32, and the rest is
// found by block substitution in f16. bf16 would lose accuracy there, and a
// power series overflows on correlated keys.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t block = 16;

/// One below another.
Tile ChunkAlgorithm::diagonalBlocks(const Tile &lower) const {
  int64_t count = chunkSize / block;
  Tile row = b.iota({chunkSize, block}, 0),
       diagonal = b.slice(lower, 1, 0, block);
  for (int64_t i : llvm::seq<int64_t>(1, count))
    diagonal =
        select(row >= i * block, b.slice(lower, 1, i * block, block), diagonal);
  return diagonal;
}

/// A warp takes a block and a lane a row of the inverse, so no lane needs
/// another's registers.
Tile kernel::invertBlocks(ScheduleBuilder &b, const Shared &blocks,
                          int64_t warps) {
  constexpr int64_t group = 4;
  int64_t count = blocks.shape()[0];
  tile::Coordinate shape{count, block, 1};
  tile::LayoutAttr layout = tile::fitLayout(
      b.getContext(), {{1, block, 1}, {0, 2, 0}}, {{0, warps, 1}}, shape);
  Tile own = b.withLayout(b.iota(shape, 1), layout);
  Tiles columns;
  for (int64_t i : llvm::seq(block))
    columns.push_back(select(equal(own, i), 1.0, 0.0));
  for (int64_t j = block - 1; j > 0; --j)
    for (int64_t first = (j - 1) / group * group; first >= 0; first -= group) {
      Tile entries = blocks.rows(j, 1).columns(first, group).read();
      for (int64_t i : llvm::seq(first, std::min(j, first + group)))
        columns[i] =
            fma(columns[j], b.slice(entries, 2, i - first, 1), columns[i]);
    }
  return b.concat(columns, 2);
}

Shared ChunkAlgorithm::invertDiagonal(const Shared &blocks) const {
  Tile inverses = invertBlocks(b, blocks, warps);
  Shared result = b.alloc(inverses.shape(), b.getF16Type());
  result.write(inverses);
  return result;
}

/// Solves X (I - lower) = I for each block of X's columns, from the last to the
/// first. `lower` holds f16 bits, and `diagonal` the inverses of its diagonal
/// blocks.
Tile ChunkAlgorithm::substitute(const Shared &lower,
                                const Shared &diagonal) const {
  Type half = b.getF16Type();
  int64_t count = chunkSize / block;
  Tiles x;
  for (int64_t i : llvm::seq(count))
    x.push_back(mma.inAccumulatorLayout(
        select(equal(b.iota({chunkSize, block}, 0),
                     b.iota({chunkSize, block}, 1) + i * block),
               1.0, 0.0)));
  for (int64_t j = count - 1; j >= 0; --j) {
    x[j] = b.mma(x[j].as(half), diagonal[j].read(),
                 mma.inAccumulatorLayout(b.full({chunkSize, block}, 0)));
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

void ChunkAlgorithm::solve(const Chunk &chunk) const {
  const ChunkMemory &memory = chunk.memory;
  Factors factors{memory.gates.wait(chunk.position)[memory.factors]};
  ConsumerStage keys = memory.keys.knownFull(chunk.position);
  Shared q = keys[memory.q], k = keys[memory.k];
  if (p.op.getL2norm()) {
    Logs logs{factors.across(RowLog), factors.across(PlainColumnLog),
              factors.totalLog()};
    writeScaledFactors(factors, logs, factors.across(Beta), q, k);
  }

  // What is above the diagonal is garbage, which only P has to clear.
  Tile rowLog = factors.down(RowLog), columnLog = factors.across(ColumnLog),
       keyRow = factors.down(KeyRow),
       queryRow = hasOutput() ? factors.down(QueryRow) : Tile();
  InFlight keyKey = mma.start(k, k.transposed());
  Tile decay = exp2(rowLog - columnLog);
  ProducerStage solution = memory.solutions.acquire(chunk.position);
  Tile lower = mma.wait(keyKey) * decay * keyRow;

  // Until T is ready, its buffer holds the f16 bits of `lower`.
  Shared t = solution[memory.t];
  t.write(lower.as(b.getF16Type()).bitsAs(p.element));
  Tile diagonal = diagonalBlocks(lower);
  tile::Coordinate stacked{chunkSize / block, block, block};
  Shared blocks = b.alloc(stacked, b.getF32Type(), /*plain=*/true);
  blocks.write(b.reshape(diagonal, stacked));
  // With both of these, beta |k|^2 is at most 1.
  bool mayGrow = !(p.op.getL2norm() && p.op.getBetaSigmoid());
  Tile spoilt = !hasOutput() && p.warmUp && mayGrow
                    ? spoilIfGrowing(chunk.item, diagonal)
                    : Tile();
  if (hasOutput()) {
    InFlight queryKey = mma.start(q, k.transposed());
    Shape shape = decay.shape();
    Tile weights =
        select(b.iota(shape, 0) - b.iota(shape, 1) >= 0, decay * queryRow, 0.0);
    solution[memory.p].write(mma.wait(queryKey) * weights);
  }
  Tile inverse = substitute(t, invertDiagonal(blocks));
  Tile beta = factors.across(Beta);
  t.write(spoilt.exists() ? fma(inverse, beta, spoilt) : inverse * beta);
  solution.commit();
}
