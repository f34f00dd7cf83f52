// A host's own `kernelMlirCall`, for three f16 matrices. It only says how much
// workspace the call would need.

#include "kernel-mlir-c/Calls.h"
#include "kernel-mlir-c/Simulator.h"

#include <stdio.h>

int64_t kernelMlirCall(void **handle, const char *bytes, int64_t size,
                       const int64_t *words, int64_t simulate) {
  KernelMlirArgument arguments[3];
  for (int i = 0; i < 3; ++i, words += 5)
    arguments[i] = (KernelMlirArgument){KernelMlirF16, 2, (void *)words[0],
                                        words + 1, words + 3};
  KernelMlirDevice *device;
  KernelMlirBundle *bundle;
  KernelMlirFunction *function;
  size_t workspace;
  if (kernelMlirDeviceOpenSimulator("sm_80", &device) ||
      kernelMlirBundleParse(bytes, size, &bundle) ||
      kernelMlirFunctionLoad(bundle, NULL, device, &function) ||
      kernelMlirFunctionWorkspaceSize(function, arguments, 3, &workspace))
    return puts(kernelMlirLastError()), 1;
  printf("%zu bytes of workspace\n", workspace);
  return 0;
}
