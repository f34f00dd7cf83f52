// Cuts the work into items without the host knowing any sequence's length.
//
// Every segment but a sequence's last has one length, so at most one
// starts in each stretch of that many tokens. The stretch's number is its
// *slot* in the workspace, and no list of segments has to be built.

#include "DeltaRule.h"

#include "kernel-mlir/Schedule/Elementwise.h"

using namespace mlir;
using namespace mlir::kernel;

DeltaProblem::DeltaProblem(const DeltaBatch &batch, const DeltaTile &tile)
    : DeltaBatch(batch), tile(tile), shortLength(-1), smCount(b.smCount()),
      slots(0), offeredCuts(0), offersNarrow(0) {
  // While every item has a block of its own, a short one holds nothing up.
  if (tile.shortLength && op.getCuSeqlens()) {
    Int isCrowded = (sequences > 1) & (itemCount(DeltaPass::Main) > smCount);
    shortLength = select(op.getBatchInvariant() ? Int(true) : isCrowded,
                         tile.shortLength, -1);
  }
  if (tile.byLengths && op.getCuSeqlens())
    planOnDevice();
  if (usesWgmma(tile, op, b.gpu) && isListed().constant() != 0)
    order =
        b.workspace(select(isListed(), b.i64(sequences), 0), b.getI32Type());
  auto byHead = [&](Value operand) {
    return withAlignedRows(b, b.array(operand)).swapped(0, 1);
  };
  q = byHead(op.getQ());
  k = byHead(op.getK());
  v = byHead(op.getV());
  out = b.array(op.getOutput()).swapped(0, 1);
  if (tile.segment != 0)
    cut = chooseOnHost();
  slots = cut.slots;
  if (choice && tile.segment != 0)
    slots = select(isPlanned(),
                   (max(tokens, 1) - 1) / segmentOfOneIn(max(offeredCuts, 1)),
                   slots);
  // A call with no workspace at all spares its caller an allocation.
  if (usesWgmma(tile, op, b.gpu))
    counters = b.workspace(select((slots > 0) |
                                      (itemCount(DeltaPass::Main) > smCount) |
                                      isListed(),
                                  b.i64(int(CounterCount)), 0),
                           b.getI32Type());
  if (tile.segment == 0)
    return;
  saved = b.workspace(
      {slots * (op.getInitialState() ? 2 : 1), heads, valueSize, keySize},
      b.getF32Type());
  change = b.workspace({slots * heads, keySize, keySize}, element);
  decay = b.workspace({slots, heads}, b.getF32Type());
  diagonal = b.workspace({slots, heads, keySize}, b.getF32Type());
  if (!usesWgmma(tile, op, b.gpu) || !op.getG() || tile.warmUp == 0)
    return;
  warmUp = b.workspace({slots, heads}, b.getI32Type());
  failed = b.workspace({slots, heads}, b.getI32Type());
  allowance = b.workspace({slots, heads, valueSize}, b.getF32Type());
}

DeltaProblem DeltaProblem::alternative() const {
  DeltaProblem narrow = *this;
  narrow.tile.valueSlice = 64;
  narrow.isAlternative = true;
  narrow.cut = {};
  narrow.slots = 0;
  narrow.saved = narrow.warmUp = {};
  return narrow;
}

int64_t DeltaProblem::slices(DeltaPass pass) const {
  return llvm::divideCeil(valueSize, tile.valueSlice) +
         (pass == DeltaPass::Summarise
              ? llvm::divideCeil(keySize, tile.valueSlice)
              : 0);
}

Int DeltaProblem::itemCount(DeltaPass pass, const Int &used) const {
  if (pass == DeltaPass::Main)
    return (used + sequences) * (heads * slices(pass));
  if (pass == DeltaPass::Redo)
    return used * (heads * slices(pass));
  // Only a first segment can have slot 0, so no item is spent on its M.
  return ((used - 1) * slices(pass) + slices(DeltaPass::Main)) * heads;
}

Int DeltaProblem::chosenItemCount(DeltaPass pass) const {
  return select(isChosen(), itemCount(pass, loadCut().slots).i32(), 0);
}

void DeltaProblem::zeroCounters(Counter end) const {
  b.store(b.i32(0).broadcast({int(end)}), counters, equal(b.blockId(), 0));
}

std::string DeltaProblem::name(DeltaPass pass) const {
  StringRef what = isAlternative
                       ? "narrow"
                       : std::array{"summary", "rule", "redo"}[int(pass)];
  return llvm::formatv("delta_{0}_{1}_h{2}_k{3}_v{4}_{5}x{6}", what,
                       shortName(element), heads, keySize, valueSize,
                       tile.chunk, tile.valueSlice);
}

Segment DeltaProblem::findSegment(const Cut &cut, const Int &number) const {
  Int inSlot = saved ? number < cut.slots : Expr(false), size = cut.length;
  Segment s;
  s.cut = cut;
  s.isPastEnd = false;
  Var<Int> owner(b, 0);
  if (op.getCuSeqlens()) {
    owner = number - cut.slots;
    // A slot belongs to the sequence that holds its stretch's last token.
    b.when(inSlot, [&] { owner = sequenceOf((number + 1) * size - 1); });
    if (order) {
      b.when(~inSlot & isListed(), [&] {
        Int exists = owner < sequences.i32(),
            listed = b.load(order[owner], {}, exists);
        owner = select(exists, listed, -1);
      });
      s.isPastEnd = owner < 0;
      owner = max(owner, 0);
    }
  }
  s.sequence = findSequence(owner);
  Int begin = s.sequence.first, length = s.sequence.length;

  s.slots = saved ? select(s.sequence.isReal, cut.slotsOf(length), 0) : Expr(0);
  s.firstSlot = begin / size;
  s.number = select(inSlot, number - s.firstSlot, s.slots);
  s.exists = select(inSlot, b.i1((s.number >= 0) & (s.number < s.slots)),
                    b.i1(order ? ~s.isPastEnd : length > shortLength));
  s.first = begin + s.number * size;
  s.length = select(inSlot, size, length - s.number * size);
  return s;
}

/// The fields that every pass has, for one of a segment's `heads * slices`
/// items.
static Exprs describe(const DeltaProblem &p, const Segment &s, const Int &head,
                      const Int &slice) {
  Exprs item(FieldCount, -1);
  item[FirstToken] = s.first;
  item[Length] = s.length;
  item[Readable] = select(s.sequence.isReal, 1, 0);
  item[Head] = head;
  item[FirstRow] = slice * p.tile.valueSlice;
  item[TokensBefore] = s.number * s.cut.length;
  item[FirstCheckpoint] = s.sequence.firstCheckpoint;
  item[Slot] = s.firstSlot + s.number;
  item[WarmUpStart] = 0;
  return item;
}

/// Where in `saved` a split sequence's initial state was copied. Segments never
/// read the caller's, which the last may overwrite.
static Int copyOfInitial(const DeltaProblem &p, const Segment &s) {
  return select(s.sequence.initialRow < 0, -1, s.firstSlot + p.slots.i32());
}

/// All items of N come before those of M, which a warm-up skips.
FoundWork DeltaProblem::findSummary(const Int &index) const {
  int64_t ofState = slices(DeltaPass::Main),
          ofMap = slices(DeltaPass::Summarise) - ofState;
  Cut chosen = loadCut();
  Int mapIndex = index - chosen.slots * (heads * ofState), isN = mapIndex < 0;
  Int pair = select(isN, index / ofState, mapIndex / ofMap + heads),
      head = pair % heads;
  Segment s = findSegment(chosen, pair / heads);
  Exprs item = describe(
      *this, s, head, select(isN, index % ofState, ofState + mapIndex % ofMap));
  item[InitialRow] = select(s.number > 0, -1, s.sequence.initialRow);
  s.exists = s.exists & (pair / heads < chosen.slots) & ((s.number > 0) | isN);
  if (!warmUp)
    return {WorkItem(item), s.exists};

  Int skipped = chooseWarmUp(s, head),
      isFirst = s.exists & equal(item[FirstRow], 0);
  b.store(skipped, warmUp[item[Slot]][head], isFirst);
  b.store(b.i32(0), failed[item[Slot]][head], isFirst);
  item[WarmUpStart] = skipped;
  item[FirstToken] = s.first + skipped * tile.chunk;
  item[Length] = s.length - skipped * tile.chunk;
  return {WorkItem(item), s.exists & (isN | equal(skipped, 0))};
}

FoundWork DeltaProblem::findMain(const Int &index) const {
  int64_t count = slices(DeltaPass::Main);
  Int head = index / count % heads;
  Segment s = findSegment(loadCut(), index / (heads * count));
  Exprs item = describe(*this, s, head, index % count);
  Int isWhole = equal(s.slots, 0), isLast = equal(s.number, s.slots);
  // A warmed-up slot holds a state, as the first does, and not a map.
  Int start = 0;
  if (warmUp) {
    item[WarmUpStart] =
        b.load(warmUp[item[Slot]][head], {}, s.exists & ~isLast);
    start = max(lastMarked(warmUp, s, select(s.exists, s.number, 0), head), 0);
  }
  item[InitialRow] = select(isWhole, s.sequence.initialRow, -1);
  item[SavedRow] = select(s.number > 0, s.firstSlot + start,
                          select(isWhole, -1, copyOfInitial(*this, s)));
  item[Maps] = max(s.number - 1 - start, 0);
  item[FinalRow] = select(isLast, s.sequence.finalRow, -1);
  return {WorkItem(item), s.exists, s.isPastEnd};
}

/// A sequence's first slot stands for all of it.
FoundWork DeltaProblem::findRedo(const Int &index) const {
  int64_t count = slices(DeltaPass::Redo);
  Int head = index / count % heads;
  Segment s = findSegment(loadCut(), index / (heads * count));
  Exprs item = describe(*this, s, head, index % count);
  item[Length] = s.sequence.length;
  item[SavedRow] = copyOfInitial(*this, s);
  item[FinalRow] = s.sequence.finalRow;
  Int isFirst = (index / (heads * count) < s.cut.slots) & equal(s.number, 0),
      marks = select(s.exists & isFirst, s.slots, 0);
  return {WorkItem(item), lastMarked(failed, s, marks, head) >= 0};
}

FoundWork DeltaProblem::findItem(DeltaPass pass, const Int &index) const {
  return pass == DeltaPass::Summarise ? findSummary(index)
         : pass == DeltaPass::Main    ? findMain(index)
                                      : findRedo(index);
}

Array DeltaProblem::stateRows(const Array &states, const Int &row,
                              const Int &head, const Int &first,
                              int64_t rows) const {
  Array matrix = states[row][head];
  Array window = matrix.from(0, first);
  return *matrix.extents[0].constant() % tile.valueSlice ? window
                                                         : window.take(0, rows);
}

/// A warp's accumulators are 8x8 blocks. Kept row by row, each access would
/// touch 8 cache lines, so `saved` is kept block by block.
static Array blocksOf(const DeltaProblem &p, const Int &row, const Int &head,
                      const Int &first, int64_t rows) {
  Array window = p.stateRows(p.saved, row, head, first, rows);
  Int groups = p.valueSize % p.tile.valueSlice
                   ? clamp(window.extents[0], 0, rows) / 8
                   : Expr(rows / 8);
  return {window.address,
          {groups, 8, p.keySize / 8, 8},
          {8 * p.keySize, 8, 64, 1},
          window.element};
}

Tile DeltaProblem::loadSaved(const Int &row, const Int &head, const Int &first,
                             int64_t rows) const {
  return b.reshape(b.load(blocksOf(*this, row, head, first, rows),
                          {rows / 8, 8, keySize / 8, 8}),
                   {rows, keySize});
}

void DeltaProblem::storeSaved(const Tile &state, const Int &row,
                              const Int &head, const Int &first) const {
  int64_t rows = state.shape()[0];
  b.store(b.reshape(state, {rows / 8, 8, keySize / 8, 8}),
          blocksOf(*this, row, head, first, rows));
}
