// What the stand-in for libcuda has been told.

#ifndef KERNEL_MLIR_TEST_RUNTIME_FAKECUDA_H
#define KERNEL_MLIR_TEST_RUNTIME_FAKECUDA_H

#include <cuda.h>

#include <map>
#include <string>
#include <vector>

struct CUctx_st {
  CUdevice device;
  unsigned long long id;
  unsigned smCount = 132;
  int largestCluster = 8;
};

/// A library holds one kernel, so one struct serves as both.
struct CUkern_st {
  std::string code, name;
  std::map<CUjit_option, void *> options;
  std::map<CUfunction_attribute, int> attributes;
};

struct FakeCuda {
  struct Launch {
    CUlaunchConfig config;
    std::vector<CUlaunchAttribute> attributes;
    CUkern_st function;
    CUcontext context;
    int firstParameter;
  };
  struct Map {
    CUtensorMapDataType type;
    void *address;
    std::vector<cuuint64_t> extents, strides;
    std::vector<cuuint32_t> box, steps;
    CUtensorMapSwizzle swizzle;
  };

  int version = 13000;
  std::vector<CUcontext> contextStack;
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  bool capturing = false;
  /// Libraries, streams, events and graphs.
  int liveObjects = 0;
  int replays = 0;
  int clusterQueries = 0;
  int waits = 0;
  /// Each allocation, launch and release on a stream, as 'a', 'l' or 'r'.
  std::map<void *, std::string> streamWork;
  /// Any other stream is the current context's.
  std::map<void *, CUcontext> streamContexts;
  std::vector<Launch> launches;
  std::vector<Map> maps;
};

extern FakeCuda fakeCuda;

#endif // KERNEL_MLIR_TEST_RUNTIME_FAKECUDA_H
