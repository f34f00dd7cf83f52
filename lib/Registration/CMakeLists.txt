kernel_library(KernelRegistration
  SOURCES Registration.cpp
  LINK
    KernelFromLinalg KernelPipeline KernelToCalls KernelToLinalg
    MLIRArithValueBoundsOpInterfaceImpl MLIRControlFlowTransforms
    MLIRArithTransforms MLIRLinalgTransforms
    MLIRSCFTransforms MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms
    MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
    MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation)
