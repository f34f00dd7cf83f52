// Walks each team's program with the set of accesses to shared memory that no
// barrier has ordered yet, and inserts one wherever the next access conflicts.
//
// TMA and wgmma use the async proxy, which barriers do not order after a plain
// access, read or write. The thread that made the access must run a proxy fence
// before the barrier, commit or release that lets them at those bytes. A thread
// that commits its copies is not there when they land, so the consumer fences.

#include "Dialect/Tile/IR/Analysis.h"
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INSERTFENCESPASS
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Operation *rootOf(Value view) { return SharedView(view).root; }

static ValueRange buffersOf(Value pipe) {
  return pipe.getDefiningOp<PipeOp>().getBuffers();
}

static bool mayOverlap(Value first, Value second) {
  SharedView a(first), b(second);
  if (a.root != b.root) {
    int64_t x = *a.root.getOffset(), y = *b.root.getOffset();
    return x < y + footprint(b.root) && y < x + footprint(a.root);
  }
  return llvm::all_of(llvm::seq<int64_t>(a.offsets.size()), [&](int64_t d) {
    std::optional<int64_t> x = a.constantOffset(d), y = b.constantOffset(d);
    return !x || !y || (*x < *y + b.extents[d] && *y < *x + a.extents[d]);
  });
}

namespace {
using Views = SetVector<Value>;

struct Pending {
  Views reads, writes;
  /// Reads of slots since released. Only reuse of their bytes can conflict.
  Views released;
  /// Operands of wgmma in flight.
  Views multiplying;
  /// Sources of TMA stores in flight, and how many stores have followed each.
  llvm::MapVector<Value, int64_t> storing;
  /// Plain accesses since the last proxy fence.
  Views unfencedReads, unfencedWrites;

  /// Returns whether anything was added.
  bool join(const Pending &other) {
    bool grew = unfencedReads.set_union(other.unfencedReads);
    grew |= unfencedWrites.set_union(other.unfencedWrites);
    grew |= reads.set_union(other.reads);
    grew |= writes.set_union(other.writes);
    grew |= released.set_union(other.released);
    grew |= multiplying.set_union(other.multiplying);
    for (auto [view, age] : other.storing) {
      int64_t &known = storing.try_emplace(view, INT64_MAX).first->second;
      grew |= age < known;
      known = std::min(known, age);
    }
    return grew;
  }
};

class FenceInserter {
public:
  explicit FenceInserter(KernelOp kernel)
      : kernel(kernel), b(kernel.getLoc(), kernel.getContext()) {}
  void run();

private:
  void visit(Block &block);
  void visit(Operation *op);
  void visitRegions(Operation *op);
  void visitRoles(RoleOp first);
  void read(Value view);
  void write(Value view, bool plain);
  void handOver(Value pipe);
  void awaitStores(Value view);
  void finishStores(int64_t pending);
  Operation *currentRole() const;
  bool isFencedAtRelease(Value view, Operation *handOver) const;
  void fence(Operation *handOver = nullptr);
  void fenceBefore(Value view);
  bool landsUnfenced(Value pipe) const;
  void barrier();
  void endTeam(Block &block);

  KernelOp kernel;
  ImplicitLocOpBuilder b;
  /// The TMA stores and wgmma ops that read each allocation, and the TMA loads
  /// that write any of its bytes.
  DenseMap<Operation *, SmallVector<Operation *>> asyncReaders, asyncWriters;
  /// The allocations that `cp.async` writes.
  DenseSet<Operation *> copied;
  Pending state;
};
} // namespace

static bool conflicts(Value view, const Views &others) {
  return llvm::any_of(others,
                      [&](Value other) { return mayOverlap(view, other); });
}

Operation *FenceInserter::currentRole() const {
  return b.getBlock()->getParent()->getParentOfType<RoleOp>();
}

static bool isInTeam(Operation *role, Operation *op) {
  return !role || role->isAncestor(op);
}

/// Whether TMA cannot refill `view` until a release by this team, other than
/// `handOver` itself. The fence can then wait for that release.
bool FenceInserter::isFencedAtRelease(Value view, Operation *handOver) const {
  Operation *role = currentRole();
  return llvm::any_of(rootOf(view)->getUsers(), [&](Operation *pipe) {
    auto releases = [&](Operation *op) {
      return isa<ReleaseOp>(op) && op->getParentOfType<RoleOp>() == role;
    };
    return isa<PipeOp>(pipe) && llvm::any_of(pipe->getUsers(), releases) &&
           !(isa_and_nonnull<ReleaseOp>(handOver) &&
             llvm::is_contained(pipe->getUsers(), handOver));
  });
}

/// A barrier publishes accesses to the team itself, and a commit or release,
/// given as `handOver`, to all teams.
void FenceInserter::fence(Operation *handOver) {
  auto reaches = [&](ArrayRef<Operation *> users) {
    return llvm::any_of(users, [&](Operation *user) {
      return handOver || isInTeam(currentRole(), user);
    });
  };
  auto afterWrite = [&](Value view) {
    return reaches(asyncReaders.lookup(rootOf(view))) ||
           reaches(asyncWriters.lookup(rootOf(view)));
  };
  auto afterRead = [&](Value view) {
    return reaches(asyncWriters.lookup(rootOf(view))) &&
           !isFencedAtRelease(view, handOver);
  };
  if (llvm::any_of(state.unfencedWrites, afterWrite) ||
      llvm::any_of(state.unfencedReads, afterRead))
    visit(ProxyFenceOp::create(b));
}

/// Before TMA fills `view`: reads that were waiting for a release which has not
/// come, because their allocation's bytes are being reused.
void FenceInserter::fenceBefore(Value view) {
  if (llvm::none_of(state.unfencedReads, [&](Value old) {
        return rootOf(old) != rootOf(view) && mayOverlap(view, old);
      }))
    return;
  visit(ProxyFenceOp::create(b));
  barrier();
}

/// Whether this team's wgmma or TMA reads what `cp.async` brings through
/// `pipe`, with no thread waiting for it.
bool FenceInserter::landsUnfenced(Value pipe) const {
  auto awaitsCopies = [](Operation *user) {
    auto commit = dyn_cast<CommitOp>(user);
    return commit && commit.getCopies();
  };
  auto isReadHere = [&](Value buffer) {
    return copied.contains(buffer.getDefiningOp()) &&
           llvm::any_of(
               asyncReaders.lookup(buffer.getDefiningOp()),
               [&](Operation *op) { return isInTeam(currentRole(), op); });
  };
  return llvm::any_of(pipe.getUsers(), awaitsCopies) &&
         llvm::any_of(buffersOf(pipe), isReadHere);
}

void FenceInserter::barrier() {
  fence();
  Operation *op = BarrierOp::create(b);
  visit(op);
  b.setInsertionPointAfter(op);
}

void FenceInserter::read(Value view) {
  if (conflicts(view, state.writes))
    barrier();
  state.reads.insert(view);
}

/// Waits for the TMA stores that read `view`.
void FenceInserter::awaitStores(Value view) {
  std::optional<int64_t> allowed;
  for (auto [source, age] : state.storing)
    if (mayOverlap(view, source))
      allowed = std::min(age, allowed.value_or(age));
  if (allowed) {
    TmaStoreWaitOp::create(b, *allowed);
    finishStores(*allowed);
  }
}

/// A write that is not `plain` is a copy, which its pipe orders afterwards.
void FenceInserter::write(Value view, bool plain) {
  awaitStores(view);
  auto reused = [&](Value old) {
    return rootOf(old) != rootOf(view) && mayOverlap(view, old);
  };
  // A copy into an acquired slot cannot meet the reads of slots still held.
  bool acquired =
      !plain && llvm::any_of(rootOf(view)->getUsers(), llvm::IsaPred<PipeOp>);
  if ((acquired ? llvm::any_of(state.reads, reused)
                : conflicts(view, state.reads)) ||
      conflicts(view, state.writes) || llvm::any_of(state.released, reused))
    barrier();
  if (plain) {
    state.writes.insert(view);
    state.unfencedWrites.insert(view);
  }
}

/// One thread waits, so the rest of the team learns of it at the next barrier.
void FenceInserter::finishStores(int64_t pending) {
  state.storing.remove_if([&](std::pair<Value, int64_t> &store) {
    if (store.second >= pending)
      state.reads.insert(store.first);
    return store.second >= pending;
  });
}

/// From here on, the pipe orders what was done to its buffers.
void FenceInserter::handOver(Value pipe) {
  ValueRange buffers = buffersOf(pipe);
  auto guarded = [&](Value view) {
    return llvm::is_contained(buffers, rootOf(view)->getResult(0));
  };
  state.released.set_union(llvm::make_filter_range(state.reads, guarded));
  state.reads.remove_if(guarded);
  state.writes.remove_if(guarded);
  state.multiplying.remove_if(guarded);
}

void FenceInserter::visit(Operation *op) {
  bool hopper = kernel.gpu().isHopper();
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  TypeSwitch<Operation *>(op)
      .Case([&](ReadOp op) {
        read(op.getSource());
        state.unfencedReads.insert(op.getSource());
      })
      .Case([&](WriteOp op) { write(op.getDestination(), true); })
      .Case([&](CopyOp op) { write(op.getDestination(), false); })
      .Case([&](TmaLoadOp op) {
        write(op.getDestination(), false);
        fenceBefore(op.getDestination());
      })
      .Case([&](TmaStoreOp op) {
        if (conflicts(op.getSource(), state.writes))
          barrier();
        for (auto &store : state.storing)
          store.second = std::min<int64_t>(store.second + 1, 7);
        state.storing[op.getSource()] = 0;
      })
      .Case([&](TmaStoreWaitOp op) { finishStores(op.getPending()); })
      .Case([&](WgmmaOp op) {
        for (Value operand : op->getOperands())
          if (isa<SharedType>(operand.getType())) {
            read(operand);
            state.multiplying.insert(operand);
          }
      })
      .Case([&](WgmmaWaitOp op) {
        state.reads.set_union(state.multiplying);
        if (op.getPending() == 0)
          state.multiplying.clear();
      })
      .Case([&](ProxyFenceOp) {
        state.unfencedReads.clear();
        state.unfencedWrites.clear();
      })
      .Case<BarrierOp, ClusterBarrierOp>([&](Operation *) {
        fence();
        state.reads.clear();
        state.writes.clear();
        state.released.clear();
      })
      .Case([&](CommitOp op) {
        fence(op);
        handOver(op.getPipe());
      })
      .Case([&](ReleaseOp op) {
        for (Value buffer : buffersOf(op.getPipe()))
          awaitStores(buffer);
        fence(op);
        handOver(op.getPipe());
      })
      .Case([&](AcquireOp) {
        if (!hopper && !state.released.empty())
          barrier();
      })
      .Case([&](WaitOp op) {
        // Each thread has waited for its own copies only.
        b.setInsertionPointAfter(op);
        if (!hopper && !isa_and_nonnull<BarrierOp>(op->getNextNode()))
          barrier();
        if (hopper && landsUnfenced(op.getPipe()) &&
            !isa_and_nonnull<ProxyFenceOp>(op->getNextNode()))
          visit(ProxyFenceOp::create(b));
      })
      .Case([&](RoleOp role) {
        if (startsRun(role))
          visitRoles(role);
      })
      .Default([&](Operation *) { visitRegions(op); });
}

void FenceInserter::visit(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block))
    visit(&op);
}

void FenceInserter::visitRegions(Operation *op) {
  if (!op->getNumRegions())
    return;
  Pending any = state;
  if (isa<scf::IfOp>(op)) {
    Pending before = state;
    for (Region &region : op->getRegions()) {
      state = before;
      for (Block &block : region)
        visit(block);
      any.join(state);
    }
  } else {
    for (bool grew = true; std::exchange(grew, false);)
      for (Region &region : op->getRegions()) {
        state = any;
        visit(region.front());
        grew |= any.join(state);
      }
  }
  state = any;
}

void FenceInserter::endTeam(Block &block) {
  b.setInsertionPointToEnd(&block);
  if (!state.storing.empty())
    visit(TmaStoreWaitOp::create(b, 0));
}

void FenceInserter::visitRoles(RoleOp first) {
  if (!state.storing.empty())
    visit(TmaStoreWaitOp::create(b, 0));
  if (!state.reads.empty() || !state.writes.empty())
    barrier();
  Pending after;
  for (RoleGroup &group : groupRoles(first))
    for (RoleOp role : group.roles) {
      state = {};
      visit(*role.getBody());
      endTeam(*role.getBody());
      after.join(state);
      role.walk([&](TmaLoadOp load) {
        after.released.insert(load.getDestination());
      });
    }
  state = after;
}

void FenceInserter::run() {
  bool clustered = false;
  SmallVector<Operation *> sums;
  kernel.walk([&](Operation *op) {
    if (isa<WgmmaOp, TmaStoreOp>(op))
      for (Value operand : op->getOperands())
        if (isa<SharedType>(operand.getType()))
          asyncReaders[rootOf(operand)].push_back(op);
    if (auto load = dyn_cast<TmaLoadOp>(op))
      kernel.walk([&](AllocOp alloc) {
        if (mayOverlap(load.getDestination(), alloc))
          asyncWriters[alloc].push_back(op);
      });
    if (auto copy = dyn_cast<CopyOp>(op))
      copied.insert(rootOf(copy.getDestination()));
    if (auto pipe = dyn_cast<PipeOp>(op))
      clustered |= pipe.spansCluster();
    if (isa<ClusterSumOp>(op))
      sums.push_back(op);
  });

  // A pipe's barriers must exist before any thread, or any peer, uses them.
  Block &body = *kernel.getBody();
  auto isUsedBefore = [&](PipeOp pipe, Operation *next) {
    return llvm::any_of(pipe->getUsers(), [&](Operation *user) {
      return body.findAncestorOpInBlock(*user)->isBeforeInBlock(next);
    });
  };
  SmallVector<PipeOp> pipes(body.getOps<PipeOp>());
  for (auto [index, pipe] : llvm::enumerate(pipes)) {
    bool last = pipe == pipes.back() ||
                llvm::any_of(ArrayRef(pipes).take_front(index + 1),
                             [&](PipeOp earlier) {
                               return isUsedBefore(earlier, pipes[index + 1]);
                             });
    if (!kernel.gpu().isHopper() || !last ||
        isa_and_nonnull<BarrierOp, ClusterBarrierOp>(pipe->getNextNode()))
      continue;
    b.setInsertionPointAfter(pipe);
    if (clustered || !sums.empty())
      ClusterBarrierOp::create(b, /*relaxed=*/true);
    else
      BarrierOp::create(b);
  }
  // The barriers of cluster sums are made first of all.
  if (!sums.empty()) {
    Operation *first = body.findAncestorOpInBlock(*sums.front());
    if (std::none_of(body.begin(), first->getIterator(),
                     llvm::IsaPred<ClusterBarrierOp>)) {
      b.setInsertionPointToStart(&body);
      ClusterBarrierOp::create(b, /*relaxed=*/true);
    }
  }

  visit(body);
  endTeam(body);
  // A block's memory goes when it ends, so it must outlast its peers' reads and
  // arrivals. A relaxed barrier would not wait for those to be performed.
  bool usedByPeers = false;
  kernel.walk([&](Operation *op) {
    if (auto read = dyn_cast<ReadOp>(op))
      usedByPeers |= bool(SharedView(read.getSource()).peer);
    for (Value operand : op->getOperands())
      if (auto pipe = operand.getDefiningOp<PipeOp>())
        usedByPeers |= pipe.spansCluster() &&
                       llvm::none_of(pipe->getUsers(), llvm::IsaPred<DrainOp>);
    if (auto barrier = dyn_cast<ClusterBarrierOp>(op);
        barrier && !barrier.getRelaxed() && op->getBlock() == &body)
      usedByPeers = false;
  });
  if (usedByPeers)
    ClusterBarrierOp::create(b, /*relaxed=*/false);
}

namespace {
struct InsertFences : tile::impl::InsertFencesPassBase<InsertFences> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      WalkResult result = kernel.walk([](AllocOp alloc) -> WalkResult {
        return alloc.getOffset()
                   ? success()
                   : LogicalResult(alloc.emitOpError(
                         "has no offset; run tile-allocate first"));
      });
      if (result.wasInterrupted())
        return signalPassFailure();
      FenceInserter(kernel).run();
    }
  }
};
} // namespace
