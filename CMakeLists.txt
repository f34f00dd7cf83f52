cmake_minimum_required(VERSION 3.22)
project(KernelMLIR VERSION 0.1.0 LANGUAGES C CXX)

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
file(GLOB top_level CONFIGURE_DEPENDS python/CMakeLists.txt test/CMakeLists.txt)
foreach(list_file IN LISTS components top_level)
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
