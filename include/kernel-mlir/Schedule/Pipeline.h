// Rings of stages in shared memory, which producers fill and consumers read.
//
//   Cursor cursor(b, {&loads});
//   cursor.forEach(count, [&](const Int &step, const Position &at) {
//     ConsumerStage stage = loads.wait(at);
//     use(stage[ring]);
//     stage.release();
//   });
//
// A cursor owns the index and phase. A ring's memory is reached only through a
// stage, so a schedule cannot touch one slot while it holds another.

#ifndef KERNEL_MLIR_SCHEDULE_PIPELINE_H
#define KERNEL_MLIR_SCHEDULE_PIPELINE_H

#include "kernel-mlir/Schedule/Builder.h"

namespace mlir::kernel {

/// One buffer for each stage of a pipeline.
class Ring {
public:
  Ring() = default;
  Ring(ScheduleBuilder &b, int64_t stages, Shape each, Type element,
       bool plain = false);
  /// A buffer that every stage shares.
  explicit Ring(const Shared &only) : memory(only) {}

private:
  friend class Pipeline;
  friend class Stage;
  Shared memory;
  bool hasStages = false;
};

/// A place in the endless sequence of a pipeline's stages.
class Position {
public:
  Position() = default;
  /// Meaningful only within one run of `Cursor::forEach`, or just around it.
  Position next() const { return {index + 1, teams}; }
  Position previous() const { return {index - 1, teams}; }

private:
  friend class Cursor;
  friend class Pipeline;
  friend class Prefetcher;
  friend class Stage;
  Position(const Int &index, int64_t teams = 0) : index(index), teams(teams) {}

  Int index;
  /// How many teams take turns at positions. 0 if each team visits all.
  int64_t teams = 0;
};

class Stage {
public:
  Shared operator[](const Ring &ring) const;
  /// The operands of tile ops that name this stage.
  Value pipe() const { return op; }
  Value index() const { return b->i32(at.index).value(); }

protected:
  Stage(ScheduleBuilder *b, Value op, const Position &at)
      : b(b), op(op), at(at) {}
  bool isSolo() const { return at.teams > 0; }

  ScheduleBuilder *b;
  Value op;
  Position at;
};

class ProducerStage : public Stage {
public:
  /// Puts a write off until the commit, so that the load which gives `value`
  /// overlaps the work between.
  void writeAtCommit(const Shared &to, const Tile &value) {
    writes.emplace_back(to, value);
  }
  void commit() const;

  /// For loads through registers: whether to load at all.
  Int isWanted;
  /// Whether `cp.async` fills some of it.
  bool hasCopies = false;

private:
  friend class Pipeline;
  using Stage::Stage;
  SmallVector<std::pair<Shared, Tile>> writes;
};

class ConsumerStage : public Stage {
public:
  void release() const;

private:
  friend class Pipeline;
  using Stage::Stage;
};

class Pipeline {
public:
  /// One that orders nothing, for steps that a single team takes in turn.
  Pipeline() = default;
  /// In a kernel, outside any role. Empty rings are left out.
  Pipeline(ScheduleBuilder &b, int64_t stages, ArrayRef<Ring> rings);

  int64_t stages() const { return depth; }

  /// Waits until the stage's last contents have been released.
  ProducerStage acquire(const Position &at) const;
  /// Waits until it is full. Below sm_90a, `ahead` is the number of later
  /// stages that have been committed.
  ConsumerStage wait(const Position &at, int64_t ahead = 0) const;
  /// Waits until every stage before `end` has been released.
  void drain(const Position &end) const;

  // A stage that this role knows to be free or full without waiting: it has
  // waited before, or has heard through another pipeline from a role that has.
  ProducerStage knownFree(const Position &at) const { return {b, op, at}; }
  ConsumerStage knownFull(const Position &at) const { return {b, op, at}; }

private:
  ScheduleBuilder *b = nullptr;
  Value op;
  int64_t depth = 1;
};

/// Which of a role's teams this is, where they take turns.
struct Turn {
  Int team;
  int64_t teams = 0;

  /// For a team that has to itself every position that it visits.
  static Turn alone() { return {0, 1}; }
};

/// A role's place in one pipeline, or in several that move in step.
class Cursor {
public:
  Cursor(ScheduleBuilder &b, ArrayRef<const Pipeline *> pipelines,
         Turn turn = {});

  Position position() const { return {index, turn.teams}; }
  void advance(const Int &count) { index = (index + count) % period; }
  /// Visits the next `count` positions, or those that are this team's turn, and
  /// moves past them all. Returns the position after the last.
  Position forEach(const Int &count,
                   function_ref<void(const Int &step, const Position &)> body);
  /// The same, but it stays where it is.
  void
  lookAhead(const Int &count,
            function_ref<void(const Int &step, const Position &)> body) const;

private:
  ScheduleBuilder &b;
  Turn turn;
  /// After this many positions, every pipeline repeats its stage and phase.
  int64_t period = 1;
  Var<Int> index;
};

/// Two teams that take tiles in turn, so that one's epilogue overlaps the
/// other's main loop. Each skips the other's stages, and must not wait for its
/// own before those are done with: a wait tells only two phases apart.
class PingPong {
public:
  /// In a kernel, outside any role.
  explicit PingPong(ScheduleBuilder &b) : b(b), turns(b, 2, {}) {}

  /// One team's view, inside the role.
  class Team {
  public:
    Team(const PingPong &both, const Int &number);
    /// Gives every other call to this team. `first` runs in its turn, and
    /// `then` after it has passed the turn on. The other team runs `skip`.
    void alternate(function_ref<void()> first, function_ref<void()> then,
                   function_ref<void()> skip);

  private:
    const PingPong &both;
    Cursor cursor;
    Var<Int> isNext;
  };

private:
  ScheduleBuilder &b;
  Pipeline turns;
};

/// Runs one team as both ends of a pipeline, which nothing else may use. It
/// fetches as far ahead as the stages allow.
class Prefetcher {
public:
  using Fetch = function_ref<void(const Int &step, ProducerStage &)>;
  /// Starts the first of `count` steps' loads.
  Prefetcher(ScheduleBuilder &b, const Pipeline &pipeline, const Int &count,
             Fetch fetch);

  void forEach(function_ref<void(const Int &step, const ConsumerStage &)> use);

  // The parts of `forEach`, for a loop that orders them itself.
  void wait(const Int &step);
  ConsumerStage stage(const Int &step) const {
    return pipeline.knownFull(step);
  }
  /// Starts, and then commits, the load that runs ahead of `step`.
  void fetchAhead(const Int &step);
  void commitAhead();

private:
  void start(const Int &step);

  ScheduleBuilder &b;
  const Pipeline &pipeline;
  Int count;
  Fetch fetch;
  int64_t lead;
  std::optional<ProducerStage> filling;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_PIPELINE_H
