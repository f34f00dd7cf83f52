// Moves the state over a chunk. It stays in f32 accumulators from an item's
// start to its end.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

/// With longer keys, the state does not fit the registers beside its operand.
static constexpr int64_t longestWholeOperand = 160;

std::pair<Tile, Tile> ChunkAlgorithm::multiplyInParts(const Tile &state,
                                                      const ScaledOperand &old,
                                                      const Shared &k,
                                                      const Shared &q) const {
  Tile byKeys, byQueries;
  for (int64_t first = 0; first < p.keySize; first += 64) {
    int64_t count = std::min<int64_t>(64, p.keySize - first);
    Tile part = old.scaled(b.slice(state, 1, first, count)).as(p.element);
    InFlight one =
                 mma.start(part, k.columns(first, count).transposed(), byKeys),
             two = mma.start(part, q.columns(first, count).transposed(),
                             byQueries);
    byKeys = mma.wait(one, /*pending=*/1);
    byQueries = mma.wait(two);
  }
  return {byKeys, byQueries};
}

/// Side by side. Their widths may differ, and `concat` takes only equal ones.
static Tile joined(ScheduleBuilder &b, const Mma &mma,
                   ArrayRef<InFlight> products) {
  if (products.size() == 1)
    return mma.wait(products[0]);
  Tiles pieces;
  for (const InFlight &product : products) {
    Tile part = mma.wait(product);
    for (int64_t first = 0; first < part.shape()[1]; first += 32)
      pieces.push_back(b.slice(part, 1, first, 32));
  }
  return b.concat(pieces, 1);
}

// Reads of shared memory queue behind the team's own wgmma, so each is made
// before the product that precedes its use.
void ChunkAlgorithm::updateState(const Chunk &chunk, State &state) const {
  const ChunkMemory &memory = chunk.memory;
  // Once a chunk is solved, the steps before this one are done with it.
  ConsumerStage solution = memory.solutions.wait(chunk.position),
                keys = memory.keys.knownFull(chunk.position);
  Factors factors{memory.gates.knownFull(chunk.position)[memory.factors]};

  // What each token has to write: its value, less what the state recalls.
  Expr logDecay = factors.totalLog();
  ScaledOperand old(b, state.matrix, p.element);
  Expr ofOld = state.unscaled(old.unscaled(b.f32(1)));
  ConsumerStage values = memory.values.wait(chunk.position);
  Tile recalled, fromState;
  bool isLong = hasOutput() && p.keySize > longestWholeOperand;
  if (isLong)
    std::tie(recalled, fromState) =
        multiplyInParts(state.matrix, old, keys[memory.k], keys[memory.q]);
  Tile wanted = values[memory.v].columns(state.skip, rows).transposed().read();
  // With two teams or with long keys, these factors do not fit beside the
  // product: from CUDA 13.3 on, ptxas would serialise every wgmma.
  bool isTight = hasOutput() && (p.tile.valueSlice > rows || p.keySize > 128);
  Tile recall = isTight ? Tile() : factors.across(Recall);
  if (!isLong)
    recalled = mma.wait(mma.start(old.operand, keys[memory.k].transposed()));
  if (isTight)
    recall = factors.across(Recall);
  values.release();
  wanted = valuesOf(chunk.item, wanted);
  ScaledOperand error(b, fma(recalled * ofOld, recall, wanted), p.element);

  // S Q' starts only after S K' has finished: a third accumulator beside the
  // state would spill.
  Tile query = hasOutput() ? factors.across(Query) : Tile();
  auto weigh = [&] { fromState = fromState * error.scaled(ofOld) * query; };
  if (isLong)
    weigh();
  else if (hasOutput())
    fromState = mma.wait(mma.start(old.operand, keys[memory.q].transposed()));

  // U', the values that the tokens do write.
  Tile write = isLong ? Tile() : factors.across(Write);
  InFlight solving = mma.start(error.operand, solution[memory.t].transposed());
  Tile decayed = state.matrix * state.unscaled(error.scaled(exp2(logDecay)));
  std::optional<ProducerStage> out;
  if (hasOutput() && !isLong)
    weigh();
  if (hasOutput())
    out = memory.outputs.acquire(chunk.position);
  Tile update = mma.wait(solving);
  if (isLong)
    write = factors.across(Write);

  // O' and the next S.
  InFlight output;
  if (out)
    output = mma.start(update.as(p.element), solution[memory.p].transposed(),
                       fromState);
  // ptxas wants each product to fit a thread's first 128 registers.
  Tile written = (update * write).as(p.element);
  SmallVector<InFlight, 2> next;
  int64_t step = p.keySize > longestWholeOperand ? 128 : p.keySize;
  for (int64_t first = 0; first < p.keySize; first += step) {
    int64_t count = std::min(step, p.keySize - first);
    next.push_back(mma.start(written, keys[memory.k].columns(first, count),
                             b.slice(decayed, 1, first, count)));
  }
  if (out) {
    (*out)[memory.o]
        .columns(state.skip, rows)
        .transposed()
        .write(error.unscaled(mma.wait(output, /*pending=*/std::ssize(next))));
    out->commit();
  }
  Int beginsWarmUp = pass == DeltaPass::Main && p.warmUp
                         ? equal(chunk.index + 1, chunk.item[WarmUpStart])
                         : Expr(false);
  state.matrix = joined(b, mma, next);
  state.unscale = error.unscaled(b.f32(1));
  solution.release();
  keys.release();
  if (hasOutput())
    storeCheckpoint(chunk.item, chunk.index, state);
  else
    state.logDecay = state.logDecay + logDecay;
  b.when(beginsWarmUp, [&] { checkAllowance(chunk.item, state); });
}

void ChunkAlgorithm::storeOutput(const Chunk &chunk) const {
  ConsumerStage stage = chunk.memory.outputs.wait(chunk.position);
  outputCopy.store(stage[chunk.memory.o],
                   originOfOutput(chunk.item, chunk.index));
  stage.release();
}
