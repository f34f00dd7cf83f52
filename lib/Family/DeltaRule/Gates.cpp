// Brings a chunk into shared memory, and turns its gates into factors.

#include "Chunk.h"
#include "StateRows.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;

void ChunkAlgorithm::loadKeys(const Chunk &chunk, ProducerStage &stage) const {
  keyCopy.load(originOf(chunk.item, chunk.index, p.k), stage[chunk.memory.k],
               stage);
  if (hasOutput())
    queryCopy.load(originOf(chunk.item, chunk.index, p.q),
                   stage[chunk.memory.q], stage);
}

void ChunkAlgorithm::loadValues(const Chunk &chunk,
                                ProducerStage &stage) const {
  valueCopy.load(originOfValues(chunk.item, chunk.index), stage[chunk.memory.v],
                 stage);
}

/// A token to a lane, and the same in every warp.
tile::LayoutAttr ChunkAlgorithm::tokenLayout(int64_t teamWarps) const {
  return tile::fitLayout(b.getContext(), {{1, tile::warpSize, 1}},
                         {{0, teamWarps, 0}}, {1, chunkSize});
}

Gates ChunkAlgorithm::loadGates(const WorkItem &item, const Int &index,
                                int64_t teamWarps) const {
  TileOrigin at = originOf(item, index, p.out);
  auto load = [&](Value operand) {
    Array array = b.array(operand);
    if (!array)
      return b.withLayout(b.full({1, chunkSize}, 1), tokenLayout(teamWarps));
    Array tokens = array.at(1, at.matrix).from(0, at.row).take(0, at.rows);
    return b.withLayout(b.load(tokens.expanded(0), {1, chunkSize}),
                        tokenLayout(teamWarps));
  };
  return {load(p.op.getG()), load(p.op.getBeta())};
}

static Expr fastLog2(ScheduleBuilder &b, const Expr &x) {
  return b.wrap(math::Log2Op::create(b, x.value(), arith::FastMathFlags::afn));
}

/// What stands in for beta in T, and log2 of beta over that.
///
/// Where gates and keys repeat, so do T's entries, and their rounding errors
/// add up over the chunk instead of cancelling. So each token's beta is scaled
/// by its own number from [0.75, 1.5), and rounded so that T's diagonal is
/// exact.
static std::pair<Tile, Tile> ditheredBeta(const DeltaProblem &p,
                                          const Tile &beta) {
  ScheduleBuilder &b = p.b;
  Tile scattered = (b.iota(beta.shape(), 1) * 37 % 64).f32();
  Tile dithered = (beta * fma(scattered, 0.75 / 64, 0.75)).as(p.element).f32();
  Tile isNormal = abs(dithered) > 0x1p-60;
  return {select(isNormal, dithered, beta),
          select(isNormal, fastLog2(b, abs(beta)) - fastLog2(b, abs(dithered)),
                 0.0)};
}

void ChunkAlgorithm::writeFactors(const Chunk &chunk, const Gates &gates,
                                  int64_t teamWarps) const {
  Tile token = b.iota({1, chunkSize}, 1);
  Tile inside = token < originOf(chunk.item, chunk.index, p.out).rows;
  // 2^-130 flushes to zero, so the floor changes nothing but keeps sums finite.
  Tile step =
      p.op.getG()
          ? Tile(GateFunction(p, chunk.item[Head]).log2Decay(gates.g.f32()))
          : b.full({1, chunkSize}, 0);
  step = b.withLayout(select(inside, select(step < -125.0, -130.0, step), 0.0),
                      tokenLayout(teamWarps));
  Tile beta = b.withLayout(select(inside, p.strength(gates.beta.f32()), 0.0),
                           tokenLayout(teamWarps));

  Tile sum = b.runningSum(step, 1);
  auto [dithered, logRatio] = ditheredBeta(p, beta);
  Tile columnLog = sum - logRatio;
  // The total comes from the running sum itself, so that the last token's
  // weight is exact.
  Expr total;
  if (!p.op.getL2norm())
    total = b.reduceSum(
        select(equal(b.iota({1, chunkSize}, 1), chunkSize - 1), sum, 0.0), 1);

  chunk.memory.keys.wait(chunk.position);
  ProducerStage stage = chunk.memory.gates.knownFree(chunk.position);
  Factors factors{stage[chunk.memory.factors]};
  factors.write(RowLog, sum);
  factors.write(Beta, dithered);
  if (p.op.getL2norm()) {
    factors.write(PlainColumnLog, columnLog);
  } else {
    factors.write(KeyRow, -dithered);
    writeScaledFactors(factors, {sum, columnLog, total}, {}, p.scale());
  }
  stage.commit();
}

void ChunkAlgorithm::writeScaledFactors(const Factors &factors,
                                        const Logs &logs, const Tile &keyNorm,
                                        const Expr &queryNorm) const {
  auto normalised = [&](const Tile &x) -> Tile {
    return keyNorm.exists() ? Tile(x * keyNorm) : x;
  };
  Tile decay = exp2(logs.row);
  factors.write(ColumnLog, keyNorm.exists()
                               ? Tile(logs.column - fastLog2(b, keyNorm))
                               : logs.column);
  factors.write(Recall, normalised(-decay));
  factors.write(Write, normalised(exp2(logs.total - logs.column)));
  if (hasOutput())
    factors.write(Query, decay * queryNorm);
}
