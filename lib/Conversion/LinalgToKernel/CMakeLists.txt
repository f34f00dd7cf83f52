kernel_library(KernelFromLinalg
  SOURCES LinalgToKernel.cpp
  LINK KernelTransforms MLIRLinalgDialect)
