cmake_minimum_required(VERSION 3.22)

# With clang, files that include MLIR build several times faster. A wheel build
# sets CXX by itself, so there it is no sign of a choice.
if(NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  find_program(KERNEL_CLANG clang-22)
  find_program(KERNEL_CLANGXX clang++-22)
  if(KERNEL_CLANG AND KERNEL_CLANGXX)
    set(CMAKE_C_COMPILER ${KERNEL_CLANG})
    set(CMAKE_CXX_COMPILER ${KERNEL_CLANGXX})
  endif()
endif()

project(KernelMLIR VERSION 0.1.0 LANGUAGES C CXX)

option(KERNEL_BUILD_TESTS "Build the tests" ON)
option(KERNEL_SANITIZE "Build under ASan and UBSan, with the fuzzers; needs clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(StaticMLIR)
include(KernelLibrary)

# Every folder that has a CMakeLists.txt is a component.
file(GLOB_RECURSE components CONFIGURE_DEPENDS
  lib/*/CMakeLists.txt tools/*/CMakeLists.txt)
file(GLOB top_level CONFIGURE_DEPENDS examples/c/CMakeLists.txt python/CMakeLists.txt)
if(KERNEL_BUILD_TESTS)
  list(APPEND top_level ${PROJECT_SOURCE_DIR}/test/CMakeLists.txt)
endif()
foreach(list_file IN LISTS components top_level)
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(Install)
