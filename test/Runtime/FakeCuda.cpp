// Two pretend GPUs. cuda.h gives each function its symbol and its parameters.

#include "FakeCuda.h"

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>

FakeCuda fakeCuda;

static CUctx_st primary[] = {{0, 10}, {1, 11}};

static CUcontext current() {
  return fakeCuda.contextStack.empty() ? nullptr : fakeCuda.contextStack.back();
}

static CUresult inContext() {
  return current() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

template <typename T, typename Value>
static CUresult give(T *to, Value value) {
  *to = value;
  return CUDA_SUCCESS;
}

template <typename T>
static CUresult create(T *handle) {
  *handle = reinterpret_cast<T>(&fakeCuda);
  ++fakeCuda.liveObjects;
  return inContext();
}

static CUresult destroy() {
  return give(&fakeCuda.liveObjects, fakeCuda.liveObjects - 1);
}

static bool initialized = false;

CUresult cuInit(unsigned) { return give(&initialized, true); }
CUresult cuDriverGetVersion(int *version) {
  return give(version, fakeCuda.version);
}
CUresult cuGetErrorName(CUresult, const char **name) {
  return give(name, "CUDA_ERROR");
}
CUresult cuGetErrorString(CUresult, const char **text) {
  return give(text, "it failed");
}

CUresult cuDeviceGetCount(int *count) {
  return initialized ? give(count, 2) : CUDA_ERROR_NOT_INITIALIZED;
}
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return give(device, ordinal);
}
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, size, "Fake %d", device);
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return give(value, device ? 8 : 9);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return give(value, device ? 6 : 0);
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return give(value, 132);
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return give(value, 232448);
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return give(context, &primary[device]);
}
CUresult cuCtxGetCurrent(CUcontext *context) {
  return give(context, current());
}
CUresult cuCtxGetDevice(CUdevice *device) {
  return current() ? give(device, current()->device) : inContext();
}
CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  return give(id, context->id);
}
CUresult cuCtxGetDevResource(CUcontext context, CUdevResource *resource,
                             CUdevResourceType type) {
  if (type != CU_DEV_RESOURCE_TYPE_SM)
    return CUDA_ERROR_INVALID_VALUE;
  *resource = {};
  return give(&resource->sm.smCount, context->smCount);
}
CUresult cuCtxPushCurrent(CUcontext context) {
  fakeCuda.contextStack.push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext *context) {
  *context = current();
  fakeCuda.contextStack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  std::swap(*mode, fakeCuda.captureMode);
  return CUDA_SUCCESS;
}

// As with lazy loading, code is first looked at when a context needs it.
CUresult cuLibraryLoadData(CUlibrary *library, const void *code,
                           CUjit_option *options, void **values, unsigned count,
                           CUlibraryOption *, void **, unsigned) {
  auto *kernel = new CUkern_st;
  kernel->code = static_cast<const char *>(code);
  for (unsigned i = 0; i < count; ++i)
    kernel->options[options[i]] = values[i];
  ++fakeCuda.liveObjects;
  return give(library, reinterpret_cast<CUlibrary>(kernel));
}
CUresult cuLibraryUnload(CUlibrary library) {
  delete reinterpret_cast<CUkernel>(library);
  return destroy();
}
CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library,
                            const char *name) {
  *kernel = reinterpret_cast<CUkernel>(library);
  return give(&(*kernel)->name, name);
}
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
  if (fakeCuda.capturing &&
      fakeCuda.captureMode != CU_STREAM_CAPTURE_MODE_RELAXED)
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (kernel->code == "foreign cubin")
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (kernel->code == "newer ptx") {
    snprintf(static_cast<char *>(kernel->options.at(CU_JIT_ERROR_LOG_BUFFER)),
             reinterpret_cast<size_t>(
                 kernel->options.at(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)),
             "Unsupported .version");
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  }
  *function = reinterpret_cast<CUfunction>(kernel);
  return inContext();
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value,
                              CUkernel kernel, CUdevice device) {
  if (!current() || current()->device != device)
    return CUDA_ERROR_INVALID_DEVICE;
  return give(&kernel->attributes[attribute], value);
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
    const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  if (reinterpret_cast<size_t>(map) % alignof(CUtensorMap) ||
      interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
      promotion != CU_TENSOR_MAP_L2_PROMOTION_L2_128B ||
      fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
    return CUDA_ERROR_INVALID_VALUE;
  memset(map, 0x5a, sizeof *map);
  fakeCuda.maps.push_back({type,
                           address,
                           {extents, extents + rank},
                           {strides, strides + rank - 1},
                           {box, box + rank},
                           {steps, steps + rank},
                           swizzle});
  return inContext();
}

CUresult cuOccupancyMaxPotentialClusterSize(int *blocks, CUfunction function,
                                            const CUlaunchConfig *config) {
  auto &attributes = reinterpret_cast<CUkernel>(function)->attributes;
  if (int(config->sharedMemBytes) >
      attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES])
    return CUDA_ERROR_INVALID_VALUE;
  ++fakeCuda.clusterQueries;
  return current() ? give(blocks, current()->largestCluster) : inContext();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  if (!current() || extra)
    return CUDA_ERROR_INVALID_HANDLE;
  fakeCuda.streamWork[config->hStream] += 'l';
  fakeCuda.launches.push_back(
      {*config,
       {config->attrs, config->attrs + config->numAttrs},
       *reinterpret_cast<CUkernel>(function),
       current(),
       *static_cast<int *>(parameters[0])});
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return bytes ? give(address, std::bit_cast<CUdeviceptr>(malloc(bytes)))
               : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemFree(CUdeviceptr address) {
  free(std::bit_cast<void *>(address));
  return inContext();
}
CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *given) {
  CUmemPoolProps wanted = {};
  wanted.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  wanted.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  wanted.location.id = current()->device;
  if (memcmp(given, &wanted, sizeof wanted) != 0)
    return CUDA_ERROR_INVALID_VALUE;
  return give(pool, reinterpret_cast<CUmemoryPool>(&fakeCuda));
}
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute attribute,
                               void *) {
  return attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
             ? CUDA_SUCCESS
             : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t, CUmemoryPool,
                                 CUstream stream) {
  fakeCuda.streamWork[stream] += 'a';
  return give(address, 1 << 20);
}
CUresult cuMemFreeAsync(CUdeviceptr, CUstream stream) {
  fakeCuda.streamWork[stream] += 'r';
  return inContext();
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  memcpy(std::bit_cast<void *>(to), from, bytes);
  return inContext();
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  memcpy(to, std::bit_cast<void *>(from), bytes);
  return inContext();
}

CUresult cuStreamCreate(CUstream *stream, unsigned) { return create(stream); }
CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  if (fakeCuda.streamContexts.contains(stream))
    return give(context, fakeCuda.streamContexts[stream]);
  return current() ? give(context, current()) : inContext();
}
CUresult cuStreamDestroy(CUstream) { return destroy(); }
CUresult cuStreamSynchronize(CUstream) {
  ++fakeCuda.waits;
  return inContext();
}
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode mode) {
  return give(&fakeCuda.capturing, mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}
CUresult cuStreamEndCapture(CUstream, CUgraph *graph) {
  fakeCuda.capturing = false;
  return create(graph);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec *replay, CUgraph,
                                     unsigned long long) {
  return create(replay);
}
CUresult cuGraphLaunch(CUgraphExec, CUstream) {
  return give(&fakeCuda.replays, fakeCuda.replays + 1);
}
CUresult cuGraphExecDestroy(CUgraphExec) { return destroy(); }
CUresult cuGraphDestroy(CUgraph) { return destroy(); }
CUresult cuEventCreate(CUevent *event, unsigned) { return create(event); }
CUresult cuEventRecord(CUevent, CUstream) { return inContext(); }
CUresult cuEventDestroy(CUevent) { return destroy(); }

// cuda.h may rename this to a symbol that CUDA 12.0 lacks. Drivers export both.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent, CUevent) {
  return give(milliseconds, 2.0F);
}
