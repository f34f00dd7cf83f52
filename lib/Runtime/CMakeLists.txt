kernel_library(KernelRuntime NO_MLIR
  SOURCES Bundle.cpp CudaApi.cpp CudaDriver.cpp Driver.cpp Evaluation.cpp Executable.cpp
    Constants.cpp Extents.cpp Migration.cpp Overlap.cpp Plan.cpp PlanJSON.cpp Signature.cpp
  LINK KernelGpuTarget LLVMSupport ${CMAKE_DL_LIBS})
# It runs at every call.
target_compile_options(KernelRuntime PRIVATE $<$<NOT:$<BOOL:${KERNEL_SANITIZE}>>:-O2>)
