// The builder's device side: a method for each kind of tile op.

#include "kernel-mlir/Schedule/Builder.h"

#include "Dialect/Tile/IR/Analysis.h"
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

Int ScheduleBuilder::blockId() {
  return wrap(tile::BlockIdOp::create(*this, 0));
}

void ScheduleBuilder::waitForGridDependency() {
  tile::AwaitPriorGridOp::create(*this);
  tile::AllowNextGridOp::create(*this);
}

void ScheduleBuilder::role(StringRef name, Role role,
                           function_ref<void(const Int &)> body) {
  assert(!role.warpgroups != !role.warps && "give warpgroups or warps");
  int64_t teams = role.warpgroups + role.warps;
  auto op = tile::RoleOp::create(
      *this, NameLoc::get(getStringAttr(name), getLoc()),
      role.warpgroups ? 4 : 1, teams,
      role.registers ? getI64IntegerAttr(role.registers) : nullptr, nullptr);
  InsertionGuard guard(*this);
  Value team =
      createBlock(&op.getRegion(), {}, getI32Type(), getLoc())->getArgument(0);
  body(teams == 1 ? Expr(0) : wrap(team));
}

void ScheduleBuilder::clusterBarrier() {
  tile::ClusterBarrierOp::create(*this, /*relaxed=*/false);
}

Shared ScheduleBuilder::alloc(Shape shape, Type element, bool plain) {
  int64_t swizzle = std::gcd(128, shape.back() * plan::elementBytes(element));
  if (plain || swizzle < 32 || shape.end()[-2] % 8)
    swizzle = 0;
  return {*this, tile::AllocOp::create(
                     *this, tile::SharedType::get(getContext(), shape, element),
                     swizzle, nullptr)};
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
      bounds(array, shape), mask.exists() ? i1(mask).value() : Value(),
      overread, vectors.widest, vectors.byColumns, vectors.readOnce));
}

void ScheduleBuilder::store(const Expr &value, const Array &array,
                            const Expr &mask, Vectors vectors) {
  tile::StoreOp::create(
      *this, value.as(*this, array.element).value(), array.address.value(),
      values(array.strides, getI64Type()), bounds(array, value.shape()),
      mask.exists() ? i1(mask).value() : Value(), vectors.widest,
      vectors.byColumns);
}

void ScheduleBuilder::prefetch(const Tile &addresses) {
  tile::PrefetchOp::create(*this, addresses.value());
}

Int ScheduleBuilder::atomicAdd(const Array &counter, const Int &amount) {
  auto old = tile::AtomicAddOp::create(*this, counter.address.value(),
                                       i32(amount).value());
  if (tile::teamWarps(old) == 1)
    return wrap(old);
  Shared slot = alloc({1, 1}, getI32Type(), /*plain=*/true);
  slot.write(wrap(old));
  return slot.readScalar();
}

Tile ScheduleBuilder::iota(Shape shape, int64_t dimension) {
  return wrap(tile::IotaOp::create(
      *this, RankedTensorType::get(shape, getI32Type()), dimension));
}

static RankedTensorType resized(const Tile &value, int64_t dimension,
                                int64_t extent) {
  Coordinate shape(value.shape());
  shape[dimension] = extent;
  return RankedTensorType::get(shape, value.element());
}

Tile ScheduleBuilder::slice(const Tile &value, int64_t dimension, int64_t start,
                            int64_t count) {
  if (count == value.shape()[dimension])
    return value;
  Coordinate offsets(value.shape().size(), 0);
  offsets[dimension] = start;
  return wrap(tile::SliceOp::create(*this, resized(value, dimension, count),
                                    value.value(), offsets));
}

Tile ScheduleBuilder::concat(ArrayRef<Tile> parts, int64_t dimension) {
  if (parts.size() == 1)
    return parts[0];
  RankedTensorType type = resized(
      parts[0], dimension, parts[0].shape()[dimension] * std::ssize(parts));
  return wrap(tile::ConcatOp::create(
      *this, type, values(Exprs(parts), parts[0].element()), dimension));
}

Tile ScheduleBuilder::transpose(const Tile &value, Shape permutation) {
  auto type = RankedTensorType::get(
      applyPermutation(value.shape(), permutation), value.element());
  return wrap(
      tile::TransposeOp::create(*this, type, value.value(), permutation));
}

Tile ScheduleBuilder::reshape(const Tile &value, Shape shape) {
  return wrap(tile::ReshapeOp::create(
      *this, RankedTensorType::get(shape, value.element()), value.value()));
}

Tile ScheduleBuilder::reduceSum(const Tile &value, int64_t dimension) {
  return wrap(tile::ReduceOp::create(*this, resized(value, dimension, 1),
                                     value.value(), tile::Combiner::add));
}

Tile ScheduleBuilder::reduceMax(const Tile &value, int64_t dimension) {
  return wrap(tile::ReduceOp::create(*this, resized(value, dimension, 1),
                                     value.value(), tile::Combiner::max));
}

Tile ScheduleBuilder::runningSum(const Tile &value, int64_t dimension) {
  return wrap(tile::ScanOp::create(*this, value.type(), value.value(),
                                   tile::Combiner::add, dimension));
}

Tile ScheduleBuilder::clusterSum(ArrayRef<Tile> shares) {
  return wrap(tile::ClusterSumOp::create(
      *this, shares[0].type(), values(Exprs(shares), getF32Type()), nullptr));
}

Tile ScheduleBuilder::withLayout(const Tile &value, tile::LayoutAttr layout) {
  return wrap(tile::WithLayoutOp::create(*this, value.value(), layout));
}

Tile ScheduleBuilder::apply(Region &region, ArrayRef<Tile> arguments) {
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

Tile ScheduleBuilder::mma(const Tile &lhs, const Tile &rhs,
                          const Tile &accumulator) {
  return wrap(tile::MmaOp::create(*this, lhs.value(), rhs.value(),
                                  accumulator.value()));
}
