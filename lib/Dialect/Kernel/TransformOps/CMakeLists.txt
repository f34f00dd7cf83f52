kernel_tablegen(Dialect/Kernel/TransformOps/TransformOps.td
  TransformOps.h.inc -gen-op-decls TransformOps.cpp.inc -gen-op-defs)

kernel_library(KernelTransformOps
  SOURCES TransformOps.cpp
  LINK KernelDialect MLIRLinalgTransformOps MLIRSCFTransformOps MLIRTransformDialect)
# Without NDEBUG, MLIR's header calls checks that its library then lacks.
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_compile_definitions(KernelTransformOps PRIVATE NDEBUG)
endif()
