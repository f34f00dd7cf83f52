#include "Support.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

#include <random>

using namespace llvm;
using namespace mlir::kernel::runtime;

static constexpr size_t headerBytes = 32;

static Bundle example() {
  Bundle bundle{{fullProgram("sm_80"), fullProgram("sm_89"), fullProgram()}};
  bundle.programs[0].images[0].cubin = std::string("\0\xff binary", 9);
  return bundle;
}

/// Puts the size and checksum right again, so that the parser sees a change.
static std::string resealed(std::string bytes) {
  StringRef body = StringRef(bytes).drop_front(headerBytes);
  support::endian::write64le(&bytes[16], body.size());
  support::endian::write64le(&bytes[24], xxh3_64bits(body));
  return bytes;
}

TEST(Bundle, RoundTrips) {
  std::string bytes = example().serialize();
  Bundle parsed = cantFail(Bundle::parse(bytes));
  EXPECT_EQ(parsed.serialize(), bytes);
  EXPECT_EQ(parsed.programs[0].images[0].cubin.size(), 9U);
  EXPECT_EQ(parsed.programs[2].findImage("second")->ptx, "ptx of second");
  EXPECT_EQ(parsed.programs[1].plan.parameters[0].extents[0],
            Parameter::dynamic);
}

TEST(Bundle, StoresAConstantOnceForAllTargets) {
  std::string weights(4096, 'w');
  Bundle bundle = example();
  for (Program &program : bundle.programs)
    program.constants = {std::make_shared<std::string>(),
                         std::make_shared<std::string>(weights)};
  std::string bytes = bundle.serialize();
  EXPECT_LT(bytes.size(), example().serialize().size() + 2 * weights.size());
  Bundle parsed = cantFail(Bundle::parse(bytes));
  EXPECT_EQ(*parsed.programs[2].constants[1], weights);
  EXPECT_EQ(parsed.programs[2].constants, parsed.programs[0].constants);

  bundle.programs.resize(1);
  bytes = bundle.serialize();
  bytes.pop_back();
  EXPECT_FAILURE(Bundle::parse(resealed(bytes)), "constant 1 is missing");
}

TEST(Bundle, EveryTruncationAndChangedByteIsNoticed) {
  std::string bytes = Bundle{{fullProgram()}}.serialize();
  for (size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_NE(messageOf(Bundle::parse(bytes.substr(0, i))), "") << i;
    std::string changed = bytes;
    changed[i] ^= 0x10;
    EXPECT_NE(messageOf(Bundle::parse(changed)), "") << i;
  }
}

TEST(Bundle, ErrorsNameTheCause) {
  std::string bytes = example().serialize();
  EXPECT_FAILURE(Bundle::parse("func.func"), "not a kernel-mlir bundle");
  EXPECT_FAILURE(Bundle::parse(bytes + "x"), "damaged");
  EXPECT_FAILURE(Bundle::read("no/such/file"), "no/such/file");
  std::string deep = bytes.substr(0, headerBytes) + std::string(1 << 20, '[');
  EXPECT_FAILURE(Bundle::parse(resealed(deep)), "nests too deeply");
  bytes[8] = 99;
  EXPECT_FAILURE(Bundle::parse(bytes), "format version 99, newer than");
}

TEST(Bundle, PackedInstructionsComeInFives) {
  std::string bytes = Bundle{{fullProgram()}}.serialize();
  StringRef key = "\"packed_instructions\":[";
  size_t first = bytes.find(key) + key.size(),
         length = bytes.find(',', first) + 1 - first;
  bytes.replace(first, length, length, ' ');
  EXPECT_FAILURE(Bundle::parse(resealed(bytes)), "five values for each");
}

TEST(Bundle, AMutatedManifestIsRefusedOrSafeToRun) {
  std::string bytes = Bundle{{fullProgram()}}.serialize();
  std::mt19937 random(0);
  int accepted = 0, refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string changed = bytes;
    size_t at = changed.find_first_of(
        "0123456789", headerBytes + random() % (bytes.size() - headerBytes));
    if (at == std::string::npos)
      continue;
    changed[at] = "0123456789-"[random() % 11];
    Expected<Bundle> bundle = Bundle::parse(resealed(changed));
    ++(bundle ? accepted : refused);
    consumeError(
        bundle ? checkCall(bundle->programs[0].plan, Call(200).arguments())
               : bundle.takeError());
  }
  EXPECT_GT(accepted, 300);
  EXPECT_GT(refused, 300);
}

TEST(Bundle, IndicesOutOfRangeAreRefused) {
  auto changed = [](auto change) {
    Program program = fullProgram();
    change(program.plan);
    return Bundle::parse(Bundle{{program}}.serialize());
  };
  EXPECT_FAILURE(changed([](Plan &p) { p.instructions[0].b = 2; }),
                 "bad instruction");
  EXPECT_FAILURE(changed([](Plan &p) { p.instructions.pop_back(); }),
                 "bad instruction");
  EXPECT_FAILURE(changed([](Plan &p) { p.checks[0].values[0] = 999; }),
                 "bad check");
  EXPECT_FAILURE(changed([](Plan &p) { p.tensorMaps[0].box.clear(); }),
                 "bad tensor map");
  EXPECT_FAILURE(changed([](Plan &p) { p.launches[0].operands[1].index = 1; }),
                 "bad launch");
  EXPECT_FAILURE(changed([](Plan &p) { p.parameters[0].strides.clear(); }),
                 "bad parameter");
}

TEST(Bundle, SelectsTheNewestTargetThatRuns) {
  Bundle bundle = example();
  for (auto [capability, target] :
       {std::pair{86, "sm_80"}, {90, "sm_90a"}, {120, "sm_89"}})
    EXPECT_EQ(cantFail(bundle.select("", {"GPU", capability})).target, target);
  EXPECT_FAILURE(bundle.select("f", {"T4", 75}), "build it for sm_75");
  EXPECT_FAILURE(bundle.select("f", {"V100", 70}), "V100 (sm_70) is too old");
  EXPECT_FAILURE(bundle.select("g", {"GPU", 90}), "no function 'g'; it has f");
}
