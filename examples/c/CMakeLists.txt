add_executable(launch-bundle launch_bundle.c)
target_link_libraries(launch-bundle PRIVATE KernelCAPIRuntime KernelCAPISimulator m)
