// What the runtime needs of a device. The CUDA driver and the PTX simulator
// implement it.

#ifndef KERNEL_MLIR_RUNTIME_DRIVER_H
#define KERNEL_MLIR_RUNTIME_DRIVER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace mlir::kernel::runtime {

/// A `CUstream`. Null is the default stream.
using Stream = void *;
using Dim3 = std::array<uint32_t, 3>;

struct DeviceInfo {
  std::string name;
  /// Compute capability times ten.
  int capability = 0;
  int smCount = 0;
  /// The most shared memory that one block can have.
  int sharedBytes = 0;
  /// As `cuDriverGetVersion` gives it: 13000 is CUDA 13.0. 0 with no GPU.
  int driverVersion = 0;
};

/// What a context has of its device. A green context has only a part.
struct ContextLimits {
  /// The largest cluster that CUDA promises on every whole GPU from sm_90 on.
  static constexpr int portableCluster = 8;

  int smCount = 1;
  /// In blocks: 1, 2, 4 or 8.
  int largestCluster = 1;

  /// Those of the whole device.
  static ContextLimits of(const DeviceInfo &device) {
    return {device.smCount, device.capability >= 90 ? portableCluster : 1};
  }
  bool operator==(const ContextLimits &) const = default;
};

/// The code of one kernel, and the launch settings that the code fixes.
struct KernelImage {
  /// The name of the `.entry`.
  std::string name;
  std::string ptx;
  /// Optional machine code. A driver that cannot use it takes the PTX.
  std::string cubin;
  Dim3 block = {1, 1, 1};
  Dim3 cluster = {1, 1, 1};
  /// Dynamic shared memory.
  uint32_t sharedBytes = 0;
};

/// A tiled TMA descriptor before encoding. Dimensions are outermost first,
/// which is the reverse of the order of a TMA instruction's coordinates. Reads
/// out of bounds give zero. Entries past the rank are zero.
struct TensorMapSpec {
  static constexpr unsigned maxRank = 5;

  uint64_t address = 0;
  std::array<uint64_t, maxRank> extents = {};
  /// In bytes, for all but the innermost dimension.
  std::array<uint64_t, maxRank - 1> strides = {};
  std::array<uint32_t, maxRank> box = {};
  uint32_t rank = 0;
  uint32_t elementBytes = 0;
  /// 0, 32, 64 or 128 bytes.
  uint32_t swizzle = 0;

  /// Checks the hardware's rules. Drivers are only given specs that pass.
  llvm::Error verify() const;
  bool operator==(const TensorMapSpec &) const = default;
};

/// An encoded descriptor, whose bytes mean something only to their driver.
struct alignas(64) TensorMap {
  std::array<unsigned char, 128> bytes;
};

/// Memory that a launch may touch: a tensor argument, or one workspace buffer.
struct MemoryRange {
  std::string name;
  /// Of the element at index zero. Strides may be zero or negative.
  uint64_t address = 0;
  uint32_t elementBytes = 1;
  llvm::SmallVector<int64_t, 4> extents;
  /// In elements.
  llvm::SmallVector<int64_t, 4> strides;
  bool writable = true;
  bool isWorkspace = false;
};

/// What a driver remembers from one launch of a call to the next.
class CallRecord {
public:
  virtual ~CallRecord() = default;
};

struct LaunchRequest {
  /// In blocks, and a multiple of the kernel's cluster. No extent is zero.
  Dim3 grid = {1, 1, 1};
  /// The kernel may start before the stream's previous one has finished.
  bool dependent = false;
  Stream stream = nullptr;
  /// Where each kernel parameter's bytes are, and how many: 4, 8 or 128.
  llvm::ArrayRef<void *> parameters;
  llvm::ArrayRef<uint32_t> parameterBytes;
  /// Filled only for a driver that `checksMemory()`. Ranges may overlap.
  llvm::ArrayRef<MemoryRange> memory;
  /// Where the driver may keep a record, which is empty at a call's first
  /// launch and goes after its last. Null if the launch is a call by itself.
  std::unique_ptr<CallRecord> *call = nullptr;
  bool endsCall = true;
};

/// A kernel that a driver has loaded. It must not outlive that driver.
class LoadedKernel {
public:
  virtual ~LoadedKernel() = default;
};

/// One device. Any thread may call any method.
class Driver {
public:
  virtual ~Driver() = default;

  virtual const DeviceInfo &device() const = 0;
  virtual bool checksMemory() const { return false; }

  virtual llvm::Expected<std::unique_ptr<LoadedKernel>>
  load(const KernelImage &image) = 0;
  virtual llvm::Error encodeTensorMap(const TensorMapSpec &spec,
                                      TensorMap &map) = 0;
  virtual llvm::Error launch(const LoadedKernel &kernel,
                             const LaunchRequest &request) = 0;

  // The rest serves constants, and tools that own their data. No call uses it.

  /// Aligned to 256 bytes. Zero bytes is allowed.
  virtual llvm::Expected<uint64_t> allocate(size_t bytes) = 0;
  virtual void deallocate(uint64_t address) = 0;
  /// Copies wait for earlier work on the default stream, and then finish.
  virtual llvm::Error copyToDevice(uint64_t to, const void *from,
                                   size_t bytes) = 0;
  virtual llvm::Error copyToHost(void *to, uint64_t from, size_t bytes) = 0;
  virtual llvm::Error synchronize(Stream stream) = 0;
  /// The device's seconds for what `enqueue` launches on the stream that it is
  /// given. `enqueue` is called once, and may only launch.
  virtual llvm::Expected<double>
  time(llvm::function_ref<llvm::Error(Stream)> enqueue) = 0;

  /// Those of the context in which this stream's launches run. Every call of a
  /// plan asks, so it must be quick.
  virtual ContextLimits limits(Stream) { return ContextLimits::of(device()); }

  /// Memory for the work that a stream is given from now until `deallocateOn`,
  /// aligned to 256 bytes. On a GPU neither waits, and a graph can capture
  /// both.
  virtual llvm::Expected<uint64_t> allocateOn(Stream, size_t bytes) {
    return allocate(bytes);
  }
  virtual llvm::Error deallocateOn(Stream stream, uint64_t address) {
    llvm::Error error = synchronize(stream);
    deallocate(address);
    return error;
  }
};

/// The driver of a GPU. It works in the context of whichever thread calls it,
/// if that is on this GPU. Otherwise it works in its home: the context that is
/// current now if that is on this GPU, and else the GPU's primary context.
/// It lives as long as the process. `libcuda` is opened on first use; the error
/// says why there is no GPU.
llvm::Expected<Driver &> getCudaDriver(int ordinal = 0);
/// The same, at home in the primary context, for a caller that keeps the driver
/// longer than the current context may live.
llvm::Expected<Driver &> getPrimaryCudaDriver(int ordinal = 0);
/// That of a stream's GPU. The default stream is the current context's, or
/// with no context the first GPU's.
llvm::Expected<Driver &> getCudaDriverOf(Stream stream);
/// The GPUs that this process sees. No context is created.
llvm::Expected<std::vector<DeviceInfo>> listCudaDevices();

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_RUNTIME_DRIVER_H
