find_program(KERNEL_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_custom_target(check-lit
  COMMAND ${KERNEL_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(check-lit kernel-sdk launch-bundle)

if(KERNEL_SANITIZE)
  add_subdirectory(Fuzz)
endif()

find_package(GTest)
if(GTest_FOUND)
  add_subdirectory(CAPI)
  add_subdirectory(Runtime)
  add_subdirectory(Simulator)
endif()
