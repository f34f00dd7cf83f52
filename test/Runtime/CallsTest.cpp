#include "kernel-mlir-c/Calls.h"

#include "FakeCuda.h"
#include "Support.h"

#include <bit>

using namespace mlir::kernel::runtime;

namespace {

struct CallsTest : testing::Test {
  CallsTest() {
    fakeCuda = {};
    fakeCuda.streamContexts = {{&first, &context}, {&second, &context}};
  }

  /// Over 100 rows, the program has a workspace and a second launch.
  int64_t enqueue(int64_t rows, Stream stream) {
    int64_t words[] = {0x10000, rows, 64, 72, 1, std::bit_cast<int32_t>(1.5F)};
    return kernelMlirEnqueue(&handle, bundle.data(), std::ssize(bundle), words,
                             /*simulate=*/0, stream);
  }

  std::string bundle = Bundle{{fullProgram("sm_80")}}.serialize();
  /// What it points to lasts as long as the process.
  static inline void *handle = nullptr;
  static inline CUctx_st context = {0, 98}, otherGpu = {1, 99};
  int first = 0, second = 0;
};

TEST_F(CallsTest, AllWorkGoesToTheHostsStreamWithNoWait) {
  EXPECT_EQ(enqueue(32, &first), 0);
  EXPECT_EQ(enqueue(200, &first), 0);
  EXPECT_EQ(enqueue(200, &second), 0);
  EXPECT_EQ(fakeCuda.streamWork, (std::map<void *, std::string>{
                                     {&first, "lallr"}, {&second, "allr"}}));
  EXPECT_EQ(fakeCuda.waits, 0);
}

TEST_F(CallsTest, AFirstCallMayBeCapturedOnAnotherGpu) {
  fakeCuda.streamContexts[&first] = &otherGpu;
  fakeCuda.capturing = true;
  EXPECT_EQ(enqueue(200, &first), 0);
  EXPECT_EQ(fakeCuda.launches.at(0).context, &otherGpu);
  EXPECT_TRUE(fakeCuda.contextStack.empty());
  EXPECT_EQ(fakeCuda.captureMode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TEST_F(CallsTest, ARefusedCallEnqueuesNothing) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(enqueue(2000, &first), 1);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "kernel-mlir: x has 2000 rows; the most is 1000\n");
  EXPECT_TRUE(fakeCuda.streamWork.empty());
}

} // namespace
