// Slots and phases that a loop counts, rather than divides for.

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

/// Only an index that each iteration waits for is known not to be negative.
SmallVector<RingCounter> Lowering::countersOf(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !isOneInteger(loop.getStep()) || !gpuOf(op).isHopper())
    return {};
  SmallVector<RingCounter> counters;
  for (Operation &wait : *loop.getBody()) {
    if (!isa<AcquireOp, WaitOp>(wait))
      continue;
    Value index = wait.getOperand(1), base;
    auto depth = int64_t(wait.getOperand(0).getDefiningOp<PipeOp>().getDepth());
    if (auto sum = index.getDefiningOp<arith::AddIOp>())
      for (unsigned side : {0, 1})
        if (sum->getOperand(side) == loop.getInductionVar() &&
            loop.isDefinedOutsideOfLoop(sum->getOperand(1 - side)))
          base = sum->getOperand(1 - side);
    bool isKnown = llvm::any_of(counters, [&](const RingCounter &other) {
      return other.index == index && other.depth == depth;
    });
    if ((base || index == loop.getInductionVar()) && !isKnown &&
        !llvm::isPowerOf2_64(depth))
      counters.push_back({index, depth, base});
  }
  return counters;
}

SmallVector<Value> Lowering::startCounters(Operation *loop,
                                           ArrayRef<RingCounter> counters) {
  SmallVector<Value> initial;
  for (const RingCounter &counter : counters) {
    Expr first = scalar(cast<scf::ForOp>(loop).getLowerBound());
    if (counter.base)
      first = first + scalar(counter.base);
    initial.append(
        {i32(first % counter.depth), i32(first / counter.depth & 1)});
  }
  return initial;
}

SmallVector<Value> Lowering::carryCounters(Block *body,
                                           ArrayRef<RingCounter> counters) {
  SmallVector<Value> next;
  for (const RingCounter &counter : counters) {
    Expr slot = wrap(body->addArgument(b.getI32Type(), b.getLoc()));
    Expr parity = wrap(body->addArgument(b.getI32Type(), b.getLoc()));
    counted[{counter.index, counter.depth}] = {slot, parity};
    Expr isLast = equal(slot, counter.depth - 1);
    next.append({i32(select(isLast, 0, slot + 1)),
                 i32(select(isLast, parity ^ 1, parity))});
  }
  return next;
}

RingPlace Lowering::placeOf(Value index, int64_t depth) {
  if (auto found = counted.find({index, depth}); found != counted.end())
    return found->second;
  // A slot is often released one iteration late.
  if (auto earlier = index.getDefiningOp<arith::SubIOp>();
      earlier && isOneInteger(earlier.getRhs()) &&
      counted.contains({earlier.getLhs(), depth})) {
    auto [slot, parity] = counted.at({earlier.getLhs(), depth});
    Expr isFirst = equal(slot, 0);
    return {select(isFirst, depth - 1, slot - 1),
            select(isFirst, parity ^ 1, parity)};
  }
  return {scalar(index) % depth, scalar(index) / depth & 1};
}

bool Lowering::lowerCounted(Operation *remainder) {
  auto found =
      counted.find({remainder->getOperand(0),
                    getConstantIntValue(remainder->getOperand(1)).value_or(0)});
  if (found != counted.end())
    bind(remainder->getResult(0), {found->second.slot.value()});
  return found != counted.end();
}
