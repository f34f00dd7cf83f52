kernel_library(KernelToCalls
  SOURCES KernelToCalls.cpp Streams.cpp Stub.cpp
  LINK KernelCompiler MLIRControlFlowDialect)
