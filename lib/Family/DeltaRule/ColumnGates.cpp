// The chunked delta rule with a gate for each key column, on any target.
//
// It is `Chunk.h`'s algorithm, but the decay from token j to token i now
// differs by column, so it must go into q and k before they are multiplied, and
// dividing k by a running product would overflow. Instead a chunk is halved
// again and again. Each pair j < i is parted by exactly one halving, and its
// decay is that from j to the cut times that from the cut to i. Both are
// products of gates, and at most 1. So each level of halving is one matrix
// product, from which the pairs that it parts are kept.

#include "Chunk.h"

#include "kernel-mlir/Schedule/Elementwise.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

static constexpr int64_t chunk = columnGateChunk, warps = 4, rows = 16 * warps;

namespace {
/// One chunk's operands in shared memory.
struct Inputs {
  Shared q, k, v;
};

/// What each token is multiplied by. With l2norm, q and k stay as they are.
struct TokenFactors {
  /// Those of `K K'`, and below them those of `Q K'`.
  Shared ofRows;
  Shared keyNorm, queryNorm, beta;
  /// `q k` of each token, which no gate decays.
  Shared diagonal;
};

/// q and k as a row for each token, decayed within groups of `size` tokens.
struct Decayed {
  Decayed(ScheduleBuilder &b, const Tile &q, const Tile &k, const Tile &alpha);
  void mergeGroups();

  int64_t size = 1;
  /// From the group's start to the token, and from the token to its end.
  Tiles queries, keys, keysToEnd;
  /// Each group's whole decay.
  Tiles totals;
};

class ColumnGateBlock {
public:
  /// On the host.
  explicit ColumnGateBlock(const DeltaProblem &problem);
  void run() const;

private:
  /// A thread holds a column, so that decaying needs no other thread.
  Tile byColumn(const Tile &x) const {
    return b.withLayout(x, tile::fitLayout(b.getContext(), {{1, warpSize, 1}},
                                           {{1, warps, warpSize}}, x.shape()));
  }
  /// As an operand, with a row for each of `tokens`.
  Shared toShared(ArrayRef<Tile> tokens) const;
  Tile loadBeta(const TileOrigin &at) const;
  TokenFactors writeFactors(const Inputs &in, const Tile &beta) const;
  Tile multiplyPairs(Decayed &decayed) const;
  Tile update(const Tile &state, const Inputs &in, const Tile &alpha,
              const Tile &beta, const TileOrigin &output) const;

  const DeltaProblem &p;
  ScheduleBuilder &b;
  /// K, padded with columns of zeros.
  int64_t width;
  Mma mma;
  Array gates;
  TileCopy queryCopy, keyCopy, gateCopy, valueCopy, outputCopy;
};
} // namespace

Decayed::Decayed(ScheduleBuilder &b, const Tile &q, const Tile &k,
                 const Tile &alpha) {
  for (int64_t i : llvm::seq(chunk)) {
    totals.push_back(b.slice(alpha, 0, i, 1));
    keysToEnd.push_back(b.slice(k, 0, i, 1));
    keys.push_back(keysToEnd[i] * totals[i]);
    queries.push_back(b.slice(q, 0, i, 1) * totals[i]);
  }
}

void Decayed::mergeGroups() {
  for (int64_t i : llvm::seq(chunk)) {
    const Tile &other = totals[(i / size) ^ 1];
    if (i & size) {
      queries[i] = queries[i] * other;
      keys[i] = keys[i] * other;
    } else {
      keysToEnd[i] = keysToEnd[i] * other;
    }
  }
  size *= 2;
  for (int64_t group : llvm::seq(chunk / size))
    totals[group] = totals[2 * group] * totals[2 * group + 1];
}

ColumnGateBlock::ColumnGateBlock(const DeltaProblem &p)
    : p(p), b(p.b), width(int64_t(llvm::PowerOf2Ceil(p.keySize))),
      mma(b, /*async=*/false, warps),
      gates(withAlignedRows(b, b.array(p.op.getG())).swapped(0, 1)),
      queryCopy(b, p.q, chunk, width, {.ragged = true}),
      keyCopy(b, p.k, chunk, width, {.ragged = true}),
      gateCopy(b, gates, chunk, width, {.ragged = true}),
      valueCopy(b, p.v, chunk, rows, {.ragged = true}),
      outputCopy(b, p.out, chunk, rows, {.ragged = true}) {}

/// It is stored by columns, so that a thread writes whole vectors.
Shared ColumnGateBlock::toShared(ArrayRef<Tile> tokens) const {
  Shared operand = b.alloc({width, std::ssize(tokens)}, p.element).transposed();
  operand.write(byColumn(b.concat(tokens, 0)));
  return operand;
}

/// Eight lanes share a token.
static Tile byToken(ScheduleBuilder &b, const Tile &x) {
  int64_t vector = std::clamp<int64_t>(x.shape()[1] / 8, 1, 8);
  return b.withLayout(x, tile::fitLayout(b.getContext(),
                                         {{1, 8, vector}, {0, 4, 1}},
                                         {{0, warps, 4}}, x.shape()));
}

Tile ColumnGateBlock::loadBeta(const TileOrigin &at) const {
  Array beta = b.array(p.op.getBeta());
  if (!beta)
    return byToken(b, b.full({chunk, 1}, 1));
  Array tokens = beta.at(1, at.matrix).from(0, at.row).take(0, at.rows);
  return byToken(b, b.load(tokens.expanded(1), {chunk, 1}));
}

TokenFactors ColumnGateBlock::writeFactors(const Inputs &in,
                                           const Tile &stored) const {
  Tile q = byToken(b, in.q.read()).f32(), k = byToken(b, in.k.read()).f32(),
       beta = p.strength(stored.f32());
  auto inverseNorm = [&](const Tile &x) -> Tile {
    if (!p.op.getL2norm())
      return byToken(b, b.full({chunk, 1}, 1));
    return Expr::apply<math::RsqrtOp>(b.reduceSum(x * x, 1) +
                                      double(l2normEpsilon));
  };
  Shared all = b.alloc({1, 5 * chunk}, b.getF32Type(), /*plain=*/true);
  auto write = [&](int64_t place, const Tile &column) {
    Shared row = all.columns(place * chunk, chunk);
    row.transposed().write(column);
    return row;
  };
  Tile keyNorm = inverseNorm(k);
  write(0, -beta * keyNorm);
  return {.ofRows = all.columns(0, 2 * chunk).transposed(),
          .keyNorm = write(2, keyNorm),
          .queryNorm = write(1, inverseNorm(q) * p.scale()),
          .beta = write(3, beta),
          .diagonal = write(4, b.reduceSum(q * k, 1))};
}

/// The decayed `K K'` above `Q K'`, with zeros from their diagonals on. It
/// leaves `decayed` as one group.
Tile ColumnGateBlock::multiplyPairs(Decayed &decayed) const {
  SmallVector<Shared> levels;
  for (; decayed.size < chunk; decayed.mergeGroups()) {
    Tiles keys, queries;
    for (int64_t i : llvm::seq(chunk)) {
      bool isAfterCut = i & decayed.size;
      keys.push_back(isAfterCut ? decayed.keys[i] : decayed.keysToEnd[i]);
      queries.push_back(isAfterCut ? decayed.queries[i]
                                   : byColumn(b.full({1, width}, 0)));
    }
    llvm::append_range(keys, queries);
    levels.push_back(toShared(keys));
  }

  tile::Coordinate shape{2 * chunk, chunk};
  Tile zero = b.withLayout(
      b.full(shape, 0), tile::accumulatorLayout(b.getContext(), shape, 2, 2));
  Tiles sums(levels.size(), zero);
  for (int64_t column = 0; column < width; column += 16)
    for (auto [level, sum] : llvm::zip(levels, sums)) {
      Shared part = level.columns(column, 16);
      sum = b.mma(part.read(), part.rows(0, chunk).transposed().read(), sum);
    }
  // The highest bit in which i and j differ is the level that parts them.
  Tile i = b.iota(shape, 0) % chunk, j = b.iota(shape, 1), pairs = zero;
  for (auto [level, sum] : llvm::enumerate(sums))
    pairs = select((i > j) & ((i ^ j) >= 1 << level), sum, pairs);
  return pairs;
}

Tile ColumnGateBlock::update(const Tile &state, const Inputs &in,
                             const Tile &alpha, const Tile &beta,
                             const TileOrigin &output) const {
  TokenFactors factors = writeFactors(in, beta);
  Decayed decayed(b, byColumn(in.q.read()).f32(), byColumn(in.k.read()).f32(),
                  alpha);
  Tile pairs = multiplyPairs(decayed);
  Shape shape = pairs.shape();
  pairs = select(equal(b.iota(shape, 0) - chunk, b.iota(shape, 1)),
                 factors.diagonal.read(), pairs) *
          factors.ofRows.read() * factors.keyNorm.read();

  // The second of each pair of blocks is P. Idle warps invert it for nothing.
  tile::Coordinate stacked{2, chunk, chunk};
  Shared blocks = b.alloc(stacked, b.getF32Type(), /*plain=*/true),
         weights = b.alloc(shape, p.element),
         total = b.alloc({1, width}, b.getF32Type(), /*plain=*/true);
  blocks.write(b.reshape(pairs, stacked));
  weights.write(pairs);
  total.write(decayed.totals[0]);
  Shared keys = toShared(decayed.keys), queries = toShared(decayed.queries),
         keysToEnd = toShared(decayed.keysToEnd),
         solution = b.alloc(stacked, p.element);
  solution.write(invertBlocks(b, blocks, warps) *
                 b.reshape(factors.beta.read(), {1, 1, chunk}));

  auto product = [&](const Tile &lhs, const Shared &rhs, const Tile &sum = {}) {
    return mma.wait(mma.start(lhs, rhs, sum));
  };
  ScaledOperand old(b, state, p.element);
  Expr ofOld = old.unscaled(b.f32(1));
  Tile keyNorm = factors.keyNorm.read(),
       recalled = product(old.operand, keys.transposed()) * ofOld,
       fromState = product(old.operand, queries.transposed()) * ofOld;
  ScaledOperand error(
      b, fma(recalled, -keyNorm, in.v.transposed().read().f32()), p.element);
  Tile written = product(error.operand, solution[0].transposed());

  Tile o =
      product(written.as(p.element), weights.rows(chunk, chunk).transposed(),
              error.scaled(fromState * factors.queryNorm.read()));
  Shared staged = b.alloc({chunk, rows}, p.element);
  staged.transposed().write(error.unscaled(o));
  Tile next = product((written * keyNorm).as(p.element), keysToEnd,
                      error.scaled(state * total.read()));
  outputCopy.store(staged, output);
  return error.unscaled(next);
}

void ColumnGateBlock::run() const {
  int64_t stages = b.gpu.hasAsyncCopy() ? 2 : 1;
  Ring q(b, stages, {chunk, width}, p.element),
      k(b, stages, {chunk, width}, p.element),
      v(b, stages, {chunk, rows}, p.element),
      g(b, stages, {chunk, width}, gates.element);
  Pipeline inputs(b, stages, {q, k, v, g});

  b.waitForGridDependency();
  WorkItem item = p.findItem(DeltaPass::Main, b.blockId()).item;
  // Rows past the sequence's end are a neighbour's, so they are never read.
  auto originOf = [&](const Int &index, const Array &array) -> TileOrigin {
    return {item[Head] / (p.heads / array.extents[0]),
            item[FirstToken] + index * chunk, 0,
            clamp(item[Length] - index * chunk, 0, chunk) * item[Readable]};
  };
  auto fetch = [&](const Int &index, ProducerStage &stage) {
    queryCopy.load(originOf(index, p.q), stage[q], stage);
    keyCopy.load(originOf(index, p.k), stage[k], stage);
    gateCopy.load(originOf(index, gates), stage[g], stage);
    valueCopy.load(originOf(index, p.v).movedBy(0, item[FirstRow]), stage[v],
                   stage);
  };
  auto rowsOf = [&](Value states, const Int &row) {
    return p.stateRows(b.array(states), row, item[Head], item[FirstRow], rows);
  };

  Value initial = p.op.getInitialState(), final = p.op.getFinalState();
  Var<Tile> state(b, mma.inAccumulatorLayout(
                         initial ? b.load(rowsOf(initial, item[InitialRow]),
                                          {rows, width}, item[InitialRow] >= 0)
                                       .f32()
                                 : b.full({rows, width}, 0)));
  // Each chunk's beta is loaded during the chunk before.
  Var<Tile> beta(b, loadBeta(originOf(0, gates)));
  GateFunction gate(p, item[Head], /*count=*/0, width);
  Prefetcher(b, inputs, ceilDiv(item[Length], chunk), fetch)
      .forEach([&](const Int &index, const ConsumerStage &stage) {
        Tile nextBeta = loadBeta(originOf(index + 1, gates));
        TileOrigin at = originOf(index, gates);
        Tile alpha = select(b.iota({chunk, width}, 0) < at.rows,
                            gate.decay(byColumn(stage[g].read()).f32()), 1.0);
        state =
            update(state, {stage[q], stage[k], stage[v]}, byColumn(alpha), beta,
                   {item[Head], at.row, item[FirstRow],
                    min(item[Length] - index * chunk, chunk)});
        beta = nextBeta;
        Int done = (index + 1) * chunk;
        p.checkpoint(select(done <= item[Length], item[FirstCheckpoint], -1),
                     done, [&](const Int &row) {
                       b.store(state, rowsOf(p.op.getCheckpointPool(), row));
                     });
      });
  if (final)
    b.store(state, rowsOf(final, item[FinalRow]), item[FinalRow] >= 0);
}

void kernel::launchColumnGates(const DeltaBatch &batch) {
  DeltaProblem p(batch, {.chunk = chunk, .valueSlice = rows, .segment = 0});
  ColumnGateBlock block(p);
  Int items = p.itemCount(DeltaPass::Main);
  p.b.require(items <= 1 << 30, "{0} sequences are too many", p.sequences);
  p.b.launch({p.name(DeltaPass::Main), items, warps}, [&] { block.run(); });
}
