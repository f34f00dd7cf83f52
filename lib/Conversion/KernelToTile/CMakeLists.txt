kernel_tablegen(Conversion/KernelToTile.td
  KernelToTile.h.inc "-gen-pass-decls -name KernelToTile")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kernel_library(KernelToTile
  SOURCES ${sources}
  LINK KernelDialect KernelTileDialect MLIRPass MLIRTransformUtils)
