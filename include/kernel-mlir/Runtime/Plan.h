// A launch plan: the host side of a compiled function, as data.
//
// A plan is a short program over 64-bit integer registers. It reads the
// arguments' addresses, extents and strides, checks them, lays out the
// workspace and lists launches. It only jumps forward, so it always ends.

#ifndef KERNEL_MLIR_RUNTIME_PLAN_H
#define KERNEL_MLIR_RUNTIME_PLAN_H

#include "kernel-mlir/Runtime/Signature.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <map>

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace mlir::kernel::runtime {

using Register = uint32_t;

/// Signed overflow and division by zero fail the call; `Shl` wraps. Comparisons
/// give 0 or 1, and a condition holds when it is not 0.
enum class Opcode : uint8_t {
  // result = a op b
  Add,
  Sub,
  Mul,
  DivS,
  DivU,
  CeilDivS,
  FloorDivS,
  RemS,
  RemU,
  MinS,
  MaxS,
  MinU,
  MaxU,
  And,
  Or,
  Xor,
  Shl,
  ShrS,
  ShrU,
  Eq,
  Ne,
  LtS,
  LeS,
  LtU,
  LeU,
  Select,     ///< result = a ? b : c
  Copy,       ///< result = a
  Address,    ///< of argument number a
  Extent,     ///< of argument number a, dimension number b
  Stride,     ///< likewise, in elements
  Scalar,     ///< the bits of argument number a
  SmCount,    ///< of the context
  Allocate,   ///< result = the address of a bytes of workspace
  Require,    ///< fails with check number b unless a
  Launch,     ///< launch number a
  SkipUnless, ///< skips the next b instructions unless a
  Disjoint,   ///< fails unless the views of overlap check number a are apart
  /// The most blocks in a cluster that the context can run.
  LargestCluster,
  /// The address of the program's constant number a.
  Constant,
};

struct Instruction {
  Opcode opcode;
  Register result = 0;
  uint32_t a = 0, b = 0, c = 0;
};

/// `{0}`, `{1}`... in the message stand for the values.
struct Check {
  std::string message;
  std::vector<Register> values;
};

/// A strided view in terms of registers. Strides count elements.
struct ViewRecipe {
  /// For messages.
  std::string name;
  Register address = 0;
  std::vector<Register> extents, strides;
  uint32_t elementBytes = 0;
  /// The position of a written view that this may be identical to, or -1.
  int32_t inPlace = -1;
};

/// No byte of a written view may belong to another element, of any view.
struct OverlapCheck {
  /// The first `written` of them are written.
  std::vector<ViewRecipe> views;
  uint32_t written = 0;
};

/// A `TensorMapSpec` in terms of registers.
struct TensorMapRecipe {
  Register address = 0;
  std::vector<Register> extents;
  /// In bytes, for all but the innermost dimension.
  std::vector<Register> strides;
  std::vector<uint32_t> box;
  uint32_t elementBytes = 0;
  uint32_t swizzle = 0;
};

struct LaunchOperand {
  /// An `I32` whose value does not fit in 32 bits fails the call. An `F32`'s
  /// register holds its bits.
  enum Kind : uint8_t { I32, I64, F32, TensorMap } kind;
  /// A register, or a position in `Plan::tensorMaps`.
  uint32_t index;
};

/// It is skipped when an extent of the grid is not positive.
struct Launch {
  std::string kernel;
  std::array<Register, 3> grid = {};
  std::vector<LaunchOperand> operands;
  bool dependent = false;
};

struct Plan {
  /// The alignment of the workspace, and of each piece of it.
  static constexpr uint64_t workspaceAlignment = 256;

  /// The function's name.
  std::string name;
  std::vector<Parameter> parameters;
  /// Each register's first value: this is where constants are.
  std::vector<int64_t> registers;
  std::vector<Instruction> instructions;
  std::vector<Check> checks;
  std::vector<TensorMapRecipe> tensorMaps;
  std::vector<Launch> launches;
  std::vector<OverlapCheck> overlapChecks = {};

  /// The distinct kernels that it may launch.
  std::vector<std::string> kernelNames() const;
  /// Checks every index, so that running the plan need not.
  llvm::Error verify() const;

  llvm::json::Value toJSON() const;
  /// The result is verified.
  static llvm::Expected<Plan> fromJSON(const llvm::json::Value &value);
};

/// Runs a verified plan's checks on these arguments, with no device.
llvm::Error checkCall(const Plan &plan, llvm::ArrayRef<Argument> arguments);

/// Appends to a plan's program.
class PlanBuilder {
public:
  explicit PlanBuilder(Plan &plan) : plan(plan) {}

  Register constant(int64_t value);
  Register address(unsigned argument);
  Register extent(unsigned argument, unsigned dimension);
  Register stride(unsigned argument, unsigned dimension);
  Register scalar(unsigned argument);
  Register smCount();
  Register largestCluster();
  Register constantAddress(unsigned number);
  Register binary(Opcode opcode, Register a, Register b);
  Register select(Register condition, Register a, Register b);
  Register allocate(Register bytes);

  void require(Register condition, Check check);
  void requireDisjoint(OverlapCheck check);
  /// Returns the index for a `LaunchOperand`.
  uint32_t tensorMap(TensorMapRecipe recipe);
  void launch(Launch launch);

  /// What `body` appends runs only if the condition holds. A value leaves it by
  /// being assigned to a variable.
  void when(Register condition, llvm::function_ref<void()> body);
  /// A new register, at first 0.
  Register variable();
  void assign(Register variable, Register value);

private:
  Register define(Opcode opcode, uint32_t a = 0, uint32_t b = 0,
                  uint32_t c = 0);

  Plan &plan;
  std::map<int64_t, Register> constants;
};

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_RUNTIME_PLAN_H
