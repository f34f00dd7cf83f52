// Who knows of whose work: the happens-before order of a cluster, as vector
// clocks.
//
// An agent is anything that touches memory in its own time: a thread, a
// thread's cp.async groups or bulk stores, a warp's wgmmas, or the TMA copies
// that an mbarrier counts. Each stamps its accesses with a rising number, and a
// clock holds, for each agent, the last stamp known to be finished. Barriers
// pass clocks on. So a race is found whether or not the unlucky order occurs.

#ifndef KERNEL_MLIR_SIMULATOR_CLOCK_H
#define KERNEL_MLIR_SIMULATOR_CLOCK_H

#include "GridClock.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace mlir::kernel::simulator {

class Clock : public llvm::RefCountedBase<Clock> {
public:
  Clock() = default;
  Clock(const Clock &) = default;
  Clock &operator=(const Clock &other) {
    stamps = other.stamps;
    grid = other.grid;
    return *this;
  }

  Stamp known(Agent agent) const { return at(2 * agent); }
  /// The last stamp that the agent's own thread has followed by a proxy fence.
  Stamp fenced(Agent agent) const { return at(2 * agent + 1); }

  /// Whether `stamp` is known, or else fenced, for 32 agents from `first` on.
  bool coversWarp(Agent first, Stamp stamp, bool byFence) const {
    if (2 * size_t(first + warpSize) > stamps.size())
      return false;
    const Stamp *own = &stamps[2 * size_t(first) + byFence];
    bool all = true;
    for (size_t lane = 0; lane < warpSize; ++lane)
      all &= own[2 * lane] >= stamp;
    return all;
  }

  void learn(Agent agent, Stamp stamp) { raise(2 * agent, stamp); }
  void fence(Agent agent, Stamp stamp) { raise(2 * agent + 1, stamp); }
  /// Adds what `other` knows of the agents from `first` on. What it knows
  /// beyond the cluster comes only with all of them.
  void join(const Clock &other, Agent first = 0);
  /// Keeps only what `other` knows too.
  void meet(const Clock &other);
  void clear() { *this = {}; }

  /// All that this clock of the cluster `own` knows, for use by any cluster.
  GridClock exported(GridClock::Key own) const;
  /// Adds `other` to this clock of the cluster `own`.
  void join(const GridClock &other, GridClock::Key own);

  /// What is known of other clusters, and of locations in global memory.
  GridClock grid;

private:
  Stamp at(size_t index) const {
    return index < stamps.size() ? stamps[index] : 0;
  }
  void raise(size_t index, Stamp stamp);

  std::vector<Stamp> stamps;
};

/// Shared between lanes, and so never changed.
using ClockRef = llvm::IntrusiveRefCntPtr<const Clock>;

/// What some lanes of a warp know at one moment.
struct Viewpoint {
  explicit Viewpoint(const Clock &clock, Agent self = 0, Mask lanes = 0,
                     Stamp now = 0)
      : clock(&clock), self(self), lanes(lanes), now(now) {}

  const Clock *clock;
  /// The agent of lane 0, and the lanes whose own work is known up to `now`.
  Agent self;
  Mask lanes;
  Stamp now;

  /// Those of `agents`, counted from `first`, whose `stamp` is not known.
  Mask unordered(Agent first, Mask agents, Stamp stamp) const {
    if (first == self && stamp <= now)
      agents &= ~lanes;
    if (agents == allLanes && clock->coversWarp(first, stamp, false))
      return 0;
    for (unsigned index : Lanes{agents})
      if (clock->known(first + index) >= stamp)
        agents &= ~(1u << index);
    return agents;
  }
};

/// The clocks of a warp's lanes. Lanes that know the same share one.
class WarpClocks {
public:
  void reset(Agent firstAgent, const ClockRef &empty);

  /// Lane `i` is agent `agent() + i`.
  Agent agent() const { return first; }
  /// The stamp of the accesses that are made now.
  Stamp now() const { return time; }
  /// Later accesses are not part of what was seen so far.
  void tick() { ++time; }
  const ClockRef &of(unsigned lane) const { return clocks[lane]; }
  Viewpoint viewpoint(unsigned lane) const {
    return Viewpoint(*clocks[lane], first, 1u << lane, time);
  }
  /// What every lane knows. The manual does not say which lane makes the
  /// accesses of a warp-wide instruction, so those may rely on no more.
  ClockRef common() const;
  /// What the lane knows, its own work and fences included.
  ClockRef snapshot(unsigned lane);

  /// Adds the lanes' knowledge and their own work to `into`.
  void release(Mask lanes, Clock &into);
  void acquire(Mask lanes, const Clock &from);
  void acquire(Mask lanes, const GridClock &from, GridClock::Key own);
  /// The same, for a clock that the lanes have just released into.
  void adopt(Mask lanes, const ClockRef &clock);
  void learn(Mask lanes, Agent agent, Stamp stamp);
  /// A lane's fence covers its own accesses, and those of its `cp.async` that
  /// it has waited for. Others hear of it only when the lane releases. It
  /// also covers what the lane knows of the `unattended` warps of agents.
  void fenceProxy(Mask lanes, ArrayRef<Agent> unattended);

  /// `cp.async` has one agent for each lane. Zero until they are needed.
  Agent copyAgents = 0;

private:
  Mask sharing(unsigned lane) const;
  void update(Mask lanes, llvm::function_ref<void(Clock &)> change);

  Agent first = 0;
  Stamp time = 1;
  std::array<ClockRef, warpSize> clocks;
  std::array<Stamp, warpSize> fenced = {}, copiesFenced = {};
};

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_CLOCK_H
