// The part of the CUDA driver's ABI that we use, so that building needs no CUDA
// toolkit. The tests call through it into a library built against cuda.h.

#ifndef KERNEL_MLIR_LIB_RUNTIME_CUDAAPI_H
#define KERNEL_MLIR_LIB_RUNTIME_CUDAAPI_H

#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>

namespace mlir::kernel::runtime::cuda {

using Result = int;
/// A context, library, kernel, stream, event or graph.
using Handle = void *;

constexpr Result success = 0, unsupportedPtxVersion = 222;
/// CUDA 12.0 brought tensor maps, and kernels that belong to no context.
constexpr int oldestDriver = 12000;

enum DeviceAttribute : int {
  MultiprocessorCount = 16,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  OptInSharedBytes = 97,
};
enum FunctionAttribute : int {
  DynamicSharedBytes = 8,
  NonPortableCluster = 14
};
enum JitOption : int { ErrorLog = 5, ErrorLogBytes = 6 };
enum CaptureMode : int { ThreadLocalCapture = 1, RelaxedCapture = 2 };
enum TensorMapType : int { UInt8 = 0, UInt16 = 1, UInt32 = 2, UInt64 = 4 };
enum Swizzle : int { NoSwizzle, Swizzle32, Swizzle64, Swizzle128 };
constexpr int noInterleave = 0, promoteToL2By128 = 2, fillWithZero = 0;

struct LaunchAttribute {
  enum : int { ClusterExtents = 4, ProgrammaticSerialization = 6 } id;
  alignas(8) std::array<uint32_t, 16> value;
};

struct LaunchConfig {
  std::array<uint32_t, 3> grid, block;
  uint32_t sharedBytes;
  Handle stream;
  LaunchAttribute *attributes;
  uint32_t attributeCount;
};

/// `CUdevResource`, of the one type that we ask for.
struct SmResource {
  static constexpr int type = 1;
  alignas(8) std::array<unsigned char, 96> header;
  unsigned smCount;
  /// The struct has 144 bytes in CUDA 12.4. The rest is room for it to grow.
  std::array<unsigned char, 412> rest;
};

/// `CUmemPoolProps`, for memory on one device.
struct PoolProperties {
  int pinned = 1, handleTypes = 0, onDevice = 1, device = 0;
  alignas(8) std::array<unsigned char, 72> rest = {};
};
constexpr int poolReleaseThreshold = 4;

// X(name, the exported symbol's suffix, parameters...)
#define KERNEL_MLIR_CUDA_FUNCTIONS(X)                                          \
  X(cuInit, "", unsigned)                                                      \
  X(cuGetErrorName, "", Result, const char **)                                 \
  X(cuGetErrorString, "", Result, const char **)                               \
  X(cuDeviceGetCount, "", int *)                                               \
  X(cuDeviceGet, "", int *, int)                                               \
  X(cuDeviceGetName, "", char *, int, int)                                     \
  X(cuDeviceGetAttribute, "", int *, DeviceAttribute, int)                     \
  X(cuDevicePrimaryCtxRetain, "", Handle *, int)                               \
  X(cuCtxGetCurrent, "", Handle *)                                             \
  X(cuCtxGetDevice, "", int *)                                                 \
  X(cuCtxGetId, "", Handle, unsigned long long *)                              \
  X(cuCtxPushCurrent, "_v2", Handle)                                           \
  X(cuCtxPopCurrent, "_v2", Handle *)                                          \
  X(cuThreadExchangeStreamCaptureMode, "", CaptureMode *)                      \
  X(cuLibraryLoadData, "", Handle *, const void *, JitOption *, void **,       \
    unsigned, int *, void **, unsigned)                                        \
  X(cuLibraryUnload, "", Handle)                                               \
  X(cuLibraryGetKernel, "", Handle *, Handle, const char *)                    \
  X(cuKernelGetFunction, "", Handle *, Handle)                                 \
  X(cuKernelSetAttribute, "", FunctionAttribute, int, Handle, int)             \
  X(cuTensorMapEncodeTiled, "", void *, TensorMapType, uint32_t, uint64_t,     \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    int, Swizzle, int, int)                                                    \
  X(cuOccupancyMaxPotentialClusterSize, "", int *, Handle,                     \
    const LaunchConfig *)                                                      \
  X(cuLaunchKernelEx, "", const LaunchConfig *, Handle, void *const *,         \
    void **)                                                                   \
  X(cuMemAlloc, "_v2", uint64_t *, size_t)                                     \
  X(cuMemFree, "_v2", uint64_t)                                                \
  X(cuMemcpyHtoD, "_v2", uint64_t, const void *, size_t)                       \
  X(cuMemcpyDtoH, "_v2", void *, uint64_t, size_t)                             \
  X(cuStreamCreate, "", Handle *, unsigned)                                    \
  X(cuStreamGetCtx, "", Handle, Handle *)                                      \
  X(cuStreamDestroy, "_v2", Handle)                                            \
  X(cuStreamSynchronize, "", Handle)                                           \
  X(cuStreamBeginCapture, "_v2", Handle, CaptureMode)                          \
  X(cuStreamEndCapture, "", Handle, Handle *)                                  \
  X(cuGraphInstantiateWithFlags, "", Handle *, Handle, unsigned long long)     \
  X(cuGraphLaunch, "", Handle, Handle)                                         \
  X(cuGraphExecDestroy, "", Handle)                                            \
  X(cuGraphDestroy, "", Handle)                                                \
  X(cuEventCreate, "", Handle *, unsigned)                                     \
  X(cuEventRecord, "", Handle, Handle)                                         \
  X(cuEventElapsedTime, "", float *, Handle, Handle)                           \
  X(cuEventDestroy, "_v2", Handle)

struct Api {
#define DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  KERNEL_MLIR_CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
  /// Null before CUDA 12.4, which brought green contexts.
  Result (*cuCtxGetDevResource)(Handle, SmResource *, int) = nullptr;
  /// Only calls that bring no workspace need these.
  Result (*cuMemPoolCreate)(Handle *, const PoolProperties *) = nullptr;
  Result (*cuMemPoolSetAttribute)(Handle, int, void *) = nullptr;
  Result (*cuMemAllocFromPoolAsync)(uint64_t *, size_t, Handle,
                                    Handle) = nullptr;
  Result (*cuMemFreeAsync)(uint64_t, Handle) = nullptr;
  bool hasPools = false;
  int version = 0;

  /// Opens and initialises `libcuda`, once.
  static llvm::Expected<const Api &> get();

  llvm::Error check(Result result, const llvm::Twine &action) const {
    return result == success ? llvm::Error::success() : failure(result, action);
  }
  llvm::Error failure(Result result, const llvm::Twine &action) const;
};

/// 12040 is "12.4".
std::string spellVersion(int version);

} // namespace mlir::kernel::runtime::cuda

#endif // KERNEL_MLIR_LIB_RUNTIME_CUDAAPI_H
