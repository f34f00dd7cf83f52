// Compares the simulator with hardware, instruction by instruction: with a
// Hopper GPU if there is one, and always with digests recorded on one.

#include "Probe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/xxhash.h"
#include "gtest/gtest.h"

#include <cmath>
#include <fstream>

namespace mlir::kernel::simulator::test {

static std::vector<Probe> allProbes() {
  std::vector<Probe> probes;
  addScalarProbes(probes);
  addMatrixProbes(probes);
  addCopyProbes(probes);
  return probes;
}

static std::string digest(const Bytes &bytes) {
  return llvm::utohexstr(llvm::xxh3_64bits(bytes), true, 16);
}

static Bytes outputOf(const Probe &probe, llvm::Expected<Bytes> output) {
  if (output)
    return std::move(*output);
  ADD_FAILURE() << probe.name << ": " << toString(output.takeError());
  return Bytes(probe.outputBytes);
}

static void expectSame(const Probe &probe, Bytes simulated, Bytes real) {
  auto ours = viewAs<uint32_t>(simulated), theirs = viewAs<uint32_t>(real);
  std::string examples;
  size_t wrong = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    double a = std::bit_cast<float>(ours[i]),
           b = std::bit_cast<float>(theirs[i]);
    if (ours[i] == theirs[i] ||
        (!probe.isExact() && std::isfinite(a) &&
         std::abs(a - b) <= probe.relative * std::abs(a) + probe.absolute))
      continue;
    if (++wrong <= 4)
      examples += fill("\n  word $0: simulator $1, GPU $2", i,
                       llvm::utohexstr(ours[i]), llvm::utohexstr(theirs[i]));
  }
  EXPECT_EQ(wrong, 0u) << probe.name << examples;
}

/// Writes new digests to the file that KERNEL_MLIR_RECORD_DIGESTS names.
TEST(Probes, MatchTheGpu) {
  llvm::Expected<runtime::Driver &> gpu = runtime::getCudaDriver();
  if (!gpu)
    GTEST_SKIP() << toString(gpu.takeError());
  if (gpu->device().capability != 90)
    GTEST_SKIP() << "the probes need Hopper, not " << gpu->device().name;
  std::ofstream record;
  if (const char *path = std::getenv("KERNEL_MLIR_RECORD_DIGESTS"))
    record.open(path);
  record << "# Written by Probes.MatchTheGpu on " << gpu->device().name << "\n";
  for (const Probe &probe : allProbes()) {
    llvm::Expected<Bytes> real = probe.run(*gpu);
    if (real && probe.isExact())
      record << digest(*real) << " " << probe.name << "\n";
    expectSame(probe, outputOf(probe, probe.simulate()),
               outputOf(probe, std::move(real)));
  }
}

TEST(Probes, MatchTheRecordedGpu) {
  llvm::StringMap<std::string> recorded;
  std::ifstream file(RECORDED_DIGESTS);
  for (std::string line; std::getline(file, line);) {
    auto [hash, name] = llvm::StringRef(line).split(' ');
    recorded[name] = hash;
  }
  for (const Probe &probe : allProbes())
    if (probe.isExact())
      EXPECT_EQ(digest(outputOf(probe, probe.simulate())),
                recorded.lookup(probe.name))
          << probe.name;
}

TEST(Probes, GiveOneResultInEveryOrdering) {
  for (const Probe &probe : allProbes()) {
    Bytes early =
        outputOf(probe, probe.simulate({.ordering = Ordering::Early}));
    EXPECT_NE(early, Bytes(early.size())) << probe.name;
    EXPECT_TRUE(early ==
                outputOf(probe, probe.simulate({.ordering = Ordering::Late})))
        << probe.name;
  }
}

} // namespace mlir::kernel::simulator::test
