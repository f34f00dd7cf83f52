kernel_tablegen(Dialect/Kernel/IR/KernelInterfaces.td
  KernelInterfaces.h.inc -gen-op-interface-decls
  KernelInterfaces.cpp.inc -gen-op-interface-defs)
kernel_tablegen(Dialect/Kernel/IR/Kernel.td
  KernelDialect.h.inc -gen-dialect-decls KernelDialect.cpp.inc -gen-dialect-defs
  KernelEnums.h.inc -gen-enum-decls KernelEnums.cpp.inc -gen-enum-defs
  KernelAttrs.h.inc -gen-attrdef-decls KernelAttrs.cpp.inc -gen-attrdef-defs
  KernelOps.h.inc -gen-op-decls KernelOps.cpp.inc -gen-op-defs)

kernel_library(KernelDialect
  SOURCES Activation.cpp Canonicalize.cpp DeltaRule.cpp Family.cpp Gemm.cpp
    Kernel.cpp KernelTileAttrs.cpp
  LINK KernelPlanDialect MLIRMathDialect MLIRTensorDialect)
