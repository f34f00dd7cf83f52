#include "kernel-mlir/Schedule/RowTiles.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::kernel;

enum Field : uint8_t { Group, First, End, FieldCount };

RowTiles::RowTiles(ScheduleBuilder &b, const Array &ends, const Expr &rows,
                   int64_t height)
    : b(b), height(height), bound(min(rows, rows / height + ends.extents[0])),
      entries(b.workspace({bound, int64_t(FieldCount)}, b.getI32Type())),
      totals(b.workspace({3}, b.getI32Type())) {
  b.launch({"list_tiles_of_" + std::to_string(height), 1, /*warps=*/1},
           [&] { list(ends, rows); });
}

void RowTiles::list(const Array &ends, const Expr &rows) const {
  constexpr int64_t width = 256;
  auto layout = tile::fitLayout(b.getContext(),
                                {{0, tile::warpSize, width / tile::warpSize}},
                                {}, {width});
  auto scalar = [&](const Tile &one) -> Int {
    return b.wrap(tile::ElementOp::create(b, one.element(), one.value()));
  };
  Var<Int> reached(b, 0), listed(b, 0);
  b.waitForGridDependency();
  b.loop(0, ends.extents[0], width, [&](const Int &done) {
    Tile group = b.withLayout(b.iota({width}, 0), layout) + done;
    auto endOf = [&](int64_t back) -> Tile {
      Tile end = b.load(ends.from(0, done - back), {width}, group >= back);
      return b.withLayout(min(max(end.i64(), reached), rows).i32(), layout);
    };
    Tile before = endOf(1);
    Tile first = b.wrap(tile::ScanOp::create(b, before.type(), before.value(),
                                             tile::Combiner::max, 0));
    Tile end = max(endOf(0), first), tiles = ceilDiv(end - first, height);
    Tile place = b.runningSum(tiles, 0) - tiles + listed;
    b.loop(0, scalar(b.reduceMax(tiles, 0)), 1, [&](const Int &index) {
      Tile row = first + index * height;
      for (auto [field, value] : {std::pair(Group, group),
                                  {First, row},
                                  {End, min(row + height, end)}}) {
        Array to = entries.at(1, int64_t(field)).from(0, place + index);
        b.store(value, {to.address, {width}, {0}, to.element}, index < tiles);
      }
    });
    reached = scalar(b.reduceMax(end, 0));
    listed = listed + scalar(b.reduceSum(tiles, 0));
  });
  b.store(select(b.iota({3}, 0) < 1, listed, 0), totals);
}

Int RowTiles::count() const { return b.load(totals[0]); }

/// Neighbours take a band's tiles of rows in turn, so those of one group share
/// its weights.
TileOrigin RowTiles::at(const Int &number, const Int &count, const Int &across,
                        int64_t columns) const {
  int64_t band = std::max<int64_t>(2048 / height, 1);
  Int top = number / (across * band) * band, inBand = number % (across * band);
  Int length = min(count - top, band);
  Array entry = entries[top + inBand % length];
  auto read = [&](Field field) -> Int { return b.load(entry[int64_t(field)]); };
  Int first = read(First), end = read(End);
  return {
      read(Group), first, inBand / length * columns, end - first, {end, {}}};
}
