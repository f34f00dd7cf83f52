// A bound call that also serves other row counts. `dispatch/_resize.py` finds
// out how its operands grow.

#ifndef KERNEL_MLIR_PYTHON_NATIVE_RESIZE_H
#define KERNEL_MLIR_PYTHON_NATIVE_RESIZE_H

#include "Calls.h"

namespace mlir::kernel::python {

/// Takes the row counts out of a signature, and gives them: one for each
/// tensor, or 0. A tensor's rows are its first extent that is not 1.
llvm::SmallVector<int64_t, 24> extractRows(Signature &words);

struct ResizableCall {
  /// How many rows each group of tensors has gained.
  using Gains = llvm::SmallVector<int64_t, 8>;

  struct Rows {
    int64_t count;
    /// Negative if the count is fixed.
    int group;
  };
  struct Growth {
    size_t operand, dimension, group;
    int64_t perRow;
  };

  BoundCall call;
  /// For each of the call's tensors.
  std::vector<Rows> rows;
  std::vector<Growth> growths;
  size_t groups = 0;

  /// Nothing, unless the tensors of each group have gained alike.
  std::optional<Gains> match(llvm::ArrayRef<int64_t> counts) const;
};

/// The operands of one call. They refer to its own storage.
class ResizedCall {
public:
  ResizedCall(const ResizableCall &model, llvm::ArrayRef<int64_t> gains);
  ResizedCall(const ResizedCall &) = delete;

  /// Runs the call, unless it turns out to need a workspace. False, with
  /// nothing launched, if the plan refuses its operands.
  bool runOrAsk(Tensors tensors, runtime::Stream stream);
  /// With the workspace that it asked for.
  void run(Tensors tensors, runtime::Stream stream) {
    call.run(arguments, workspaceBytes, tensors, stream);
  }

  uint64_t workspaceBytes = 0;

private:
  const BoundCall &call;
  llvm::SmallVector<runtime::Argument, 24> arguments;
  llvm::SmallVector<int64_t, 96> extents;
  bool overflows = false;
};

} // namespace mlir::kernel::python

#endif // KERNEL_MLIR_PYTHON_NATIVE_RESIZE_H
