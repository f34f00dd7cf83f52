// Brings a chunk into shared memory, and turns its gates into factors.

#include "Chunk.h"
#include "StateRows.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;

ChunkAlgorithm::ChunkAlgorithm(const DeltaProblem &p, DeltaPass pass,
                               bool async, int64_t warps)
    : p(p), b(p.b), pass(pass), chunkSize(p.tile.chunk), warps(warps),
      rows(16 * warps), mapRows(async ? chunkSize : p.keySize),
      mma(b, async, warps),
      queryCopy(b, p.q, chunkSize, p.keySize, {.ragged = true}),
      keyCopy(b, p.k, chunkSize, p.keySize, {.ragged = true}),
      valueCopy(b, p.v, chunkSize, p.tile.valueSlice, {.ragged = true}),
      outputCopy(b, p.out, chunkSize, p.tile.valueSlice, {.ragged = true}) {
  if (hasMaps())
    changeCopy = TileCopy(b, p.change, mapRows, p.keySize);
}

/// Rows past the sequence's end are a neighbour's, so they are never read.
TileOrigin ChunkAlgorithm::originOf(const WorkItem &item, const Int &index,
                                    const Array &array) const {
  Int done = index * chunkSize;
  return {item[Head] / (p.heads / array.extents[0]), item[FirstToken] + done, 0,
          clamp(item[Length] - done, 0, chunkSize) * item[Readable]};
}

void ChunkAlgorithm::loadKeys(const Chunk &chunk, ProducerStage &stage) const {
  keyCopy.load(originOf(chunk.item, chunk.index, p.k), stage[chunk.memory.k],
               stage);
  if (hasOutput())
    queryCopy.load(originOf(chunk.item, chunk.index, p.q),
                   stage[chunk.memory.q], stage);
}

/// Rows of M have no values. Zeros would be slower to load than some to ignore.
void ChunkAlgorithm::loadValues(const Chunk &chunk,
                                ProducerStage &stage) const {
  const WorkItem &item = chunk.item;
  TileOrigin origin = originOf(item, chunk.index, p.v);
  origin.column = select(item[FirstRow] < p.valueSize, item[FirstRow], 0);
  valueCopy.load(origin, stage[chunk.memory.v], stage);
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

/// Two lanes share a token.
Tile ChunkAlgorithm::inverseNorms(const Shared &vectors) const {
  constexpr int64_t width = 16;
  tile::LayoutAttr layout =
      tile::fitLayout(b.getContext(), {{0, 16, 1}, {1, 2, 8}}, {{0, warps, 16}},
                      {chunkSize, width});
  Tile sum;
  for (int64_t column = 0; column < p.keySize; column += width) {
    Tile x =
        widened(b.withLayout(vectors.columns(column, width).read(), layout));
    sum = sum.exists() ? fma(x, x, sum) : x * x;
  }
  return b.transpose(
      Expr::apply<math::RsqrtOp>(b.reduceSum(sum, 1) + double(l2normEpsilon)));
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
  Logs logs{sum, sum - logRatio, {}};
  // The total comes from the running sum itself, so that the last token's
  // weight is exact.
  if (!p.op.getL2norm())
    logs.total = b.reduceSum(
        select(equal(b.iota({1, chunkSize}, 1), chunkSize - 1), sum, 0.0), 1);

  chunk.memory.keys.wait(chunk.position);
  ProducerStage stage = chunk.memory.gates.knownFree(chunk.position);
  Factors factors{stage[chunk.memory.factors]};
  factors.row(RowLog).write(sum);
  factors.row(Beta).write(dithered);
  if (p.op.getL2norm())
    factors.row(PlainColumnLog).write(logs.column);
  else
    writeScaledFactors(factors, logs, dithered);
  stage.commit();
}

void ChunkAlgorithm::writeScaledFactors(const Factors &factors,
                                        const Logs &logs, const Tile &beta,
                                        const Shared &q,
                                        const Shared &k) const {
  Expr keyNorm = k ? Expr(inverseNorms(k)) : Expr(1.0);
  Tile decay = exp2(logs.row);
  Expr queryNorm = p.scale();
  if (q)
    queryNorm = queryNorm * inverseNorms(q);
  factors.row(ColumnLog).write(k ? logs.column - fastLog2(b, keyNorm)
                                 : Expr(logs.column));
  factors.row(KeyRow).write(-beta * keyNorm);
  factors.row(Recall).write(-decay * keyNorm);
  factors.row(Write).write(exp2(logs.total - logs.column) * keyNorm);
  if (hasOutput()) {
    factors.row(QueryRow).write(queryNorm.broadcast({1, chunkSize}));
    factors.row(Query).write(decay * queryNorm);
  }
}
