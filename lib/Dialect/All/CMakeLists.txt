kernel_library(KernelDialects
  SOURCES Dialects.cpp
  LINK
    KernelTileDialect KernelTransforms
    MLIRArithTransforms MLIRArithValueBoundsOpInterfaceImpl
    MLIRControlFlowTransforms MLIRFuncInlinerExtension MLIRLinalgTransforms MLIRSCFTransforms
    MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms
    MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
    MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation)
