// The chunked schedules of the delta rule: how a batch is cut into items.
//
// An *item* is some rows of one head's state, over one run of tokens. A long
// sequence is split into *segments*. A first launch finds the state after the
// first, and for each later one but the last its affine map of the state,
// S -> S M + N. In the main launch, a segment chains the maps before it.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_DELTARULE_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_DELTARULE_H

#include "Batch.h"

#include "kernel-mlir/Schedule/TileScheduler.h"

namespace mlir::kernel {

/// A `#kernel.delta_tile` of a chunked schedule, with its choices made.
struct DeltaTile {
  int64_t chunk = 0, valueSlice = 0, stages = 0;
  std::optional<int64_t> segment;
  int64_t shortLength = 0;
};

/// Whether the warp-specialised schedule can hold the state in its registers.
bool usesWgmma(DeltaRuleOp op, const GpuTarget &gpu);
/// Whether a segment's M fits shared memory, and the op allows splitting.
bool canSplit(DeltaRuleOp op, const GpuTarget &gpu);
llvm::Error checkTile(const DeltaTile &tile, DeltaRuleOp op,
                      const GpuTarget &gpu);

enum class DeltaPass { Summarise, Main };

/// The fields of a `WorkItem`. A row of -1 means none.
enum Field {
  Length,
  FirstToken,
  /// 0 for padding, whose inputs count as zeros.
  Readable,
  Head,
  /// The first row of the state. When summarising, rows of M follow those of N.
  FirstRow,
  InitialRow,
  /// Where in `saved` a segment starts from, or when summarising ends.
  SavedRow,
  /// How many maps, in the slots after that one, lead up to the first token.
  Maps,
  FinalRow,
  /// The sequence's tokens before this segment, and its first checkpoint.
  TokensBefore,
  FirstCheckpoint,
  FieldCount
};

/// One segment of one sequence.
struct Segment {
  /// False for a slot that no sequence uses, and for a short sequence.
  Int exists;
  /// Whether it comes after the last sequence in `order`.
  Int isPastEnd;
  Sequence sequence;
  Int first, length;
  /// Its number, and how many of the sequence's segments have a slot.
  Int number, slots, firstSlot;
};

struct DeltaProblem : DeltaBatch {
  /// On the host, where it also copies operands that TMA cannot read.
  DeltaProblem(const DeltaBatch &batch, const DeltaTile &tile);

  DeltaTile tile;
  /// Sequences up to this length are left to the decode schedule. -1 for none.
  Int shortLength;
  Int isMixed() const { return shortLength >= 0; }
  /// For persistent blocks in a mixed batch: the other sequences' numbers, in
  /// the order to take them, and then -1s.
  Array order;
  /// Tokens in a segment, the length past which a sequence is split, and the
  /// number of slots.
  Int segmentLength, splitAbove, slots;

  /// `[heads, tokens, size]`.
  Array q, k, v, out;
  /// `[rows, H, V, K]`: each slot's N, or for a first segment the state after
  /// it. `slots` rows later is a copy of that segment's initial state, if the
  /// op has any.
  Array saved;
  /// M = diag(diagonal) + decay * change, of which only `change` is rounded to
  /// 16 bits: `[slots, H, K]`, `[slots, H]` and `[slots * H, K, K]`.
  Array diagonal, decay, change;

  int64_t slices(DeltaPass pass) const;
  Int itemCount(DeltaPass pass) const;
  std::string name(StringRef what) const;

  // In a kernel.
  /// How many segments of a sequence of this length have a slot.
  Expr slotsOf(const Expr &length) const;
  /// Numbers below `slots` name slots, and the rest sequences' last segments.
  Segment findSegment(const Int &number) const;
  FoundWork findItem(DeltaPass pass, Int index) const;
  /// Rows of one head's state in `saved`, from `first` on.
  Tile loadSaved(const Int &row, const Int &head, const Int &first,
                 int64_t rows) const;
  void storeSaved(const Tile &state, const Int &row, const Int &head,
                  const Int &first) const;
  /// `rows` rows, from `first` on, of one head's state in `states`.
  Array stateRows(const Array &states, const Int &row, const Int &head,
                  const Int &first, int64_t rows) const;

private:
  void chooseSegments();
};

/// `counter`, if there is one, is set to zero by the summarising launch and
/// hands out the main launch's items.
void launchWgmma(const DeltaProblem &problem, DeltaPass pass,
                 const Array &counter);
void launchMmaSync(const DeltaProblem &problem, DeltaPass pass);
/// Writes `problem.order`, and sets `counter` to zero.
void launchOrder(const DeltaProblem &problem, const Array &counter);
/// All the launches of a chunked schedule.
void launchChunked(const DeltaProblem &problem);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_DELTARULE_H
