// When M is known only at run time, about a dozen configurations share the
// sizes between them. The launch plan works out each one's cost, and takes the
// least.

#include "Gemm.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace mlir::kernel;

GemmSizes<int64_t> kernel::typicalSizes(const GemmProblem &p, int64_t rows,
                                        int64_t smCount) {
  auto typical = [](const Expr &extent, int64_t guess) {
    return std::max<int64_t>(1, extent.constant().value_or(guess));
  };
  return {typical(p.batches(), 16), typical(rows, 0),
          typical(p.extent(1), 4096), typical(p.depth(), 4096), smCount};
}

/// Calls to shortlist for: the worst and the best row counts of common tiles,
/// and above those an irregular spread. A few are on a smaller card.
static SmallVector<GemmSizes<int64_t>> sampleCalls(const GemmProblem &p,
                                                   const GpuTarget &gpu) {
  SmallVector<int64_t> rows;
  // Most of a server's steps decode a few rows.
  for (int64_t count : {1, 2, 4, 8, 12, 16, 24, 32, 40, 48, 56, 64})
    rows.append(4, count);
  for (int64_t count = 68; count <= 1028; count += 16)
    rows.push_back(count);
  for (int64_t count = 1100; count < 16384;
       count += count / (count < 4096 ? 32 : 9))
    rows.push_back(count);
  // Servers pad their batches to the sizes of captured graphs, so those count
  // twice.
  for (int64_t count = 16; count <= 8192; count *= 2)
    rows.append(2, count);
  if (std::optional<int64_t> known = p.extent(0).constant())
    rows.assign(4, *known);
  SmallVector<GemmSizes<int64_t>> calls;
  for (auto [index, count] : llvm::enumerate(rows)) {
    calls.push_back(typicalSizes(p, count, gpu.typicalSmCount));
    if (index % 6 == 3)
      calls.push_back(typicalSizes(
          p, count, gpu.typicalSmCount * (index % 12 == 3 ? 86 : 59) / 100));
  }
  return calls;
}

/// Each choice's cost on each call, as `[call][choice]`. With the formula
/// inlined, what depends on a choice alone is worked out once.
[[gnu::flatten]] static std::vector<std::vector<int64_t>>
costsOf(ArrayRef<GemmChoice> choices, ArrayRef<GemmSizes<int64_t>> calls) {
  std::vector costs(calls.size(), std::vector<int64_t>(choices.size()));
  for (auto [index, choice] : llvm::enumerate(choices))
    for (auto [call, row] : llvm::zip(calls, costs))
      row[index] = choice.cost(call);
  return costs;
}

/// Those that come near the best on one of a spread of the calls. There may be
/// thousands, and weighing them all on every call would take longer than
/// compiling a kernel.
static std::vector<GemmChoice> contenders(ArrayRef<GemmChoice> choices,
                                          ArrayRef<GemmSizes<int64_t>> calls) {
  constexpr size_t fewChoices = 64;
  if (choices.size() <= fewChoices)
    return choices;
  SmallVector<GemmSizes<int64_t>> spread;
  for (const GemmSizes<int64_t> &call : calls)
    if (spread.empty() || call.m < spread.back().m ||
        call.m > spread.back().m + spread.back().m / 4)
      spread.push_back(call);
  llvm::BitVector isNear(choices.size());
  for (ArrayRef<int64_t> costs : costsOf(choices, spread)) {
    // Something must be left that needs no cluster.
    int64_t least = INT64_MAX, leastAlone = INT64_MAX;
    for (auto [choice, cost] : llvm::zip(choices, costs)) {
      least = std::min(least, cost);
      if (choice.cost.cluster == 1)
        leastAlone = std::min(leastAlone, cost);
    }
    for (auto [index, cost] : llvm::enumerate(costs))
      if (cost <= least + least / 5 || cost == leastAlone)
        isNear.set(index);
  }
  std::vector<GemmChoice> near;
  for (unsigned index : isNear.set_bits())
    near.push_back(choices[index]);
  return near;
}

/// For each choice and call, how much it hurts to have no better choice.
using Regrets = std::vector<SmallVector<float, 0>>;

/// `cost` over `least`, squared so many times that one bad call counts for more
/// than many near misses. A short call is forgiven some cycles.
static float penalty(float cost, float least, int squarings) {
  float ratio = std::min(cost / (least + 1200), 8.0F);
  for (int squaring = 0; squaring < squarings; ++squaring)
    ratio *= ratio;
  return ratio;
}

static Regrets regretsOf(ArrayRef<GemmChoice> choices,
                         ArrayRef<GemmSizes<int64_t>> calls,
                         const GpuTarget &gpu) {
  Regrets regrets(choices.size());
  for (auto [call, costs] : llvm::zip(calls, costsOf(choices, calls))) {
    auto least = float(*llvm::min_element(costs));
    // The first term looks after the mean, and the second the worst call on a
    // whole card.
    for (auto [row, cost] : llvm::zip(regrets, costs))
      row.push_back(penalty(float(cost), least, 3) +
                    (call.smCount == gpu.typicalSmCount
                         ? penalty(float(cost), least, 5)
                         : 0));
  }
  return regrets;
}

/// For each call, the least regret among `kept`.
static SmallVector<float, 0> leastOf(const Regrets &regrets,
                                     ArrayRef<size_t> kept) {
  SmallVector<float, 0> least(regrets[0].size(), 1e30F);
  for (size_t choice : kept)
    for (auto [best, own] : llvm::zip(least, regrets[choice]))
      best = std::min(best, own);
  return least;
}

/// Adds the choice that helps most, if it helps enough to be worth compiling.
static bool addBest(const Regrets &regrets, SmallVectorImpl<size_t> &kept) {
  SmallVector<float, 0> least = leastOf(regrets, kept);
  double lowest = llvm::sum_of(least, 0.0) - 0.1;
  std::optional<size_t> best;
  for (auto [choice, own] : llvm::enumerate(regrets)) {
    double total = 0;
    for (size_t call = 0; call < own.size(); ++call)
      total += std::min(least[call], own[call]);
    if (total < lowest) {
      lowest = total;
      best = choice;
    }
  }
  if (best)
    kept.push_back(*best);
  return best.has_value();
}

static SmallVector<size_t> choose(const Regrets &regrets, size_t most) {
  SmallVector<size_t> kept;
  while (kept.size() < most && addBest(regrets, kept)) {
  }
  // Early choices were compromises, which later ones may have made needless.
  for (size_t turn = 0; turn < 2 * most; ++turn) {
    kept.erase(kept.begin());
    addBest(regrets, kept);
  }
  return kept;
}

Variants kernel::shortlist(ScheduleBuilder &b, const GemmProblem &p,
                           ArrayRef<GemmChoice> all) {
  SmallVector<GemmSizes<int64_t>> calls = sampleCalls(p, b.gpu);
  std::vector<GemmChoice> choices = contenders(all, calls);
  Regrets regrets = regretsOf(choices, calls, b.gpu);
  SmallVector<size_t> kept = choose(regrets, p.extent(0).constant() ? 1 : 15);
  // A part of a GPU may run no clusters, so something must need none.
  auto needsNoCluster = [&](size_t choice) {
    return choices[choice].cost.cluster == 1;
  };
  auto alone =
      llvm::filter_to_vector(llvm::seq(choices.size()), needsNoCluster);
  if (llvm::none_of(kept, needsNoCluster) && !alone.empty())
    kept.push_back(*llvm::min_element(alone, [&](size_t x, size_t y) {
      return llvm::sum_of(regrets[x], 0.0F) < llvm::sum_of(regrets[y], 0.0F);
    }));
  if (kept.size() == 1)
    return {choices[kept[0]].variant};
  llvm::sort(kept, [&](size_t x, size_t y) {
    return std::pair(choices[x].cost.rows.most, x) <
           std::pair(choices[y].cost.rows.most, y);
  });

  // A call pays only for the costs of those that were close at about its size.
  SmallVector<float, 0> least = leastOf(regrets, kept);
  int64_t largest =
      llvm::max_element(calls, [](auto &x, auto &y) { return x.m < y.m; })->m;
  // The costs hold only for a product that is not empty.
  GemmSizes<Expr> call{max(p.batches(), 1), max(p.extent(0), 1),
                       max(p.extent(1), 1), max(p.depth(), 1), b.smCount()};
  Int largestCluster = b.largestCluster();
  size_t otherwise =
      (llvm::find_if(kept, needsNoCluster) - kept.begin()) % kept.size();
  Var<Int> lowest(b, b.i64(INT64_MAX)), chosen(b, b.i64(otherwise));
  for (auto [index, choice] : llvm::enumerate(kept)) {
    int64_t from = INT64_MAX, to = 0;
    for (auto [sample, own, best] : llvm::zip(calls, regrets[choice], least))
      if (own <= 1.8F * best) {
        from = std::min(from, sample.m);
        to = std::max(to, sample.m);
      }
    auto compete = [&] {
      Int cost = b.i64(choices[choice].cost(call));
      chosen = select(cost < lowest, b.i64(index), chosen);
      lowest = min(cost, lowest);
    };
    Int isNear =
        (call.m >= from / 2) & (call.m <= (to == largest ? INT64_MAX : 2 * to));
    b.when(needsNoCluster(choice)
               ? isNear
               : Int(isNear & (largestCluster >= choices[choice].cost.cluster)),
           compete);
  }
  Variants variants;
  for (auto [index, choice] : llvm::enumerate(kept)) {
    variants.push_back(choices[choice].variant);
    variants.back().condition = equal(chosen, index);
  }
  return variants;
}
