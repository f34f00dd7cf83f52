// The loop over K of a tiled product: from operands in global memory, through a
// pipeline, to accumulators. There is one for each kind of tensor core.

#ifndef KERNEL_MLIR_SCHEDULE_MAINLOOP_H
#define KERNEL_MLIR_SCHEDULE_MAINLOOP_H

#include "kernel-mlir/Schedule/BlockScales.h"
#include "kernel-mlir/Schedule/TileScheduler.h"

namespace mlir::kernel {

/// One side of a product.
struct MmaOperand {
  /// Each is `[batch, m or n, k]`. Several share a tile equally, as a gated
  /// GEMM's gate and up weights do.
  ArrayRef<Array> parts;
  /// The tile's extent along m or n, over all parts.
  int64_t extent;
  bool isKMajor;
  CopyOptions options = {};
  /// For each part, `[batch, m or n, k]` in blocks. Either both sides have
  /// them or neither, and a stage is then one block deep.
  ArrayRef<Array> scales = {};
  /// Whether a scale covers a block of rows rather than one row.
  bool isWeights = false;
  /// For the left side: its row `i` is row `list[i]` of its one K-major part.
  Array list = {};
};

/// How much of a side of weights, `each` to a part, is multiplied at a time
/// under one scale. wgmma's left side comes in 64s.
inline int64_t scaledSlice(int64_t each, bool isWgmmasLeft) {
  return std::min(each, isWgmmasLeft ? 64 : scaleBlock);
}

class MainLoop {
public:
  /// On the host. A stage is `depth` deep.
  MainLoop(ScheduleBuilder &b, const MmaOperand &lhs, const MmaOperand &rhs,
           int64_t depth, int64_t stages);

  // In the kernel.
  void allocate();
  Cursor cursor(Turn turn = {}) const { return {b, &pipeline, turn}; }

  /// On sm_90a, a role that loads: one warp, or with a list of rows four.
  class Producer {
  public:
    explicit Producer(const MainLoop &loop);
    /// It waits for the launch before.
    void produce(const TileWork &work);
    /// After the last tile.
    void finish();

  private:
    void commitGathered(const Int &stepsAgo) const;

    const MainLoop &loop;
    Cursor cursor;
    /// Gathered stages are committed this many steps late, once they have
    /// landed, and `inFlight` are waiting.
    int64_t lag;
    Var<Int> inFlight;
  };
  /// On sm_90a, for each of `groups` warpgroups: multiplies those stages, and
  /// gives the warpgroup's rows of the tile.
  Tile runWgmma(Cursor &cursor, const TileWork &work, const Int &group,
                int64_t groups) const;
  /// Instead, for a warpgroup that has no rows in the tile.
  void letPass(Cursor &cursor, const TileWork &work) const;
  /// For a whole block, whose warps both copy and multiply.
  Tile runMmaSync(const TileOrigin &origin, const Int &count, int64_t warpsM,
                  int64_t warpsN) const;

private:
  struct Side {
    SmallVector<TileCopy, 2> copies;
    int64_t extent;
    bool isKMajor, isWeights;
    SmallVector<Array, 2> parts, scales;
    Array list;
    Ring ring = {};

    int64_t each() const { return extent / std::ssize(parts); }
    /// `[m or n, k]`.
    Shared in(const Stage &stage) const {
      return stage[ring].transposed(!isKMajor);
    }
  };
  /// `count` rows of `matrices`, a side's or its scales', from `skip` rows into
  /// the tile.
  Array rowsOf(int side, const Array &matrices, const TileOrigin &origin,
               const Int &skip, int64_t count) const;
  Array listedRows(const TileOrigin &origin) const;
  /// Loads all sides that have no list.
  void load(const TileOrigin &origin, const Int &step,
            ProducerStage &stage) const;
  void wait(const Position &at) const;
  void release(const Position &at) const;
  Shared operand(int side, const Position &at) const;
  bool hasScales() const { return !sides[0].scales.empty(); }
  int weightsSide() const { return sides[1].isWeights; }
  /// For a team that has `shape` of the tile, from row `skip` on.
  std::unique_ptr<BlockScales> scalesOf(const TileWork &work, const Int &skip,
                                        Shape shape, int64_t slice,
                                        tile::LayoutAttr layout) const;
  Tile runScaledWgmma(Cursor &cursor, const TileWork &work, const Int &skip,
                      int64_t rows) const;

  ScheduleBuilder &b;
  SmallVector<Side, 2> sides;
  Type element;
  int64_t depth, stages;
  bool isMulticast;
  /// On sm_90a, listed rows come by `cp.async` through a pipeline of their own.
  bool gathersApart;
  Pipeline pipeline, gathered;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_MAINLOOP_H
