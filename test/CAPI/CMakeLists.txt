add_executable(capi-tests CAPITest.cpp)
target_link_libraries(capi-tests PRIVATE
  KernelCAPICompiler KernelCAPIDialects KernelCAPISimulator GTest::gtest_main)
