#include "kernel-mlir/Registration.h"

#include "kernel-mlir/Conversion/KernelToTile.h"
#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Conversion/TileToNVVM.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h"
#include "kernel-mlir/Target/Pipeline.h"

using namespace mlir;

void kernel::registerPasses() {
  registerKernelTransformsPasses();
  registerKernelToTilePasses();
  tile::registerTilePasses();
  tile::registerTileToNVVM();
  registerKernelConversionPasses();
  registerPipelines();
}
