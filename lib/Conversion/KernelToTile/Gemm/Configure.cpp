// Chooses tiles by a model of waves, traffic and shared memory.

#include "Fma.h"

#include <set>

using namespace mlir;
using namespace mlir::kernel;

namespace {
using Sizes = GemmSizes;

/// What one multiprocessor does in a cycle, and the card as a whole.
struct Rates {
  double flops, fromL2, fromMemory;
};
} // namespace

static Rates ratesOf(const GpuTarget &gpu, int64_t bytes) {
  double wide = bytes == 1 ? 2 : 1;
  if (gpu.isHopper())
    return {4096 * wide, 44, 1700};
  return gpu.capability == 80
             ? Rates{2048, 36, 1200}
             : Rates{1024 * wide, 24, gpu.capability == 75 ? 200.0 : 400.0};
}

/// In cycles.
static double estimate(const GemmTile &t, const GemmProblem &p, Sizes s,
                       const GpuTarget &gpu) {
  Rates rates = ratesOf(gpu, p.bytes());
  double bytes = double(p.bytes()), m = double(t.m), n = double(t.n),
         k = double(t.k);
  s.n *= double(p.parts(1));
  double traffic =
      s.batches * ((s.m + s.n) * s.k * bytes +
                   s.m * s.n / double(p.parts(1)) * double(p.out.bytes()));
  if (t.swap)
    std::swap(s.m, s.n);
  double cluster = double(t.cluster), split = double(t.splitK);
  double blocks = s.batches * std::ceil(s.m / (m * cluster)) * cluster *
                  std::ceil(s.n / n) * split;
  double resident = double(residentBlocks(t, p, gpu));
  // Large clusters leave a few multiprocessors of each group without a block.
  double processors =
      gpu.typicalSmCount * (t.splitK > 2 && resident == 1 ? 0.91 : 1);
  double each = std::ceil(blocks / processors),
         together = std::min(each, resident);

  // A stage takes the longest of its products, its reads of shared memory and
  // its copies, which cannot come faster than the stages in flight allow.
  double reads = gpu.isHopper() ? m + n * m / 64
                                : m * double(t.warpsN) + n * double(t.warpsM);
  double copies = (m + n / cluster) * k * bytes / rates.fromL2;
  double products = std::max(2 * m * n * k / rates.flops,
                             (reads + (m + n) / 2) * k * bytes / 128);
  double stage = std::max({products + copies / 16, copies + products / 16,
                           1400 / (double(t.stages - 1) * together)});
  double ending = 600 + m * n / 24 + (t.splitK > 1 ? 2000 + m * n / 8 : 0);
  double busy =
      each * (std::ceil(s.k / (k * split)) * stage + ending / together) +
      (t.cluster > 1 ? 400 : 0);
  return std::hypot(std::pow(busy, 4),
                    std::pow(traffic / rates.fromMemory + ending, 4));
}

/// Every legal tile that agrees with `given`, or else why there is none.
static llvm::Expected<SmallVector<GemmTile>>
candidates(GemmTileAttr given, const GemmProblem &p, const GpuTarget &gpu) {
  SmallVector<GemmTile> drafts;
  auto draft = [&](int64_t m, int64_t n, int64_t warpsM, int64_t warpsN,
                   int64_t swap) {
    for (int64_t depth : gpu.isHopper() ? SmallVector<int64_t>{128}
                                        : SmallVector<int64_t>{128, 64})
      for (auto [cluster, split] :
           {std::pair{1, 1}, {2, 1}, {1, 2}, {1, 4}, {1, 8}})
        if (split == 1 || !GemmOp(p.op).getBatchInvariant())
          drafts.push_back({m, n, depth / p.bytes(), warpsM, warpsN, 0, cluster,
                            split, swap});
  };
  if (gpu.isHopper()) {
    for (int64_t m : {128, 64})
      for (int64_t n : {256, 224, 192, 160, 128, 96, 64, 32})
        draft(m, n, m / 16, 1, 0);
    for (int64_t m : {64, 128})
      for (int64_t n : {8, 16, 32, 64, 128})
        draft(m, n, p.parts(1) > 1 ? 4 : m / 16, 1, 1);
  } else {
    for (auto [m, n, warpsM, warpsN] : {std::array{128, 128, 2, 2},
                                        {128, 256, 2, 4},
                                        {64, 128, 2, 2},
                                        {64, 64, 2, 2},
                                        {32, 64, 1, 4},
                                        {16, 64, 1, 4},
                                        {16, 32, 1, 2}})
      draft(m, n, warpsM, warpsN, 0);
  }

  std::set<GemmTile> legal;
  std::string reason;
  int fewestChanges = INT_MAX;
  for (GemmTile t : drafts) {
    int changes = 0;
    auto obey = [&](int64_t &field, std::optional<int64_t> value) {
      changes += value && *value != field;
      field = value.value_or(field);
    };
    obey(t.m, given.getM()), obey(t.n, given.getN()), obey(t.k, given.getK());
    obey(t.warpsM, given.getWarpsM()), obey(t.warpsN, given.getWarpsN());
    obey(t.cluster, given.getCluster()), obey(t.splitK, given.getSplitK()),
        obey(t.swap, given.getSwap());
    t.stages = given.getStages().value_or(2);
    if (llvm::Error error = checkTile(t, p, gpu)) {
      std::string message = toString(std::move(error));
      if (changes < fewestChanges)
        reason = message;
      fewestChanges = std::min(changes, fewestChanges);
      continue;
    }
    // The most stages that fit, for each number of resident blocks.
    int64_t most = given.getStages().value_or(gpu.isHopper()       ? 16
                                              : gpu.hasAsyncCopy() ? 5
                                                                   : 2);
    for (GemmTile deeper = t; t.stages <= most; ++t.stages) {
      deeper.stages = t.stages + 1;
      bool full =
          t.stages == most || sharedBytes(deeper, p, gpu) > gpu.sharedBytes;
      if (full || residentBlocks(deeper, p, gpu) < residentBlocks(t, p, gpu))
        legal.insert(t);
      if (full)
        break;
    }
  }
  if (legal.empty())
    return llvm::createStringError(reason);
  return llvm::to_vector(legal);
}

FailureOr<Variants> kernel::configure(ScheduleBuilder &b, GemmOp op) {
  GemmProblem p(b, op);
  if (failed(checkAttributes(p)))
    return failure();
  if (!p.onTensorCores)
    return configureFma(b, p);
  Attribute attribute = op.getTile().value_or(
      GemmTileAttr::get(b.getContext(), {}, {}, {}, {}, {}, {}, {}, {}, {}));
  auto tiles = candidates(cast<GemmTileAttr>(attribute), p, b.gpu);
  if (!tiles)
    return emitError(op.getLoc(), toString(tiles.takeError()));

  Variants choices;
  for (const GemmTile &tile : *tiles)
    choices.push_back({tile.toAttr(b.getContext()), {}});
  return shareRows(p, choices, [&](size_t choice, GemmSizes sizes) {
    return estimate((*tiles)[choice], p, sizes, b.gpu);
  });
}
