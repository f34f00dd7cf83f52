// Verifiers of kernels, roles and the ops that order them.

#include "Analysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

const kernel::GpuTarget &KernelOp::gpu() {
  return llvm::cantFail(kernel::GpuTarget::lookup(getTarget()));
}

int64_t KernelOp::registerBudget() {
  // Each of the four schedulers has 512 registers a lane, given out in eights.
  int64_t perScheduler =
      llvm::divideCeil(getWarps() * std::max<uint64_t>(getBlocks(), 1), 4);
  return std::min<int64_t>(255, 512 / perScheduler / 8 * 8);
}

/// The name becomes that of a PTX entry.
static bool isPlainName(StringRef name) {
  return !name.empty() && name != "_" && !llvm::isDigit(name.front()) &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

LogicalResult KernelOp::verify() {
  if (!isPlainName(getName()))
    return emitOpError("is named ")
           << getSymNameAttr() << "; use ASCII letters, digits and underscores";
  auto target = kernel::GpuTarget::lookup(getTarget());
  if (!target)
    return emitOpError() << toString(target.takeError());
  if (getCluster() > 1 && !target->isHopper())
    return emitOpError("has a cluster, which needs sm_90a");
  if (getWarps() * getBlocks() > 64)
    return emitOpError("wants ")
           << getWarps() * getBlocks()
           << " warps on a multiprocessor; the limit is 64";
  for (Type type : getRegion().getArgumentTypes())
    if (!type.isSignlessInteger(32) && !type.isSignlessInteger(64) &&
        !type.isF32() && !isa<plan::TensorMapType>(type))
      return emitOpError("takes i32, i64, f32 and tensor maps, not ") << type;
  return success();
}

static LogicalResult verifyRoles(KernelOp kernel, RoleOp first) {
  int64_t warps = 0, registers = 0;
  for (RoleGroup &group : groupRoles(first)) {
    RoleOp role = group.roles.front();
    if (role.getRegisters().has_value() != first.getRegisters().has_value())
      return role.emitOpError(
          "and its neighbours must all have `registers`, or none");
    warps += group.warps;
    registers += group.warps * role.getRegisters().value_or(0);
  }
  if (warps > int64_t(kernel.getWarps()) ||
      (registers && warps != int64_t(kernel.getWarps())))
    return first.emitOpError("and its neighbours take ")
           << warps << " warps; the block has " << kernel.getWarps();
  if (registers && !kernel.getBlocks())
    return first.emitOpError(
        "has `registers`, so the kernel's `blocks` cannot be 0");
  int64_t pool = kernel.getWarps() * (kernel.registerBudget() / 8 * 8);
  if (registers > pool)
    return first.emitOpError("and its neighbours take ")
           << registers * warpSize << " registers; the block has "
           << pool * warpSize;
  return success();
}

static LogicalResult verifyCarriedType(Operation *op, Type type) {
  if (isa<SharedType, PipeType>(type) && !isa<AllocOp, ViewOp, PipeOp>(op))
    return op->emitOpError("cannot carry ")
           << type << "; make the view where it is used";
  if (isa<SharedType, PipeType>(type))
    return success();
  Type element = getElementTypeOrSelf(type);
  bool supported = isa<Float8E4M3FNType, Float16Type, BFloat16Type, Float32Type,
                       Float64Type>(element) ||
                   (element.isSignlessInteger() &&
                    llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                                       element.getIntOrFloatBitWidth()));
  if (!supported || (type != element && !isa<RankedTensorType>(type)))
    return op->emitOpError("has type ")
           << type << ", which a kernel cannot hold";
  if (type == element)
    return success();
  int64_t room = maxRegisters * warpSize * teamWarps(op);
  for (int64_t extent : shapeOf(type))
    room = extent < 1 ? 0 : room / extent;
  if (!room || shapeOf(type).empty() || std::ssize(shapeOf(type)) > maxRank)
    return op->emitOpError("has type ")
           << type << "; a tile has rank 1 to " << maxRank
           << ", static extents and 1 to " << maxRegisters
           << " elements a thread";
  if (cast<RankedTensorType>(type).getEncoding() && !layoutOf(type))
    return op->emitOpError("has an encoding that is no #tile.layout");
  return success();
}

static bool belongsInKernel(Operation *op) {
  if (isa_and_nonnull<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return true;
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, scf::YieldOp>(
          op))
    return true;
  return isa_and_nonnull<TileDialect>(op->getDialect()) && !isa<KernelOp>(op);
}

LogicalResult KernelOp::verifyRegions() {
  for (RoleOp role : getOps<RoleOp>())
    if (startsRun(role) && failed(verifyRoles(*this, role)))
      return failure();
  WalkResult result =
      getRegion().walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (!belongsInKernel(op))
          return op->emitOpError("cannot be in a tile.kernel");
        SmallVector<Type> types(op->getResultTypes());
        for (Region &region : op->getRegions())
          llvm::append_range(types, region.getArgumentTypes());
        for (Type type : types)
          if (failed(verifyCarriedType(op, type)))
            return failure();
        return verifyLayouts(op);
      });
  return failure(result.wasInterrupted());
}

LogicalResult RoleOp::verify() {
  TypeRange arguments = getRegion().getArgumentTypes();
  if (arguments.size() != 1 || !arguments[0].isSignlessInteger(32))
    return emitOpError("takes one i32, the team's number");
  if (auto registers = getRegisters();
      registers && (*registers < 24 || *registers > 256 || *registers % 8))
    return emitOpError("has ")
           << *registers << " registers; give a multiple of 8 from 24 to 256";
  WalkResult result = getRegion().walk([&](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()) &&
          !getRegion().isAncestor(operand.getParentRegion()))
        return op->emitOpError("uses a tile from outside its role");
    return success();
  });
  if (result.wasInterrupted())
    return failure();
  // Before sm_90a, a pipe is made of the whole block's barriers.
  bool usesPipe =
      getRegion()
          .walk([](Operation *op) {
            return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<PipeType>)
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          })
          .wasInterrupted();
  return usesPipe || getRegisters() ? requireHopper(*this) : success();
}

bool PipeOp::spansCluster() {
  return llvm::any_of((*this)->getUsers(), [](Operation *user) {
    auto load = dyn_cast<TmaLoadOp>(user);
    return load && load.getMulticast();
  });
}

static bool threadsAccess(Value view) {
  return llvm::any_of(view.getUsers(), [](Operation *user) {
    return isa<ViewOp>(user) ? threadsAccess(user->getResult(0))
                             : isa<ReadOp, WriteOp>(user);
  });
}

bool PipeOp::isAccessedByThreads() {
  return llvm::any_of(getBuffers(), threadsAccess);
}

static bool tmaFills(Value view) {
  return llvm::any_of(view.getUsers(), [](Operation *user) {
    return isa<ViewOp>(user) ? tmaFills(user->getResult(0))
                             : isa<TmaLoadOp>(user);
  });
}

bool PipeOp::threadsMeetTma() {
  return llvm::any_of(getBuffers(), [](Value buffer) {
    return threadsAccess(buffer) && tmaFills(buffer);
  });
}

// One lane could speak for its warp, but compute-sanitizer would report a race.
bool PipeOp::everyThreadReleases() {
  return !spansCluster() && isAccessedByThreads();
}

bool PipeOp::everyThreadCommits() {
  return everyThreadReleases() &&
         llvm::none_of((*this)->getUsers(), llvm::IsaPred<TmaLoadOp>);
}

LogicalResult PipeOp::verify() {
  for (Value buffer : getBuffers()) {
    if (!buffer.getDefiningOp<AllocOp>())
      return emitOpError("guards whole allocations, not views");
    if (shapeOf(buffer.getType())[0] != int64_t(getDepth()))
      return emitOpError("has depth ")
             << getDepth() << " but guards " << buffer.getType();
  }
  return success();
}

LogicalResult ClusterBarrierOp::verify() {
  if ((*this)->getParentOfType<RoleOp>())
    return emitOpError("needs the whole block, so it cannot be in a role");
  return requireHopper(*this);
}

int64_t ClusterSumOp::receivedBytes() {
  auto role = (*this)->getParentOfType<RoleOp>();
  int64_t warps = teamWarps(*this) * int64_t(role ? role.getTeams() : 1);
  return (std::ssize(getShares()) - 1) * countOf(layoutOf(getType()).getReg()) *
         warps * warpSize * elementBytes(getType());
}

LogicalResult ClusterSumOp::verify() {
  if (failed(requireHopper(*this)))
    return failure();
  uint64_t blocks = (*this)->getParentOfType<KernelOp>().getCluster();
  if (blocks < 2 || getShares().size() != blocks)
    return emitOpError("has ")
           << getShares().size() << " operands in a cluster of " << blocks
           << "; it needs one for each of at least 2 blocks";
  return success();
}

LogicalResult DrainOp::verify() { return requireHopper(*this); }
LogicalResult ProxyFenceOp::verify() { return requireHopper(*this); }
LogicalResult TmaStoreWaitOp::verify() { return requireHopper(*this); }
