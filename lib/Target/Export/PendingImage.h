#ifndef KERNEL_MLIR_LIB_TARGET_EXPORT_PENDINGIMAGE_H
#define KERNEL_MLIR_LIB_TARGET_EXPORT_PENDINGIMAGE_H

#include "Backend.h"
#include "kernel-mlir/Runtime/Driver.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::kernel {

/// A kernel in LLVM IR. Finishing it needs nothing of the MLIR context.
struct PendingImage {
  static FailureOr<PendingImage> translate(gpu::GPUModuleOp module);
  llvm::Expected<runtime::KernelImage> finish(const GpuTarget &target) &&;

  runtime::KernelImage image;
  LLVMUnit unit;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_EXPORT_PENDINGIMAGE_H
