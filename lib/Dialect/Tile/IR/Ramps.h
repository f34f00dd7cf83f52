// What is known of an integer tile's values: enough to tell which addresses of
// a gather are neighbours, and which elements share a mask.

#ifndef KERNEL_MLIR_LIB_DIALECT_TILE_IR_RAMPS_H
#define KERNEL_MLIR_LIB_DIALECT_TILE_IR_RAMPS_H

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

namespace mlir::tile {

/// Along one dimension, a tile falls into groups of `length` elements. Each
/// starts on a multiple of `multiple`, and goes up by `step`. Both are powers
/// of two. With a length of 1, the step is only what is likely.
struct Ramp {
  int64_t length = 1, multiple = 1;
  std::optional<int64_t> step;

  bool operator==(const Ramp &) const = default;
  /// The same facts, for groups of at most `most`.
  Ramp cut(int64_t most) const;
  /// The length of the groups in which all elements are equal.
  int64_t flat() const { return step == 0 ? length : 1; }
};

/// One for each dimension of a tile, or one for a scalar.
using Ramps = SmallVector<Ramp, maxRank>;
Ramps rampsOf(Value value);

/// Promises that the dividend of an `arith.divsi` or `arith.remsi` is not
/// negative wherever the result decides an address or a mask.
inline constexpr StringLiteral nonNegativeAttrName = "tile.non_negative";

} // namespace mlir::tile

#endif // KERNEL_MLIR_LIB_DIALECT_TILE_IR_RAMPS_H
