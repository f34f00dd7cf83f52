// Reductions and scans whose dimension is spread over several warps.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_ACROSSWARPS_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_ACROSSWARPS_H

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// The layout nearest to `layout` in which a `reduce` or `scan` is to work.
/// Unless the tile is small, it may be one that needs `splitAcrossWarps`.
LayoutAttr spreadLayout(Operation *op, LayoutAttr layout);

/// Splits each op that has such a layout into a step within each warp and a
/// step over their totals, whose tiles have no layouts yet. Returns whether
/// there was one.
bool splitAcrossWarps(KernelOp kernel);

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_ACROSSWARPS_H
