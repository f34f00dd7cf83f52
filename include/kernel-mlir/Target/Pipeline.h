// The pipelines from `kernel` ops to the GPU. Each runs on a builtin module.

#ifndef KERNEL_MLIR_TARGET_PIPELINE_H
#define KERNEL_MLIR_TARGET_PIPELINE_H

#include "mlir/Support/LLVM.h"

namespace mlir {
class OpPassManager;

namespace kernel {

/// What every backend starts with: bufferization and argument checks.
void buildPreparePipeline(OpPassManager &pm);

/// From `kernel` ops to host functions of `plan` ops, and `tile.kernel`s.
void buildPlanPipeline(OpPassManager &pm, StringRef target);

/// From each `tile.kernel` to a `gpu.module` of `llvm` and `nvvm` ops.
void buildDevicePipeline(OpPassManager &pm, bool lineInfo = false);

/// `--kernel-to-nvvm`: the plan pipeline, then the device pipeline.
void buildKernelToNVVMPipeline(OpPassManager &pm, StringRef target,
                               bool lineInfo = false);

void registerPipelines();

} // namespace kernel
} // namespace mlir

#endif // KERNEL_MLIR_TARGET_PIPELINE_H
