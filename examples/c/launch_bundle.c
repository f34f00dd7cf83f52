// Loads a bundle and launches it, with no MLIR and no CUDA toolkit.
//
//   kernel-opt examples/activation.mlir --kernel-to-nvvm="target=sm_80"
//     --emit=bundle -o activation.bundle
//   launch-bundle activation.bundle

#include "kernel-mlir-c/Runtime.h"
#include "kernel-mlir-c/Simulator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { rows = 5, width = 768 };

static void check(KernelMlirStatus status) {
  if (status != KernelMlirSuccess) {
    fprintf(stderr, "error: %s\n", kernelMlirLastError());
    exit(1);
  }
}

// A bf16 is the upper half of a float.
static uint16_t toBF16(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 16;
}

static float fromBF16(uint16_t half) {
  uint32_t bits = (uint32_t)half << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s BUNDLE\n", argv[0]);
    return 2;
  }
  KernelMlirDevice *device;
  if (kernelMlirDeviceOpenCuda(0, &device) != KernelMlirSuccess) {
    fprintf(stderr, "using the simulator: %s\n", kernelMlirLastError());
    check(kernelMlirDeviceOpenSimulator("sm_90a", &device));
  }
  KernelMlirBundle *bundle;
  KernelMlirFunction *function;
  check(kernelMlirBundleRead(argv[1], &bundle));
  check(kernelMlirFunctionLoad(bundle, "silu_and_mul", device, &function));
  kernelMlirBundleDestroy(bundle);

  static uint16_t x[rows][2 * width], y[rows][width];
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < 2 * width; ++column)
      x[row][column] = toBF16(3 * sinf((float)(row * 7 + column)));
  void *input, *output, *workspace;
  check(kernelMlirDeviceAllocate(device, sizeof x, &input));
  check(kernelMlirDeviceAllocate(device, sizeof y, &output));
  check(kernelMlirDeviceCopyIn(device, input, x, sizeof x));

  // A function's results follow its arguments.
  const int64_t xExtents[] = {rows, 2 * width}, xStrides[] = {2 * width, 1};
  const int64_t yExtents[] = {rows, width}, yStrides[] = {width, 1};
  const KernelMlirArgument arguments[] = {
      {KernelMlirBF16, 2, input, xExtents, xStrides, 0},
      {KernelMlirBF16, 2, output, yExtents, yStrides, 0}};
  size_t size;
  check(kernelMlirFunctionWorkspaceSize(function, arguments, 2, &size));
  check(kernelMlirDeviceAllocate(device, size, &workspace));
  check(kernelMlirFunctionRun(function, arguments, 2, workspace, size, NULL));
  check(kernelMlirDeviceCopyOut(device, y, output, sizeof y));

  int wrong = 0;
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < width; ++column) {
      float gate = fromBF16(x[row][column]);
      float expected =
          gate / (1 + expf(-gate)) * fromBF16(x[row][width + column]);
      wrong += !(fabsf(fromBF16(y[row][column]) - expected) <=
                 fabsf(expected) / 128);
    }
  printf("%d of %d values are wrong on %s\n", wrong, rows * width,
         kernelMlirDeviceName(device));

  kernelMlirDeviceFree(device, input);
  kernelMlirDeviceFree(device, output);
  kernelMlirDeviceFree(device, workspace);
  kernelMlirFunctionDestroy(function);
  kernelMlirDeviceDestroy(device);
  return wrong != 0;
}
