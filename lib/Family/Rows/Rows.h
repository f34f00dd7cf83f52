// What the parts of the row family share.

#ifndef KERNEL_MLIR_LIB_FAMILY_ROWS_ROWS_H
#define KERNEL_MLIR_LIB_FAMILY_ROWS_ROWS_H

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/Builder.h"

namespace mlir::kernel {

/// The ops of `body` that `targets` need, in order. It stops at reductions,
/// and leaves them out.
SmallVector<Operation *> opsBehind(Region &body, ValueRange targets);

/// The reductions in rounds. Each needs only those of earlier rounds.
SmallVector<SmallVector<ReduceOp>> reductionRounds(RowsOp op);

/// The elements that a thread takes from each operand in one access. With a
/// dynamic width, that is in the calls whose rows are aligned.
int64_t vectorLength(ScheduleBuilder &b, RowsOp op);

/// Checks the fields of `op`'s tile that are given.
LogicalResult checkRowTile(RowsOp op);

/// A copy of the scalar op `op` on `operands`, which broadcast to one shape.
/// An `index` is an i64.
Expr applyScalarOp(ScheduleBuilder &b, Operation &op, ArrayRef<Expr> operands);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_ROWS_ROWS_H
