// Turns `kernel.enqueue` into the tokens that `gpu-to-llvm` understands.

#ifndef KERNEL_MLIR_LIB_TARGET_KERNELTOCALLS_STREAMS_H
#define KERNEL_MLIR_LIB_TARGET_KERNELTOCALLS_STREAMS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::kernel {

/// Replaces each `kernel.enqueue` with its body. Gives the token of each kernel
/// op that was in an `async` one.
DenseMap<Operation *, Value> inlineEnqueues(ModuleOp module);

/// The one token among the arguments of the function around `op`.
FailureOr<Value> tokenArgumentAround(Operation *op);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_KERNELTOCALLS_STREAMS_H
