#include "Item.h"
#include "StateRows.h"

using namespace mlir;
using namespace mlir::kernel;

ItemAlgorithm::ItemAlgorithm(const DeltaProblem &p, DeltaPass pass, bool async,
                             int64_t warps, int64_t width)
    : p(p), b(p.b), pass(pass), chunkSize(p.tile.chunk), warps(warps),
      rows(16 * warps), width(width), mma(b, async, warps),
      queryCopy(b, p.q, chunkSize, width, {.ragged = true}),
      keyCopy(b, p.k, chunkSize, width, {.ragged = true}),
      valueCopy(b, p.v, chunkSize, p.tile.valueSlice, {.ragged = true}),
      outputCopy(b, p.out, chunkSize, p.tile.valueSlice, {.ragged = true}),
      mapRows(async ? 64 : p.keySize) {
  if (hasMaps())
    changeCopy = TileCopy(b, p.change, mapRows, p.keySize);
}

/// Rows past the sequence's end are a neighbour's, so they are never read.
TileOrigin ItemAlgorithm::originOf(const WorkItem &item, const Int &index,
                                   const Array &array) const {
  Int done = index * chunkSize;
  return {item[Head] / (p.heads / array.extents[0]), item[FirstToken] + done, 0,
          clamp(item[Length] - done, 0, chunkSize) * item[Readable]};
}

/// Rows of M have no values. Zeros would be slower to load than some to ignore.
TileOrigin ItemAlgorithm::originOfValues(const WorkItem &item,
                                         const Int &index) const {
  TileOrigin origin = originOf(item, index, p.v);
  origin.column = select(item[FirstRow] < p.valueSize, item[FirstRow], 0);
  return origin;
}

Tile ItemAlgorithm::valuesOf(const WorkItem &item, const Tile &stored) const {
  Tile values = widened(stored);
  return hasOutput() ? values
                     : Tile(select(item[FirstRow] < p.valueSize, values, 0.0));
}

TileOrigin ItemAlgorithm::originOfOutput(const WorkItem &item,
                                         const Int &index) const {
  Int done = index * chunkSize;
  return {item[Head], item[FirstToken] + done, item[FirstRow],
          min(item[Length] - done, chunkSize)};
}

/// When summarising, the row of M that is `row` of an item; negative within N.
static Int rowOfTransition(const DeltaProblem &p, const Int &row) {
  return row - p.slices(DeltaPass::Main) * p.tile.valueSlice;
}

void ItemAlgorithm::prefetchState(const WorkItem &item) const {
  Array states = b.array(p.op.getInitialState());
  if (!states || p.valueSize % p.tile.valueSlice)
    return;
  b.when(item[InitialRow] >= 0, [&] {
    Array window = p.stateRows(states, item[InitialRow], item[Head],
                               item[FirstRow], p.tile.valueSlice);
    window = window.isContiguous(0) ? window.transposed() : window;
    int64_t perLine = 128 / window.bytes();
    Tile lane = b.iota({tile::warpSize}, 0);
    Int lines = ceilDiv(window.extents[1], perLine);
    b.loop(0, window.extents[0] * lines, tile::warpSize, [&](const Int &first) {
      b.prefetch(window.from(0, (lane + first) / lines)
                     .from(1, (lane + first) % lines * perLine)
                     .address);
    });
  });
}

State ItemAlgorithm::loadState(const WorkItem &item, const Int &skip) const {
  tile::Coordinate shape{rows, width};
  Int first = item[FirstRow] + skip;
  Tile start = b.full(shape, 0);
  if (!hasOutput())
    start = select(
        equal(b.iota(shape, 0) + rowOfTransition(p, first), b.iota(shape, 1)),
        1.0, 0.0);
  Var<Tile> matrix(b, mma.inAccumulatorLayout(start));
  if (Array states = b.array(p.op.getInitialState()))
    b.when(item[InitialRow] >= 0, [&] {
      Array given =
          p.stateRows(states, item[InitialRow], item[Head], first, rows);
      matrix = mma.inAccumulatorLayout(b.load(given, shape).f32());
      if (!hasOutput())
        p.storeSaved(matrix, item[Slot] + p.slots, item[Head], first);
      if (!hasOutput() && p.warmUp)
        matrix = select(item[WarmUpStart] > 0, 0.0, matrix);
    });
  if (hasOutput() && p.saved)
    b.when(item[SavedRow] >= 0, [&] {
      matrix = p.loadSaved(item[SavedRow], item[Head], first, rows);
    });
  Expr one = b.f32(1);
  if (p.element.isF16())
    one = b.withLayout(
        one.broadcast({rows, 1}),
        tile::fitLayout(tile::accumulatorLayout(b.getContext(), shape, warps),
                        {rows, 1}));
  return {skip, {b, matrix}, {b, b.f32(0)}, {b, one}};
}

void ItemAlgorithm::storeCheckpoint(const WorkItem &item, const Int &index,
                                    const State &state) const {
  if (!p.op.getCheckpointPool())
    return;
  Int done = (index + 1) * chunkSize;
  p.checkpoint(select(done <= item[Length], item[FirstCheckpoint], -1),
               item[TokensBefore] + done, [&](const Int &row) {
                 b.store(state.value(),
                         p.stateRows(b.array(p.op.getCheckpointPool()), row,
                                     item[Head], item[FirstRow] + state.skip,
                                     rows));
               });
}

void ItemAlgorithm::storeState(const WorkItem &item, const State &state) const {
  Int first = item[FirstRow] + state.skip, head = item[Head];
  if (hasOutput()) {
    if (Array states = b.array(p.op.getFinalState()))
      b.when(item[FinalRow] >= 0, [&] {
        b.store(state.value(),
                p.stateRows(states, item[FinalRow], head, first, rows));
      });
    return;
  }

  Int slot = item[Slot], row = rowOfTransition(p, first);
  b.when(row < 0, [&] { p.storeSaved(state.value(), slot, head, first); });
  if (p.warmUp)
    b.when(item[WarmUpStart] > 0, [&] { storeAllowance(item, state); });
  b.when(row >= 0, [&] {
    Shape shape = state.matrix.shape();
    Tile onDiagonal = equal(b.iota(shape, 0) + row, b.iota(shape, 1));
    b.store(b.reduceSum(select(onDiagonal, state.value(), 0.0), 1),
            p.diagonal[slot][head].from(0, row).expanded(1));
    b.store(select(onDiagonal, 0.0,
                   state.value() * exp2(min(-state.logDecay, 100.0))),
            p.change[slot * p.heads + head].from(0, row));
    b.store(exp2(state.logDecay), p.decay[slot][head], equal(row, 0));
  });
}
