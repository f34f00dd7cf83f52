// Scales that change along K, as block-scaled e4m3 has them.

#ifndef KERNEL_MLIR_SCHEDULE_BLOCKSCALES_H
#define KERNEL_MLIR_SCHEDULE_BLOCKSCALES_H

#include "kernel-mlir/Schedule/Pipeline.h"

namespace mlir::kernel {

/// A scale covers this much of K, and one row or this many rows of weights.
inline constexpr int64_t scaleBlock = 128;

/// A tile's scales for one step of K, which pass through the pipeline beside
/// its operands. The weights are cut into groups that each lie in one block.
class BlockScales {
public:
  /// A tile of `rows` rows. Along `side` it has `parts` matrices of weights,
  /// with `each` rows of each, and multiplies `slice` of those at a time.
  struct Tiling {
    int64_t rows, parts, each, slice;
    int side;

    int64_t group() const;
    /// The f32 entries that a stage has for the rows, for one part, and in all.
    int64_t forRows() const;
    int64_t forPart() const;
    int64_t entries() const;
  };
  /// In a kernel, outside any role.
  BlockScales(ScheduleBuilder &b, int64_t stages, const Tiling &tiling);

  /// Where a tile's scales are, each `[entry, step]`.
  struct Sources {
    Array rows;
    SmallVector<Array, 2> parts;
  };
  /// Each of `weights` is `[block, step]`. The tile starts at its row `first`.
  Sources find(const Array &rows, ArrayRef<Array> weights,
               const Int &first) const;
  void load(const Sources &from, const Int &step, ProducerStage &stage) const;

  /// What multiplies each group of the sums that start at `origin` in the tile.
  Tiles factors(const Stage &stage, std::array<Int, 2> origin, Shape shape,
                tile::LayoutAttr layout) const;
  Tile addScaled(const Tile &total, const Tile &sums,
                 ArrayRef<Tile> factors) const;

  const Tiling tiling;
  const Ring ring;

private:
  ScheduleBuilder &b;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_BLOCKSCALES_H
