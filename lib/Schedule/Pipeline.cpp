#include "kernel-mlir/Schedule/Pipeline.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

Ring::Ring(ScheduleBuilder &b, int64_t stages, Shape each, Type element,
           bool plain)
    : hasStages(true) {
  tile::Coordinate shape{stages};
  llvm::append_range(shape, each);
  memory = b.alloc(shape, element, plain);
}

Shared Stage::operator[](const Ring &ring) const {
  assert(
      (!ring.hasStages || llvm::is_contained(op.getDefiningOp()->getOperands(),
                                             ring.memory.value())) &&
      "the ring belongs to another pipeline");
  return ring.hasStages ? ring.memory[at.index] : ring.memory;
}

void ProducerStage::commit() const {
  for (const auto &[to, value] : writes)
    to.write(value);
  if (op)
    tile::CommitOp::create(*b, op, index(), isSolo(), nullptr,
                           hasCopies && b->gpu.isHopper());
}

void ConsumerStage::release() const {
  if (op)
    tile::ReleaseOp::create(*b, op, index(), isSolo());
}

Pipeline::Pipeline(ScheduleBuilder &b, int64_t stages, ArrayRef<Ring> rings)
    : b(&b), depth(stages) {
  SmallVector<Value> guarded;
  for (const Ring &ring : rings)
    if (ring.memory)
      guarded.push_back(ring.memory.value());
  op = tile::PipeOp::create(b, stages, guarded, nullptr, nullptr, nullptr);
}

ProducerStage Pipeline::acquire(const Position &at) const {
  ProducerStage stage = knownFree(at);
  if (op)
    tile::AcquireOp::create(*b, op, stage.index());
  return stage;
}

ConsumerStage Pipeline::wait(const Position &at, int64_t ahead) const {
  ConsumerStage stage = knownFull(at);
  if (op)
    tile::WaitOp::create(*b, op, stage.index(), ahead);
  return stage;
}

void Pipeline::drain(const Position &end) const {
  tile::DrainOp::create(*b, op, b->i32(end.index).value());
}

Cursor::Cursor(ScheduleBuilder &b, ArrayRef<const Pipeline *> pipelines,
               Turn turn)
    : b(b), turn(turn), period(std::max<int64_t>(turn.teams, 1)), index(b, 0) {
  for (const Pipeline *pipeline : pipelines)
    period = std::lcm(period, 2 * pipeline->stages());
}

void Cursor::lookAhead(
    const Int &count,
    function_ref<void(const Int &, const Position &)> body) const {
  Int first = index;
  int64_t teams = std::max<int64_t>(turn.teams, 1);
  b.loop(teams > 1 ? (turn.team + teams - first % teams) % teams : Expr(0),
         count, teams,
         [&](const Int &step) { body(step, {first + step, turn.teams}); });
}

Position
Cursor::forEach(const Int &count,
                function_ref<void(const Int &, const Position &)> body) {
  Int first = index;
  lookAhead(count, body);
  advance(count);
  return {first + count, turn.teams};
}

PingPong::Team::Team(const PingPong &both, const Int &number)
    : both(both), cursor(both.b, &both.turns, Turn::alone()),
      isNext(both.b, 1 - number) {
  both.b.when(equal(isNext, 0),
              [&] { both.turns.knownFree(cursor.position()).commit(); });
}

void PingPong::Team::alternate(function_ref<void()> first,
                               function_ref<void()> then,
                               function_ref<void()> skip) {
  both.b.when(isNext > 0, [&] {
    both.turns.wait(cursor.position());
    first();
    both.turns.knownFree(cursor.position().next()).commit();
    then();
  });
  both.b.when(equal(isNext, 0), skip);
  isNext = 1 - isNext;
  cursor.advance(1);
}

Prefetcher::Prefetcher(ScheduleBuilder &b, const Pipeline &pipeline,
                       const Int &count, Fetch fetch)
    : b(b), pipeline(pipeline), count(count), fetch(fetch),
      lead(pipeline.stages() - 1) {
  for (int64_t step : llvm::seq(lead)) {
    start(step);
    commitAhead();
  }
}

// Below sm_90a a wait counts commits, so steps past the end commit too.
void Prefetcher::start(const Int &step) {
  Int isWanted = step < count;
  if (b.gpu.isHopper())
    return b.when(isWanted, [&] {
      ProducerStage stage = pipeline.acquire(step);
      fetch(step, stage);
      stage.commit();
    });
  filling = pipeline.acquire(step);
  filling->isWanted = isWanted;
  b.when(b.gpu.hasAsyncCopy() ? isWanted : Int(true),
         [&] { fetch(step, *filling); });
}

void Prefetcher::fetchAhead(const Int &step) {
  if (lead)
    start(step + lead);
}

void Prefetcher::commitAhead() {
  if (std::optional<ProducerStage> stage = std::exchange(filling, {}))
    stage->commit();
}

void Prefetcher::wait(const Int &step) {
  if (!lead) {
    start(step);
    commitAhead();
  }
  pipeline.wait(step, /*ahead=*/std::max<int64_t>(lead - 1, 0));
}

void Prefetcher::forEach(
    function_ref<void(const Int &, const ConsumerStage &)> use) {
  b.loop(0, count, 1, [&](const Int &step) {
    wait(step);
    fetchAhead(step);
    use(step, stage(step));
    stage(step).release();
    commitAhead();
  });
}
