// Who knows of whose work: the happens-before order of a cluster, as vector
// clocks.
//
// An agent is anything that touches shared memory in its own time: a thread, a
// thread's cp.async groups or bulk stores, a warp's wgmmas, or the TMA copies
// that an mbarrier counts. Each stamps its accesses with a rising number, and a
// clock holds, for each agent, the last stamp known to be finished. Barriers
// pass clocks on. So a race is found whether or not the unlucky order occurs.

#ifndef KERNEL_MLIR_SIMULATOR_CLOCK_H
#define KERNEL_MLIR_SIMULATOR_CLOCK_H

#include "Program.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

namespace mlir::kernel::simulator {

using Agent = uint32_t;
using Stamp = uint32_t;

class Clock : public llvm::RefCountedBase<Clock> {
public:
  Clock() = default;
  Clock(const Clock &) = default;
  Clock &operator=(const Clock &other) {
    stamps = other.stamps;
    return *this;
  }

  Stamp known(Agent agent) const { return at(2 * agent); }
  /// The last stamp that a proxy fence has also shown to the async proxy.
  Stamp fenced(Agent agent) const { return at(2 * agent + 1); }

  void learn(Agent agent, Stamp stamp) { raise(2 * agent, stamp); }
  void fence(Agent agent, Stamp stamp) { raise(2 * agent + 1, stamp); }
  void fenceAllKnown();
  void join(const Clock &other);
  void clear() { stamps.clear(); }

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
  const Clock *clock;
  /// The agent of lane 0, and the lanes whose own work is known up to `now`.
  Agent self;
  Mask lanes;
  Stamp now;

  /// Those of `agents`, counted from `first`, whose `stamp` is not known.
  Mask unordered(Agent first, Mask agents, Stamp stamp) const {
    if (first == self && stamp <= now)
      agents &= ~lanes;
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
    return {clocks[lane].get(), first, 1u << lane, time};
  }
  /// All that any of the lanes knows.
  ClockRef pooled(Mask lanes) const;

  /// Adds the lanes' knowledge and their own work to `into`.
  void release(Mask lanes, Clock &into);
  void acquire(Mask lanes, const Clock &from);
  /// The same, for a clock that the lanes have just released into.
  void adopt(Mask lanes, const ClockRef &clock);
  void learn(Mask lanes, Agent agent, Stamp stamp);
  void fenceProxy(Mask lanes);

private:
  Mask sharing(unsigned lane) const;
  void update(Mask lanes, llvm::function_ref<void(Clock &)> change);

  Agent first = 0;
  Stamp time = 1;
  std::array<ClockRef, warpSize> clocks;
};

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_CLOCK_H
