// Argument attributes that tell a caller what a function's arguments are for.

#ifndef KERNEL_MLIR_LIB_DIALECT_KERNEL_TRANSFORMS_SIGNATURE_H
#define KERNEL_MLIR_LIB_DIALECT_KERNEL_TRANSFORMS_SIGNATURE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::kernel {

/// The buffer that `memref` is a view of.
Value viewedBuffer(Value memref);

/// Gives each memref argument a name and a role, and marks those only read.
void nameArguments(func::FuncOp function);

/// Gives one name to dynamic extents that the function's checks tie together.
void nameExtents(func::FuncOp function);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_DIALECT_KERNEL_TRANSFORMS_SIGNATURE_H
