// The attributes that say how an op is tiled and how its operands move.

#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELTILEATTRS_TD
#define KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELTILEATTRS_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELTILEATTRS_TD
