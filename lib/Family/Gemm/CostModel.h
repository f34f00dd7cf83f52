// How many cycles a GEMM takes with one tile. `kernel-configure` asks this of
// numbers, to shortlist tiles, and the launch plan of each call's own extents.
// It needs no MLIR, so that benchmarks/fit_costs.py can compile it alone.

#ifndef KERNEL_MLIR_LIB_FAMILY_GEMM_COSTMODEL_H
#define KERNEL_MLIR_LIB_FAMILY_GEMM_COSTMODEL_H

#include "kernel-mlir/Schedule/StreamK.h"

#include <cmath>
#include <memory>
#include <utility>

namespace mlir::kernel {

template <typename T>
struct GemmSizes {
  T batches, m, n, k, smCount;
};

/// A complete `#kernel.gemm_tile`.
struct GemmTile {
  int64_t m = 0, n = 0, k = 0, warpsM = 0, warpsN = 0, stages = 0, cluster = 0,
          splitK = 0, swap = 0, streamK = 0, pingPong = 0, clusterN = 1,
          leastN = 0;

  /// Whether operands bypass shared memory. Then warps, not blocks, split K.
  bool isDirect() const { return stages == 0; }
  /// The blocks in a cluster, if it has stages.
  int64_t blocks() const { return cluster * clusterN * splitK; }
  /// Whether the blocks that split K can each be sent whole columns to add up,
  /// of each of `parts` along n. Otherwise they read each other's rows.
  bool sendsShares(int64_t parts) const {
    return splitK > 1 && n % (8 * parts * splitK) == 0;
  }
  /// A block's rows of `a`.
  Widths widths() const {
    int64_t most = swap ? n : m;
    return {leastN ? leastN : most, most, n > 160 ? 16 : 8};
  }
  int64_t sumsPerThread() const { return m * n / (32 * warpsM * warpsN); }
  /// With block scales, the products that a warpgroup waits for in a step.
  /// wgmma's left side comes in 64s. Its right side is halved where two sets of
  /// sums would not fit.
  int64_t scaledSlices() const {
    return swap ? m / 16 / warpsM
                : 1 + (2 * sumsPerThread() > (warpsM == 12 ? 96 : 192));
  }
  /// Few rows fit one tile, so its weights need not stay in L2.
  bool readsWeightsOnce() const { return swap && n <= 64; }
  /// Whether, on sm_90a, it fetches weights while the launch before it ends,
  /// and lets the next launch start just in time to do the same.
  bool handsOver() const { return swap && n <= 128; }
  auto operator<=>(const GemmTile &) const = default;
};

/// What a tile's cost depends on, besides its fields.
struct GemmTraits {
  int64_t blocksPerSm = 1, bytes = 2, outBytes = 2, parts = 1;
  /// The epilogue's time for each element, over that of a plain store.
  double epilogue = 1;
  bool hasScales = false;
};

struct HopperCosts {
#define COST(name, value) double name = value;
#include "HopperCosts.inc"
#undef COST
};

/// One formula serves every schedule, each with its own coefficients.
struct GemmCost {
  /// A block's rows of `a`.
  Widths rows = {};
  /// A cluster's work: columns of the output, and a step along K. Its blocks,
  /// and those of them that have other rows.
  int64_t columns = 1, depth = 1, cluster = 1, blocksDown = 1;
  int64_t blocksPerSm = 1, leastSaving = 0;
  GemmTraits traits = {};
  /// The coefficients hold for one tile of rows, so each counts as a whole
  /// call.
  bool isForOneTile = false;

  double fixed = 0;
  /// What is lost if none of the next launch's blocks fit beside this one's.
  double crowded = 0;
  /// A step, and a tile's end, as they keep a multiprocessor busy, and as one
  /// block waits for them.
  double step = 0, tileEnd = 0, stepLatency = 0, tileEndLatency = 0;
  /// What a row of zeros adds to a step.
  double zeroFill = 0;
  /// For each step anywhere on the card: its clock falls as its load grows, and
  /// all its multiprocessors share L2.
  double energy = 0, fromL2 = 0;
  /// Once they fill the card, blocks no longer ask for the same bytes at the
  /// same time. Then L2 takes this instead, more for each tile of rows up to
  /// 12, and by the 1024th step a share more again.
  double laterFromL2 = 0, laterApart = 0, drift = 0;
  /// A byte from memory, and what one of `a` or the output counts for.
  double byte = 0, rowBytes = 1;
  /// The share of `a` that is read again where tiles are cut.
  double rowsAgain = 0;
  /// The share of the weights that is read again for each further tile that
  /// wants them, and where an odd number of tiles leaves some with no neighbour
  /// that does.
  double again = 0, oddRows = 0;
  /// How far memory waits for the multiprocessors that have most to read.
  double uneven = 0;
  /// Blocks that take just over half of the card's places start in those that
  /// the launch before left free, which are spread unevenly.
  double misplaced = 0;
  /// The most that is lost while the traffic builds up.
  double ramp = 0;
  /// The KiB of weights that a block asks for at once, the most that the card
  /// takes in its stride, and the delay for each one more.
  double inFlight = 0, mostInFlight = 0, tooMany = 0;
  /// How far work and memory traffic, when they take equally long, fail to
  /// overlap.
  double contention = 0.25;
  /// Stream-K: its second launch, each partial sum of one block and of the
  /// card, and each one that a tile has.
  double cut = 0, cutEach = 0, cutTraffic = 0, cutChain = 0;
  /// The coefficients at `rows.least`. Those between are interpolated.
  std::shared_ptr<const GemmCost> narrowest = nullptr;

  static GemmCost ofWgmma(const GemmTile &t, const GemmTraits &traits,
                          const HopperCosts &c = {});
  static GemmCost ofDirect(const GemmTile &t, const GemmTraits &traits,
                           const HopperCosts &c = {});

  template <typename T>
  T operator()(const GemmSizes<T> &sizes) const;
};

/// As `llround`, whose call would take over a quarter of the formula's time.
inline int64_t nearest(double x) { return int64_t(x + std::copysign(0.5, x)); }

/// The steps that stream-K must save to pay for itself.
inline int64_t leastSaving(const GemmCost &cost) {
  return nearest(std::ceil((cost.cut + cost.cutEach + cost.cutTraffic) /
                           (cost.step + cost.energy)));
}

/// The largest of `times`, and more where others come near it.
inline double softMax(std::initializer_list<double> times, double sharpness) {
  double sum = 0;
  for (double time : times)
    sum += std::pow(time, sharpness);
  return std::pow(sum, 1 / sharpness);
}

inline GemmCost GemmCost::ofWgmma(const GemmTile &t, const GemmTraits &traits,
                                  const HopperCosts &c) {
  auto only = [](bool holds, double time) { return holds ? time : 0; };
  auto factor = [](bool holds, double ratio) { return holds ? ratio : 1; };
  // A block's rows of `a` and of weights, and how many blocks share each.
  int64_t rows = t.swap ? t.n : t.m, weights = t.swap ? t.m : t.n,
          sharingRows = t.swap ? t.cluster : t.clusterN,
          sharingWeights = t.swap ? t.clusterN : t.cluster;
  auto m = double(t.m), n = double(t.n), line = double(t.k * traits.bytes),
       split = double(t.splitK), area = m * n, products = area * line / 4096;
  bool isSplit = t.splitK > 1, isMulticast = t.cluster * t.clusterN > 1,
       hasCompany = traits.blocksPerSm > 1;

  double adding = only(isSplit, t.sendsShares(t.swap ? 1 : traits.parts)
                                    ? c.send * split + c.sendArea * area
                                    : c.split * split + c.splitArea * area);
  double stored =
      area / split * traits.epilogue *
      factor(weights / traits.parts * traits.outBytes % 32, c.halfSector);
  double end =
      c.tileEnd + c.tileEndArea * stored + adding + only(isSplit, c.splitAgain);
  // Another warpgroup, or another block, may multiply during a tile's end.
  double exposed = t.pingPong ? c.pingPongEnd : factor(hasCompany, c.sharedEnd);
  double step = c.step + softMax({c.product * products,
                                  c.read * (2 * m + area / 64 + n) * line,
                                  c.copy * (m + n) * line},
                                 6);
  step *= factor(t.swap, c.swapped) * factor(isSplit, c.splitStep) *
          factor(t.warpsM == 12, c.threeGroups) * factor(t.m == 256, c.tall) *
          factor(t.warpsM == 4 && !t.pingPong, c.oneGroup) *
          factor(hasCompany, c.sharedStep);
  // A warpgroup cannot multiply while it scales its sums and adds them up.
  double promotion = 0;
  if (traits.hasScales) {
    step *= t.swap ? c.scaledSwapped : c.scaledStep;
    promotion =
        (c.alone * products + area * (t.swap ? c.promoteSwapped : c.promote)) *
            4 / double(t.warpsM) +
        c.promoteWait * double(t.scaledSlices());
  }
  double ownWeights = double(weights) * line / double(sharingWeights),
         ownRows = double(rows) * line / double(sharingRows);
  double latency = isMulticast ? c.multicastLatency : c.latency;
  GemmTile least = t;
  least.n = std::exchange(least.leastN, 0);
  return {
      .rows = t.widths(),
      .columns = weights * sharingRows / traits.parts,
      .depth = t.k * t.splitK,
      .cluster = t.blocks(),
      .blocksDown = sharingWeights,
      .blocksPerSm = traits.blocksPerSm,
      .leastSaving = t.streamK,
      .traits = traits,
      // With room for one more block, the next launch sets itself up meanwhile.
      .fixed = c.launch + adding + c.firstStage * (m + n) * line +
               c.lastEndArea * stored * factor(hasCompany, c.lastShared) +
               only(isMulticast, c.cluster) +
               only(t.blocks() > 2, c.largeCluster) + only(t.streamK, c.uncut) +
               only(!hasCompany, c.noRoom) +
               only(!t.handsOver(), c.noHandover) +
               only(traits.hasScales, c.scaledLaunch),
      .crowded = only(t.handsOver(), c.crowded),
      .step = step,
      .tileEnd = exposed * end,
      .stepLatency = softMax({std::max(c.alone * products, promotion),
                              latency / double(t.stages - 1)},
                             4),
      .tileEndLatency = t.pingPong ? exposed * end : end,
      .zeroFill = c.zeroFill * line,
      .energy = c.energy * products + c.energyFetch * (ownWeights + ownRows) +
                c.energyRead * (m + area / 64) * line,
      .fromL2 = c.request + c.fetchWeights * ownWeights + c.fetchRows * ownRows,
      .laterFromL2 = c.laterWeights * ownWeights + c.laterRows * ownRows,
      .laterApart = c.laterRowsApart * ownRows,
      .drift = c.drift * factor(isMulticast, c.driftShared),
      .byte = c.byte * factor(sharingWeights > 1, c.byteShared) *
              factor(sharingRows > 1, c.byteRows) *
              factor(t.streamK, c.byteCut) * factor(t.m == 256, c.byteTall) *
              factor(traits.blocksPerSm > 2 && !isSplit, c.byteMany),
      .rowBytes = c.rowBytes,
      .rowsAgain = only(t.streamK, c.rowsAgain),
      .again = c.again * std::pow(128 / double(weights), c.againNarrow) *
               factor(sharingWeights > 1, c.againShared) *
               factor(sharingRows > 1, c.againApart) *
               factor(isSplit, c.againSplit),
      .oddRows = only(sharingWeights == 1, c.oddRows),
      .uneven = c.uneven,
      .misplaced = t.readsWeightsOnce() ? c.misplaced : c.misplacedWide,
      .inFlight = double(t.stages) * ownWeights / 1024,
      .mostInFlight = c.mostInFlight,
      .tooMany = c.tooMany,
      .contention = c.contention,
      .cut = c.cut,
      .cutEach = c.cutArea * area,
      .cutTraffic = c.cutTraffic * area,
      .cutChain = c.cutChain,
      .narrowest = t.leastN
                       ? std::make_shared<GemmCost>(ofWgmma(least, traits, c))
                       : nullptr};
}

/// A warp waits out each step's loads before it asks for the next.
inline GemmCost GemmCost::ofDirect(const GemmTile &t, const GemmTraits &traits,
                                   const HopperCosts &c) {
  auto line = double(t.k * traits.bytes), split = double(t.splitK);
  return {.rows = t.widths(),
          .columns = (t.swap ? t.m : t.n) / traits.parts,
          .depth = t.k * t.splitK,
          .blocksPerSm = traits.blocksPerSm,
          .traits = traits,
          .isForOneTile = true,
          .fixed = c.directLaunch + c.directSplit * split,
          .step = c.directCopy * double(t.m + t.n) * line * split,
          .stepLatency = c.directStep + c.directByte * double(t.m) * line,
          .tileEndLatency = c.directSplit * split,
          .byte = c.directMemory * c.byte,
          .ramp = c.directRamp,
          .contention = c.contention};
}

template <typename T>
T GemmCost::operator()(const GemmSizes<T> &sizes) const {
  using namespace numbers;
  // Past these limits the order of tiles is settled, and sums could overflow.
  T batches = min(sizes.batches, 1 << 10), m = min(sizes.m, 1 << 20),
    n = min(sizes.n, 1 << 20), k = min(sizes.k, 1 << 18),
    sms = usableSms(sizes.smCount, cluster);
  T calls = isForOneTile ? min(ceilDiv(m, rows.most), 1 << 12) : T(1);
  if (isForOneTile)
    m = min(m, rows.most);
  T steps = ceilDiv(k, depth), across = batches * ceilDiv(n, columns);
  T width = rows.choose<T>(ceilDiv(m, blocksDown), across, steps,
                           max(sms * blocksPerSm / cluster, 1), leastSaving);
  T down = ceilDiv(m, width * blocksDown);
  T blocks = min(down * (across * cluster), 1 << 20);

  auto times = [](const T &count, double each) -> T {
    return each == 0 ? T(0) : count * nearest(each * 1024) / 1024;
  };
  // The same, for a coefficient that depends on the width.
  T unused = rows.most - width;
  auto atWidth = [&](const T &count, double GemmCost::*each) -> T {
    if (!narrowest)
      return times(count, this->*each);
    double slope =
        (this->*each - *narrowest.*each) / double(rows.most - rows.least);
    return count *
           (nearest(this->*each * 1024) - unused * nearest(slope * 1024)) /
           1024;
  };

  // The steps of the busiest multiprocessor, and of the busiest block.
  T total = atWidth(1, &GemmCost::fixed), whole = blocks, shared = 0,
    sharedEach = 0;
  if (crowded > 0)
    total = total +
            times(min(max(2 * blocks - sms * blocksPerSm, 0) * 64 / blocks, 64),
                  crowded) /
                64;
  if (leastSaving) {
    StreamK<T> last(blocks, steps, sms * blocksPerSm, leastSaving);
    T isCut = min(last.tiles, 1), partials = ceilDiv(last.partials(), sms);
    whole = blocks - last.tiles;
    shared = isCut * last.share;
    sharedEach = partials * last.share;
    total = total + isCut * (nearest(cut) + times(last.pieces, cutChain)) +
            atWidth(partials, &GemmCost::cutEach) +
            atWidth(last.partials(), &GemmCost::cutTraffic) / sms;
  }
  T each = ceilDiv(whole, sms), rounds = ceilDiv(each, blocksPerSm);
  T last = 1 - min(shared, 1), work = each * steps + sharedEach;
  T busy = max(atWidth(work, &GemmCost::step) +
                   atWidth(max(each - last, 0), &GemmCost::tileEnd),
               atWidth(rounds * steps + shared, &GemmCost::stepLatency) +
                   atWidth(max(rounds - last, 0), &GemmCost::tileEndLatency));
  // Rows of zeros are loaded only where there are fewer rows than a tile has.
  T mean = blocks * steps * 16 / sms;
  T fetching = atWidth(mean, &GemmCost::fromL2);
  if (laterFromL2 > 0) {
    T later = atWidth(mean, &GemmCost::laterFromL2) +
              atWidth(mean * min(down * blocksDown, 12), &GemmCost::laterApart);
    later = later + times(later / 1024 * min(work, 1024), drift);
    fetching = select(whole < sms, fetching, later);
  }
  busy = max(busy + times(work * max(width - m, 0), zeroFill) +
                 atWidth(mean, &GemmCost::energy) / 16,
             fetching / 16);

  T weights = n * k * (traits.parts * traits.bytes) / 1024;
  T traffic =
      weights +
      times(m * (k * traits.bytes + n * traits.outBytes) / 1024, rowBytes) +
      times(weights * min(down - 1, 64), again) +
      times(m * k * traits.bytes / 1024 * min(min(across - 1, shared), 1),
            rowsAgain) +
      times(weights * min(down - 1, down % 2), oddRows);
  T memory = times(batches * traffic, 1024 * byte);
  if (uneven > 0) {
    T excess = min(max(work * 16 - mean, 0) * 64 / max(mean, 1), 64);
    memory = memory + times(memory * excess / 64, uneven);
  }
  if (misplaced > 0) {
    T places = sms * blocksPerSm, spare = max(places - blocks, 0);
    memory = memory + times(select(spare < blocks, memory * spare / blocks, 0),
                            misplaced);
  }
  if (ramp > 0)
    memory = memory + min(memory / 2, nearest(ramp));
  if (tooMany > 0) {
    T asked =
        min(times(min(blocks, sms * blocksPerSm), inFlight) / down, weights);
    memory = memory + times(max(asked - nearest(mostInFlight), 0), tooMany);
  }

  T longer = max(max(busy, memory), 1), shorter = min(busy, memory);
  return calls * (total + longer +
                  times(shorter * (shorter * 64 / longer) / 64, contention));
}

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_GEMM_COSTMODEL_H
