// Moves values between threads where shuffles cannot.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_THROUGHSHARED_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_THROUGHSHARED_H

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// Replaces `convert` by a write to shared memory and a read.
void convertThroughShared(ConvertOp convert);
/// Gives the result of `atomic` to every thread that should hold it.
void shareResult(AtomicOp atomic);

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_THROUGHSHARED_H
