kernel_library(KernelRegistration
  SOURCES Registration.cpp
  LINK
    KernelPlanDialect
    MLIRGPUDialect MLIRLinalgDialect MLIRMathDialect MLIRNVVMDialect)
