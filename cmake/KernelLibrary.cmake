# How a component of this project is declared.

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
  ${PROJECT_BINARY_DIR}/include)
include_directories(${PROJECT_SOURCE_DIR}/include)
add_compile_options(-Wall -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
find_program(KERNEL_LLD NAMES ld.lld-22 ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR})
if(KERNEL_LLD AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_link_options(--ld-path=${KERNEL_LLD})
endif()
if(KERNEL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr
    -fno-sanitize-recover=all -gline-tables-only)
  add_link_options(-fsanitize=address,undefined)
endif()

find_program(KERNEL_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_custom_target(kernel-generated)
# A .td file includes others, and generating takes no time.
file(GLOB_RECURSE KERNEL_TD_FILES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.td
  ${PROJECT_SOURCE_DIR}/lib/*.td)

# kernel_tablegen(<file.td> <output> <flags> [<output> <flags>]...)
# The file is named from include/kernel-mlir, and outputs land beside its mirror
# in the build folder. It may itself be there.
function(kernel_tablegen source)
  cmake_path(GET source PARENT_PATH folder)
  set(folder ${PROJECT_BINARY_DIR}/include/kernel-mlir/${folder})
  set(source_path ${PROJECT_SOURCE_DIR}/include/kernel-mlir/${source})
  if(NOT EXISTS ${source_path})
    set(source_path ${PROJECT_BINARY_DIR}/include/kernel-mlir/${source})
  endif()
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    add_custom_command(OUTPUT ${folder}/${output}
      COMMAND ${KERNEL_TBLGEN} ${flags} ${includes} -I${PROJECT_SOURCE_DIR}/include
        ${source_path} --write-if-changed -o ${folder}/${output}
      DEPENDS ${source_path} ${KERNEL_TD_FILES}
      COMMENT "Generating ${output}")
    list(APPEND outputs ${folder}/${output})
  endwhile()
  string(MAKE_C_IDENTIFIER ${source} name)
  add_custom_target(generate_${name} DEPENDS ${outputs})
  add_dependencies(kernel-generated generate_${name})
endfunction()

# MLIR's headers take 20 s a file to parse, and 1.5 s when precompiled.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(KernelPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(KernelPrecompiled PRIVATE ${PROJECT_SOURCE_DIR}/lib/Precompiled.h)
target_compile_options(KernelPrecompiled PRIVATE -fno-exceptions)

# Instrumenting the inline functions of MLIR's headers takes most of a sanitized
# build's time. So there each folder's files are compiled as one, and their
# private names must differ.
function(kernel_compile_by_folder target)
  if(NOT KERNEL_SANITIZE)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target}
      PROPERTIES UNITY_GROUP in_${folder})
  endforeach()
endfunction()

# kernel_library(<name> [NO_MLIR] [FILES_APART] SOURCES <files> LINK <libraries>)
# FILES_APART is for one whose files use namespaces that clash, as mlir and llvm do.
function(kernel_library name)
  cmake_parse_arguments(ARG "NO_MLIR;FILES_APART" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  target_compile_options(${name} PRIVATE -fno-exceptions)
  if(NOT ARG_FILES_APART)
    kernel_compile_by_folder(${name} ${ARG_SOURCES})
  endif()
  if(NOT ARG_NO_MLIR)
    add_dependencies(${name} kernel-generated)
    target_precompile_headers(${name} REUSE_FROM KernelPrecompiled)
  endif()
endfunction()
