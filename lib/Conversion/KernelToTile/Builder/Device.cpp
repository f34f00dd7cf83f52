// The builder's device side: a method for each kind of tile op.

#include "Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;
using tile::Coordinate;

SmallVector<Value> ScheduleBuilder::values(ArrayRef<Expr> exprs, Type type) {
  return llvm::map_to_vector(
      exprs, [&](const Expr &e) { return e.as(*this, type).value(); });
}

/// Numbers that are carried round a loop are i32.
static SmallVector<Value> carry(ScheduleBuilder &b, ArrayRef<Expr> exprs) {
  return llvm::map_to_vector(
      exprs, [&](const Expr &e) { return (e.value() ? e : b.i32(e)).value(); });
}

static Exprs wrapAll(ScheduleBuilder &b, ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](Value v) { return b.wrap(v); });
}

Expr ScheduleBuilder::blockId() {
  return wrap(tile::BlockIdOp::create(*this, 0));
}

void ScheduleBuilder::awaitPriorGrid() {
  tile::AwaitPriorGridOp::create(*this);
  tile::AllowNextGridOp::create(*this);
}

void ScheduleBuilder::role(Role role, function_ref<void(Expr)> body) {
  auto op = tile::RoleOp::create(
      *this, role.warps, role.teams,
      role.registers ? getI64IntegerAttr(role.registers) : nullptr, nullptr);
  InsertionGuard guard(*this);
  Value team =
      createBlock(&op.getRegion(), {}, getI32Type(), getLoc())->getArgument(0);
  body(role.teams == 1 ? Expr(0) : wrap(team));
}

void ScheduleBuilder::clusterBarrier() {
  tile::ClusterBarrierOp::create(*this, /*relaxed=*/false);
}

void ScheduleBuilder::fill(Block *block, function_ref<Exprs()> body) {
  InsertionGuard guard(*this);
  block->clear();
  setInsertionPointToEnd(block);
  SmallVector<Value> results = carry(*this, body());
  scf::YieldOp::create(*this, results);
}

void ScheduleBuilder::when(const Expr &condition, function_ref<void()> body) {
  update(condition, {}, [&] {
    body();
    return Exprs();
  });
}

Exprs ScheduleBuilder::update(const Expr &condition, const Exprs &old,
                              function_ref<Exprs()> body) {
  if (std::optional<int64_t> known = condition.constant())
    return *known ? body() : old;
  SmallVector<Value> kept = carry(*this, old);
  auto op =
      scf::IfOp::create(*this, TypeRange(ValueRange(kept)), condition.value(),
                        /*withElseRegion=*/!old.empty());
  fill(op.thenBlock(), body);
  if (!old.empty())
    fill(op.elseBlock(), [&] { return wrapAll(*this, kept); });
  return wrapAll(*this, op.getResults());
}

Exprs ScheduleBuilder::loop(const Expr &begin, const Expr &end,
                            const Expr &step, const Exprs &initial,
                            LoopBody body) {
  SmallVector<Value> range = values({begin, end, step}, getI32Type());
  auto op = scf::ForOp::create(*this, range[0], range[1], range[2],
                               carry(*this, initial));
  fill(op.getBody(), [&] {
    return body(wrap(op.getInductionVar()),
                wrapAll(*this, op.getRegionIterArgs()));
  });
  return wrapAll(*this, op.getResults());
}

Exprs ScheduleBuilder::repeat(const Exprs &initial,
                              function_ref<Exprs(Exprs)> test,
                              function_ref<Exprs(Exprs)> body) {
  InsertPoint here = saveInsertionPoint();
  SmallVector<Value> inputs = carry(*this, initial);
  auto open = [&](Region &region, ValueRange like) {
    return createBlock(&region, {}, like.getTypes(),
                       SmallVector<Location>(like.size(), getLoc()));
  };
  // The op's types come from `test`, which must still be built inside the
  // kernel.
  auto scratch = scf::ExecuteRegionOp::create(*this, TypeRange());
  Block *before = open(scratch.getRegion(), inputs);
  SmallVector<Value> tested =
      carry(*this, test(wrapAll(*this, before->getArguments())));
  ValueRange passed = ValueRange(tested).drop_front();
  scf::ConditionOp::create(*this, tested.front(), passed);

  setInsertionPoint(scratch);
  auto op = scf::WhileOp::create(*this, passed.getTypes(), inputs);
  op.getBefore().takeBody(scratch.getRegion());
  scratch.erase();
  Block *after = open(op.getAfter(), passed);
  fill(after, [&] { return body(wrapAll(*this, after->getArguments())); });
  restoreInsertionPoint(here);
  return wrapAll(*this, op.getResults());
}

Shared ScheduleBuilder::alloc(Shape shape, Type element, bool plain) {
  int64_t swizzle = std::gcd(128, shape.back() * plan::elementBytes(element));
  if (plain || swizzle < 32 || shape.end()[-2] % 8)
    swizzle = 0;
  return {*this, tile::AllocOp::create(
                     *this, tile::SharedType::get(getContext(), shape, element),
                     swizzle, nullptr)};
}

Pipe ScheduleBuilder::pipe(int64_t depth, ArrayRef<Shared> buffers) {
  SmallVector<Value> guarded;
  for (const Shared &buffer : buffers)
    if (buffer)
      guarded.push_back(buffer.value());
  return {
      *this,
      tile::PipeOp::create(*this, depth, guarded, nullptr, nullptr, nullptr),
      depth};
}

SmallVector<Value> ScheduleBuilder::bounds(const Array &array, Shape shape) {
  SmallVector<Value> result;
  for (auto [extent, size] : llvm::zip(array.extents, shape))
    result.push_back(i32(extent.value() && extent.type().isInteger(32)
                             ? extent
                             : clamp(extent, 0, size))
                         .value());
  return result;
}

Expr ScheduleBuilder::load(const Array &array, Shape shape, const Expr &mask,
                           bool overread, Vectors vectors) {
  Type type = shape.empty() ? array.element
                            : RankedTensorType::get(shape, array.element);
  return wrap(tile::LoadOp::create(
      *this, type, array.address.value(), values(array.strides, getI64Type()),
      bounds(array, shape), mask ? i1(mask).value() : Value(), overread,
      vectors.widest, vectors.byColumns, vectors.readOnce));
}

void ScheduleBuilder::store(const Expr &value, const Array &array,
                            const Expr &mask, Vectors vectors) {
  tile::StoreOp::create(
      *this, value.as(*this, array.element).value(), array.address.value(),
      values(array.strides, getI64Type()), bounds(array, value.shape()),
      mask ? i1(mask).value() : Value(), vectors.widest, vectors.byColumns);
}

void ScheduleBuilder::prefetch(const Expr &addresses) {
  tile::PrefetchOp::create(*this, addresses.value());
}

Expr ScheduleBuilder::atomicAdd(const Array &counter, const Expr &amount) {
  return wrap(tile::AtomicAddOp::create(*this, counter.address.value(),
                                        i32(amount).value()));
}

Expr ScheduleBuilder::iota(Shape shape, int64_t dimension) {
  return wrap(tile::IotaOp::create(
      *this, RankedTensorType::get(shape, getI32Type()), dimension));
}

static RankedTensorType resized(const Expr &value, int64_t dimension,
                                int64_t extent) {
  Coordinate shape(value.shape());
  shape[dimension] = extent;
  return RankedTensorType::get(shape, value.element());
}

Expr ScheduleBuilder::slice(const Expr &value, int64_t dimension, int64_t start,
                            int64_t count) {
  if (count == value.shape()[dimension])
    return value;
  Coordinate offsets(value.shape().size(), 0);
  offsets[dimension] = start;
  return wrap(tile::SliceOp::create(*this, resized(value, dimension, count),
                                    value.value(), offsets));
}

Expr ScheduleBuilder::concat(ArrayRef<Expr> parts, int64_t dimension) {
  if (parts.size() == 1)
    return parts[0];
  RankedTensorType type = resized(
      parts[0], dimension, parts[0].shape()[dimension] * std::ssize(parts));
  return wrap(tile::ConcatOp::create(
      *this, type, values(parts, parts[0].element()), dimension));
}

Expr ScheduleBuilder::transpose(const Expr &value, Shape permutation) {
  auto type = RankedTensorType::get(
      applyPermutation(value.shape(), permutation), value.element());
  return wrap(
      tile::TransposeOp::create(*this, type, value.value(), permutation));
}

Expr ScheduleBuilder::reshape(const Expr &value, Shape shape) {
  return wrap(tile::ReshapeOp::create(
      *this, RankedTensorType::get(shape, value.element()), value.value()));
}

Expr ScheduleBuilder::reduce(const Expr &value, tile::Combiner combiner,
                             int64_t dimension) {
  return wrap(tile::ReduceOp::create(*this, resized(value, dimension, 1),
                                     value.value(), combiner));
}

Expr ScheduleBuilder::runningSum(const Expr &value, int64_t dimension) {
  return wrap(tile::ScanOp::create(*this, value.type(), value.value(),
                                   tile::Combiner::add, dimension));
}

Expr ScheduleBuilder::withLayout(const Expr &value, tile::LayoutAttr layout) {
  return wrap(tile::WithLayoutOp::create(*this, value.value(), layout));
}

Expr ScheduleBuilder::apply(Region &region, ArrayRef<Expr> arguments) {
  Shape shape = arguments.front().shape();
  IRMapping mapping;
  for (auto [formal, actual] : llvm::zip(region.getArguments(), arguments))
    mapping.map(formal, actual.f32().value());
  for (Operation &op : region.front().without_terminator()) {
    Operation *copy = clone(op, mapping);
    if (llvm::none_of(copy->getOperandTypes(), llvm::IsaPred<TensorType>))
      continue;
    InsertionGuard guard(*this);
    setInsertionPoint(copy);
    for (OpOperand &use : copy->getOpOperands())
      use.set(wrap(use.get()).broadcast(shape).value());
    for (Value result : copy->getResults())
      result.setType(RankedTensorType::get(shape, result.getType()));
  }
  return wrap(mapping.lookupOrDefault(
                  region.front().getTerminator()->getOperand(0)))
      .broadcast(shape);
}

Expr ScheduleBuilder::mma(const Expr &lhs, const Expr &rhs, const Expr &sum) {
  return wrap(
      tile::MmaOp::create(*this, lhs.value(), rhs.value(), sum.value()));
}

Expr ScheduleBuilder::wgmma(Value lhs, const Shared &rhs, const Expr &sum) {
  auto type = RankedTensorType::get(
      {tile::shapeOf(lhs.getType())[0], rhs.shape()[1]}, getF32Type());
  return wrap(tile::WgmmaOp::create(*this, type, lhs, rhs.value(), sum.value(),
                                    Value()));
}

Exprs ScheduleBuilder::wgmmaWait(int64_t pending, ArrayRef<Expr> sums) {
  SmallVector<Value> operands = carry(*this, sums);
  return wrapAll(
      *this, tile::WgmmaWaitOp::create(*this, TypeRange(ValueRange(operands)),
                                       pending, operands)
                 .getResults());
}
