// One probe for each scalar, conversion and cross-lane instruction, over edge
// values in every combination and then random ones.

#include "Probe.h"

#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <cmath>
#include <random>

namespace mlir::kernel::simulator::test {

using llvm::StringRef;

namespace {

constexpr uint32_t threads = 256, blocks = 16, mostSources = 4;

// An instruction's operands are spelt as letters, the result first:
//   p predicate    h, r, l integers of 16, 32 and 64 bits    n a bit count
//   f f32    g f32 of moderate size    e, E f16 and a pair    b, B the same of
//   bf16 q a pair of e4m3
const char *registerPrefix(char kind) {
  return kind == 'p'                        ? "%p"
         : StringRef("hebq").contains(kind) ? "%h"
         : kind == 'l'                      ? "%l"
                                            : "%r";
}

std::vector<uint64_t> edgeValues(char kind) {
  switch (kind) {
  case 'f': {
    std::vector<uint64_t> values;
    for (float value : {0.0f, 1.0f, 0.5f, 2.5f, 448.0f, 464.0f, 65520.0f,
                        0x1p-10f, 0x1p-25f, 0x1.002p0f, 0x1.01p0f, 0x1p-140f,
                        0x1p31f, 0x1p63f, 0x1.fffffep127f, INFINITY})
      for (float sign : {1.0f, -1.0f})
        values.push_back(std::bit_cast<uint32_t>(sign * value));
    values.push_back(0x7fc00000);
    return values;
  }
  case 'e':
  case 'E':
    return {0, 0x8000, 1, 0x3c00, 0xbc00, 0x7bff, 0x7c00, 0xfc00, 0x7e00};
  case 'b':
  case 'B':
    return {0, 0x8000, 1, 0x3f80, 0xbf80, 0x7f7f, 0x7f80, 0xff80, 0x7fc0};
  case 'n':
    return {0, 1, 15, 16, 31, 32, 33, 63, 64, 200};
  case 'g':
    return {0x3f800000};
  case 'p': {
    // Runs long enough that whole warps agree.
    std::vector<uint64_t> values(80, 0);
    values.resize(160, 2);
    return values;
  }
  default:
    return {1, ~0ull, 0x7fff, 0x8000, 0x7fffffff, 0x80000000, 1ull << 63};
  }
}

uint64_t randomValue(char kind, std::mt19937_64 &random) {
  uint64_t bits = random();
  // Exponents near the narrow formats' range, and often a short fraction, which
  // makes ties.
  if (kind == 'f')
    return (bits & (bits >> 40 & 1 ? 0x807fffff : 0x807ff000)) |
           (100 + (bits >> 48) % 50) << 23;
  if (kind == 'g')
    return (bits & 0x807fffff) | (120 + (bits >> 48) % 10) << 23;
  if (kind == 'n')
    return bits % 40;
  // No integer is zero, so that each can be a divisor.
  bits >>= kind == 'l' || kind == 'r' ? random() % 4 * 14 : 0;
  return bits & 0xffff ? bits : 3;
}

Bytes makeInput(StringRef sources) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> words(threads * blocks * mostSources);
  for (uint32_t thread = 0; thread < threads * blocks; ++thread) {
    uint32_t digits = thread;
    for (auto [index, kind] : llvm::enumerate(sources)) {
      std::vector<uint64_t> edges = edgeValues(kind);
      words[thread * mostSources + index] = thread < threads * blocks / 2
                                                ? edges[digits % edges.size()]
                                                : randomValue(kind, random);
      digits /= edges.size();
    }
  }
  return toBytes(words);
}

template <typename T, T Infinity>
void unifyNans(Bytes &bytes) {
  constexpr T magnitude = T(~T(0)) >> 1;
  for (T &value : viewAs<T>(bytes))
    if ((value & magnitude) > Infinity)
      value = magnitude;
}

/// Stores the first source, adds the second to it there, and loads the result.
std::string inMemory(StringRef mnemonic, llvm::ArrayRef<std::string> operands) {
  bool isShared = mnemonic.contains(".shared");
  std::string access = fill("$0.b$1", isShared ? "shared" : "global",
                            operands[0] == "%h0" ? 16 : 32);
  return fill("mad.lo.u32 %r9, %t, 4, %smem;\nst.$0 [$1], $2;\n$3 [$1], $4;\n"
              "ld.$0 $5, [$1];\n",
              access, isShared ? "%r9" : "%out", operands[1], mnemonic,
              mnemonic.contains(".v2") ? fill("{$0, $0}", operands[2])
                                       : operands[2],
              operands[0]);
}

/// What follows a space in `instruction` is its last operands.
Probe makeProbe(const std::string &instruction, StringRef kinds) {
  Probe probe{instruction, fill("mad.lo.u32 %r9, %b, $0, %t;\n"
                                "mad.wide.u32 %in, %r9, $1, %in;\n"
                                "mad.wide.u32 %out, %r9, 8, %out;\n",
                                threads, 8 * mostSources)};
  std::vector<std::string> operands;
  for (auto [index, kind] : llvm::enumerate(kinds)) {
    std::string name = registerPrefix(kind) + std::to_string(index);
    operands.push_back(name);
    if (index > 0 && kind == 'p')
      probe.body += fill("ld.global.b32 %r9, [%in+$1];\n"
                         "and.b32 %r9, %r9, 2;\nsetp.ne.b32 $0, %r9, 0;\n",
                         name, 8 * (index - 1));
    else if (index > 0)
      probe.body += fill("ld.global.b$2 $0, [%in+$1];\n", name, 8 * (index - 1),
                         name[1] == 'h'   ? 16
                         : name[1] == 'r' ? 32
                                          : 64);
  }
  auto [mnemonic, suffix] = StringRef(instruction).split(' ');
  probe.body += mnemonic.starts_with("red.")
                    ? inMemory(mnemonic, operands)
                    : fill("$0 $1$2$3;\n", mnemonic, llvm::join(operands, ", "),
                           suffix.empty() ? "" : ", ", suffix);
  if (operands[0] == "%p0")
    probe.body += "selp.b64 %l0, 1, 0, %p0;\n";
  else if (operands[0] != "%l0")
    probe.body += fill("cvt.u64.u$0 %l0, $1;\n", operands[0] == "%h0" ? 16 : 32,
                       operands[0]);
  probe.body += "st.global.b64 [%out], %l0;";

  probe.threads = threads;
  probe.blocks = blocks;
  probe.input = makeInput(kinds.drop_front());
  probe.outputBytes = 8 * threads * blocks;
  switch (llvm::toLower(kinds[0])) {
  case 'f':
    probe.normalise = unifyNans<uint32_t, 0x7f800000>;
    break;
  case 'e':
    probe.normalise = unifyNans<uint16_t, 0x7c00>;
    break;
  case 'b':
    probe.normalise = unifyNans<uint16_t, 0x7f80>;
    break;
  case 'q':
    probe.normalise = unifyNans<uint8_t, 0x7e>;
  }
  return probe;
}

/// `a(b|c)d` stands for `abd` and `acd`.
std::vector<std::string> expand(const std::string &pattern) {
  size_t open = pattern.find('('), close = pattern.find(')');
  if (open == std::string::npos)
    return {pattern};
  std::vector<std::string> all;
  for (StringRef choice :
       llvm::split(StringRef(pattern).slice(open + 1, close), '|'))
    llvm::append_range(all, expand(pattern.substr(0, open) + choice.str() +
                                   pattern.substr(close + 1)));
  return all;
}

constexpr std::pair<const char *, const char *> exactForms[] = {
    {"(add|sub|mul.lo|mul.hi|min|max|div|rem).s16", "hhh"},
    {"(mul.hi|min|div).u16", "hhh"},
    {"(add|sub|mul.lo).s32", "rrr"},
    {"(mul.hi|min|max).(s|u)32", "rrr"},
    {"(add|sub|mul.lo|mul.hi|max).s64", "lll"},
    {"(mul.hi|min).u64", "lll"},
    {"(div|rem).(s|u)32 7", "rr"},
    {"(div|rem).(s|u)64", "lll"},
    {"mad.(lo|hi).s32", "rrrr"},
    {"mad.lo.s64", "llll"},
    {"mul.wide.(s|u)16", "rhh"},
    {"mul.wide.(s|u)32", "lrr"},
    {"mad.wide.(s|u)32", "lrrl"},
    {"(neg.s|abs.s|not.b)16", "hh"},
    {"(neg.s|abs.s|not.b|brev.b|popc.b|clz.b)32", "rr"},
    {"(popc|clz).b64", "rl"},
    {"(and|or|xor).b32", "rrr"},
    {"(and|or|xor).pred", "ppp"},
    {"not.pred", "pp"},
    {"(shl.b|shr.u|shr.s)16", "hhn"},
    {"(shl.b|shr.u|shr.s)32", "rrn"},
    {"(shl.b|shr.u|shr.s)64", "lln"},
    {"shf.(l|r).(wrap|clamp).b32", "rrrn"},
    {"bfe.(s|u)32", "rrnn"},
    {"bfe.(s|u)64", "llnn"},
    {"bfi.b32", "rrrnn"},
    {"lop3.b32 0x6a", "rrrr"},
    {"prmt.b32(|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16)", "rrrr"},
    {"selp.b16", "hhhp"},
    {"selp.b64", "lllp"},
    {"setp.(eq|ne|lt|le|gt|ge).s32", "prr"},
    {"setp.lt.(s|u)16", "phh"},
    {"setp.gt.(s|u)64", "pll"},

    {"(add.rn|sub.rn|mul.rn|div.rn|min|max|min.NaN|max.NaN|copysign).f32",
     "fff"},
    {"(add.rn|mul.rn|max).ftz.f32", "fff"},
    {"add.rn.sat.f32", "fff"},
    {"fma.rn(|.ftz).f32", "ffff"},
    {"(neg|abs|rcp.rn|sqrt.rn).f32", "ff"},
    {"setp.(eq|ne|lt|ge|num|nan|equ|neu|ltu|leu|gtu|geu).f32", "pff"},
    {"(add.rn|mul.rn|min).f16", "eee"},
    {"(add.rn|sub.rn|mul.rn|max.NaN).f16x2", "EEE"},
    {"(add.rn|mul.rn|max).bf16x2", "BBB"},
    {"(neg|abs).f16x2", "EE"},
    {"neg.bf16", "bb"},
    {"fma.rn.f16x2", "EEEE"},
    {"fma.rn.bf16x2", "BBBB"},
    {"setp.ltu.f16", "pee"},
    {"setp.gt.bf16", "pbb"},

    {"cvt.(s32.s16|u32.u16|s32.s8|u32.u8)", "rh"},
    {"cvt.(u16.u32|s16.s8|sat.s16.s32|sat.u16.s32|sat.s16.u32)", "hr"},
    {"cvt.(s64.s32|u64.u32|s64.s16)", "lr"},
    {"cvt.(u32.u64|sat.s32.s64|sat.u32.s64)", "rl"},
    {"cvt.(rn|rz|rm|rp).f32.(s|u)32", "fr"},
    {"cvt.rn.f32.(s|u)64", "fl"},
    {"cvt.rn.f32.(s|u)16", "fh"},
    {"cvt.rn.f16.s32", "er"},
    {"cvt.rn.bf16.s32", "br"},
    {"cvt.(rni|rzi|rmi|rpi).(s|u)32.f32", "rf"},
    {"cvt.rzi.(s|u)64.f32", "lf"},
    {"cvt.rzi.(s|u)16.f32", "hf"},
    {"cvt.rzi.s32.f16", "re"},
    {"cvt.(rni|rzi|rmi|rpi|sat|ftz).f32.f32", "ff"},
    {"cvt.(rn|rz|rm|rp|rn.sat|rn.relu|rn.satfinite).f16.f32", "ef"},
    {"cvt.(rn|rz|rn.relu|rn.satfinite).bf16.f32", "bf"},
    {"cvt.(rn|rz|rn.relu|rn.satfinite).f16x2.f32", "Eff"},
    {"cvt.(rn|rz|rn.relu|rn.satfinite).bf16x2.f32", "Bff"},
    {"cvt.rna.tf32.f32", "ff"},
    {"cvt.f32.f16", "fe"},
    {"cvt.f32.bf16", "fb"},
    {"cvt.rn.f16.bf16", "eb"},
    {"cvt.rn.bf16.f16", "be"},
    {"cvt.rn.satfinite(|.relu).e4m3x2.f32", "qff"},
    {"cvt.rn.satfinite.e4m3x2.f16x2", "qE"},
    {"cvt.rn.f16x2.e4m3x2", "Eq"},

    {"red.(global.add|global.add.v2|shared.add).f32", "fff"},
    {"red.global.add.noftz.f16", "eee"},
    {"red.global.add.noftz(|.v2).f16x2", "EEE"},
    {"red.global.add.noftz.bf16", "bbb"},
    {"red.global.add.noftz(|.v2).bf16x2", "BBB"},

    {"shfl.sync.(down|bfly|idx).b32 (31|0x181f), -1", "rrn"},
    {"shfl.sync.up.b32 (0|0x1800), -1", "rrn"},
    {"vote.sync.(all|any|uni).pred -1", "pp"},
    {"vote.sync.ballot.b32 -1", "rp"},
};

/// The errors are those that the PTX manual allows, and one rounding more.
constexpr struct {
  const char *pattern, *kinds;
  double relative, absolute;
} approximateForms[] = {
    {"(ex2|rcp|rsqrt|sqrt).approx(|.ftz).f32", "ff", 0x1p-21, 0x1p-148},
    {"lg2.approx(|.ftz).f32", "ff", 0x1p-21, 0x1p-21},
    {"tanh.approx.f32", "ff", 0x1p-10, 0},
    {"(sin|cos).approx.f32", "fg", 0, 0x1p-19},
    {"div.(full|approx).f32", "fgg", 0x1p-21, 0},
    {"div.full.ftz.f32", "fff", 0x1p-21, 0x1p-126},
};

} // namespace

void addScalarProbes(std::vector<Probe> &probes) {
  for (auto [pattern, kinds] : exactForms)
    for (const std::string &instruction : expand(pattern))
      probes.push_back(makeProbe(instruction, kinds));
  for (auto [pattern, kinds, relative, absolute] : approximateForms)
    for (const std::string &instruction : expand(pattern)) {
      Probe &probe = probes.emplace_back(makeProbe(instruction, kinds));
      probe.relative = relative;
      probe.absolute = absolute;
    }
}

} // namespace mlir::kernel::simulator::test
