// The one block that prepares a call for the persistent blocks. They all wait
// for it, so its loops run only over the sequences that there are.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_ORDER_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_ORDER_H

#include "DeltaRule.h"

namespace mlir::kernel {

/// Its warps, and the sequences that it takes at a time.
inline constexpr int64_t orderWarps = 4,
                         orderWindow = orderWarps * tile::warpSize;

/// Rows go to its warps, and columns to their lanes. So every warp has all of a
/// single row.
Tile inOrderLayout(ScheduleBuilder &b, const Tile &value);
/// The lengths of a window of sequences, as a column with one to a thread, or
/// as a row. It is -1 for a short sequence, and past the last.
Tile listedLengths(const DeltaProblem &p, const Int &first, bool asRow);
/// Chooses the length of segments, and whether to take the alternative.
void chooseOnDevice(const DeltaProblem &p, Var<Int> &segmentLength);

/// Writes `p.order` and any `p.choice`, and zeroes the counters.
void launchOrder(const DeltaProblem &p);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_ORDER_H
