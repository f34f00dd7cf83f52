// A model repeats its layers, whose kernels need be compiled only once.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_EQUALKERNELS_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_EQUALKERNELS_H

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

#include <map>

namespace mlir::kernel {

class EqualKernels {
public:
  /// `launch` is its kernel's only one. If an equal kernel has been seen, it
  /// launches that instead, and its own is erased.
  void merge(plan::LaunchOp launch);

private:
  std::map<size_t, SmallVector<tile::KernelOp, 1>> byHash;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_EQUALKERNELS_H
