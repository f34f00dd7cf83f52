#ifndef KERNEL_MLIR_LIB_TARGET_REFERENCE_LOWERTOHOST_H
#define KERNEL_MLIR_LIB_TARGET_REFERENCE_LOWERTOHOST_H

namespace mlir {
class OpPassManager;

namespace kernel {

/// From bufferized `kernel` ops to the `llvm` dialect, dropping the checks.
/// Math becomes exact calls to the C library, whatever its fastmath flags.
void buildHostPipeline(OpPassManager &pm);

} // namespace kernel
} // namespace mlir

#endif // KERNEL_MLIR_LIB_TARGET_REFERENCE_LOWERTOHOST_H
