// Moves tiles of a matrix between global and shared memory by the best means
// that the target has: TMA, `cp.async`, or plain accesses.

#ifndef KERNEL_MLIR_SCHEDULE_TILECOPY_H
#define KERNEL_MLIR_SCHEDULE_TILECOPY_H

#include "kernel-mlir/Schedule/Pipeline.h"

namespace mlir::kernel {

/// Where a tile starts. With `rows`, only that many of its rows exist.
struct TileOrigin {
  Int matrix, row, column, rows = {};
  /// For a tile that overlaps its neighbour: the row, or the column, at which
  /// its own part of the output ends.
  std::array<Int, 2> ends = {};

  TileOrigin movedBy(const Int &down, const Int &across = 0) const {
    return {matrix, row + down, column + across, rows, ends};
  }
};

struct CopyOptions {
  /// Copies take `TileOrigin::rows`.
  bool ragged = false;
  /// This many blocks of a cluster want the same tile, and load a share each.
  int64_t multicast = 1;
  /// No other block will want the data, so it need not stay in L2.
  bool readOnce = false;
};

class TileCopy {
public:
  TileCopy() = default;
  /// On the host. `matrices` has rank 3, and tiles are `rows` by `columns`. To
  /// load, its rows must start on 16 bytes.
  TileCopy(ScheduleBuilder &b, const Array &matrices, int64_t rows,
           int64_t columns, CopyOptions options = {});

  /// `to` is part of `stage`. What lies outside the matrix arrives as zeros.
  void load(const TileOrigin &origin, const Shared &to,
            ProducerStage &stage) const;
  /// The same without TMA, from the start of a matrix. With `byElement`, it is
  /// of 4-byte elements at any strides.
  static void load(ScheduleBuilder &b, const Array &from, const Shared &to,
                   ProducerStage &stage, bool byElement = false);
  void store(const Shared &from, const TileOrigin &origin) const;

private:
  Array window(const TileOrigin &origin) const;
  SmallVector<Value> coordinates(const TileOrigin &origin) const;

  ScheduleBuilder *b = nullptr;
  Array matrices;
  int64_t rows = 0;
  CopyOptions options;
  /// The TMA descriptor, if there is one.
  Value map;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_TILECOPY_H
