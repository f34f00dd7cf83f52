// The delta rule on sm_90a. A persistent block is a chain of five roles, which
// stays full from one item to the next:
//
//   load --keys--> gates --factors--> solve --solutions--> update --> store
//     \----------------------values--------------------------/
//
// A segment's maps go down the chain ahead of its chunks, a stage each, in the
// place of keys and queries. The roles that have no work on one hand it on.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

/// Items that are all alike need none. Summaries differ where some warm up.
static Array counterOf(const DeltaProblem &p, DeltaPass pass) {
  if (pass == DeltaPass::Main)
    return p.counters[int(p.isAlternative ? NarrowItems : MainItems)];
  return pass == DeltaPass::Summarise && p.warmUp
             ? p.counters[int(SummaryItems)]
             : Array();
}

namespace {
class WgmmaSchedule {
public:
  WgmmaSchedule(const DeltaProblem &p, DeltaPass pass)
      : p(p), b(p.b), pass(pass), algorithm(p, pass, /*async=*/true, 4),
        queue(b, p.itemCount(pass), counterOf(p, pass)) {}
  void launch();

private:
  void leaveIfIdle() const;
  void allocate();
  Cursor cursor(Turn turn = {}) const {
    return {b, {&m.keys, &m.solutions, &m.values, &m.outputs}, turn};
  }
  /// Runs a role that keeps nothing from one chunk to the next.
  void forEachChunk(Turn turn, function_ref<void(const Position &)> handOnMap,
                    function_ref<void(const Chunk &)> body) const;

  void load() const;
  void gates(Turn turn) const;
  void solve(Turn turn) const;
  void update(const Int &team) const;
  void store() const;

  const DeltaProblem &p;
  ScheduleBuilder &b;
  DeltaPass pass;
  ChunkAlgorithm algorithm;
  WorkQueue queue;
  ChunkMemory m;
};
} // namespace

void WgmmaSchedule::allocate() {
  int64_t stages = p.tile.stages, chunk = p.tile.chunk,
          solved = 4 - p.tile.valueSlice / 64;
  auto ring = [&](int64_t depth, int64_t columns, bool wanted = true) {
    return wanted ? Ring(b, depth, {chunk, columns}, p.element) : Ring();
  };
  m = {.q = ring(stages, p.keySize, algorithm.hasOutput()),
       .k = ring(stages, p.keySize),
       .v = ring(2, p.tile.valueSlice),
       .factors = {b,
                   stages,
                   {ChunkAlgorithm::factorRows, chunk},
                   b.getF32Type()},
       .t = ring(solved, chunk),
       .p = ring(solved, chunk, algorithm.hasOutput()),
       .o = ring(1, p.tile.valueSlice, algorithm.hasOutput())};
  queue.allocate(FieldCount);
  m.keys = {b, stages, {m.q, m.k}};
  m.gates = {b, stages, m.factors};
  m.solutions = {b, solved, {m.t, m.p}};
  m.values = {b, 2, m.v};
  if (algorithm.hasOutput())
    m.outputs = {b, 1, m.o};
}

void WgmmaSchedule::forEachChunk(Turn turn,
                                 function_ref<void(const Position &)> handOnMap,
                                 function_ref<void(const Chunk &)> body) const {
  Cursor stages = cursor(turn);
  queue.forEach([&](const WorkItem &item) {
    if (algorithm.hasMaps())
      stages.forEach(item[Maps],
                     [&](const Int &, const Position &at) { handOnMap(at); });
    stages.forEach(algorithm.chunkCount(item),
                   [&](const Int &index, const Position &at) {
                     body({item, index, m, at});
                   });
  });
}

void WgmmaSchedule::load() const {
  auto loadMap = [&](const WorkItem &item, const Int &map, const Position &at) {
    ProducerStage stage = m.keys.acquire(at);
    algorithm.loadMap(item, map, {stage[m.k], stage[m.q]}, stage);
    stage.commit();
    m.values.acquire(at).commit();
  };
  // Values are needed later than keys and have fewer stages, so they go a chunk
  // behind.
  auto loadChunk = [&](const WorkItem &item, const Int &index,
                       const Position &at) {
    b.when(index < algorithm.chunkCount(item), [&] {
      ProducerStage stage = m.keys.acquire(at);
      algorithm.loadKeys({item, index, m}, stage);
      stage.commit();
    });
    b.when(index > 0, [&] {
      ProducerStage stage = m.values.acquire(at.previous());
      algorithm.loadValues({item, index - 1, m}, stage);
      stage.commit();
    });
  };
  Cursor stages = cursor();
  auto find = [&](const Int &number) { return p.findItem(pass, number); };
  queue.produce(p.chosenItemCount(pass), find, [&](const WorkItem &item) {
    algorithm.prefetchState(item);
    if (algorithm.hasMaps())
      stages.forEach(item[Maps], std::bind_front(loadMap, item));
    Int chunks = algorithm.chunkCount(item);
    stages.lookAhead(chunks + 1, std::bind_front(loadChunk, item));
    stages.advance(chunks);
  });
  if (p.isAlternative)
    b.when(equal(b.blockId(), queue.blocks().i32() - 1),
           [&] { tile::AwaitPriorGridOp::create(b); });
}

void WgmmaSchedule::gates(Turn turn) const {
  auto handOn = [&](const Position &at) {
    m.keys.wait(at);
    m.gates.knownFree(at).commit();
  };
  forEachChunk(turn, handOn, [&](const Chunk &chunk) {
    algorithm.writeFactors(chunk,
                           algorithm.loadGates(chunk.item, chunk.index, 1), 1);
  });
}

void WgmmaSchedule::solve(Turn turn) const {
  auto handOn = [&](const Position &at) {
    m.gates.wait(at);
    m.solutions.acquire(at).commit();
  };
  forEachChunk(turn, handOn,
               [&](const Chunk &chunk) { algorithm.solve(chunk); });
}

void WgmmaSchedule::update(const Int &team) const {
  Cursor stages = cursor();
  queue.forEach([&](const WorkItem &item) {
    State state = algorithm.loadState(item, team * 64);
    if (algorithm.hasMaps())
      stages.forEach(item[Maps], [&](const Int &map, const Position &at) {
        m.values.wait(at).release();
        m.outputs.acquire(at).commit();
        m.solutions.wait(at).release();
        ConsumerStage change = m.keys.knownFull(at);
        algorithm.applyMap(item, map, {change[m.k], change[m.q]}, state);
        change.release();
      });
    stages.lookAhead(algorithm.chunkCount(item),
                     [&](const Int &index, const Position &at) {
                       algorithm.updateState({item, index, m, at}, state);
                     });
    algorithm.storeState(item, state);
    // Reading the length again spares a register while the state is live.
    stages.advance(algorithm.chunkCount(item));
  });
}

void WgmmaSchedule::store() const {
  forEachChunk(
      {}, [&](const Position &at) { m.outputs.wait(at).release(); },
      [&](const Chunk &chunk) { algorithm.storeOutput(chunk); });
}

/// The main launch has waited for the operands and for the device's choice. So
/// a later one that the choice leaves with nothing to do ends at once, but for
/// one block, which waits on behalf of whatever follows the call.
void WgmmaSchedule::leaveIfIdle() const {
  auto exitIf = [&](const Int &condition) {
    tile::ExitOp::create(b, b.i1(condition).value());
  };
  tile::AllowNextGridOp::create(b);
  Int isIdle = p.chosenItemCount(pass) <= 0,
      isLast = equal(b.blockId(), queue.blocks().i32() - 1);
  b.when(select(isIdle, isLast, b.i1(pass == DeltaPass::Redo)),
         [&] { tile::AwaitPriorGridOp::create(b); });
  exitIf(isIdle);
  if (pass == DeltaPass::Redo)
    exitIf(equal(b.load(p.counters[int(AnyFailed)]), 0));
}

void WgmmaSchedule::launch() {
  Int isFirst = ~p.isListed() &
                (pass == DeltaPass::Main ? equal(p.slots, 0) : Expr(true));
  if (pass != DeltaPass::Redo && !p.isAlternative)
    b.when(isFirst & queue.isContested(), [&] {
      b.launch({"delta_reset", 1, 1}, [&] {
        b.waitForGridDependency();
        p.zeroCounters();
      });
    });

  // Three warpgroups multiply. Teams that take turns must divide the stages, so
  // that each team sees every phase of its own.
  int64_t updaters = p.tile.valueSlice / 64, solvers = 3 - updaters,
          gateWarps = p.tile.stages % 2 ? 1 : 2;
  // Summarising needs fewer registers to update, and more to choose a warm-up.
  int64_t solving = solvers == 2 ? 112 : 96,
          many = updaters == 1 ? (p.keySize > 192 ? 248 : 232)
                               : (algorithm.hasOutput() ? 192 : 184),
          few = 4 * 128 - updaters * many - solvers * solving;
  b.launch({p.name(pass), queue.blocks(), 16}, [&] {
    bool followsMain = p.isAlternative || pass == DeltaPass::Redo;
    if (followsMain)
      leaveIfIdle();
    allocate();
    if (!followsMain)
      b.waitForGridDependency();
    if (!algorithm.hasOutput())
      p.zeroCounters(SummaryItems);
    b.role("update", {.warpgroups = updaters, .registers = many},
           [&](const Int &team) { update(team); });
    b.role("solve", {.warpgroups = solvers, .registers = solving},
           [&](const Int &team) { solve({team, solvers}); });
    b.role("gates", {.warps = gateWarps, .registers = few},
           [&](const Int &team) { gates({team, gateWarps}); });
    b.role("load", {.warps = 1, .registers = few},
           [&](const Int &) { load(); });
    if (algorithm.hasOutput())
      b.role("store", {.warps = 1, .registers = few},
             [&](const Int &) { store(); });
  });
}

void kernel::launchWgmma(const DeltaProblem &problem, DeltaPass pass) {
  WgmmaSchedule(problem, pass).launch();
}
