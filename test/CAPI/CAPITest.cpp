#include "kernel-mlir-c/Compiler.h"
#include "kernel-mlir-c/Dialects.h"
#include "kernel-mlir-c/Simulator.h"

#include "mlir-c/Pass.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

namespace {

constexpr std::string_view scale = R"(
func.func @scale(%x: memref<?x4xf32> {kernel.name = "x"}, %by: f32) {
  kernel.activation ins(%x : memref<?x4xf32>) outs(%x : memref<?x4xf32>) body {
  ^bb0(%value: f32):
    %product = arith.mulf %value, %by : f32
    kernel.yield %product : f32
  }
  return
})";

#define ASSERT_OK(call)                                                        \
  ASSERT_EQ(call, KernelMlirSuccess) << kernelMlirLastError()
#define EXPECT_STATUS(call, status, words)                                     \
  EXPECT_EQ(call, status);                                                     \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, kernelMlirLastError())

struct Loaded {
  KernelMlirBundle *bundle = nullptr;
  KernelMlirDevice *device = nullptr;
  KernelMlirFunction *function = nullptr;
  alignas(16) std::array<float, 8> x = {1, 2, 3, 4, 5, 6, 7, 8};
  std::array<int64_t, 2> extents = {2, 4}, strides = {4, 1};
  std::array<KernelMlirArgument, 2> arguments = {
      {{KernelMlirF32, 2, x.data(), extents.data(), strides.data(), 0},
       {KernelMlirScalar, 0, nullptr, nullptr, nullptr, 0.5}}};

  void load(const char *targets, const char *gpu) {
    ASSERT_OK(kernelMlirCompile(scale.data(), scale.size(), targets, &bundle));
    ASSERT_OK(kernelMlirDeviceOpenSimulator(gpu, &device));
    ASSERT_OK(kernelMlirFunctionLoad(bundle, nullptr, device, &function));
  }
  KernelMlirStatus run() {
    return kernelMlirFunctionRun(function, arguments.data(), 2, nullptr, 0,
                                 nullptr);
  }
  ~Loaded() {
    kernelMlirDeviceDestroy(device);
    kernelMlirBundleDestroy(bundle);
    kernelMlirFunctionDestroy(function);
  }
};

TEST(CAPI, ManyThreadsCompileAndRun) {
  std::vector<std::thread> threads;
  for (const char *target : {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90a"})
    threads.emplace_back([target] {
      Loaded loaded;
      loaded.load(target, target);
      ASSERT_OK(loaded.run());
      EXPECT_EQ(loaded.x,
                (std::array<float, 8>{.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}));
    });
  for (std::thread &thread : threads)
    thread.join();
}

TEST(CAPI, CompilingSetsNoGlobalOption) {
  Loaded().load("sm_75,sm_90a", "sm_90a");
  auto &options = llvm::cl::getRegisteredOptions();
  ASSERT_TRUE(options.contains("nvptx-short-ptr"));
  for (const auto &[name, option] : options)
    EXPECT_EQ(option->getNumOccurrences(), 0) << name.str();
}

TEST(CAPI, ABundleIsWrittenThroughALink) {
  Loaded first, second;
  first.load("sm_80", "sm_80");
  std::string file = testing::TempDir() + "linked.bundle",
              link = file + ".link";
  std::filesystem::remove(link);
  std::filesystem::create_symlink(file, link);
  ASSERT_OK(kernelMlirBundleWrite(first.bundle, link.c_str()));
  EXPECT_TRUE(std::filesystem::is_symlink(link));
  ASSERT_OK(kernelMlirBundleRead(file.c_str(), &second.bundle));
  std::filesystem::remove(link);
  std::filesystem::remove(file);
}

TEST(CAPI, ABundleGoesThroughAFile) {
  Loaded first, second;
  first.load("sm_80,sm_90a", "sm_86");
  std::string path = testing::TempDir() + "scale.bundle";
  ASSERT_OK(kernelMlirBundleWrite(first.bundle, path.c_str()));
  ASSERT_OK(kernelMlirBundleRead(path.c_str(), &second.bundle));
  std::remove(path.c_str());
  ASSERT_OK(kernelMlirFunctionLoad(second.bundle, "scale", first.device,
                                   &second.function));
  ASSERT_OK(second.run());
  EXPECT_EQ(second.x[7], 4);
  EXPECT_EQ(kernelMlirFunctionParameterCount(second.function), 2U);
  EXPECT_STREQ(kernelMlirFunctionParameterName(second.function, 0), "x");
  EXPECT_EQ(kernelMlirFunctionParameterName(second.function, 2), nullptr);
}

TEST(CAPI, FailuresHaveAStatusAndAMessage) {
  Loaded loaded;
  loaded.load("sm_80", "sm_80");
  KernelMlirBundle *bundle;
  KernelMlirFunction *function;
  KernelMlirDevice *device;
  EXPECT_STATUS(kernelMlirCompile("\nnonsense", 9, "sm_80", &bundle),
                KernelMlirCompileError, ":2:");
  EXPECT_STATUS(kernelMlirCompile(scale.data(), scale.size(), "sm_61", &bundle),
                KernelMlirCompileError, "sm_75, sm_80");
  EXPECT_STATUS(kernelMlirBundleParse("junk", 4, &bundle),
                KernelMlirInvalidBundle, "not a kernel-mlir bundle");
  EXPECT_EQ(bundle, nullptr);
  EXPECT_STATUS(kernelMlirBundleRead(nullptr, &bundle),
                KernelMlirInvalidArgument, "path is null");
  EXPECT_STATUS(kernelMlirDeviceOpenSimulator("gpu", &device),
                KernelMlirInvalidArgument, "unknown target");
  EXPECT_EQ(kernelMlirDeviceOpenCuda(-1, &device), KernelMlirDeviceError);
  EXPECT_STATUS(
      kernelMlirFunctionLoad(loaded.bundle, "shift", loaded.device, &function),
      KernelMlirInvalidBundle, "it has scale");

  loaded.arguments[0].type = KernelMlirF16;
  EXPECT_STATUS(loaded.run(), KernelMlirInvalidArgument, "'x' has type f16");
  loaded.arguments[0].type = 99;
  EXPECT_STATUS(loaded.run(), KernelMlirInvalidArgument, "has type 99");
  loaded.arguments[0] = {KernelMlirF32, 2,       loaded.x.data(),
                         nullptr,       nullptr, 0};
  EXPECT_STATUS(loaded.run(), KernelMlirInvalidArgument, "extents and strides");
  EXPECT_EQ(loaded.x[0], 1);
}

TEST(CAPI, TheLibraryMatchesItsHeader) {
  EXPECT_EQ(kernelMlirApiVersion(), uint32_t(KERNEL_MLIR_API_VERSION));
  EXPECT_EQ(std::ranges::count(std::string_view(kernelMlirVersion()), '.'), 2);
}

TEST(CAPI, AHostRegistersDialectsAndRunsAPipeline) {
  auto text = [](std::string_view s) {
    return mlirStringRefCreate(s.data(), s.size());
  };
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  kernelMlirRegisterDialects(registry);
  kernelMlirRegisterPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  for (auto [handle, op] :
       {std::pair{mlirGetDialectHandle__kernel__(), "kernel.gemm"},
        {mlirGetDialectHandle__plan__(), "plan.launch"},
        {mlirGetDialectHandle__tile__(), "tile.kernel"}}) {
    mlirDialectHandleLoadDialect(handle, context);
    EXPECT_TRUE(mlirContextIsRegisteredOperation(context, text(op))) << op;
  }

  MlirModule module = mlirModuleCreateParse(context, text(scale));
  ASSERT_FALSE(mlirModuleIsNull(module));
  std::string output;
  auto append = [](MlirStringRef part, void *to) {
    static_cast<std::string *>(to)->append(part.data, part.length);
  };
  MlirPassManager passes = mlirPassManagerCreate(context);
  ASSERT_TRUE(mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
      mlirPassManagerGetAsOpPassManager(passes),
      text("kernel-to-nvvm{target=sm_80}"), append, &output)))
      << output;
  MlirOperation root = mlirModuleGetOperation(module);
  EXPECT_TRUE(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, root)));
  mlirOperationPrint(root, append, &output);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "nvvm.kernel", output);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}

TEST(HostDeathTest, KeepsItsFatalErrorHandler) {
  auto compileThenFail = [] {
    llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
      fprintf(stderr, "the host handles %s\n", reason);
      _Exit(7);
    });
    KernelMlirBundle *bundle = nullptr;
    if (kernelMlirCompile(scale.data(), scale.size(), "sm_80", &bundle))
      _Exit(1);
    llvm::report_fatal_error("its own error");
  };
  EXPECT_EXIT(compileThenFail(), testing::ExitedWithCode(7),
              "the host handles its own error");
}

} // namespace
