// The vocabulary of schedules. Host and device code are written with the same
// `Expr`; whatever a kernel uses from the host becomes one of its parameters.
//
// C++ control flow runs while the schedule is built, and so unrolls. `loop`,
// `loopWhile` and `when` run in the generated code, and carry any `Var` that
// their bodies assign:
//
//   Var<Tile> total(b, b.full({8, 32}, 0));
//   b.loop(0, count, 1, [&](const Int &i) {
//     total = total + b.load(x[i], {8, 32});
//   });

#ifndef KERNEL_MLIR_SCHEDULE_BUILDER_H
#define KERNEL_MLIR_SCHEDULE_BUILDER_H

#include "kernel-mlir/Schedule/Values.h"
#include "kernel-mlir/Support/GpuTarget.h"

namespace mlir::tile {
class LayoutAttr;
} // namespace mlir::tile

namespace mlir::kernel {

struct Launch {
  std::string name;
  Int blocks;
  int64_t warps = 4, cluster = 1, blocksPerSm = 1;
};

/// The teams that run a role: so many warpgroups, or so many single warps.
struct Role {
  int64_t warpgroups = 0, warps = 0;
  /// For each thread. 0 keeps the block's budget.
  int64_t registers = 0;
};

/// A complete configuration of an op, and the calls that take it. Conditions
/// are tried in order, and the last variant takes the rest.
struct Variant {
  /// Becomes the op's attribute `tile`.
  Attribute tile;
  Int condition;
  /// Other attributes that were chosen with it.
  SmallVector<NamedAttribute> others = {};
};

/// How a type is spelled in a kernel's name.
std::string shortName(Type type);

class ScheduleBuilder : public ImplicitLocOpBuilder {
public:
  ScheduleBuilder(Operation *op, const GpuTarget &gpu);
  ScheduleBuilder(const ScheduleBuilder &) = delete;
  ~ScheduleBuilder();

  const GpuTarget &gpu;

  // Scalars.
  Expr wrap(Value value) { return value ? Expr(*this, value) : Expr(); }
  Expr i1(const Expr &e) { return e.as(*this, getI1Type()); }
  Expr i32(const Expr &e) { return e.as(*this, getI32Type()); }
  Expr i64(const Expr &e) { return e.as(*this, getI64Type()); }
  Expr f32(const Expr &e) { return e.as(*this, getF32Type()); }
  SmallVector<Value> values(ArrayRef<Expr> exprs, Type type);
  /// Promises that `value` is a multiple of `factor`, which widens accesses.
  Expr multipleOf(const Expr &value, int64_t factor);

  // The host.
  LogicalResult describeOperands(Operation *op);
  /// One of those operands, or an empty array for an absent one.
  Array array(Value operand) const { return operands.lookup(operand); }
  /// Uninitialised, with rows padded to start on 16 bytes, or long ones on 128.
  Array workspace(ArrayRef<Expr> extents, Type element);
  Int smCount();
  /// 1, 2, 4 or 8: the most blocks in a cluster that the call's context runs.
  Int largestCluster();
  /// Refuses the call unless `condition` holds. `{0}`, `{1}` and so on in the
  /// message stand for `values`.
  void require(const Int &condition, const Twine &message,
               ArrayRef<Expr> values);
  /// `body` must call `waitForGridDependency` before it touches global memory.
  void launch(const Launch &launch, function_ref<void()> body);

  // A block's structure.
  Int blockId();
  /// Waits for the launch before this one, and lets the next start its set-up.
  void waitForGridDependency();
  /// Neighbouring roles run at the same time. `body` gets its team's number.
  void role(StringRef name, Role role, function_ref<void(const Int &)> body);
  void clusterBarrier();

  // Control flow.
  void when(const Int &condition, function_ref<void()> body);
  void branch(const Int &condition, function_ref<void()> yes,
              function_ref<void()> no);
  void loop(const Int &begin, const Int &end, const Int &step,
            function_ref<void(const Int &)> body);
  /// Only scalar variables may change in it. `body` sees nothing else of what
  /// `test` computed.
  void loopWhile(function_ref<Int()> test, function_ref<void()> body);

  // Memory.
  /// Swizzled as widely as a row allows, unless `plain`.
  Shared alloc(Shape shape, Type element, bool plain = false);
  /// The tile of `shape` at the start of `array`, with zeros past its extents.
  Expr load(const Array &array, Shape shape = {}, const Expr &mask = {},
            bool overread = false, Vectors vectors = {});
  void store(const Expr &value, const Array &array, const Expr &mask = {},
             Vectors vectors = {});
  /// Extents, which may be huge or negative, as the bounds of a tile.
  SmallVector<Value> bounds(const Array &array, Shape shape);
  void prefetch(const Tile &addresses);
  Int atomicAdd(const Array &counter, const Int &amount);

  // Tiles.
  Tile full(Shape shape, const Expr &value) {
    return f32(value).broadcast(shape);
  }
  Tile iota(Shape shape, int64_t dimension);
  Tile slice(const Tile &value, int64_t dimension, int64_t start,
             int64_t count);
  Tile concat(ArrayRef<Tile> parts, int64_t dimension);
  Tile transpose(const Tile &value, Shape permutation = {1, 0});
  Tile reshape(const Tile &value, Shape shape);
  /// Reductions leave `dimension` with an extent of 1.
  Tile reduceSum(const Tile &value, int64_t dimension);
  Tile reduceMax(const Tile &value, int64_t dimension);
  Tile runningSum(const Tile &value, int64_t dimension);
  /// The sum, over the cluster, of each block's share for this block's rank.
  Tile clusterSum(ArrayRef<Tile> shares);
  Tile withLayout(const Tile &value, tile::LayoutAttr layout);
  /// Runs a scalar region on tiles.
  Tile apply(Region &region, ArrayRef<Tile> arguments);
  /// `accumulator + lhs @ rhs`, by `mma.sync`.
  Tile mma(const Tile &lhs, const Tile &rhs, const Tile &accumulator);

private:
  template <typename T>
  friend class Var;
  void assign(Expr &variable, const Expr &value);

  /// Every `Var` that is alive, oldest first.
  SmallVector<Expr *> variables;
  DenseMap<Value, Array> operands;
  /// Host values' `multiple_of` ops, which stand only while the builder does.
  SmallVector<Operation *> hostFacts;
};

/// A value that loops and branches may change. It keeps its type, and one that
/// starts as a C++ number is an i32.
template <typename T>
class Var : public T {
public:
  Var(ScheduleBuilder &b, const T &initial) : T(initial), b(b) {
    b.variables.push_back(this);
  }
  Var(const Var &) = delete;
  ~Var() { llvm::erase(b.variables, static_cast<Expr *>(this)); }

  Var &operator=(const T &value) {
    b.assign(*this, unwrap(value));
    return *this;
  }
  Var &operator=(const Var &) = delete;

private:
  /// `T` may hide from others that it is an `Expr`.
  struct Opened : T {
    explicit Opened(const T &value) : T(value) {}
    Expr get() const { return *this; }
  };
  static Expr unwrap(const T &value) { return Opened(value).get(); }

  ScheduleBuilder &b;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_BUILDER_H
