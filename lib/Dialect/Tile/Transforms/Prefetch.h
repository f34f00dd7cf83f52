// Turns a loop's gathers into copies that run some iterations ahead.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_PREFETCH_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_PREFETCH_H

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Where a matrix is kept in shared memory: entry `slot` of `buffer`, which
/// holds its transpose if `flipped`.
struct Stage {
  Value buffer, slot;
  bool flipped = false;

  Value view(ImplicitLocOpBuilder &b, bool transposed = false) const;
};

/// Whether `load` is directly in a loop, and `cp.async` can do it early.
bool canPrefetch(LoadOp load);

/// The loads of one loop, each with a buffer of `depth` entries. Makes a new
/// loop, in which each load's stage is ready from the start of an iteration,
/// and sets their slots. The loads themselves are left in place.
///
/// With `inFlight`, that many wgmma groups go on reading each iteration's
/// entries during the next.
scf::ForOp prefetch(ArrayRef<std::pair<LoadOp, Stage *>> loads, int64_t depth,
                    int64_t inFlight);

/// Erases the loads that nothing uses any more, and what served only them.
void dropUnusedAddressing(scf::ForOp loop);

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_PREFETCH_H
