# libkernel_mlir.so: the C API, the tools and the Python binding, around one copy
# of MLIR that no other code in the process can see.

add_library(KernelShared SHARED Tools.cpp)
target_compile_options(KernelShared PRIVATE -fno-exceptions)
# Nothing refers to these objects, so an archive would not give them up.
foreach(library KernelCAPICompiler KernelCAPIRuntime KernelCAPISimulator)
  target_sources(KernelShared PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(KernelShared PRIVATE ${library})
endforeach()
target_sources(KernelShared PRIVATE $<TARGET_OBJECTS:KernelCalls>)
target_link_libraries(KernelShared PRIVATE KernelLspServerMain KernelOptMain KernelRunMain)
set_target_properties(KernelShared PROPERTIES
  OUTPUT_NAME kernel_mlir LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map SKIP_BUILD_RPATH ON)
# The build id tells the disk cache which compiler made an entry.
target_link_options(KernelShared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--build-id=sha1)
if(NOT KERNEL_SANITIZE)
  target_link_options(KernelShared PRIVATE LINKER:--no-undefined)
endif()
if(KERNEL_LLD AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  target_link_options(KernelShared PRIVATE LINKER:--icf=all)
endif()
