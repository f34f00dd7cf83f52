kernel_library(KernelRegistration
  SOURCES Registration.cpp
  LINK
    KernelPipeline KernelToLinalg
    MLIRArithTransforms MLIRFuncInlinerExtension MLIRLinalgTransforms
    MLIRSCFTransforms MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms
    MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
    MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation)
