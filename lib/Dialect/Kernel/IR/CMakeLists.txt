kernel_tablegen(Dialect/Kernel/IR/KernelInterfaces.td
  KernelInterfaces.h.inc -gen-op-interface-decls
  KernelInterfaces.cpp.inc -gen-op-interface-defs)

# The dialect's ops and attributes are those of every folder in lib/Family.
file(GLOB families CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/Family/*/*.td)
list(TRANSFORM families REPLACE "(.+)" "include \"\\1\"\n")
string(JOIN "" includes ${families})
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/kernel-mlir/Dialect/Kernel/IR/Kernel.td
  CONTENT "${includes}")
kernel_tablegen(Dialect/Kernel/IR/Kernel.td
  KernelDialect.h.inc -gen-dialect-decls KernelDialect.cpp.inc -gen-dialect-defs
  KernelEnums.h.inc -gen-enum-decls KernelEnums.cpp.inc -gen-enum-defs
  KernelAttrs.h.inc -gen-attrdef-decls KernelAttrs.cpp.inc -gen-attrdef-defs
  KernelOps.h.inc -gen-op-decls KernelOps.cpp.inc -gen-op-defs)

kernel_library(KernelDialect
  SOURCES Enqueue.cpp Family.cpp Kernel.cpp KernelTileAttrs.cpp LinalgBuilder.cpp
  LINK KernelPlanDialect MLIRGPUDialect MLIRLinalgDialect MLIRMathDialect MLIRTensorDialect)
