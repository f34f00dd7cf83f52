// T and P.

#include "Chunk.h"
#include "Invert.h"
#include "StateRows.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;

/// As a column. Two lanes share a token.
Tile ChunkAlgorithm::squaredNorms(const Shared &vectors) const {
  constexpr int64_t step = 16;
  tile::LayoutAttr layout =
      tile::fitLayout(b.getContext(), {{0, 16, 1}, {1, 2, 8}}, {{0, warps, 16}},
                      {chunkSize, step});
  Tile sum;
  for (int64_t column = 0; column < p.keySize; column += step) {
    Tile x =
        widened(b.withLayout(vectors.columns(column, step).read(), layout));
    sum = sum.exists() ? fma(x, x, sum) : x * x;
  }
  return b.reduceSum(sum, 1);
}

static Tile inverseNorm(const Tile &squared) {
  return Expr::apply<math::RsqrtOp>(squared + double(l2normEpsilon));
}

static Tile lowerTriangle(ScheduleBuilder &b, const Tile &x) {
  return select(b.iota(x.shape(), 0) - b.iota(x.shape(), 1) >= 0, x, 0.0);
}

void ChunkAlgorithm::solve(const Chunk &chunk) const {
  const ChunkMemory &memory = chunk.memory;
  Factors factors{memory.gates.wait(chunk.position)[memory.factors]};
  ConsumerStage keys = memory.keys.knownFull(chunk.position);
  Shared q = keys[memory.q], k = keys[memory.k];
  bool normalises = p.op.getL2norm();

  // With l2norm, `K K'` gives the keys' norms, so the factors are finished
  // here.
  Logs logs{factors.down(RowLog), {}, {}};
  Tile keyRow = factors.down(normalises ? Beta : KeyRow), columnLog;
  Expr queryRow = p.scale();
  if (normalises) {
    logs.column = factors.down(PlainColumnLog);
    logs.total = factors.totalLog();
  } else {
    columnLog = factors.across(ColumnLog);
  }
  InFlight keyKey = mma.start(k, k.transposed());
  if (normalises && hasOutput())
    queryRow = queryRow * inverseNorm(squaredNorms(q));
  // What is above the diagonal is garbage, which only P has to clear.
  Tile decay = normalises ? Tile() : Tile(exp2(logs.row - columnLog));
  ProducerStage solution = memory.solutions.acquire(chunk.position);
  Tile products = mma.wait(keyKey);
  if (normalises) {
    Tile keyNorm = inverseNorm(diagonalOf(b, diagonalBlocks(b, products)));
    writeScaledFactors(factors, logs, keyNorm, queryRow);
    keyRow = -keyRow * keyNorm;
    decay = exp2(logs.row - factors.across(ColumnLog));
    // Here ptxas would hoist a later mask, and run out of predicates.
    if (hasOutput())
      decay = lowerTriangle(b, decay);
  }
  Tile lower = products * decay * keyRow;

  // Until T is ready, its buffer holds the f16 bits of `lower`.
  Shared t = solution[memory.t];
  t.write(lower.as(b.getF16Type()).bitsAs(p.element));
  Tile diagonal = diagonalBlocks(b, lower);
  int64_t side = diagonal.shape()[1];
  tile::Coordinate stacked{chunkSize / side, side, side};
  Shared blocks = b.alloc(stacked, b.getF32Type(), /*plain=*/true);
  blocks.write(b.reshape(diagonal, stacked));
  // With both of these, beta |k|^2 is at most 1.
  bool mayGrow = !(p.op.getL2norm() && p.op.getBetaSigmoid());
  Tile spoilt = !hasOutput() && p.warmUp && mayGrow
                    ? spoilIfGrowing(chunk.item, diagonal)
                    : Tile();
  if (hasOutput()) {
    InFlight queryKey = mma.start(q, k.transposed());
    Tile weights = decay * queryRow;
    if (!normalises)
      weights = lowerTriangle(b, weights);
    solution[memory.p].write(mma.wait(queryKey) * weights);
  }
  Tile inverse = invert(b, t, blocks, warps);
  Tile beta = factors.across(Beta);
  t.write(spoilt.exists() ? fma(inverse, beta, spoilt) : inverse * beta);
  solution.commit();
}
