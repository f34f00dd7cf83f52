kernel_tablegen(Dialect/Kernel/Transforms/Passes.td
  Passes.h.inc "-gen-pass-decls -name KernelTransforms")

kernel_library(KernelTransforms
  SOURCES
    BufferizationModel.cpp
    Bufferize.cpp
    Fuse.cpp
    InsertChecks.cpp
    SetTarget.cpp
    Signature.cpp
    Tiling.cpp
  LINK KernelDialect KernelGpuTarget MLIRBufferizationTransforms MLIRControlFlowDialect
    MLIRMemRefTransforms)
