// The narrow float formats. These run for every element of every matrix, so
// they have no branches and vectorise; tests compare them with llvm::APFloat.

#ifndef KERNEL_MLIR_SIMULATOR_NUMBERS_H
#define KERNEL_MLIR_SIMULATOR_NUMBERS_H

#include <algorithm>
#include <bit>
#include <cstdint>

namespace mlir::kernel::simulator {

inline float asFloat(uint32_t bits) { return std::bit_cast<float>(bits); }
inline uint32_t asBits(float value) { return std::bit_cast<uint32_t>(value); }

/// The one NaN that the GPU's f32 arithmetic gives.
inline float canonical(float value) {
  return value != value ? asFloat(0x7fffffff) : value;
}

inline float flushed(float value) {
  uint32_t bits = asBits(value);
  return bits & 0x7f800000 ? value : asFloat(bits & 0x80000000);
}

/// Clamps to [0, 1]; NaN gives 0.
inline float saturated(float value) {
  return value > 0 ? std::min(value, 1.0f) : 0.0f;
}

template <unsigned ExponentBits, unsigned FractionBits, uint32_t Largest>
struct Format {
  static constexpr unsigned bits = 1 + ExponentBits + FractionBits;
  static constexpr uint32_t sign = 1u << (bits - 1), nan = sign - 1;
  /// The code of the largest finite value. The next is infinity, or in e4m3
  /// NaN.
  static constexpr uint32_t largest = Largest;

  static float widen(uint32_t code) {
    if constexpr (ExponentBits == 8)
      return asFloat(code << dropped);
    uint32_t magnitude = code & nan;
    uint32_t wide = (magnitude << dropped) + rebias;
    wide = magnitude >> FractionBits
               ? wide
               : asBits(asFloat(wide + implicitOne) - asFloat(smallestNormal));
    wide = magnitude > largest ? wide | 0x7f800000 : wide;
    return asFloat(wide | (code & sign) << (32 - bits));
  }

  /// Rounds to nearest even. Overflow gives the code `limit`.
  static uint32_t narrow(float value, uint32_t limit = largest + 1) {
    uint32_t wide = asBits(value) & 0x7fffffff;
    uint32_t half = (1u << (dropped - 1)) - 1 + (wide >> dropped & 1);
    uint32_t code = (wide - rebias + half) >> dropped;
    if constexpr (ExponentBits != 8) {
      // Adding this leaves a subnormal's code, rounded, in the low bits.
      constexpr uint32_t aligner = smallestNormal + (dropped << 23);
      uint32_t subnormal = asBits(asFloat(wide) + asFloat(aligner)) - aligner;
      code = wide < smallestNormal ? subnormal : code;
    }
    code = std::min(code, limit) | (asBits(value) >> (32 - bits) & sign);
    return wide > 0x7f800000 ? nan : code;
  }

private:
  static constexpr unsigned dropped = 23 - FractionBits;
  static constexpr uint32_t implicitOne = 1 << 23;
  static constexpr uint32_t rebias = (128 - (1u << (ExponentBits - 1))) << 23;
  static constexpr uint32_t smallestNormal = rebias + implicitOne;
};

using Half = Format<5, 10, 0x7bff>;
using BFloat = Format<8, 7, 0x7f7f>;
using Float8 = Format<4, 3, 0x7e>;

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_NUMBERS_H
