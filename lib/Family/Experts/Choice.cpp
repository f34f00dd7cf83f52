// Which tiles grouped products take. Groups' sizes are on the device, so the
// plan judges by their mean.

#include "Grouped.h"

#include <map>

using namespace mlir;
using namespace mlir::kernel;

static SmallVector<GemmTile> draftTiles(const GemmProblem &p,
                                        const GpuTarget &gpu) {
  SmallVector<GemmTile> drafts;
  auto draft = [&](int64_t m, int64_t n, int64_t warpsM, int64_t warpsN) {
    drafts.push_back({m, n, (gpu.hasAsyncCopy() ? 128 : 64) / p.bytes(), warpsM,
                      warpsN, 0, 1, 1});
  };
  if (gpu.isHopper()) {
    for (auto [m, n] : {std::pair{64, 64}, {64, 128}, {128, 128}, {128, 256}})
      draft(m, n, m / 16, 1);
    if (p.hasScales())
      draft(64, 256, 4, 1);
  } else {
    draft(16, 64, 1, 4);
    draft(64, 128, 2, 2);
    draft(128, 128, 2, p.bytes() == 1 ? 4 : 2);
  }
  return drafts;
}

/// The legal tiles that agree with the op's, by their rows.
using TilesByHeight = std::map<int64_t, SmallVector<GemmTile>>;

static llvm::Expected<TilesByHeight> listTiles(const GroupedProduct &p,
                                               const GpuTarget &gpu) {
  auto given = cast_or_null<GemmTileAttr>(p.givenTile);
  TilesByHeight legal;
  std::string reason;
  for (GemmTile t : draftTiles(p, gpu)) {
    std::optional<int64_t> stages = given ? given.getStages() : std::nullopt;
    if (given) {
      if (given.getM().value_or(t.m) != t.m)
        continue;
      t.n = given.getN().value_or(t.n);
    }
    t.stages = stages.value_or(gpu.isHopper()        ? 12
                               : !gpu.hasAsyncCopy() ? 2
                               : t.m == 16           ? 4
                                                     : 3);
    constexpr int64_t forQueue = 256;
    while (!stages && t.stages > 2 &&
           sharedBytes(t, p, gpu) + forQueue > gpu.sharedBytes)
      --t.stages;
    if (llvm::Error error = t.isDirect()
                                ? refuse("stages = 0; groups need at least 2")
                                : checkTile(t, p, gpu))
      reason = toString(std::move(error));
    else if (!llvm::is_contained(legal[t.m], t))
      legal[t.m].push_back(t);
  }
  if (!legal.empty())
    return legal;
  if (reason.empty())
    return refuse("tile m = {0}; with groups, {1} takes {2}", *given.getM(),
                  gpu.name, gpu.isHopper() ? "64 or 128" : "16, 64 or 128");
  return llvm::createStringError(reason);
}

/// Rows that fall on groups at random leave some empty. The others differ, so
/// they count as an eighth above their mean.
static GemmSizes<Expr> meanSizes(ScheduleBuilder &b, const GroupedProduct &p) {
  Expr rows = max(b.i64(p.extent(0)), 1), groups = p.groups();
  Expr used = ceilDiv(rows * groups, max(rows, groups) + min(rows, groups) / 2);
  return {used, ceilDiv(rows + rows / 8, used), p.extent(1), p.depth(),
          b.smCount()};
}

namespace {
/// The least of some costs, and which it is.
struct Cheapest {
  Int cost, index = 0;

  void offer(ScheduleBuilder &b, const Int &other, size_t number) {
    if (cost.exists())
      index = select(other < cost, b.i64(number), index);
    cost = cost.exists() ? Int(min(cost, other)) : other;
  }
};
} // namespace

static Cheapest cheapestOf(ScheduleBuilder &b, const GroupedProduct &p,
                           ArrayRef<GemmTile> tiles) {
  Cheapest best;
  GemmSizes<Expr> sizes = meanSizes(b, p);
  for (auto [index, tile] : llvm::enumerate(tiles)) {
    GemmCost cost = costOf(tile, p, b.gpu);
    // The launch before this one takes few places.
    cost.misplaced = 0;
    if (p.list || p.mayOverread)
      cost.zeroFill = 0;
    // A warpgroup with no rows costs little, and the queue ends with the card
    // idle for half a tile.
    GemmSizes<Expr> own = sizes;
    if (b.gpu.isHopper()) {
      own.m = max(sizes.m - (tile.m - 64) / 2, 1);
      cost.fixed += double(p.depth().constant().value_or(0)) / double(tile.k) *
                    cost.step / 2;
    }
    // The narrowest tile has too few weights in flight to reach memory's speed.
    // It is for calls whose wider tiles would leave much of the card idle.
    Int isNeedless =
        b.gpu.isHopper() && tile.n == 64
            ? sizes.batches * ceilDiv(sizes.n * p.parts(1), 128) * 3 >=
                  sizes.smCount * 2
            : Expr(false);
    best.offer(b, b.i64(cost(own)) * select(isNeedless, b.i64(2), 1), index);
  }
  return best;
}

LogicalResult kernel::launchGrouped(ScheduleBuilder &b, const Array &ends,
                                    MutableArrayRef<GroupedProduct> products) {
  Expr rows = products[0].extent(0);
  b.require(rows <= 1 << 30,
            "{0} rows in groups are too many; the limit is 2^30", rows);
  SmallVector<TilesByHeight> tiles;
  for (GroupedProduct &p : products) {
    // Rows that run along K can stop at any group's end.
    p.sides[0][0] = withAlignedRows(b, p.sides[0][0]);
    p.prepareOperands(b);
    llvm::Expected<TilesByHeight> legal = listTiles(p, b.gpu);
    if (!legal)
      return emitError(p.owner->getLoc(), toString(legal.takeError()));
    tiles.push_back(std::move(*legal));
    Expr most = min(rows, rows / 16 + p.groups()) * ceilDiv(p.extent(1), 8);
    b.require(most <= INT32_MAX - 4096,
              "a grouped product of {0} rows by {1} columns is too large",
              {rows, p.extent(1)});
  }

  // The products share one list of tiles, so they agree on its height.
  SmallVector<std::pair<int64_t, SmallVector<Cheapest>>> heights;
  Cheapest best;
  for (int64_t height : llvm::make_first_range(tiles[0])) {
    if (!llvm::all_of(tiles, [&](const TilesByHeight &own) {
          return own.contains(height);
        }))
      continue;
    SmallVector<Cheapest> each;
    Int total = 0;
    for (auto [p, own] : llvm::zip(products, tiles))
      total = total + each.emplace_back(cheapestOf(b, p, own[height])).cost;
    best.offer(b, total, heights.size());
    heights.emplace_back(height, each);
  }
  if (heights.empty())
    return products[0].owner->emitOpError(
        "has no tile that suits both its products");

  for (auto [number, option] : llvm::enumerate(heights))
    b.when(b.i1(equal(best.index, number)) & b.i1(rows > 0), [&] {
      RowTiles rowTiles(b, ends, rows, option.first);
      for (auto [place, p, own, chosen] :
           llvm::enumerate(products, tiles, option.second))
        for (auto [index, tile] : llvm::enumerate(own[option.first]))
          b.when(equal(chosen.index, index), [&] {
            scheduleGrouped(b, p, tile, rowTiles,
                            rowTiles.counter(int64_t(place)));
          });
    });
  return success();
}
