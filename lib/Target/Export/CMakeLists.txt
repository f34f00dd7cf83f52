kernel_library(KernelExport FILES_APART
  SOURCES Assemble.cpp Backend.cpp Constants.cpp ExportImages.cpp ExportPlan.cpp FatalErrors.cpp
  LINK
    KernelDialect KernelGpuTarget KernelRuntime
    MLIRAffineUtils MLIRGPUDialect MLIRTargetLLVMIRExport ${KERNEL_LLVM_LIBS} LLVMLinker)

# See FatalErrors.cpp.
foreach(reason PKc NS_9StringRefE RKNS_5TwineE)
  foreach(symbol 18report_fatal_errorE${reason}b 21reportFatalUsageErrorE${reason}
      24reportFatalInternalErrorE${reason})
    target_link_options(KernelExport INTERFACE LINKER:--wrap=_ZN4llvm${symbol})
  endforeach()
endforeach()
target_link_options(KernelExport INTERFACE
  LINKER:--undefined=__wrap__ZN4llvm18report_fatal_errorEPKcb)
