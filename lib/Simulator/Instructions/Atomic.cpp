// `atom` and `red`.

#include "Locate.h"
#include "Numbers.h"

namespace mlir::kernel::simulator {

template <typename T>
static void decodeInteger(Decoder &d, Space space, Semantics semantics) {
  using U = std::make_unsigned_t<T>;
  enum { Add, Min, Max, And, Or, Xor, Exchange, Increment, Decrement, Swap };
  constexpr unsigned bits = 8 * sizeof(T);
  int op = d.expectOneOf(
      {"add", "min", "max", "and", "or", "xor", "exch", "inc", "dec", "cas"});
  if (bits == 16 && op != Swap)
    d.fail("only 'cas' takes integers of 16 bits");
  std::optional<Slot> out;
  if (d.opcode == "atom")
    out = d.result(bits);
  Address address = d.address();
  Slot first = d.source(bits), second = op == Swap ? d.source(bits) : first;
  d.run([=](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      T *word =
          reinterpret_cast<T *>(locate(w, lane, space, address.of(w, lane),
                                       sizeof(T), Access::Atomic, semantics));
      if (!word)
        return Step::Fault;
      T a = *word, b = w.row<Stored<T>>(first)[lane];
      T c = w.row<Stored<T>>(second)[lane];
      const T results[] = {T(U(a) + U(b)),
                           std::min(a, b),
                           std::max(a, b),
                           T(a & b),
                           T(a | b),
                           T(a ^ b),
                           b,
                           a >= b ? T(0) : T(a + 1),
                           a == 0 || a > b ? b : T(U(a) - 1),
                           a == b ? c : a};
      *word = results[op];
      if (out)
        w.row<Stored<T>>(*out)[lane] = toStored(a);
    }
    return Step::Next;
  });
}

template <typename Format>
static uint32_t addHalves(uint32_t a, uint32_t b, bool isPair) {
  auto add = [&](unsigned shift) {
    return Format::narrow(Format::widen(a >> shift & 0xffff) +
                          Format::widen(b >> shift & 0xffff))
           << shift;
  };
  return add(0) | (isPair ? add(16) : 0);
}

/// In global memory, a sum of f32 flushes subnormal operands and results.
static uint32_t addFloats(Type type, uint32_t a, uint32_t b, bool flushes) {
  if (type.kind == Type::F16)
    return addHalves<Half>(a, b, type.isPair);
  if (type.kind == Type::BF16)
    return addHalves<BFloat>(a, b, type.isPair);
  float x = asFloat(a), y = asFloat(b);
  return asBits(canonical(flushes ? flushed(flushed(x) + flushed(y)) : x + y));
}

template <typename Word>
static void decodeFloat(Decoder &d, Type type, Space space,
                        Semantics semantics) {
  d.expect("add");
  if (type.kind != Type::F32)
    d.expect("noftz");
  unsigned count = 1 << (1 + d.takeOneOf({"v2", "v4"}));
  if (count > 1 || type.kind == Type::BF16)
    d.needs(90);
  if (count > 1)
    d.needsVersion(81);
  if (count > 1 && space == Space::Shared)
    d.fail("a vector of atomics needs global memory");
  Slots out = d.opcode == "atom" ? d.results(type.bits, count) : Slots();
  Address address = d.address();
  d.run([=, in = d.sources(type.bits, count)](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      auto *words = reinterpret_cast<Word *>(
          locate(w, lane, space, address.of(w, lane), count * sizeof(Word),
                 Access::Atomic, semantics));
      if (!words)
        return Step::Fault;
      Word old[4];
      for (unsigned i = 0; i < count; ++i)
        old[i] = std::exchange(words[i],
                               addFloats(type, words[i], w.row(in[i])[lane],
                                         space != Space::Shared));
      for (auto [slot, value] : llvm::zip(out, old))
        w.row(slot)[lane] = value;
    }
    return Step::Next;
  });
}

bool decodeAtomic(Decoder &d) {
  if (d.opcode != "atom" && d.opcode != "red")
    return false;
  Space space = d.takeSpace();
  Semantics semantics = takeSemantics(d, space);
  Type type = d.takeType();
  bool isSigned = type.kind == Type::Signed;
  if (type.bits < 16 || type.kind == Type::E4M3)
    d.fail("'" + d.opcode + "' does not take this type");
  else if (type.isFloat())
    type.bits == 16 ? decodeFloat<uint16_t>(d, type, space, semantics)
                    : decodeFloat<uint32_t>(d, type, space, semantics);
  else if (type.bits == 16)
    decodeInteger<uint16_t>(d, space, semantics);
  else if (type.bits == 32)
    isSigned ? decodeInteger<int32_t>(d, space, semantics)
             : decodeInteger<uint32_t>(d, space, semantics);
  else
    isSigned ? decodeInteger<int64_t>(d, space, semantics)
             : decodeInteger<uint64_t>(d, space, semantics);
  return true;
}

} // namespace mlir::kernel::simulator
