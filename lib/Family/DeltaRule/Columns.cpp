// The steps of a chunk with a gate for each key column.

#include "Columns.h"
#include "StateRows.h"

#include "kernel-mlir/Schedule/Elementwise.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t size = columnGateChunk, rows = columnRows;

ColumnAlgorithm::ColumnAlgorithm(const DeltaProblem &p, bool async)
    : p(p), b(p.b), width(int64_t(llvm::PowerOf2Ceil(p.keySize))),
      mma(b, async, columnWarps),
      gates(withAlignedRows(b, b.array(p.op.getG())).swapped(0, 1)),
      queryCopy(b, p.q, size, width, {.ragged = true}),
      keyCopy(b, p.k, size, width, {.ragged = true}),
      gateCopy(b, gates, size, width, {.ragged = true}),
      valueCopy(b, p.v, size, rows, {.ragged = true}),
      outputCopy(b, p.out, size, rows, {.ragged = true}) {}

void ColumnAlgorithm::allocateInputs(ColumnMemory &m, int64_t keyStages,
                                     int64_t valueStages) const {
  m.q = {b, keyStages, {size, width}, p.element};
  m.k = {b, keyStages, {size, width}, p.element};
  m.g = {b, keyStages, {size, width}, gates.element};
  m.v = {b, valueStages, {size, rows}, p.element};
}

void ColumnAlgorithm::allocateResults(ColumnMemory &m, int64_t stages) const {
  auto ring = [&](Shape shape, Type element) {
    return stages ? Ring(b, stages, shape, element, element.isF32())
                  : Ring(b.alloc(shape, element, element.isF32()));
  };
  m.factors = ring({1, FactorCount * size}, b.getF32Type());
  m.fromStart = ring({width, 2 * size}, p.element);
  m.toEnd = ring({width, size}, p.element);
  m.total = ring({1, width}, b.getF32Type());
  m.pairs = ring({1, 2 * size, size}, b.getF32Type());
  m.rounded = ring({2 * size, size}, p.element);
  m.t = ring({1, size, size}, p.element);
  m.o = ring({size, rows}, p.element);
}

/// Rows past the sequence's end are a neighbour's, so they are never read.
TileOrigin ColumnAlgorithm::originOf(const WorkItem &item, const Int &index,
                                     const Array &array) const {
  return {item[Head] / (p.heads / array.extents[0]),
          item[FirstToken] + index * size, 0,
          clamp(item[Length] - index * size, 0, size) * item[Readable]};
}

void ColumnAlgorithm::loadKeys(const ColumnChunk &chunk,
                               ProducerStage &stage) const {
  const auto &[item, index, m, at] = chunk;
  queryCopy.load(originOf(item, index, p.q), stage[m.q], stage);
  keyCopy.load(originOf(item, index, p.k), stage[m.k], stage);
  gateCopy.load(originOf(item, index, gates), stage[m.g], stage);
}

void ColumnAlgorithm::loadValues(const ColumnChunk &chunk,
                                 ProducerStage &stage) const {
  const auto &[item, index, m, at] = chunk;
  valueCopy.load(originOf(item, index, p.v).movedBy(0, item[FirstRow]),
                 stage[m.v], stage);
}

/// A team's threads share out the 16 tokens, and each has `vector` neighbouring
/// columns.
static Tile byToken(ScheduleBuilder &b, const Tile &x, int64_t warps) {
  int64_t lanes = 2 * warps,
          vector = std::clamp<int64_t>(x.shape()[1] / lanes, 1, 8);
  return b.withLayout(
      x, tile::fitLayout(b.getContext(),
                         {{1, lanes, vector}, {0, size / warps, 1}},
                         {{0, warps, size / warps}}, x.shape()));
}

Tile ColumnAlgorithm::loadBeta(const WorkItem &item, const Int &index,
                               int64_t teamWarps) const {
  Array beta = b.array(p.op.getBeta());
  if (!beta)
    return byToken(b, b.full({size, 1}, 1), teamWarps);
  TileOrigin at = originOf(item, index, gates);
  Array tokens = beta.at(1, at.matrix).from(0, at.row).take(0, at.rows);
  return byToken(b, b.load(tokens.expanded(1), {size, 1}), teamWarps);
}

void ColumnAlgorithm::writeFactors(const ColumnChunk &chunk, const Tile &stored,
                                   int64_t teamWarps) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage in = m.keys.wait(at);
  // `q q`, `k k` and `q k`. A thread first sums its own columns, by `fma`.
  int64_t lanes = 2 * teamWarps, piece = std::min(width, 8 * lanes);
  std::array<Tile, 3> sums;
  for (int64_t first = 0; first < width; first += piece) {
    auto read = [&](const Ring &ring) {
      Tile part = byToken(b, in[ring].columns(first, piece).read(), teamWarps);
      return b.reshape(widened(part), {size, lanes, piece / lanes});
    };
    Tile q = read(m.q), k = read(m.k);
    for (int64_t i : llvm::seq(piece / lanes)) {
      Tile x = b.slice(q, 2, i, 1), y = b.slice(k, 2, i, 1);
      for (auto [sum, left, right] :
           llvm::zip(sums, std::array{x, y, x}, std::array{x, y, y}))
        sum = sum.exists() ? fma(left, right, sum) : left * right;
    }
  }
  in.release();
  auto total = [&](const Tile &sum) {
    return b.reduceSum(b.reshape(sum, {size, lanes}), 1);
  };
  auto inverseNorm = [&](const Tile &squares) -> Tile {
    if (!p.op.getL2norm())
      return byToken(b, b.full({size, 1}, 1), teamWarps);
    return Expr::apply<math::RsqrtOp>(total(squares) + double(l2normEpsilon));
  };
  Tile beta = p.strength(stored.f32()), keyNorm = inverseNorm(sums[1]),
       queryNorm = inverseNorm(sums[0]) * p.scale(), diagonal = total(sums[2]);
  ProducerStage out = m.norms.acquire(at);
  auto write = [&](Factor factor, const Tile &column) {
    rowOf(out[m.factors], factor).transposed().write(column);
  };
  write(KeyRow, -beta * keyNorm);
  write(KeyNorm, keyNorm);
  write(QueryNorm, queryNorm);
  write(Beta, beta);
  write(Diagonal, diagonal);
  out.commit();
}

void ColumnAlgorithm::decay(const ColumnChunk &chunk,
                            const GateFunction &gate) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage in = m.keys.wait(at);
  ProducerStage out = m.operands.acquire(at);
  Tile q = byColumn(b, in[m.q].read()).f32(),
       k = byColumn(b, in[m.k].read()).f32(),
       g = byColumn(b, in[m.g].read()).f32();
  Tile isInside = b.iota(g.shape(), 0) < originOf(item, index, gates).rows;
  Tile pairs = decayColumns(
      p, q, k, byColumn(b, select(isInside, gate.decay(g), 1.0)),
      {out[m.fromStart].transposed(), out[m.toEnd].transposed(), out[m.total]});
  in.release();

  Shared factors = m.norms.wait(at)[m.factors];
  Shape shape = pairs.shape();
  pairs = select(equal(b.iota(shape, 0) - size, b.iota(shape, 1)),
                 rowOf(factors, Diagonal).read(), pairs) *
          rowOf(factors, KeyRow, 2).transposed().read() *
          rowOf(factors, KeyNorm).read();
  out[m.pairs][0].write(pairs);
  out[m.rounded].write(pairs);
  out.commit();
}

void ColumnAlgorithm::solve(const ColumnChunk &chunk, int64_t teamWarps) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage in = m.operands.wait(at);
  ProducerStage out = m.solutions.knownFree(at);
  Tile inverse = invertBlocks(b, in[m.pairs].rows(0, size), teamWarps);
  out[m.t].write(inverse *
                 b.reshape(rowOf(m.norms.knownFull(at)[m.factors], Beta).read(),
                           {1, 1, size}));
  out.commit();
}

// Reads of shared memory queue behind the team's own wgmma, so they come first.
void ColumnAlgorithm::updateState(const ColumnChunk &chunk,
                                  Var<Tile> &state) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage values = m.values.wait(at), solution = m.solutions.wait(at),
                given = m.operands.knownFull(at), norms = m.norms.knownFull(at);
  Tile keyNorm = rowOf(norms[m.factors], KeyNorm).read(),
       queryNorm = rowOf(norms[m.factors], QueryNorm).read(),
       wanted = values[m.v].transposed().read(), total = given[m.total].read();

  ScaledOperand old(b, state, p.element);
  Tile both = mma.wait(mma.start(old.operand, given[m.fromStart])) *
              old.unscaled(b.f32(1));
  ScaledOperand error(b, fma(b.slice(both, 1, 0, size), -keyNorm, wanted.f32()),
                      p.element);
  InFlight solving = mma.start(error.operand, solution[m.t][0].transposed());
  Tile fromState = error.scaled(b.slice(both, 1, size, size) * queryNorm);
  Tile decayed = error.scaled(state * total);
  ProducerStage out = m.outputs.acquire(at);
  Tile written = mma.wait(solving);

  InFlight output =
      mma.start(written.as(p.element),
                given[m.rounded].rows(size, size).transposed(), fromState);
  InFlight next = mma.start((written * keyNorm).as(p.element),
                            given[m.toEnd].transposed(), decayed);
  out[m.o].transposed().write(error.unscaled(mma.wait(output, /*pending=*/1)));
  out.commit();
  values.release();
  state = error.unscaled(mma.wait(next));
  given.release();
  norms.release();

  Int done = (index + 1) * size;
  p.checkpoint(select(done <= item[Length], item[FirstCheckpoint], -1), done,
               [&](const Int &row) {
                 b.store(state,
                         rowsOf(chunk.item, p.op.getCheckpointPool(), row));
               });
}

void ColumnAlgorithm::storeOutput(const ColumnChunk &chunk) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage stage = m.outputs.wait(at);
  outputCopy.store(stage[m.o],
                   {item[Head], item[FirstToken] + index * size, item[FirstRow],
                    min(item[Length] - index * size, size)});
  stage.release();
}

Array ColumnAlgorithm::rowsOf(const WorkItem &item, Value states,
                              const Int &row) const {
  return p.stateRows(b.array(states), row, item[Head], item[FirstRow], rows);
}

Tile ColumnAlgorithm::loadState(const WorkItem &item) const {
  Value initial = p.op.getInitialState();
  return mma.inAccumulatorLayout(
      initial ? b.load(rowsOf(item, initial, item[InitialRow]), {rows, width},
                       item[InitialRow] >= 0)
                    .f32()
              : b.full({rows, width}, 0));
}

void ColumnAlgorithm::storeState(const WorkItem &item,
                                 const Tile &state) const {
  if (Value final = p.op.getFinalState())
    b.store(state, rowsOf(item, final, item[FinalRow]), item[FinalRow] >= 0);
}
