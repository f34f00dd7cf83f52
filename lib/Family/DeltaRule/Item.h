// What comes before and after an item's chunks, whatever the gates: its state
// is loaded, carried through earlier segments' maps, and stored.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_ITEM_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_ITEM_H

#include "DeltaRule.h"

#include "kernel-mlir/Schedule/Mma.h"

namespace mlir::kernel {

/// A team's rows of S, from `skip` rows into its item.
struct State {
  Int skip;
  Var<Tile> matrix;
  /// log2 of the decay so far. Only summarising keeps it.
  Var<Expr> logDecay;
  /// With f16, a chunk leaves `matrix` scaled as its operands were, and the
  /// next takes that into its own factors. These undo it, row by row.
  Var<Expr> unscale;

  Expr unscaled(const Expr &x) const {
    return unscale.shape().empty() ? x : x * unscale;
  }
  Tile value() const { return unscaled(matrix); }
};

class ItemAlgorithm {
public:
  bool hasOutput() const { return pass != DeltaPass::Summarise; }
  bool hasMaps() const { return pass == DeltaPass::Main && p.saved; }
  Int chunkCount(const WorkItem &item) const {
    return ceilDiv(item[Length], chunkSize);
  }

  void prefetchState(const WorkItem &item) const;
  State loadState(const WorkItem &item, const Int &skip) const;
  void storeState(const WorkItem &item, const State &state) const;

  // The maps that come before an item's chunks. wgmma takes `change` in buffers
  // of 64 rows, and `mma.sync` in one.
  void loadMap(const WorkItem &item, const Int &index, ArrayRef<Shared> change,
               ProducerStage &stage) const;
  void applyMap(const WorkItem &item, const Int &index, ArrayRef<Shared> change,
                State &state) const;

protected:
  /// On the host. `warps` is the size of the teams that multiply, and `width`
  /// is K with any padding.
  ItemAlgorithm(const DeltaProblem &problem, DeltaPass pass, bool async,
                int64_t warps, int64_t width);

  /// Of chunk `index` in `array`.
  TileOrigin originOf(const WorkItem &item, const Int &index,
                      const Array &array) const;
  TileOrigin originOfValues(const WorkItem &item, const Int &index) const;
  TileOrigin originOfOutput(const WorkItem &item, const Int &index) const;
  /// The stored values in f32, or zeros for rows of M.
  Tile valuesOf(const WorkItem &item, const Tile &stored) const;
  /// If one is due after chunk `index`.
  void storeCheckpoint(const WorkItem &item, const Int &index,
                       const State &state) const;
  void checkAllowance(const WorkItem &item, const State &state) const;

  const DeltaProblem &p;
  ScheduleBuilder &b;
  DeltaPass pass;
  int64_t chunkSize, warps, rows, width;
  Mma mma;
  TileCopy queryCopy, keyCopy, valueCopy, outputCopy;

private:
  void storeAllowance(const WorkItem &item, const State &state) const;

  int64_t mapRows;
  TileCopy changeCopy;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_ITEM_H
