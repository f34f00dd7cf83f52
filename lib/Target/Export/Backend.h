// LLVM's optimiser and code generator, made safe to call from a library.

#ifndef KERNEL_MLIR_LIB_TARGET_EXPORT_BACKEND_H
#define KERNEL_MLIR_LIB_TARGET_EXPORT_BACKEND_H

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::kernel {

struct GpuTarget;

/// A module with a context of its own, so that any thread may compile it.
struct LLVMUnit {
  std::unique_ptr<llvm::LLVMContext> context =
      std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module;
};

/// Optimises at O3, and gives assembly or an object file. What LLVM regards as
/// a fatal error is returned as an ordinary one.
llvm::Expected<std::string>
generateCode(LLVMUnit unit, llvm::TargetMachine &machine, bool asObject);

llvm::Expected<std::string> generatePTX(LLVMUnit unit, const GpuTarget &target);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_EXPORT_BACKEND_H
