// The chunked delta rule with a gate for each key column.
//
// It is `Chunk.h`'s algorithm, but the decay from token j to token i now
// differs by column, so it must go into q and k before they are multiplied.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_COLUMNS_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_COLUMNS_H

#include "Chunk.h"

namespace mlir::kernel {

/// The warps of a team.
inline constexpr int64_t columnWarps = 4;

/// A thread holds a column, so that decaying needs no other thread.
Tile byColumn(ScheduleBuilder &b, const Tile &x);

/// A chunk's operands for the state's products, with a row for each token.
struct DecayedOperands {
  /// k above q, decayed from the chunk's start; and k, decayed to its end.
  Shared fromStart, toEnd;
  /// One row: the whole chunk's decay.
  Shared total;
  /// How many of the four levels of halving there is shared memory for: 2 or 4.
  int64_t levelsAtOnce;
};

/// Fills `operands`, and returns the decayed `K K'` above `Q K'`, with zeros
/// from their diagonals on. The tiles are f32, and `byColumn`. `q` may be
/// absent.
Tile decayColumns(const DeltaBatch &batch, const Tile &q, const Tile &k,
                  const Tile &alpha, const DecayedOperands &operands);

/// As `ChunkMemory`.
struct ColumnMemory {
  Ring q = {}, k = {}, g = {}, v = {};
  /// `pairs` is `K K'` above P, in f32, and `rounded` the same as an operand.
  Ring factors = {}, fromStart = {}, toEnd = {}, total = {}, pairs = {},
       rounded = {};
  Ring t = {}, o = {};
  /// Of `q`, `k` and `g`; `v`; `factors`; the rest of the second list of rings;
  /// `t`; and `o`. A stage of `solutions` is free whenever that of `operands`
  /// is.
  Pipeline keys = {}, values = {}, norms = {}, operands = {}, solutions = {},
           outputs = {};
};

using ColumnChunk = ChunkIn<ColumnMemory>;

class ColumnAlgorithm : public ItemAlgorithm {
public:
  ColumnAlgorithm(const DeltaProblem &problem, DeltaPass pass, bool async);

  /// With no `stages`, each is one buffer.
  void allocateInputs(ColumnMemory &m, int64_t keyStages,
                      int64_t valueStages) const;
  void allocateResults(ColumnMemory &m, int64_t stages = 0,
                       int64_t outputStages = 0) const;
  GateFunction gateOf(const WorkItem &item) const {
    return {p, item[Head], /*count=*/0, width};
  }

  // The steps of a chunk, in order.
  void loadKeys(const ColumnChunk &chunk, ProducerStage &stage) const;
  void loadValues(const ColumnChunk &chunk, ProducerStage &stage) const;
  Tile loadBeta(const WorkItem &item, const Int &index,
                int64_t teamWarps) const;
  void writeFactors(const ColumnChunk &chunk, const Tile &beta,
                    int64_t teamWarps) const;
  /// It needs the factors only at its end.
  void decay(const ColumnChunk &chunk, const GateFunction &gate) const;
  /// Writes T. It has work for only one warp.
  void solve(const ColumnChunk &chunk, int64_t teamWarps) const;
  /// One team may keep several parts of the state.
  void updateState(const ColumnChunk &chunk, ArrayRef<State *> parts) const;
  void storeOutput(const ColumnChunk &chunk) const;

private:
  /// What each token is multiplied by. With l2norm, q and k stay as they are.
  /// The first two scale the rows of `K K'` and of `Q K'`. `Diagonal` is `q k`
  /// of each token, which no gate decays.
  enum Factor { KeyRow, QueryNorm, KeyNorm, Beta, Diagonal, FactorCount };
  static Shared rowOf(const Shared &factors, Factor factor, int64_t count = 1) {
    return factors.columns(factor * columnGateChunk, count * columnGateChunk);
  }

  /// The rows of `fromStart` and `pairs`: those of k, and any of q.
  int64_t stackedRows() const { return (1 + hasOutput()) * columnGateChunk; }

  Array gates;
  TileCopy gateCopy;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_COLUMNS_H
