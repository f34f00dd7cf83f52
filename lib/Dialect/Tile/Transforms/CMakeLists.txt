kernel_tablegen(Dialect/Tile/Transforms/Passes.td
  Passes.h.inc "-gen-pass-decls -name Tile")

kernel_library(KernelTileTransforms
  SOURCES AcrossWarps.cpp Allocate.cpp Carried.cpp Coalescing.cpp InferLayouts.cpp InsertFences.cpp
    PlanSync.cpp Prefetch.cpp StageProducts.cpp ThroughShared.cpp
    Verify/PipeGraph.cpp Verify/Products.cpp Verify/Slots.cpp Verify/Symbolic.cpp
    Verify/TeamWalk.cpp Verify/VerifySync.cpp Verify/VerifyTensorMaps.cpp
  LINK KernelTileDialect MLIRPass)
