// The hot path of a call from Python.
//
// `signature` reduces tensors to all that an op may look at: everything but
// their addresses. Python validates a signature once and `bind`s it. What is
// left for each call is to fill in addresses and launch.

#ifndef KERNEL_MLIR_PYTHON_NATIVE_CALLS_H
#define KERNEL_MLIR_PYTHON_NATIVE_CALLS_H

#include "Bindings.h"

namespace mlir::kernel::python {

/// A call's tensors, with null for those that are absent.
using Tensors = llvm::ArrayRef<const DLTensor *>;
using Signature = llvm::SmallVector<int64_t, 256>;

/// Adds -1 for no tensor, or else its rank, type code, bits, device type,
/// device number, the address's alignment, the extents and the strides.
void describe(const DLTensor *tensor, Signature &words);
/// The words that come before the extents. The last is the alignment.
constexpr int signatureHeader = 6;

DLDevice deviceOf(Tensors tensors);

/// A function argument: a scalar, or a view of one of the call's tensors.
struct Operand {
  runtime::Argument argument;
  size_t source = 0;
  int64_t offset = 0;
  std::vector<int64_t> extents, strides;
};

struct BoundCall {
  std::shared_ptr<Runner> runner;
  std::vector<Operand> operands;
  /// If this is not zero, the call's last tensor is the workspace. Where that
  /// is absent, the driver lends one.
  uint64_t workspaceBytes = 0;
  bool overlap = true;

  void read(std::shared_ptr<Runner> to, const ffi::Array<ffi::Any> &given,
            bool mayOverlap);

  void fillAddresses(llvm::MutableArrayRef<runtime::Argument> arguments,
                     Tensors tensors) const;

  /// The stream matters only on a GPU.
  void run(Tensors tensors, runtime::Stream stream) const;
  /// With these in place of the operands' own, but for their addresses.
  void run(llvm::MutableArrayRef<runtime::Argument> arguments,
           uint64_t workspaceBytes, Tensors tensors,
           runtime::Stream stream) const;
};

} // namespace mlir::kernel::python

#endif // KERNEL_MLIR_PYTHON_NATIVE_CALLS_H
