kernel_tablegen(Dialect/Tile/IR/Tile.td
  TileDialect.h.inc "-gen-dialect-decls -dialect=tile"
  TileDialect.cpp.inc "-gen-dialect-defs -dialect=tile"
  TileAttrs.h.inc -gen-attrdef-decls TileAttrs.cpp.inc -gen-attrdef-defs
  TileEnums.h.inc -gen-enum-decls TileEnums.cpp.inc -gen-enum-defs
  TileTypes.h.inc -gen-typedef-decls TileTypes.cpp.inc -gen-typedef-defs
  TileOps.h.inc -gen-op-decls TileOps.cpp.inc -gen-op-defs)

kernel_library(KernelTileDialect
  SOURCES Analysis.cpp Expr.cpp Layout.cpp LayoutRules.cpp MatrixOps.cpp MemoryOps.cpp
    AssemblyOps.cpp AtomicOps.cpp AxisAnalysis.cpp DebugOps.cpp ShapeOps.cpp
    StructureOps.cpp Tile.cpp
  LINK KernelGpuTarget KernelPlanDialect MLIRMathDialect MLIRSCFDialect)
# The passes, the lowering and the schedules share Analysis.h and Expr.h.
target_include_directories(KernelTileDialect
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
