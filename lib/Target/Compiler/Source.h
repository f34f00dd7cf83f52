#ifndef KERNEL_MLIR_LIB_TARGET_COMPILER_SOURCE_H
#define KERNEL_MLIR_LIB_TARGET_COMPILER_SOURCE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir {
class OpPassManager;

namespace kernel {

/// A parsed module in a context of its own, which keeps its diagnostics. One
/// thread may use it at a time.
class Source {
public:
  Source();

  llvm::Error parse(StringRef text, StringRef name);
  llvm::Error runPasses(ModuleOp on,
                        function_ref<void(OpPassManager &)> addPasses,
                        bool verifies = true);
  /// The diagnostics since the last successful step, as an error.
  llvm::Error takeError();

  ModuleOp module() const { return *parsed; }
  const std::string &remarks() const { return earlier; }

private:
  MLIRContext context;
  llvm::SourceMgr files;
  std::string earlier, recent;
  llvm::raw_string_ostream stream{recent};
  SourceMgrDiagnosticHandler handler{files, &context, stream};
  OwningOpRef<ModuleOp> parsed;
};

} // namespace kernel
} // namespace mlir

#endif // KERNEL_MLIR_LIB_TARGET_COMPILER_SOURCE_H
