// Arithmetic on f32, f16 and bf16. The `.approx` forms are as exact as the
// host's library, which is within what the hardware promises.

#include "Comparison.h"
#include "Numbers.h"

#include <cmath>

namespace mlir::kernel::simulator {

/// Binds `fn` on the bits of 16-bit floats, alone or in pairs.
template <typename Format, typename... Floats, typename Fn>
static void bindNarrow(Decoder &d, bool isPair, Fn fn) {
  auto one = [=](auto... codes) {
    return Format::narrow(fn(Format::widen(codes)...));
  };
  if (isPair)
    d.lanewiseWide<uint32_t, Stored<Floats>...>([=](auto... pairs) {
      return one((pairs & 0xffff)...) | one((pairs >> 16)...) << 16;
    });
  else
    d.lanewise<uint16_t, std::conditional_t<true, uint16_t, Floats>...>(one);
}

template <typename... Floats, typename Fn>
static void bindSingle(Decoder &d, Type type, Fn fn) {
  if (type.kind != Type::F32)
    d.fail("'" + d.opcode + "' does not take this type");
  bool flushes = d.take("ftz"), saturates = d.take("sat");
  if (!flushes && !saturates)
    return d.lanewiseWide<float, Floats...>(
        [=](auto... values) { return canonical(fn(values...)); });
  d.lanewise<float, Floats...>([=](auto... values) {
    float result = flushes ? flushed(fn(flushed(values)...)) : fn(values...);
    return saturates ? saturated(result) : canonical(result);
  });
}

/// f32 has enough bits that rounding a sum or product twice does no harm.
template <typename... Floats, typename Fn>
static void bind(Decoder &d, Type type, Fn fn) {
  if (type.kind == Type::F16)
    bindNarrow<Half, Floats...>(d, type.isPair, fn);
  else if (type.kind == Type::BF16)
    bindNarrow<BFloat, Floats...>(d, type.isPair, fn);
  else
    bindSingle<Floats...>(d, type, fn);
}

/// `a * b + c` rounded to odd, so that a second, narrower rounding is right.
static float fmaToOdd(float a, float b, float c) {
  double product = double(a) * b, sum = product + c, added = sum - product;
  float rounded = sum;
  double error = (sum - rounded) + ((product - (sum - added)) + (c - added));
  if (!std::isfinite(error) || error == 0 || asBits(rounded) % 2)
    return rounded;
  return std::nextafter(rounded, error > 0 ? INFINITY : -INFINITY);
}

static void decodeMinMax(Decoder &d, Type type) {
  bool keepsNan = d.take("NaN"), isMax = d.opcode == "max";
  if (keepsNan || type.kind != Type::F32)
    d.needs(80);
  bind<float, float>(d, type, [=](float a, float b) {
    if (a != a || b != b)
      return keepsNan ? NAN : a != a ? b : a;
    bool less = a < b || (a == b && std::signbit(a));
    return less == isMax ? b : a;
  });
}

template <typename Format>
static void decodeNarrowSetp(Decoder &d, Type type, Comparison holds) {
  if (!type.isPair)
    return d.lanewise<bool, uint16_t, uint16_t>([=](uint16_t a, uint16_t b) {
      return holds(Format::widen(a), Format::widen(b));
    });
  std::array<Slot, 2> out = {d.result(1), d.secondResult()};
  Slot a = d.source(32), b = d.source(32);
  d.run([=](Warp &w, Mask active) {
    for (unsigned half = 0; half < 2; ++half) {
      uint32_t values[warpSize];
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] =
            holds(Format::widen(w.row(a)[lane] >> 16 * half & 0xffff),
                  Format::widen(w.row(b)[lane] >> 16 * half & 0xffff));
      w.write(out[half], values, active);
    }
    return Step::Next;
  });
}

static void decodeSetp(Decoder &d, Type type) {
  Comparison holds = Comparison::take(d);
  if (type.kind == Type::F16)
    return decodeNarrowSetp<Half>(d, type, holds);
  if (type.kind == Type::BF16)
    return decodeNarrowSetp<BFloat>(d, type, holds);
  d.lanewiseWide<bool, float, float>(
      [=, flushes = d.take("ftz")](float a, float b) {
        return flushes ? holds(flushed(a), flushed(b)) : holds(a, b);
      });
}

static float (*findFunction(StringRef opcode))(float) {
  static constexpr std::pair<StringRef, float (*)(float)> functions[] = {
      {"ex2", [](float x) { return std::exp2(x); }},
      {"lg2", [](float x) { return std::log2(x); }},
      {"tanh", [](float x) { return std::tanh(x); }},
      {"sin", [](float x) { return std::sin(x); }},
      {"cos", [](float x) { return std::cos(x); }},
      {"rsqrt", [](float x) { return float(1 / std::sqrt(double(x))); }}};
  for (auto [name, function] : functions)
    if (name == opcode)
      return function;
  return nullptr;
}

bool decodeFloat(Decoder &d) {
  static constexpr StringRef opcodes[] = {
      "add", "sub", "mul", "fma", "div",  "rcp",     "sqrt",
      "neg", "abs", "min", "max", "setp", "copysign"};
  StringRef op = d.opcode;
  auto *function = findFunction(op);
  if (!d.peekType().isFloat() || d.peekType().kind == Type::E4M3 ||
      !(function || llvm::is_contained(opcodes, op)))
    return false;
  Type type = d.takeType();
  if (type.kind == Type::BF16)
    d.needs(llvm::is_contained<std::initializer_list<StringRef>>(
                {"fma", "neg", "abs", "min", "max"}, op)
                ? 80
                : 90);

  if (function) {
    d.expect("approx");
    bind<float>(d, type, function);
  } else if (op == "add") {
    d.take("rn");
    bind<float, float>(d, type, std::plus<float>());
  } else if (op == "sub") {
    d.take("rn");
    bind<float, float>(d, type, std::minus<float>());
  } else if (op == "mul") {
    d.take("rn");
    bind<float, float>(d, type, std::multiplies<float>());
  } else if (op == "fma") {
    d.expect("rn");
    if (type.kind == Type::F32)
      bindSingle<float, float, float>(d, type, [](float a, float b, float c) {
        return __builtin_fmaf(a, b, c);
      });
    else
      bind<float, float, float>(d, type, &fmaToOdd);
  } else if (op == "div") {
    // The quick form multiplies by a reciprocal that may be flushed to zero.
    bool quick = d.expectOneOf({"rn", "full", "approx"}) == 2;
    bindSingle<float, float>(d, type, [=](float a, float b) {
      return quick && std::abs(b) > 0x1p126f ? a * flushed(1 / b) : a / b;
    });
  } else if (op == "rcp") {
    d.expectOneOf({"rn", "approx"});
    bindSingle<float>(d, type, [](float a) { return 1 / a; });
  } else if (op == "sqrt") {
    d.expectOneOf({"rn", "approx"});
    bindSingle<float>(d, type, [](float a) { return std::sqrt(a); });
  } else if (op == "neg") {
    bind<float>(d, type, std::negate<float>());
  } else if (op == "abs") {
    bind<float>(d, type, [](float a) { return std::abs(a); });
  } else if (op == "copysign") {
    bindSingle<float, float>(
        d, type, [](float sign, float a) { return std::copysign(a, sign); });
  } else if (op == "setp") {
    decodeSetp(d, type);
  } else {
    decodeMinMax(d, type);
  }
  return true;
}

} // namespace mlir::kernel::simulator
