#ifndef KERNEL_MLIR_LIB_FAMILY_PLAIN_PLAIN_H
#define KERNEL_MLIR_LIB_FAMILY_PLAIN_PLAIN_H

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/Values.h"

namespace mlir::kernel {

/// The value of `index` where the loops are at `loops`, which are i64s.
Expr evaluateIndex(AffineExpr index, ArrayRef<Expr> loops);

/// Each loop's extent, from a dimension that it alone indexes.
Exprs loopExtents(PlainOp op, function_ref<Expr(Value, unsigned)> extentOf);

/// Whether a plain kernel can compute with values of this type.
bool isPlainScalar(Type type);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_PLAIN_PLAIN_H
