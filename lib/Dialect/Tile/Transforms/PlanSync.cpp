// Counts what each barrier waits for: each thread where threads touch the
// pipe's buffers, and otherwise one lane of each warp.

#include "Dialect/Tile/IR/Analysis.h"
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PLANSYNCPASS
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool awaitsCopies(Operation *op) {
  auto commit = dyn_cast<CommitOp>(op);
  return commit && commit.getCopies();
}

/// The arrivals of `Op` on each slot of `pipe`: `perWarp` for each warp that
/// runs it, and one for each thread's copies.
template <typename Op>
static FailureOr<int64_t> countArrivals(PipeOp pipe, int64_t perWarp) {
  llvm::MapVector<Operation *, Op> byRole;
  int64_t arrivals = 0;
  for (Operation *user : pipe->getUsers()) {
    auto op = dyn_cast<Op>(user);
    if (!op)
      continue;
    auto role = user->getParentOfType<RoleOp>();
    auto [known, isNew] = byRole.try_emplace(role, op);
    if (bool isSolo = known->second.getSolo() != op.getSolo();
        isSolo || awaitsCopies(known->second) != awaitsCopies(op)) {
      InFlightDiagnostic error = op.emitOpError("disagrees about `")
                                 << (isSolo ? "solo" : "copies")
                                 << "` with another in its role";
      error.attachNote(known->second.getLoc()) << "the other is here";
      return error;
    }
    if (isNew)
      arrivals += teamWarps(op) *
                  (role && !op.getSolo() ? role.getTeams() : 1) *
                  (perWarp + awaitsCopies(op) * warpSize);
  }
  return arrivals;
}

template <typename Op>
static Operation *findUser(Value pipe) {
  auto found = llvm::find_if(pipe.getUsers(), llvm::IsaPred<Op>);
  return found == pipe.user_end() ? nullptr : *found;
}

/// Charges the bytes of `load` to the commit that follows it.
static LogicalResult chargeBytes(TmaLoadOp load, int64_t cluster) {
  SharedType type = load.getDestination().getType();
  int64_t bytes = type.getShape()[0] * type.getShape()[1] * elementBytes(type) *
                  (load.getMulticast() ? cluster : 1);
  for (Operation *op = load; op; op = op->getNextNode()) {
    auto commit = dyn_cast<CommitOp>(op);
    if (commit && commit.getPipe() == load.getPipe()) {
      commit.setBytes(commit.getBytes().value_or(0) + bytes);
      return success();
    }
  }
  InFlightDiagnostic error = load.emitOpError(
      "needs a tile.commit of its pipe later in the same block");
  if (Operation *commit = findUser<CommitOp>(load.getPipe()))
    error.attachNote(commit->getLoc())
        << "this commit cannot count the load's bytes; move it after the load";
  return error;
}

/// Refuses a wait or an acquire whose pipe has no `missing` op. That would have
/// followed an `Opener`.
template <typename Opener>
static LogicalResult refuseEndlessWait(Operation *op, PipeOp pipe,
                                       StringRef missing) {
  InFlightDiagnostic error = op->emitOpError("would wait for ever: nothing ")
                             << missing << "s its pipe";
  Operation *opener = findUser<Opener>(pipe);
  if (!opener && isa<WaitOp>(op))
    opener = findUser<TmaLoadOp>(pipe);
  if (opener)
    error.attachNote(opener->getLoc())
        << "the slot that is taken here needs a tile." << missing;
  return error;
}

static LogicalResult planPipe(PipeOp pipe, int64_t cluster) {
  FailureOr<int64_t> commits = countArrivals<CommitOp>(
                         pipe, pipe.everyThreadCommits() ? warpSize : 1),
                     releases = countArrivals<ReleaseOp>(
                         pipe, pipe.spansCluster()          ? cluster
                               : pipe.everyThreadReleases() ? warpSize
                                                            : 1);
  if (failed(commits) || failed(releases))
    return failure();
  for (Operation *user : pipe->getUsers()) {
    if (isa<WaitOp>(user) && !*commits)
      return refuseEndlessWait<AcquireOp>(user, pipe, "commit");
    if (isa<AcquireOp, DrainOp>(user) && !*releases)
      return refuseEndlessWait<WaitOp>(user, pipe, "release");
    if (auto commit = dyn_cast<CommitOp>(user))
      commit.removeBytesAttr();
  }
  if (!gpuOf(pipe).isHopper())
    return success();
  pipe.setCommits(*commits);
  pipe.setReleases(*releases);
  for (Operation *user : pipe->getUsers())
    if (auto load = dyn_cast<TmaLoadOp>(user);
        load && failed(chargeBytes(load, cluster)))
      return failure();
  return success();
}

static LogicalResult planKernel(KernelOp kernel) {
  for (PipeOp pipe : kernel.getOps<PipeOp>())
    if (failed(planPipe(pipe, kernel.getCluster())))
      return failure();
  // Barrier 0 is the block's, and a team of one warp needs none.
  int64_t next = 1;
  for (RoleOp role : kernel.getOps<RoleOp>()) {
    role.setBarrier(next);
    next += role.getWarps() > 1 ? role.getTeams() : 0;
    if (next > 16)
      return role.emitOpError("brings the kernel to ")
             << next << " barriers; a block has 16";
  }
  return success();
}

namespace {
struct PlanSync : tile::impl::PlanSyncPassBase<PlanSync> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(planKernel(kernel)))
        signalPassFailure();
  }
};
} // namespace
