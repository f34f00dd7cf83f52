// Block scales, for the reference lowerings of the ops that have them.

#ifndef KERNEL_MLIR_LIB_FAMILY_GEMM_REFERENCE_H
#define KERNEL_MLIR_LIB_FAMILY_GEMM_REFERENCE_H

#include "kernel-mlir/Dialect/Kernel/IR/LinalgBuilder.h"

namespace mlir::kernel {

/// An f32 copy of `values`. With `scales`, each covers a block along the last
/// `blocked` dimensions, and multiplies it.
Value widened(LinalgBuilder &b, Value values, Value scales, int blocked);
/// The scales that quantise an f32 temporary in blocks along its last
/// dimension, indexed as each of its elements needs them.
Access blockScalesOf(LinalgBuilder &b, Value values);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_GEMM_REFERENCE_H
