kernel_tablegen(Conversion/TileToNVVM.td
  TileToNVVM.h.inc "-gen-pass-decls -name TileToNVVM")

kernel_library(KernelTileToNVVM
  SOURCES Debug.cpp Elementwise.cpp GlobalMemory.cpp InlinePtx.cpp LowerMath.cpp Lowering.cpp
    Matrix.cpp Pipeline.cpp RestateMath.cpp Shapes.cpp SharedMemory.cpp Sync.cpp
    TileToGpu.cpp Assembly.cpp Atomics.cpp ClusterSum.cpp RingCounters.cpp
  LINK KernelTileTransforms MLIRArithToLLVM MLIRArithTransforms MLIRControlFlowToLLVM
    MLIRGPUDialect MLIRMathToLLVM MLIRMathTransforms MLIRNVVMToLLVM
    MLIRSCFToControlFlow MLIRTransforms)
