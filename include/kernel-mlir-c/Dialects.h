// Registration for hosts that use MLIR's C API. Link KernelCAPIDialects.

#ifndef KERNEL_MLIR_C_DIALECTS_H
#define KERNEL_MLIR_C_DIALECTS_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Kernel, kernel);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Plan, plan);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/// Our dialects, the upstream ones that they mix with, and the interfaces that
/// our pipelines need.
void kernelMlirRegisterDialects(MlirDialectRegistry registry);
/// Makes our passes and pipelines available by name.
void kernelMlirRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // KERNEL_MLIR_C_DIALECTS_H
