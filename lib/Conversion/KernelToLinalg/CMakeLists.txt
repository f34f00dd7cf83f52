kernel_tablegen(Conversion/KernelToLinalg.td
  KernelToLinalg.h.inc "-gen-pass-decls -name KernelToLinalg")

kernel_library(KernelToLinalg
  SOURCES DeltaRule.cpp KernelToLinalg.cpp LinalgBuilder.cpp
  LINK KernelDialect MLIRBufferizationDialect MLIRLinalgDialect MLIRSCFDialect)
