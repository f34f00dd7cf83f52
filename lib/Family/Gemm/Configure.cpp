// Lists the tiles that a GEMM may use, and gives each range of rows the best.

#include "Fma.h"

#include "Dialect/Tile/IR/Analysis.h"

#include <map>
#include <set>

using namespace mlir;
using namespace mlir::kernel;

/// The tiles that are worth trying, before any given field is obeyed.
static SmallVector<GemmTile> draftTiles(const GemmProblem &p,
                                        const GpuTarget &gpu) {
  SmallVector<GemmTile> drafts;
  auto draft = [&](int64_t m, int64_t n, int64_t warpsM, int64_t warpsN,
                   int64_t swap) {
    // Without cp.async a stage passes through registers, beside the sums.
    bool isCrowded =
        !gpu.hasAsyncCopy() &&
        m * n + (m + n) * 32 > 160 * tile::warpSize * warpsM * warpsN;
    SmallVector<int64_t> depths;
    if (!isCrowded)
      depths.push_back(128);
    if (!p.hasScales() && (!gpu.isHopper() || (swap && n <= 48)))
      depths.push_back(gpu.isHopper() ? 256 : 64);
    bool cuts = gpu.isHopper() && !p.isBatchInvariant;
    for (int64_t bytes : depths) {
      GemmTile t{m, n, bytes / p.bytes(), warpsM, warpsN, 0, 1, 1, swap};
      drafts.push_back(t);
      // Sharing rows of `a` pays only among four blocks, and weights among two.
      for (auto [weights, rows] : {std::pair{2, 1}, {4, 1}, {1, 4}}) {
        GemmTile shared = t;
        shared.cluster = swap ? rows : weights;
        shared.clusterN = swap ? weights : rows;
        if (gpu.isHopper() && n >= 32 && (shared.clusterN == 1 || !p.givenTile))
          drafts.push_back(shared);
      }
      if (cuts && !p.givenTile) {
        drafts.push_back(t);
        drafts.back().streamK =
            leastSaving(GemmCost::ofWgmma(t, traitsOf(p, 1)));
      }
      // Only small partial sums are worth reading from the other blocks.
      for (t.splitK = 2; cuts && t.splitK <= 8; t.splitK *= 2)
        if (t.sendsShares(swap ? 1 : p.parts(1)) || (swap && n <= 48))
          drafts.push_back(t);
    }
  };
  if (gpu.isHopper()) {
    for (int64_t m : {128, 64, 192})
      for (int64_t n = 256; n >= 32; n -= n > 128 ? 16 : 8)
        draft(m, n, m / 16, 1, 0);
    for (int64_t m : {64, 128, 192})
      for (int64_t n = 8; n <= 256; n += n < 128 ? 8 : 16)
        draft(m, n, p.parts(1) > 1 || n < 48 ? 4 : m / 16, 1, 1);
    for (int64_t n = 96; n <= 176; n += 16)
      draft(256, n, 8, 1, 1);
    if (p.parts(1) > 1)
      for (int64_t n : {8, 16, 32})
        draft(256, n, 4, 1, 1);
    if (!p.givenTile)
      for (auto [m, n] :
           {std::pair{64, 256}, {64, 128}, {128, 128}, {128, 160}})
        for (int64_t swap : {0, 1})
          for (int64_t blocks : {1, 2})
            drafts.push_back({m, n, 128 / p.bytes(), 4, 1, 0, swap ? 1 : blocks,
                              1, swap, 0, 1, swap ? blocks : 1});
  } else {
    for (auto [m, n, warpsM, warpsN] : {std::array{128, 128, 2, 2},
                                        {128, 256, 2, 4},
                                        {256, 128, 4, 2},
                                        {64, 128, 2, 2},
                                        {64, 64, 2, 2},
                                        {32, 64, 1, 4},
                                        {16, 64, 1, 4},
                                        {16, 32, 1, 2}})
      draft(m, n, warpsM, warpsN, 0);
    if (p.bytes() == 1)
      draft(128, 128, 2, 4, 0);
  }
  // Each further width is one more kernel to build when warming up.
  if (!p.givenTile && !p.extent(0).constant() && p.startsAtAnyRow())
    for (GemmTile &t : drafts)
      if (t.swap && t.n > 48 && t.cluster == 1 && t.splitK == 1)
        t.leastN = std::max<int64_t>(t.n - (t.n > 160 ? 48 : 32), 40);
  return drafts;
}

/// The tiles with no stages that are worth trying.
static SmallVector<GemmTile> draftDirectTiles(const GemmProblem &p) {
  auto draft = [&](int64_t bytes, int64_t split) {
    return GemmTile{16 * p.parts(1), 8, bytes / p.bytes(), 1, 1, 0, 1,
                    split,           1};
  };
  if (p.element().isF32()) {
    SmallVector<GemmTile> drafts;
    for (auto [m, n] : {std::pair{2, 1}, {2, 4}, {4, 4}, {4, 8}})
      for (int64_t split : {4, 8, 16})
        drafts.push_back({m, n, 256, 1, 1, 0, 1, split, 1});
    return drafts;
  }
  if (p.isBatchInvariant)
    return {draft(256, 1)};
  return {draft(256, 2), draft(256, 4), draft(256, 8), draft(256, 16),
          draft(128, 16)};
}

/// Whether direct tiles compete when the op names no tile. They add K up in an
/// order of their own, and are slow unless its rows are whole vectors.
static bool suitsDirectTiles(const GemmProblem &p, const GpuTarget &gpu) {
  // Hopper's `mma.sync` only emulates e4m3, and needs a later driver for it.
  if ((gpu.isHopper() && p.bytes() == 1) || p.hasScales())
    return false;
  // The FMA schedule reads any f32 operand in place, so none is copied for
  // this.
  for (const Array &array : llvm::concat<const Array>(p.sides[0], p.sides[1]))
    if (p.element().isF32() && array.rowAlignment() < 16)
      return false;
  Expr depth = p.depth();
  int64_t multiple =
      depth.constant() ? *depth.constant() : tile::knownMultiple(depth.value());
  return !p.isBatchInvariant && multiple * p.bytes() % 16 == 0;
}

/// Every legal tile that agrees with `given`, or else why there is none.
static llvm::Expected<SmallVector<GemmTile>>
candidates(GemmTileAttr given, const GemmProblem &p, const GpuTarget &gpu) {
  std::set<GemmTile> legal;
  std::string reason;
  int fewestChanges = INT_MAX;
  bool isDirect = given.getStages() == 0;
  SmallVector<GemmTile> drafts =
      isDirect ? draftDirectTiles(p) : draftTiles(p, gpu);
  if (!p.givenTile && suitsDirectTiles(p, gpu))
    // On Hopper, other splits of a 16-bit tile gain little, and often lose.
    for (const GemmTile &t : draftDirectTiles(p))
      if ((!gpu.isHopper() || p.bytes() == 4 || t.splitK == 8) &&
          !llvm::errorToBool(checkTile(t, p, gpu)))
        legal.insert(t);
  GemmProblem swapped = p;
  swapped.swapSides();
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
    obey(t.streamK, given.getStreamK()), obey(t.pingPong, given.getPingPong());
    obey(t.clusterN, given.getClusterN()), obey(t.leastN, given.getLeastN());
    // Eight warps along one side leave none for the other.
    if (!given.getWarpsN() && t.warpsM == 8)
      t.warpsN = 1;
    if (!given.getWarpsM() && t.warpsN == 8)
      t.warpsM = 1;
    t.stages = given.getStages().value_or(2);
    if (llvm::Error error = checkTile(t, p, gpu)) {
      std::string message = toString(std::move(error));
      if (changes < fewestChanges)
        reason = message;
      fewestChanges = std::min(changes, fewestChanges);
      continue;
    }
    // The most stages that fit, for each number of perSm blocks.
    int64_t most = given.getStages().value_or(gpu.isHopper()       ? 16
                                              : gpu.hasAsyncCopy() ? 5
                                                                   : 2);
    const GemmProblem &q = t.swap ? swapped : p;
    for (GemmTile deeper = t; t.stages <= most; ++t.stages) {
      deeper.stages = t.stages + 1;
      bool full =
          t.stages == most || sharedBytes(deeper, q, gpu) > gpu.sharedBytes;
      // With two stages, TMA has only one to fill while the other is in use.
      bool starves = gpu.isHopper() && t.stages == 2 && !p.givenTile;
      if (!starves &&
          (full || blocksPerSm(deeper, q, gpu) < blocksPerSm(t, q, gpu)))
        legal.insert(t);
      if (full)
        break;
    }
  }
  if (legal.empty())
    return llvm::createStringError(reason);
  return llvm::to_vector(legal);
}

static FailureOr<std::vector<GemmChoice>> listChoices(const GemmProblem &p,
                                                      const GpuTarget &gpu) {
  GemmOp op = p.op;
  MLIRContext *context = p.owner->getContext();
  if (failed(checkAttributes(p)))
    return failure();
  std::vector<GemmChoice> choices;
  if (!p.onTensorCores) {
    if (failed(addFmaChoices(p, gpu, choices)))
      return failure();
    if (op.getTile() || op.getATransfer() || op.getBTransfer() ||
        op.getOutTransfer())
      return choices;
  }

  auto tiles =
      candidates(p.givenTile ? cast<GemmTileAttr>(p.givenTile)
                             : GemmTileAttr::get(context, {}, {}, {}, {}, {},
                                                 {}, {}, {}, {}),
                 p, gpu);
  if (!tiles && p.onTensorCores)
    return emitError(p.owner->getLoc(), toString(tiles.takeError()));
  for (const GemmTile &tile : llvm::expectedToOptional(std::move(tiles))
                                  .value_or(SmallVector<GemmTile>()))
    choices.push_back({{toAttr(context, tile), true}, costOf(tile, p, gpu)});
  return choices;
}

static LogicalResult configure(ScheduleBuilder &b, const GemmProblem &p,
                               SmallVectorImpl<Variant> &variants) {
  FailureOr<std::vector<GemmChoice>> choices = listChoices(p, b.gpu);
  if (succeeded(choices))
    variants = shortlist(b, p, *choices);
  return choices;
}

static SmallVector<Attribute>
listCandidates(ScheduleBuilder &b, const GemmProblem &p, int64_t rows) {
  std::multimap<int64_t, Attribute> byCost;
  if (p.onTensorCores)
    for (const GemmChoice &choice :
         listChoices(p, b.gpu).value_or(std::vector<GemmChoice>()))
      byCost.emplace(choice.cost(typicalSizes(p, rows, b.gpu.typicalSmCount)),
                     choice.variant.tile);
  return llvm::to_vector(llvm::make_second_range(byCost));
}

LogicalResult GemmOp::configure(ScheduleBuilder &b,
                                SmallVectorImpl<Variant> &variants) {
  return ::configure(b, {b, *this}, variants);
}

SmallVector<Attribute> GemmOp::listCandidates(ScheduleBuilder &b,
                                              int64_t rows) {
  return ::listCandidates(b, {b, *this}, rows);
}

LogicalResult ScaledGemmOp::configure(ScheduleBuilder &b,
                                      SmallVectorImpl<Variant> &variants) {
  return ::configure(b, {b, *this}, variants);
}

SmallVector<Attribute> ScaledGemmOp::listCandidates(ScheduleBuilder &b,
                                                    int64_t rows) {
  return ::listCandidates(b, {b, *this}, rows);
}
