// Tiles of rows that come in groups, whose sizes only the device knows.

#ifndef KERNEL_MLIR_SCHEDULE_ROWTILES_H
#define KERNEL_MLIR_SCHEDULE_ROWTILES_H

#include "kernel-mlir/Schedule/TileCopy.h"

namespace mlir::kernel {

class RowTiles {
public:
  /// On the host. Launches a kernel that lists each group's tiles of `height`
  /// rows. `ends` has each group's end, which counts as no less than any before
  /// it and no more than `rows`.
  RowTiles(ScheduleBuilder &b, const Array &ends, const Expr &rows,
           int64_t height);
  /// No list is longer.
  Int most() const { return bound; }

  /// A zero for each of two products to count its tiles from.
  Array counter(int64_t product) const { return totals[1 + product]; }

  // In a kernel, after its wait for the launch before.
  Int count() const;
  /// Numbers the tiles of a product, `across` of `columns` to each tile of
  /// rows. The origin's matrix is the group.
  TileOrigin at(const Int &number, const Int &count, const Int &across,
                int64_t columns) const;

private:
  void list(const Array &ends, const Expr &rows) const;

  ScheduleBuilder &b;
  int64_t height;
  Int bound;
  /// Each tile's group, first row and end; how many there are, and the
  /// counters.
  Array entries, totals;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_ROWTILES_H
