// Places each allocation at the lowest offset that is free while it is live.

#include "Dialect/Tile/IR/Analysis.h"
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ALLOCATEPASS
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Positions in the kernel, counted in ops.
struct Span {
  int64_t first, last;
};

struct Piece {
  size_t number;
  Operation *op;
  int64_t bytes, alignment;
  Span live;
  int64_t offset = 0;
};
} // namespace

/// Roles that run together all span their whole run, as does all within them.
static void number(Block &block, int64_t &clock,
                   DenseMap<Operation *, Span> &spans) {
  for (Operation &op : block) {
    if (auto role = dyn_cast<RoleOp>(op)) {
      clock += startsRun(role);
      op.walk([&](Operation *inner) { spans[inner] = {clock, clock}; });
      continue;
    }
    int64_t first = ++clock;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        number(inner, clock, spans);
    spans[&op] = {first, clock};
  }
}

/// The first wait in `scope` that certainly ends a wgmma, or null.
static Operation *finalWait(Operation *wgmma, Block *scope) {
  for (Operation *op = wgmma;; op = op->getParentOp()) {
    for (Operation *next = op; next; next = next->getNextNode())
      if (auto wait = dyn_cast<WgmmaWaitOp>(next); wait && !wait.getPending())
        return scope->findAncestorOpInBlock(*next);
    if (op->getBlock() == scope)
      return nullptr;
  }
}

static Span liveSpan(AllocOp alloc, const DenseMap<Operation *, Span> &spans) {
  Span live{INT64_MAX, 0};
  SmallVector<Operation *> work(alloc->getUsers());
  while (!work.empty()) {
    Operation *user = work.pop_back_val();
    if (isa<ViewOp, PipeOp>(user)) {
      llvm::append_range(work, user->getUsers());
      continue;
    }
    Span use = spans.at(alloc->getBlock()->findAncestorOpInBlock(*user));
    live = {std::min(live.first, use.first), std::max(live.last, use.last)};
    // The copy engine, a peer or the tensor cores may outlast the op itself.
    Operation *wait =
        isa<WgmmaOp>(user) ? finalWait(user, alloc->getBlock()) : nullptr;
    if (wait)
      live.last = std::max(live.last, spans.at(wait).last);
    else if (isa<TmaStoreOp, WgmmaOp>(user) ||
             (isa<ReadOp>(user) && SharedView(user->getOperand(0)).peer))
      live.last = user->getParentOfType<RoleOp>() ? live.last : INT64_MAX;
  }
  return live;
}

static LogicalResult allocate(KernelOp kernel) {
  WalkResult sums = kernel.walk([](ClusterSumOp sum) -> WalkResult {
    if (layoutOf(sum.getType()))
      return success();
    return sum.emitOpError("has no layout; run tile-infer-layouts first");
  });
  if (sums.wasInterrupted())
    return failure();
  DenseMap<Operation *, Span> spans;
  int64_t clock = 0;
  number(*kernel.getBody(), clock, spans);

  SmallVector<Piece> pieces;
  kernel.walk([&](Operation *op) {
    if (auto alloc = dyn_cast<AllocOp>(op)) {
      pieces.push_back({pieces.size(), op, footprint(alloc), alloc.alignment(),
                        liveSpan(alloc, spans)});
    } else if (auto pipe = dyn_cast<PipeOp>(op);
               pipe && kernel.gpu().isHopper()) {
      pieces.push_back({pieces.size(),
                        op,
                        int64_t(pipe.getDepth()) * 16,
                        8,
                        {0, INT64_MAX}});
    } else if (auto sum = dyn_cast<ClusterSumOp>(op)) {
      // A peer may be far ahead, so nothing else can have these bytes.
      pieces.push_back({pieces.size(),
                        op,
                        ClusterSumOp::barrierBytes + sum.receivedBytes(),
                        16,
                        {0, INT64_MAX}});
    }
  });
  llvm::sort(pieces, [&](const Piece &a, const Piece &b) {
    return std::pair(-a.alignment, a.number) <
           std::pair(-b.alignment, b.number);
  });

  int64_t total = 0;
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    for (bool moved = true; std::exchange(moved, false);)
      for (const Piece &other : ArrayRef(pieces).take_front(index))
        if (piece.live.first <= other.live.last &&
            other.live.first <= piece.live.last &&
            piece.offset < other.offset + other.bytes &&
            other.offset < piece.offset + piece.bytes) {
          piece.offset =
              llvm::alignTo(other.offset + other.bytes, piece.alignment);
          moved = true;
        }
    piece.op->setAttr("offset",
                      Builder(kernel).getI64IntegerAttr(piece.offset));
    total = std::max(total, piece.offset + piece.bytes);
  }
  kernel.setSharedBytes(total);
  if (total <= kernel.gpu().sharedBytes)
    return success();
  const Piece *largest = llvm::max_element(
      pieces, [](const Piece &a, const Piece &b) { return a.bytes < b.bytes; });
  InFlightDiagnostic error = emitError(kernel.getLoc(), "the kernel needs ")
                             << total << " bytes of shared memory; "
                             << kernel.gpu().name << " has "
                             << kernel.gpu().sharedBytes;
  error.attachNote(largest->op->getLoc())
      << "the largest allocation takes " << largest->bytes;
  return error;
}

namespace {
struct Allocate : tile::impl::AllocatePassBase<Allocate> {
  void runOnOperation() override {
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      if (failed(allocate(kernel)))
        signalPassFailure();
  }
};
} // namespace
