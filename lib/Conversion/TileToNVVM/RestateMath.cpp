// The functions that upstream leaves to a library, or expands in a way that
// holds for only a part of f32: it cancels near zero, overflows early, or loses
// the sign of a negative base.

#include "RestateMath.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tile;
using std::numbers::ln2;
using std::numbers::pi;

static constexpr double infinity = INFINITY, notANumber = NAN,
                        leastNormal = 0x1p-126;

Expr tile::polynomial(const Expr &x, ArrayRef<double> coefficients) {
  Expr sum = coefficients.front();
  for (double coefficient : coefficients.drop_front())
    sum = fma(sum, x, coefficient);
  return sum;
}

static Expr withSign(const Expr &size, const Expr &sign) {
  return Expr::apply<math::CopySignOp>({size, sign});
}
static Expr isNegative(const Expr &x) { return withSign(1.0, x) < 0.0; }
static Expr root(const Expr &x) { return Expr::apply<math::SqrtOp>(x); }
static Expr logOfOnePlus(const Expr &x) {
  return Expr::apply<math::Log1pOp>(x);
}

/// Upstream's logarithms take a subnormal number for the least normal one.
template <typename Op>
static Expr logarithm(const Expr &x, double ofTwo) {
  Expr isTiny = x < leastNormal;
  return Expr::apply<Op>(select(isTiny, x * 0x1p24, x)) -
         select(isTiny, 24 * ofTwo, 0.0);
}
static Expr naturalLog(const Expr &x) { return logarithm<math::LogOp>(x, ln2); }
static Expr binaryLog(const Expr &x) { return logarithm<math::Log2Op>(x, 1); }

/// `size` as a number of quarter turns, and an angle within an eighth of a
/// turn. Only the 96 bits of 2/pi around its exponent matter.
static std::pair<Expr, Expr> quarterTurns(ImplicitLocOpBuilder &b,
                                          const Expr &size) {
  constexpr int64_t twoOverPi[] = {0,          0xA2F9836E, 0x4E441529,
                                   0xFC2757D1, 0xF534DDC0, 0xDB629599,
                                   0x3C439041, 0xFE5163AB};
  Expr bits = size.bitsAs(b.getI32Type()).i64();
  Expr mantissa = (bits & 0x7fffff) | 0x800000,
       start = max((bits >> 23) - 120, 0);
  auto part = [&](int64_t index) {
    auto twoWords = [&](int64_t first) {
      return Expr(twoOverPi[first + index] << 32 | twoOverPi[first + index + 1])
          .as(b, b.getI64Type());
    };
    Expr words = twoWords(0);
    for (int64_t first : {1, 2, 3, 4})
      words = select(start >= 32 * first, twoWords(first), words);
    return (words << (start & 31) >> 32) * mantissa;
  };
  // Quarter turns modulo 4, with 62 bits after the point.
  Expr fixed = (part(0) << 32) + part(1) + (part(2) >> 32);
  Expr turns = (fixed + (int64_t(1) << 61)) >> 62;
  Expr angle = (fixed - (turns << 62)).f32() * (pi / 2 * 0x1p-62);
  Expr isSmall = size < pi / 4;
  // An infinity or a NaN makes the product NaN.
  return {select(isSmall, 0, turns.i32()),
          select(isSmall, size, fma(size, 0.0, angle))};
}

static std::pair<Expr, Expr> sineAndCosine(ImplicitLocOpBuilder &b,
                                           const Expr &x) {
  auto [turns, angle] = quarterTurns(b, abs(x));
  Expr square = angle * angle;
  Expr sine = angle * polynomial(square, {1.0 / 362880, -1.0 / 5040, 1.0 / 120,
                                          -1.0 / 6, 1.0});
  Expr cosine =
      polynomial(square, {1.0 / 40320, -1.0 / 720, 1.0 / 24, -0.5, 1.0});
  auto after = [&](const Expr &quarters) {
    Expr size = select(equal(quarters & 1, 0), sine, cosine);
    return select(equal(quarters & 2, 0), size, -size);
  };
  return {after(turns) * withSign(1.0, x), after(turns + 1)};
}

/// (e^|x| + sign * e^-|x|) / 2, which is finite a little longer than e^|x|.
static Expr halfExponentials(const Expr &x, double sign) {
  Expr half = Expr::apply<math::ExpOp>(abs(x) * 0.5);
  return fma(half * 0.5, half, (sign / 2) / (half * half));
}

static Expr hyperbolicSine(const Expr &x) {
  Expr series = x * polynomial(x * x, {1.0 / 5040, 1.0 / 120, 1.0 / 6, 1.0});
  return select(abs(x) < 0.5, series, withSign(halfExponentials(x, -1), x));
}

/// log(1 + `excess`), which is log(2 `size`) where `excess` may overflow.
static Expr inverseHyperbolic(const Expr &size, const Expr &excess) {
  return select(size > 1e9, naturalLog(size) + ln2, logOfOnePlus(excess));
}

static Expr arcTangent(const Expr &y, const Expr &x) {
  Expr up = abs(y), along = abs(x), isSteep = up > along;
  Expr slope = select(isSteep, along, up) / select(isSteep, up, along);
  slope = select(equal(up, along), select(equal(up, 0.0), 0.0, 1.0), slope);
  Expr angle = Expr::apply<math::AtanOp>(slope);
  angle = select(isSteep, pi / 2 - angle, angle);
  return withSign(select(isNegative(x), pi - angle, angle), y);
}

static Expr cubeRoot(const Expr &x) {
  Expr guess = withSign(exp2(binaryLog(abs(x)) * (1.0 / 3)), x);
  Expr better = fma(x / guess / guess - guess, 1.0 / 3, guess);
  return select(equal(x + x, x), x, better);
}

static Expr isWhole(const Expr &x) {
  return equal(Expr::apply<math::TruncOp>(x), x);
}

static Expr power(const Expr &x, const Expr &y, const Expr &isOdd) {
  Expr isOne = equal(y, 0.0) | equal(x, 1.0) | (equal(x, -1.0) & isWhole(y));
  Expr size = select(isOne, 1.0, exp2(y * binaryLog(abs(x))));
  return select((x < 0.0) & (x > -infinity) & ~isWhole(y), notANumber,
                select(isOdd, withSign(size, x), size));
}

Expr tile::restateMath(Operation *op, ImplicitLocOpBuilder &b) {
  Expr x(b, op->getOperand(0)), y(b, op->getOperands().back());
  if (!x.type().isF32())
    return {};
  auto otherLeg = [&] { return root((1.0 - x) * (1.0 + x)); };
  return TypeSwitch<Operation *, Expr>(op)
      .Case([&](math::IsInfOp) { return equal(abs(x), infinity); })
      .Case([&](math::ClampFOp clamp) {
        Expr low(b, clamp.getMin());
        return Expr::apply<arith::MaximumFOp>(
            {Expr::apply<arith::MinimumFOp>({x, y}), low});
      })
      .Case([&](math::LogOp) { return naturalLog(x); })
      .Case([&](math::Log2Op) { return binaryLog(x); })
      .Case([&](math::Log10Op) { return naturalLog(x) * std::numbers::log10e; })
      .Case([&](math::SinOp) { return sineAndCosine(b, x).first; })
      .Case([&](math::CosOp) { return sineAndCosine(b, x).second; })
      .Case([&](math::TanOp) {
        auto [sine, cosine] = sineAndCosine(b, x);
        return sine / cosine;
      })
      .Case([&](math::AsinOp) { return arcTangent(x, otherLeg()); })
      .Case([&](math::AcosOp) { return arcTangent(otherLeg(), x); })
      .Case([&](math::Atan2Op) { return arcTangent(x, y); })
      .Case([&](math::SinhOp) { return hyperbolicSine(x); })
      .Case([&](math::CoshOp) { return halfExponentials(x, 1); })
      .Case([&](math::AsinhOp) {
        Expr excess = abs(x) + x * x / (1.0 + root(fma(x, x, 1.0)));
        return withSign(inverseHyperbolic(abs(x), excess), x);
      })
      .Case([&](math::AcoshOp) {
        return inverseHyperbolic(x, x - 1.0 + root(x - 1.0) * root(x + 1.0));
      })
      .Case([&](math::AtanhOp) {
        return withSign(logOfOnePlus(2.0 * abs(x) / (1.0 - abs(x))) * 0.5, x);
      })
      .Case([&](math::CbrtOp) { return cubeRoot(x); })
      .Case([&](math::PowFOp) {
        return power(x, y, isWhole(y) & ~isWhole(y * 0.5));
      })
      .Case([&](math::FPowIOp) { return power(x, y.f32(), equal(y & 1, 1)); })
      .Default(Expr());
}
