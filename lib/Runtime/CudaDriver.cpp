#include "kernel-mlir/Runtime/Driver.h"

#include "CudaApi.h"

#include "llvm/ADT/ScopeExit.h"

#include <map>
#include <mutex>

using namespace llvm;
using namespace mlir::kernel::runtime;
using cuda::Api;
using cuda::Handle;

#define TRY(call, action)                                                      \
  if (cuda::Result status = api.call)                                          \
  return api.failure(status, action)

namespace {

/// A GPU, and the context to use on it when the calling thread has none there.
struct Home {
  int device;
  Handle context;
};

/// Keeps the thread's context if it is on the GPU, and else makes the home
/// context current for a while. Each context, a green one too, has a default
/// stream of its own, so leaving the caller's would lose the order of its work.
/// If this fails, so does the call that needed it.
class ContextScope {
public:
  ContextScope(const Api &api, Home home) : api(api) {
    Handle current = nullptr;
    int device = 0;
    api.cuCtxGetCurrent(&current);
    bool onDevice =
        current == home.context ||
        (current && !api.cuCtxGetDevice(&device) && device == home.device);
    pushed = !onDevice && !api.cuCtxPushCurrent(home.context);
  }
  ContextScope(const ContextScope &) = delete;
  ~ContextScope() {
    if (Handle popped; pushed)
      api.cuCtxPopCurrent(&popped);
  }

private:
  const Api &api;
  bool pushed;
};

/// Lets this thread load or unload code while any thread captures a graph.
class RelaxedCaptureScope {
public:
  explicit RelaxedCaptureScope(const Api &api) : api(api) {
    api.cuThreadExchangeStreamCaptureMode(&mode);
  }
  RelaxedCaptureScope(const RelaxedCaptureScope &) = delete;
  ~RelaxedCaptureScope() { api.cuThreadExchangeStreamCaptureMode(&mode); }

private:
  const Api &api;
  cuda::CaptureMode mode = cuda::RelaxedCapture;
};

/// A `CUkernel` belongs to no context: it runs in that of its stream.
struct CudaKernel : LoadedKernel {
  CudaKernel(const Api &api, const KernelImage &image)
      : api(api), name(image.name), block(image.block), cluster(image.cluster),
        sharedBytes(image.sharedBytes) {}
  ~CudaKernel() override { unload(); }

  /// Loads `code`, and assembles it for the current context. CUDA would leave
  /// that to the first launch, which warming up is meant to spare.
  cuda::Result load(const std::string &code) {
    unload();
    cuda::Result result = api.cuLibraryLoadData(
        &library, code.c_str(), options.data(), values.data(), options.size(),
        nullptr, nullptr, 0);
    if (result) {
      library = nullptr;
      return result;
    }
    result = api.cuLibraryGetKernel(&handle, library, name.c_str());
    Handle function = nullptr;
    return result ? result : api.cuKernelGetFunction(&function, handle);
  }

  void unload() {
    RelaxedCaptureScope relaxed(api);
    if (library)
      api.cuLibraryUnload(std::exchange(library, nullptr));
  }

  uint32_t clusterSize() const { return cluster[0] * cluster[1] * cluster[2]; }

  const Api &api;
  Handle library = nullptr, handle = nullptr;
  std::string name;
  Dim3 block, cluster;
  uint32_t sharedBytes;

  // These live as long as the library, which may be assembled again for another
  // context. The driver takes a size in place of a pointer.
  std::array<char, 4096> log = {};
  std::array<cuda::JitOption, 2> options = {cuda::ErrorLog,
                                            cuda::ErrorLogBytes};
  std::array<void *, 2> values = {log.data(), bit_cast<void *>(log.size() - 1)};
};

class CudaDriver : public Driver {
public:
  CudaDriver(const Api &api, Home home, DeviceInfo info)
      : api(api), home(home), info(std::move(info)) {}

  const DeviceInfo &device() const override { return info; }

  Expected<std::unique_ptr<LoadedKernel>>
  load(const KernelImage &image) override {
    ContextScope scope(api, home);
    RelaxedCaptureScope relaxed(api);
    auto kernel = std::make_unique<CudaKernel>(api, image);
    if (Error error = loadCode(image, *kernel))
      return error;
    TRY(cuKernelSetAttribute(cuda::DynamicSharedBytes, int(image.sharedBytes),
                             kernel->handle, home.device),
        "give '" + image.name + "' " + Twine(image.sharedBytes) +
            " bytes of shared memory");
    if (kernel->clusterSize() > 8)
      TRY(cuKernelSetAttribute(cuda::NonPortableCluster, 1, kernel->handle,
                               home.device),
          "give '" + image.name + "' a cluster of more than 8 blocks");
    return kernel;
  }

  Error encodeTensorMap(const TensorMapSpec &spec, TensorMap &map) override {
    // CUDA lists dimensions innermost first, and omits the innermost stride.
    std::array<uint64_t, TensorMapSpec::maxRank> extents = {}, strides = {};
    std::array<uint32_t, TensorMapSpec::maxRank> box = {}, steps = {};
    std::reverse_copy(spec.extents.begin(), spec.extents.begin() + spec.rank,
                      extents.begin());
    std::reverse_copy(spec.strides.begin(),
                      spec.strides.begin() + spec.rank - 1, strides.begin());
    std::reverse_copy(spec.box.begin(), spec.box.begin() + spec.rank,
                      box.begin());
    steps.fill(1);
    static constexpr cuda::TensorMapType types[] = {cuda::UInt8, cuda::UInt16,
                                                    cuda::UInt32, cuda::UInt64};
    auto swizzle = cuda::Swizzle(bit_width(spec.swizzle / 32));

    // CUDA 13 declares the descriptor with twice the alignment that 12 does.
    alignas(128) TensorMap encoded;
    ContextScope scope(api, home);
    TRY(cuTensorMapEncodeTiled(&encoded, types[countr_zero(spec.elementBytes)],
                               spec.rank, spec.address, extents.data(),
                               strides.data(), box.data(), steps.data(),
                               cuda::noInterleave, swizzle,
                               cuda::promoteToL2By128, cuda::fillWithZero),
        "encode a tensor map");
    map = encoded;
    return Error::success();
  }

  Error launch(const LoadedKernel &loaded,
               const LaunchRequest &request) override {
    const auto &kernel = static_cast<const CudaKernel &>(loaded);
    std::array<cuda::LaunchAttribute, 2> attributes;
    uint32_t count = 0;
    if (kernel.clusterSize() > 1)
      attributes[count++] = {
          cuda::LaunchAttribute::ClusterExtents,
          {kernel.cluster[0], kernel.cluster[1], kernel.cluster[2]}};
    if (request.dependent)
      attributes[count++] = {cuda::LaunchAttribute::ProgrammaticSerialization,
                             {1}};
    cuda::LaunchConfig config{request.grid,       kernel.block,
                              kernel.sharedBytes, request.stream,
                              attributes.data(),  count};
    ContextScope scope(api, home);
    TRY(cuLaunchKernelEx(&config, kernel.handle, request.parameters.data(),
                         nullptr),
        "launch '" + kernel.name + "'");
    return Error::success();
  }

  Expected<uint64_t> allocate(size_t bytes) override {
    ContextScope scope(api, home);
    uint64_t address = 0;
    TRY(cuMemAlloc(&address, std::max<size_t>(bytes, 1)),
        "allocate " + Twine(bytes) + " bytes");
    return address;
  }

  void deallocate(uint64_t address) override {
    ContextScope scope(api, home);
    api.cuMemFree(address);
  }

  Error copyToDevice(uint64_t to, const void *from, size_t bytes) override {
    ContextScope scope(api, home);
    if (bytes)
      TRY(cuMemcpyHtoD(to, from, bytes), "copy to the GPU");
    // A copy from pageable memory may return once it is staged.
    return synchronize(nullptr);
  }

  Error copyToHost(void *to, uint64_t from, size_t bytes) override {
    ContextScope scope(api, home);
    if (bytes)
      TRY(cuMemcpyDtoH(to, from, bytes), "copy from the GPU");
    return Error::success();
  }

  Error synchronize(Stream stream) override {
    ContextScope scope(api, home);
    return api.check(api.cuStreamSynchronize(stream), "finish the GPU's work");
  }

  /// Replays a graph, which leaves the host's cost of launching out.
  Expected<double> time(function_ref<Error(Stream)> enqueue) override {
    ContextScope scope(api, home);
    Handle stream = nullptr, graph = nullptr, replay = nullptr, start = nullptr,
           stop = nullptr;
    scope_exit destroy([&] {
      for (auto [handle, release] : {std::pair{start, api.cuEventDestroy},
                                     {stop, api.cuEventDestroy},
                                     {replay, api.cuGraphExecDestroy},
                                     {graph, api.cuGraphDestroy},
                                     {stream, api.cuStreamDestroy}})
        if (handle)
          release(handle);
    });
    TRY(cuStreamCreate(&stream, 0), "create a stream");
    TRY(cuEventCreate(&start, 0), "create an event");
    TRY(cuEventCreate(&stop, 0), "create an event");
    TRY(cuStreamBeginCapture(stream, cuda::ThreadLocalCapture),
        "capture a graph");
    Error error = enqueue(stream);
    cuda::Result captured = api.cuStreamEndCapture(stream, &graph);
    if (error)
      return error;
    if (captured)
      return api.failure(captured, "capture a graph");
    TRY(cuGraphInstantiateWithFlags(&replay, graph, 0), "instantiate a graph");
    // The first replay uploads the graph, and keeps the GPU busy meanwhile.
    TRY(cuGraphLaunch(replay, stream), "replay a graph");
    TRY(cuEventRecord(start, stream), "record an event");
    TRY(cuGraphLaunch(replay, stream), "replay a graph");
    TRY(cuEventRecord(stop, stream), "record an event");
    TRY(cuStreamSynchronize(stream), "finish the GPU's work");
    float milliseconds = 0;
    TRY(cuEventElapsedTime(&milliseconds, start, stop), "read a timer");
    return milliseconds / 1e3;
  }

  /// A stream that cannot be asked counts as the whole device's. Its launch
  /// will say what is wrong with it.
  ContextLimits limits(Stream stream) override {
    ContextScope scope(api, home);
    Handle context = nullptr;
    unsigned long long id = 0;
    if (api.cuStreamGetCtx(stream, &context) || api.cuCtxGetId(context, &id))
      return ContextLimits::of(info);
    std::lock_guard lock(limitsMutex);
    auto [known, isNew] = knownLimits.try_emplace({context, id});
    if (isNew)
      known->second = queryLimits(context);
    return known->second;
  }

  Expected<uint64_t> allocateOn(Stream stream, size_t bytes) override {
    ContextScope scope(api, home);
    // Another stream's capture would otherwise forbid this.
    RelaxedCaptureScope relaxed(api);
    if (Error error = createPool())
      return error;
    uint64_t address = 0;
    TRY(cuMemAllocFromPoolAsync(&address, std::max<size_t>(bytes, 1), pool,
                                stream),
        "allocate a workspace of " + Twine(bytes) + " bytes");
    return address;
  }

  Error deallocateOn(Stream stream, uint64_t address) override {
    ContextScope scope(api, home);
    RelaxedCaptureScope relaxed(api);
    return api.check(api.cuMemFreeAsync(address, stream), "free a workspace");
  }

private:
  /// The device's default pool gives its memory back whenever the host waits,
  /// and its settings are the host's to choose.
  Error createPool() {
    std::lock_guard lock(poolMutex);
    if (pool)
      return Error::success();
    if (!api.hasPools)
      return createStringError("libcuda has no stream-ordered allocator");
    cuda::PoolProperties properties{.device = home.device};
    Handle created = nullptr;
    TRY(cuMemPoolCreate(&created, &properties), "create a pool of workspaces");
    pool = created;
    uint64_t keptBytes = UINT64_MAX;
    TRY(cuMemPoolSetAttribute(pool, cuda::poolReleaseThreshold, &keptBytes),
        "set up a pool of workspaces");
    return Error::success();
  }

  ContextLimits queryLimits(Handle context) {
    RelaxedCaptureScope relaxed(api);
    ContextLimits limits = ContextLimits::of(info);
    if (cuda::SmResource resource = {};
        api.cuCtxGetDevResource &&
        !api.cuCtxGetDevResource(context, &resource, cuda::SmResource::type) &&
        resource.smCount)
      limits.smCount = int(resource.smCount);

    // Asking means assembling a kernel. Only a part of a GPU can lack the
    // portable size: a green context, or a small MIG instance.
    constexpr int smallDevice = 64;
    bool isWhole = limits.smCount == info.smCount && info.smCount > smallDevice;
    if (limits.largestCluster > 1 && !isWhole &&
        !api.cuCtxPushCurrent(context)) {
      if (std::optional<int> blocks = queryLargestCluster())
        limits.largestCluster = int(
            bit_floor(unsigned(std::clamp(*blocks, 1, limits.largestCluster))));
      api.cuCtxPopCurrent(&context);
    }
    return limits;
  }

  /// In the current context, for blocks that each fill an SM's shared memory.
  std::optional<int> queryLargestCluster() {
    KernelImage image;
    image.name = "cluster_probe";
    image.ptx = ".version 7.8\n.target sm_90\n.address_size 64\n"
                ".visible .entry cluster_probe() { ret; }\n";
    image.sharedBytes = info.sharedBytes;
    if (!clusterProbe && errorToBool(load(image).moveInto(clusterProbe)))
      return std::nullopt;
    cuda::LaunchConfig config{{ContextLimits::portableCluster, 1, 1},
                              {128, 1, 1},
                              image.sharedBytes,
                              nullptr,
                              nullptr,
                              0};
    Handle function = nullptr;
    int blocks = 0;
    if (api.cuKernelGetFunction(
            &function, static_cast<CudaKernel &>(*clusterProbe).handle) ||
        api.cuOccupancyMaxPotentialClusterSize(&blocks, function, &config))
      return std::nullopt;
    return blocks;
  }

  Error loadCode(const KernelImage &image, CudaKernel &kernel) {
    // Machine code suits one generation only; the PTX serves the later ones.
    cuda::Result result =
        kernel.load(image.cubin.empty() ? image.ptx : image.cubin);
    if (result && !image.cubin.empty() && !image.ptx.empty())
      result = kernel.load(image.ptx);
    if (result == cuda::success)
      return Error::success();
    std::string message =
        toString(api.failure(result, "load kernel '" + image.name + "'"));
    if (result == cuda::unsupportedPtxVersion)
      message += "; the NVIDIA driver, for CUDA " +
                 cuda::spellVersion(api.version) + ", is too old for this code";
    return createStringError(
        StringRef(message + "\n" + kernel.log.data()).trim());
  }

  const Api &api;
  Home home;
  DeviceInfo info;

  std::mutex poolMutex;
  Handle pool = nullptr;

  std::mutex limitsMutex;
  /// By a context's handle and its id, since a handle may be used again.
  std::map<std::pair<Handle, unsigned long long>, ContextLimits> knownLimits;
  /// It stays loaded, since unloading may wait for the GPU.
  std::unique_ptr<LoadedKernel> clusterProbe;
};

} // namespace

static Expected<DeviceInfo> describeDevice(const Api &api, int device) {
  DeviceInfo info;
  std::array<char, 256> name = {};
  TRY(cuDeviceGetName(name.data(), name.size() - 1, device), "query the GPU");
  int major = 0, minor = 0;
  for (auto [value, attribute] : {std::pair{&major, cuda::CapabilityMajor},
                                  {&minor, cuda::CapabilityMinor},
                                  {&info.smCount, cuda::MultiprocessorCount},
                                  {&info.sharedBytes, cuda::OptInSharedBytes}})
    TRY(cuDeviceGetAttribute(value, attribute, device), "query the GPU");
  info.name = name.data();
  info.capability = major * 10 + minor;
  info.driverVersion = api.version;
  return info;
}

Expected<std::vector<DeviceInfo>> mlir::kernel::runtime::listCudaDevices() {
  Expected<const Api &> opened = Api::get();
  if (!opened)
    return opened.takeError();
  const Api &api = *opened;
  int count = 0, device = 0;
  TRY(cuDeviceGetCount(&count), "count the GPUs");
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    TRY(cuDeviceGet(&device, ordinal), "find GPU " + Twine(ordinal));
    Expected<DeviceInfo> info = describeDevice(api, device);
    if (!info)
      return info.takeError();
    devices.push_back(std::move(*info));
  }
  return devices;
}

static Expected<Driver &> findDriver(int ordinal, bool primary) {
  Expected<const Api &> opened = Api::get();
  if (!opened)
    return opened.takeError();
  const Api &api = *opened;
  int count = 0, device = 0;
  TRY(cuDeviceGetCount(&count), "count the GPUs");
  if (ordinal < 0 || ordinal >= count)
    return createStringError("there is no GPU " + Twine(ordinal) +
                             "; this process sees " + Twine(count));
  TRY(cuDeviceGet(&device, ordinal), "find GPU " + Twine(ordinal));

  Handle context = nullptr;
  int currentDevice = 0;
  TRY(cuCtxGetCurrent(&context), "find the current context");
  if (primary || !context || api.cuCtxGetDevice(&currentDevice) ||
      currentDevice != device)
    TRY(cuDevicePrimaryCtxRetain(&context, device),
        "open GPU " + Twine(ordinal));
  // A destroyed context's address may be used again, but its id never is.
  unsigned long long id = 0;
  TRY(cuCtxGetId(context, &id), "identify a context");

  // Never destroyed: libcuda may shut down before static destructors run.
  static auto &drivers = *new std::map<unsigned long long, CudaDriver>;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (auto known = drivers.find(id); known != drivers.end())
    return known->second;
  Expected<DeviceInfo> info = describeDevice(api, device);
  if (!info)
    return info.takeError();
  return drivers.try_emplace(id, api, Home{device, context}, std::move(*info))
      .first->second;
}

Expected<Driver &> mlir::kernel::runtime::getCudaDriver(int ordinal) {
  return findDriver(ordinal, /*primary=*/false);
}

Expected<Driver &> mlir::kernel::runtime::getPrimaryCudaDriver(int ordinal) {
  return findDriver(ordinal, /*primary=*/true);
}

Expected<Driver &> mlir::kernel::runtime::getCudaDriverOf(Stream stream) {
  Expected<const Api &> opened = Api::get();
  if (!opened)
    return opened.takeError();
  const Api &api = *opened;
  Handle context = nullptr;
  if (cuda::Result status = api.cuStreamGetCtx(stream, &context)) {
    if (stream)
      return api.failure(status, "find the stream's context");
    return getCudaDriver();
  }
  TRY(cuCtxPushCurrent(context), "enter the stream's context");
  scope_exit leave([&] { api.cuCtxPopCurrent(&context); });
  int wanted = 0, device = 0;
  TRY(cuCtxGetDevice(&wanted), "find the stream's GPU");
  for (int ordinal = 0;; ++ordinal) {
    TRY(cuDeviceGet(&device, ordinal), "find the stream's GPU");
    if (device == wanted)
      return getCudaDriver(ordinal);
  }
}
