// A tile is *anchored* if a layout reaches it from its operands, and *free* if
// it can be made in any layout. Anchored ops keep their place and get their
// layout; free ones are cloned, where they stand, for each layout in demand.

#include "AcrossWarps.h"
#include "Carried.h"
#include "Coalescing.h"
#include "Dialect/Tile/IR/Analysis.h"
#include "ThroughShared.h"
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_INFERLAYOUTSPASS
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isTile(Value value) {
  return isa<RankedTensorType>(value.getType());
}

static RankedTensorType typeWith(Value value, LayoutAttr layout) {
  return cast<RankedTensorType>(value.getType()).cloneWithEncoding(layout);
}

/// A layout for a free tile that nothing else decides.
static LayoutAttr fallback(Operation *user, Value value, GatherGroups &groups) {
  if (LayoutAttr layout = groups.layoutFor(value))
    return layout;
  if (isGather(user))
    return coalesced(user);
  Operation *source = user;
  if (!isa<StoreOp>(user))
    for (source = value.getDefiningOp();
         source && source->hasTrait<OpTrait::Elementwise>();)
      source = source->getOperands().back().getDefiningOp();
  if (isa_and_nonnull<LoadOp, StoreOp>(source)) {
    GlobalAccess access(source);
    return coalesced(user, access.shape, access.inner(),
                     std::gcd(access.contiguous(), access.aligned()));
  }
  Shape shape = shapeOf(value.getType());
  int64_t inner = std::ssize(shape) - 1;
  if (auto write = dyn_cast<WriteOp>(user))
    inner = SharedView(write.getDestination()).inner();
  return coalesced(user, shape, inner, 16 / elementBytes(value.getType()));
}

/// Whether a copy of `op` would do more than give the same tile again.
static bool cannotBeCloned(Operation *op) {
  auto code = dyn_cast<InlinePtxOp>(op);
  return isa<AtomicOp>(op) ||
         (code && (!code.getPure() || code.getNumResults() > 1));
}

/// A free tile is rebuilt by recursion, so these ops, one in a thousand along
/// any chain of tiles, must not stay free.
static DenseSet<Operation *> breakLongChains(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> breaks;
  DenseMap<Operation *, int> lengths;
  for (Operation *op : ops) {
    int length = 0;
    for (Value tile : llvm::make_filter_range(op->getOperands(), isTile))
      length = std::max(length, lengths.lookup(tile.getDefiningOp()) + 1);
    if (length < 1000)
      lengths[op] = length;
    else
      breaks.insert(op);
  }
  return breaks;
}

namespace {
/// Which ops stop waiting for a layout, and take the fallback.
enum class Force { Nothing, Reductions, Loops };

class Inference {
public:
  /// With `spread`, reductions and scans may work across warps.
  Inference(KernelOp kernel, bool spread) : kernel(kernel), spread(spread) {}
  LogicalResult run();

private:
  void anchor(Value value, LayoutAttr layout);
  void propagate(Operation *op, Force force);
  LayoutAttr forward(Operation *op, Force force);
  LayoutAttr workingLayout(Operation *op);
  void settle(Operation *op);
  void settleOperands(Operation *op, LayoutAttr layout);
  void demand(OpOperand &use, LayoutAttr layout);
  Value rebuild(Value value, LayoutAttr layout);

  KernelOp kernel;
  bool spread;
  GatherGroups groups;
  DenseSet<Operation *> breaks;
  DenseMap<Value, LayoutAttr> anchored;
  DenseMap<Operation *, LayoutAttr> working;
  DenseMap<std::pair<Value, Attribute>, Value> rebuilt;
  bool changed = false, failed = false;
};
} // namespace

void Inference::anchor(Value value, LayoutAttr layout) {
  if (!layout || !anchored.try_emplace(value, layout).second)
    return;
  changed = true;
  for (Value holder : carriedAs(value).holders)
    anchored[holder] = layout;
}

/// The layout of an anchored op's leading value. It is decided once.
LayoutAttr Inference::workingLayout(Operation *op) {
  if (LayoutAttr known = working.lookup(op))
    return known;
  Value leader = leadingValue(op);
  LayoutAttr layout = anchored.lookup(leader);
  if (!layout)
    layout = fallback(op, leader, groups);
  if (isa<StoreOp>(op) && isGather(op))
    layout = gatherLayout(op, layout);
  return working[op] = nearestLegalLayout(op, layout);
}

/// The layout that reaches the result of `op`, or null.
LayoutAttr Inference::forward(Operation *op, Force force) {
  Value result = op->getResult(0);
  Shape shape = shapeOf(result.getType());
  if (auto hint = dyn_cast<WithLayoutOp>(op))
    return hint.getLayout();
  if (isa<MmaOp, WgmmaOp>(op)) {
    LayoutAttr sum = anchored.lookup(op->getOperands().back());
    return nearestLegalLayout(op, sum ? sum : fallback(op, result, groups));
  }
  if (isa<ReduceOp, ScanOp>(op)) {
    LayoutAttr source = anchored.lookup(op->getOperand(0));
    if (!source && (force == Force::Nothing || changed))
      return nullptr;
    source = source ? source : fallback(op, op->getOperand(0), groups);
    working[op] =
        spread ? spreadLayout(op, source) : nearestLegalLayout(op, source);
    return fitLayout(working[op], shape);
  }
  if (auto atomic = dyn_cast<AtomicOp>(op)) {
    for (Value value : atomic.getValues())
      if (LayoutAttr layout = anchored.lookup(value))
        return gatherLayout(op, layout);
    return nullptr;
  }
  if (isa<BroadcastOp, ConvertOp, LoadOp>(op))
    return nullptr;
  for (Value operand : op->getOperands()) {
    LayoutAttr layout = anchored.lookup(operand);
    if (!layout)
      continue;
    if (auto transpose = dyn_cast<TransposeOp>(op))
      layout = transposeLayout(layout, transpose.getPermutation(),
                               shapeOf(operand.getType()));
    else if (isa<ReshapeOp>(op))
      layout = reshapeLayout(layout, shapeOf(operand.getType()), shape);
    else
      layout = fitLayout(layout, shape);
    return layout ? nearestLegalLayout(op, layout) : nullptr;
  }
  return nullptr;
}

void Inference::propagate(Operation *op, Force force) {
  for (auto [index, result] : llvm::enumerate(carriedBy(op))) {
    if (!isTile(result) || anchored.contains(result))
      continue;
    anchor(result, layoutOf(result.getType()));
    if (isa<WgmmaWaitOp>(op)) {
      anchor(result, anchored.lookup(op->getOperand(index)));
    } else if (isa<InlinePtxOp>(op) && index > 0) {
      anchor(result, anchored.lookup(op->getResult(0)));
    } else if (op->getNumRegions()) {
      for (OpOperand *source : carriedAs(result).sources)
        anchor(result, anchored.lookup(source->get()));
    } else {
      anchor(result, forward(op, force));
      if (!breaks.contains(op) && !cannotBeCloned(op))
        continue;
    }
    if (force == Force::Loops && !changed) {
      LayoutAttr layout = fallback(op, result, groups);
      anchor(result, leadingValue(op) == result ? nearestLegalLayout(op, layout)
                                                : layout);
    }
  }
}

Value Inference::rebuild(Value value, LayoutAttr layout) {
  if (Value known = rebuilt.lookup({value, layout}))
    return known;
  Operation *op = value.getDefiningOp();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result;
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
    if (!splat) {
      op->emitOpError("must be a splat in a tile.kernel");
      failed = true;
      return value;
    }
    result = BroadcastOp::create(
        b, typeWith(value, layout),
        arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>()));
  } else {
    // A second load could see what the first one's users have stored.
    if (Value loaded = rebuilt.lookup({value, nullptr}))
      return loaded;
    Operation *copy = b.clone(*op);
    result = copy->getResult(0);
    LayoutAttr legal =
        isa<ConvertOp>(op) ? layout : nearestLegalLayout(op, layout);
    if (isGather(op)) {
      legal = gatherLayout(op, layout);
      rebuilt[{value, nullptr}] = result;
    }
    result.setType(typeWith(value, legal));
    anchored[result] = legal;
    settle(copy);
  }
  anchored.try_emplace(result, layout);
  return rebuilt[{value, layout}] = result;
}

void Inference::demand(OpOperand &use, LayoutAttr layout) {
  Operation *user = use.getOwner();
  if (!layout) {
    user->emitOpError("has no layout for operand ") << use.getOperandNumber();
    failed = true;
    return;
  }
  Value value = use.get();
  if (!anchored.contains(value))
    value = rebuild(value, layout);
  if (anchored.lookup(value) != layout) {
    OpBuilder b(user);
    value =
        ConvertOp::create(b, user->getLoc(), typeWith(value, layout), value);
    anchored[value] = layout;
  }
  use.set(value);
}

void Inference::settleOperands(Operation *op, LayoutAttr layout) {
  for (OpOperand &use : op->getOpOperands())
    if (isTile(use.get()))
      demand(use, requiredLayout(use, layout));
}

/// Makes the operands of an anchored op agree with it.
void Inference::settle(Operation *op) {
  if (op->getNumRegions()) {
    for (Value holder : carriedBy(op))
      if (isTile(holder))
        for (OpOperand *source : carriedAs(holder).sources)
          demand(*source, anchored.lookup(holder));
  } else if (isa<WgmmaWaitOp>(op)) {
    for (OpResult result : llvm::make_filter_range(op->getResults(), isTile))
      demand(op->getOpOperand(result.getResultNumber()),
             anchored.lookup(result));
  } else if (isa<WithLayoutOp, ConvertOp>(op)) {
    LayoutAttr source =
        isa<ConvertOp>(op) ? anchored.lookup(op->getOperand(0)) : nullptr;
    demand(op->getOpOperand(0),
           source ? source : anchored.lookup(op->getResult(0)));
  } else if (auto copy = dyn_cast<CopyOp>(op)) {
    if (!copy.getLayout())
      copy.setLayoutAttr(coalesced(op));
    for (OpOperand &use : op->getOpOperands())
      if (isTile(use.get()))
        demand(use,
               fitLayout(copy.getLayoutAttr(), shapeOf(use.get().getType())));
  } else if (leadingValue(op)) {
    settleOperands(op, workingLayout(op));
  }
}

LogicalResult Inference::run() {
  SmallVector<Operation *> ops;
  kernel.getRegion().walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops)
    if (op->getNumResults() > 1 && op->hasTrait<OpTrait::Elementwise>())
      return op->emitOpError(
          "has several results, which a tile.kernel cannot lower");

  breaks = breakLongChains(ops);
  auto sweep = [&](Force force) {
    changed = false;
    for (Operation *op : ops)
      propagate(op, force);
    return changed;
  };
  while (sweep(Force::Nothing) || sweep(Force::Reductions) ||
         sweep(Force::Loops))
    ;
  for (auto [value, layout] : anchored)
    Value(value).setType(typeWith(value, layout));

  auto isFree = [&](Operation *op) {
    return op->getNumResults() == 1 && isTile(op->getResult(0)) &&
           !anchored.contains(op->getResult(0));
  };
  // Settling cuts the ties between tiles that fallbacks depend on.
  for (Operation *op : ops)
    if (!isFree(op) && leadingValue(op))
      workingLayout(op);
  for (Operation *op : ops)
    if (!isFree(op))
      settle(op);
  if (failed)
    return failure();
  for (Operation *op : llvm::reverse(ops))
    if (isFree(op))
      op->erase();
  kernel.walk([](Operation *op) {
    if (isa<WithLayoutOp, ConvertOp>(op) &&
        op->getOperandTypes()[0] == op->getResultTypes()[0]) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  return success();
}

namespace {
struct InferLayouts : tile::impl::InferLayoutsPassBase<InferLayouts> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (failed(Inference(kernel, /*spread=*/true).run()) ||
          (splitAcrossWarps(kernel) &&
           failed(Inference(kernel, /*spread=*/false).run())))
        return signalPassFailure();
      kernel.walk([](AtomicOp atomic) {
        if (atomic.needsSharing())
          shareResult(atomic);
      });
      kernel.walk([&](ConvertOp convert) {
        LayoutAttr from = layoutOf(convert.getSource().getType()),
                   to = layoutOf(convert.getType());
        if (!shuffleSources(from, to, convert.getType().getRank()).empty())
          return;
        (strict ? emitError(convert.getLoc()) : emitRemark(convert.getLoc()))
            << "the change from " << from << " to " << to
            << " goes through shared memory";
        if (strict)
          return signalPassFailure();
        convertThroughShared(convert);
      });
    }
  }
};
} // namespace
