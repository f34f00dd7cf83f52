add_executable(runtime-tests BundleTest.cpp ExecutableTest.cpp OverlapTest.cpp)
target_link_libraries(runtime-tests PRIVATE KernelRuntime GTest::gtest_main)

# A stand-in for libcuda, built against the real cuda.h, checks our own
# declarations of the driver's ABI.
find_path(KERNEL_CUDA_INCLUDE cuda.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(KERNEL_CUDA_INCLUDE)
  add_library(fake-cuda SHARED FakeCuda.cpp)
  set_target_properties(fake-cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  target_include_directories(fake-cuda SYSTEM PUBLIC ${KERNEL_CUDA_INCLUDE})
  target_sources(runtime-tests PRIVATE CallsTest.cpp CudaDriverTest.cpp)
  target_link_libraries(runtime-tests PRIVATE fake-cuda KernelCalls)
endif()
