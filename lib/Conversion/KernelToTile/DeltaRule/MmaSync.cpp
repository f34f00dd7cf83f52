// The delta rule on any target: a block takes one item, and all its warps do
// each step in turn.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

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
    Item item = [&](Field field) { return fields[field]; };
    b.when(fields.back(), [&] {
      auto fetch = [&](Slot &slot) {
        algorithm.loadKeys(item, slot.index, buffers(slot.index), slot);
        algorithm.loadValues(item, slot.index, buffers(slot.index), slot);
      };
      // Each chunk's gates are loaded during the chunk before.
      Exprs carried = algorithm.loadState(item, 0);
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
