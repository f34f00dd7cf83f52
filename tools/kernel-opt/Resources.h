#ifndef KERNEL_MLIR_TOOLS_KERNEL_OPT_RESOURCES_H
#define KERNEL_MLIR_TOOLS_KERNEL_OPT_RESOURCES_H

#include "kernel-mlir/Runtime/Bundle.h"

namespace mlir::kernel {

/// Assembles each kernel, and prints what it needs of a multiprocessor.
llvm::Error printResources(const runtime::Bundle &bundle,
                           llvm::raw_ostream &stream);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_TOOLS_KERNEL_OPT_RESOURCES_H
