// `cvt`. What kernels run in bulk has a quick form; the rest uses APFloat.

#include "Decoder.h"
#include "Numbers.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

namespace mlir::kernel::simulator {

using llvm::APFloat;
using llvm::APInt;
using llvm::RoundingMode;

namespace {

struct Conversion {
  Type to, from;
  RoundingMode rounding = RoundingMode::NearestTiesToEven;
  bool toIntegral = false, flushes = false, saturates = false;
  bool relu = false, staysFinite = false;

  uint64_t operator()(uint64_t bits) const;
};

} // namespace

static unsigned elementBits(Type type) { return type.bits >> type.isPair; }

static const llvm::fltSemantics &semantics(Type type) {
  return type.kind == Type::F16    ? APFloat::IEEEhalf()
         : type.kind == Type::BF16 ? APFloat::BFloat()
         : type.kind == Type::E4M3 ? APFloat::Float8E4M3FN()
                                   : APFloat::IEEEsingle();
}

static uint64_t extended(uint64_t bits, Type type) {
  unsigned unused = 64 - type.bits;
  return type.kind == Type::Signed ? int64_t(bits << unused) >> unused
                                   : bits << unused >> unused;
}

static uint64_t convertInteger(uint64_t bits, Type to, Type from, bool clamps) {
  bits = extended(bits, from);
  if (clamps) {
    bool isSigned = to.kind == Type::Signed;
    if (from.kind == Type::Signed && int64_t(bits) < 0)
      bits = isSigned ? std::max(int64_t(bits), llvm::minIntN(to.bits)) : 0;
    else
      bits = std::min(bits, llvm::maxUIntN(to.bits - isSigned));
  }
  return extended(bits, to);
}

uint64_t Conversion::operator()(uint64_t bits) const {
  APFloat value(semantics(from.isFloat() ? from : to));
  if (from.isFloat())
    value = APFloat(semantics(from),
                    APInt(64, bits).zextOrTrunc(elementBits(from)));
  else
    value.convertFromAPInt(APInt(64, extended(bits, from)),
                           from.kind == Type::Signed, rounding);
  if (flushes && from.kind == Type::F32 && value.isDenormal())
    value = APFloat::getZero(semantics(from), value.isNegative());

  bool inexact = false;
  if (to.isInteger()) {
    // APFloat clamps as the GPU does, and gives 0 for NaN.
    if (value.isNaN() && to.bits == 64)
      return uint64_t(1) << 63;
    llvm::APSInt integer(to.bits, to.kind != Type::Signed);
    value.convertToInteger(integer, rounding, &inexact);
    return extended(integer.getZExtValue(), to);
  }

  if (value.isNaN())
    return saturates ? 0 : llvm::maxUIntN(elementBits(to) - 1);
  if (toIntegral)
    value.roundToIntegral(rounding);
  bool negative = value.isNegative();
  value.convert(semantics(to), rounding, &inexact);
  if (staysFinite && !value.isFinite())
    value = APFloat::getLargest(semantics(to), negative);
  if (flushes && to.kind == Type::F32 && value.isDenormal())
    value = APFloat::getZero(semantics(to), negative);
  if ((relu || saturates) && negative)
    return 0;
  if (saturates)
    value = llvm::minimum(value, APFloat::getOne(semantics(to)));
  return value.bitcastToAPInt().getZExtValue();
}

/// Binds `fn`, from 64 bits to 64 bits, whatever the registers' widths.
template <typename Fn>
static void bindLoose(Decoder &d, Type to, Type from, Fn fn) {
  Register out = d.looseResults(to.bits)[0], in = d.looseSources(from.bits)[0];
  auto bind = [&]<typename Out, typename In>(Out, In) {
    Out mask = llvm::maxUIntN(out.bits);
    d.runWide([=](Warp &w, Mask active) {
      Out values[warpSize];
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] = fn(w.row<In>(in.slot)[lane]) & mask;
      w.write(out.slot, values, active);
      return Step::Next;
    });
  };
  auto bindResult = [&](auto result) {
    in.isWide() ? bind(result, uint64_t()) : bind(result, uint32_t());
  };
  out.isWide() ? bindResult(uint64_t()) : bindResult(uint32_t());
}

/// Two f32 into one register, the first into its upper half.
template <typename Pair, typename Fn>
static void bindPacking(Decoder &d, Fn narrow) {
  d.lanewiseWide<Pair, float, float>([=](float high, float low) {
    return narrow(high) << (4 * sizeof(Pair)) | narrow(low);
  });
}

/// To nearest even, between f32 and a 16-bit format.
template <typename Format>
static void bindQuick(Decoder &d, const Conversion &c) {
  uint32_t limit = Format::largest + !c.staysFinite;
  auto narrow = [=](float value) { return Format::narrow(value, limit); };
  if (c.to.isPair)
    bindPacking<uint32_t>(d, narrow);
  else if (c.from.kind == Type::F32)
    d.lanewiseWide<uint16_t, float>(narrow);
  else if (c.from.kind == Type::BF16)
    bindLoose(d, c.to, c.from,
              [](uint32_t code) { return asBits(BFloat::widen(code)); });
  else
    bindLoose(d, c.to, c.from, [](uint32_t code) {
      return asBits(canonical(Half::widen(code)));
    });
}

static void checkTarget(Decoder &d, const Conversion &c) {
  auto involves = [&](Type::Kind kind) {
    return c.to.kind == kind || c.from.kind == kind;
  };
  if (involves(Type::E4M3))
    d.needs(89);
  if (involves(Type::E4M3) && d.capability() == 89)
    d.needsVersion(81);
  if (involves(Type::BF16))
    d.needs(involves(Type::F32) && !c.flushes ? 80 : 90);
  if (c.to.isPair || c.relu)
    d.needs(80);
  bool pairsAgree =
      c.from.isPair ? c.to.isPair && involves(Type::E4M3) && involves(Type::F16)
                    : !c.to.isPair || c.from.kind == Type::F32;
  if (!pairsAgree || involves(Type::Predicate) ||
      (c.to.kind == Type::E4M3 && !(c.to.isPair && c.staysFinite)))
    d.fail("'cvt' does not take these types");
}

bool decodeConvert(Decoder &d) {
  if (d.opcode != "cvt")
    return false;
  // The one f64 instruction, since printf takes floats in no other type.
  if (d.takeFirst("f64")) {
    d.expect("f32");
    d.lanewise<uint64_t, float>(
        [](float value) { return std::bit_cast<uint64_t>(double(value)); });
    return true;
  }
  if (d.take("tf32")) {
    d.needs(80);
    d.expect("rna");
    d.expect("f32");
    d.lanewise<uint32_t, float>([](float value) {
      return (value != value ? 0x7fffffff : asBits(value) + 0x1000) & ~0x1fffu;
    });
    return true;
  }
  static constexpr RoundingMode modes[] = {
      RoundingMode::NearestTiesToEven, RoundingMode::TowardZero,
      RoundingMode::TowardNegative, RoundingMode::TowardPositive};
  Conversion c{d.takeType(), d.takeType()};
  int mode = d.takeOneOf({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"});
  c.rounding = modes[std::max(mode, 0) % 4];
  c.toIntegral = mode >= 4;
  c.flushes = d.take("ftz");
  c.saturates = d.take("sat");
  c.relu = d.take("relu");
  c.staysFinite = d.take("satfinite");
  checkTarget(d, c);

  Type to = c.to, from = c.from;
  bool quick = mode <= 0 && !c.flushes && !c.saturates && !c.relu;
  auto between = [&](Type::Kind a, Type::Kind b) {
    return quick && ((to.kind == a && from.kind == b) ||
                     (to.kind == b && from.kind == a));
  };
  if (to.isInteger() && from.isInteger())
    bindLoose(d, to, from, [=](uint64_t bits) {
      return convertInteger(bits, to, from, c.saturates);
    });
  else if (between(Type::F32, Type::F16))
    bindQuick<Half>(d, c);
  else if (between(Type::F32, Type::BF16))
    bindQuick<BFloat>(d, c);
  else if (between(Type::F32, Type::E4M3) && to.isPair)
    bindPacking<uint16_t>(
        d, [](float value) { return Float8::narrow(value, Float8::largest); });
  else if (to.isPair && from.isPair)
    bindLoose(d, to, from, [=](uint64_t pair) {
      return c(pair >> elementBits(from)) << elementBits(to) | c(pair);
    });
  else if (to.isPair && to.bits == 32)
    bindPacking<uint32_t>(d, [=](float value) { return c(asBits(value)); });
  else if (to.isPair)
    bindPacking<uint16_t>(d, [=](float value) { return c(asBits(value)); });
  else
    bindLoose(d, to, from, c);
  return true;
}

} // namespace mlir::kernel::simulator
