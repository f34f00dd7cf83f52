// Compiles MLIR text or bytecode to a bundle, as a host on any version of MLIR
// would. It links libkernel_mlir.so alone.
//
//   compile-module examples/activation.mlir sm_80,sm_90a activation.bundle

#include "kernel-mlir-c/Compiler.h"

#include <stdio.h>
#include <stdlib.h>

static char *readFile(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  long length = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
  char *bytes = length < 0 ? NULL : malloc(length + 1);
  if (!bytes || fseek(file, 0, SEEK_SET) ||
      fread(bytes, 1, length, file) != (size_t)length) {
    perror(path);
    exit(1);
  }
  fclose(file);
  *size = length;
  return bytes;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s MODULE TARGETS BUNDLE\n", argv[0]);
    return 2;
  }
  size_t size;
  char *source = readFile(argv[1], &size);
  KernelMlirBundle *bundle;
  KernelMlirStatus status = kernelMlirCompile(source, size, argv[2], &bundle);
  if (status == KernelMlirSuccess)
    status = kernelMlirBundleWrite(bundle, argv[3]);
  if (status != KernelMlirSuccess)
    fprintf(stderr, "%s\n", kernelMlirLastError());
  kernelMlirBundleDestroy(bundle);
  free(source);
  return status != KernelMlirSuccess;
}
