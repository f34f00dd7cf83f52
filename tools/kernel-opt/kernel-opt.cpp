#include "kernel-mlir/Registration.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  kernel::registerDialects(registry);
  kernel::registerPasses();
  registerCanonicalizer();
  registerCSE();
  registerLoopInvariantCodeMotion();
  registerSymbolDCE();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "kernel-mlir's optimiser\n", registry));
}
