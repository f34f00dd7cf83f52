// The chunked delta rule with a gate for each key column.
//
// It is `Chunk.h`'s algorithm, but the decay from token j to token i now
// differs by column, so it must go into q and k before they are multiplied.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_COLUMNS_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_COLUMNS_H

#include "Chunk.h"

namespace mlir::kernel {

/// The warps of a team, and the rows of the state in an item.
inline constexpr int64_t columnWarps = 4, columnRows = 16 * columnWarps;

/// A thread holds a column, so that decaying needs no other thread.
Tile byColumn(ScheduleBuilder &b, const Tile &x);

/// A chunk's operands for the state's products, with a row for each token.
struct DecayedOperands {
  /// k above q, decayed from the chunk's start; and k, decayed to its end.
  Shared fromStart, toEnd;
  /// One row: the whole chunk's decay.
  Shared total;
};

/// Fills `operands`, and returns the decayed `K K'` above `Q K'`, with zeros
/// from their diagonals on. The tiles are f32, and `byColumn`.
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

class ColumnAlgorithm {
public:
  /// On the host.
  ColumnAlgorithm(const DeltaProblem &problem, bool async);

  /// With no `stages`, each is one buffer.
  void allocateInputs(ColumnMemory &m, int64_t keyStages,
                      int64_t valueStages) const;
  void allocateResults(ColumnMemory &m, int64_t stages = 0) const;
  Int chunkCount(const WorkItem &item) const {
    return ceilDiv(item[Length], columnGateChunk);
  }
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
  void updateState(const ColumnChunk &chunk, Var<Tile> &state) const;
  void storeOutput(const ColumnChunk &chunk) const;

  Tile loadState(const WorkItem &item) const;
  void storeState(const WorkItem &item, const Tile &state) const;

private:
  /// What each token is multiplied by. With l2norm, q and k stay as they are.
  /// The first two scale the rows of `K K'` and of `Q K'`. `Diagonal` is `q k`
  /// of each token, which no gate decays.
  enum Factor { KeyRow, QueryNorm, KeyNorm, Beta, Diagonal, FactorCount };
  static Shared rowOf(const Shared &factors, Factor factor, int64_t count = 1) {
    return factors.columns(factor * columnGateChunk, count * columnGateChunk);
  }

  TileOrigin originOf(const WorkItem &item, const Int &index,
                      const Array &array) const;
  Array rowsOf(const WorkItem &item, Value states, const Int &row) const;

  const DeltaProblem &p;
  ScheduleBuilder &b;
  /// K, padded with columns of zeros.
  int64_t width;
  Mma mma;
  Array gates;
  TileCopy queryCopy, keyCopy, gateCopy, valueCopy, outputCopy;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_COLUMNS_H
