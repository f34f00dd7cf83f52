// Lowers tile.kernel ops to gpu.module ops of `llvm` and `nvvm`.

#ifndef KERNEL_MLIR_CONVERSION_TILETONVVM_H
#define KERNEL_MLIR_CONVERSION_TILETONVVM_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#include "kernel-mlir/Conversion/TileToNVVM.h.inc"

/// Adds every tile pass and then the lowering, to run on a builtin.module.
void buildTileToNVVMPipeline(OpPassManager &pm);
/// Registers the passes above, and the pipeline as `--tile-to-nvvm`.
void registerTileToNVVM();

} // namespace mlir::tile

#endif // KERNEL_MLIR_CONVERSION_TILETONVVM_H
