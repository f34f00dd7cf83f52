// mbarriers: phases that complete on arrivals and on bytes copied.

#include "Decoder.h"

namespace mlir::kernel::simulator {

constexpr uint32_t mbarrierBytes = 8;
constexpr int64_t largestCount = (1 << 20) - 1;

Step Mbarrier::update(const Site &site, int64_t bytes, uint32_t arrivals) {
  pendingBytes += bytes;
  if (std::abs(pendingBytes) > largestCount)
    return site.fail("barrier misuse", "the mbarrier's byte count becomes " +
                                           Twine(pendingBytes) + ", beyond " +
                                           Twine(largestCount));
  if (arrivals > pending)
    return site.fail("barrier misuse",
                     "more than the " + Twine(expected) +
                         " arrivals that the mbarrier expects in a phase");
  if (arrivals && !observed)
    return site.fail("barrier misuse",
                     "an arrival in phase " + Twine(phase) +
                         ", when no wait has seen the phase before complete");
  pending -= arrivals;
  if (pending == 0 && pendingBytes == 0) {
    // Keeping what was gathered makes each phase follow the one before.
    gathered.learn(agent, phaseStamp());
    released = llvm::makeIntrusiveRefCnt<Clock>(gathered);
    releasedByPeers = llvm::makeIntrusiveRefCnt<Clock>(gatheredFromPeers);
    observed = false;
    pending = expected;
    ++phase;
  }
  return Step::Next;
}

Mbarrier *findMbarrier(const Site &site, SharedPlace place,
                       const Viewpoint &viewpoint) {
  if (!place)
    return nullptr;
  auto fail = [&](StringRef kind, const Twine &problem) {
    site.fail(kind, "the mbarrier at byte " + Twine(place.offset) +
                        " of block " + toString(place.block->id) + problem);
    return nullptr;
  };
  const Program &program = site.cluster->launch.program;
  auto found = place.block->mbarriers.find(place.offset);
  if (found == place.block->mbarriers.end())
    return fail("barrier misuse", " has not been initialised");
  Mbarrier &barrier = found->second;
  const Access &init = barrier.initialiser;
  for (uint32_t byte = 0; byte < mbarrierBytes; byte += 4)
    if (uint32_t line = place.block->memory.lastWrite(place.offset + byte).line;
        line != init.line)
      return fail("barrier misuse",
                  " has been overwritten\n  " + program.quote(line));
  if (viewpoint.clock->known(barrier.agent) < barrier.initialised)
    return fail(
        "shared-memory race",
        " is used, but nothing orders that after its initialisation "
        "by " +
            site.cluster->describeThread(init.thread + firstLane(init.lanes)) +
            "\n  " + program.quote(init.line));
  return &barrier;
}

static SharedPlace locate(Warp &w, unsigned lane, Space space,
                          const Address &address) {
  return w.shared(lane, space, address.of(w, lane), mbarrierBytes,
                  mbarrierBytes);
}

/// A release reaches a peer only with the cluster's scope. Without it, the peer
/// still learns which copies and wgmmas the lane has seen complete, since those
/// are over for every observer.
static void release(Warp &w, unsigned lane, Mbarrier &barrier, bool isPeers,
                    bool clusterScope) {
  if (!isPeers)
    return w.clocks.release(1u << lane, barrier.gathered);
  barrier.gathered.join(*w.clocks.of(lane), w.cluster.firstAsyncAgent());
  if (clusterScope)
    w.clocks.release(1u << lane, barrier.gatheredFromPeers);
}

static void decodeInit(Decoder &d, Space space) {
  Address address = d.address();
  d.run([=, count = d.source(32)](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      uint32_t expected = w.row(count)[lane];
      if (expected < 1 || expected > largestCount)
        return w.fail(lane, "illegal operand",
                      "an mbarrier expects 1 to " + Twine(largestCount) +
                          " arrivals, not " + Twine(expected));
      SharedPlace place = locate(w, lane, space, address);
      Access access = w.access(Access::Write, lane);
      if (!place || !w.usePeer(lane, *place.block) ||
          !place.touch(mbarrierBytes, access, w.clocks.viewpoint(lane)))
        return Step::Fault;
      Mbarrier &barrier = place.block->mbarriers[place.offset];
      Agent agent = barrier.agent ? barrier.agent : w.cluster.newAgents(1);
      barrier = {agent, barrier.phaseStamp(), access, expected, expected};
      w.clocks.learn(1u << lane, agent, barrier.initialised);
      w.lane(lane).initialised.emplace_back(agent, barrier.initialised);
    }
    return Step::Next;
  });
}

static void decodeArrive(Decoder &d, Space space, bool arrives,
                         bool clusterScope) {
  bool expectsBytes = !arrives || d.take("expect_tx");
  bool releases = arrives && d.takeOneOf({"relaxed", "release"}) != 0;
  d.take("relaxed");
  // The state token is only of use to waits that take no parity.
  if (arrives)
    d.result(64);
  Address address = d.address();
  std::optional<Slot> amount;
  if (expectsBytes || d.peek()) {
    d.needs(90);
    amount = d.source(32);
  }
  d.run([=](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      SharedPlace place = locate(w, lane, space, address);
      Mbarrier *barrier =
          findMbarrier(w.site(lane), place, w.clocks.viewpoint(lane));
      if (!barrier || !w.usePeer(lane, *place.block, barrier))
        return Step::Fault;
      if (releases)
        release(w, lane, *barrier, place.block != &w.block, clusterScope);
      uint32_t value = amount ? w.row(*amount)[lane] : 1;
      Step step = expectsBytes ? barrier->update(w.site(lane), value, arrives)
                               : barrier->update(w.site(lane), 0, value);
      if (step == Step::Fault)
        return step;
    }
    return Step::Next;
  });
}

/// It is relaxed, so it passes on only what a fence has released.
static void decodeCompleteTx(Decoder &d, Space space) {
  d.needs(90);
  d.take("relaxed");
  Address address = d.address();
  d.run([=, bytes = d.source(32)](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      SharedPlace place = locate(w, lane, space, address);
      Mbarrier *barrier =
          findMbarrier(w.site(lane), place, w.clocks.viewpoint(lane));
      if (!barrier || !w.usePeer(lane, *place.block, barrier))
        return Step::Fault;
      if (const ClockRef &fenced = w.lane(lane).fenced)
        barrier->gatheredFromPeers.join(*fenced);
      if (barrier->update(w.site(lane), -int64_t(w.row(bytes)[lane]), 0) ==
          Step::Fault)
        return Step::Fault;
    }
    return Step::Next;
  });
}

/// `try_wait` may give up, or block until it succeeds. Here it gives up once
/// and then blocks. So a wait with no loop fails, a spin loop costs little, and
/// one that cannot end is a deadlock.
static void decodeWait(Decoder &d, Space space, bool clusterScope) {
  d.needs(90);
  d.expect("parity");
  d.take("acquire");
  Slot done = d.result(1);
  Address address = d.address();
  Slot parity = d.source(32);
  if (d.peek())
    d.source(32);
  auto answer = [=](Warp &w, Mask active, bool isComplete) {
    for (unsigned lane : Lanes{active})
      w.row(done)[lane] = isComplete;
    return Step::Next;
  };
  d.run([=](Warp &w, Mask active) {
    SmallVector<std::pair<Mbarrier *, Mask>, 2> passed;
    for (Mask left = active; left;) {
      unsigned lane = firstLane(left);
      Mask alike = 0;
      for (unsigned other : Lanes{left})
        alike |= Mask(address.of(w, other) == address.of(w, lane) &&
                      w.row(parity)[other] == w.row(parity)[lane] &&
                      w.clocks.of(other) == w.clocks.of(lane))
                 << other;
      left &= ~alike;
      SharedPlace place = locate(w, lane, space, address);
      Mbarrier *barrier =
          findMbarrier(w.site(lane), place, w.clocks.viewpoint(lane));
      if (!barrier)
        return Step::Fault;
      if (place.block != &w.block || w.row(parity)[lane] > 1)
        return w.fail(lane, "illegal operand",
                      "a wait takes a parity of 0 or 1, and an mbarrier of "
                      "its own block");
      bool isIncomplete = barrier->phase % 2 == w.row(parity)[lane];
      if (isIncomplete && !std::exchange(w.timedOut, true))
        return answer(w, active, false);
      if (isIncomplete)
        return w.waitFor([&] {
          return ("phase " + Twine(barrier->phase) +
                  " of the mbarrier at byte " + Twine(place.offset) +
                  ", which lacks " + Twine(barrier->pending) + " of " +
                  Twine(barrier->expected) + " arrivals and " +
                  Twine(barrier->pendingBytes) + " bytes")
              .str();
        });
      passed.emplace_back(barrier, alike);
    }
    for (auto [barrier, lanes] : passed) {
      barrier->observed = true;
      if (barrier->released)
        w.clocks.acquire(lanes, *barrier->released);
      if (barrier->released && clusterScope)
        w.clocks.acquire(lanes, *barrier->releasedByPeers);
    }
    w.timedOut = false;
    return answer(w, active, true);
  });
}

bool decodeMbarrier(Decoder &d) {
  if (d.opcode != "mbarrier")
    return false;
  d.needs(80);
  d.expect("b64");
  bool clusterScope = d.takeOneOf({"cta", "cluster"}) == 1;
  Space space = d.takeSpace();
  if (space == Space::Global || space == Space::Parameter)
    d.fail("an mbarrier is in shared memory");
  enum { Init, Wait, Arrive, Expect, Complete };
  int op =
      d.expectOneOf({"init", "try_wait", "arrive", "expect_tx", "complete_tx"});
  if (op == Init)
    decodeInit(d, space);
  else if (op == Wait)
    decodeWait(d, space, clusterScope);
  else if (op == Complete)
    decodeCompleteTx(d, space);
  else
    decodeArrive(d, space, op == Arrive, clusterScope);
  return true;
}

} // namespace mlir::kernel::simulator
