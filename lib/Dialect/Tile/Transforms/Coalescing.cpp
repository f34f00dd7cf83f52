#include "Coalescing.h"

#include "Dialect/Tile/IR/Analysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// The least that global memory moves at once.
static constexpr int64_t sectorBytes = 32;

LayoutAttr tile::coalesced(Operation *op, Shape shape, int64_t inner,
                           int64_t vector) {
  int64_t warps = teamWarps(op);
  while (vector > 1 && computeProduct(shape) < vector * warps * warpSize)
    vector /= 2;
  return blockedLayout(op->getContext(), shape, inner, vector, warps);
}

LayoutAttr tile::coalesced(Operation *op) {
  GlobalAccess access(op);
  if (auto copy = dyn_cast<CopyOp>(op))
    return blockedLayout(op->getContext(), access.shape, access.inner(),
                         copy.pieceBytes() / access.bytes, teamWarps(op));
  return coalesced(op, access.shape, access.inner(),
                   std::gcd(access.contiguous(), access.aligned()));
}

bool tile::isGather(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<LoadOp, StoreOp, CopyOp>([](auto access) {
        return access.getStrides().empty() &&
               isa<TensorType>(access.getAddress().getType());
      })
      .Default(false);
}

/// How many neighbours along `dimension` one warp holds.
static int64_t warpRun(LayoutAttr layout, int64_t dimension) {
  int64_t run = runLength(layout, dimension);
  for (Digit digit : layout.getLane())
    if (digit.dimension == dimension && digit.stride == run)
      run *= digit.count;
  return run;
}

LayoutAttr tile::gatherLayout(Operation *gather, LayoutAttr layout) {
  GlobalAccess access(gather);
  int64_t inner = access.inner(), elements = computeProduct(access.shape);
  int64_t wanted = std::min(access.shape[inner], sectorBytes / access.bytes);
  if (!access.runsAlong(inner) || warpRun(layout, inner) >= wanted ||
      elements < 4 * teamWarps(gather) * warpSize ||
      2 * elements * access.bytes > gpuOf(gather).sharedBytes)
    return layout;
  return coalesced(gather);
}

/// The values that a loop or branch passes around as its result `index`.
static SmallVector<Value> passedAround(Operation *op, unsigned index) {
  SmallVector<Value> values{op->getResult(index)};
  if (auto loop = dyn_cast<scf::ForOp>(op))
    values.append({loop.getInitArgs()[index], loop.getRegionIterArg(index)});
  for (Region &region : op->getRegions())
    values.push_back(region.front().getTerminator()->getOperand(index));
  return values;
}

/// A repeated scalar costs nothing in any layout, so it ties nothing together.
static bool isSplat(Value value) {
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  return value.getDefiningOp<arith::ConstantOp>() ||
         (broadcast && shapeOf(broadcast.getSource().getType()).empty());
}

LayoutAttr GatherGroups::layoutFor(Value value) {
  if (layouts.contains(value))
    return layouts.at(value);
  int64_t elements = computeProduct(shapeOf(value.getType())), widest = 0;
  Operation *leader = nullptr;
  SetVector<Value> group;
  DenseSet<Operation *> seen;
  auto add = [&](ValueRange values) {
    for (Value each : values)
      if (auto type = dyn_cast<RankedTensorType>(each.getType());
          type && type.getNumElements() == elements && !isSplat(each))
        group.insert(each);
  };
  auto visit = [&](Operation *op) {
    if (!seen.insert(op).second)
      return;
    if (isGather(op)) {
      GlobalAccess access(op);
      int64_t vector = runLength(coalesced(op), access.inner());
      if (vector > widest && computeProduct(access.shape) == elements)
        std::tie(widest, leader) = {vector, op};
    } else if (!op->hasTrait<OpTrait::Elementwise>() && !isa<ReshapeOp>(op)) {
      return;
    }
    add(op->getOperands());
    add(op->getResults());
  };

  group.insert(value);
  for (size_t next = 0; next < group.size(); ++next) {
    Value each = group[next];
    if (auto argument = dyn_cast<BlockArgument>(each))
      add(passedAround(argument.getOwner()->getParentOp(),
                       argument.getArgNumber() - 1));
    else if (Operation *op = each.getDefiningOp(); op->getNumRegions())
      add(passedAround(op, cast<OpResult>(each).getResultNumber()));
    else
      visit(op);
    for (OpOperand &use : each.getUses()) {
      Operation *user = use.getOwner();
      if (auto loop = dyn_cast<scf::ForOp>(user))
        add(loop.getTiedLoopResult(&use));
      else if (isa<scf::YieldOp>(user))
        add(user->getParentOp()->getResult(use.getOperandNumber()));
      else
        visit(user);
    }
  }

  LayoutAttr layout = leader ? coalesced(leader) : nullptr;
  Shape shape = leader ? GlobalAccess(leader).shape : Shape();
  for (Value each : group) {
    Shape own = shapeOf(each.getType());
    layouts.try_emplace(each, !layout || own == shape
                                  ? layout
                                  : reshapeLayout(layout, shape, own));
  }
  return layouts.at(value);
}
