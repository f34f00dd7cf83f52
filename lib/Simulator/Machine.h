// The state of a running kernel: launch, cluster, block and warp.

#ifndef KERNEL_MLIR_SIMULATOR_MACHINE_H
#define KERNEL_MLIR_SIMULATOR_MACHINE_H

#include "GlobalHistory.h"
#include "GlobalMemory.h"
#include "GlobalOrder.h"
#include "WgmmaRegisters.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/Twine.h"

#include <cstring>
#include <deque>
#include <map>

namespace mlir::kernel::simulator {

struct Block;
struct Cluster;
struct Mbarrier;

inline uint64_t volume(Dim3 e) { return uint64_t(e[0]) * e[1] * e[2]; }
inline Dim3 delinearize(uint64_t index, Dim3 e) {
  return {uint32_t(index % e[0]), uint32_t(index / e[0] % e[1]),
          uint32_t(index / e[0] / e[1])};
}
std::string toString(Dim3 extents);

/// How a lane of a register row holds a `T`.
template <typename T>
using Stored = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
T fromStored(Stored<T> bits) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(bits);
  else
    return T(bits);
}

template <typename T>
Stored<T> toStored(T value) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<uint32_t>(value);
  else if constexpr (sizeof(T) == 2)
    return uint16_t(value);
  else
    return Stored<T>(value);
}

enum class Space { Generic, Global, Parameter, Shared, Cluster, Local };

/// Shared addresses are as on Hopper: the block's rank is in the top byte, and
/// the first KiB is the system's.
constexpr unsigned rankShift = 24;
constexpr uint32_t sharedStart = 1024;
/// The generic address of shared address 0. No host pointer looks like it.
constexpr uint64_t sharedWindow = uint64_t(0x5a5a) << 48;
/// Likewise for a thread's local memory.
constexpr uint64_t localWindow = uint64_t(0x5b5b) << 48;

/// Applies a TMA or wgmma swizzle of 0, 32, 64 or 128 bytes to an address.
inline uint32_t swizzled(uint32_t address, uint32_t swizzle) {
  return swizzle ? address ^ ((address >> 3) & (swizzle - 16)) : address;
}

/// What the simulator keeps in a `runtime::TensorMap`.
struct EncodedTensorMap {
  static constexpr uint64_t valid = 0x70614d726f736e54;
  uint64_t mark = valid;
  runtime::TensorMapSpec spec;
};

/// What the launches of one call share, since they may overlap.
struct Call final : runtime::CallRecord {
  std::deque<LaunchRecord> launches;
  GlobalHistory history;
  /// By address.
  std::map<uint64_t, Flag> flags;
  /// The number of strong writes so far.
  Stamp versions = 0;
};

struct Launch {
  const Program &program;
  const Options &options;
  Dim3 grid, block, cluster;
  uint32_t sharedBytes;
  ArrayRef<uint8_t> parameters;
  GlobalMemory memory;
  Call &call;
  /// The last of the call's launches.
  LaunchRecord &record;
  uint64_t randomState;
  /// The report of the first fault.
  std::string fault;

  /// The next seeded number below `limit`.
  uint32_t random(uint32_t limit);
  /// Whether a piece of asynchronous work completes as it is issued.
  bool completesEarly();
  /// What each thread has before any `setmaxnreg`.
  uint32_t registersAtLaunch() const;
};

/// Runs every block of the launch.
llvm::Error runLaunch(Launch &launch);

/// The instruction and thread that a fault is blamed on. Asynchronous work
/// keeps that of its issue.
struct Site {
  Cluster *cluster;
  /// Counted through the cluster, in whole warps.
  uint32_t thread;
  uint32_t line;

  Step fail(StringRef kind, const Twine &detail) const;
  /// Checks an address in global memory, and gives it as a pointer, or null.
  uint8_t *global(uint64_t address, uint64_t size, uint64_t alignment,
                  bool writes) const;
  /// Checks an access to global memory for races, and records it. False after a
  /// fault. A store gives its `value`, since stores of equal values do not
  /// race.
  inline bool touchGlobal(uint64_t address, uint32_t size, const Access &access,
                          const Viewpoint &viewpoint,
                          const uint8_t *value = nullptr,
                          Scope scope = Scope::None) const;

private:
  bool touchChanging(uint64_t address, uint32_t size, const Access &access,
                     const Viewpoint &viewpoint, const uint8_t *value,
                     Scope scope) const;
};

/// Some bytes of a block's shared memory. False after a fault.
struct SharedPlace {
  Block *block = nullptr;
  uint32_t offset = 0;

  explicit operator bool() const { return block; }
  SharedPlace operator+(uint32_t bytes) const {
    return {block, offset + bytes};
  }
  inline uint8_t *data() const;
  /// As `SharedMemory::touch`, but reports the hazard and returns false.
  inline bool touch(uint32_t size, const Access &access,
                    const Viewpoint &viewpoint,
                    const uint8_t *value = nullptr) const;
  bool report(const Hazard &hazard, const Access &access) const;
};

/// One thread's groups of `cp.async` or of bulk stores.
struct CopyQueue {
  struct Write {
    Stamp group;
    uint8_t *to;
    /// What lies past `size` is filled with zeros.
    const uint8_t *from;
    uint32_t size, filled;
    /// Holds the source of a bulk store, which may be reused before it lands.
    std::shared_ptr<std::vector<uint8_t>> staged;

    void land() const;
  };

  /// The stamp of the copies that are issued now.
  Stamp openStamp = 1;
  /// The last stamp of each group that has been committed.
  std::vector<Stamp> groupEnds;
  Stamp lastIssued = 0, waitedFor = 0;
  /// The last group of bulk stores that is known to have landed.
  Stamp landed = 0;
  uint32_t lastLine = 0;
  std::vector<Write> late;

  /// Lands the writes of groups up to `group`.
  void land(Stamp group);
};

/// State that few kernels need for each lane.
struct LaneState {
  CopyQueue copies, bulkStores;
  /// Stands for the reads of bulk stores, and the next agent for their writes,
  /// which finish later.
  Agent bulkAgent = 0;
  /// The mbarriers that the lane has initialised.
  SmallVector<std::pair<Agent, Stamp>> initialised;
  /// What its fences let a relaxed arrival pass on.
  ClockRef fenced;
  FenceState fences;
  std::vector<uint8_t> local;
};

/// Lanes that are at the same instruction.
struct Path {
  uint32_t pc;
  Mask lanes;
};

struct Warp {
  Warp(Block &block, uint32_t index);
  void reset();

  template <typename T = uint32_t>
  T *row(Slot slot) const {
    return reinterpret_cast<T *>(&registers[slot]);
  }
  template <typename T>
  void write(Slot slot, const T (&values)[warpSize], Mask active) {
    if (active == allLanes)
      std::memcpy(row(slot), values, sizeof(values));
    else
      for (unsigned lane : Lanes{active})
        row<T>(slot)[lane] = values[lane];
  }
  /// The lanes in which a predicate is true.
  Mask test(Slot predicate) const;
  /// The value that all active lanes must agree on. Nothing after a fault.
  template <typename T = uint32_t>
  std::optional<T> uniform(Slot slot, Mask active, StringRef what) {
    const T *values = row<T>(slot);
    for (unsigned lane : Lanes{active})
      if (values[lane] != values[firstLane(active)]) {
        fail(lane, "illegal operand", what + " differs between lanes");
        return std::nullopt;
      }
    return values[firstLane(active)];
  }

  LaneState &lane(unsigned index);
  Site site(unsigned lane) const {
    return {&cluster, firstThread + lane, line};
  }
  Step fail(unsigned lane, StringRef kind, const Twine &detail) const {
    return site(lane).fail(kind, detail);
  }
  /// Blocks. `reason` gives a string, and is called only for a deadlock.
  template <typename Fn>
  Step waitFor(Fn reason) {
    if (deadlockReason)
      *deadlockReason = reason();
    return Step::Wait;
  }

  /// An access that a lane itself makes now.
  Access access(Access::Kind kind, unsigned lane) const {
    return {kind,       false,          uint16_t(firstThread),
            1u << lane, clocks.agent(), clocks.now(),
            line};
  }
  /// Checks bounds and alignment. `space` is generic, shared or cluster.
  SharedPlace shared(unsigned lane, Space space, uint64_t address,
                     uint32_t size, uint32_t alignment) const;
  /// Checks bounds and alignment. Null after a fault.
  uint8_t *local(unsigned lane, uint64_t offset, uint32_t size);
  /// Notes that a lane uses a peer's memory, which must outlive that use. An
  /// arrival at `barrier` is known to be over once its phase is.
  bool usePeer(unsigned lane, Block &peer, const Mbarrier *barrier = nullptr);
  /// False, with a fault, if a kernel from before the call may still be
  /// running. That one could be using any memory.
  bool mayUseGlobal(unsigned lane) const;

  Launch &launch;
  Cluster &cluster;
  Block &block;
  const uint32_t index, firstThread;

  /// Sorted by rank.
  SmallVector<Path, 2> paths;
  Mask live = 0;
  /// Of the instruction that is running.
  uint32_t line = 0;
  std::string *deadlockReason = nullptr;

  WarpClocks clocks;
  WgmmaRegisters wgmma;
  /// Zero until it is needed.
  Agent wgmmaAgent = 0;
  /// Whether the last `mbarrier.try_wait` gave up.
  bool timedOut = false;
  std::vector<LaneState> laneStates;

  enum class BarrierState { Away, Waiting, Released } barrier;
  uint32_t clusterArrivals = 0, clusterWaits = 0;
  uint32_t registerBudget = 0;

private:
  struct alignas(64) Row {
    uint32_t lanes[warpSize];
  };
  std::unique_ptr<Row[]> registers;
};

struct NamedBarrier {
  uint32_t arrivedWarps = 0;
  /// Zero stands for every warp that has not exited.
  uint32_t expectedWarps = 0;
  Clock gathered;
  SmallVector<Warp *> waiting;
};

struct Mbarrier {
  Agent agent = 0;
  /// The stamp that says that it is initialised. Each phase takes the next.
  Stamp initialised = 0;
  Access initialiser = {};
  uint32_t expected = 0, pending = 0, phase = 0;
  int64_t pendingBytes = 0;
  /// Whether a wait has seen the last phase complete.
  bool observed = true;
  /// What arrivals have passed on. Peers' releases count only for a wait with
  /// the cluster's scope.
  Clock gathered, gatheredFromPeers;
  /// What waiting for the last complete phase teaches.
  ClockRef released = nullptr, releasedByPeers = nullptr;

  Stamp phaseStamp() const { return initialised + phase + 1; }
  /// Adds to the bytes that the phase waits for, and takes arrivals from it.
  Step update(const Site &site, int64_t bytes, uint32_t arrivals);
};

/// The mbarrier at `place`, which the viewpoint must know to be initialised.
/// Null after a fault.
Mbarrier *findMbarrier(const Site &site, SharedPlace place,
                       const Viewpoint &viewpoint);

struct Block {
  Block(Cluster &cluster, uint32_t rank);
  void reset(Dim3 blockId);

  uint32_t sharedAddress(uint32_t offset) const {
    return (rank << rankShift) + sharedStart + offset;
  }
  void releaseIfComplete(NamedBarrier &barrier);
  /// Checks that lanes leave nothing behind, and takes them out of barriers.
  Step exit(Warp &warp, Mask lanes);

  /// The last use of this block's memory by a thread of another block, or by
  /// TMA. It is over once either of the two stamps is known.
  struct PeerUse {
    Site site;
    Stamp ofThread, ofPhase;
  };

  Cluster &cluster;
  const uint32_t rank;
  Dim3 id = {};
  SharedMemory memory;
  std::deque<Warp> warps;
  uint32_t liveWarps = 0;
  std::array<NamedBarrier, 16> barriers;
  std::map<uint32_t, Mbarrier> mbarriers;
  /// The first `cp.async` agent of each warp that leaves it to an mbarrier to
  /// wait for its copies.
  SmallVector<Agent, 4> unattendedCopies;
  /// For each thread of a warp, as `setmaxnreg` counts them.
  uint32_t freeRegisters = 0;
  uint32_t clusterWaits = 0;
  /// Whether a thread has run `griddepcontrol.wait`, and whether one has run
  /// `griddepcontrol.launch_dependents` with no such wait before it.
  bool waitedForGrid = false, triggeredEarly = false;
  /// What must be finished before the block exits, by the agents of the thread
  /// and of the mbarrier. An agent of 0 means that there is none.
  std::map<std::pair<Agent, Agent>, PeerUse> peerUses;
  /// All that the threads which have exited knew.
  Clock exited;
};

struct Cluster {
  /// Stands for the stream's previous kernel.
  static constexpr Agent previousGrid = 0;

  explicit Cluster(Launch &launch);
  /// Starts the cluster with this index in the grid.
  void reset(uint32_t newIndex);

  /// Threads come first. The agents from here on are asynchronous work.
  Agent firstAsyncAgent() const {
    return previousGrid + 1 + warps.size() * warpSize;
  }
  Agent newAgents(uint32_t count) { return (agents += count) - count; }
  GridClock::Key key() const {
    return GridClock::clusterKey(launch.record.index, index);
  }
  /// Such as `block (1, 0, 0), thread 37`.
  std::string describeThread(uint32_t thread) const;
  void releaseIfComplete();

  Launch &launch;
  const uint32_t warpsPerBlock;
  std::deque<Block> blocks;
  std::vector<Warp *> warps;
  const ClockRef emptyClock;
  /// Its place in the grid.
  uint32_t index = 0;
  Agent agents = 0;
  /// TMA loads that have not landed.
  std::deque<llvm::unique_function<Step()>> transfers;
  uint64_t instructionsRun = 0;

  uint32_t barriersPassed = 0;
  Clock gathered;
  ClockRef released;
};

bool Site::touchGlobal(uint64_t address, uint32_t size, const Access &access,
                       const Viewpoint &viewpoint, const uint8_t *value,
                       Scope scope) const {
  return !cluster->launch.memory.mayChange(address, size) ||
         touchChanging(address, size, access, viewpoint, value, scope);
}

uint8_t *SharedPlace::data() const { return block->memory.data(offset); }

bool SharedPlace::touch(uint32_t size, const Access &access,
                        const Viewpoint &viewpoint,
                        const uint8_t *value) const {
  std::optional<Hazard> hazard =
      block->memory.touch(offset, size, access, viewpoint, value);
  return !hazard || report(*hazard, access);
}

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_MACHINE_H
