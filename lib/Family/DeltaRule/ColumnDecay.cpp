// Puts each column's decay into q and k. Dividing k by a running product of
// gates would overflow.
//
// So a chunk is halved again and again. Each pair j < i is parted by exactly
// one halving, and its decay is that from j to the cut times that from the cut
// to i. Both are products of gates, and at most 1. So each level of halving is
// one matrix product, from which the pairs that it parts are kept.
//
// Where a lower bound proves that a whole chunk's decay fits the operands'
// range, one product does for all pairs.

#include "Columns.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

static constexpr int64_t chunk = columnGateChunk;

Tile kernel::byColumn(ScheduleBuilder &b, const Tile &x) {
  return b.withLayout(x,
                      tile::fitLayout(b.getContext(), {{1, warpSize, 1}},
                                      {{1, columnWarps, warpSize}}, x.shape()));
}

namespace {
/// q and k as a row for each token, decayed within groups of `size` tokens.
struct Decayed {
  void mergeGroups();

  int64_t size = 1;
  /// From the group's start to the token, and from the token to its end.
  Tiles queries = {}, keys = {}, keysToEnd = {};
  /// Each group's whole decay.
  Tiles totals = {};
};

/// Two operands, of whose product some pairs are wanted.
struct Level {
  Shared rows, columns;
};
} // namespace

void Decayed::mergeGroups() {
  for (int64_t i : llvm::seq(chunk)) {
    const Tile &other = totals[(i / size) ^ 1];
    if (i & size) {
      if (!queries.empty())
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

static Tile stacked(ScheduleBuilder &b, ArrayRef<Tile> above,
                    ArrayRef<Tile> below = {}) {
  Tiles rows(above);
  llvm::append_range(rows, below);
  return byColumn(b, b.concat(rows, 0));
}

/// It is stored by columns, so that a thread writes whole vectors.
static Shared toShared(ScheduleBuilder &b, const Tile &tokens, Type element) {
  Shape shape = tokens.shape();
  Shared operand = b.alloc({shape[1], shape[0]}, element).transposed();
  operand.write(tokens);
  return operand;
}

/// `levels` start at number `first`, and `pairs` has those of the earlier ones.
static Tile multiplyPairs(ScheduleBuilder &b, ArrayRef<Level> levels,
                          int64_t first = 0, Tile pairs = {}) {
  tile::Coordinate shape{levels[0].rows.shape()[0], chunk};
  Tile zero = b.withLayout(
      b.full(shape, 0), tile::accumulatorLayout(b.getContext(), shape, 2, 2));
  Tiles sums(levels.size(), zero);
  for (int64_t at = 0; at < levels[0].rows.shape()[1]; at += 16)
    for (auto [level, sum] : llvm::zip(levels, sums))
      sum = b.mma(level.rows.columns(at, 16).read(),
                  level.columns.columns(at, 16).transposed().read(), sum);
  // The highest bit in which i and j differ is the level that parts them.
  Tile i = b.iota(shape, 0) % chunk, j = b.iota(shape, 1);
  for (auto [level, sum] : llvm::enumerate(sums))
    pairs = select((i > j) & ((i ^ j) >= 1 << (first + int64_t(level))), sum,
                   pairs.exists() ? pairs : zero);
  return pairs;
}

static Tile decayByHalving(ScheduleBuilder &b, const Tiles &q, const Tiles &k,
                           const Tiles &alpha, const DecayedOperands &to) {
  Decayed d{.keysToEnd = k, .totals = alpha};
  for (int64_t i : llvm::seq(chunk)) {
    d.keys.push_back(k[i] * alpha[i]);
    if (!q.empty())
      d.queries.push_back(q[i] * alpha[i]);
  }
  SmallVector<Level> levels;
  Tile pairs;
  for (; d.size < chunk; d.mergeGroups()) {
    Tiles keys, queries;
    for (int64_t i : llvm::seq(chunk)) {
      bool isAfterCut = i & d.size;
      keys.push_back(isAfterCut ? d.keys[i] : d.keysToEnd[i]);
      if (!q.empty())
        queries.push_back(isAfterCut ? d.queries[i]
                                     : byColumn(b, b.full(q[i].shape(), 0)));
    }
    Tile rows = stacked(b, keys, queries);
    int64_t level = llvm::Log2_64(d.size), place = level % to.levelsAtOnce;
    if (level == place) {
      Shared buffer = toShared(b, rows, to.toEnd.element());
      levels.push_back({buffer, buffer.rows(0, chunk)});
    } else {
      levels[place].rows.write(rows);
    }
    if (place + 1 == to.levelsAtOnce)
      pairs = multiplyPairs(b, levels, level - place, pairs);
  }
  // Written after the product, the operands can take the levels' memory.
  to.fromStart.write(stacked(b, d.keys, d.queries));
  to.toEnd.write(stacked(b, d.keysToEnd));
  to.total.write(d.totals[0]);
  return pairs;
}

/// Decay is measured from where half of the chunk's is over, so no factor is
/// further from 1 than the square root of the whole.
static Tile decayFromMiddle(ScheduleBuilder &b, const Tiles &q, const Tiles &k,
                            const Tiles &alpha, const DecayedOperands &to) {
  Tiles totals = alpha;
  for (int64_t count = chunk / 2; count > 0; count /= 2)
    for (int64_t i : llvm::seq(count))
      totals[i] = totals[2 * i] * totals[2 * i + 1];
  Tile lift = Expr::apply<math::RsqrtOp>(totals[0]), root = totals[0] * lift;

  Tiles keys, queries, keysToEnd(chunk);
  Tile forward = lift, backward = lift;
  for (int64_t i : llvm::seq(chunk)) {
    int64_t j = chunk - 1 - i;
    forward = forward * alpha[i];
    keys.push_back(k[i] * forward);
    if (!q.empty())
      queries.push_back(q[i] * forward);
    keysToEnd[j] = k[j] * backward;
    backward = backward * alpha[j];
  }
  Tile rows = stacked(b, keys, queries), columns = stacked(b, keysToEnd);
  Level only{toShared(b, rows, to.toEnd.element()),
             toShared(b, columns, to.toEnd.element())};
  to.fromStart.write(rows * root);
  to.toEnd.write(columns * root);
  to.total.write(totals[0]);
  return multiplyPairs(b, only);
}

Tile kernel::decayColumns(const DeltaBatch &batch, const Tile &q, const Tile &k,
                          const Tile &alpha, const DecayedOperands &operands) {
  ScheduleBuilder &b = batch.b;
  auto tokens = [&](const Tile &all) {
    return llvm::map_to_vector<2>(
        llvm::seq(all.exists() ? chunk : 0),
        [&](int64_t i) { return b.slice(all, 0, i, 1); });
  };
  // The whole decay must be a normal f32. bf16 has that range, and f16 has not.
  FloatAttr bound = DeltaRuleOp(batch.op).getLowerBoundAttr();
  bool fits = bound && batch.element.isBF16() &&
              chunk * std::numbers::log2e * bound.getValueAsDouble() >= -120;
  return (fits ? decayFromMiddle : decayByHalving)(b, tokens(q), tokens(k),
                                                   tokens(alpha), operands);
}
