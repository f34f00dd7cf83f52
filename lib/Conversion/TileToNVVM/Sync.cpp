// Pipes, TMA copies, barriers and fences.

#include "InlinePtx.h"
#include "Lowering.h"

using namespace mlir;
using namespace mlir::tile;

/// Each slot has a barrier that says it is full, and then one that says empty.
Expr Lowering::barrierAddress(PipeOp pipe, const Expr &slot, bool full) {
  return sharedBase + (*pipe.getOffset() + (full ? 0 : 8)) + slot * 16;
}

Expr Lowering::barrierAddress(Value pipe, Value index, bool full) {
  auto op = pipe.getDefiningOp<PipeOp>();
  return barrierAddress(op, placeOf(index, int64_t(op.getDepth())).slot, full);
}

/// Plain accesses are ordered before a peer's TMA only if the release and the
/// acquire both have the cluster's scope. Reads by wgmma are complete once they
/// have been waited for, so they are spared the cost.
static bool needsClusterScope(Value pipe) {
  auto op = pipe.getDefiningOp<PipeOp>();
  return op.spansCluster() && op.threadsMeetTma();
}

/// A new barrier counts as having ended a phase of parity 1, so on the first
/// round every slot is empty.
void Lowering::waitForSlot(PipeOp pipe, const RingPlace &place, bool full) {
  ptx::waitForPhase(b, barrierAddress(pipe, place.slot, full).value(),
                    i32(place.parity ^ !full),
                    !full && needsClusterScope(pipe));
}

static void arrive(ImplicitLocOpBuilder &b, Value barrier,
                   bool clusterScope = false) {
  NVVM::MBarrierArriveOp::create(b, Type(), barrier, Value(),
                                 clusterScope ? NVVM::MemScopeKind::CLUSTER
                                              : NVVM::MemScopeKind::CTA);
}

void Lowering::lower(PipeOp op) {
  if (!gpu.isHopper())
    return;
  when(isLeader(), [&] {
    for (int64_t i : llvm::seq<int64_t>(2 * op.getDepth()))
      if (int64_t count = i % 2 ? *op.getReleases() : *op.getCommits())
        NVVM::MBarrierInitOp::create(
            b, pointer(sharedBase + (*op.getOffset() + 8 * i), 3), i32(count),
            Value());
    NVVM::FenceMbarrierInitOp::create(b);
  });
}

void Lowering::lower(AcquireOp op) {
  auto pipe = op.getPipe().getDefiningOp<PipeOp>();
  if (gpu.isHopper())
    waitForSlot(pipe, placeOf(op.getIndex(), int64_t(pipe.getDepth())),
                /*full=*/false);
}

void Lowering::lower(DrainOp op) {
  auto pipe = op.getPipe().getDefiningOp<PipeOp>();
  Expr first = scalar(op.getIndex());
  auto loop =
      scf::ForOp::create(b, i32(first), i32(first + pipe.getDepth()), i32(1));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Expr index = wrap(loop.getInductionVar());
  waitForSlot(pipe, {index % pipe.getDepth(), index / pipe.getDepth() & 1},
              /*full=*/false);
}

void Lowering::lower(WaitOp op) {
  auto pipe = op.getPipe().getDefiningOp<PipeOp>();
  if (gpu.isHopper())
    waitForSlot(pipe, placeOf(op.getIndex(), int64_t(pipe.getDepth())),
                /*full=*/true);
  else if (gpu.hasAsyncCopy())
    NVVM::CpAsyncWaitGroupOp::create(b, op.getAhead());
}

void Lowering::lower(CommitOp op) {
  if (!gpu.isHopper()) {
    if (gpu.hasAsyncCopy())
      NVVM::CpAsyncCommitGroupOp::create(b);
    return;
  }
  Value barrier =
      pointer(barrierAddress(op.getPipe(), op.getIndex(), /*full=*/true), 3);
  if (op.getCopies())
    NVVM::CpAsyncMBarrierArriveOp::create(b, barrier, /*noinc=*/true);
  if (op.getPipe().getDefiningOp<PipeOp>().everyThreadCommits())
    return arrive(b, barrier);
  syncWarp();
  when(isElected(), [&] {
    if (!op.getBytes())
      return arrive(b, barrier);
    Expr bytes = team.warps == 1
                     ? Expr(*op.getBytes())
                     : select(equal(team.uniformWarp, 0), *op.getBytes(), 0);
    NVVM::MBarrierArriveExpectTxOp::create(b, Type(), barrier, i32(bytes),
                                           NVVM::MemScopeKind::CTA, false,
                                           Value());
  });
}

void Lowering::lower(ReleaseOp op) {
  if (!gpu.isHopper())
    return;
  Value barrier =
      pointer(barrierAddress(op.getPipe(), op.getIndex(), /*full=*/false), 3);
  if (op.getPipe().getDefiningOp<PipeOp>().everyThreadReleases())
    return arrive(b, barrier);
  syncWarp();
  if (!op.getPipe().getDefiningOp<PipeOp>().spansCluster())
    return when(isElected(), [&] { arrive(b, barrier); });
  when(lane < kernel.getCluster(), [&] {
    arrive(b,
           NVVM::MapaOp::create(b, b.getType<LLVM::LLVMPointerType>(7), barrier,
                                lane.value()),
           needsClusterScope(op.getPipe()));
  });
}

/// Calls `issue` with each panel's address and its coordinates, innermost
/// first.
static void forEachBox(Lowering &l, Value shared, ValueRange coordinates,
                       function_ref<void(Expr, ValueRange)> issue) {
  SharedView view(shared);
  Expr start = l.viewStart(view);
  for (int64_t column = 0; column < view.extents.back();
       column += view.root.panelColumns()) {
    auto at = llvm::map_to_vector(llvm::reverse(coordinates),
                                  [&](Value v) { return l.scalar(v).value(); });
    at[0] = (l.wrap(at[0]) + column).value();
    issue(start + Lowering::distance(view, {0, column}), at);
  }
}

void Lowering::lower(TmaLoadOp op) {
  constexpr int64_t evictFirstPolicy = 0x12F0000000000000;
  when(isLeader(), [&] {
    Value barrier =
        pointer(barrierAddress(op.getPipe(), op.getIndex(), /*full=*/true), 3);
    Value blocks =
        op.getMulticast()
            ? Expr((1 << kernel.getCluster()) - 1).as(b, b.getI16Type()).value()
            : Value();
    Value policy = op.getReadOnce()
                       ? Expr(evictFirstPolicy).as(b, b.getI64Type()).value()
                       : Value();
    forEachBox(*this, op.getDestination(), op.getCoordinates(),
               [&](const Expr &box, ValueRange at) {
                 // A block's own addresses are valid cluster addresses as they
                 // are.
                 Value to = pointer(box, 7);
                 NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
                     b, to, scalar(op.getMap()).value(), at, barrier,
                     ValueRange(), blocks, policy, NVVM::TMALoadMode::TILE,
                     /*isCTAOnly=*/false, nullptr, Value());
               });
  });
}

void Lowering::lower(TmaStoreOp op) {
  when(isLeader(), [&] {
    forEachBox(*this, op.getSource(), op.getCoordinates(),
               [&](const Expr &box, ValueRange at) {
                 NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
                     b, scalar(op.getMap()).value(), pointer(box, 3), at,
                     Value(), NVVM::TMAStoreMode::TILE, Value());
               });
    NVVM::CpAsyncBulkCommitGroupOp::create(b);
  });
}

/// Threads that started no store have nothing to wait for.
void Lowering::lower(TmaStoreWaitOp op) {
  NVVM::CpAsyncBulkWaitGroupOp::create(b, op.getPending(), b.getUnitAttr());
}

void Lowering::lower(BarrierOp) {
  if (team.warps == 1)
    return syncWarp();
  if (!team.barrier.exists())
    NVVM::Barrier0Op::create(b);
  else
    NVVM::BarrierOp::create(b, Type(), i32(team.barrier),
                            i32(team.warps * warpSize), nullptr, Value());
}

void Lowering::lower(ClusterBarrierOp op) {
  if (op.getRelaxed())
    NVVM::ClusterArriveRelaxedOp::create(b, b.getUnitAttr());
  else
    NVVM::ClusterArriveOp::create(b, b.getUnitAttr());
  NVVM::ClusterWaitOp::create(b, b.getUnitAttr());
}

void Lowering::lower(ProxyFenceOp) {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      b.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
}

// Earlier targets have no dependent launch, so their grids never overlap.
void Lowering::lower(AwaitPriorGridOp) {
  if (gpu.isHopper())
    NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::wait);
}

void Lowering::lower(AllowNextGridOp) {
  if (gpu.isHopper())
    NVVM::GriddepcontrolOp::create(b,
                                   NVVM::GridDepActionKind::launch_dependents);
}

void Lowering::lower(ExitOp op) {
  when(scalar(op.getCondition()), [&] { NVVM::Exit::create(b); });
}
