#ifndef KERNEL_MLIR_TOOLS_KERNEL_RUN_INPUTS_H
#define KERNEL_MLIR_TOOLS_KERNEL_RUN_INPUTS_H

#include "HostTensor.h"
#include "kernel-mlir/Runtime/Plan.h"

#include <map>

namespace mlir::kernel::run {

/// From names to the text that the command line gave them.
using Assignments = std::map<std::string, std::string>;

/// Splits each `name=value`.
llvm::Expected<Assignments> parseAssignments(llvm::StringRef flag,
                                             llvm::ArrayRef<std::string> texts);

/// The position of the parameter with this name. The error lists the choices.
llvm::Expected<size_t>
findParameter(llvm::ArrayRef<runtime::Parameter> parameters,
              llvm::StringRef name);

/// A value for every parameter. `inputs` name `.npy` files, or numbers to fill
/// with. The rest get random values that are valid for their role.
llvm::Expected<std::vector<HostTensor>>
makeArguments(const runtime::Plan &plan, const Assignments &extents,
              const Assignments &inputs, uint64_t seed);

} // namespace mlir::kernel::run

#endif // KERNEL_MLIR_TOOLS_KERNEL_RUN_INPUTS_H
