# The Python package. `ninja kernel-python` makes it importable from
# <build>/python, where its sources are links into the checkout.

find_package(Python 3.10 COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u; print(u.find_spec('tvm_ffi').submodule_search_locations[0])"
  OUTPUT_VARIABLE tvm_ffi OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT tvm_ffi)
  message(STATUS "Skipping the Python package: set Python_EXECUTABLE to one with apache-tvm-ffi")
  return()
endif()

# Apart from the binding, so that it can use MLIR's precompiled headers.
kernel_library(KernelPythonRefusal SOURCES native/Refusal.cpp LINK KernelCompiler)

add_library(KernelPythonBinding OBJECT
  native/Calls.cpp native/Programs.cpp native/Repeat.cpp native/Resize.cpp native/TvmFfi.cpp)
target_include_directories(KernelPythonBinding SYSTEM PRIVATE ${tvm_ffi}/include)
target_sources(KernelShared PRIVATE $<TARGET_OBJECTS:KernelPythonBinding>)
target_link_libraries(KernelShared PRIVATE KernelPythonRefusal)
add_custom_target(kernel-python ALL DEPENDS KernelShared)

set(package ${CMAKE_CURRENT_BINARY_DIR}/kernel_mlir)
set(tools kernel-opt kernel-run kernel-lsp-server)
set(mains Opt Run LspServer)
foreach(tool main IN ZIP_LISTS tools mains)
  add_executable(${tool}-launcher native/Launcher.c)
  target_compile_definitions(${tool}-launcher PRIVATE TOOL_MAIN=kernelMlir${main}Main)
  target_link_libraries(${tool}-launcher PRIVATE KernelShared)
  set_target_properties(${tool}-launcher PROPERTIES
    OUTPUT_NAME ${tool} RUNTIME_OUTPUT_DIRECTORY ${package}/bin
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/..)
  add_dependencies(kernel-python ${tool}-launcher)
  install(TARGETS ${tool}-launcher RUNTIME DESTINATION kernel_mlir/bin
    COMPONENT python EXCLUDE_FROM_ALL)
endforeach()

# One link for each file or folder at the top. Links to what has since moved go.
file(GLOB sources CONFIGURE_DEPENDS kernel_mlir/*.py kernel_mlir/py.typed)
file(GLOB folders CONFIGURE_DEPENDS kernel_mlir/*/__init__.py)
list(TRANSFORM folders REPLACE "/__init__.py$" "")
list(APPEND sources ${folders} ${PROJECT_SOURCE_DIR}/include
  ${PROJECT_BINARY_DIR}/lib/libkernel_mlir.so)
file(GLOB links ${package}/*)
foreach(link IN LISTS links)
  if(NOT EXISTS ${link})
    file(REMOVE ${link})
  endif()
endforeach()
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  # Making a link again would take it away for a moment from running tests.
  if(NOT IS_SYMLINK ${package}/${name})
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endif()
endforeach()

install(TARGETS KernelShared LIBRARY DESTINATION kernel_mlir COMPONENT python EXCLUDE_FROM_ALL)
# Dialects.h is for hosts that share their MLIR with ours.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kernel-mlir-c DESTINATION kernel_mlir/include
  COMPONENT python EXCLUDE_FROM_ALL PATTERN Dialects.h EXCLUDE)
