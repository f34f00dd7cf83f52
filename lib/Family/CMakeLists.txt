# Each folder defines the methods of one op of the kernel dialect, so its sources
# are part of that dialect's library.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
target_sources(KernelDialect PRIVATE ${sources})
kernel_compile_by_folder(KernelDialect ${sources})
target_link_libraries(KernelDialect PUBLIC KernelSchedule MLIRBufferizationDialect
  MLIRValueBoundsOpInterface)
