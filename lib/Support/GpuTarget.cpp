#include "kernel-mlir/Support/GpuTarget.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using mlir::kernel::GpuTarget;

static constexpr GpuTarget targets[] = {
    {"sm_75", 75, 74, 64 << 10, 40, 1024},
    {"sm_80", 80, 74, 163 << 10, 108, 2048},
    {"sm_86", 86, 74, 99 << 10, 84, 1536},
    {"sm_89", 89, 78, 99 << 10, 128, 1536},
    {"sm_90a", 90, 80, 227 << 10, 132, 2048},
};

ArrayRef<GpuTarget> GpuTarget::all() { return targets; }

Expected<const GpuTarget &> GpuTarget::lookup(StringRef spelling) {
  std::string key = spelling.trim().lower();
  erase_if(key, [](char c) { return c == '_' || c == '.'; });
  StringRef number = key;
  number.consume_front("sm");
  for (const GpuTarget &target : targets)
    if (number == target.name.drop_front(3) ||
        number == std::to_string(target.capability))
      return target;
  auto names = map_range(targets, [](auto &t) -> StringRef { return t.name; });
  return createStringError("unknown target '" + spelling +
                           "'; the targets are " + join(names, ", "));
}

/// CUDA 12.0 lacks `st.async`. It gets a plain store, a fence, and then the
/// count of its bytes.
static std::string withoutAsyncStore(StringRef line) {
  static const Regex store(
      "st\\.async.*::bytes(\\.v([24]))?\\.f32 (.*), (\\[[^[]*\\]);");
  SmallVector<StringRef, 5> parts;
  if (!store.match(line, &parts))
    return line == ".version 8.1" ? ".version 8.0" : line.str();
  return formatv("\tst.shared::cluster{0}.f32 {1};\n\tfence.acq_rel.cluster;\n"
                 "\tmbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 "
                 "{2}, {3};",
                 parts[1], parts[3], parts[4],
                 parts[2].empty() ? 4 : 4 * (parts[2][0] - '0'));
}

// Before CUDA 12.3, ptxas does not hold the code after a `setmaxnreg` to that
// budget, and a warp that touches a register it gave up stops on an illegal
// instruction. Without the budgets, every warp keeps its launch share and
// spills what does not fit.
std::string mlir::kernel::adaptToAssembler(StringRef ptx, int cudaVersion) {
  if (cudaVersion >= 12030)
    return ptx.str();
  std::string kept;
  for (StringRef line : split(ptx, '\n'))
    if (!line.ltrim().starts_with("setmaxnreg."))
      kept.append(cudaVersion < 12010 ? withoutAsyncStore(line) : line.str())
          .push_back('\n');
  return kept;
}
