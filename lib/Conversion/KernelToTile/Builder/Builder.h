// The vocabulary of schedules. Host and device code are written with the same
// `Expr`; whatever a kernel uses from the host becomes one of its parameters.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_BUILDER_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_BUILDER_H

#include "Handles.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

namespace mlir::kernel {

struct Launch {
  std::string name;
  Expr blocks;
  int64_t warps = 4, cluster = 1;
  /// How many blocks are to fit on one multiprocessor.
  int64_t resident = 1;
};

struct Role {
  int64_t warps = 4, teams = 1;
  /// 0 keeps the block's budget.
  int64_t registers = 0;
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
  Expr multipleOf(const Expr &value, int64_t factor);

  // The host.
  LogicalResult describeOperands(Operation *op);
  /// One of those operands, or an empty array for an absent one.
  Array array(Value operand) const { return operands.lookup(operand); }
  /// Uninitialised, with rows padded to start on 16 bytes, or long ones on 128.
  Array workspace(ArrayRef<Expr> extents, Type element);
  Expr smCount();
  void require(const Expr &condition, const Twine &message,
               ArrayRef<Expr> values);
  /// `body` must call `awaitPriorGrid` before it touches global memory.
  void launch(const Launch &launch, function_ref<void()> body);

  // Structure.
  Expr blockId();
  /// Also lets the next launch start its own set-up.
  void awaitPriorGrid();
  void role(Role role, function_ref<void(Expr team)> body);
  void clusterBarrier();

  void when(const Expr &condition, function_ref<void()> body);
  /// What `body` makes of `values` if `condition` holds, and else `values`.
  Exprs update(const Expr &condition, const Exprs &values,
               function_ref<Exprs()> body);
  using LoopBody = function_ref<Exprs(Expr index, Exprs carried)>;
  Exprs loop(const Expr &begin, const Expr &end, const Expr &step,
             const Exprs &initial, LoopBody body);
  /// Alternates `test`, whose first result says whether to go on, and `body`,
  /// which gets the others. Only scalars are carried.
  Exprs repeat(const Exprs &initial, function_ref<Exprs(Exprs)> test,
               function_ref<Exprs(Exprs)> body);

  // Memory.
  /// Swizzled as widely as a row allows, unless `plain`.
  Shared alloc(Shape shape, Type element, bool plain = false);
  Pipe pipe(int64_t depth, ArrayRef<Shared> buffers);
  /// The tile of `shape` at the start of `array`, with zeros past its extents.
  Expr load(const Array &array, Shape shape = {}, const Expr &mask = {},
            bool overread = false, Vectors vectors = {});
  void store(const Expr &value, const Array &array, const Expr &mask = {},
             Vectors vectors = {});
  /// Extents, which may be huge or negative, as the bounds of a tile.
  SmallVector<Value> bounds(const Array &array, Shape shape);
  void prefetch(const Expr &addresses);
  Expr atomicAdd(const Array &counter, const Expr &amount);

  // Tiles.
  Expr full(Shape shape, const Expr &value) {
    return f32(value).broadcast(shape);
  }
  Expr iota(Shape shape, int64_t dimension);
  Expr slice(const Expr &value, int64_t dimension, int64_t start,
             int64_t count);
  Expr concat(ArrayRef<Expr> parts, int64_t dimension);
  Expr transpose(const Expr &value, Shape permutation = {1, 0});
  Expr reshape(const Expr &value, Shape shape);
  Expr reduce(const Expr &value, tile::Combiner combiner, int64_t dimension);
  Expr runningSum(const Expr &value, int64_t dimension);
  Expr withLayout(const Expr &value, tile::LayoutAttr layout);
  /// Runs a scalar region on tiles.
  Expr apply(Region &region, ArrayRef<Expr> arguments);

  // Tensor cores.
  Expr mma(const Expr &lhs, const Expr &rhs, const Expr &sum);
  /// `lhs` is a tile or a view of shared memory. `sum` may be empty.
  Expr wgmma(Value lhs, const Shared &rhs, const Expr &sum = {});
  Exprs wgmmaWait(int64_t pending, ArrayRef<Expr> sums = {});

private:
  void fill(Block *block, function_ref<Exprs()> body);

  DenseMap<Value, Array> operands;
  /// Host values' `multiple_of` ops, which stand only while the builder does.
  SmallVector<Operation *> hostFacts;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_BUILDER_BUILDER_H
