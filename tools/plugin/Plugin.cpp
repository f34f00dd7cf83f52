// Lets the stock mlir-opt load this project's dialects, passes and pipelines.

#include "kernel-mlir/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

using namespace mlir;

/// Both entry points may be used, and a pipeline can be registered only once.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, kernel::registerPasses);
}

extern "C" LLVM_ATTRIBUTE_WEAK DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "kernel-mlir", KERNEL_MLIR_VERSION,
          [](DialectRegistry *registry) {
            kernel::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "kernel-mlir", KERNEL_MLIR_VERSION,
          registerPassesOnce};
}
