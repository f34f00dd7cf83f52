// Scales that change along K, as block-scaled e4m3 has them.

#ifndef KERNEL_MLIR_SCHEDULE_BLOCKSCALES_H
#define KERNEL_MLIR_SCHEDULE_BLOCKSCALES_H

#include "kernel-mlir/Schedule/Builder.h"

namespace mlir::kernel {

/// A scale covers this much of K, and one row or this many rows of weights.
inline constexpr int64_t scaleBlock = 128;

/// One team's scales for one tile, fetched a step of K before they are used.
/// The accumulator is cut into slices that each lie in one block of weights.
class BlockScales {
public:
  /// `rows` is `[row, step]`, from the team's first row on, and its rows lie
  /// along `dimension` of an accumulator of `shape` and `layout`. Each of
  /// `slices` is `[step]`.
  BlockScales(ScheduleBuilder &b, const Array &rows, int dimension,
              ArrayRef<Array> slices, Shape shape, tile::LayoutAttr layout,
              const Int &firstStep);

  /// For each slice, what multiplies its sums in `step`. Steps come in order.
  Tiles advance(const Int &step);

private:
  Tile fetchRows(const Int &step) const;
  Expr fetchSlice(const Array &slice, const Int &step) const;

  ScheduleBuilder &b;
  Array rows;
  SmallVector<Array, 2> slices;
  SmallVector<int64_t, 2> shape;
  int dimension;
  Attribute layout;
  Var<Tile> nextRows;
  SmallVector<std::unique_ptr<Var<Expr>>> nextSlices;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_BLOCKSCALES_H
