// The delta rule on any target: a block takes one item, and all its warps do
// each step in turn.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

/// The maps are done with before the chunks are loaded, so the two share
/// memory.
static void applyMaps(const DeltaProblem &p, const ChunkAlgorithm &algorithm,
                      const WorkItem &item, State &state) {
  ScheduleBuilder &b = p.b;
  int64_t size = p.keySize,
          stages = std::clamp<int64_t>(2 * p.tile.stages * p.tile.chunk / size,
                                       1, p.tile.stages);
  Ring change(b, stages, {size, size}, p.element);
  Pipeline maps(b, stages, change);
  auto fetch = [&](const Int &map, ProducerStage &stage) {
    algorithm.loadMap(item, map, stage[change], stage);
  };
  b.when(item[Maps] > 0, [&] {
    Prefetcher(b, maps, item[Maps], fetch)
        .forEach([&](const Int &map, const ConsumerStage &stage) {
          algorithm.applyMap(item, map, stage[change], state);
        });
  });
}

/// `m.keys` brings in the values too.
static void applyChunks(const DeltaProblem &p, const ChunkAlgorithm &algorithm,
                        const WorkItem &item, const ChunkMemory &m,
                        State &state) {
  ScheduleBuilder &b = p.b;
  int64_t warps = p.tile.valueSlice / 16;
  auto fetch = [&](const Int &index, ProducerStage &stage) {
    algorithm.loadKeys({item, index, m}, stage);
    algorithm.loadValues({item, index, m}, stage);
  };
  // Each chunk's gates are loaded during the chunk before.
  Gates first = algorithm.loadGates(item, 0, warps);
  Var<Tile> g(b, first.g), beta(b, first.beta);
  Prefetcher inputs(b, m.keys, algorithm.chunkCount(item), fetch);
  inputs.forEach([&](const Int &index, const ConsumerStage &stage) {
    ChunkMemory held{Ring(stage[m.q]),
                     Ring(stage[m.k]),
                     Ring(stage[m.v]),
                     m.factors,
                     m.t,
                     m.p,
                     {}};
    Chunk chunk{item, index, held};
    Gates next = algorithm.loadGates(item, index + 1, warps);
    algorithm.writeFactors(chunk, {g, beta}, warps);
    algorithm.solve(chunk);
    if (algorithm.hasOutput())
      held.o = Ring(b.alloc({p.tile.chunk, p.tile.valueSlice}, p.element));
    algorithm.updateState(chunk, state);
    if (algorithm.hasOutput())
      algorithm.storeOutput(chunk);
    g = next.g;
    beta = next.beta;
  });
}

void kernel::launchMmaSync(const DeltaProblem &p, DeltaPass pass) {
  ScheduleBuilder &b = p.b;
  int64_t chunk = p.tile.chunk, warps = p.tile.valueSlice / 16;
  ChunkAlgorithm algorithm(p, pass, /*async=*/false, warps);
  bool full = algorithm.hasOutput();

  b.launch({p.name(pass), p.itemCount(pass), warps}, [&] {
    auto ring = [&](int64_t columns) {
      return Ring(b, p.tile.stages, {chunk, columns}, p.element);
    };
    auto square = [&] { return Ring(b.alloc({chunk, chunk}, p.element)); };
    ChunkMemory m{.q = full ? ring(p.keySize) : Ring(),
                  .k = ring(p.keySize),
                  .v = ring(p.tile.valueSlice),
                  .factors = Ring(b.alloc({ChunkAlgorithm::factorRows, chunk},
                                          b.getF32Type())),
                  .t = square(),
                  .p = full ? square() : Ring(),
                  .o = {}};
    m.keys = {b, p.tile.stages, {m.q, m.k, m.v}};

    b.waitForGridDependency();
    FoundWork found = p.findItem(pass, b.blockId());
    // An item that does not exist must load no state.
    for (Field field : {InitialRow, SavedRow, Maps})
      found.item.set(field, select(found.exists, found.item[field], -1));
    State state = algorithm.loadState(found.item, 0);
    if (algorithm.hasMaps())
      applyMaps(p, algorithm, found.item, state);
    b.when(found.exists, [&] {
      applyChunks(p, algorithm, found.item, m, state);
      algorithm.storeState(found.item, state);
    });
  });
}
