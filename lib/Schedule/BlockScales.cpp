#include "kernel-mlir/Schedule/BlockScales.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::kernel;

/// Asks for each sector of a matrix of scales. One step of K takes less time
/// than a load from memory, so fetching a step ahead hides only L2's latency.
static void prefetchAll(ScheduleBuilder &b, Array scales) {
  constexpr int64_t threads = 128, perSector = 8;
  scales = scales.isContiguous(0) ? scales.transposed() : scales;
  int64_t stride = scales.isContiguous(1) ? perSector : 1;
  Int sectors = ceilDiv(max(scales.extents[1].i32(), 1), stride),
      count = scales.extents[0].i32() * sectors;
  b.loop(0, count, threads, [&](const Int &first) {
    Tile index = min(b.iota({threads}, 0) + first, count - 1);
    b.prefetch(scales.from(0, index / sectors)
                   .from(1, index % sectors * stride)
                   .address);
  });
}

BlockScales::BlockScales(ScheduleBuilder &b, const Array &rows, int dimension,
                         ArrayRef<Array> slices, Shape whole,
                         tile::LayoutAttr accumulator, const Int &firstStep)
    : b(b), rows(rows), slices(slices),
      shape{dimension ? 1 : whole[0], dimension ? whole[1] : 1},
      dimension(dimension), layout(tile::fitLayout(accumulator, shape)),
      nextRows(b, fetchRows(firstStep)) {
  for (const Array &slice : slices) {
    nextSlices.push_back(
        std::make_unique<Var<Expr>>(b, fetchSlice(slice, firstStep)));
    prefetchAll(b, slice.from(0, firstStep).expanded(0));
  }
  // Gathered rows have just been quantised, so their scales are in L2.
  if (rows.address.shape().empty())
    prefetchAll(b, rows.take(0, min(rows.extents[0], whole[dimension]))
                       .from(1, firstStep));
}

/// The step after the last is fetched too, and not used.
static Int within(const Int &step, const Expr &steps) {
  return min(step, steps.i32() - 1);
}

Tile BlockScales::fetchRows(const Int &step) const {
  Array column = rows.from(1, within(step, rows.extents[1])).take(1, 1);
  return b.withLayout(b.load(dimension ? column.transposed() : column, shape),
                      cast<tile::LayoutAttr>(layout));
}

Expr BlockScales::fetchSlice(const Array &slice, const Int &step) const {
  return b.load(slice[within(step, slice.extents[0])]);
}

Tiles BlockScales::advance(const Int &step) {
  Tiles now;
  for (auto [slice, next] : llvm::zip(slices, nextSlices)) {
    now.push_back(nextRows * *next);
    *next = fetchSlice(slice, step + 1);
  }
  nextRows = fetchRows(step + 1);
  return now;
}
