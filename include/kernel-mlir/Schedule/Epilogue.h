// From accumulators to the output.

#ifndef KERNEL_MLIR_SCHEDULE_EPILOGUE_H
#define KERNEL_MLIR_SCHEDULE_EPILOGUE_H

#include "kernel-mlir/Schedule/Elementwise.h"
#include "kernel-mlir/Schedule/TileCopy.h"

namespace mlir::kernel {

/// A scalar region over accumulators and extra operands, and where it goes.
struct Epilogue {
  /// Of rank 3. Extras have `out`'s shape, but for extents of 1.
  Array out;
  std::vector<Array> extras = {};
  /// Takes an element of each accumulator, and then of each extra. If it is
  /// empty, the one accumulator is the result.
  Region *region = nullptr;
  /// Whether rows, and columns, are known to come in whole tiles.
  std::array<bool, 2> isWhole = {};
  /// For `StagedEpilogue`, on tiles that are one group wide: the result is
  /// rounded to bf16 and then quantised.
  Elementwise::Quantisation quantisation = {};

  bool isColumnMajor() const {
    return out.isContiguous(1) && !out.isContiguous(2);
  }
  /// The result for the piece of the output at `origin`.
  Tile apply(ScheduleBuilder &b, ArrayRef<Tile> accumulators,
             const TileOrigin &origin) const;
  /// Stores that straight from registers.
  void store(ScheduleBuilder &b, ArrayRef<Tile> accumulators,
             const TileOrigin &origin) const;
};

/// Stores through shared memory, a few columns at a time, so that any layout of
/// the output gets whole cache lines.
class StagedEpilogue {
public:
  /// On the host. A team has `rows` by `columns` of the output, and stores
  /// `piece` columns at a time. With `isRagged`, tiles have `TileOrigin::ends`
  /// along the dimension in which the output is not contiguous.
  StagedEpilogue(ScheduleBuilder &b, Epilogue epilogue, int64_t rows,
                 int64_t columns, int64_t piece, bool isRagged = false);
  void store(ArrayRef<Tile> accumulators, const TileOrigin &origin) const;

private:
  Tile quantise(ArrayRef<Tile> accumulators, const TileOrigin &origin) const;

  ScheduleBuilder &b;
  Epilogue epilogue;
  int64_t rows, piece, rest;
  /// For whole pieces, and for a narrower last one.
  TileCopy pieceCopy, restCopy;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_EPILOGUE_H
