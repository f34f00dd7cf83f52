// The order in which a body is evaluated, and its ops on tiles.

#include "Rows.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::kernel;

SmallVector<Operation *> kernel::opsBehind(Region &body, ValueRange targets) {
  DenseSet<Value> needed(llvm::from_range, targets);
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::reverse(body.front()))
    if (!isa<ReduceOp>(op) && llvm::any_of(op.getResults(), [&](Value value) {
          return needed.contains(value);
        })) {
      ops.push_back(&op);
      needed.insert_range(op.getOperands());
    }
  std::reverse(ops.begin(), ops.end());
  return ops;
}

SmallVector<SmallVector<ReduceOp>> kernel::reductionRounds(RowsOp op) {
  SmallVector<SmallVector<ReduceOp>> rounds;
  DenseMap<Value, size_t> roundsBefore;
  for (Operation &each : op.getBody().front()) {
    size_t count = 0;
    for (Value operand : each.getOperands())
      count = std::max(count, roundsBefore.lookup(operand));
    if (auto reduction = dyn_cast<ReduceOp>(each)) {
      rounds.resize(std::max(rounds.size(), count + 1));
      rounds[count++].push_back(reduction);
    }
    for (Value result : each.getResults())
      roundsBefore[result] = count;
  }
  return rounds;
}

Expr kernel::applyScalarOp(ScheduleBuilder &b, Operation &op,
                           ArrayRef<Expr> operands) {
  Type type = op.getResult(0).getType();
  if (type.isIndex())
    type = b.getI64Type();
  if (auto index = dyn_cast<arith::ConstantIndexOp>(op))
    return b.i64(index.value());
  if (isa<arith::IndexCastOp>(op))
    return operands[0].element().isInteger(1) ? -operands[0].as(type)
                                              : operands[0].as(type);
  if (isa<arith::IndexCastUIOp>(op)) {
    unsigned bits = operands[0].element().getIntOrFloatBitWidth();
    Expr wide = operands[0].i64();
    return (bits < 64 ? wide & ((int64_t(1) << bits) - 1) : wide).as(type);
  }

  SmallVector<int64_t, 4> shape;
  for (const Expr &operand : operands) {
    shape.resize(std::max(shape.size(), operand.shape().size()), 1);
    for (auto [common, own] : llvm::zip(shape, operand.shape()))
      common = std::max(common, own);
  }
  auto values = llvm::map_to_vector(operands, [&](const Expr &operand) {
    return operand.broadcast(shape).value();
  });
  Operation *copy = b.clone(op);
  copy->setOperands(values);
  copy->getResult(0).setType(
      shape.empty() ? type : RankedTensorType::get(shape, type));
  return b.wrap(copy->getResult(0));
}
