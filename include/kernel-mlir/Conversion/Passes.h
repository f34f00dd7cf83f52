#ifndef KERNEL_MLIR_CONVERSION_PASSES_H
#define KERNEL_MLIR_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::kernel {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kernel-mlir/Conversion/Passes.h.inc"

} // namespace mlir::kernel

#endif // KERNEL_MLIR_CONVERSION_PASSES_H
