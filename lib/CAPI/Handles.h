// What the C API's opaque handles hold, and how errors cross it.

#ifndef KERNEL_MLIR_LIB_CAPI_HANDLES_H
#define KERNEL_MLIR_LIB_CAPI_HANDLES_H

#include "kernel-mlir-c/Runtime.h"
#include "kernel-mlir/Runtime/Executable.h"

struct KernelMlirBundle {
  mlir::kernel::runtime::Bundle contents;
};

struct KernelMlirDevice {
  std::shared_ptr<mlir::kernel::runtime::Driver> driver;
};

struct KernelMlirFunction {
  KernelMlirDevice device;
  std::unique_ptr<mlir::kernel::runtime::Executable> executable;
};

namespace mlir::kernel::capi {

/// Keeps a failure's message, and returns `status` unless it was the caller's.
KernelMlirStatus report(llvm::Error error, KernelMlirStatus status);
KernelMlirStatus refuse(const llvm::Twine &message);

} // namespace mlir::kernel::capi

#define REFUSE_NULL(pointer)                                                   \
  if (!(pointer))                                                              \
  return mlir::kernel::capi::refuse(#pointer " is null")

#endif // KERNEL_MLIR_LIB_CAPI_HANDLES_H
