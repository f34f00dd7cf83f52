#include "kernel-mlir-c/Simulator.h"

#include "Handles.h"

#include "kernel-mlir/Simulator/Simulator.h"

using namespace mlir::kernel;

KernelMlirStatus kernelMlirDeviceOpenSimulator(const char *target,
                                               KernelMlirDevice **device) {
  REFUSE_NULL(target);
  REFUSE_NULL(device);
  auto driver = simulator::createSimulator({target});
  *device = driver ? new KernelMlirDevice{std::move(*driver)} : nullptr;
  return capi::report(driver.takeError(), KernelMlirInvalidArgument);
}
