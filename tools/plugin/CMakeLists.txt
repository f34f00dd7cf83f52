# Stock mlir-opt brings a shared MLIR and LLVM, so the plugin takes this
# project's archives without the static MLIR that they name.
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(STATUS "This MLIR has no shared library, so the mlir-opt plugin is left out")
  return()
endif()

set(pending KernelRegistration)
while(pending)
  list(POP_FRONT pending library)
  if(library MATCHES "^Kernel" AND NOT library IN_LIST libraries)
    list(APPEND libraries ${library})
    list(APPEND archives $<TARGET_FILE:${library}>)
    get_target_property(needs ${library} LINK_LIBRARIES)
    list(APPEND pending ${needs})
  endif()
endwhile()

add_library(KernelPlugin MODULE Plugin.cpp)
add_dependencies(KernelPlugin ${libraries})
target_compile_options(KernelPlugin PRIVATE -fno-exceptions)
target_compile_definitions(KernelPlugin PRIVATE KERNEL_MLIR_VERSION="${PROJECT_VERSION}")
target_precompile_headers(KernelPlugin REUSE_FROM KernelPrecompiled)
target_link_libraries(KernelPlugin PRIVATE
  -Wl,--start-group ${archives} -Wl,--end-group MLIR LLVM)
target_link_options(KernelPlugin PRIVATE LINKER:--no-undefined)
set_target_properties(KernelPlugin PROPERTIES
  DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
