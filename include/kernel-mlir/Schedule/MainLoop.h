// The loop over K of a tiled product: from operands in global memory, through a
// pipeline, to accumulators. There is one for each kind of tensor core.

#ifndef KERNEL_MLIR_SCHEDULE_MAINLOOP_H
#define KERNEL_MLIR_SCHEDULE_MAINLOOP_H

#include "kernel-mlir/Schedule/TileCopy.h"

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
};

class MainLoop {
public:
  /// On the host. A stage is `depth` deep.
  MainLoop(ScheduleBuilder &b, const MmaOperand &lhs, const MmaOperand &rhs,
           int64_t depth, int64_t stages);

  // In the kernel.
  void allocate();
  Cursor cursor(Turn turn = {}) const { return {b, &pipeline, turn}; }

  /// On sm_90a, for one warp: loads `count` stages, from step `first` of K on.
  /// It waits for the launch before.
  void produce(Cursor &cursor, const TileOrigin &origin, const Int &first,
               const Int &count) const;
  /// For that warp, after its last load.
  void finishProducing(const Cursor &cursor) const;
  /// On sm_90a, for each of `groups` warpgroups: multiplies those stages, and
  /// gives the warpgroup's rows of the tile.
  Tile runWgmma(Cursor &cursor, const Int &count, const Int &group,
                int64_t groups) const;
  /// For a whole block, whose warps both copy and multiply.
  Tile runMmaSync(const TileOrigin &origin, const Int &count, int64_t warpsM,
                  int64_t warpsN) const;

private:
  struct Side {
    SmallVector<TileCopy, 2> copies;
    int64_t extent;
    bool isKMajor;
    Ring ring = {};

    /// `[m or n, k]`.
    Shared in(const Stage &stage) const {
      return stage[ring].transposed(!isKMajor);
    }
  };
  void load(const TileOrigin &origin, const Int &step,
            ProducerStage &stage) const;

  ScheduleBuilder &b;
  SmallVector<Side, 2> sides;
  Type element;
  int64_t depth, stages;
  bool isMulticast;
  Pipeline pipeline;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_MAINLOOP_H
