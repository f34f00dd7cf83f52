kernel_library(KernelPipeline
  SOURCES Pipeline.cpp
  LINK KernelTransforms MLIRLLVMIRTransforms MLIRTransforms)
