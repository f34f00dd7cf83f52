#ifndef KERNEL_MLIR_LIB_DIALECT_KERNEL_IR_ENQUEUE_H
#define KERNEL_MLIR_LIB_DIALECT_KERNEL_IR_ENQUEUE_H

#include "mlir/IR/Types.h"

namespace mlir::kernel::detail {

bool isAsyncToken(Type type);
/// Makes `kernel.enqueue` a `gpu::AsyncOpInterface`.
void attachAsyncInterface(MLIRContext &context);

} // namespace mlir::kernel::detail

#endif // KERNEL_MLIR_LIB_DIALECT_KERNEL_IR_ENQUEUE_H
