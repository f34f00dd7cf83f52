// Products whose rows come in groups, each with weights of its own.

#ifndef KERNEL_MLIR_LIB_FAMILY_EXPERTS_GROUPED_H
#define KERNEL_MLIR_LIB_FAMILY_EXPERTS_GROUPED_H

#include "Family/Gemm/Gemm.h"
#include "kernel-mlir/Schedule/RowTiles.h"

namespace mlir::kernel {

/// The weights have a matrix for each group, and the other arrays just one.
struct GroupedProduct : GemmProblem {
  using GemmProblem::GemmProblem;

  /// Row `i` of the product is made from row `list[i]` of `a`, if there is one.
  Array list;
  /// Whether a tile may load rows past its group's end, which is quicker than
  /// zeros in their place.
  bool mayOverread = false;

  Expr groups() const { return sides[1][0].extents[0]; }
};

/// Runs `products` one after another. They have the same groups, whose ends are
/// `ends`. Each call takes the tiles that cost least if its groups are about
/// equal.
LogicalResult launchGrouped(ScheduleBuilder &b, const Array &ends,
                            MutableArrayRef<GroupedProduct> products);
/// One product with one tile. `counter` is zero.
void scheduleGrouped(ScheduleBuilder &b, const GroupedProduct &product,
                     const GemmTile &tile, const RowTiles &rowTiles,
                     const Array &counter);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_EXPERTS_GROUPED_H
