// Probes of the matrix instructions. Operands are small random integers, so
// sums are exact in any order, and any misplaced element changes them.

#include "Probe.h"

#include "llvm/ADT/APFloat.h"

namespace mlir::kernel::simulator::test {

using llvm::APFloat;
using llvm::StringRef;

static Bytes smallIntegers(StringRef type, size_t bytes) {
  const llvm::fltSemantics &format = type == "f16"    ? APFloat::IEEEhalf()
                                     : type == "bf16" ? APFloat::BFloat()
                                     : type == "tf32" ? APFloat::IEEEsingle()
                                                      : APFloat::Float8E4M3FN();
  uint64_t codes[7];
  for (int value = -3; value <= 3; ++value) {
    APFloat number(format, std::abs(value));
    codes[value + 3] =
        (value < 0 ? -number : number).bitcastToAPInt().getZExtValue();
  }
  Bytes data = randomBytes(bytes);
  if (type == "e4m3")
    for (uint8_t &code : data)
      code = codes[code % 7];
  else if (type == "tf32")
    for (uint32_t &code : viewAs<uint32_t>(data))
      code = codes[code % 7] | code >> 19; // The low 13 bits must not count.
  else
    for (uint16_t &code : viewAs<uint16_t>(data))
      code = codes[code % 7];
  return data;
}

static void unifyZeros(Bytes &bytes) {
  for (uint32_t &bits : viewAs<uint32_t>(bytes))
    bits = bits == 0x80000000 ? 0 : bits;
}

static std::string registerList(unsigned first, unsigned count) {
  std::string list = "{";
  for (unsigned i = first; i < first + count; ++i)
    list += fill(i == first ? "%r$0" : ", %r$0", i);
  return list + "}";
}

/// Loads `%r200` to `%r207` with the thread's own 32 bytes of input.
constexpr char loadOperands[] = R"(mad.wide.u32 %l0, %t, 32, %in;
ld.global.v4.b32 {%r200, %r201, %r202, %r203}, [%l0];
ld.global.v4.b32 {%r204, %r205, %r206, %r207}, [%l0+16];
)";

static std::string startSums(unsigned count) {
  std::string text;
  for (unsigned i = 0; i < count; ++i)
    text +=
        fill("add.u32 %r$0, %t, $1;\ncvt.rn.f32.u32 %r$0, %r$0;\n", i, 3 * i);
  return text;
}

static void storeResults(Probe &probe, unsigned count) {
  probe.body += fill("mad.wide.u32 %l0, %t, $0, %out;\n", 4 * count);
  for (unsigned i = 0; i < count; ++i)
    probe.body += fill("st.global.b32 [%l0+$0], %r$1;\n", 4 * i, i);
  probe.outputBytes = 4 * count * probe.threads;
}

static void addFragmentMoves(std::vector<Probe> &probes) {
  // Rows in a scattered order.
  std::string rows = "mul.lo.u32 %r9, %t, 23;\nand.b32 %r9, %r9, 63;\n"
                     "mad.lo.u32 %r9, %r9, 16, %smem;\n";
  for (unsigned count : {1, 2, 4})
    for (const char *layout : {"", ".trans"}) {
      std::string form =
          fill("matrix.sync.aligned.m8n8.x$0$1.shared.b16", count, layout);
      Probe load{"ld" + form,
                 fillShared(1024) + rows +
                     fill("ld$0 $1, [%r9];\n", form, registerList(0, count))};
      storeResults(load, count);
      Probe store{"st" + form, fillShared(1024) + rows + loadOperands +
                                   fill("st$0 [%r9], $1;\nbar.sync 0;\n", form,
                                        registerList(200, count)) +
                                   dumpShared(1024)};
      load.input = store.input = randomBytes(1024);
      probes.insert(probes.end(), {load, store});
    }
  Probe move{"movmatrix.sync.aligned.m8n8.trans.b16"};
  move.body = loadOperands + move.name + " %r0, %r200;\n";
  move.input = randomBytes(1024);
  storeResults(move, 1);
  probes.push_back(move);
}

static Probe mmaProbe(StringRef type, unsigned depth) {
  unsigned rhsRegisters = depth == 8 && type != "tf32" ? 1 : 2;
  Probe probe{
      fill("mma.sync.aligned.m16n8k$0.row.col.f32.$1.$1.f32", depth, type)};
  probe.body = loadOperands + startSums(4) +
               fill("$0 $1, $2, $3, $1;\n", probe.name, registerList(0, 4),
                    registerList(200, 2 * rhsRegisters),
                    registerList(204, rhsRegisters));
  probe.input = smallIntegers(type, 1024);
  probe.normalise = unifyZeros;
  storeResults(probe, 4);
  return probe;
}

namespace {

struct WgmmaForm {
  StringRef type = "f16";
  unsigned columns = 136, swizzle = 128;
  bool lhsInRegisters = false, lhsTransposed = false, rhsTransposed = false;
  bool keepsSums = true;
  int lhsScale = 1, rhsScale = 1;
  /// Added to both operands' addresses.
  unsigned offset = 0;
};

} // namespace

static Probe wgmmaProbe(const WgmmaForm &form) {
  // All of shared memory holds numbers, so any strides are valid. These differ
  // from each other and from the packed ones.
  constexpr uint32_t sharedBytes = 96 << 10;
  auto describe = [&](const char *name, uint64_t start, uint64_t leading,
                      uint64_t stride) {
    uint64_t mode = form.swizzle ? 8 - std::countr_zero(form.swizzle) : 0;
    return fill("add.u32 %r210, %smem, $1;\nbfe.u32 %r210, %r210, 4, 14;\n"
                "cvt.u64.u32 $0, %r210;\nor.b64 $0, $0, $2;\n",
                name, start + form.offset,
                mode << 62 | stride >> 4 << 32 | leading >> 4 << 16);
  };
  std::string instruction =
      fill("wgmma.mma_async.sync.aligned.m64n$0k$1.f32.$2.$2", form.columns,
           form.type == "e4m3" ? 32 : 16, form.type);
  std::string options = fill("$0, $1", form.lhsScale, form.rhsScale);
  if (form.type != "e4m3" && !form.lhsInRegisters)
    options += form.lhsTransposed ? ", 1" : ", 0";
  if (form.type != "e4m3")
    options += form.rhsTransposed ? ", 1" : ", 0";

  Probe probe{fill("$0 $1, $2, $3 (swizzle $4, offset $5)", instruction,
                   form.lhsInRegisters ? "registers" : "shared",
                   form.keepsSums ? "keep" : "drop", options, form.swizzle,
                   form.offset)};
  probe.threads = 128;
  probe.sharedBytes = sharedBytes;
  probe.input = smallIntegers(form.type, sharedBytes);
  probe.normalise = unifyZeros;
  probe.body =
      fillShared(sharedBytes) + "fence.proxy.async;\nbar.sync 0;\n" +
      loadOperands + startSums(form.columns / 2) +
      describe("%l1", 1024, 3072, 1024) + describe("%l2", 4096, 5120, 2048) +
      fill("setp.$0.u32 %p0, %b, 0;\nwgmma.fence.sync.aligned;\n"
           "$1 $2, $3, %l2, %p0, $4;\nwgmma.commit_group.sync.aligned;\n"
           "wgmma.wait_group.sync.aligned 0;\n",
           form.keepsSums ? "eq" : "ne", instruction,
           registerList(0, form.columns / 2),
           form.lhsInRegisters ? registerList(200, 4) : "%l1", options);
  storeResults(probe, form.columns / 2);
  return probe;
}

void addMatrixProbes(std::vector<Probe> &probes) {
  addFragmentMoves(probes);
  probes.insert(probes.end(),
                {mmaProbe("f16", 8), mmaProbe("f16", 16), mmaProbe("bf16", 16),
                 mmaProbe("e4m3", 32), mmaProbe("tf32", 8)});
  auto add = [&](const WgmmaForm &form) { probes.push_back(wgmmaProbe(form)); };
  for (unsigned swizzle : {0, 32, 64, 128}) {
    add({.swizzle = swizzle});
    add({.swizzle = swizzle, .lhsTransposed = true});
    add({.type = "bf16", .swizzle = swizzle, .rhsTransposed = true});
    add({.type = "e4m3", .swizzle = swizzle});
  }
  for (StringRef type : {"f16", "bf16", "e4m3"})
    add({.type = type, .lhsInRegisters = true});
  for (unsigned columns : {8, 24, 256}) {
    add({.columns = columns});
    add({.columns = columns, .lhsInRegisters = true, .rhsTransposed = true});
  }
  // Steps along a swizzled row, and to a row within the swizzle's period.
  for (unsigned offset : {32, 96, 384})
    add({.offset = offset});
  add({.swizzle = 64, .offset = 32});
  add({.columns = 32, .rhsTransposed = true, .offset = 64});
  add({.keepsSums = false});
  add({.lhsScale = -1});
  add({.lhsInRegisters = true, .rhsScale = -1});
  add({.lhsScale = -1, .rhsScale = -1});
}

} // namespace mlir::kernel::simulator::test
