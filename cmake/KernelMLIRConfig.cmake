# What find_package(KernelMLIR) reads. It defines KernelMLIR::KernelCompiler,
# KernelMLIR::KernelRuntime and the other libraries, which link MLIR statically.

if(TARGET KernelMLIR::KernelRuntime)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/StaticMLIR.cmake)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/KernelMLIRTargets.cmake)

# Every other library needs one of these.
foreach(library KernelGpuTarget KernelPlanDialect KernelRuntime)
  target_include_directories(KernelMLIR::${library} INTERFACE
    ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
  target_compile_features(KernelMLIR::${library} INTERFACE cxx_std_20)
endforeach()
