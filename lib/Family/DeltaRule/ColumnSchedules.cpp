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
  State state = algorithm.loadState(item, 0);
  Var<Tile> beta(b, algorithm.loadBeta(item, 0, columnWarps));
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
        algorithm.updateState(chunk, &state);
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
static void runInRoles(const DeltaProblem &p, DeltaPass pass,
                       const ColumnAlgorithm &algorithm) {
  ScheduleBuilder &b = p.b;
  // Values are loaded with their keys, and needed that many stages later.
  // Wide slices beside f32 gates have room for fewer.
  constexpr int64_t teams = 2, stages = 4;
  bool isWide = p.tile.valueSlice > 64;
  int64_t outputStages = isWide && b.array(p.op.getG()).bytes() > 2 ? 2 : 4,
          valueStages = stages + outputStages;
  ColumnMemory m;
  algorithm.allocateInputs(m, stages, valueStages);
  algorithm.allocateResults(m, stages, outputStages);
  m.keys = {b, stages, {m.q, m.k, m.g}};
  m.values = {b, valueStages, m.v};
  m.norms = {b, stages, m.factors};
  m.operands = {b, stages, {m.fromStart, m.toEnd, m.total, m.pairs, m.rounded}};
  m.solutions = {b, stages, m.t};
  if (algorithm.hasOutput())
    m.outputs = {b, outputStages, m.o};
  SmallVector<Ring, 2> change;
  for (int64_t row = 0; algorithm.hasMaps() && row < p.keySize; row += 64)
    change.emplace_back(b, 1, Shape{64, p.keySize}, p.element);
  Pipeline maps = algorithm.hasMaps() ? Pipeline(b, 1, change) : Pipeline();
  auto changeIn = [&](const Stage &stage) {
    return llvm::map_to_vector(change,
                               [&](const Ring &ring) { return stage[ring]; });
  };

  b.waitForGridDependency();
  FoundWork found = p.findItem(pass, b.blockId());
  const WorkItem &item = found.item;
  if (p.saved)
    tile::ExitOp::create(b, (~found.exists).value());
  auto forEachMap =
      [&](function_ref<void(const Int &, const Position &)> body) {
        if (algorithm.hasMaps())
          Cursor(b, &maps).lookAhead(item[Maps], body);
      };
  auto forEachChunk = [&](Turn turn,
                          function_ref<void(const ColumnChunk &)> body) {
    Cursor(b, {&m.keys, &m.values}, turn)
        .lookAhead(algorithm.chunkCount(item),
                   [&](const Int &index, const Position &at) {
                     body({item, index, m, at});
                   });
  };
  auto update = [&](ArrayRef<State *> parts) {
    forEachMap([&](const Int &map, const Position &at) {
      ConsumerStage stage = maps.wait(at);
      for (State *part : parts)
        algorithm.applyMap(item, map, changeIn(stage), *part);
      stage.release();
    });
    forEachChunk({}, [&](const ColumnChunk &chunk) {
      algorithm.updateState(chunk, parts);
    });
    for (State *part : parts)
      algorithm.storeState(item, *part);
  };
  // A second team to update would leave the registers for only one to decay.
  b.role("update", {.warpgroups = 1, .registers = isWide ? 232 : 184},
         [&](const Int &) {
           State first = algorithm.loadState(item, 0);
           if (!isWide)
             return update(&first);
           State second = algorithm.loadState(item, 64);
           update({&first, &second});
         });
  b.role("decay", {.warpgroups = teams, .registers = isWide ? 112 : 136},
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
    forEachMap([&](const Int &map, const Position &at) {
      ProducerStage stage = maps.acquire(at);
      algorithm.loadMap(item, map, changeIn(stage), stage);
      stage.commit();
    });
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
                     if (algorithm.hasOutput())
                       b.when(index >= valueStages, [&] {
                         algorithm.storeOutput(
                             {item, index - valueStages, m, stored.position()});
                         stored.advance(1);
                       });
                   });
  });
}

void kernel::launchColumnGates(const DeltaProblem &p) {
  ScheduleBuilder &b = p.b;
  b.require(p.itemCount(DeltaPass::Main) <= 1 << 30,
            "{0} sequences are too many", p.sequences);
  auto launch = [&](DeltaPass pass) {
    bool hasRoles = b.gpu.isHopper();
    ColumnAlgorithm algorithm(p, pass, /*async=*/hasRoles);
    b.launch(
        {p.name(pass), p.itemCount(pass), hasRoles ? 16 : columnWarps}, [&] {
          hasRoles ? runInRoles(p, pass, algorithm) : runInTurn(p, algorithm);
        });
  };
  if (p.saved)
    b.when((p.slots > 0) & (p.sequences > 0),
           [&] { launch(DeltaPass::Summarise); });
  launch(DeltaPass::Main);
}
