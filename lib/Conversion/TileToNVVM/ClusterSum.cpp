// Sums over a cluster. Each thread sends its registers to the thread of its own
// number in the block that wants them, so any layout will do.

#include "InlinePtx.h"
#include "Lowering.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

void Lowering::initialise(ClusterSumOp op) {
  when(isLeader(), [&] {
    Value barrier = pointer(sharedBase + *op.getOffset(), 3);
    NVVM::MBarrierInitOp::create(b, barrier, i32(1), Value());
    NVVM::MBarrierArriveExpectTxOp::create(
        b, Type(), barrier, i32(op.receivedBytes()), NVVM::MemScopeKind::CTA,
        false, Value());
    // A pipe that is made before the cluster meets has a fence for both.
    auto first = llvm::find_if(*kernel.getBody(),
                               llvm::IsaPred<PipeOp, ClusterBarrierOp>);
    if (first == kernel.getBody()->end() || !isa<PipeOp>(*first))
      NVVM::FenceMbarrierInitOp::create(b);
  });
}

/// A block ends only once all that is meant for it has landed, and nothing is
/// read from a peer. So none needs to wait for another to finish.
void Lowering::lower(ClusterSumOp op) {
  int64_t blocks = std::ssize(op.getShares()),
          count = countOf(layoutOf(op.getType()).getReg()),
          width = std::gcd(count, 4), threads = team.warps * warpSize,
          shareBytes = 4 * count * threads;
  Expr rank = wrap(NVVM::BlockIdXOp::create(b, b.getI32Type())) % blocks;
  Expr barrier = sharedBase + *op.getOffset();
  Expr inbox = barrier + ClusterSumOp::barrierBytes +
               team.index * ((blocks - 1) * shareBytes) +
               (team.warp * warpSize + lane) * (4 * width);

  Registers total = registers(op.getShares()[0]);
  for (int64_t peer : llvm::seq(blocks)) {
    ArrayRef<Value> share = registers(op.getShares()[peer]);
    auto inPeer = [&](const Expr &address) -> Value {
      return LLVM::PtrToIntOp::create(
          b, b.getI32Type(),
          NVVM::MapaOp::create(b, b.getType<LLVM::LLVMPointerType>(7),
                               pointer(address, 3), i32(peer)));
    };
    Expr isOwn = equal(rank, peer);
    when(~isOwn, [&] {
      Value to =
          inPeer(inbox + (rank + (blocks - peer - 1)) % blocks * shareBytes);
      Value counter = inPeer(barrier);
      for (int64_t reg = 0; reg < count; reg += width)
        ptx::storeToPeer(b, to, 4 * reg * threads, share.slice(reg, width),
                         counter);
    });
    for (auto [kept, own] : llvm::zip(total, share))
      kept = select(isOwn, wrap(own), wrap(kept)).value();
  }

  ptx::waitForPhase(b, barrier.value(), i32(0), /*clusterScope=*/true);
  Type vector = VectorType::get(width, b.getI32Type());
  for (int64_t slot : llvm::seq(blocks - 1))
    for (int64_t reg = 0; reg < count; reg += width) {
      Value from = pointer(inbox + (slot * shareBytes + 4 * reg * threads), 3);
      Registers arrived = unpack(
          LLVM::LoadOp::create(b, vector, from, 4 * width), b.getF32Type());
      for (auto [sum, term] : llvm::zip(llvm::drop_begin(total, reg), arrived))
        sum = (wrap(sum) + wrap(term)).value();
    }
  bind(op, std::move(total));
}
