// Turns one parsed statement into an instruction. Each opcode has a function
// that takes the modifiers and operands that it understands, and then binds an
// action. Whatever it leaves is an error, so no form runs with a guessed
// meaning.

#ifndef KERNEL_MLIR_SIMULATOR_DECODER_H
#define KERNEL_MLIR_SIMULATOR_DECODER_H

#include "Machine.h"
#include "Symbols.h"

namespace mlir::kernel::simulator {

struct Operand {
  enum Kind { Name, Number, List, Brackets } kind = Name;
  StringRef name;
  /// A number's bits, or the offset in brackets.
  uint64_t value = 0;
  /// The second result in `a|b`.
  bool followsBar = false;
  /// A list's items. In brackets: the base, and then perhaps a list.
  std::vector<Operand> items;
};

struct Type {
  enum Kind { Bits, Unsigned, Signed, F32, F16, BF16, E4M3, Predicate };
  Kind kind = Bits;
  /// Of the whole value: 32 for `.f16x2`.
  unsigned bits = 32;
  bool isPair = false;

  bool isInteger() const { return kind <= Signed; }
  bool isFloat() const { return !isInteger() && kind != Predicate; }
  static std::optional<Type> parse(StringRef name);
};

struct Address {
  Register base;
  int64_t offset = 0;

  uint64_t of(const Warp &warp, unsigned lane) const {
    return base.isWide() ? warp.row<uint64_t>(base.slot)[lane] + offset
                         : uint32_t(warp.row(base.slot)[lane] + offset);
  }
};

using Slots = SmallVector<Slot, 4>;

class Decoder {
public:
  Decoder(Program &program, Symbols &symbols, Instruction &instruction,
          StringRef mnemonic, ArrayRef<Operand> operands);

  /// Gives what is wrong with the statement, or nothing.
  std::string decode();
  /// Keeps the first failure. Decoding may carry on with harmless values.
  void fail(const Twine &message);
  void needs(int capability);
  /// That of the `.target`.
  int capability() const { return program.capability; }
  void needsSm90a();
  void needsVersion(int version);

  bool take(StringRef modifier);
  /// Only if no other modifier is left before it.
  bool takeFirst(StringRef modifier) {
    return !modifiers.empty() && modifiers[0] == modifier && take(modifier);
  }
  void expect(StringRef modifier);
  /// Gives the index of the one that is present, or -1.
  int takeOneOf(std::initializer_list<StringRef> choices);
  int expectOneOf(std::initializer_list<StringRef> choices);
  /// Takes a modifier that starts so, and gives the rest of it.
  std::optional<StringRef> takePrefixed(StringRef prefix);
  Type takeType();
  /// The type that `takeType` would give.
  Type peekType() const;
  Space takeSpace();
  /// Drops modifiers that only tune caches.
  void takeCacheHints();

  /// The next operand, which stays next. Null after the last.
  const Operand *peek() const;
  bool nextIsList() const { return peek() && peek()->kind == Operand::List; }
  Slot source(unsigned bits);
  Slot result(unsigned bits);
  /// The predicate of `a|p`, or a sink.
  Slot secondResult();
  /// Lists of `count` items. The braces of a single one are optional.
  Slots sources(unsigned bits, unsigned count);
  Slots results(unsigned bits, unsigned count);
  /// As `ld`, `st` and `cvt` have them: registers may be wider than the type.
  SmallVector<Register, 4> looseSources(unsigned bits, unsigned count = 1);
  SmallVector<Register, 4> looseResults(unsigned bits, unsigned count = 1);
  int64_t immediate();
  Address address();
  /// `[map, {x, y}]`.
  std::pair<Address, Slots> tensorAddress(unsigned rank);
  void label();
  /// A name that is neither a register nor a label.
  StringRef name() { return next().name; }

  /// The next operand names the lanes that must execute this together.
  Slot memberMask();
  void needsWholeWarp() { instruction.needs = Instruction::Needs::WholeWarp; }
  void setKind(Instruction::Kind kind) { instruction.kind = kind; }

  /// Binds a `Step(Warp &, Mask active)`.
  template <typename Fn>
  void run(Fn fn) {
    instruction.action = std::make_unique<Portable<Fn>>(std::move(fn));
  }

  /// The same, compiled a second time for the host's wide vectors and FMA.
  template <typename Fn>
  void runWide(Fn fn) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      instruction.action = std::make_unique<Wide<Fn>>(std::move(fn));
      return;
    }
#endif
    run(std::move(fn));
  }

  /// Takes a result and the sources, at the widths of their C++ types, and
  /// binds `result = fn(sources...)` in each lane. `bool` is a predicate.
  template <typename Result, typename... Sources, typename Fn>
  void lanewise(Fn fn) {
    run(bindLanewise<Result, Sources...>(fn));
  }
  template <typename Result, typename... Sources, typename Fn>
  void lanewiseWide(Fn fn) {
    runWide(bindLanewise<Result, Sources...>(fn));
  }

  Program &program;
  const StringRef opcode;

private:
  template <typename Fn>
  struct Portable final : Action {
    explicit Portable(Fn fn) : fn(std::move(fn)) {}
    Step run(Warp &warp, Mask active) const override {
      return fn(warp, active);
    }
    Fn fn;
  };
#ifdef __x86_64__
  template <typename Fn>
  struct Wide final : Action {
    explicit Wide(Fn fn) : fn(std::move(fn)) {}
    [[gnu::target("avx2,fma"), gnu::flatten]] Step
    run(Warp &warp, Mask active) const override {
      return fn(warp, active);
    }
    Fn fn;
  };
#endif

  template <typename T>
  static constexpr unsigned bitsOf =
      std::is_same_v<T, bool> ? 1 : 8 * sizeof(T);

  template <typename Result, typename... Sources, typename Fn>
  auto bindLanewise(Fn fn) {
    Slot out = result(bitsOf<Result>);
    std::array<Slot, sizeof...(Sources)> in{source(bitsOf<Sources>)...};
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return [=](Warp &warp, Mask active) {
        std::tuple rows{warp.row<Stored<Sources>>(in[I])...};
        Stored<Result> values[warpSize];
        for (unsigned lane = 0; lane < warpSize; ++lane)
          values[lane] = toStored<Result>(
              fn(fromStored<Sources>(std::get<I>(rows)[lane])...));
        warp.write(out, values, active);
        return Step::Next;
      };
    }(std::index_sequence_for<Sources...>());
  }

  const Operand &next();
  Register resolve(const Operand &operand, unsigned bits, bool isResult,
                   bool mayBeWider);
  SmallVector<Register, 4> resolveList(const Operand &operand, unsigned bits,
                                       unsigned count, bool isResult,
                                       bool mayBeWider);
  Address resolveAddress(const Operand &operand, size_t items);

  Symbols &symbols;
  Instruction &instruction;
  SmallVector<StringRef, 12> modifiers;
  ArrayRef<Operand> operands;
  std::string failure;
};

/// Each decodes the opcodes of one file in `Instructions/`, and returns false
/// for any other.
bool decodeAtomic(Decoder &d);
bool decodeBarrier(Decoder &d);
bool decodeCall(Decoder &d);
bool decodeConvert(Decoder &d);
bool decodeCopy(Decoder &d);
bool decodeFloat(Decoder &d);
bool decodeInteger(Decoder &d);
bool decodeMatrix(Decoder &d);
bool decodeMbarrier(Decoder &d);
bool decodeMemory(Decoder &d);
bool decodeMove(Decoder &d);

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_DECODER_H
