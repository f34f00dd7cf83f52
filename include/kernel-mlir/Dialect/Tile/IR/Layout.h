// Register layouts.
//
// A layout gives each (register, lane, warp) a coordinate in a tile. Each of
// the three numbers is written in a mixed radix, and each digit moves along one
// dimension:
//
//   reg = [(1, 4, 1)], lane = [(1, 8, 4), (0, 4, 1)], warp = [(0, 2, 4)]
//
// is an 8x32 tile. A thread holds 4 neighbours in a row, 8 lanes cover the row,
// the warp covers 4 rows, and the second warp starts at row 4. Lane 11 is the
// digits (3, 1), so it holds row 1, columns 12 to 15.
//
// Registers are SSA values, so their order costs nothing, and we keep it
// canonical: they hold whatever the lanes and warps leave uncovered. Hence two
// tiles can trade elements for free exactly when their thread digits agree.

#ifndef KERNEL_MLIR_DIALECT_TILE_IR_LAYOUT_H
#define KERNEL_MLIR_DIALECT_TILE_IR_LAYOUT_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tile {

struct Digit {
  int64_t dimension, count, stride;
  bool operator==(const Digit &) const = default;
};
// NOLINTNEXTLINE(readability-identifier-naming): LLVM finds it by this name.
inline llvm::hash_code hash_value(const Digit &d) {
  return llvm::hash_combine(d.dimension, d.count, d.stride);
}

} // namespace mlir::tile

#define GET_ATTRDEF_CLASSES
#include "kernel-mlir/Dialect/Tile/IR/TileAttrs.h.inc"

namespace mlir::tile {

inline constexpr int64_t warpSize = 32;
inline constexpr int64_t maxRank = 4;
/// The most elements of one tile that a thread may hold.
inline constexpr int64_t maxRegisters = 2048;

using Shape = ArrayRef<int64_t>;
using Coordinate = SmallVector<int64_t, maxRank>;

/// Null for a scalar, or a tile that has none yet.
LayoutAttr layoutOf(Type type);
/// Empty for a scalar.
Shape shapeOf(Type type);

/// How many values `digits` count to.
int64_t countOf(ArrayRef<Digit> digits);
/// The coordinate that `digits` give to `index`.
Coordinate coordinateOf(ArrayRef<Digit> digits, int64_t index, int64_t rank);
Coordinate plus(Shape a, Shape b);
/// The index to which `digits` give `coordinate`, if there is one.
std::optional<int64_t> indexOf(ArrayRef<Digit> digits, Shape coordinate);
/// The length of the runs of neighbours that a thread holds along `dimension`.
int64_t runLength(LayoutAttr layout, int64_t dimension);
/// Whether lanes or warps differ along `dimension`.
bool moves(ArrayRef<Digit> digits, int64_t dimension);
inline bool sameThreads(LayoutAttr a, LayoutAttr b) {
  return a.getLane() == b.getLane() && a.getWarp() == b.getWarp();
}

// The functions below return null where no such layout exists.

/// The layout of `shape` with these thread digits. Those that reach past the
/// shape replicate, and registers cover the rest.
LayoutAttr fitLayout(MLIRContext *context, ArrayRef<Digit> lane,
                     ArrayRef<Digit> warp, Shape shape);
LayoutAttr fitLayout(LayoutAttr like, Shape shape);
/// Dimension `i` of the result is `permutation[i]` of `layout`.
LayoutAttr transposeLayout(LayoutAttr layout, Shape permutation, Shape from);
LayoutAttr reshapeLayout(LayoutAttr layout, Shape from, Shape to);

/// Threads side by side along `inner`, with up to `vector` neighbours each, and
/// then along the other dimensions from last to first. Always exists.
LayoutAttr blockedLayout(MLIRContext *context, Shape shape, int64_t inner,
                         int64_t vector, int64_t warps);
/// A tensor-core accumulator in which warps take turns at 16 rows, then at
/// `columnsPerWarp` columns.
LayoutAttr accumulatorLayout(MLIRContext *context, Shape shape,
                             int64_t warpRows, int64_t warpColumns = 1,
                             int64_t columnsPerWarp = 8);
bool isAccumulatorLayout(LayoutAttr layout);
/// What tensor cores want of operand 0 or 1, given the accumulator's layout.
LayoutAttr operandLayout(LayoutAttr accumulator, int operand, Shape shape,
                         int64_t elementBytes);

/// For each register of `to`, the register of `from` that some lane of the same
/// warp holds it in. Empty unless one shuffle a register does it.
SmallVector<int64_t> shuffleSources(LayoutAttr from, LayoutAttr to,
                                    int64_t rank);

} // namespace mlir::tile

#endif // KERNEL_MLIR_DIALECT_TILE_IR_LAYOUT_H
