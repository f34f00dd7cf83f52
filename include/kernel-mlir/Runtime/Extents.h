#ifndef KERNEL_MLIR_RUNTIME_EXTENTS_H
#define KERNEL_MLIR_RUNTIME_EXTENTS_H

#include "kernel-mlir/Runtime/Plan.h"

namespace mlir::kernel::runtime {

/// `extents` has those of each parameter of a verified plan. This fills in any
/// that is `Parameter::dynamic` and that the plan's checks fix, such as a
/// result's rows that are the product of two of an argument's extents.
void inferExtents(const Plan &plan,
                  llvm::MutableArrayRef<std::vector<int64_t>> extents);

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_RUNTIME_EXTENTS_H
