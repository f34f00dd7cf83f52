#include "Simulator/Numbers.h"

#include "llvm/ADT/APFloat.h"
#include "gtest/gtest.h"

namespace mlir::kernel::simulator {

using llvm::APFloat;

/// Tries every code, and the f32 values on and beside every tie.
template <typename Format>
static void expectSameAsAPFloat(const llvm::fltSemantics &semantics) {
  auto expectRounds = [&](float value) {
    APFloat expected(value);
    bool inexact = false;
    expected.convert(semantics, APFloat::rmNearestTiesToEven, &inexact);
    ASSERT_EQ(Format::narrow(value), expected.bitcastToAPInt().getZExtValue())
        << value;
  };
  for (uint32_t code = 0; code < 1u << Format::bits; ++code) {
    float value =
        APFloat(semantics, llvm::APInt(Format::bits, code)).convertToFloat();
    float widened = Format::widen(code);
    if (value != value) {
      ASSERT_NE(widened, widened) << code;
      ASSERT_EQ(Format::narrow(widened), Format::nan);
      continue;
    }
    ASSERT_EQ(asBits(widened), asBits(value)) << code;
    expectRounds(value);
    uint32_t magnitude = code & Format::nan;
    if (magnitude > Format::largest)
      continue;
    float gap = magnitude < Format::largest ? Format::widen(code + 1) - value
                                            : value - Format::widen(code - 1);
    for (int step : {-1, 0, 1})
      expectRounds(asFloat(asBits(value + gap / 2) + step));
  }
}

TEST(Numbers, Half) { expectSameAsAPFloat<Half>(APFloat::IEEEhalf()); }
TEST(Numbers, BFloat) { expectSameAsAPFloat<BFloat>(APFloat::BFloat()); }
TEST(Numbers, Float8) { expectSameAsAPFloat<Float8>(APFloat::Float8E4M3FN()); }

} // namespace mlir::kernel::simulator
