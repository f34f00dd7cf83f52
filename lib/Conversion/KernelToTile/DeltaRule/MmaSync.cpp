// The delta rule on any target: a block takes one item, and all its warps do
// each step in turn.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

/// An item's state at its first token. The maps are done with before the chunks
/// are loaded, so the two share memory.
static Exprs startingState(const DeltaProblem &p,
                           const ChunkAlgorithm &algorithm, const Item &item) {
  ScheduleBuilder &b = p.b;
  Exprs state = algorithm.loadState(item, 0);
  if (!algorithm.hasMaps())
    return state;
  int64_t size = p.keySize,
          stages = std::clamp<int64_t>(2 * p.tile.stages * p.tile.chunk / size,
                                       1, p.tile.stages);
  Shared change = b.alloc({stages, size, size}, p.element);
  Pipe maps = b.pipe(stages, change);
  auto fetch = [&](Slot &slot) {
    algorithm.loadMap(item, slot.index, change[slot.index], slot);
  };
  auto apply = [&](const Expr &index, const Exprs &old) -> Exprs {
    return {algorithm.applyMap(item, 0, index, old[0], change[index])};
  };
  state[0] = b.update(item(Maps) > 0, {state[0]}, [&] {
    return pipelinedLoop(b, maps, item(Maps), {state[0]}, fetch, apply);
  })[0];
  return state;
}

void kernel::launchMmaSync(const DeltaProblem &p, DeltaPass pass) {
  ScheduleBuilder &b = p.b;
  int64_t chunk = p.tile.chunk, warps = p.tile.valueSlice / 16;
  ChunkAlgorithm algorithm(p, pass, /*async=*/false, warps);
  bool full = algorithm.hasOutput();

  b.launch({p.name(full ? "rule" : "summary"), p.itemCount(pass), warps}, [&] {
    auto stagesOf = [&](int64_t columns) {
      return b.alloc({p.tile.stages, chunk, columns}, p.element);
    };
    auto square = [&] { return b.alloc({chunk, chunk}, p.element); };
    Shared q = full ? stagesOf(p.keySize) : Shared(), k = stagesOf(p.keySize),
           v = stagesOf(p.tile.valueSlice);
    Shared factors =
               b.alloc({ChunkAlgorithm::factorRows, chunk}, b.getF32Type()),
           t = square(), scores = full ? square() : Shared();
    Pipe inputs = b.pipe(p.tile.stages, {q, k, v});
    auto buffers = [&](const Expr &slot) {
      return ChunkBuffers{
          full ? q[slot] : q, k[slot], v[slot], factors, t, scores, {}};
    };

    b.awaitPriorGrid();
    Exprs fields = p.findItem(pass, b.blockId());
    // An item that does not exist must load no state.
    for (Field field : {InitialRow, SavedRow, Maps})
      fields[field] = select(fields.back(), fields[field], -1);
    Item item = [&](Field field) { return fields[field]; };
    Exprs carried = startingState(p, algorithm, item);
    b.when(fields.back(), [&] {
      auto fetch = [&](Slot &slot) {
        algorithm.loadKeys(item, slot.index, buffers(slot.index), slot);
        algorithm.loadValues(item, slot.index, buffers(slot.index), slot);
      };
      // Each chunk's gates are loaded during the chunk before.
      carried.append(algorithm.loadGates(item, 0, warps));
      carried = pipelinedLoop(
          b, inputs, algorithm.chunkCount(item), carried, fetch,
          [&](const Expr &index, const Exprs &old) {
            ChunkBuffers in = buffers(index);
            Exprs gates = algorithm.loadGates(item, index + 1, warps);
            algorithm.writeFactors(item, index, {old[2], old[3]}, in, warps,
                                   [] {});
            algorithm.solve(in, [] {});
            if (full)
              in.o = b.alloc({chunk, p.tile.valueSlice}, p.element);
            Exprs next = algorithm.advance(item, 0, index, {old[0], old[1]}, in,
                                           [](Step) {});
            if (full)
              algorithm.storeOutput(item, index, in.o);
            next.append(gates);
            return next;
          });
      algorithm.storeState(item, 0, carried);
    });
  });
}
