// MLIR's language server, with the dialects that kernel-opt reads.

#include "kernel-mlir/Dialect/Kernel/TransformOps/TransformOps.h"
#include "kernel-mlir/Registration.h"
#include "kernel-mlir/Tools.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"

int mlir::kernel::kernelLspServerMain(int argc, char **argv) {
  // So far the only flags are those of the libraries.
  llvm::cl::HideUnrelatedOptions(ArrayRef<const llvm::cl::OptionCategory *>());
  DialectRegistry registry;
  registerDialects(registry);
  registerTransformOps(registry);
  return failed(MlirLspServerMain(argc, argv, registry));
}
