find_program(KERNEL_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-lit
  COMMAND ${KERNEL_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(check-lit kernel-sdk compile-module launch-bundle)

# What the tests of kernel-to-calls load into mlir-runner.
foreach(host gpu_runtime workspace)
  add_library(test_${host} MODULE Conversion/KernelToCalls/Inputs/${host}.c)
  add_dependencies(check-lit test_${host})
endforeach()
target_link_libraries(test_workspace PRIVATE KernelShared)

# For clang-tidy. The example's own build makes these again.
kernel_tablegen(../../examples/family/Rope.td
  RopeDialect.h.inc -gen-dialect-decls RopeDialect.cpp.inc -gen-dialect-defs
  RopeOps.h.inc -gen-op-decls RopeOps.cpp.inc -gen-op-defs)

if(KERNEL_SANITIZE)
  add_subdirectory(Fuzz)
endif()

find_package(GTest)
if(GTest_FOUND)
  add_subdirectory(CAPI)
  add_subdirectory(Runtime)
  add_subdirectory(Simulator)
endif()
