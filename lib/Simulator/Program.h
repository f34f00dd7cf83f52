// One kernel's PTX, decoded and ready to run.

#ifndef KERNEL_MLIR_SIMULATOR_PROGRAM_H
#define KERNEL_MLIR_SIMULATOR_PROGRAM_H

#include "kernel-mlir/Runtime/Driver.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <bit>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace mlir::kernel::simulator {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using llvm::Twine;
using runtime::Dim3;

struct Warp;

constexpr unsigned warpSize = 32;

/// A set of lanes.
using Mask = uint32_t;
constexpr Mask allLanes = ~Mask(0);

inline unsigned firstLane(Mask mask) { return std::countr_zero(mask); }

/// `for (unsigned lane : Lanes{mask})`
struct Lanes {
  Mask left;
  Lanes begin() const { return *this; }
  Lanes end() const { return {0}; }
  unsigned operator*() const { return firstLane(left); }
  void operator++() { left &= left - 1; }
  bool operator==(const Lanes &) const = default;
};

/// A row of a warp's register file: 32 bits for each lane, zero-extended. A
/// 64-bit register takes two rows. Immediates and special registers have rows
/// too, so instructions see only one kind of operand.
using Slot = uint32_t;

enum class Step {
  Next,
  /// Not yet: the scheduler runs the same instruction again later.
  Wait,
  Fault,
};

/// What an instruction does, with its operands bound.
struct Action {
  virtual ~Action() = default;
  virtual Step run(Warp &warp, Mask active) const = 0;
};

struct Instruction {
  enum class Kind : uint8_t { Plain, Move, Wgmma, Branch, Exit };
  /// Which lanes must come to the instruction together.
  enum class Needs : uint8_t { AnyLanes, Members, WholeWarp };

  std::unique_ptr<Action> action;
  Kind kind = Kind::Plain;
  Needs needs = Needs::AnyLanes;
  bool guardNegated = false;
  /// Divergent lanes may meet again here.
  bool isJoin = false;
  std::optional<Slot> guard;
  Slot members = 0;
  uint32_t branchTarget = 0;
  /// Place in reverse post-order. The divergent lanes that are furthest behind
  /// run first.
  uint32_t rank = 0;
  uint32_t line = 0;
  SmallVector<Slot, 4> reads;
  SmallVector<Slot, 2> writes;
};

/// A row that is filled before a warp starts, and only read.
struct Preset {
  Slot slot;
  bool wide;
  uint64_t value;
  /// Gives a special register's value. Null for an immediate.
  uint32_t (*read)(const Warp &, unsigned lane);
};

struct KernelParameter {
  uint32_t offset, bytes;
};

/// Where a `.loc` directive says that the PTX after it came from.
struct SourcePlace {
  uint32_t file, line, column;
};

/// A call's parameters lie in its thread's local memory. In the parameter
/// space, they start here.
constexpr uint32_t callParameterStart = 1 << 30;

struct Program {
  std::string name;
  std::string text;
  /// From `.target`: the compute capability times ten, and its `a` suffix.
  int capability = 0;
  bool archSpecific = false;
  /// From `.version`, times ten.
  int version = 0;

  std::vector<KernelParameter> parameters;
  uint32_t parameterBytes = 0;
  std::optional<Dim3> requiredBlock, largestBlock, requiredCluster;
  uint32_t minBlocksPerSm = 1;
  std::optional<uint32_t> maxRegisters;

  std::vector<Instruction> instructions;
  std::vector<Preset> presets;
  /// By slot.
  std::vector<std::string> slotNames;
  bool usesWgmma = false;

  /// Of each thread.
  uint32_t localBytes = 0;
  /// The module's `.global` arrays, which only calls may read.
  std::deque<std::string> texts;

  std::map<uint32_t, std::string> sourceFiles;
  /// By the directive's line in the PTX.
  std::map<uint32_t, SourcePlace> sourcePlaces;

  /// `PTX line 12: ` and the text of that line, after its source's if known.
  std::string quote(uint32_t line) const;
};

/// Decodes the `.entry` called `name`.
llvm::Expected<std::unique_ptr<Program>> parseProgram(StringRef ptx,
                                                      StringRef name);

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_PROGRAM_H
