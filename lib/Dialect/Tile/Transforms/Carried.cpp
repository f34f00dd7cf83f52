#include "Carried.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

Carried tile::carriedAs(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned index = argument ? argument.getArgNumber()
                            : cast<OpResult>(value).getResultNumber();
  auto yielded = [&](Region &region) {
    return &region.front().getTerminator()->getOpOperand(index);
  };
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && value != loop.getInductionVar()) {
    index -= argument ? 1 : 0;
    return {{loop.getResult(index), loop.getRegionIterArg(index)},
            {&loop.getInitArgsMutable()[index], yielded(loop.getRegion())}};
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {{value},
            {yielded(branch.getThenRegion()), yielded(branch.getElseRegion())}};
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop)
    return {};
  if (argument && argument.getOwner() == loop.getBeforeBody())
    return {{value}, {&op->getOpOperand(index), yielded(loop.getAfter())}};
  return {{loop.getResult(index), loop.getAfterArguments()[index]},
          {&loop.getConditionOp().getArgsMutable()[index]}};
}

SmallVector<Value> tile::carriedBy(Operation *op) {
  SmallVector<Value> holders;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    llvm::append_range(holders, loop.getBeforeArguments());
  llvm::append_range(holders, op->getResults());
  return holders;
}

Value tile::carriedFrom(OpOperand &use) {
  Operation *user = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return loop.getTiedLoopResult(&use);
  if (isa<scf::ConditionOp>(user))
    return index ? user->getParentOp()->getResult(index - 1) : Value();
  Operation *op = isa<scf::YieldOp>(user) ? user->getParentOp() : user;
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return loop.getBeforeArguments()[index];
  return op == user ? Value() : op->getResult(index);
}
