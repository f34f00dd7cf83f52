#include "Analysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

int64_t tile::teamWarps(Operation *op) {
  if (auto role = op->getParentOfType<RoleOp>())
    return role.getWarps();
  return op->getParentOfType<KernelOp>().getWarps();
}

const kernel::GpuTarget &tile::gpuOf(Operation *op) {
  return op->getParentOfType<KernelOp>().gpu();
}

LogicalResult tile::requireHopper(Operation *op) {
  if (!op->getParentOfType<KernelOp>())
    return op->emitOpError("must be inside a tile.kernel");
  if (gpuOf(op).isHopper())
    return success();
  return op->emitOpError("needs sm_90a, and the target is ") << gpuOf(op).name;
}

bool tile::startsRun(RoleOp role) {
  return !isa_and_nonnull<RoleOp>(role->getPrevNode());
}

SmallVector<RoleGroup> tile::groupRoles(RoleOp first) {
  SmallVector<RoleGroup> groups;
  for (RoleOp role = first; role;
       role = dyn_cast_or_null<RoleOp>(role->getNextNode())) {
    if (groups.empty() ||
        groups.back().roles.back().getRegisters() != role.getRegisters())
      groups.emplace_back();
    groups.back().roles.push_back(role);
    groups.back().warps += role.getWarps() * role.getTeams();
  }
  int64_t next = 0;
  for (RoleGroup &group : groups) {
    if (group.roles.front().getRegisters())
      group.warps = llvm::alignTo(group.warps, 4);
    group.firstWarp = next;
    next += group.warps;
  }
  return groups;
}

int64_t tile::footprint(AllocOp alloc) {
  auto role = alloc->getParentOfType<RoleOp>();
  return alloc.bytes() * int64_t(role ? role.getTeams() : 1);
}

static constexpr int64_t largestMultiple = int64_t(1) << 30;

static int64_t multipleOf(Value value, DenseMap<Value, int64_t> &known) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  auto of = [&](Value v) { return multipleOf(v, known); };
  APInt constant;
  int64_t result = 1;
  if (matchPattern(value, m_ConstantInt(&constant))) {
    result =
        std::gcd(constant.getSExtValue() % largestMultiple, largestMultiple);
  } else if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
    result = std::min(of(loop.getLowerBound()), of(loop.getStep()));
  } else if (Operation *op = value.getDefiningOp()) {
    result =
        TypeSwitch<Operation *, int64_t>(op)
            .Case([&](MultipleOfOp promise) {
              return std::max(
                  of(promise.getSource()),
                  std::gcd<int64_t>(promise.getFactor(), largestMultiple));
            })
            .Case([&](arith::MulIOp mul) {
              return std::min(of(mul.getLhs()) * of(mul.getRhs()),
                              largestMultiple);
            })
            .Case<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp,
                  arith::RemUIOp, arith::RemSIOp>([&](auto both) {
              return std::min(of(both.getLhs()), of(both.getRhs()));
            })
            .Case([&](arith::SelectOp select) {
              return std::min(of(select.getTrueValue()),
                              of(select.getFalseValue()));
            })
            .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
                  arith::IndexCastOp, BroadcastOp, ConvertOp, ReshapeOp,
                  SliceOp, TransposeOp, WithLayoutOp>(
                [&](Operation *same) { return of(same->getOperand(0)); })
            .Default([](Operation *) { return 1; });
  }
  return known[value] = result;
}

int64_t tile::knownMultiple(Value value) {
  DenseMap<Value, int64_t> known;
  return multipleOf(value, known);
}

SharedView::SharedView(Value view) {
  auto op = view.getDefiningOp<ViewOp>();
  if (!op) {
    root = view.getDefiningOp<AllocOp>();
    extents = Coordinate(shapeOf(view.getType()));
    offsets.resize(extents.size());
    llvm::append_range(dimensions, llvm::seq<int64_t>(extents.size()));
    return;
  }
  *this = SharedView(op.getSource());
  for (auto [dimension, offset] : llvm::zip(dimensions, op.getOffsets()))
    offsets[dimension].push_back(offset);
  dimensions.erase(dimensions.begin(),
                   dimensions.end() - op.getType().getRank());
  if (op.getTransposed())
    std::swap(dimensions.end()[-1], dimensions.end()[-2]);
  fill(extents, 1);
  for (auto [dimension, extent] :
       llvm::zip(dimensions, op.getType().getShape()))
    extents[dimension] = extent;
  if (op.getPeer())
    peer = op.getPeer();
}

int64_t SharedView::inner() const {
  return find(dimensions, lastDimension()) - dimensions.begin();
}

std::optional<int64_t> SharedView::constantOffset(int64_t dimension) const {
  int64_t sum = 0;
  for (Value term : offsets[dimension]) {
    std::optional<int64_t> constant = getConstantIntValue(term);
    if (!constant)
      return std::nullopt;
    sum += *constant;
  }
  return sum;
}

bool SharedView::offsetIsMultiple(int64_t dimension, int64_t factor) const {
  return llvm::all_of(offsets[dimension], [&](Value term) {
    return getConstantIntValue(term).value_or(knownMultiple(term)) % factor ==
           0;
  });
}

GlobalAccess::GlobalAccess(Operation *op) {
  auto take = [&](auto access, Type type) {
    address = access.getAddress();
    strides = access.getStrides();
    bounds = access.getBounds();
    shape = shapeOf(type);
    bytes = elementBytes(type);
  };
  if (auto load = dyn_cast<LoadOp>(op)) {
    take(load, load.getType());
    mask = load.getMask();
    widest = int64_t(load.getWidest());
    byColumns = load.getByColumns();
  } else if (auto store = dyn_cast<StoreOp>(op)) {
    take(store, store.getValue().getType());
    mask = store.getMask();
    widest = int64_t(store.getWidest());
    byColumns = store.getByColumns();
  } else if (auto atomic = dyn_cast<AtomicOp>(op)) {
    address = atomic.getAddress();
    mask = atomic.getMask();
    shape = shapeOf(atomic.getType());
    bytes = elementBytes(atomic.getType());
    // Only sums of floats come in vectors, and before Hopper only as f16x2.
    Type element = getElementTypeOrSelf(atomic.getType());
    bool sums = atomic.getKind() == AtomicKind::add && !element.isInteger();
    widest = sums && gpuOf(op).isHopper() ? 16
             : sums && element.isF16()    ? 4
                                          : bytes;
  } else {
    auto copy = cast<CopyOp>(op);
    take(copy, copy.getDestination().getType());
    mask = copy.getMask();
  }
  if (!isGather() || shapeOf(address.getType()).size() != shape.size())
    return;

  if (auto copy = dyn_cast<CopyOp>(op)) {
    axes.resize(shape.size());
    size_t inner = SharedView(copy.getDestination()).inner();
    if (inner < shape.size())
      axes[inner] = {16 / bytes, 16, bytes};
    return;
  }
  axes = axesOf(address);
  if (mask)
    for (auto [info, masks, extent] :
         llvm::zip(axes, axesOf(mask), shapeOf(mask.getType())))
      info = extent > 1 ? info.cut(masks.constancy()) : info;
}

bool GlobalAccess::runsAlong(int64_t dimension) const {
  return isGather() ? axes[dimension].step == bytes
                    : isOneInteger(strides[dimension]);
}

int64_t GlobalAccess::inner() const {
  for (int64_t d = std::ssize(shape) - 1; d >= 0; --d)
    if (shape[d] > 1 && runsAlong(d))
      return d;
  return std::ssize(shape) - 1;
}

bool GlobalAccess::isRagged(int64_t dimension) const {
  return !isGather() &&
         getConstantIntValue(bounds[dimension]).value_or(0) < shape[dimension];
}

int64_t GlobalAccess::contiguous() const {
  int64_t d = inner();
  if (isGather())
    return runsAlong(d) ? axes[d].length : 1;
  auto varies = [&](Value v) {
    return v && isa<TensorType>(v.getType()) && shapeOf(v.getType())[d] > 1;
  };
  if (d < 0 || !isOneInteger(strides[d]) || varies(address) || varies(mask))
    return 1;
  return isRagged(d) ? std::gcd(shape[d], knownMultiple(bounds[d])) : shape[d];
}

int64_t GlobalAccess::aligned() const {
  int64_t alignment = std::min<int64_t>(
      16, isGather() ? axes[inner()].divisibility : knownMultiple(address));
  for (auto [d, stride] : llvm::enumerate(strides))
    if (int64_t(d) != inner() && shape[d] > 1)
      alignment = std::min(alignment, knownMultiple(stride) * bytes);
  return std::max<int64_t>(1, alignment / bytes);
}
