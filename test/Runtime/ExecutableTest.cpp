#include "Support.h"

#include <atomic>
#include <mutex>
#include <thread>

using namespace llvm;
using namespace mlir::kernel::runtime;

static thread_local size_t allocations;

void *operator new(size_t bytes) {
  ++allocations;
  return malloc(bytes);
}
void operator delete(void *address) noexcept { free(address); }
void operator delete(void *address, size_t) noexcept { free(address); }

namespace {

struct RecordingDriver : Driver {
  struct Kernel : LoadedKernel {
    std::string name;
  };
  struct Record {
    std::string kernel;
    LaunchRequest request;
    std::vector<std::string> parameters;
    std::vector<MemoryRange> memory;

    template <typename T>
    T parameter(size_t index) const {
      T value;
      memcpy(&value, parameters.at(index).data(), sizeof value);
      return value;
    }
  };

  DeviceInfo info{"Mock", 90, 6, 4096, 0};
  bool records = true;
  std::atomic<int> loads = 0, encodings = 0, launchCount = 0;
  std::vector<Record> launches;

  const DeviceInfo &device() const override { return info; }
  bool checksMemory() const override { return records; }
  Expected<std::unique_ptr<LoadedKernel>>
  load(const KernelImage &image) override {
    ++loads;
    auto kernel = std::make_unique<Kernel>();
    kernel->name = image.name;
    return kernel;
  }
  Error encodeTensorMap(const TensorMapSpec &spec, TensorMap &map) override {
    ++encodings;
    memcpy(map.bytes.data(), &spec, sizeof spec);
    return Error::success();
  }
  Error launch(const LoadedKernel &kernel,
               const LaunchRequest &request) override {
    ++launchCount;
    if (!records)
      return Error::success();
    launches.push_back({static_cast<const Kernel &>(kernel).name,
                        request,
                        {},
                        request.memory});
    for (size_t i = 0; i < request.parameters.size(); ++i)
      launches.back().parameters.emplace_back(
          static_cast<char *>(request.parameters[i]),
          request.parameterBytes[i]);
    return Error::success();
  }

  static Error unused() { return createStringError("plans never need this"); }
  Expected<uint64_t> allocate(size_t) override { return unused(); }
  void deallocate(uint64_t) override { ADD_FAILURE(); }
  Error copyToDevice(uint64_t, const void *, size_t) override {
    return unused();
  }
  Error copyToHost(void *, uint64_t, size_t) override { return unused(); }
  Error synchronize(Stream) override { return unused(); }
  Expected<double> time(function_ref<Error(Stream)>) override {
    return unused();
  }
};

struct ExecutableTest : testing::Test {
  RecordingDriver driver;
  Workspace workspace{0x4000, 4096};

  std::unique_ptr<Executable> create(Program program = fullProgram(),
                                     ImageSource source = nullptr) {
    return cantFail(
        Executable::create(std::move(program), driver, std::move(source)));
  }
  Error run(const Call &call, Program program = fullProgram()) {
    return create(std::move(program))->run(call.arguments(), workspace);
  }
  Expected<int64_t> compute(Opcode opcode, int64_t a, int64_t b,
                            LaunchOperand::Kind kind = LaunchOperand::I64) {
    Program program = emptyProgram();
    PlanBuilder plan(program.plan);
    Register one = plan.constant(1);
    Register result = plan.binary(opcode, plan.constant(a), plan.constant(b));
    plan.launch({"first", {one, one, one}, {{kind, result}}});
    if (Error error = run(Call(1), program))
      return error;
    return driver.launches.back().parameter<int64_t>(0);
  }
};

TEST_F(ExecutableTest, PassesEachKindOfOperand) {
  Call call(200);
  EXPECT_SUCCESS(create()->run(call.arguments(), workspace, &call));
  ASSERT_EQ(driver.launches.size(), 2U);
  auto &first = driver.launches[0], &second = driver.launches[1];
  EXPECT_EQ(first.kernel, "first");
  EXPECT_EQ(first.request.grid, (Dim3{200, 1, 1}));
  EXPECT_EQ(first.request.stream, &call);
  EXPECT_EQ(first.parameter<int32_t>(0), 200);
  EXPECT_EQ(first.parameter<TensorMapSpec>(1),
            (TensorMapSpec{0x10000, {200, 64}, {144}, {8, 64}, 2, 2, 128}));
  EXPECT_EQ(first.parameter<float>(2), 1.5);
  EXPECT_EQ(second.request.grid, (Dim3{6, 1, 1}));
  EXPECT_EQ(second.parameter<uint64_t>(0), 0x4000U);
  EXPECT_EQ(second.parameter<uint64_t>(1), 0x4100U);
  ASSERT_EQ(second.memory.size(), 3U);
  EXPECT_EQ(second.memory[0].strides[0], 72);
  EXPECT_EQ(second.memory[2].extents[0], 200);
}

TEST_F(ExecutableTest, DependentLaunchNeedsHopperCodeAndConsent) {
  EXPECT_SUCCESS(run(Call(1)));
  EXPECT_SUCCESS(run(Call(1), fullProgram("sm_80")));
  EXPECT_SUCCESS(create()->run(Call(1).arguments(), {}, nullptr, false));
  EXPECT_TRUE(driver.launches.at(0).request.dependent);
  EXPECT_FALSE(driver.launches.at(1).request.dependent);
  EXPECT_FALSE(driver.launches.at(2).request.dependent);
}

TEST_F(ExecutableTest, OnlyTheChosenVariantCostsAnything) {
  Program program = fullProgram();
  std::vector<KernelImage> images = std::exchange(program.images, {});
  auto executable =
      create(program, [&](StringRef name) { return images[name == "second"]; });
  EXPECT_EQ(cantFail(executable->workspaceBytes(Call(100).arguments())), 0U);
  EXPECT_EQ(cantFail(executable->workspaceBytes(Call(257).arguments())), 768U);
  EXPECT_SUCCESS(executable->run(Call(100).arguments()));
  EXPECT_EQ(driver.loads, 1);
  EXPECT_SUCCESS(executable->loadAll());
  EXPECT_EQ(driver.loads, 2);
}

TEST_F(ExecutableTest, LoadsAKernelByNameOnce) {
  auto executable = create(fullProgram());
  EXPECT_SUCCESS(executable->load("second"));
  EXPECT_SUCCESS(executable->load("second"));
  EXPECT_EQ(driver.loads, 1);
  EXPECT_FAILURE(executable->load("third"), "no kernel named 'third'");
}

TEST_F(ExecutableTest, AnEmptyGridIsSkippedWithItsTensorMaps) {
  Call call(0);
  call.address = 0;
  EXPECT_SUCCESS(run(call));
  EXPECT_EQ(driver.launchCount + driver.encodings + driver.loads, 0);
}

TEST_F(ExecutableTest, AnUnusedStrideMayBeAnything) {
  Call call(1);
  call.strides[0] = -3;
  EXPECT_SUCCESS(run(call));
  EXPECT_EQ(driver.launches.at(0).parameter<TensorMapSpec>(1).strides[0], 16U);
}

TEST_F(ExecutableTest, RefusalsComeBeforeAnyLaunch) {
  auto changed = [&](auto change) {
    Call call(200);
    change(call);
    Error error = run(call);
    EXPECT_TRUE(error.isA<ArgumentError>());
    return error;
  };
  EXPECT_FAILURE(run(Call(1001)), "x has 1001 rows; the most is 1000");
  EXPECT_FAILURE(run(Call(-1)), "negative extent -1");
  EXPECT_FAILURE(changed([](Call &c) { c.type = ElementType::BF16; }),
                 "'x' has type bf16; it must be f16");
  EXPECT_FAILURE(changed([](Call &c) { c.extents[1] = 63; }), "must be 64");
  EXPECT_FAILURE(changed([](Call &c) { c.extents.pop_back(); }), "rank 1");
  EXPECT_FAILURE(changed([](Call &c) { c.strides[1] = 2; }), "must be 1");
  EXPECT_FAILURE(changed([](Call &c) { c.strides[0] = 68; }), "of 16 bytes");
  EXPECT_FAILURE(changed([](Call &c) { c.strides[0] = -72; }), "tensor map");
  EXPECT_FAILURE(changed([](Call &c) { c.address += 8; }), "of 16 bytes");
  EXPECT_FAILURE(changed([](Call &c) { c.address = 0; }), "null address");
  EXPECT_FAILURE(create()->run({}), "takes 2 arguments, but got 0");
  EXPECT_FAILURE(create()->run(Call(200).arguments(), {0x4000, 511}),
                 "the workspace has 511 bytes; this call needs 512");
  EXPECT_FAILURE(create()->run(Call(200).arguments(), {0x4010, 4096}),
                 "aligned to 256");

  Program program = fullProgram();
  program.images[1].cluster = {4, 1, 1};
  EXPECT_FAILURE(run(Call(200), program), "cluster's 4 does not divide");
  program.images[1].sharedBytes = 5000;
  EXPECT_FAILURE(run(Call(200), program), "needs 5000 bytes of shared memory");
  program.images.pop_back();
  EXPECT_FAILURE(run(Call(200), program), "no code for kernel 'second'");
  EXPECT_EQ(driver.launchCount, 0);
}

TEST_F(ExecutableTest, ArithmeticRoundsAsMlirDoes) {
  std::tuple<Opcode, int64_t> results[] = {{Opcode::Add, -5},
                                           {Opcode::Sub, -9},
                                           {Opcode::Mul, -14},
                                           {Opcode::DivS, -3},
                                           {Opcode::CeilDivS, -3},
                                           {Opcode::FloorDivS, -4},
                                           {Opcode::RemS, -1},
                                           {Opcode::RemU, 1},
                                           {Opcode::MinS, -7},
                                           {Opcode::MinU, 2},
                                           {Opcode::MaxS, 2},
                                           {Opcode::MaxU, -7},
                                           {Opcode::And, 0},
                                           {Opcode::Or, -5},
                                           {Opcode::Xor, -5},
                                           {Opcode::Shl, -28},
                                           {Opcode::ShrS, -2},
                                           {Opcode::LtS, 1},
                                           {Opcode::LtU, 0},
                                           {Opcode::LeS, 1},
                                           {Opcode::LeU, 0},
                                           {Opcode::Eq, 0},
                                           {Opcode::Ne, 1},
                                           {Opcode::DivU, INT64_MAX - 3},
                                           {Opcode::ShrU, INT64_MAX / 2 - 1}};
  for (auto [opcode, expected] : results)
    EXPECT_EQ(cantFail(compute(opcode, -7, 2)), expected) << int(opcode);
}

TEST_F(ExecutableTest, OverflowAndDivisionByZeroAreErrors) {
  for (Opcode opcode : {Opcode::DivS, Opcode::DivU, Opcode::CeilDivS,
                        Opcode::FloorDivS, Opcode::RemS, Opcode::RemU})
    EXPECT_FAILURE(compute(opcode, 1, 0), "divide by zero");
  for (Opcode opcode :
       {Opcode::Add, Opcode::Mul, Opcode::DivS, Opcode::RemS, Opcode::Shl})
    EXPECT_FAILURE(compute(opcode, INT64_MIN, -1), "overflow");
  EXPECT_FAILURE(compute(Opcode::Shl, 1, 32, LaunchOperand::I32), "32-bit");
}

TEST_F(ExecutableTest, GridsHaveCudasLimits) {
  Program program = emptyProgram();
  PlanBuilder b(program.plan);
  b.launch({"first", {b.constant(1), b.extent(0, 0), b.constant(1)}, {}});
  EXPECT_SUCCESS(run(Call(65535), program));
  EXPECT_FAILURE(run(Call(65536), program), "65536 blocks along y");
}

TEST_F(ExecutableTest, HopperCodeRunsOnlyOnHopper) {
  driver.info.capability = 100;
  EXPECT_FAILURE(Executable::create(fullProgram(), driver),
                 "cannot run code for sm_90a; its target is sm_89");
  EXPECT_SUCCESS(Executable::create(fullProgram("sm_89"), driver));
}

TEST_F(ExecutableTest, ARepeatedCallNeitherAllocatesNorEncodes) {
  driver.records = false;
  Call call(200);
  std::vector<Argument> arguments = call.arguments();
  auto executable = create();
  EXPECT_SUCCESS(executable->run(arguments, workspace));
  size_t before = allocations;
  cantFail(executable->run(arguments, workspace));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(driver.encodings, 1);
  arguments[0].address += 16;
  EXPECT_SUCCESS(executable->run(arguments, workspace));
  EXPECT_EQ(driver.encodings, 2);
}

TEST_F(ExecutableTest, ThreadsShareOneLoadOfEachKernel) {
  driver.records = false;
  auto executable = create();
  std::vector<std::thread> threads(8);
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      for (int rows = 101; rows <= 600; ++rows)
        EXPECT_SUCCESS(executable->run(Call(rows).arguments(), workspace));
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(driver.loads, 2);
  EXPECT_EQ(driver.launchCount, 8 * 500 * 2);
}

} // namespace
