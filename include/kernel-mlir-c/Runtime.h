// Loads bundles and launches them. It needs no MLIR and no CUDA toolkit: link
// KernelCAPIRuntime. Any thread may call any function. This API is only ever
// added to.

#ifndef KERNEL_MLIR_C_RUNTIME_H
#define KERNEL_MLIR_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Goes up by one with each addition.
#define KERNEL_MLIR_API_VERSION 2

/// The library's `KERNEL_MLIR_API_VERSION`.
uint32_t kernelMlirApiVersion(void);
/// The release, such as "0.1.0".
const char *kernelMlirVersion(void);

typedef enum KernelMlirStatus {
  KernelMlirSuccess = 0,
  /// The caller's mistake. Nothing was launched.
  KernelMlirInvalidArgument = 1,
  /// A bundle is unreadable, damaged or newer, or lacks a function or target.
  KernelMlirInvalidBundle = 2,
  /// There is no usable GPU, the driver failed, or the simulator found a fault.
  KernelMlirDeviceError = 3,
  KernelMlirCompileError = 4,
} KernelMlirStatus;

/// Why this thread's last failing call failed. It is valid until the next one.
const char *kernelMlirLastError(void);

typedef struct KernelMlirBundle KernelMlirBundle;
typedef struct KernelMlirDevice KernelMlirDevice;
typedef struct KernelMlirFunction KernelMlirFunction;

// Each Destroy function accepts null.

KernelMlirStatus kernelMlirBundleRead(const char *path,
                                      KernelMlirBundle **bundle);
KernelMlirStatus kernelMlirBundleParse(const void *bytes, size_t size,
                                       KernelMlirBundle **bundle);
KernelMlirStatus kernelMlirBundleWrite(const KernelMlirBundle *bundle,
                                       const char *path);
void kernelMlirBundleDestroy(KernelMlirBundle *bundle);

/// Joins the calling thread's context if it is on this GPU, and else the GPU's
/// primary context, which is the one that the CUDA runtime and PyTorch use.
KernelMlirStatus kernelMlirDeviceOpenCuda(int ordinal,
                                          KernelMlirDevice **device);
const char *kernelMlirDeviceName(const KernelMlirDevice *device);
void kernelMlirDeviceDestroy(KernelMlirDevice *device);

// Memory from `cudaMalloc` or a framework serves as well as these.

/// The address is aligned to 256 bytes.
KernelMlirStatus kernelMlirDeviceAllocate(KernelMlirDevice *device, size_t size,
                                          void **address);
void kernelMlirDeviceFree(KernelMlirDevice *device, void *address);
/// A copy waits for earlier work on the default stream, and then finishes.
KernelMlirStatus kernelMlirDeviceCopyIn(KernelMlirDevice *device, void *to,
                                        const void *from, size_t size);
KernelMlirStatus kernelMlirDeviceCopyOut(KernelMlirDevice *device, void *to,
                                         const void *from, size_t size);
KernelMlirStatus kernelMlirDeviceSynchronize(KernelMlirDevice *device,
                                             void *stream);

/// Loads every kernel of a function, for the newest of the bundle's targets
/// that the device runs. A null name stands for the bundle's only function. The
/// bundle and the device may be destroyed afterwards.
KernelMlirStatus kernelMlirFunctionLoad(const KernelMlirBundle *bundle,
                                        const char *name,
                                        KernelMlirDevice *device,
                                        KernelMlirFunction **function);
/// Its launches must have finished, and no CUDA graph may still hold one.
void kernelMlirFunctionDestroy(KernelMlirFunction *function);

size_t kernelMlirFunctionParameterCount(const KernelMlirFunction *function);
/// Null past the last parameter.
const char *kernelMlirFunctionParameterName(const KernelMlirFunction *function,
                                            size_t index);

typedef enum KernelMlirType {
  KernelMlirF16 = 0,
  KernelMlirBF16 = 1,
  KernelMlirF32 = 2,
  KernelMlirF64 = 3,
  KernelMlirE4M3 = 4,
  KernelMlirI8 = 5,
  KernelMlirI32 = 6,
  KernelMlirI64 = 7,
  /// Not a tensor, but the f32 in `scalar`.
  KernelMlirScalar = 255,
} KernelMlirType;

typedef struct KernelMlirArgument {
  /// A `KernelMlirType`.
  int32_t type;
  int32_t rank;
  /// On the device.
  void *data;
  const int64_t *extents;
  /// In elements.
  const int64_t *strides;
  float scalar;
} KernelMlirArgument;

/// Checks the arguments, and gives the bytes of workspace that they need.
KernelMlirStatus
kernelMlirFunctionWorkspaceSize(const KernelMlirFunction *function,
                                const KernelMlirArgument *arguments,
                                size_t count, size_t *size);

/// Checks the arguments and enqueues the launches on a `CUstream`, which may be
/// null or capturing. It does not synchronise or allocate device memory. The
/// workspace is aligned to 256 bytes, and may be null if none is needed.
KernelMlirStatus kernelMlirFunctionRun(KernelMlirFunction *function,
                                       const KernelMlirArgument *arguments,
                                       size_t count, void *workspace,
                                       size_t workspaceSize, void *stream);

#ifdef __cplusplus
}
#endif

#endif // KERNEL_MLIR_C_RUNTIME_H
