#ifndef KERNEL_MLIR_TOOLS_KERNEL_RUN_HOSTTENSOR_H
#define KERNEL_MLIR_TOOLS_KERNEL_RUN_HOSTTENSOR_H

#include "kernel-mlir/Runtime/Signature.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::kernel::run {

using runtime::ElementType;

bool isInteger(ElementType type);
double readElement(ElementType type, const char *bytes);
/// Rounds to nearest.
void writeElement(ElementType type, char *bytes, double value);

/// A value for one parameter, laid out as that parameter asks. A scalar has
/// rank 0.
class HostTensor {
public:
  static llvm::Expected<HostTensor> create(const runtime::Parameter &parameter,
                                           llvm::ArrayRef<int64_t> extents);

  const runtime::Parameter &parameter() const { return description; }
  llvm::ArrayRef<int64_t> extents() const { return shape; }
  int64_t size() const { return count; }
  /// The length of the last dimension.
  int64_t rowSize() const { return shape.empty() ? 1 : shape.back(); }

  /// Elements are numbered in row-major order, whatever the strides.
  double get(int64_t element) const;
  void set(int64_t element, double value);

  /// All of the memory, gaps included.
  llvm::MutableArrayRef<char> bytes();
  /// The argument whose memory is a copy of `bytes()` at `address`.
  runtime::Argument argumentAt(uint64_t address) const;

private:
  struct alignas(1024) Page {
    char bytes[1024];
  };

  size_t byteOffset(int64_t element) const;

  runtime::Parameter description;
  std::vector<int64_t> shape, strides;
  int64_t count = 1;
  /// Where element 0 is, in bytes. Negative strides reach below it.
  int64_t origin = 0;
  std::vector<Page> pages;
};

} // namespace mlir::kernel::run

#endif // KERNEL_MLIR_TOOLS_KERNEL_RUN_HOSTTENSOR_H
