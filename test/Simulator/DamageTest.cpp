// Damaged PTX is refused, reported or run, and never crashes or hangs the host.
// KERNEL_MLIR_FUZZ_ROUNDS asks for a longer run, as under a sanitizer.

#include "Probe.h"

#include "gtest/gtest.h"

#include <random>

namespace mlir::kernel::simulator::test {

/// Words, and single characters between them.
static std::vector<std::string> tokenize(const std::string &text) {
  std::vector<std::string> tokens;
  bool inWord = false;
  for (char c : text) {
    bool isWord = std::isalnum(c) || c == '%' || c == '_';
    if (!isWord || !inWord)
      tokens.emplace_back();
    tokens.back() += c;
    inWord = isWord || c == '.';
  }
  return tokens;
}

TEST(Damage, NeverCrashes) {
  std::vector<Probe> groups[3];
  addScalarProbes(groups[0]);
  addMatrixProbes(groups[1]);
  addCopyProbes(groups[2]);
  std::mt19937 random(0);
  auto pick = [&](auto &items) -> auto & {
    return items[random() % std::size(items)];
  };
  const std::string oddities[] = {
      "0",  "-1", "33", "4096", "0x7fffffff", "0xffffffffffffffff", "1.5",
      "/*", "\"", "{",  "{}",   "_",          std::string(1, '\0'), "\xff"};

  const char *asked = std::getenv("KERNEL_MLIR_FUZZ_ROUNDS");
  int rounds = asked ? std::atoi(asked) : 3000, ran = 0, refused = 0,
      faulted = 0;
  for (int round = 0; round < rounds; ++round) {
    Probe probe = pick(pick(groups));
    std::vector<std::string> tokens = tokenize(probe.ptx());
    std::vector<std::string> donors = tokenize(pick(pick(groups)).ptx());
    for (int edits = 1 + random() % 2; edits > 0; --edits) {
      std::string &token = pick(tokens), other = pick(donors);
      // A word of the same sort often still loads, and so tests execution.
      for (int tries = 0; tries < 200 && other[0] != token[0]; ++tries)
        other = pick(donors);
      unsigned choice = random() % 8;
      token = choice == 0 ? "" : choice < 3 ? pick(oddities) : other;
    }
    if (random() % 32 == 0)
      tokens.resize(1 + random() % tokens.size());
    for (const std::string &token : tokens)
      probe.wholePtx += token;
    probe.blocks = probe.cluster;

    std::string report = toString(
        probe.simulate({.seed = uint64_t(round), .instructionLimit = 1 << 17})
            .takeError());
    bool isFault = report.find(" in kernel 'probe'") != std::string::npos;
    ++(report.empty() ? ran : isFault ? faulted : refused);
  }
  for (int outcomes : {ran, refused, faulted})
    EXPECT_GT(outcomes, rounds / 200);
}

} // namespace mlir::kernel::simulator::test
