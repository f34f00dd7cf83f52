kernel_library(KernelSimulator NO_MLIR
  SOURCES
    Clock.cpp
    Decoder.cpp
    GlobalHistory.cpp
    GlobalMemory.cpp
    GlobalOrder.cpp
    GridClock.cpp
    Machine.cpp
    Parser.cpp
    Scheduler.cpp
    SharedMemory.cpp
    Simulator.cpp
    Symbols.cpp
    WgmmaRegisters.cpp
    Instructions/Atomic.cpp
    Instructions/Barrier.cpp
    Instructions/Call.cpp
    Instructions/Convert.cpp
    Instructions/Copy.cpp
    Instructions/Float.cpp
    Instructions/Integer.cpp
    Instructions/Matrix.cpp
    Instructions/Mbarrier.cpp
    Instructions/Memory.cpp
    Instructions/Move.cpp
  LINK KernelGpuTarget)
target_include_directories(KernelSimulator PRIVATE .)
# Unoptimised, it is too slow to run the tests in any build type. With
# sanitizers, optimising takes longer than it saves.
target_compile_options(KernelSimulator PRIVATE $<$<NOT:$<BOOL:${KERNEL_SANITIZE}>>:-O2>
  -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
