// Questions about tile IR that verifiers, passes and the lowering all ask.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_IR_ANALYSIS_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_IR_ANALYSIS_H

#include "AxisAnalysis.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {

inline int64_t elementBytes(Type type) {
  auto shared = dyn_cast<SharedType>(type);
  return plan::elementBytes(shared ? shared.getElementType()
                                   : getElementTypeOrSelf(type));
}

/// The size of the team that runs `op`.
int64_t teamWarps(Operation *op);
const kernel::GpuTarget &gpuOf(Operation *op);
/// Refuses `op` on targets other than sm_90a.
LogicalResult requireHopper(Operation *op);

/// Neighbouring roles with one register budget, and the warps they take.
struct RoleGroup {
  SmallVector<RoleOp> roles;
  int64_t firstWarp = 0, warps = 0;
};
/// The groups in the run of roles that starts at `first`.
SmallVector<RoleGroup> groupRoles(RoleOp first);
bool startsRun(RoleOp role);

/// The bytes of every team's copy together.
int64_t footprint(AllocOp alloc);

/// A power of two that divides every element of an integer tile or scalar.
int64_t knownMultiple(Value value);

/// A chain of views, as seen from its allocation.
struct SharedView {
  AllocOp root;
  /// For each dimension of the root, the terms of the view's offset.
  SmallVector<SmallVector<Value, 2>, maxRank> offsets;
  /// For each dimension of the root, the view's extent.
  Coordinate extents;
  /// For each dimension of the view, the root's.
  Coordinate dimensions;
  Value peer;

  explicit SharedView(Value view);
  int64_t lastDimension() const { return std::ssize(offsets) - 1; }
  /// The view's dimension that is contiguous in memory.
  int64_t inner() const;
  std::optional<int64_t> constantOffset(int64_t dimension) const;
  bool offsetIsMultiple(int64_t dimension, int64_t factor) const;
};

/// Checks that `view` leads back to an allocation, as SharedView assumes.
LogicalResult verifyOrigin(Operation *op, Value view, bool allowPeer = false);

/// Checks that those of `values` that are tiles broadcast to `shape`.
LogicalResult verifyBroadcasts(Operation *op, ValueRange values, Shape shape);

/// The operands of `load`, `store`, `atomic` or `copy` that address global
/// memory.
struct GlobalAccess {
  Value address, mask;
  ValueRange strides, bounds;
  Shape shape;
  int64_t bytes, widest = 16;
  bool byColumns = false;

  explicit GlobalAccess(Operation *op);
  /// Whether it has only a tile of addresses, with no strides or bounds.
  bool isGather() const { return strides.empty() && !shape.empty(); }
  /// Whether neighbours along `dimension` are likely neighbours in memory.
  bool runsAlong(int64_t dimension) const;
  /// The dimension that is contiguous in memory, or else the last.
  int64_t inner() const;
  /// How many elements along `inner` are adjacent and share one mask.
  int64_t contiguous() const;
  /// How many of those are also aligned, up to 16 bytes.
  int64_t aligned() const;
  /// Whether some element lies past `bounds` along `dimension`.
  bool isRagged(int64_t dimension) const;

private:
  /// For a gather, how the addresses run where the mask does not change.
  AxisInfos axes;
};

/// Whether several threads hold each element. A scalar has no layout, and every
/// thread holds it.
bool replicates(LayoutAttr layout);
/// The layout that `operand` must have if its op works in `layout`.
LayoutAttr requiredLayout(OpOperand &operand, LayoutAttr layout);
/// `layout` if `op` can work in it, and else the nearest in which it can. An op
/// works in its result's layout; `store` and `reduce`, in their source's.
LayoutAttr nearestLegalLayout(Operation *op, LayoutAttr layout);
/// The value whose layout `op` works in. Null if it has no such rule.
Value leadingValue(Operation *op);
/// Checks the layouts that `op` has against the team and each other.
LogicalResult verifyLayouts(Operation *op);
LogicalResult verifyLayout(Operation *op, LayoutAttr layout, Shape shape);

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_IR_ANALYSIS_H
