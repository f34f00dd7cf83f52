// From MLIR text to a bundle. Link KernelCAPICompiler.

#ifndef KERNEL_MLIR_C_COMPILER_H
#define KERNEL_MLIR_C_COMPILER_H

#include "kernel-mlir-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Compiles every public function of a module, as text or bytecode, for each of
/// the comma-separated targets. On failure, `kernelMlirLastError` has the
/// located diagnostics. Many threads may compile at once.
KernelMlirStatus kernelMlirCompile(const char *source, size_t size,
                                   const char *targets,
                                   KernelMlirBundle **bundle);

#ifdef __cplusplus
}
#endif

#endif // KERNEL_MLIR_C_COMPILER_H
