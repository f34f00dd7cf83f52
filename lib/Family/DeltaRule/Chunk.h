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

#include "Item.h"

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

class ChunkAlgorithm : public ItemAlgorithm {
public:
  ChunkAlgorithm(const DeltaProblem &p, DeltaPass pass, bool async,
                 int64_t warps)
      : ItemAlgorithm(p, pass, async, warps, p.keySize) {}

  /// The rows of the buffer of per-token factors.
  static constexpr int64_t factorRows = 8;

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

private:
  /// Rows of the factors. With l2norm, q and k stay as they are and each factor
  /// takes in the norms that its term would have had.
  enum Factor {
    RowLog,
    ColumnLog,
    KeyRow,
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
    /// From a row or from a column.
    void write(Factor factor, const Tile &tokens) const {
      row(factor).transposed(tokens.shape()[0] > 1).write(tokens);
    }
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

  tile::LayoutAttr tokenLayout(int64_t teamWarps) const;
  Tile squaredNorms(const Shared &vectors) const;
  /// `keyNorm` may be absent, and `queryNorm` includes the output's scale.
  void writeScaledFactors(const Factors &factors, const Logs &logs,
                          const Tile &keyNorm, const Expr &queryNorm) const;
  /// `S K'` and `S Q'`, from a few columns of S at a time, scaled as in `old`.
  std::pair<Tile, Tile> multiplyInParts(const Tile &state,
                                        const ScaledOperand &old,
                                        const Shared &k, const Shared &q) const;
  /// A column to add to T: NaN where a warm-up's step could enlarge the state.
  Tile spoilIfGrowing(const WorkItem &item, const Tile &blocks) const;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_CHUNK_H
