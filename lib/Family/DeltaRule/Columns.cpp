// The steps of a chunk with a gate for each key column.

#include "Columns.h"
#include "Invert.h"
#include "StateRows.h"

#include "kernel-mlir/Schedule/Elementwise.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t size = columnGateChunk;

ColumnAlgorithm::ColumnAlgorithm(const DeltaProblem &p, DeltaPass pass,
                                 bool async)
    : ItemAlgorithm(p, pass, async, columnWarps,
                    int64_t(llvm::PowerOf2Ceil(p.keySize))),
      gates(withAlignedRows(b, b.array(p.op.getG())).swapped(0, 1)),
      gateCopy(b, gates, size, width, {.ragged = true}) {}

void ColumnAlgorithm::allocateInputs(ColumnMemory &m, int64_t keyStages,
                                     int64_t valueStages) const {
  if (hasOutput())
    m.q = {b, keyStages, {size, width}, p.element};
  m.k = {b, keyStages, {size, width}, p.element};
  m.g = {b, keyStages, {size, width}, gates.element};
  m.v = {b, valueStages, {size, p.tile.valueSlice}, p.element};
}

void ColumnAlgorithm::allocateResults(ColumnMemory &m, int64_t stages,
                                      int64_t outputStages) const {
  auto ring = [&](Shape shape, Type element) {
    return stages ? Ring(b, stages, shape, element, element.isF32())
                  : Ring(b.alloc(shape, element, element.isF32()));
  };
  m.factors = ring({1, FactorCount * size}, b.getF32Type());
  m.fromStart = ring({width, stackedRows()}, p.element);
  m.toEnd = ring({width, size}, p.element);
  m.total = ring({1, width}, b.getF32Type());
  m.pairs = ring({1, stackedRows(), size}, b.getF32Type());
  m.t = ring({1, size, size}, p.element);
  if (!hasOutput())
    return;
  m.rounded = ring({2 * size, size}, p.element);
  stages = outputStages;
  m.o = ring({size, p.tile.valueSlice}, p.element);
}

void ColumnAlgorithm::loadKeys(const ColumnChunk &chunk,
                               ProducerStage &stage) const {
  const auto &[item, index, m, at] = chunk;
  if (hasOutput())
    queryCopy.load(originOf(item, index, p.q), stage[m.q], stage);
  keyCopy.load(originOf(item, index, p.k), stage[m.k], stage);
  gateCopy.load(originOf(item, index, gates), stage[m.g], stage);
}

void ColumnAlgorithm::loadValues(const ColumnChunk &chunk,
                                 ProducerStage &stage) const {
  const auto &[item, index, m, at] = chunk;
  valueCopy.load(originOfValues(item, index), stage[m.v], stage);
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
    Tile k = read(m.k), q = hasOutput() ? read(m.q) : k;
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
  write(Beta, beta);
  if (hasOutput()) {
    write(QueryNorm, queryNorm);
    write(Diagonal, diagonal);
  }
  out.commit();
}

void ColumnAlgorithm::decay(const ColumnChunk &chunk,
                            const GateFunction &gate) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage in = m.keys.wait(at);
  ProducerStage out = m.operands.acquire(at);
  auto read = [&](const Ring &ring) -> Tile {
    return byColumn(b, in[ring].read()).f32();
  };
  Tile q = hasOutput() ? read(m.q) : Tile(), k = read(m.k), g = read(m.g);
  Tile isInside = b.iota(g.shape(), 0) < originOf(item, index, gates).rows;
  Tile pairs = decayColumns(
      p, q, k, byColumn(b, select(isInside, gate.decay(g), 1.0)),
      {out[m.fromStart].transposed(), out[m.toEnd].transposed(), out[m.total],
       p.tile.valueSlice > rows || hasMaps() ? 2 : 4});
  in.release();

  Shared factors = m.norms.wait(at)[m.factors];
  Shape shape = pairs.shape();
  if (hasOutput())
    pairs = select(equal(b.iota(shape, 0) - size, b.iota(shape, 1)),
                   rowOf(factors, Diagonal).read(), pairs);
  pairs = pairs * rowOf(factors, KeyRow, shape[0] / size).transposed().read() *
          rowOf(factors, KeyNorm).read();
  out[m.pairs][0].write(pairs);
  if (hasOutput())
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
// The parts take each step together, so that one's products overlap the other's
// arithmetic.
void ColumnAlgorithm::updateState(const ColumnChunk &chunk,
                                  ArrayRef<State *> parts) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage values = m.values.wait(at), solution = m.solutions.wait(at),
                given = m.operands.knownFull(at), norms = m.norms.knownFull(at);
  Tile keyNorm = rowOf(norms[m.factors], KeyNorm).read(), queryNorm, total;
  if (hasOutput())
    queryNorm = rowOf(norms[m.factors], QueryNorm).read();
  if (parts.size() == 1)
    total = given[m.total].read();

  SmallVector<ScaledOperand, 2> errors;
  SmallVector<InFlight, 2> solving, outputs, next;
  Tiles fromState;
  for (State *part : parts) {
    Tile wanted = values[m.v].columns(part->skip, rows).transposed().read();
    ScaledOperand old(b, part->matrix, p.element);
    Tile both = mma.wait(mma.start(old.operand, given[m.fromStart])) *
                old.unscaled(b.f32(1));
    ScaledOperand &error = errors.emplace_back(
        b, fma(b.slice(both, 1, 0, size), -keyNorm, valuesOf(item, wanted)),
        p.element);
    if (hasOutput())
      fromState.push_back(
          error.scaled(b.slice(both, 1, size, size) * queryNorm));
  }
  if (parts.size() > 1)
    total = given[m.total].read();
  for (const ScaledOperand &error : errors)
    solving.push_back(mma.start(error.operand, solution[m.t][0].transposed()));
  Tiles decayed;
  for (auto [part, error] : llvm::zip(parts, errors))
    decayed.push_back(error.scaled(part->matrix * total));
  std::optional<ProducerStage> out;
  if (hasOutput())
    out = m.outputs.acquire(at);

  Tiles written = llvm::map_to_vector<2>(
      solving, [&](const InFlight &product) { return mma.wait(product); });
  for (auto [update, sum] : llvm::zip(written, fromState))
    outputs.push_back(mma.start(update.as(p.element),
                                given[m.rounded].rows(size, size).transposed(),
                                sum));
  for (auto [update, sum] : llvm::zip(written, decayed))
    next.push_back(mma.start((update * keyNorm).as(p.element),
                             given[m.toEnd].transposed(), sum));
  for (auto [part, error, output] : llvm::zip(parts, errors, outputs))
    (*out)[m.o]
        .columns(part->skip, rows)
        .transposed()
        .write(error.unscaled(mma.wait(output, /*pending=*/std::ssize(next))));
  if (out)
    out->commit();
  values.release();
  for (auto [part, error, sum] : llvm::zip(parts, errors, next))
    part->matrix = error.unscaled(mma.wait(sum));
  given.release();
  norms.release();
  for (State *part : hasOutput() ? parts : ArrayRef<State *>())
    storeCheckpoint(item, index, *part);
}

void ColumnAlgorithm::storeOutput(const ColumnChunk &chunk) const {
  const auto &[item, index, m, at] = chunk;
  ConsumerStage stage = m.outputs.wait(at);
  outputCopy.store(stage[m.o], originOfOutput(item, index));
  stage.release();
}
