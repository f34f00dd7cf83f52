// Cuts the work into items without the host knowing any sequence's length.
//
// Every segment but a sequence's last is `segmentLength` long, so at most one
// starts in each stretch of that many tokens. The stretch's number is its
// *slot* in the workspace, and no list of segments has to be built.

#include "Decode.h"
#include "DeltaRule.h"

#include "kernel-mlir/Schedule/Elementwise.h"

using namespace mlir;
using namespace mlir::kernel;

DeltaProblem::DeltaProblem(const DeltaBatch &batch, const DeltaTile &tile)
    : DeltaBatch(batch), tile(tile), shortLength(-1), segmentLength(64),
      splitAbove(INT32_MAX), slots(0), mostWarmUp(0) {
  // While every item has a block of its own, a short one holds nothing up.
  if (tile.shortLength && op.getCuSeqlens()) {
    Int isCrowded =
        (sequences > 1) & (itemCount(DeltaPass::Main) > b.smCount());
    shortLength = select(op.getBatchInvariant() ? Int(true) : isCrowded,
                         tile.shortLength, -1);
    if (usesWgmma(op, b.gpu))
      order =
          b.workspace(select(isMixed(), b.i64(sequences), 0), b.getI32Type());
  }
  auto byHead = [&](Value operand) {
    return withAlignedRows(b, b.array(operand)).swapped(0, 1);
  };
  q = byHead(op.getQ());
  k = byHead(op.getK());
  v = byHead(op.getV());
  out = b.array(op.getOutput()).swapped(0, 1);
  if (tile.segment == 0)
    return;

  if (tile.segment)
    splitAbove = segmentLength = *tile.segment * tile.chunk;
  else
    chooseSegments();
  slots = select(tokens > splitAbove, (max(tokens, 1) - 1) / segmentLength,
                 b.i64(0));
  saved = b.workspace(
      {slots * (op.getInitialState() ? 2 : 1), heads, valueSize, keySize},
      b.getF32Type());
  change = b.workspace({slots * heads, keySize, keySize}, element);
  decay = b.workspace({slots, heads}, b.getF32Type());
  diagonal = b.workspace({slots, heads, keySize}, b.getF32Type());
  if (usesWgmma(op, b.gpu) && op.getG() && tile.warmUp != 0)
    planWarmUp();
}

/// The proof's launch is worth its time only where segments are long.
void DeltaProblem::planWarmUp() {
  Int chunks = b.i64(segmentLength / tile.chunk);
  mostWarmUp =
      tile.warmUp ? min(chunks - 1, *tile.warmUp)
                  : select(chunks >= 12, min(chunks * 3 / 4, longestWarmUp), 0);
  warmUp = b.workspace({slots, heads}, b.getI32Type());
  failed = b.workspace({slots, heads}, b.getI32Type());
  allowance = b.workspace({slots, heads, valueSize}, b.getF32Type());
}

/// With room on the card for `places` segments at once, one sequence in that
/// many takes two waves to summarise and one to run. In `(places + 3) / 2` it
/// takes one wave each and less chaining, which wins unless segments are long.
/// A sequence is split only if it would outlast those waves and their start-up.
void DeltaProblem::chooseSegments() {
  Int places = max(b.smCount() / (heads * slices(DeltaPass::Main)), 1);
  Int fillsCard = (places >= 8) & (tokens >= places * (16 * 64));
  Int count = min(select(fillsCard, places, min((places + 3) / 2, places)), 32);
  segmentLength = max(ceilDiv(tokens, count * 64), 4) * 64;
  splitAbove =
      min(segmentLength * select(fillsCard, b.i64(3), 2) + 256, INT32_MAX);
}

int64_t DeltaProblem::slices(DeltaPass pass) const {
  return llvm::divideCeil(valueSize, tile.valueSlice) +
         (pass == DeltaPass::Summarise
              ? llvm::divideCeil(keySize, tile.valueSlice)
              : 0);
}

Int DeltaProblem::itemCount(DeltaPass pass) const {
  if (pass == DeltaPass::Main)
    return (slots + sequences) * (heads * slices(pass));
  if (pass == DeltaPass::Redo)
    return slots * (heads * slices(pass));
  // Only a first segment can have slot 0, so no item is spent on its M.
  return ((slots - 1) * slices(pass) + slices(DeltaPass::Main)) * heads;
}

std::string DeltaProblem::name(DeltaPass pass) const {
  StringRef what = std::array{"summary", "rule", "redo"}[int(pass)];
  return llvm::formatv("delta_{0}_{1}_h{2}_k{3}_v{4}_{5}x{6}", what,
                       shortName(element), heads, keySize, valueSize,
                       tile.chunk, tile.valueSlice);
}

Expr DeltaProblem::slotsOf(const Expr &length) const {
  return saved ? select(length > splitAbove.i32(),
                        (length - 1) / segmentLength.i32(), 0)
               : Expr(0);
}

Segment DeltaProblem::findSegment(const Int &number) const {
  Int inSlot = saved ? number < slots.i32() : Expr(false),
      size = segmentLength.i32();
  Segment s;
  s.isPastEnd = false;
  Var<Int> owner(b, 0);
  if (op.getCuSeqlens()) {
    owner = number - slots.i32();
    // A slot belongs to the sequence that holds its stretch's last token.
    b.when(inSlot, [&] { owner = sequenceOf((number + 1) * size - 1); });
    if (order) {
      b.when(~inSlot & isMixed(), [&] { owner = b.load(order[owner]); });
      s.isPastEnd = owner < 0;
      owner = max(owner, 0);
    }
  }
  s.sequence = findSequence(owner);
  Int begin = s.sequence.first, length = s.sequence.length;

  s.slots = saved ? select(s.sequence.isReal, slotsOf(length), 0) : Expr(0);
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
  item[TokensBefore] = s.number * p.segmentLength.i32();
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

/// All items of N come before those of M, which a warm-up skips. So blocks that
/// take turns get equal shares either way.
FoundWork DeltaProblem::findSummary(const Int &index) const {
  int64_t ofState = slices(DeltaPass::Main),
          ofMap = slices(DeltaPass::Summarise) - ofState;
  Int mapIndex = index - slots.i32() * (heads * ofState), isN = mapIndex < 0;
  Int pair = select(isN, index / ofState, mapIndex / ofMap + heads),
      head = pair % heads;
  Segment s = findSegment(pair / heads);
  Exprs item = describe(
      *this, s, head, select(isN, index % ofState, ofState + mapIndex % ofMap));
  item[InitialRow] = select(s.number > 0, -1, s.sequence.initialRow);
  s.exists = s.exists & ((s.number > 0) | isN);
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
  Segment s = findSegment(index / (heads * count));
  Exprs item = describe(*this, s, head, index % count);
  Int isWhole = equal(s.slots, 0), isLast = equal(s.number, s.slots);
  // A warmed-up slot holds a state, as the first does, and not a map.
  Int start = 0;
  if (warmUp) {
    item[WarmUpStart] =
        b.load(warmUp[item[Slot]][head], {}, s.exists & ~isLast);
    start = max(
        lastMarked(warmUp, s.firstSlot, select(s.exists, s.number, 0), head),
        0);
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
  Segment s = findSegment(index / (heads * count));
  Exprs item = describe(*this, s, head, index % count);
  item[Length] = s.sequence.length;
  item[SavedRow] = copyOfInitial(*this, s);
  item[FinalRow] = s.sequence.finalRow;
  Int marks = select(s.exists & equal(s.number, 0), s.slots, 0);
  return {WorkItem(item), lastMarked(failed, s.firstSlot, marks, head) >= 0};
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

void kernel::launchChunked(const DeltaProblem &p) {
  ScheduleBuilder &b = p.b;
  b.require(p.itemCount(DeltaPass::Main) <= 1 << 30,
            "{0} sequences are too many", p.sequences);
  // A call with no workspace at all spares its caller an allocation.
  Int isCounted = (p.slots > 0) | (p.itemCount(DeltaPass::Main) > b.smCount()) |
                  p.isMixed();
  Array counter =
      usesWgmma(p.op, b.gpu)
          ? b.workspace(select(isCounted, b.i64(1), 0), b.getI32Type())[0]
          : Array();
  auto launch = [&](DeltaPass pass) {
    counter ? launchWgmma(p, pass, counter) : launchMmaSync(p, pass);
  };
  b.when(p.sequences > 0, [&] {
    if (p.order)
      b.when(p.isMixed(), [&] { launchOrder(p, counter); });
    b.when(p.slots > 0, [&] { launch(DeltaPass::Summarise); });
    launch(DeltaPass::Main);
    b.when(p.isMixed(), [&] {
      auto open = DeltaTileAttr::get(b.getContext(), {}, {}, {}, {});
      launchDecode(p, completeDecodeTile(open, p, /*spread=*/false),
                   p.tile.shortLength);
    });
    if (p.warmUp)
      b.when((p.slots > 0) & (p.mostWarmUp > 0),
             [&] { launch(DeltaPass::Redo); });
  });
}
