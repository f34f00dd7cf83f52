// What a plan's program yields for one call.

#ifndef KERNEL_MLIR_LIB_RUNTIME_EVALUATION_H
#define KERNEL_MLIR_LIB_RUNTIME_EVALUATION_H

#include "kernel-mlir/Runtime/Driver.h"
#include "kernel-mlir/Runtime/Plan.h"

namespace mlir::kernel::runtime {

/// One of the opcodes before `Select`. Returns false on overflow, division by
/// zero or a shift out of range.
bool compute(Opcode opcode, int64_t a, int64_t b, int64_t &result);

/// It lives on the stack: the inline sizes hold any single op's plan.
struct Evaluation {
  static constexpr unsigned tensorMapWords = sizeof(TensorMap) / 8;

  struct Step {
    /// A position in `Plan::launches`.
    uint32_t launch;
    Dim3 grid;
    uint32_t firstWord;
  };
  struct PendingMap {
    TensorMapSpec spec;
    uint32_t firstWord;
  };
  struct Buffer {
    uint64_t address, bytes;
  };

  llvm::SmallVector<Step, 16> steps;
  /// The steps' operands. A scalar takes one little-endian word. The words of
  /// tensor maps are left for the caller to fill.
  llvm::SmallVector<uint64_t, 512> words;
  llvm::SmallVector<PendingMap, 16> maps;
  llvm::SmallVector<Buffer, 16> buffers;
  uint64_t workspaceBytes = 0;
  /// Callers may ask about workspace and kernels before they have addresses,
  /// and then overlap means nothing.
  bool hasRealAddresses = false;
  /// The addresses of the program's constants, if it is on a device.
  llvm::ArrayRef<uint64_t> constants;

  /// Checks the arguments and runs the program of a verified plan.
  llvm::Error run(const Plan &plan, llvm::ArrayRef<Argument> arguments,
                  ContextLimits limits, uint64_t workspace);

private:
  llvm::Error addLaunch(const Plan &plan, uint32_t index,
                        const int64_t *registers);
};

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_LIB_RUNTIME_EVALUATION_H
