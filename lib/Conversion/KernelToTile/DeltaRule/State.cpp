// The state, which stays in f32 accumulators from an item's start to its end.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

/// When summarising, the row of M that is `row` of an item; negative within N.
static Expr rowOfTransition(const DeltaProblem &p, const Expr &row) {
  return row - p.slices(DeltaPass::Main) * p.tile.valueSlice;
}

void ChunkAlgorithm::prefetchState(const Item &item) const {
  Array states = b.array(p.op.getInitialState());
  if (!states || !hasOutput() || p.valueSize % p.tile.valueSlice)
    return;
  b.when(item(InitialRow) >= 0, [&] {
    Array window = p.stateRows(states, item(InitialRow), item(Head),
                               item(FirstRow), p.tile.valueSlice);
    window = window.isContiguous(0) ? window.transposed() : window;
    int64_t perLine = 128 / window.bytes();
    Expr lane = b.iota({tile::warpSize}, 0),
         lines = ceilDiv(window.extents[1], perLine);
    b.loop(0, window.extents[0] * lines, tile::warpSize, {},
           [&](const Expr &first, const Exprs &) {
             b.prefetch(window.from(0, (lane + first) / lines)
                            .from(1, (lane + first) % lines * perLine)
                            .address);
             return Exprs();
           });
  });
}

Exprs ChunkAlgorithm::loadState(const Item &item, const Expr &skip) const {
  tile::Coordinate shape{rows, p.keySize};
  Expr first = item(FirstRow) + skip, state = b.full(shape, 0);
  if (!hasOutput())
    state = select(
        equal(b.iota(shape, 0) + rowOfTransition(p, first), b.iota(shape, 1)),
        1.0, 0.0);
  state = products.asSum(state);
  auto loadFrom = [&](const Array &states, Field row) {
    if (states && hasOutput())
      state = b.update(item(row) >= 0, {state}, [&]() -> Exprs {
        return {b.load(p.stateRows(states, item(row), item(Head), first, rows),
                       shape)
                    .f32()};
      })[0];
  };
  loadFrom(b.array(p.op.getInitialState()), InitialRow);
  loadFrom(p.saved, SavedRow);
  return {state, b.f32(0)};
}

Exprs ChunkAlgorithm::advance(const Item &item, const Expr &skip,
                              const Expr &index, const Exprs &before,
                              const ChunkBuffers &in,
                              function_ref<void(Step)> reach) const {
  // What the state already says about each key and query.
  Narrowed old(b, before[0], p.element);
  Exprs recalled{products.start(old.operand, in.k.transposed())};
  if (hasOutput())
    recalled.push_back(products.start(old.operand, in.q.transposed()));
  Expr logDecay = rowOf(in, Whole).columns(0, 1).readScalar();

  reach(Step::NeedValues);
  recalled = products.finish(recalled);

  // What each token has to write.
  Expr wanted = in.v.columns(skip, rows).transposed().read().f32();
  Narrowed error(b, fma(old.unscaled(recalled[0]), factor(in, Recall), wanted),
                 p.element);
  reach(Step::NeedSolution);
  Expr update = products.start(error.operand, in.t.transposed());
  reach(Step::DoneWithValues);
  Expr output =
      hasOutput() ? error.scaled(old.unscaled(recalled[1])) * factor(in, Query)
                  : Expr();
  // ptxas serialises the first products if this runs beside them instead.
  Expr state = before[0] * error.scaled(exp2(logDecay));
  update = products.finish(update)[0];

  Exprs sums{
      products.start((update * factor(in, Write)).as(p.element), in.k, state)};
  if (hasOutput())
    sums.push_back(
        products.start(update.as(p.element), in.p.transposed(), output));
  sums = products.finish(sums);
  reach(Step::DoneWithAll);
  state = error.unscaled(sums[0]);
  if (!hasOutput())
    return {state, before[1] + logDecay};

  Shared staged = b.alloc({chunk, rows}, p.element);
  staged.transposed().write(error.unscaled(sums[1]));
  Expr done = index * chunk;
  outputs.store(staged,
                {item(Head), item(FirstToken) + done, item(FirstRow) + skip,
                 min(item(Length) - done, chunk)});
  storeCheckpoint(item, skip, index, state);
  return {state, before[1]};
}

void ChunkAlgorithm::storeCheckpoint(const Item &item, const Expr &skip,
                                     const Expr &index,
                                     const Expr &state) const {
  Array checkpoints = b.array(p.op.getCheckpoints());
  if (!checkpoints)
    return;
  Expr done = (index + 1) * chunk, seen = (item(TokensBefore) + done).i64(),
       every = p.op.getCheckpointEvery();
  Expr row = item(CheckpointRow) + seen / every - 1;
  b.when((done <= item(Length)) & equal(seen % every, 0) &
             (item(CheckpointRow) >= 0) & (row < checkpoints.extents[0]),
         [&] {
           b.store(state, p.stateRows(checkpoints, row, item(Head),
                                      item(FirstRow) + skip, rows));
         });
}

void ChunkAlgorithm::storeState(const Item &item, const Expr &skip,
                                const Exprs &state) const {
  Expr first = item(FirstRow) + skip, head = item(Head);
  if (hasOutput()) {
    if (Array states = b.array(p.op.getFinalState()))
      b.when(item(FinalRow) >= 0, [&] {
        b.store(state[0],
                p.stateRows(states, item(FinalRow), head, first, rows));
      });
    return;
  }

  Expr slot = item(SavedRow), row = rowOfTransition(p, first);
  b.when(row < 0, [&] {
    b.store(state[0], p.stateRows(p.saved, slot, head, first, rows));
  });
  // Only M's change from the identity is rounded, as in any one chunk.
  b.when(row >= 0, [&] {
    Shape shape = state[0].shape();
    Expr identity =
        select(equal(b.iota(shape, 0) + row, b.iota(shape, 1)), 1.0, 0.0);
    b.store(state[0] * exp2(min(-state[1], 100.0)) - identity,
            p.change[slot * p.heads + head].from(0, row));
    b.store(exp2(state[1]), p.decay[slot][head], equal(row, 0));
  });
}
