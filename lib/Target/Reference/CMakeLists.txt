llvm_map_components_to_libnames(host_libraries
  ${LLVM_NATIVE_ARCH}CodeGen ${LLVM_NATIVE_ARCH}Desc ${LLVM_NATIVE_ARCH}Info OrcJIT)

kernel_library(KernelReference
  SOURCES LowerToHost.cpp Reference.cpp
  LINK
    KernelCompiler KernelToLinalg
    MLIRAffineToStandard MLIRArithToLLVM MLIRArithTransforms MLIRControlFlowToLLVM
    MLIRFuncToLLVM MLIRLinalgTransforms MLIRMathToLLVM MLIRMathToLibm
    MLIRMemRefToLLVM MLIRMemRefTransforms MLIRSCFToControlFlow MLIRUBToLLVM
    ${host_libraries})
