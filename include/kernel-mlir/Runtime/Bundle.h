// Compiled functions in a versioned, checksummed file.

#ifndef KERNEL_MLIR_RUNTIME_BUNDLE_H
#define KERNEL_MLIR_RUNTIME_BUNDLE_H

#include "kernel-mlir/Runtime/Driver.h"
#include "kernel-mlir/Runtime/Plan.h"

namespace mlir::kernel::runtime {

/// The bytes of a constant tensor. Copies of a program share them.
using Constant = std::shared_ptr<const std::string>;

/// One function, compiled for one target.
struct Program {
  /// A name from `GpuTarget`.
  std::string target;
  Plan plan;
  /// Images of the plan's kernels. `Executable` asks for those that are absent.
  std::vector<KernelImage> images;
  /// `Executable` copies them to the device when it is created.
  std::vector<Constant> constants = {};

  const KernelImage *findImage(llvm::StringRef name) const;
};

struct Bundle {
  static constexpr uint32_t formatVersion = 2;

  std::vector<Program> programs;
  /// The format of the release that compiled the programs.
  uint32_t version = formatVersion;

  /// The program of this function with the newest target that the device runs.
  /// An empty name stands for a bundle's only function.
  llvm::Expected<const Program &> select(llvm::StringRef function,
                                         const DeviceInfo &device) const;

  std::string serialize() const;
  /// Whether the bytes begin as a bundle does.
  static bool hasMagic(llvm::StringRef bytes);
  /// Prints a warning, once for each bundle, if its code has a known fault.
  static llvm::Expected<Bundle> parse(llvm::StringRef bytes);
  /// Gives that warning to `warn` instead.
  static llvm::Expected<Bundle>
  parse(llvm::StringRef bytes, llvm::function_ref<void(llvm::StringRef)> warn);
  static llvm::Expected<Bundle> read(llvm::StringRef path);
};

/// The name of the newest target whose code the device runs.
llvm::Expected<llvm::StringRef> defaultTarget(const DeviceInfo &device);

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_RUNTIME_BUNDLE_H
