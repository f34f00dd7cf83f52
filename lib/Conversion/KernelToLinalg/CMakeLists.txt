kernel_tablegen(Conversion/Passes.td
  Passes.h.inc "-gen-pass-decls -name KernelConversion")

kernel_library(KernelToLinalg
  SOURCES DeltaRule.cpp KernelToLinalg.cpp LinalgBuilder.cpp
  LINK KernelDialect MLIRBufferizationDialect MLIRLinalgDialect MLIRSCFDialect)
