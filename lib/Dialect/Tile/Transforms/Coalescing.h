// The layouts that suit accesses to global memory.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_COALESCING_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_COALESCING_H

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// The widest vectors along `inner` that still give every thread some work.
LayoutAttr coalesced(Operation *op, Shape shape, int64_t inner, int64_t vector);
/// The layout that an access would choose for itself.
LayoutAttr coalesced(Operation *access);

/// Whether `op` is an access with an address for each element.
bool isGather(Operation *op);
/// `layout`, unless a gather would waste so much of each sector in it that its
/// own layout is worth a trip through shared memory.
LayoutAttr gatherLayout(Operation *gather, LayoutAttr layout);

/// Tiles that elementwise ops, reshapes and loops tie together are best given
/// one layout: that of the widest gather among them.
class GatherGroups {
public:
  /// Null if the group has no gather.
  LayoutAttr layoutFor(Value value);

private:
  DenseMap<Value, LayoutAttr> layouts;
};

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_COALESCING_H
