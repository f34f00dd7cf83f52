// From the output of `--kernel-to-nvvm` to what the runtime loads. Failures are
// reported as diagnostics.

#ifndef KERNEL_MLIR_TARGET_EXPORT_H
#define KERNEL_MLIR_TARGET_EXPORT_H

#include "kernel-mlir/Runtime/Bundle.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace mlir::kernel {

/// The launch plan of a function of `plan`, `arith` and `scf.if` ops. With
/// `checksOnly`, ops that the checks do not depend on are passed over.
FailureOr<runtime::Plan> exportPlan(func::FuncOp function,
                                    bool checksOnly = false);

/// One program for each public function, with no images.
FailureOr<std::vector<runtime::Program>> exportPrograms(ModuleOp module);

/// The kernels of every `gpu.module`, as one PTX module.
FailureOr<std::string> exportPTX(ModuleOp module);

/// Every program, with its images.
FailureOr<runtime::Bundle> exportBundle(ModuleOp module);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_TARGET_EXPORT_H
