// The chunked schedules of the delta rule: how a batch is cut into items.
//
// An *item* is some rows of one head's state, over one run of tokens. A long
// sequence is split into *segments*. A first launch finds the state after the
// first, and for each later one but the last its affine map of the state,
// S -> S M + N. In the main launch, a segment chains the maps before it.
// `WarmUp.cpp` has the shortcut for gates that decay fast.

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
  std::optional<int64_t> warmUp;
  bool byLengths = false;
};

/// In chunks.
inline constexpr int64_t longestWarmUp = 64;
/// A warm-up goes on until the gates' product is this many bits down. Beyond
/// f32's 24, that covers the gap between two norms, and earlier rows that are a
/// hundred times larger.
inline constexpr double warmUpBits = 36;

/// Whether this tile takes the warp-specialised schedule.
bool usesWgmma(const DeltaTile &tile, DeltaRuleOp op, const GpuTarget &gpu);
/// Whether a segment's M fits shared memory, and the op allows splitting.
bool canSplit(DeltaRuleOp op, const GpuTarget &gpu);
llvm::Error checkTile(const DeltaTile &tile, DeltaRuleOp op,
                      const GpuTarget &gpu);

enum class DeltaPass { Summarise, Main, Redo };

/// The items that the main launch and its alternative have handed out, whether
/// any warm-up has lost too much, and the items that summarising has handed
/// out. A call's first launch zeroes them.
enum Counter { MainItems, NarrowItems, AnyFailed, SummaryItems, CounterCount };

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
  /// Where in `saved` a segment starts from.
  SavedRow,
  /// How many maps, in the slots after that one, lead up to the first token.
  Maps,
  FinalRow,
  /// The sequence's tokens before this segment, and its first checkpoint.
  TokensBefore,
  FirstCheckpoint,
  /// The segment's own slot.
  Slot,
  /// The segment's chunks before the warm-up at its end, or 0 if it has none.
  WarmUpStart,
  FieldCount
};

/// How sequences are split.
struct Cut {
  /// Tokens in a segment, the length past which a sequence is split, and the
  /// number of slots.
  Int length = 64, above = INT32_MAX, slots = 0;
  /// In chunks.
  Int mostWarmUp = 0;

  /// How many segments of a sequence of this length have a slot.
  Expr slotsOf(const Expr &tokens) const {
    return select(tokens > above, (tokens - 1) / length, 0);
  }
};

/// One segment of one sequence.
struct Segment {
  Cut cut;
  /// False for a slot that no sequence uses, and for a short sequence.
  Int exists;
  /// Whether no later number has a segment either.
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
  Int smCount;
  /// The host's choice, and the slots in the workspace, which hold any choice.
  Cut cut;
  Int slots;
  /// How many cuts the device may choose from instead, and whether it may also
  /// take `alternative()`.
  Int offeredCuts, offersNarrow;
  Int isPlanned() const { return offeredCuts > 0; }
  /// What it chose: the tokens in a segment, and 1 for the alternative.
  Array choice;
  bool isAlternative = false;
  /// For persistent blocks in a mixed or planned call: the numbers of the
  /// sequences that are not short, in the order to take them, and then -1s.
  Array order;
  Int isListed() const { return isMixed() | isPlanned(); }

  /// `[heads, tokens, size]`.
  Array q, k, v, out;
  /// `[rows, H, V, K]`: each slot's N, or for a first segment the state after
  /// it. `slots` rows later is a copy of that segment's initial state, if the
  /// op has any.
  Array saved;
  /// M = diag(diagonal) + decay * change, of which only `change` is rounded to
  /// 16 bits: `[slots, H, K]`, `[slots, H]` and `[slots * H, K, K]`.
  Array diagonal, decay, change;
  /// Absent if no call warms up. For each slot and head: its `WarmUpStart`;
  /// whether that lost too much; and each row's allowance.
  Array warmUp, failed, allowance;
  /// For the wgmma schedule, indexed by `Counter`. A call that has no use for
  /// them has none.
  Array counters;

  int64_t slices(DeltaPass pass) const;
  Int itemCount(DeltaPass pass) const { return itemCount(pass, slots); }
  std::string name(DeltaPass pass) const;
  /// The same call in slices of 64 rows, with no sequence split.
  DeltaProblem alternative() const;
  Expr segmentOfOneIn(const Expr &count) const;
  Expr mostWarmUpIn(const Expr &segmentLength) const;

  // In a kernel.
  /// No more than `itemCount`, which allows for any choice of the device's.
  Int chosenItemCount(DeltaPass pass) const;
  /// Those before `end`.
  void zeroCounters(Counter end = CounterCount) const;
  FoundWork findItem(DeltaPass pass, const Int &index) const;
  /// Rows of one head's state in `saved`, from `first` on.
  Tile loadSaved(const Int &row, const Int &head, const Int &first,
                 int64_t rows) const;
  void storeSaved(const Tile &state, const Int &row, const Int &head,
                  const Int &first) const;
  /// `rows` rows, from `first` on, of one head's state in `states`.
  Array stateRows(const Array &states, const Int &row, const Int &head,
                  const Int &first, int64_t rows) const;

private:
  Int itemCount(DeltaPass pass, const Int &used) const;
  /// How many segments of all heads the card runs at once.
  Int places() const;
  Cut cutInto(const Int &length, const Int &above) const;
  Cut chooseOnHost() const;
  void planOnDevice();

  // In a kernel.
  Cut loadCut() const;
  Int isChosen() const;
  /// Numbers below `cut.slots` name slots, and the rest sequences' last
  /// segments.
  Segment findSegment(const Cut &cut, const Int &number) const;
  FoundWork findSummary(const Int &index) const;
  FoundWork findMain(const Int &index) const;
  FoundWork findRedo(const Int &index) const;

  // For one warp.
  /// The segment's `WarmUpStart`.
  Int chooseWarmUp(const Segment &s, const Int &head) const;
  /// The last of `count` slots with a positive mark, counted from the
  /// sequence's first, or -1.
  Int lastMarked(const Array &marks, const Segment &s, const Int &count,
                 const Int &head) const;
};

void launchWgmma(const DeltaProblem &problem, DeltaPass pass);
void launchMmaSync(const DeltaProblem &problem, DeltaPass pass);
/// All the launches of a chunked schedule.
void launchChunked(const DeltaProblem &problem);

/// With gates for each key column, longer keys fit neither the chunked
/// schedule's registers nor every target's shared memory.
inline constexpr int64_t columnGateChunk = 16, longestColumnGateKey = 128;
void launchColumnGates(const DeltaProblem &problem);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_DELTARULE_H
