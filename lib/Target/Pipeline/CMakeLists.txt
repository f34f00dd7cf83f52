kernel_library(KernelPipeline
  SOURCES Pipeline.cpp
  LINK KernelFromLinalg KernelTileToNVVM KernelToTile
    KernelTransforms MLIRLLVMIRTransforms MLIRTransforms)
