// `buildPlanPipeline` in two parts.

#ifndef KERNEL_MLIR_LIB_TARGET_PIPELINE_HALVES_H
#define KERNEL_MLIR_LIB_TARGET_PIPELINE_HALVES_H

#include "kernel-mlir/Target/Pipeline.h"

namespace mlir::kernel {

/// As far as kernel ops with complete tiles.
void buildConfigurePipeline(OpPassManager &pm, StringRef target);
/// From those to plans and tile kernels.
void buildSchedulePipeline(OpPassManager &pm, StringRef target);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_PIPELINE_HALVES_H
