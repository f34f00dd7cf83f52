// The two schedules for a gate for each key column. A block takes one item.

#include "Columns.h"

using namespace mlir;
using namespace mlir::kernel;

/// On any target: all the warps do each step in turn.
static void runInTurn(const DeltaProblem &p, const ColumnAlgorithm &algorithm) {
  ScheduleBuilder &b = p.b;
  int64_t stages = b.gpu.hasAsyncCopy() ? 2 : 1;
  ColumnMemory m;
  algorithm.allocateInputs(m, stages, stages);
  Pipeline inputs(b, stages, {m.q, m.k, m.g, m.v});

  b.waitForGridDependency();
  WorkItem item = p.findItem(DeltaPass::Main, b.blockId()).item;
  auto fetch = [&](const Int &index, ProducerStage &stage) {
    algorithm.loadKeys({item, index, m}, stage);
    algorithm.loadValues({item, index, m}, stage);
  };
  // Each chunk's beta is loaded during the chunk before.
  Var<Tile> state(b, algorithm.loadState(item)),
      beta(b, algorithm.loadBeta(item, 0, columnWarps));
  GateFunction gate = algorithm.gateOf(item);
  Prefetcher(b, inputs, algorithm.chunkCount(item), fetch)
      .forEach([&](const Int &index, const ConsumerStage &stage) {
        ColumnMemory held{Ring(stage[m.q]), Ring(stage[m.k]), Ring(stage[m.g]),
                          Ring(stage[m.v])};
        algorithm.allocateResults(held);
        ColumnChunk chunk{item, index, held};
        Tile next = algorithm.loadBeta(item, index + 1, columnWarps);
        algorithm.writeFactors(chunk, beta, columnWarps);
        algorithm.decay(chunk, gate);
        algorithm.solve(chunk, columnWarps);
        algorithm.updateState(chunk, state);
        algorithm.storeOutput(chunk);
        beta = next;
      });
  algorithm.storeState(item, state);
}

/// On sm_90a, so that only the state's products stand between two chunks:
///
///   move --keys--> decay --operands--> solve --solutions--> update --> move
///     \      \--> norms --/                                   /
///      \-----------------------values------------------------/
///
/// Two teams take turns at each of `decay` and `norms`.
static void runInRoles(const DeltaProblem &p,
                       const ColumnAlgorithm &algorithm) {
  ScheduleBuilder &b = p.b;
  // Values are loaded with their keys, and needed that many stages later.
  constexpr int64_t teams = 2, stages = 4, valueStages = 2 * stages;
  ColumnMemory m;
  algorithm.allocateInputs(m, stages, valueStages);
  algorithm.allocateResults(m, stages);
  m.keys = {b, stages, {m.q, m.k, m.g}};
  m.values = {b, valueStages, m.v};
  m.norms = {b, stages, m.factors};
  m.operands = {b, stages, {m.fromStart, m.toEnd, m.total, m.pairs, m.rounded}};
  m.solutions = {b, stages, m.t};
  m.outputs = {b, stages, m.o};

  b.waitForGridDependency();
  WorkItem item = p.findItem(DeltaPass::Main, b.blockId()).item;
  auto forEachChunk = [&](Turn turn,
                          function_ref<void(const ColumnChunk &)> body) {
    Cursor(b, {&m.keys, &m.values}, turn)
        .lookAhead(algorithm.chunkCount(item),
                   [&](const Int &index, const Position &at) {
                     body({item, index, m, at});
                   });
  };
  b.role("update", {.warpgroups = 1, .registers = 184}, [&](const Int &) {
    Var<Tile> state(b, algorithm.loadState(item));
    forEachChunk({}, [&](const ColumnChunk &chunk) {
      algorithm.updateState(chunk, state);
    });
    algorithm.storeState(item, state);
  });
  b.role("decay", {.warpgroups = teams, .registers = 136},
         [&](const Int &team) {
           GateFunction gate = algorithm.gateOf(item);
           forEachChunk({team, teams}, [&](const ColumnChunk &chunk) {
             algorithm.decay(chunk, gate);
           });
         });
  b.role("norms", {.warps = teams, .registers = 56}, [&](const Int &team) {
    Var<Tile> beta(b, algorithm.loadBeta(item, team, 1));
    forEachChunk({team, teams}, [&](const ColumnChunk &chunk) {
      Tile next = algorithm.loadBeta(item, chunk.index + teams, 1);
      algorithm.writeFactors(chunk, beta, 1);
      beta = next;
    });
  });
  b.role("solve", {.warps = 1, .registers = 56}, [&](const Int &) {
    forEachChunk({},
                 [&](const ColumnChunk &chunk) { algorithm.solve(chunk, 1); });
  });
  // A chunk's output is ready by the time that its values' stage is free.
  b.role("move", {.warps = 1, .registers = 56}, [&](const Int &) {
    Int chunks = algorithm.chunkCount(item);
    Cursor stored(b, &m.outputs);
    Cursor(b, {&m.keys, &m.values})
        .lookAhead(chunks + valueStages,
                   [&](const Int &index, const Position &at) {
                     b.when(index < chunks, [&] {
                       ProducerStage keys = m.keys.acquire(at);
                       algorithm.loadKeys({item, index, m}, keys);
                       keys.commit();
                       ProducerStage values = m.values.acquire(at);
                       algorithm.loadValues({item, index, m}, values);
                       values.commit();
                     });
                     b.when(index >= valueStages, [&] {
                       algorithm.storeOutput(
                           {item, index - valueStages, m, stored.position()});
                       stored.advance(1);
                     });
                   });
  });
}

void kernel::launchColumnGates(const DeltaBatch &batch) {
  DeltaProblem p(
      batch,
      {.chunk = columnGateChunk, .valueSlice = columnRows, .segment = 0});
  bool hasRoles = p.b.gpu.isHopper();
  ColumnAlgorithm algorithm(p, /*async=*/hasRoles);
  Int items = p.itemCount(DeltaPass::Main);
  p.b.require(items <= 1 << 30, "{0} sequences are too many", p.sequences);
  p.b.launch({p.name(DeltaPass::Main), items, hasRoles ? 16 : columnWarps},
             [&] { (hasRoles ? runInRoles : runInTurn)(p, algorithm); });
}
