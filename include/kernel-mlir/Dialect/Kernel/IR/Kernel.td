#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_KERNEL_TD
#define KERNEL_MLIR_DIALECT_KERNEL_IR_KERNEL_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelTileAttrs.td"
include "kernel-mlir/Dialect/Kernel/IR/Activation.td"
include "kernel-mlir/Dialect/Kernel/IR/DeltaRule.td"
include "kernel-mlir/Dialect/Kernel/IR/Gemm.td"

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_KERNEL_TD
