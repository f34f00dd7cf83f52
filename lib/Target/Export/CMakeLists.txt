kernel_library(KernelExport
  SOURCES Assemble.cpp Backend.cpp Constants.cpp ExportImages.cpp ExportPlan.cpp
  LINK
    KernelDialect KernelGpuTarget KernelRuntime
    MLIRAffineUtils MLIRGPUDialect MLIRTargetLLVMIRExport ${KERNEL_LLVM_LIBS} LLVMLinker)
