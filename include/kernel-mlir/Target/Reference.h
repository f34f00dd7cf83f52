// The CPU backend that the others are checked against. This header needs no
// MLIR.

#ifndef KERNEL_MLIR_TARGET_REFERENCE_H
#define KERNEL_MLIR_TARGET_REFERENCE_H

#include "kernel-mlir/Runtime/Plan.h"

#include <memory>

namespace mlir::kernel {

/// One function of `kernel` ops, lowered through linalg to this machine's code.
/// Any thread may call any method.
class ReferenceFunction {
public:
  /// One for each public function of `source`, which is MLIR text or bytecode.
  /// An error's text holds the located diagnostics.
  static llvm::Expected<std::vector<std::unique_ptr<ReferenceFunction>>>
  compile(llvm::StringRef source, llvm::StringRef sourceName = "<input>");
  ~ReferenceFunction();

  llvm::StringRef name() const;
  llvm::ArrayRef<runtime::Parameter> parameters() const;
  /// The checks of a call. It has no launches.
  const runtime::Plan &plan() const;

  /// Runs on host memory. The arguments get the checks that a GPU's would, and
  /// a failed one is a `runtime::ArgumentError`.
  llvm::Error run(llvm::ArrayRef<runtime::Argument> arguments) const;

private:
  struct State;
  explicit ReferenceFunction(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_TARGET_REFERENCE_H
