kernel_library(KernelOptMain
  SOURCES Layouts.cpp Main.cpp Resources.cpp
  LINK KernelCompiler KernelRegistration KernelTransformOps MLIRGPUTransforms MLIROptLib
    MLIRTransformDialectTransforms MLIRTransforms)

add_executable(kernel-opt kernel-opt.cpp)
set_target_properties(kernel-opt PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_libraries(kernel-opt PRIVATE KernelOptMain)
