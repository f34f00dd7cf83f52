#include "Coalescing.h"

#include "Carried.h"
#include "Dialect/Tile/IR/Analysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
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
  int64_t vector = std::gcd(access.contiguous(), access.aligned());
  if (isa<AtomicOp>(op))
    vector = std::gcd(vector, access.widest / access.bytes);
  return coalesced(op, access.shape, access.inner(), vector);
}

bool tile::isGather(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<LoadOp, StoreOp, CopyOp>([](auto access) {
        return access.getStrides().empty() &&
               isa<TensorType>(access.getAddress().getType());
      })
      .Case([](AtomicOp atomic) { return isa<TensorType>(atomic.getType()); })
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
    } else if (!op->hasTrait<OpTrait::Elementwise>() &&
               !isa<ReshapeOp, InlinePtxOp>(op)) {
      return;
    }
    add(op->getOperands());
    add(op->getResults());
  };

  group.insert(value);
  for (size_t next = 0; next < group.size(); ++next) {
    Value each = group[next];
    Carried carried = carriedAs(each);
    add(carried.holders);
    for (OpOperand *source : carried.sources)
      add(source->get());
    if (carried.holders.empty())
      visit(each.getDefiningOp());
    for (OpOperand &use : each.getUses()) {
      if (Value holder = carriedFrom(use))
        add(holder);
      else
        visit(use.getOwner());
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
