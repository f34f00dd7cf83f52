// For reference lowerings that go token by token, and so need memory.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_REFERENCE_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_REFERENCE_H

#include "kernel-mlir/Dialect/Kernel/IR/Family.h"
#include "kernel-mlir/Dialect/Kernel/IR/LinalgBuilder.h"

namespace mlir::kernel {

/// `emit` gets the op's operands as memrefs. Tensors pass through buffers.
FailureOr<SmallVector<Value>>
lowerOnBuffers(LinalgBuilder &b, KernelOpInterface op,
               function_ref<LogicalResult(ValueRange)> emit);

void forEach(LinalgBuilder &b, Value begin, Value end,
             function_ref<void(Value)> body);
void when(LinalgBuilder &b, Value condition, function_ref<void()> body);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_REFERENCE_H
