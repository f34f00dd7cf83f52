// Inverts `I - L`, where L is strictly lower triangular. Small blocks on the
// diagonal are inverted in f32, and the rest is found by block substitution in
// f16. bf16 would lose accuracy there, and a power series overflows on
// correlated keys.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_INVERT_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_INVERT_H

#include "kernel-mlir/Schedule/Builder.h"

namespace mlir::kernel {

/// For each f32 block, of 8x8 or 16x16. It reads only what is below the
/// diagonal.
Tile invertBlocks(ScheduleBuilder &b, const Shared &blocks, int64_t warps);

/// The 8x8 blocks on an accumulator's diagonal, one below another.
Tile diagonalBlocks(ScheduleBuilder &b, const Tile &square);
/// The diagonal of such blocks, as a column.
Tile diagonalOf(ScheduleBuilder &b, const Tile &blocks);

/// `lower` holds the f16 bits of L, and `blocks` its `diagonalBlocks` in f32,
/// as
/// `[count, 8, 8]`. The result is an accumulator.
Tile invert(ScheduleBuilder &b, const Shared &lower, const Shared &blocks,
            int64_t warps);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_INVERT_H
