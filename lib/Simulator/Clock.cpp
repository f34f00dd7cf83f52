#include "Clock.h"

namespace mlir::kernel::simulator {

void Clock::raise(size_t index, Stamp stamp) {
  if (index >= stamps.size())
    stamps.resize((index | 1) + 1);
  stamps[index] = std::max(stamps[index], stamp);
}

void Clock::meet(const Clock &other) {
  // Only accesses to shared memory use a meet.
  grid = {};
  stamps.resize(std::min(stamps.size(), other.stamps.size()));
  for (size_t i = 0; i < stamps.size(); ++i)
    stamps[i] = std::min(stamps[i], other.stamps[i]);
}

void Clock::join(const Clock &other, Agent first) {
  size_t size = other.stamps.size();
  if (size > stamps.size())
    stamps.resize(size);
  Stamp *mine = stamps.data();
  const Stamp *theirs = other.stamps.data();
  for (size_t i = 2 * size_t(first); i < size; ++i)
    mine[i] = std::max(mine[i], theirs[i]);
  if (first == 0)
    grid.join(other.grid);
}

GridClock Clock::exported(GridClock::Key own) const {
  GridClock::Stamps known(stamps.size() / 2);
  for (size_t agent = 0; agent < known.size(); ++agent)
    known[agent] = stamps[2 * agent];
  GridClock all(own, std::move(known));
  all.join(grid);
  return all;
}

void Clock::join(const GridClock &other, GridClock::Key own) {
  grid.join(other);
  ArrayRef<Stamp> known = other.of(own);
  for (Agent agent = known.size(); agent-- > 0;)
    learn(agent, known[agent]);
}

void WarpClocks::reset(Agent firstAgent, const ClockRef &empty) {
  first = firstAgent;
  time = 1;
  clocks.fill(empty);
  copyAgents = 0;
  fenced = copiesFenced = {};
}

Mask WarpClocks::sharing(unsigned lane) const {
  Mask same = 0;
  for (unsigned other = 0; other < warpSize; ++other)
    same |= Mask(clocks[other] == clocks[lane]) << other;
  return same;
}

void WarpClocks::update(Mask lanes, llvm::function_ref<void(Clock &)> change) {
  while (lanes) {
    unsigned lane = firstLane(lanes);
    Mask same = sharing(lane) & lanes;
    auto changed = llvm::makeIntrusiveRefCnt<Clock>(*clocks[lane]);
    change(*changed);
    adopt(same, changed);
    lanes &= ~same;
  }
}

ClockRef WarpClocks::common() const {
  Mask lanes = ~sharing(0);
  if (!lanes)
    return clocks[0];
  auto all = llvm::makeIntrusiveRefCnt<Clock>(*clocks[0]);
  for (; lanes; lanes &= ~sharing(firstLane(lanes)))
    all->meet(*clocks[firstLane(lanes)]);
  return all;
}

ClockRef WarpClocks::snapshot(unsigned lane) {
  auto clock = llvm::makeIntrusiveRefCnt<Clock>();
  release(1u << lane, *clock);
  return clock;
}

void WarpClocks::release(Mask lanes, Clock &into) {
  for (Mask left = lanes; left; left &= ~sharing(firstLane(left)))
    into.join(*clocks[firstLane(left)]);
  for (unsigned lane : Lanes{lanes}) {
    into.learn(first + lane, time);
    into.fence(first + lane, fenced[lane]);
    if (copiesFenced[lane])
      into.fence(copyAgents + lane, copiesFenced[lane]);
  }
  tick();
}

void WarpClocks::acquire(Mask lanes, const Clock &from) {
  update(lanes, [&](Clock &clock) { clock.join(from); });
}

void WarpClocks::acquire(Mask lanes, const GridClock &from,
                         GridClock::Key own) {
  update(lanes, [&](Clock &clock) { clock.join(from, own); });
}

void WarpClocks::adopt(Mask lanes, const ClockRef &clock) {
  for (unsigned lane : Lanes{lanes})
    clocks[lane] = clock;
}

void WarpClocks::learn(Mask lanes, Agent agent, Stamp stamp) {
  update(lanes, [&](Clock &clock) { clock.learn(agent, stamp); });
}

void WarpClocks::fenceProxy(Mask lanes, ArrayRef<Agent> unattended) {
  update(unattended.empty() ? 0 : lanes, [&](Clock &clock) {
    for (Agent warp : unattended)
      for (Agent agent = warp; agent < warp + warpSize; ++agent)
        clock.fence(agent, clock.known(agent));
  });
  for (unsigned lane : Lanes{lanes}) {
    fenced[lane] = time;
    if (copyAgents)
      copiesFenced[lane] = clocks[lane]->known(copyAgents + lane);
  }
  tick();
}

} // namespace mlir::kernel::simulator
