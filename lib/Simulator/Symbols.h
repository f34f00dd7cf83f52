// The names of a kernel, in nested scopes, and the register rows behind them.

#ifndef KERNEL_MLIR_SIMULATOR_SYMBOLS_H
#define KERNEL_MLIR_SIMULATOR_SYMBOLS_H

#include "Program.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace mlir::kernel::simulator {

struct Register {
  Slot slot = 0;
  /// 1 for a predicate.
  unsigned bits = 32;
  bool isWide() const { return bits == 64; }
};

class Symbols {
public:
  explicit Symbols(Program &program) : program(program) {}

  void openScope() { scopes.emplace_back(); }
  /// Resolves the branches to this scope's labels. Closing the outermost scope
  /// gives the index of a branch with no label, if there is one.
  std::optional<uint32_t> closeScope();
  size_t depth() const { return scopes.size(); }

  /// Declares `name`, or with a count `name0`, `name1` and so on.
  void declareRegisters(StringRef name, unsigned bits,
                        std::optional<uint64_t> count);
  /// Of a parameter or a variable, in its own space.
  void declareAddress(StringRef name, uint64_t address) {
    addresses[name] = address;
  }
  void declareSharedArray(StringRef name) { sharedArrays.insert(name); }
  /// Marks the next instruction. False if the scope has this label already.
  bool declareLabel(StringRef name);
  /// The next instruction branches to `label`.
  void useLabel(StringRef label);

  std::optional<Register> findRegister(StringRef name);
  /// A special register, or the address of a parameter or a variable.
  std::optional<Register> findValue(StringRef name, unsigned bits);
  Register constant(uint64_t value, unsigned bits);
  /// Takes results that are not wanted.
  Register sink(unsigned bits);

private:
  struct Family {
    unsigned bits;
    std::optional<uint64_t> count;
  };
  struct Scope {
    llvm::StringMap<Family> declared;
    /// Rows are given out on first use.
    llvm::StringMap<Register> used;
    llvm::StringMap<uint32_t> labels;
    std::vector<std::pair<StringRef, uint32_t>> branches;
  };

  Register allocate(StringRef name, unsigned bits);

  Program &program;
  std::vector<Scope> scopes;
  llvm::StringMap<uint64_t> addresses;
  llvm::StringSet<> sharedArrays;
  std::map<std::pair<uint64_t, bool>, Slot> constants;
  std::map<std::pair<StringRef, bool>, Slot> specials;
  std::optional<Slot> sinkSlot;
};

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_SYMBOLS_H
