#include "Prefetch.h"

#include "Dialect/Tile/IR/Analysis.h"
#include "kernel-mlir/Dialect/Tile/IR/Expr.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::tile;

Value Stage::view(ImplicitLocOpBuilder &b, bool transposed) const {
  auto type = cast<SharedType>(buffer.getType());
  Coordinate shape(type.getShape().take_back(2));
  if (flipped == transposed && !slot)
    return buffer;
  if (flipped != transposed)
    std::swap(shape[0], shape[1]);
  SmallVector<Value> offsets(2, arith::ConstantIntOp::create(b, 0, 32));
  if (slot)
    offsets.insert(offsets.begin(), slot);
  return ViewOp::create(b, b.getType<SharedType>(shape, type.getElementType()),
                        buffer, offsets, Value(), flipped != transposed);
}

namespace {
/// The part of a loop that works out some loads' addresses and masks.
struct Addressing {
  explicit Addressing(scf::ForOp loop) : loop(loop) {}

  void add(Value value) {
    if (value.getParentBlock() != loop.getBody())
      return;
    if (Operation *op = value.getDefiningOp()) {
      if (ops.insert(op).second)
        op->walk([&](Operation *inner) { addOperands(inner); });
    } else if (auto argument = cast<BlockArgument>(value);
               argument != loop.getInductionVar() && carried.insert(argument)) {
      add(loop.getTiedLoopYieldedValue(argument)->get());
    }
  }
  void addOperands(Operation *op) {
    for (Value operand : op->getOperands())
      add(operand);
  }

  scf::ForOp loop;
  DenseSet<Operation *> ops;
  SetVector<BlockArgument> carried;
};
} // namespace

bool tile::canPrefetch(LoadOp load) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  GlobalAccess access(load);
  int64_t vector = 16 / access.bytes;
  if (!loop || loop.getUnsignedCmp() || !gpuOf(load).hasAsyncCopy() ||
      !access.isGather() || access.contiguous() % vector ||
      access.aligned() != vector)
    return false;

  // The loop may have written what a later iteration reads.
  auto mayWrite = [](Operation *op) -> WalkResult {
    if (auto code = dyn_cast<InlinePtxOp>(op))
      return success(code.getPure());
    return failure(isa<StoreOp, TmaStoreOp, AtomicOp, AtomicAddOp, BarrierOp,
                       WaitOp, ClusterBarrierOp, CopyOp, AwaitPriorGridOp>(op));
  };
  auto isCostly = [](Operation *op) -> WalkResult {
    return failure(isa<MmaOp, WgmmaOp, ReadOp, WriteOp>(op));
  };
  Addressing addressing(loop);
  addressing.addOperands(load);
  return !loop.walk(mayWrite).wasInterrupted() &&
         llvm::none_of(addressing.ops, [&](Operation *op) {
           return op->walk(isCostly).wasInterrupted();
         });
}

/// `state` is a copy of the loop's counter and recurrences. Unless it is past
/// the end, starts that iteration's copies, and returns the next state.
static SmallVector<Value> fetch(ImplicitLocOpBuilder &b, Addressing &addressing,
                                ArrayRef<std::pair<LoadOp, Stage *>> loads,
                                ValueRange state, Value slot) {
  scf::ForOp loop = addressing.loop;
  Expr counter(b, state[0]);
  auto branch = scf::IfOp::create(
      b, state.getTypes(), (counter < Expr(b, loop.getUpperBound())).value(),
      /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  IRMapping ahead;
  ahead.map(loop.getInductionVar(), state[0]);
  ahead.map(addressing.carried, state.drop_front());
  for (Operation &op : *loop.getBody())
    if (addressing.ops.contains(&op))
      b.clone(op, ahead);
  for (auto [load, stage] : loads) {
    Value mask = load.getMask();
    CopyOp::create(b, load.getLoc(), ahead.lookupOrDefault(load.getAddress()),
                   ValueRange(), ValueRange(),
                   Stage{stage->buffer, slot, stage->flipped}.view(b),
                   LayoutAttr(), mask ? ahead.lookupOrDefault(mask) : mask);
  }
  SmallVector<Value> next{(counter + Expr(b, loop.getStep())).value()};
  for (BlockArgument argument : addressing.carried)
    next.push_back(
        ahead.lookupOrDefault(loop.getTiedLoopYieldedValue(argument)->get()));
  scf::YieldOp::create(b, next);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, state);
  b.setInsertionPointAfter(branch);
  CopyCommitOp::create(b);
  return branch.getResults();
}

scf::ForOp tile::prefetch(ArrayRef<std::pair<LoadOp, Stage *>> loads,
                          int64_t depth, int64_t inFlight) {
  auto loop = cast<scf::ForOp>(loads[0].first->getParentOp());
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto number = [&](int64_t n) -> Value {
    return arith::ConstantIntOp::create(b, n, 32);
  };
  auto findAddressing = [&] {
    Addressing addressing(loop);
    for (LoadOp load : llvm::make_first_range(loads))
      addressing.addOperands(load);
    return addressing;
  };

  Addressing addressing = findAddressing();
  SmallVector<Value> first{loop.getLowerBound()};
  for (BlockArgument argument : addressing.carried)
    first.push_back(loop.getTiedLoopInit(argument)->get());
  Value zero = number(0), last = number(depth - 1);
  auto prologue = scf::ForOp::create(b, zero, last, number(1), first);
  b.setInsertionPointToStart(prologue.getBody());
  scf::YieldOp::create(b,
                       fetch(b, addressing, loads, prologue.getRegionIterArgs(),
                             prologue.getInductionVar()));

  // The new arguments are the state, the slot to read and the slot to fill.
  SmallVector<Value> added(prologue.getResults());
  added.append({zero, last});
  IRRewriter rewriter(b);
  loop = cast<scf::ForOp>(**loop.replaceWithAdditionalIterOperands(
      rewriter, added, /*replaceInitOperandUsesInLoop=*/false));
  ValueRange arguments = loop.getRegionIterArgs().take_back(added.size());
  Value slot = arguments[added.size() - 2];
  for (Stage *stage : llvm::make_second_range(loads))
    stage->slot = slot;

  b.setInsertionPointToStart(loop.getBody());
  CopyWaitOp::create(b, depth - 2);
  if (gpuOf(loop).isHopper())
    ProxyFenceOp::create(b);
  BarrierOp::create(b);
  Operation *yield = loop.getBody()->getTerminator();
  // The slot to fill is the last iteration's, which must have been read.
  if (inFlight) {
    b.setInsertionPoint(yield);
    WgmmaWaitOp::create(b, TypeRange(), inFlight, ValueRange());
  }
  addressing = findAddressing();
  SmallVector<Value> next =
      fetch(b, addressing, loads, arguments.drop_back(2), arguments.back());
  Expr current(b, slot);
  next.append(
      {select(equal(current, depth - 1), 0, current + 1).value(), slot});
  yield->setOperands(yield->getNumOperands() - next.size(), next.size(), next);
  return loop;
}

void tile::dropUnusedAddressing(scf::ForOp loop) {
  Operation *yield = loop.getBody()->getTerminator();
  for (BlockArgument argument : loop.getRegionIterArgs()) {
    OpOperand *passed = loop.getTiedLoopYieldedValue(argument);
    bool needed = !loop.getTiedLoopResult(argument).use_empty();
    SetVector<Value> derived;
    derived.insert(argument);
    for (size_t next = 0; !needed && next < derived.size(); ++next)
      for (OpOperand &use : Value(derived[next]).getUses()) {
        Operation *user = use.getOwner();
        needed |= user == yield
                      ? &use != passed
                      : user->getNumRegions() || !wouldOpBeTriviallyDead(user);
        derived.insert_range(user->getResults());
      }
    if (!needed)
      passed->set(argument);
  }
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
}
