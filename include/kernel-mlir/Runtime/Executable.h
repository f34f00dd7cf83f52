// A program, ready to run on one device.

#ifndef KERNEL_MLIR_RUNTIME_EXECUTABLE_H
#define KERNEL_MLIR_RUNTIME_EXECUTABLE_H

#include "kernel-mlir/Runtime/Bundle.h"

#include <functional>

namespace mlir::kernel::runtime {

/// Gives the image of a kernel that the program lacks. An executable makes one
/// call at a time.
using ImageSource =
    std::function<llvm::Expected<KernelImage>(llvm::StringRef kernel)>;

/// Uninitialised device memory, aligned to `Plan::workspaceAlignment`, that
/// nothing else uses until the call's launches have finished.
struct Workspace {
  uint64_t address = 0;
  uint64_t bytes = 0;
};

/// Any thread may call any method.
class Executable {
public:
  /// Fails if the plan is malformed or the device cannot run the target.
  /// Kernels load on first use. The driver must outlive the result.
  static llvm::Expected<std::unique_ptr<Executable>>
  create(Program program, Driver &driver, ImageSource source = nullptr);
  ~Executable();

  const Plan &plan() const;
  Driver &driver() const;

  /// Loads every kernel now, so that no later call compiles or loads.
  llvm::Error loadAll();
  /// Loads one. Threads that load different kernels do not wait for each other.
  llvm::Error load(llvm::StringRef kernel);

  /// Checks the arguments, and says how much workspace this call needs. That
  /// depends on the alignment of addresses, but on nothing else about them.
  /// It is enough for any context of the device.
  llvm::Expected<uint64_t>
  workspaceBytes(llvm::ArrayRef<Argument> arguments) const;
  /// The kernels that this call would launch in the current context, in order.
  llvm::Expected<std::vector<std::string>>
  kernelsFor(llvm::ArrayRef<Argument> arguments) const;

  /// Enqueues the call's launches. Nothing is launched unless every check
  /// passes and every kernel loads. Once its kernels are loaded, a call neither
  /// allocates nor synchronises. Without `overlap`, no launch is dependent.
  llvm::Error run(llvm::ArrayRef<Argument> arguments, Workspace workspace = {},
                  Stream stream = nullptr, bool overlap = true);
  /// The same for a call that needs no workspace, which gives 0. Any other
  /// launches nothing, and gives the bytes that it needs on this stream.
  llvm::Expected<uint64_t> runOrAsk(llvm::ArrayRef<Argument> arguments,
                                    Stream stream, bool overlap = true);
  /// The same as `run`, with any workspace from `Driver::allocateOn`.
  llvm::Error runAllocating(llvm::ArrayRef<Argument> arguments, Stream stream,
                            bool overlap = true);

private:
  struct State;
  explicit Executable(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_RUNTIME_EXECUTABLE_H
