kernel_library(KernelCompiler
  SOURCES Compiler.cpp LayOutTiles.cpp Source.cpp SourceText.cpp
  LINK KernelDialects KernelExport KernelPipeline MLIRParser)
