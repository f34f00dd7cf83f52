#ifndef KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMOPS_TRANSFORMOPS_H
#define KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMOPS_TRANSFORMOPS_H

namespace mlir {
class DialectRegistry;

namespace kernel {

/// The transform dialect, with our ops and upstream's for tiling and loops.
void registerTransformOps(DialectRegistry &registry);

} // namespace kernel
} // namespace mlir

#endif // KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMOPS_TRANSFORMOPS_H
