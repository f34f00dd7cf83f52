// The one block that prepares a call for the persistent blocks.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_ORDER_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_ORDER_H

#include "DeltaRule.h"

namespace mlir::kernel {

/// Its warps, and the sequences that it takes at a time.
inline constexpr int64_t orderWarps = 16, orderWindow = 128;

/// Rows go to its warps, and columns to their lanes.
Tile inOrderLayout(ScheduleBuilder &b, const Tile &value);
/// The lengths of a window of sequences, along `dimension`. It is -1 for a
/// short sequence, and past the last.
Tile listedLengths(const DeltaProblem &p, const Int &first, int64_t dimension);
/// Writes `p.choice`, and sets `segmentLength` to the one chosen.
void chooseOnDevice(const DeltaProblem &p, Var<Int> &segmentLength);

/// Writes `p.order` and any `p.choice`, and sets both `counters` to zero.
void launchOrder(const DeltaProblem &p, const Array &counters);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_ORDER_H
