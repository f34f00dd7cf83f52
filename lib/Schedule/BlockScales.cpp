#include "kernel-mlir/Schedule/BlockScales.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::kernel;

BlockScales::BlockScales(ScheduleBuilder &b, const Array &rows, int dimension,
                         ArrayRef<Array> slices, Shape whole,
                         tile::LayoutAttr accumulator, const Int &firstStep)
    : b(b), rows(rows), slices(slices),
      shape{dimension ? 1 : whole[0], dimension ? whole[1] : 1},
      dimension(dimension), layout(tile::fitLayout(accumulator, shape)),
      nextRows(b, fetchRows(firstStep)) {
  for (const Array &slice : slices)
    nextSlices.push_back(
        std::make_unique<Var<Expr>>(b, fetchSlice(slice, firstStep)));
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
