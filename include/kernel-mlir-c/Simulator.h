// The PTX simulator as a device. It needs no MLIR: link KernelCAPISimulator.

#ifndef KERNEL_MLIR_C_SIMULATOR_H
#define KERNEL_MLIR_C_SIMULATOR_H

#include "kernel-mlir-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Stands in for a GPU such as "sm_90a". Its memory is the host's, and its
/// launches finish before they return.
KernelMlirStatus kernelMlirDeviceOpenSimulator(const char *target,
                                               KernelMlirDevice **device);

#ifdef __cplusplus
}
#endif

#endif // KERNEL_MLIR_C_SIMULATOR_H
