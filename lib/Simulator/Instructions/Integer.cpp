// Integer and predicate arithmetic.

#include "Comparison.h"

#include "llvm/Support/MathExtras.h"

namespace mlir::kernel::simulator {

using u32 = uint32_t;

/// Holds the product of two `T`.
template <typename T>
using Twice = std::conditional_t<
    sizeof(T) == 8,
    std::conditional_t<std::is_signed_v<T>, __int128, __uint128_t>,
    std::conditional_t<
        sizeof(T) == 4,
        std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
        std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>>;

/// For `bool` and unsigned `T`.
template <typename T>
static bool decodeLogic(Decoder &d) {
  if (d.opcode == "and")
    d.lanewise<T, T, T>([](T a, T b) { return a & b; });
  else if (d.opcode == "or")
    d.lanewise<T, T, T>([](T a, T b) { return a | b; });
  else if (d.opcode == "xor")
    d.lanewise<T, T, T>([](T a, T b) { return a ^ b; });
  else if (d.opcode == "not")
    d.lanewise<T, T>([](T a) { return a ^ T(-1); });
  else
    return false;
  return true;
}

/// What does not depend on the sign, for unsigned `T`.
template <typename T>
static bool decodeWrapping(Decoder &d) {
  // Narrower values would be promoted to `int`, and could overflow it.
  using U = Stored<T>;
  static constexpr u32 bits = 8 * sizeof(T);
  if (d.opcode == "add")
    d.lanewise<T, T, T>([](U a, U b) { return a + b; });
  else if (d.opcode == "sub")
    d.lanewise<T, T, T>([](U a, U b) { return a - b; });
  else if (d.opcode == "neg")
    d.lanewise<T, T>([](U a) { return -a; });
  else if (d.opcode == "mul" && d.take("lo"))
    d.lanewise<T, T, T>([](U a, U b) { return a * b; });
  else if (d.opcode == "mad" && d.take("lo"))
    d.lanewise<T, T, T, T>([](U a, U b, U c) { return a * b + c; });
  else if (d.opcode == "shl")
    d.lanewiseWide<T, T, u32>([](U a, u32 n) { return n < bits ? a << n : 0; });
  else if (d.opcode == "popc")
    d.lanewise<u32, T>([](T a) { return std::popcount(a); });
  else if (d.opcode == "clz")
    d.lanewise<u32, T>([](T a) { return std::countl_zero(a); });
  else if (d.opcode == "brev")
    d.lanewise<T, T>([](T a) { return llvm::reverseBits(a); });
  else if (d.opcode == "bfi")
    d.lanewise<T, T, T, u32, u32>([](U field, U into, u32 start, u32 length) {
      start &= 255;
      if (start >= bits)
        return into;
      U mask = llvm::maskTrailingOnes<U>(std::min(length & 255, bits)) << start;
      return (into & ~mask) | (field << start & mask);
    });
  else
    return decodeLogic<T>(d);
  return true;
}

template <typename T>
static T shiftRight(T a, u32 n) {
  static constexpr u32 bits = 8 * sizeof(T);
  return n < bits ? a >> n : a >> (bits - 1) >> 1;
}

template <typename T>
static void decodeProduct(Decoder &d) {
  using W = Twice<T>;
  using U = std::make_unsigned_t<T>;
  static constexpr u32 bits = 8 * sizeof(T);
  bool adds = d.opcode == "mad";
  if constexpr (bits < 64) {
    using UW = std::make_unsigned_t<W>;
    if (d.take("wide"))
      return adds ? d.lanewise<UW, T, T, UW>(
                        [](W a, W b, UW c) { return UW(a * b) + c; })
                  : d.lanewise<W, T, T>([](W a, W b) { return a * b; });
  }
  d.expect("hi");
  if (adds)
    d.lanewise<U, T, T, U>([](W a, W b, U c) { return U(a * b >> bits) + c; });
  else
    d.lanewise<T, T, T>([](W a, W b) { return a * b >> bits; });
}

template <typename T>
static bool decodeWithSign(Decoder &d) {
  using U = std::make_unsigned_t<T>;
  static constexpr u32 bits = 8 * sizeof(T);
  constexpr bool isSigned = std::is_signed_v<T>;
  if (decodeWrapping<U>(d))
    return true;
  if (d.opcode == "mul" || d.opcode == "mad")
    decodeProduct<T>(d);
  else if (d.opcode == "setp")
    d.lanewiseWide<bool, T, T>(Comparison::take(d));
  else if (d.opcode == "min")
    d.lanewise<T, T, T>([](T a, T b) { return std::min(a, b); });
  else if (d.opcode == "max")
    d.lanewise<T, T, T>([](T a, T b) { return std::max(a, b); });
  else if (d.opcode == "abs")
    d.lanewise<U, T>([](T a) { return a < 0 ? -U(a) : U(a); });
  else if (d.opcode == "shr")
    d.lanewiseWide<T, T, u32>([](T a, u32 n) { return shiftRight(a, n); });
  // The GPU does not trap on a zero divisor, and inactive lanes may hold one.
  else if (d.opcode == "div")
    d.lanewise<T, T, T>([](T a, T b) {
      return b == 0 ? T(-1) : isSigned && b == T(-1) ? T(-U(a)) : T(a / b);
    });
  else if (d.opcode == "rem")
    d.lanewise<T, T, T>([](T a, T b) {
      return b == 0 ? T(-1) : isSigned && b == T(-1) ? T(0) : T(a % b);
    });
  else if (d.opcode == "bfe")
    d.lanewiseWide<T, T, u32, u32>([](T a, u32 start, u32 length) {
      u32 unused = bits - std::min(length & 255, bits);
      U field = shiftRight(a, start & 255);
      return unused == bits ? T(0) : T(T(field << unused) >> unused);
    });
  else
    return false;
  return true;
}

static void decodeFunnelShift(Decoder &d) {
  bool left = d.expectOneOf({"r", "l"});
  bool clamps = d.expectOneOf({"wrap", "clamp"});
  d.expect("b32");
  d.lanewise<u32, u32, u32, u32>([=](u32 low, u32 high, u32 n) {
    n = clamps ? std::min(n, 32u) : n % 32;
    return (uint64_t(high) << 32 | low) >> (left ? 32 - n : n);
  });
}

static void decodeLop3(Decoder &d) {
  d.expect("b32");
  d.lanewise<u32, u32, u32, u32, u32>([](u32 a, u32 b, u32 c, u32 table) {
    u32 result = 0;
    for (unsigned row = 0; row < 8; ++row)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) &
                -(table >> row & 1);
    return result;
  });
}

bool decodeInteger(Decoder &d) {
  static constexpr StringRef opcodes[] = {
      "and", "or",  "xor", "not", "add",  "sub", "neg",  "mul",
      "mad", "shl", "shr", "clz", "popc", "bfi", "brev", "setp",
      "min", "max", "abs", "div", "rem",  "bfe"};
  if (d.opcode == "shf")
    return decodeFunnelShift(d), true;
  if (d.opcode == "lop3")
    return decodeLop3(d), true;
  if (!llvm::is_contained(opcodes, d.opcode))
    return false;

  Type type = d.takeType();
  bool isSigned = type.kind == Type::Signed, known = false;
  if (type.kind == Type::Predicate)
    known = decodeLogic<bool>(d);
  else if (type.isInteger() && type.bits == 16)
    known = isSigned ? decodeWithSign<int16_t>(d) : decodeWithSign<uint16_t>(d);
  else if (type.isInteger() && type.bits == 32)
    known = isSigned ? decodeWithSign<int32_t>(d) : decodeWithSign<uint32_t>(d);
  else if (type.isInteger() && type.bits == 64)
    known = isSigned ? decodeWithSign<int64_t>(d) : decodeWithSign<uint64_t>(d);
  if (!known)
    d.fail("'" + d.opcode + "' does not take this type");
  return true;
}

} // namespace mlir::kernel::simulator
