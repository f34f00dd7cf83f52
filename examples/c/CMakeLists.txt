add_executable(launch-bundle launch_bundle.c)
target_link_libraries(launch-bundle PRIVATE KernelCAPIRuntime KernelCAPISimulator m)

add_executable(compile-module compile_module.c)
target_link_libraries(compile-module PRIVATE KernelShared)
