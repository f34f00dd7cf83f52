kernel_library(KernelCompiler
  SOURCES Compiler.cpp Source.cpp
  LINK KernelExport KernelRegistration MLIRParser)
