kernel_tablegen(Conversion/KernelToTile.td
  KernelToTile.h.inc "-gen-pass-decls -name KernelToTile")

kernel_library(KernelToTile
  SOURCES EqualKernels.cpp Passes.cpp
  LINK KernelDialect KernelSchedule MLIRPass)
