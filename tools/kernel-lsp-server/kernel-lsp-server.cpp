#include "kernel-mlir/Tools.h"

int main(int argc, char **argv) {
  return mlir::kernel::kernelLspServerMain(argc, argv);
}
