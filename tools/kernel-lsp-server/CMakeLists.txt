kernel_library(KernelLspServerMain
  SOURCES Main.cpp
  LINK KernelDialects KernelTransformOps MLIRLspServerLib LLVMSupportLSP)

add_executable(kernel-lsp-server kernel-lsp-server.cpp)
target_link_libraries(kernel-lsp-server PRIVATE KernelLspServerMain)
