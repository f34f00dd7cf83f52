// Warp, block and cluster barriers; fences; and the other instructions that
// order whole warps.

#include "Decoder.h"

namespace mlir::kernel::simulator {

using BarrierState = Warp::BarrierState;

/// Turns what a barrier has gathered into what it hands out.
static ClockRef takeClock(Clock &gathered) {
  auto clock = llvm::makeIntrusiveRefCnt<Clock>(gathered);
  gathered.clear();
  return clock;
}

static void decodeWarpBarrier(Decoder &d) {
  d.expect("sync");
  d.run([members = d.memberMask()](Warp &w, Mask active) {
    while (active) {
      Mask group = w.row(members)[firstLane(active)] & active;
      auto clock = llvm::makeIntrusiveRefCnt<Clock>();
      w.clocks.release(group, *clock);
      w.clocks.adopt(group, clock);
      active &= ~group;
    }
    return Step::Next;
  });
}

void Block::releaseIfComplete(NamedBarrier &barrier) {
  uint32_t expected = barrier.expectedWarps ? barrier.expectedWarps : liveWarps;
  if (barrier.arrivedWarps == 0 || barrier.arrivedWarps < expected)
    return;
  ClockRef clock = takeClock(barrier.gathered);
  for (Warp *warp : barrier.waiting) {
    warp->clocks.adopt(warp->live, clock);
    warp->barrier = BarrierState::Released;
  }
  barrier.waiting.clear();
  barrier.arrivedWarps = 0;
}

static Step arriveAtBarrier(Warp &w, NamedBarrier &barrier, uint32_t threads,
                            bool waits) {
  uint32_t most = w.block.warps.size() * warpSize;
  if (threads % warpSize || threads > most)
    return w.fail(0, "illegal operand",
                  "a barrier of " + Twine(threads) +
                      " threads: the count must be a multiple of 32, up to " +
                      Twine(most));
  auto orAll = [&](uint32_t count) { return count ? count : most; };
  uint32_t expected = orAll(barrier.expectedWarps * warpSize);
  if (barrier.arrivedWarps && expected != orAll(threads))
    return w.fail(0, "illegal operand",
                  "a barrier of " + Twine(orAll(threads)) +
                      " threads, where other warps have arrived for " +
                      Twine(expected));
  barrier.expectedWarps = threads / warpSize;
  ++barrier.arrivedWarps;
  w.clocks.release(w.live, barrier.gathered);
  if (waits) {
    barrier.waiting.push_back(&w);
    w.barrier = BarrierState::Waiting;
  }
  w.block.releaseIfComplete(barrier);
  return Step::Next;
}

static void decodeBlockBarrier(Decoder &d) {
  d.take("cta");
  d.take("aligned");
  d.needsWholeWarp();
  bool waits = d.expectOneOf({"arrive", "sync"});
  Slot number = d.source(32);
  std::optional<Slot> count;
  if (d.peek() || !waits)
    count = d.source(32);
  d.run([=](Warp &w, Mask active) {
    std::optional<uint32_t> id = w.uniform(number, active, "the barrier");
    std::optional<uint32_t> threads =
        count ? w.uniform(*count, active, "the thread count") : 0;
    if (!id || !threads)
      return Step::Fault;
    if (*id >= w.block.barriers.size())
      return w.fail(0, "illegal operand",
                    "barrier " + Twine(*id) + ": a block has 0 to 15");
    NamedBarrier &barrier = w.block.barriers[*id];
    if (w.barrier == BarrierState::Away) {
      if (arriveAtBarrier(w, barrier, *threads, waits) == Step::Fault)
        return Step::Fault;
    }
    if (w.barrier == BarrierState::Waiting)
      return w.waitFor([&] {
        uint32_t expected = *threads ? *threads : w.block.liveWarps * warpSize;
        return ("barrier " + Twine(*id) + ", where " +
                Twine(barrier.arrivedWarps * warpSize) + " of " +
                Twine(expected) + " threads have arrived")
            .str();
      });
    w.barrier = BarrierState::Away;
    return Step::Next;
  });
}

static Warp *findAbsentWarp(const Cluster &cluster) {
  auto absent = llvm::find_if(cluster.warps, [&](Warp *warp) {
    return warp->live && warp->clusterArrivals == cluster.barriersPassed;
  });
  return absent == cluster.warps.end() ? nullptr : *absent;
}

void Cluster::releaseIfComplete() {
  if (findAbsentWarp(*this))
    return;
  ++barriersPassed;
  released = takeClock(gathered);
}

static void decodeClusterBarrier(Decoder &d) {
  d.needs(90);
  d.take("aligned");
  d.needsWholeWarp();
  if (d.expectOneOf({"wait", "arrive"})) {
    bool relaxed = d.takeOneOf({"relaxed", "release"}) == 0;
    return d.run([=](Warp &w, Mask active) {
      if (w.clusterArrivals++ != w.clusterWaits)
        return w.fail(0, "barrier misuse",
                      "the warp has not waited since it last arrived");
      if (!relaxed)
        w.clocks.release(active, w.cluster.gathered);
      for (LaneState &lane : w.laneStates)
        if (lane.fenced)
          w.cluster.gathered.join(*lane.fenced);
      w.cluster.releaseIfComplete();
      return Step::Next;
    });
  }
  d.take("acquire");
  d.run([](Warp &w, Mask active) {
    if (w.clusterArrivals == w.clusterWaits)
      return w.fail(0, "barrier misuse", "the warp has not arrived");
    if (w.cluster.barriersPassed < w.clusterArrivals)
      return w.waitFor([&] {
        return "the cluster barrier, where " +
               w.cluster.describeThread(
                   findAbsentWarp(w.cluster)->firstThread) +
               " has not arrived";
      });
    w.block.clusterWaits = ++w.clusterWaits;
    w.clocks.acquire(active, *w.cluster.released);
    return Step::Next;
  });
}

static void decodeFence(Decoder &d) {
  if (d.take("proxy")) {
    d.needs(90);
    d.expect("async");
    int space = d.takeOneOf({"global", "shared::cta", "shared::cluster"});
    bool coversShared = space != 0, coversGlobal = space <= 0;
    return d.run([=](Warp &w, Mask active) {
      if (coversShared)
        w.clocks.fenceProxy(active, w.block.unattendedCopies);
      if (coversGlobal)
        fenceGlobalProxy(w, active);
      return Step::Next;
    });
  }

  bool onlyInitialisation = d.take("mbarrier_init");
  Scope scope = Scope::Cluster;
  if (onlyInitialisation) {
    d.needs(90);
    d.expect("release");
    d.expect("cluster");
  } else {
    d.takeOneOf({"sc", "acq_rel"});
    int level = d.expectOneOf({"cta", "cluster", "gpu", "gl", "sys"});
    scope = level == 0   ? Scope::Block
            : level == 1 ? Scope::Cluster
                         : Scope::Gpu;
  }
  d.run([=](Warp &w, Mask active) {
    if (!onlyInitialisation)
      fenceGlobal(w, active, scope);
    for (unsigned index : Lanes{scope > Scope::Block ? active : 0}) {
      LaneState &lane = w.lane(index);
      auto clock = llvm::makeIntrusiveRefCnt<Clock>(
          lane.fenced ? *lane.fenced : *w.cluster.emptyClock);
      for (auto [agent, stamp] : lane.initialised)
        clock->learn(agent, stamp);
      if (!onlyInitialisation)
        w.clocks.release(1u << index, *clock);
      lane.fenced = clock;
    }
    return Step::Next;
  });
}

static void decodeSetmaxnreg(Decoder &d) {
  d.needsSm90a();
  d.needsWholeWarp();
  bool grows = d.expectOneOf({"dec", "inc"});
  for (StringRef modifier : {"sync", "aligned", "u32"})
    d.expect(modifier);
  int64_t count = d.immediate();
  if (count < 24 || count > 256 || count % 8)
    d.fail("the register count must be a multiple of 8 from 24 to 256");
  if (!d.program.requiredBlock && !d.program.largestBlock &&
      !d.program.maxRegisters)
    d.fail("setmaxnreg is ignored without .reqntid, .maxntid or .maxnreg");
  d.run([=](Warp &w, Mask) {
    int64_t growth = count - w.registerBudget;
    if (grows ? growth < 0 : growth > 0)
      return w.fail(0, "illegal operand",
                    "the thread has " + Twine(w.registerBudget) + " registers");
    if (growth > w.block.freeRegisters)
      return w.waitFor([&] {
        return (Twine(growth) + " more registers a thread than its " +
                Twine(w.registerBudget) + ", when " +
                Twine(w.block.freeRegisters) + " are free for one warp")
            .str();
      });
    w.block.freeRegisters -= growth;
    w.registerBudget = count;
    return Step::Next;
  });
}

bool decodeBarrier(Decoder &d) {
  if (d.opcode == "bar" && d.take("warp")) {
    decodeWarpBarrier(d);
  } else if (d.opcode == "barrier" && d.take("cluster")) {
    decodeClusterBarrier(d);
  } else if (d.opcode == "bar" || d.opcode == "barrier") {
    decodeBlockBarrier(d);
  } else if (d.opcode == "fence" || d.opcode == "membar") {
    decodeFence(d);
  } else if (d.opcode == "setmaxnreg") {
    decodeSetmaxnreg(d);
  } else if (d.opcode == "griddepcontrol") {
    d.needs(90);
    bool waits = d.expectOneOf({"launch_dependents", "wait"});
    d.run([=](Warp &w, Mask active) {
      if (waits)
        w.clocks.learn(active, Cluster::previousGrid, 1);
      w.block.waitedForGrid |= waits;
      for (unsigned lane : Lanes{active})
        w.block.triggeredEarly |=
            !w.clocks.of(lane)->known(Cluster::previousGrid);
      return Step::Next;
    });
  } else {
    return false;
  }
  return true;
}

} // namespace mlir::kernel::simulator
