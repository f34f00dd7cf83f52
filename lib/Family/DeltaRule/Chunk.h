// The delta rule's algorithm on one chunk of tokens, shared by both schedules.
// With c = cumsum(ln alpha), G[i,j] = exp(c[i] - c[j]) for i >= j, and the
// state S stored as [V,K]:
//
//   T  = (I + strictly_lower(diag(beta) G * K K')) ^ -1  diag(beta)
//   P  = scale  G * Q K'
//   U' = (V' - S K' diag(exp c)) T'
//   O' = scale  S Q' diag(exp c) + U' P'
//   S  = exp(c[last]) S + U' diag(exp(c[last] - c)) K
//
// T and P do not depend on the state, so they can be found a chunk ahead.
//
// T is stored with each row divided by a ratio near 1, which G's columns and
// the state's update take back in f32. See `ditheredBeta`.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_CHUNK_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_CHUNK_H

#include "DeltaRule.h"

#include "kernel-mlir/Schedule/Mma.h"

namespace mlir::kernel {

/// A block's shared memory, and the pipelines that hand it from step to step.
/// Where one team takes every step, those are left empty and order nothing.
struct ChunkMemory {
  /// `q`, `p` and `o` are absent when summarising.
  Ring q, k, v, factors, t, p, o;
  /// Of `q` and `k`; `factors`; `t` and `p`; `v`; and `o`. A stage of `gates`
  /// is free whenever that of `keys` is.
  Pipeline keys = {}, gates = {}, solutions = {}, values = {}, outputs = {};
};

/// One chunk of an item, and its place in the pipelines.
template <typename Memory>
struct ChunkIn {
  const WorkItem &item;
  Int index;
  const Memory &memory;
  Position position = {};
};
using Chunk = ChunkIn<ChunkMemory>;

/// g and beta, as they are stored.
struct Gates {
  Tile g, beta;
};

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

/// Inverts `I - block` for each f32 block of 16x16, reading only what is below
/// the diagonal.
Tile invertBlocks(ScheduleBuilder &b, const Shared &blocks, int64_t warps);

class ChunkAlgorithm {
public:
  /// On the host. `warps` is the size of the teams that multiply.
  ChunkAlgorithm(const DeltaProblem &problem, DeltaPass pass, bool async,
                 int64_t warps);

  /// The rows of the buffer of per-token factors.
  static constexpr int64_t factorRows = 9;
  bool hasOutput() const { return pass != DeltaPass::Summarise; }
  bool hasMaps() const { return pass == DeltaPass::Main && p.saved; }
  Int chunkCount(const WorkItem &item) const {
    return ceilDiv(item[Length], chunkSize);
  }

  // The steps of a chunk, in order.
  void loadKeys(const Chunk &chunk, ProducerStage &stage) const;
  void loadValues(const Chunk &chunk, ProducerStage &stage) const;
  Gates loadGates(const WorkItem &item, const Int &index,
                  int64_t teamWarps) const;
  /// Turns the gates into the chunk's factors, but for any that need l2norm.
  void writeFactors(const Chunk &chunk, const Gates &gates,
                    int64_t teamWarps) const;
  /// Writes T and P.
  void solve(const Chunk &chunk) const;
  /// Moves the state over the chunk, and writes the chunk's output to `o`.
  void updateState(const Chunk &chunk, State &state) const;
  void storeOutput(const Chunk &chunk) const;

  // Before and after an item's chunks.
  void prefetchState(const WorkItem &item) const;
  State loadState(const WorkItem &item, const Int &skip) const;
  void storeState(const WorkItem &item, const State &state) const;

  // The maps that come before an item's chunks. wgmma takes `change` in two
  // buffers of a chunk's rows, and `mma.sync` in one.
  void loadMap(const WorkItem &item, const Int &index, ArrayRef<Shared> change,
               ProducerStage &stage) const;
  void applyMap(const WorkItem &item, const Int &index, ArrayRef<Shared> change,
                State &state) const;

private:
  /// Rows of the factors. With l2norm, q and k stay as they are and each factor
  /// takes in the norms that its term would have had.
  enum Factor {
    RowLog,
    ColumnLog,
    KeyRow,
    QueryRow,
    Beta,
    Recall,
    Query,
    Write,
    /// `ColumnLog` before it takes in the norms.
    PlainColumnLog
  };
  /// One chunk's factors, with a column for each token.
  struct Factors {
    Shared memory;

    Shared row(Factor factor) const { return memory.rows(int(factor), 1); }
    Tile across(Factor factor) const { return row(factor).read(); }
    Tile down(Factor factor) const { return row(factor).transposed().read(); }
    /// log2 of the whole chunk's decay.
    Expr totalLog() const {
      return row(RowLog).columns(memory.shape()[1] - 1, 1).readScalar();
    }
  };
  /// What the scaled factors are made from.
  struct Logs {
    Tile row, column;
    Expr total;
  };

  TileOrigin originOf(const WorkItem &item, const Int &index,
                      const Array &array) const;
  tile::LayoutAttr tokenLayout(int64_t teamWarps) const;
  Tile inverseNorms(const Shared &vectors) const;
  /// With `q` and `k`, the factors take in their norms.
  void writeScaledFactors(const Factors &factors, const Logs &logs,
                          const Tile &beta, const Shared &q = {},
                          const Shared &k = {}) const;
  Tile diagonalBlocks(const Tile &lower) const;
  Shared invertDiagonal(const Shared &blocks) const;
  Tile substitute(const Shared &lower, const Shared &diagonal) const;
  /// `S K'` and `S Q'`, from a few columns of S at a time, scaled as in `old`.
  std::pair<Tile, Tile> multiplyInParts(const Tile &state,
                                        const ScaledOperand &old,
                                        const Shared &k, const Shared &q) const;
  void storeCheckpoint(const Chunk &chunk, const State &state) const;
  /// A column to add to T: NaN where a warm-up's step could enlarge the state.
  Tile spoilIfGrowing(const WorkItem &item, const Tile &blocks) const;
  void storeAllowance(const WorkItem &item, const State &state) const;
  void checkAllowance(const WorkItem &item, const State &state) const;

  const DeltaProblem &p;
  ScheduleBuilder &b;
  DeltaPass pass;
  int64_t chunkSize, warps, rows, mapRows;
  Mma mma;
  TileCopy queryCopy, keyCopy, valueCopy, outputCopy, changeCopy;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_CHUNK_H
