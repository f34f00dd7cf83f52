#include "Decoder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::kernel::simulator {

std::optional<Type> Type::parse(StringRef name) {
  unsigned bits = 0;
  if (name.size() > 1 && !name.drop_front().getAsInteger(10, bits) &&
      llvm::is_contained({8u, 16u, 32u, 64u}, bits))
    if (size_t kind = StringRef("bus").find(name[0]); kind != StringRef::npos)
      return Type{Kind(kind), bits};
  return llvm::StringSwitch<std::optional<Type>>(name)
      .Case("pred", Type{Predicate, 1})
      .Case("f32", Type{F32, 32})
      .Case("f16", Type{F16, 16})
      .Case("f16x2", Type{F16, 32, true})
      .Case("bf16", Type{BF16, 16})
      .Case("bf16x2", Type{BF16, 32, true})
      .Case("e4m3", Type{E4M3, 8})
      .Case("e4m3x2", Type{E4M3, 16, true})
      .Default(std::nullopt);
}

Decoder::Decoder(Program &program, Symbols &symbols, Instruction &instruction,
                 StringRef mnemonic, ArrayRef<Operand> operands)
    : program(program), opcode(mnemonic.split('.').first), symbols(symbols),
      instruction(instruction), operands(operands) {
  mnemonic.split(modifiers, '.');
  modifiers.erase(modifiers.begin());
}

std::string Decoder::decode() {
  if (!decodeMove(*this) && !decodeFloat(*this) && !decodeInteger(*this) &&
      !decodeConvert(*this) && !decodeCopy(*this) && !decodeMatrix(*this) &&
      !decodeBarrier(*this) && !decodeMbarrier(*this) && !decodeMemory(*this) &&
      !decodeAtomic(*this) && !decodeCall(*this))
    return ("unknown instruction '" + opcode + "'").str();
  if (!modifiers.empty())
    fail("unknown form of '" + opcode + "': ." + modifiers.front());
  if (!operands.empty())
    fail("too many operands");
  return failure;
}

void Decoder::fail(const Twine &message) {
  if (failure.empty())
    failure = message.str();
}

static std::string targetName(const Program &program) {
  return "sm_" + std::to_string(program.capability) +
         (program.archSpecific ? "a" : "");
}

void Decoder::needs(int capability) {
  if (program.capability < capability)
    fail("this instruction needs sm_" + Twine(capability) +
         ", and the .target is " + targetName(program));
}

void Decoder::needsSm90a() {
  if (program.capability != 90 || !program.archSpecific)
    fail("this instruction needs sm_90a, and the .target is " +
         targetName(program));
}

void Decoder::needsVersion(int version) {
  if (program.version < version)
    fail("this instruction needs .version " + Twine(version / 10) + "." +
         Twine(version % 10));
}

bool Decoder::take(StringRef modifier) {
  auto *found = llvm::find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

void Decoder::expect(StringRef modifier) { expectOneOf({modifier}); }

int Decoder::takeOneOf(std::initializer_list<StringRef> choices) {
  for (auto [index, choice] : llvm::enumerate(choices))
    if (take(choice))
      return int(index);
  return -1;
}

int Decoder::expectOneOf(std::initializer_list<StringRef> choices) {
  int index = takeOneOf(choices);
  if (index < 0)
    fail("unknown form of '" + opcode + "': expected ." +
         llvm::join(choices, " or ."));
  return std::max(index, 0);
}

std::optional<StringRef> Decoder::takePrefixed(StringRef prefix) {
  for (StringRef modifier : modifiers)
    if (modifier.starts_with(prefix) && take(modifier))
      return modifier.drop_front(prefix.size());
  return std::nullopt;
}

Type Decoder::peekType() const {
  for (StringRef modifier : modifiers)
    if (std::optional<Type> type = Type::parse(modifier))
      return *type;
  return {};
}

Type Decoder::takeType() {
  for (StringRef modifier : modifiers)
    if (std::optional<Type> type = Type::parse(modifier);
        type && take(modifier))
      return *type;
  fail("unknown form of '" + opcode + "': no type that the simulator has");
  return {};
}

Space Decoder::takeSpace() {
  if (take("global"))
    return Space::Global;
  if (take("param") || take("param::entry"))
    return Space::Parameter;
  if (take("shared") || take("shared::cta"))
    return Space::Shared;
  if (!take("shared::cluster"))
    return Space::Generic;
  needs(90);
  return Space::Cluster;
}

void Decoder::takeCacheHints() {
  takeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  size_t before = modifiers.size();
  takeOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
             "L1::evict_last", "L1::no_allocate"});
  if (takeOneOf({"L2::64B", "L2::128B", "L2::256B"}) == 2)
    needs(80);
  if (modifiers.size() < before)
    needsVersion(74);
  // The policy is always the last operand.
  if (take("L2::cache_hint") && !operands.empty()) {
    needs(80);
    resolve(operands.back(), 64, false, false);
    operands = operands.drop_back();
  }
}

const Operand *Decoder::peek() const {
  return operands.empty() ? nullptr : &operands.front();
}

const Operand &Decoder::next() {
  static const Operand missing;
  if (operands.empty()) {
    fail("too few operands");
    return missing;
  }
  return operands.consume_front();
}

Register Decoder::resolve(const Operand &operand, unsigned bits, bool isResult,
                          bool mayBeWider) {
  std::optional<Register> found;
  if (operand.kind == Operand::Number && !isResult)
    return symbols.constant(operand.value, bits);
  if (operand.kind != Operand::Name) {
    fail("expected a register");
    return symbols.sink(bits);
  }
  if (isResult && operand.name == "_")
    return symbols.sink(bits);
  found = symbols.findRegister(operand.name);
  if (!found && !isResult)
    found = symbols.findValue(operand.name, bits);
  if (!found) {
    fail("'" + operand.name + "' is not a register of this kernel and target");
    return symbols.sink(bits);
  }
  if (found->bits != bits && !(mayBeWider && found->bits > bits))
    fail("'" + operand.name + "' has " + Twine(found->bits) +
         " bits, and the instruction takes " + Twine(bits));
  (isResult ? instruction.writes
            : static_cast<llvm::SmallVectorImpl<Slot> &>(instruction.reads))
      .push_back(found->slot);
  return *found;
}

SmallVector<Register, 4> Decoder::resolveList(const Operand &operand,
                                              unsigned bits, unsigned count,
                                              bool isResult, bool mayBeWider) {
  ArrayRef<Operand> items = operand;
  if (operand.kind == Operand::List)
    items = operand.items;
  if (items.size() != count)
    fail("expected a list of " + Twine(count) + ", not of " +
         Twine(items.size()));
  SmallVector<Register, 4> registers;
  for (const Operand &item : items)
    registers.push_back(resolve(item, bits, isResult, mayBeWider));
  registers.resize(count);
  return registers;
}

static Slots slotsOf(ArrayRef<Register> registers) {
  return llvm::to_vector<4>(
      llvm::map_range(registers, [](Register r) { return r.slot; }));
}

Slot Decoder::source(unsigned bits) { return sources(bits, 1)[0]; }
Slot Decoder::result(unsigned bits) { return results(bits, 1)[0]; }

Slot Decoder::secondResult() {
  return peek() && peek()->followsBar ? result(1) : symbols.sink(1).slot;
}

Slots Decoder::sources(unsigned bits, unsigned count) {
  return slotsOf(resolveList(next(), bits, count, false, false));
}

Slots Decoder::results(unsigned bits, unsigned count) {
  return slotsOf(resolveList(next(), bits, count, true, false));
}

SmallVector<Register, 4> Decoder::looseSources(unsigned bits, unsigned count) {
  return resolveList(next(), bits, count, false, true);
}

SmallVector<Register, 4> Decoder::looseResults(unsigned bits, unsigned count) {
  return resolveList(next(), bits, count, true, true);
}

int64_t Decoder::immediate() {
  const Operand &operand = next();
  if (operand.kind != Operand::Number)
    fail("expected a number");
  return int64_t(operand.value);
}

Address Decoder::resolveAddress(const Operand &operand, size_t items) {
  if (operand.kind != Operand::Brackets || operand.items.size() != items) {
    fail("expected an address in brackets");
    return {};
  }
  const Operand &base = operand.items[0];
  unsigned bits = base.kind == Operand::Number ? 64 : 32;
  return {resolve(base, bits, false, true), int64_t(operand.value)};
}

Address Decoder::address() { return resolveAddress(next(), 1); }

std::pair<Address, Slots> Decoder::tensorAddress(unsigned rank) {
  const Operand &operand = next();
  Address map = resolveAddress(operand, 2);
  if (!failure.empty())
    return {};
  return {map, slotsOf(resolveList(operand.items[1], 32, rank, false, false))};
}

void Decoder::label() {
  const Operand &operand = next();
  if (operand.kind != Operand::Name)
    fail("expected a label");
  symbols.useLabel(operand.name);
}

Slot Decoder::memberMask() {
  instruction.needs = Instruction::Needs::Members;
  return instruction.members = source(32);
}

} // namespace mlir::kernel::simulator
