#ifndef KERNEL_MLIR_TOOLS_KERNEL_RUN_RUNNER_H
#define KERNEL_MLIR_TOOLS_KERNEL_RUN_RUNNER_H

#include "HostTensor.h"
#include "kernel-mlir/Runtime/Driver.h"
#include "kernel-mlir/Runtime/Plan.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::kernel::run {

/// One function, ready to run on one backend. An empty function name stands
/// for a file's only function.
class Runner {
public:
  static llvm::Expected<std::unique_ptr<Runner>>
  onReference(llvm::MemoryBufferRef source, llvm::StringRef function);
  /// `file` is MLIR or a bundle. An empty target stands for the device's own.
  static llvm::Expected<std::unique_ptr<Runner>>
  onDevice(llvm::MemoryBufferRef file, llvm::StringRef function,
           llvm::StringRef target, runtime::Driver &driver);
  virtual ~Runner() = default;

  /// The function's name, and where it runs.
  virtual std::string describe() const = 0;
  virtual const runtime::Plan &plan() const = 0;
  llvm::ArrayRef<runtime::Parameter> parameters() const {
    return plan().parameters;
  }
  /// Updates the written tensors.
  virtual llvm::Error run(llvm::MutableArrayRef<HostTensor> tensors) = 0;
  /// The seconds that this many calls take, one after another.
  virtual llvm::Expected<double> time(llvm::MutableArrayRef<HostTensor> tensors,
                                      int calls) = 0;
};

} // namespace mlir::kernel::run

#endif // KERNEL_MLIR_TOOLS_KERNEL_RUN_RUNNER_H
