kernel_tablegen(Dialect/Tile/Transforms/Passes.td
  Passes.h.inc "-gen-pass-decls -name Tile")

kernel_library(KernelTileTransforms
  SOURCES Allocate.cpp InferLayouts.cpp InsertFences.cpp PlanSync.cpp
  LINK KernelTileDialect MLIRPass)
