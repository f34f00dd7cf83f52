kernel_library(KernelRegistration
  SOURCES Registration.cpp
  LINK
    KernelDialect KernelPlanDialect
    MLIRGPUDialect MLIRLinalgDialect MLIRMathDialect MLIRNVVMDialect)
