// Weights and other tensors that are part of a module.

#ifndef KERNEL_MLIR_LIB_TARGET_EXPORT_CONSTANTS_H
#define KERNEL_MLIR_LIB_TARGET_EXPORT_CONSTANTS_H

#include "kernel-mlir/Runtime/Bundle.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::kernel {

/// The globals that `function` reads. A constant's number is its position.
SetVector<StringAttr> globalsOf(Operation *function);

/// Whether `global` is constant, and its values are in the module.
bool isModuleConstant(memref::GlobalOp global);

/// The elements of `global` as a device holds them, or a diagnostic.
FailureOr<runtime::Constant> exportConstant(memref::GlobalOp global);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_EXPORT_CONSTANTS_H
