// What each op family gives the two passes.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_FAMILIES_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_FAMILIES_H

#include "Builder/Builder.h"

namespace mlir::kernel {

/// A complete tile attribute, and the calls that take it. Conditions are tried
/// in order, and the last variant takes the rest.
struct Variant {
  Attribute tile;
  Expr condition;
  /// Other attributes that were chosen with it.
  SmallVector<NamedAttribute> others = {};
};
using Variants = SmallVector<Variant>;

FailureOr<Variants> configure(ScheduleBuilder &b, GemmOp op);
FailureOr<Variants> configure(ScheduleBuilder &b, DeltaRuleOp op);

LogicalResult schedule(ScheduleBuilder &b, ActivationOp op);
LogicalResult schedule(ScheduleBuilder &b, GemmOp op);
LogicalResult schedule(ScheduleBuilder &b, DeltaRuleOp op);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_FAMILIES_H
