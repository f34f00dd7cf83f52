#include "Machine.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::kernel::simulator {

std::string toString(Dim3 e) {
  return ("(" + Twine(e[0]) + ", " + Twine(e[1]) + ", " + Twine(e[2]) + ")")
      .str();
}

uint32_t Launch::random(uint32_t limit) {
  randomState = randomState * 6364136223846793005 + 1442695040888963407;
  return (randomState >> 32) * limit >> 32;
}

bool Launch::completesEarly() {
  return options.ordering == Ordering::Random
             ? random(2)
             : options.ordering == Ordering::Early;
}

uint32_t Launch::registersAtLaunch() const {
  constexpr uint32_t registersPerSm = 65536, mostPerThread = 256;
  uint32_t threads = llvm::alignTo(volume(block), warpSize);
  uint32_t share = registersPerSm / (threads * program.minBlocksPerSm) / 8 * 8;
  return std::min(share, program.maxRegisters.value_or(mostPerThread));
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

static Dim3 blockId(const LaunchRecord &launch, uint32_t cluster,
                    uint32_t rank) {
  Dim3 shape = launch.cluster, count;
  for (unsigned axis = 0; axis < 3; ++axis)
    count[axis] = launch.grid[axis] / shape[axis];
  Dim3 origin = delinearize(cluster, count), id = delinearize(rank, shape);
  for (unsigned axis = 0; axis < 3; ++axis)
    id[axis] += origin[axis] * shape[axis];
  return id;
}

static std::string describe(const LaunchRecord &launch, uint32_t cluster,
                            uint32_t thread) {
  return "block " +
         toString(blockId(launch, cluster, thread / launch.threads)) +
         ", thread " + std::to_string(thread % launch.threads);
}

std::string Cluster::describeThread(uint32_t thread) const {
  return describe(launch.record, index, thread);
}

Step Site::fail(StringRef kind, const Twine &detail) const {
  Launch &launch = cluster->launch;
  if (launch.fault.empty())
    launch.fault = (kind + " in kernel '" + launch.program.name + "', " +
                    cluster->describeThread(thread) + "\n  " +
                    launch.program.quote(line) + "\n  " + detail)
                       .str();
  return Step::Fault;
}

bool SharedPlace::report(const Hazard &hazard, const Access &access) const {
  Cluster &cluster = block->cluster;
  Site site{&cluster, access.thread + firstLane(access.lanes), access.line};
  std::string what = (access.kind == Access::Read ? "reads" : "writes") +
                     (" byte " + std::to_string(hazard.offset)) +
                     " of the shared memory of block " + toString(block->id);
  if (hazard.kind == Hazard::Unwritten) {
    site.fail("read of unwritten shared memory",
              what + ", which nothing has written yet");
    return false;
  }
  const Access &earlier = hazard.earlier;
  std::string other =
      (earlier.kind == Access::Read ? "the read by " : "the write by ") +
      cluster.describeThread(earlier.thread + firstLane(earlier.lanes)) +
      "\n  " + cluster.launch.program.quote(earlier.line);
  if (hazard.kind == Hazard::Race)
    site.fail("shared-memory race",
              what + ", but nothing orders it after " + other);
  else
    site.fail("missing proxy fence",
              what + ", but no fence.proxy.async of its own thread follows " +
                  other);
  return false;
}

static void report(const Site &site, const GlobalHazard &hazard, bool writes,
                   bool waited) {
  const Launch &launch = site.cluster->launch;
  const GlobalAccess &earlier = hazard.earlier;
  const LaunchRecord &owner = launch.call.launches[earlier.launch];
  std::string what =
      (writes ? "writes " : "reads ") + launch.memory.name(hazard.address);
  std::string other =
      (earlier.kind == Access::Read ? "the read by " : "the write by ") +
      describe(owner, earlier.cluster,
               earlier.thread + firstLane(earlier.lanes));
  std::string line = "\n  " + owner.program->quote(earlier.line);
  if (hazard.lacksProxyFence) {
    site.fail("missing proxy fence",
              what + ", but no fence.proxy.async for global memory follows " +
                  other + line);
  } else if (&owner == &launch.record) {
    site.fail("global-memory race",
              what + ", but nothing orders it after " + other + line);
  } else {
    std::string why = "this thread has not waited for it";
    if (waited)
      why = "kernel '" + launch.call.launches[owner.index + 1].program->name +
            "', which follows it, can end without waiting for it";
    site.fail("missing griddepcontrol.wait",
              what + ", in a global-memory race with " + other +
                  " of kernel '" + owner.program->name +
                  "', which may still be running: " + why + line);
  }
}

bool Site::touchChanging(uint64_t address, uint32_t size, const Access &access,
                         const Viewpoint &viewpoint, const uint8_t *value,
                         Scope scope) const {
  Launch &launch = cluster->launch;
  if (!launch.options.findsGlobalRaces)
    return true;
  Call &call = launch.call;
  bool writes = access.kind != Access::Read;
  bool waited = viewpoint.clock->known(Cluster::previousGrid);
  GlobalAccess global{access, cluster->index, launch.record.index,
                      uint8_t(thread / launch.record.threads), scope};
  if (writes && scope != Scope::None)
    global.version = ++call.versions;
  else if (writes && !call.flags.empty())
    call.flags.erase(call.flags.lower_bound(address),
                     call.flags.lower_bound(address + size));
  std::optional<GlobalHazard> hazard =
      call.history.touch(address, size, global, viewpoint,
                         launch.record.running[waited].launches, value);
  if (hazard)
    report(*this, *hazard, writes, waited);
  return !hazard;
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

static void reportMisaligned(const Site &site, uint64_t address,
                             uint64_t alignment) {
  site.fail("misaligned access", "address 0x" + llvm::utohexstr(address, true) +
                                     " is not a multiple of " +
                                     Twine(alignment));
}

uint8_t *Site::global(uint64_t address, uint64_t size, uint64_t alignment,
                      bool writes) const {
  GlobalMemory &memory = cluster->launch.memory;
  if (address & (alignment - 1)) {
    reportMisaligned(*this, address, alignment);
    return nullptr;
  }
  if (!memory.allows(address, size, writes)) {
    fail("out-of-bounds access", (writes ? "writes " : "reads ") + Twine(size) +
                                     " bytes " +
                                     memory.describe(address, size));
    return nullptr;
  }

  return reinterpret_cast<uint8_t *>(address);
}

SharedPlace Warp::shared(unsigned lane, Space space, uint64_t address,
                         uint32_t size, uint32_t alignment) const {
  uint32_t rank = uint32_t(address) >> rankShift;
  int64_t offset = int64_t(address % (1 << rankShift)) - sharedStart;
  bool mapped = space == Space::Shared ? rank == block.rank
                                       : rank < cluster.blocks.size();
  if (!mapped ||
      (space == Space::Generic && address >> 32 != sharedWindow >> 32))
    fail(lane, "out-of-bounds access",
         "address 0x" + llvm::utohexstr(address, true) +
             " is not in the shared memory of this " +
             (space == Space::Shared ? "block" : "cluster"));
  else if (offset < 0 || offset + size > launch.sharedBytes)
    fail(lane, "out-of-bounds access",
         "uses " + Twine(size) + " bytes at byte " + Twine(offset) +
             " of shared memory, which has " + Twine(launch.sharedBytes));
  else if (address & (alignment - 1))
    reportMisaligned(site(lane), uint32_t(address), alignment);
  else
    return {rank == block.rank ? &block : &cluster.blocks[rank],
            uint32_t(offset)};
  return {};
}

uint8_t *Warp::local(unsigned index, uint64_t offset, uint32_t size) {
  std::vector<uint8_t> &bytes = lane(index).local;
  bytes.resize(launch.program.localBytes, 0xff);
  if (offset > bytes.size() || size > bytes.size() - offset)
    fail(index, "out-of-bounds access",
         "uses " + Twine(size) + " bytes at byte " + Twine(offset) +
             " of local memory, which has " + Twine(bytes.size()));
  else if (offset % size)
    reportMisaligned(site(index), offset, size);
  else
    return &bytes[offset];
  return nullptr;
}

bool Warp::usePeer(unsigned lane, Block &peer, const Mbarrier *barrier) {
  if (&peer == &block)
    return true;
  if (block.clusterWaits == 0)
    fail(lane, "use of an absent block",
         "block " + toString(peer.id) +
             " may not have started: no cluster barrier comes first");
  else if (peer.liveWarps == 0)
    fail(lane, "early exit",
         "uses the shared memory of block " + toString(peer.id) +
             ", which has exited");
  peer.peerUses[{clocks.agent() + lane, barrier ? barrier->agent : 0}] = {
      site(lane), clocks.now(), barrier ? barrier->phaseStamp() : 0};
  return launch.fault.empty();
}

bool Warp::mayUseGlobal(unsigned lane) const {
  bool waited = clocks.of(lane)->known(Cluster::previousGrid);
  if (!launch.record.running[waited].outsider)
    return true;
  std::string detail =
      "a dependent launch uses global memory while the previous kernel may "
      "still be running";
  if (uint16_t index = launch.record.index)
    detail = "a dependent launch uses global memory while a kernel from before "
             "the call may still be running: kernel '" +
             launch.call.launches[waited ? 0 : index - 1].program->name +
             "' lets the next one start without waiting for the one before";
  fail(lane, "missing griddepcontrol.wait", detail);
  return false;
}

//===----------------------------------------------------------------------===//
// Start and exit
//===----------------------------------------------------------------------===//

void CopyQueue::Write::land() const {
  if (size)
    std::memcpy(to, from, size);
  std::memset(to + size, 0, filled - size);
}

void CopyQueue::land(Stamp group) {
  auto write = late.begin();
  for (; write != late.end() && write->group <= group; ++write)
    write->land();
  late.erase(late.begin(), write);
}

Warp::Warp(Block &block, uint32_t index)
    : launch(block.cluster.launch), cluster(block.cluster), block(block),
      index(index),
      firstThread((block.rank * cluster.warpsPerBlock + index) * warpSize) {
  size_t slots = launch.program.slotNames.size();
  registers.reset(new Row[slots]);
  // A register that is read before it is written holds NaN in every format.
  std::memset(registers.get(), 0xff, slots * sizeof(Row));
  for (const Preset &preset : launch.program.presets)
    if (preset.wide)
      std::fill_n(row<uint64_t>(preset.slot), warpSize, preset.value);
    else
      std::fill_n(row(preset.slot), warpSize, preset.value);
}

void Warp::reset() {
  uint64_t threads = volume(launch.block) - index * warpSize;
  live = threads < warpSize ? (1u << threads) - 1 : allLanes;
  paths = {{0, live}};
  clocks.reset(cluster.newAgents(warpSize), cluster.emptyClock);
  if (launch.program.usesWgmma)
    wgmma.reset(launch.program.slotNames.size());
  wgmmaAgent = 0;
  timedOut = false;
  laneStates.clear();
  barrier = BarrierState::Away;
  clusterArrivals = clusterWaits = 0;
  registerBudget = launch.registersAtLaunch();
  for (const Preset &preset : launch.program.presets)
    for (unsigned lane = 0; preset.read && lane < warpSize; ++lane)
      if (preset.wide)
        row<uint64_t>(preset.slot)[lane] = preset.read(*this, lane);
      else
        row(preset.slot)[lane] = preset.read(*this, lane);
}

Mask Warp::test(Slot predicate) const {
  const uint32_t *values = row(predicate);
  Mask lanes = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    lanes |= Mask(values[lane] != 0) << lane;
  return lanes;
}

LaneState &Warp::lane(unsigned index) {
  laneStates.resize(warpSize);
  return laneStates[index];
}

Block::Block(Cluster &cluster, uint32_t rank)
    : cluster(cluster), rank(rank), memory(cluster.launch.sharedBytes) {
  for (uint32_t index = 0; index < cluster.warpsPerBlock; ++index)
    cluster.warps.push_back(&warps.emplace_back(*this, index));
}

void Block::reset(Dim3 blockId) {
  id = blockId;
  memory.reset();
  liveWarps = warps.size();
  for (NamedBarrier &barrier : barriers) {
    barrier.arrivedWarps = 0;
    barrier.gathered.clear();
  }
  mbarriers.clear();
  unattendedCopies.clear();
  freeRegisters = clusterWaits = 0;
  waitedForGrid = triggeredEarly = false;
  peerUses.clear();
  exited.clear();
  for (Warp &warp : warps)
    warp.reset();
}

/// Checks what must be finished when a block's last thread exits.
static Step checkBlockExit(Block &block) {
  auto fail = [&](const Site &site) {
    return site.fail("early exit", "block " + toString(block.id) +
                                       " may exit before this has finished "
                                       "with its shared memory");
  };
  auto isOver = [&](Agent agent, Stamp stamp) {
    return agent && block.exited.known(agent) >= stamp;
  };
  for (auto &[agents, use] : block.peerUses)
    if (!isOver(agents.first, use.ofThread) &&
        !isOver(agents.second, use.ofPhase))
      return fail(use.site);
  for (Warp &warp : block.warps) {
    const Warp &first = block.warps[warp.index / 4 * 4];
    if (warp.wgmma.issuedCount() != first.wgmma.issuedCount())
      return warp.fail(0, "divergent warpgroup",
                       "this warp has issued " +
                           Twine(warp.wgmma.issuedCount()) +
                           " wgmmas, and the first of its warpgroup " +
                           Twine(first.wgmma.issuedCount()));
    for (auto [lane, state] : llvm::enumerate(warp.laneStates)) {
      CopyQueue &stores = state.bulkStores;
      if (stores.waitedFor < stores.lastIssued)
        return fail({&block.cluster, uint32_t(warp.firstThread + lane),
                     stores.lastLine});
      stores.land(stores.lastIssued);
    }
  }
  return Step::Next;
}

Step Block::exit(Warp &warp, Mask lanes) {
  if (warp.wgmma.inFlight())
    return warp.fail(firstLane(lanes), "early exit",
                     "a wgmma has not been waited for");
  if (memory.size() > 0)
    warp.clocks.release(lanes, exited);
  warp.live &= ~lanes;
  if (warp.live)
    return Step::Next;
  --liveWarps;
  for (NamedBarrier &barrier : barriers)
    releaseIfComplete(barrier);
  cluster.releaseIfComplete();
  if (liveWarps)
    return Step::Next;
  LaunchRecord &record = cluster.launch.record;
  record.waitsBeforeEnd |= waitedForGrid;
  record.waitsBeforeTrigger |= waitedForGrid && !triggeredEarly;
  return checkBlockExit(*this);
}

Cluster::Cluster(Launch &launch)
    : launch(launch),
      warpsPerBlock(llvm::divideCeil(volume(launch.block), warpSize)),
      emptyClock(llvm::makeIntrusiveRefCnt<Clock>()) {
  for (uint32_t rank = 0; rank < volume(launch.cluster); ++rank)
    blocks.emplace_back(*this, rank);
}

void Cluster::reset(uint32_t newIndex) {
  index = newIndex;
  agents = previousGrid + 1;
  instructionsRun = barriersPassed = 0;
  gathered.clear();
  for (Block &block : blocks)
    block.reset(blockId(launch.record, index, block.rank));
}

} // namespace mlir::kernel::simulator
