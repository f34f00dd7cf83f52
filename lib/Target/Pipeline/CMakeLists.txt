kernel_library(KernelPipeline
  SOURCES Pipeline.cpp
  LINK KernelTileToNVVM KernelToTile
    KernelTransforms MLIRLLVMIRTransforms MLIRTransforms)
