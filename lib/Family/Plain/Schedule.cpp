// Neighbouring threads take neighbouring elements of the first output, and each
// runs the other loops by itself. Every access is a gather of single elements.

#include "../Rows/Rows.h"
#include "Plain.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

#include <deque>

using namespace mlir;
using namespace mlir::kernel;

namespace {
class PlainSchedule {
public:
  PlainSchedule(ScheduleBuilder &b, PlainOp op)
      : b(b), op(op), accesses(op.getAccesses()),
        extents(loopExtents(op,
                            [&](Value array, unsigned d) {
                              return b.array(array).extents[d];
                            })),
        loops(extents.size()) {
    for (unsigned loop = 0; loop < extents.size(); ++loop)
      if (!op.isParallel(loop))
        serial.push_back(loop);
    // The host passes an index as an i64.
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(op.getBody(), captured);
    for (Value value : captured)
      values[value] =
          b.wrap(value.getType().isIndex()
                     ? b.createOrFold<arith::IndexCastOp>(b.getI64Type(), value)
                     : value);
  }
  void launch();

private:
  void run(const Expr &count);
  void nest(ArrayRef<unsigned> rest, function_ref<void()> body);
  void step(std::deque<Var<Tile>> &results);
  Exprs indicesOf(AffineMap map) {
    return llvm::map_to_vector<4>(map.getResults(), [&](AffineExpr index) {
      return evaluateIndex(index, loops);
    });
  }
  Array element(Value array, ArrayRef<Expr> indices, Expr &mask, bool checked);
  Expr load(Value array, ArrayRef<Expr> indices, bool checked);

  static constexpr int64_t warps = 4;
  ScheduleBuilder &b;
  PlainOp op;
  SmallVector<std::pair<Value, AffineMap>> accesses;
  Exprs extents, loops;
  SmallVector<unsigned> serial;
  DenseMap<Value, Expr> values;
  /// The elements that a block takes.
  int64_t size = 0;
  tile::LayoutAttr layout;
  Expr live;
};
} // namespace

/// A gather. With `checked`, `mask` leaves out what is outside `array`.
Array PlainSchedule::element(Value array, ArrayRef<Expr> indices, Expr &mask,
                             bool checked) {
  Array whole = b.array(array);
  Type stored = whole.element.isInteger(1) ? b.getI8Type() : whole.element;
  Expr address = whole.address;
  for (auto [index, extent, stride] :
       llvm::zip(indices, whole.extents, whole.strides)) {
    address = address + b.i64(index) * (stride * plan::elementBytes(stored));
    if (checked)
      mask = mask & (b.i64(index) >= 0) & (b.i64(index) < extent);
  }
  return {address, {size}, {0}, stored};
}

Expr PlainSchedule::load(Value array, ArrayRef<Expr> indices, bool checked) {
  Expr mask = live;
  Array gather = element(array, indices, mask, checked);
  Expr loaded = b.withLayout(b.load(gather, {size}, mask), layout);
  return b.array(array).element.isInteger(1) ? ~equal(loaded, 0) : loaded;
}

void PlainSchedule::step(std::deque<Var<Tile>> &results) {
  Block &body = op.getBody().front();
  for (auto [argument, index] : llvm::zip(body.getArguments(), loops))
    values[argument] = index;
  for (auto [input, access] : llvm::zip(op.getInputsMutable(), accesses))
    if (Value argument = op.getArgumentFor(input); !argument.use_empty())
      values[argument] = load(input.get(), indicesOf(access.second),
                              !access.second.isProjectedPermutation(true));
  for (auto [out, result] : llvm::zip(op.getOutsMutable(), results))
    values[op.getArgumentFor(out)] = result;

  auto lookup = [&](ValueRange operands) {
    return llvm::map_to_vector(operands,
                               [&](Value value) { return values.at(value); });
  };
  for (Operation &each : body.without_terminator()) {
    Expr result;
    if (auto gather = dyn_cast<memref::LoadOp>(each))
      result = load(
          op.getOperand(cast<BlockArgument>(gather.getMemRef()).getArgNumber() -
                        loops.size()),
          lookup(gather.getIndices()), /*checked=*/true);
    else
      result = applyScalarOp(b, each, lookup(each.getOperands()));
    values[each.getResult(0)] = result;
  }
  for (auto [result, value] :
       llvm::zip(results, lookup(body.back().getOperands())))
    result = b.withLayout(value.broadcast({size}), layout);
}

void PlainSchedule::nest(ArrayRef<unsigned> rest, function_ref<void()> body) {
  if (rest.empty())
    return body();
  b.loop(0, extents[rest.front()], 1, [&](const Int &index) {
    loops[rest.front()] = index.i64();
    nest(rest.drop_front(), body);
  });
}

void PlainSchedule::run(const Expr &count) {
  auto outs = ArrayRef(accesses).take_back(op.getOuts().size());
  Expr index = b.blockId().i64() * size + b.iota({size}, 0);
  live = index < count;
  // Dividing 64-bit integers is slow.
  if (count.constant().value_or(INT64_MAX) < INT32_MAX - size)
    index = index.i32();
  for (AffineExpr each : llvm::reverse(outs[0].second.getResults()))
    if (auto loop = dyn_cast<AffineDimExpr>(each)) {
      Expr extent = max(extents[loop.getPosition()], 1);
      loops[loop.getPosition()] = (index % extent).i64();
      index = index / extent;
    }

  b.waitForGridDependency();
  std::deque<Var<Tile>> results;
  for (auto [out, access] : llvm::zip(op.getOutsMutable(), outs)) {
    Type type = b.array(out.get()).element;
    bool isRead = !serial.empty() || !op.getArgumentFor(out).use_empty();
    results.emplace_back(b, isRead ? load(out.get(), indicesOf(access.second),
                                          /*checked=*/false)
                                   : Expr(0).as(b, type).broadcast({size}));
  }
  nest(serial, [&] { step(results); });
  for (auto [result, access] : llvm::zip(results, outs))
    b.store(result,
            element(access.first, indicesOf(access.second), live, false), live);
}

void PlainSchedule::launch() {
  Expr count = 1;
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (op.isParallel(loop))
      count = count * extent;
    else
      b.require(extent < INT32_MAX,
                "a reduction of {0} elements is too long; the limit is 2^31",
                extent);
  }
  size = warps * tile::warpSize * (serial.empty() ? 4 : 1);
  layout = tile::blockedLayout(b.getContext(), {size}, 0, 1, warps);
  b.launch({"plain_" + shortName(b.array(op.getOuts()[0]).element),
            ceilDiv(count, size), warps},
           [&] { run(count); });
}

LogicalResult PlainOp::schedule(ScheduleBuilder &b) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(getBody(), captured);
  for (Value value : captured)
    if (Type type = value.getType(); !matchPattern(value, m_Constant()) &&
                                     !type.isIndex() && !type.isF32() &&
                                     !type.isInteger(32) && !type.isInteger(64))
      return mlir::emitError(getLoc(),
                             "a kernel takes f32, i32, i64 and index "
                             "values from the host, but this uses an ")
             << type;
  PlainSchedule(b, *this).launch();
  return success();
}
