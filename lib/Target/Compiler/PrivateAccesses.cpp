#include "PrivateAccesses.h"

#include "Dialect/Tile/IR/Analysis.h"

using namespace mlir;
using namespace mlir::tile;

static LayoutAttr layoutOfAccess(Operation *access) {
  auto store = dyn_cast<StoreOp>(access);
  return layoutOf(store ? store.getValue().getType()
                        : access->getResult(0).getType());
}

/// Each thread that holds a replicated element loads it, but one stores it.
static bool haveSameThreads(Operation *first, Operation *second) {
  if (!first || !second || layoutOfAccess(first) != layoutOfAccess(second))
    return false;
  return (!isa<LoadOp>(first) && !isa<LoadOp>(second)) ||
         !replicates(layoutOfAccess(first));
}

void kernel::dropBarriersOfPrivateAccesses(ModuleOp module) {
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    // A load that has become a copy is not found, so its barrier stays.
    DenseMap<int64_t, Operation *> accesses;
    kernel.walk([&](Operation *op) {
      if (auto number = dyn_cast_or_null<IntegerAttr>(
              op->removeDiscardableAttr("triton.access"));
          number && isa<LoadOp, StoreOp, AtomicOp>(op)) {
        auto [entry, isNew] = accesses.try_emplace(number.getInt(), op);
        if (!isNew)
          entry->second = nullptr;
      }
    });
    kernel.walk([&](BarrierOp barrier) {
      auto pairs = dyn_cast_or_null<DenseI64ArrayAttr>(
          barrier->removeDiscardableAttr("triton.between"));
      if (!pairs)
        return;
      for (int64_t i = 0; i + 1 < pairs.size(); i += 2)
        if (!haveSameThreads(accesses.lookup(pairs[i]),
                             accesses.lookup(pairs[i + 1])))
          return;
      barrier.erase();
    });
  }
}
