# A separate project that uses an installed kernel-mlir:
#
#   cmake -S examples/embedding -B /tmp/embedding -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build /tmp/embedding && /tmp/embedding/embedding

cmake_minimum_required(VERSION 3.22)
project(Embedding LANGUAGES C CXX)

find_package(KernelMLIR 0.1 REQUIRED)

add_executable(embedding main.cpp)
target_link_libraries(embedding PRIVATE
  KernelMLIR::KernelCompiler KernelMLIR::KernelSimulator)
