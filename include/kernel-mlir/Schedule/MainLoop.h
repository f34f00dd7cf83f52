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
  SmallVector<Array, 2> parts;
  /// The tile's extent along m or n, over all parts.
  int64_t extent;
  bool isKMajor;
  CopyOptions options = {};
  /// For each part, `[batch, m or n, k]` in blocks. Either both sides have
  /// them or neither, and a stage is then one block deep.
  SmallVector<Array, 2> scales = {};
  /// Whether a scale covers a block of rows rather than one row.
  bool isWeights = false;
  /// For the left side: its row `i` is row `list[i]` of its one K-major part.
  Array list = {};
  /// For wgmma's right side, of one K-major part: how many of the last rows of
  /// `extent` are neither loaded nor multiplied.
  int64_t unused = 0;
  /// For weights with scales: how many of their rows are multiplied at a time.
  int64_t slice = 0;
};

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
    /// With a `lead`, the next launch may start only when work that hands over
    /// has that many stages left to load. Otherwise it may start at once.
    explicit Producer(const MainLoop &loop, int64_t lead = 0);
    /// It waits for the launch before.
    void produce(const TileWork &work);
    /// After the last tile.
    void finish();

  private:
    const MainLoop &loop;
    Cursor cursor;
    int64_t lead;
  };
  /// On sm_90a, for each of `groups` warpgroups: multiplies those stages, and
  /// gives the warpgroup's rows of the tile, with zeros in any unused columns.
  Tile runWgmma(Cursor &cursor, const TileWork &work, const Int &group,
                int64_t groups) const;
  /// Instead, for a warpgroup that has no rows in the tile.
  void letPass(Cursor &cursor, const TileWork &work) const;
  /// For a whole block, whose warps both copy and multiply.
  Tile runMmaSync(const TileOrigin &origin, const Int &count, int64_t warpsM,
                  int64_t warpsN) const;

private:
  struct Side : MmaOperand {
    /// One for each part.
    SmallVector<TileCopy, 2> copies = {};
    Ring ring = {};

    int64_t each() const { return extent / std::ssize(parts); }
    int64_t usedOfEach() const { return each() - unused; }
    /// `[m or n, k]`.
    Shared in(const Stage &stage) const {
      return stage[ring].transposed(!isKMajor);
    }
  };
  /// What is worked out once for all the loads of a tile.
  struct Sources {
    TileOrigin origin;
    Array listed;
    BlockScales::Sources scales;
  };
  /// `count` rows of `matrices`, a side's or its scales', from the tile's
  /// first.
  Array rowsOf(int side, const Array &matrices, const TileOrigin &origin,
               int64_t count) const;
  Sources find(const TileOrigin &origin) const;
  void load(const Sources &from, const Int &step, ProducerStage &stage) const;
  Tile runWgmma(Cursor &cursor, const TileWork &work, const Int &skip,
                Shape shape) const;
  Tile runScaledWgmma(Cursor &cursor, const TileWork &work, const Int &skip,
                      Shape shape) const;

  ScheduleBuilder &b;
  SmallVector<Side, 2> sides;
  Type element;
  int64_t depth, stages;
  bool isMulticast;
  std::optional<BlockScales> scales;
  Pipeline pipeline;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_MAINLOOP_H
