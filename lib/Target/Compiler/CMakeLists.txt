kernel_library(KernelCompiler
  SOURCES Compiler.cpp Source.cpp SourceText.cpp
  LINK KernelDialects KernelExport KernelPipeline MLIRParser)
