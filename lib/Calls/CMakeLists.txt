# Its LLVM is hidden, because the process that loads it has another.
add_library(KernelCalls SHARED Calls.cpp)
target_compile_options(KernelCalls PRIVATE -fno-exceptions)
target_link_libraries(KernelCalls PRIVATE KernelRuntime KernelSimulator)
target_link_options(KernelCalls PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(KernelCalls PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
