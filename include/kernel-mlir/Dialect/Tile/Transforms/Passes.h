// The passes that complete tile IR before it is lowered.

#ifndef KERNEL_MLIR_DIALECT_TILE_TRANSFORMS_PASSES_H
#define KERNEL_MLIR_DIALECT_TILE_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h.inc"

} // namespace mlir::tile

#endif // KERNEL_MLIR_DIALECT_TILE_TRANSFORMS_PASSES_H
