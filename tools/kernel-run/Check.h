#ifndef KERNEL_MLIR_TOOLS_KERNEL_RUN_CHECK_H
#define KERNEL_MLIR_TOOLS_KERNEL_RUN_CHECK_H

#include "HostTensor.h"

namespace mlir::kernel::run {

/// Compares the written arguments of two runs, and prints a line for each.
/// Returns whether they all agree.
bool check(llvm::ArrayRef<HostTensor> actual,
           llvm::ArrayRef<HostTensor> expected, llvm::raw_ostream &report);

} // namespace mlir::kernel::run

#endif // KERNEL_MLIR_TOOLS_KERNEL_RUN_CHECK_H
