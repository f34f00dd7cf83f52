#include "Symbols.h"

#include "Machine.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::kernel::simulator {

using Reader = uint32_t (*)(const Warp &, unsigned lane);

template <unsigned Axis>
static Reader findAxisRegister(StringRef name) {
  using W = const Warp &;
  return llvm::StringSwitch<Reader>(name)
      .Case("%tid",
            [](W w, unsigned lane) {
              return delinearize(w.index * warpSize + lane,
                                 w.launch.block)[Axis];
            })
      .Case("%ntid", [](W w, unsigned) { return w.launch.block[Axis]; })
      .Case("%ctaid", [](W w, unsigned) { return w.block.id[Axis]; })
      .Case("%nctaid", [](W w, unsigned) { return w.launch.grid[Axis]; })
      .Case("%clusterid",
            [](W w, unsigned) {
              return w.block.id[Axis] / w.launch.cluster[Axis];
            })
      .Case("%nclusterid",
            [](W w, unsigned) {
              return w.launch.grid[Axis] / w.launch.cluster[Axis];
            })
      .Case("%cluster_ctaid",
            [](W w, unsigned) {
              return w.block.id[Axis] % w.launch.cluster[Axis];
            })
      .Case("%cluster_nctaid",
            [](W w, unsigned) { return w.launch.cluster[Axis]; })
      .Default(nullptr);
}

static Reader findSpecialRegister(StringRef name) {
  if (name.consume_back(".x"))
    return findAxisRegister<0>(name);
  if (name.consume_back(".y"))
    return findAxisRegister<1>(name);
  if (name.consume_back(".z"))
    return findAxisRegister<2>(name);
  using W = const Warp &;
  return llvm::StringSwitch<Reader>(name)
      .Case("%laneid", [](W, unsigned lane) { return lane; })
      .Case("%lanemask_lt", [](W, unsigned lane) { return (1u << lane) - 1; })
      .Case("%lanemask_le", [](W, unsigned lane) { return (2u << lane) - 1; })
      .Case("%cluster_ctarank", [](W w, unsigned) { return w.block.rank; })
      .Case("%cluster_nctarank",
            [](W w, unsigned) { return uint32_t(volume(w.launch.cluster)); })
      .Default(nullptr);
}

Register Symbols::allocate(StringRef name, unsigned bits) {
  Register added{Slot(program.slotNames.size()), bits};
  program.slotNames.resize(added.slot + (added.isWide() ? 2 : 1), name.str());
  return added;
}

void Symbols::declareRegisters(StringRef name, unsigned bits,
                               std::optional<uint64_t> count) {
  scopes.back().declared[name] = {bits, count};
}

std::optional<Register> Symbols::findRegister(StringRef name) {
  StringRef stem = name.rtrim("0123456789");
  uint64_t index = 0;
  bool numbered = !name.drop_front(stem.size()).getAsInteger(10, index);
  for (Scope &scope : llvm::reverse(scopes)) {
    if (auto used = scope.used.find(name); used != scope.used.end())
      return used->second;
    auto family = scope.declared.find(name);
    if (family == scope.declared.end() || family->second.count) {
      family = scope.declared.find(stem);
      if (!numbered || family == scope.declared.end() ||
          index >= family->second.count.value_or(0))
        continue;
    }
    return scope.used[name] = allocate(name, family->second.bits);
  }
  return std::nullopt;
}

std::optional<Register> Symbols::findValue(StringRef name, unsigned bits) {
  if (auto address = addresses.find(name); address != addresses.end())
    return constant(address->second, bits);
  Reader read = findSpecialRegister(name);
  if (read && name.contains("cluster") && program.capability < 90)
    return std::nullopt;
  if (sharedArrays.contains(name))
    read = [](const Warp &w, unsigned) { return w.block.sharedAddress(0); };
  if (!read)
    return std::nullopt;
  auto [entry, isNew] = specials.try_emplace({name, bits == 64});
  if (isNew) {
    entry->second = allocate(name, bits).slot;
    program.presets.push_back({entry->second, bits == 64, 0, read});
  }
  return Register{entry->second, bits};
}

Register Symbols::constant(uint64_t value, unsigned bits) {
  value = bits == 1 ? value != 0 : value & (~uint64_t(0) >> (64 - bits));
  auto [entry, isNew] = constants.try_emplace({value, bits == 64});
  if (isNew) {
    entry->second = allocate("an immediate", bits).slot;
    program.presets.push_back({entry->second, bits == 64, value, nullptr});
  }
  return {entry->second, bits};
}

Register Symbols::sink(unsigned bits) {
  if (!sinkSlot)
    sinkSlot = allocate("_", 64).slot;
  return {*sinkSlot, bits};
}

bool Symbols::declareLabel(StringRef name) {
  return scopes.back()
      .labels.try_emplace(name, program.instructions.size())
      .second;
}

void Symbols::useLabel(StringRef label) {
  scopes.back().branches.emplace_back(label, program.instructions.size());
}

std::optional<uint32_t> Symbols::closeScope() {
  Scope closed = std::move(scopes.back());
  scopes.pop_back();
  for (auto [label, branch] : closed.branches) {
    if (auto found = closed.labels.find(label); found != closed.labels.end())
      program.instructions[branch].branchTarget = found->second;
    else if (scopes.empty())
      return branch;
    else
      scopes.back().branches.emplace_back(label, branch);
  }
  return std::nullopt;
}

} // namespace mlir::kernel::simulator
