#include "Clock.h"

namespace mlir::kernel::simulator {

void Clock::raise(size_t index, Stamp stamp) {
  if (index >= stamps.size())
    stamps.resize((index | 1) + 1);
  stamps[index] = std::max(stamps[index], stamp);
}

void Clock::fenceAllKnown() {
  for (size_t i = 0; i < stamps.size(); i += 2)
    stamps[i + 1] = std::max(stamps[i], stamps[i + 1]);
}

void Clock::join(const Clock &other) {
  size_t size = other.stamps.size();
  if (size > stamps.size())
    stamps.resize(size);
  Stamp *mine = stamps.data();
  const Stamp *theirs = other.stamps.data();
  for (size_t i = 0; i < size; ++i)
    mine[i] = std::max(mine[i], theirs[i]);
}

void WarpClocks::reset(Agent firstAgent, const ClockRef &empty) {
  first = firstAgent;
  time = 1;
  clocks.fill(empty);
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

ClockRef WarpClocks::pooled(Mask lanes) const {
  if (!(lanes & ~sharing(firstLane(lanes))))
    return clocks[firstLane(lanes)];
  auto all = llvm::makeIntrusiveRefCnt<Clock>();
  for (; lanes; lanes &= ~sharing(firstLane(lanes)))
    all->join(*clocks[firstLane(lanes)]);
  return all;
}

void WarpClocks::release(Mask lanes, Clock &into) {
  for (Mask left = lanes; left; left &= ~sharing(firstLane(left)))
    into.join(*clocks[firstLane(left)]);
  for (unsigned lane : Lanes{lanes})
    into.learn(first + lane, time);
  tick();
}

void WarpClocks::acquire(Mask lanes, const Clock &from) {
  update(lanes, [&](Clock &clock) { clock.join(from); });
}

void WarpClocks::adopt(Mask lanes, const ClockRef &clock) {
  for (unsigned lane : Lanes{lanes})
    clocks[lane] = clock;
}

void WarpClocks::learn(Mask lanes, Agent agent, Stamp stamp) {
  update(lanes, [&](Clock &clock) { clock.learn(agent, stamp); });
}

void WarpClocks::fenceProxy(Mask lanes) {
  // Lanes that share a clock hear of each other's fences too early. No race
  // hides behind that, since an access must be both known and fenced.
  update(lanes, [&](Clock &clock) {
    clock.fenceAllKnown();
    for (unsigned lane : Lanes{lanes})
      clock.fence(first + lane, time);
  });
  tick();
}

} // namespace mlir::kernel::simulator
