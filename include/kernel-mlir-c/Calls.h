// What code from `--kernel-to-calls` calls. Link libKernelCalls.so or
// libkernel_mlir.so, or define these yourself on top of Runtime.h.

#ifndef KERNEL_MLIR_C_CALLS_H
#define KERNEL_MLIR_C_CALLS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Runs a bundle's one program on the default stream, and waits for it.
///
/// `handle` is a word that the caller keeps for this bundle, at first null.
/// `words` has the bits of each f32 scalar, and the address, extents and
/// strides of each tensor. With `simulate`, the addresses are the host's.
/// Returns 0, or prints why the call failed.
int64_t kernelMlirCall(void **handle, const char *bundle, int64_t bundleBytes,
                       const int64_t *words, int64_t simulate);

/// The same on a `CUstream`, which may be capturing, with no wait. The first
/// call loads every kernel. A workspace is allocated and freed in the stream's
/// order. The simulator has no streams, and finishes before it returns.
int64_t kernelMlirEnqueue(void **handle, const char *bundle,
                          int64_t bundleBytes, const int64_t *words,
                          int64_t simulate, void *stream);

#ifdef __cplusplus
}
#endif

#endif // KERNEL_MLIR_C_CALLS_H
