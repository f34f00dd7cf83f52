// The values that loops and branches pass around, which must share a layout.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_CARRIED_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_CARRIED_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

struct Carried {
  /// The results and block arguments that stand for it.
  SmallVector<Value, 2> holders;
  /// The operands that give it a value.
  SmallVector<OpOperand *, 2> sources;
};

/// Empty unless `value` is a result or an argument of a loop or a branch.
Carried carriedAs(Value value);
/// One holder of each value that a loop or a branch carries.
SmallVector<Value> carriedBy(Operation *op);
/// A holder of what `use` is a source of, or null.
Value carriedFrom(OpOperand &use);

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_TRANSFORMS_CARRIED_H
