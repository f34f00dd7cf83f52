#ifndef KERNEL_MLIR_LIB_RUNTIME_CONSTANTS_H
#define KERNEL_MLIR_LIB_RUNTIME_CONSTANTS_H

#include "kernel-mlir/Runtime/Bundle.h"

namespace mlir::kernel::runtime {

/// A program's constants in a device's memory, which it owns.
class DeviceConstants {
public:
  explicit DeviceConstants(Driver &driver) : driver(driver) {}
  DeviceConstants(const DeviceConstants &) = delete;
  ~DeviceConstants();

  /// Moves them from the program to the device.
  llvm::Error take(Program &program);
  llvm::ArrayRef<uint64_t> addresses() const { return starts; }
  /// Adds them to what a launch may read.
  void describe(std::vector<MemoryRange> &memory) const;

private:
  Driver &driver;
  std::vector<uint64_t> starts, sizes;
};

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_LIB_RUNTIME_CONSTANTS_H
