// The tools under C names, for the wheel's launchers. No header offers these.

#include "kernel-mlir/Tools.h"

using namespace mlir::kernel;

extern "C" int kernelMlirOptMain(int argc, char **argv) {
  return kernelOptMain(argc, argv);
}

extern "C" int kernelMlirRunMain(int argc, char **argv) {
  return kernelRunMain(argc, argv);
}

extern "C" int kernelMlirLspServerMain(int argc, char **argv) {
  return kernelLspServerMain(argc, argv);
}
