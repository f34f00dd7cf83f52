kernel_library(KernelCompiler
  SOURCES Compiler.cpp Source.cpp
  LINK KernelDialects KernelExport KernelPipeline MLIRParser)
