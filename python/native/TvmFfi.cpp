// The functions of tvm-ffi that the binding calls, each found on first use. So
// a C program can load this library on a machine that has no tvm-ffi.

#include <tvm/ffi/c_api.h>
#include <tvm/ffi/extra/c_env_api.h>

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

/// Only tvm-ffi calls into the binding, so it has been loaded.
static void *find(const char *name) {
  void *library = dlopen("libtvm_ffi.so", RTLD_LAZY | RTLD_NOLOAD);
  if (void *function = dlsym(library ? library : RTLD_DEFAULT, name))
    return function;
  std::fprintf(stderr, "kernel-mlir: this process has no %s\n", name);
  std::abort();
}

#define FORWARD(name, ...)                                                     \
  static auto *const real = reinterpret_cast<decltype(&name)>(find(#name));    \
  return real(__VA_ARGS__)

const TVMFFIByteArray *TVMFFIBacktrace(const char *file, int line,
                                       const char *function, int crosses) {
  FORWARD(TVMFFIBacktrace, file, line, function, crosses);
}

TVMFFIStreamHandle TVMFFIEnvGetStream(int32_t type, int32_t device) {
  FORWARD(TVMFFIEnvGetStream, type, device);
}

void TVMFFIErrorSetRaised(TVMFFIObjectHandle error) {
  FORWARD(TVMFFIErrorSetRaised, error);
}

const TVMFFITypeInfo *TVMFFIGetTypeInfo(int32_t index) {
  FORWARD(TVMFFIGetTypeInfo, index);
}

int32_t TVMFFITypeGetOrAllocIndex(const TVMFFIByteArray *key, int32_t index,
                                  int32_t depth, int32_t childSlots,
                                  int32_t mayOverflow, int32_t parent) {
  FORWARD(TVMFFITypeGetOrAllocIndex, key, index, depth, childSlots, mayOverflow,
          parent);
}
