#include "CudaApi.h"

#include <dlfcn.h>

using namespace llvm;

namespace mlir::kernel::runtime::cuda {

std::string spellVersion(int version) {
  return std::to_string(version / 1000) + "." +
         std::to_string(version % 1000 / 10);
}

Error Api::failure(Result result, const Twine &action) const {
  const char *name = nullptr, *text = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &text);
  return createStringError("cannot " + action + ": " +
                           (text ? text : "unknown error") + " (" +
                           (name ? Twine(name) : Twine(result)) + ")");
}

static Error open(Api &api) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return createStringError(
        Twine("there is no NVIDIA driver: libcuda cannot be opened (") +
        dlerror() + ")");
  auto bind = [&]<typename T>(T &function, const char *symbol) {
    function = reinterpret_cast<T>(dlsym(library, symbol));
    return function != nullptr;
  };

  Result (*getVersion)(int *) = nullptr;
  if (!bind(getVersion, "cuDriverGetVersion") || getVersion(&api.version))
    return createStringError(
        "libcuda gives no version: it is a stub, not the NVIDIA driver");
  if (api.version < oldestDriver)
    return createStringError("the NVIDIA driver is too old: it supports CUDA " +
                             spellVersion(api.version) +
                             ", and kernel-mlir needs " +
                             spellVersion(oldestDriver) + " or later");
#define BIND(name, suffix, ...)                                                \
  if (!bind(api.name, #name suffix))                                           \
    return createStringError("libcuda has no " #name suffix);
  KERNEL_MLIR_CUDA_FUNCTIONS(BIND)
#undef BIND
  bind(api.cuCtxGetDevResource, "cuCtxGetDevResource");
  api.hasPools = bind(api.cuMemPoolCreate, "cuMemPoolCreate") &&
                 bind(api.cuMemPoolSetAttribute, "cuMemPoolSetAttribute") &&
                 bind(api.cuMemAllocFromPoolAsync, "cuMemAllocFromPoolAsync") &&
                 bind(api.cuMemFreeAsync, "cuMemFreeAsync");
  return api.check(api.cuInit(0), "initialise the NVIDIA driver");
}

Expected<const Api &> Api::get() {
  static Api api;
  static const std::string problem = toString(open(api));
  if (!problem.empty())
    return createStringError(problem);
  return api;
}

} // namespace mlir::kernel::runtime::cuda
