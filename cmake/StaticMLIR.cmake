# Finds MLIR 22 and makes its targets link statically, so that the tools and the
# wheel run on machines with no MLIR installed.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "kernel-mlir needs MLIR 22; ${MLIR_DIR} holds ${LLVM_PACKAGE_VERSION}")
endif()

llvm_map_components_to_libnames(KERNEL_LLVM_LIBS
  NVPTXCodeGen NVPTXDesc NVPTXInfo Passes)

# Distributions make each static MLIR library name the shared LLVM and MLIR.
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(needs ${target} INTERFACE_LINK_LIBRARIES)
  if(needs AND NOT target STREQUAL "MLIR")
    list(REMOVE_ITEM needs MLIR)
    if("LLVM" IN_LIST needs)
      list(REMOVE_ITEM needs LLVM)
      list(APPEND needs ${KERNEL_LLVM_LIBS})
    endif()
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  endif()
endforeach()
