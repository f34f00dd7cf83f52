// Asynchronous copies: `cp.async`, TMA, and `st.async`.

#include "Decoder.h"

namespace mlir::kernel::simulator {

using runtime::TensorMapSpec;

//===----------------------------------------------------------------------===//
// Groups
//===----------------------------------------------------------------------===//

static CopyQueue &queueOf(LaneState &lane, bool bulk) {
  return bulk ? lane.bulkStores : lane.copies;
}

static void commitGroup(Warp &w, Mask active, bool bulk) {
  for (unsigned lane : Lanes{active}) {
    CopyQueue &queue = queueOf(w.lane(lane), bulk);
    queue.groupEnds.push_back(queue.openStamp++);
  }
}

/// With `onlyReads`, bulk stores are done with their source but have not
/// landed.
static void waitForGroups(Warp &w, Mask active, bool bulk, uint64_t groupsLeft,
                          bool onlyReads) {
  for (unsigned lane : Lanes{active}) {
    CopyQueue &queue = queueOf(w.lane(lane), bulk);
    if (queue.groupEnds.size() <= groupsLeft)
      continue;
    Stamp finished = queue.groupEnds.rbegin()[ptrdiff_t(groupsLeft)];
    if (!onlyReads)
      queue.land(finished);
    if (bulk && !onlyReads &&
        queue.landed < std::min(finished, queue.lastIssued)) {
      queue.landed = finished;
      w.clocks.learn(1u << lane, w.lane(lane).bulkAgent + 1, finished);
    }
    if (queue.waitedFor >= std::min(finished, queue.lastIssued))
      continue;
    queue.waitedFor = finished;
    w.clocks.learn(1u << lane,
                   bulk ? w.lane(lane).bulkAgent : w.clocks.copyAgents + lane,
                   finished);
  }
}

static bool decodeGroups(Decoder &d, bool bulk) {
  enum { Commit, Wait, WaitAll };
  int op = d.takeOneOf({"commit_group", "wait_group"});
  if (op < 0 && !bulk && d.take("wait_all"))
    op = WaitAll;
  if (op < 0)
    return false;
  bool onlyReads = bulk && d.take("read");
  uint64_t groupsLeft = op == Wait ? d.immediate() : 0;
  d.run([=](Warp &w, Mask active) {
    if (op != Wait)
      commitGroup(w, active, bulk);
    if (op != Commit)
      waitForGroups(w, active, bulk, groupsLeft, onlyReads);
    return Step::Next;
  });
  return true;
}

//===----------------------------------------------------------------------===//
// cp.async
//===----------------------------------------------------------------------===//

static void decodeAsyncCopy(Decoder &d) {
  bool bypassesL1 = d.expectOneOf({"ca", "cg"});
  d.expectOneOf({"shared", "shared::cta"});
  d.expect("global");
  d.takeCacheHints();
  Address to = d.address(), from = d.address();
  int64_t size = d.immediate();
  if (size != 16 && (bypassesL1 || (size != 4 && size != 8)))
    d.fail("cp.async copies 16 bytes, or with .ca also 4 or 8");
  std::optional<Slot> sourceSize;
  if (d.peek())
    sourceSize = d.source(32);

  d.run([=](Warp &w, Mask active) {
    if (!w.clocks.copyAgents)
      w.clocks.copyAgents = w.cluster.newAgents(warpSize);
    bool early = w.launch.completesEarly();
    for (unsigned lane : Lanes{active}) {
      uint32_t bytes = sourceSize ? w.row(*sourceSize)[lane] : size;
      if (bytes > size)
        return w.fail(lane, "illegal operand",
                      "a source of " + Twine(bytes) + " bytes for a copy of " +
                          Twine(size));
      const uint8_t *source = nullptr;
      if (bytes && w.mayUseGlobal(lane))
        source = w.site(lane).global(from.of(w, lane), bytes, size, false);
      if (bytes && !source)
        return Step::Fault;

      CopyQueue &queue = w.lane(lane).copies;
      Access access = w.access(Access::Write, lane);
      access.agent = w.clocks.copyAgents;
      access.stamp = queue.lastIssued = queue.openStamp;
      if (bytes && !w.site(lane).touchGlobal(from.of(w, lane), bytes,
                                             access.as(Access::Read),
                                             w.clocks.viewpoint(lane)))
        return Step::Fault;
      SharedPlace place =
          w.shared(lane, Space::Shared, to.of(w, lane), size, size);
      if (!place || !place.touch(size, access, w.clocks.viewpoint(lane)))
        return Step::Fault;
      CopyQueue::Write write{access.stamp, place.data(),   source,
                             bytes,        uint32_t(size), nullptr};
      early ? write.land() : queue.late.push_back(write);
    }
    return Step::Next;
  });
}

/// The arrival is made at once, and tells of the lane's copies alone. They get
/// a stamp of their own, but stay in their group.
static void decodeCopyArrival(Decoder &d) {
  for (StringRef word : {"arrive", "noinc", "b64"})
    d.expect(word);
  d.expectOneOf({"shared", "shared::cta"});
  d.run([address = d.address()](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      Mbarrier *barrier =
          findMbarrier(w.site(lane),
                       w.shared(lane, Space::Shared, address.of(w, lane), 8, 8),
                       w.clocks.viewpoint(lane));
      if (!barrier)
        return Step::Fault;
      CopyQueue &queue = w.lane(lane).copies;
      Stamp stamp = queue.openStamp++;
      queue.land(stamp);
      if (w.clocks.copyAgents)
        barrier->gathered.learn(w.clocks.copyAgents + lane, stamp);
      if (barrier->update(w.site(lane), 0, 1) == Step::Fault)
        return Step::Fault;
    }
    if (w.clocks.copyAgents &&
        !llvm::is_contained(w.block.unattendedCopies, w.clocks.copyAgents))
      w.block.unattendedCopies.push_back(w.clocks.copyAgents);
    return Step::Next;
  });
}

//===----------------------------------------------------------------------===//
// TMA
//===----------------------------------------------------------------------===//

constexpr uint32_t chunkBytes = 16, boxAlignment = 128;

namespace {

/// A box of a tensor, as one instruction names it.
struct Box {
  TensorMapSpec spec;
  /// Outermost first, as in the spec.
  std::array<int64_t, TensorMapSpec::maxRank> start = {};

  uint32_t rowBytes() const {
    return spec.box[spec.rank - 1] * spec.elementBytes;
  }
  uint32_t bytes() const {
    uint32_t total = rowBytes();
    for (unsigned i = 0; i + 1 < spec.rank; ++i)
      total *= spec.box[i];
    return total;
  }

  /// Calls `visit(offset in shared memory, global address, bytes in bounds)`
  /// for each 16 bytes, until it returns false.
  template <typename Fn>
  bool forEachChunk(uint32_t sharedOffset, Fn visit) const {
    unsigned inner = spec.rank - 1;
    int64_t rowEnd = spec.extents[inner] * spec.elementBytes;
    for (uint32_t row = 0, rows = bytes() / rowBytes(); row < rows; ++row) {
      uint64_t address = spec.address;
      bool inside = true;
      for (uint32_t i = inner, rest = row; i-- > 0; rest /= spec.box[i]) {
        uint64_t index = start[i] + rest % spec.box[i];
        inside &= index < spec.extents[i];
        address += index * spec.strides[i];
      }
      int64_t column = start[inner] * spec.elementBytes;
      for (uint32_t done = 0; done < rowBytes(); done += chunkBytes) {
        int64_t size = std::clamp<int64_t>(rowEnd - column, 0, chunkBytes);
        if (!visit(swizzled(sharedOffset, spec.swizzle), address + column,
                   uint32_t(inside && column >= 0 ? size : 0)))
          return false;
        sharedOffset += chunkBytes;
        column += chunkBytes;
      }
    }
    return true;
  }
};

struct BoxOperand {
  Address map;
  Slots coordinates;

  /// Nothing after a fault.
  std::optional<Box> read(Warp &w, unsigned lane) const;
};

/// A load on its way to one block.
struct TensorLoad {
  Box box;
  SharedPlace to, barrier;
  Site site;
  /// What its thread knew when it was issued.
  ClockRef clock;

  Step operator()() const;
};

} // namespace

std::optional<Box> BoxOperand::read(Warp &w, unsigned lane) const {
  auto fail = [&](StringRef kind, const Twine &detail) {
    w.fail(lane, kind, detail);
    return std::nullopt;
  };
  ArrayRef<uint8_t> parameters = w.launch.parameters;
  uint64_t offset = map.of(w, lane) - uint64_t(parameters.data());
  EncodedTensorMap encoded{0, {}};
  if (offset < parameters.size() && offset % alignof(runtime::TensorMap) == 0 &&
      offset + sizeof(runtime::TensorMap) <= parameters.size())
    std::memcpy(&encoded, &parameters[offset], sizeof(encoded));
  if (encoded.mark != EncodedTensorMap::valid)
    return fail("illegal operand",
                "not the generic address of a tensor map parameter");

  Box box{encoded.spec};
  const TensorMapSpec &spec = box.spec;
  if (spec.rank != coordinates.size())
    return fail("illegal operand",
                "the tensor map has rank " + Twine(spec.rank));
  if (spec.swizzle && spec.swizzle != box.rowBytes())
    return fail("illegal operand",
                "the simulator only has boxes as wide as their swizzle, not " +
                    Twine(box.rowBytes()) + " bytes in " + Twine(spec.swizzle));
  for (auto [index, slot] : llvm::enumerate(llvm::reverse(coordinates)))
    box.start[index] = int32_t(w.row(slot)[lane]);
  if (int64_t first = box.start[spec.rank - 1];
      first * spec.elementBytes % chunkBytes)
    return fail("misaligned access", "the box starts at element " +
                                         Twine(first) +
                                         " of its rows, not at a multiple of "
                                         "16 bytes");
  if (!w.mayUseGlobal(lane))
    return std::nullopt;
  return box;
}

Step TensorLoad::operator()() const {
  if (to.block->liveWarps == 0)
    return site.fail("early exit", "the copy lands in block " +
                                       toString(to.block->id) +
                                       ", which has exited");
  Viewpoint viewpoint(*clock);
  Mbarrier *counter = findMbarrier(site, barrier, viewpoint);
  if (!counter)
    return Step::Fault;
  // Whoever sees this phase complete knows that the copy has landed.
  Access access{
      Access::Write,         true,     uint16_t(site.thread), 1, counter->agent,
      counter->phaseStamp(), site.line};
  to.block->peerUses[{0, access.agent}] = {site, 0, access.stamp};
  auto copy = [&](uint32_t offset, uint64_t address, uint32_t size) {
    SharedPlace place{to.block, offset};
    // Hopper touches the map's own address for what it fills with zeros.
    if (GlobalMemory &memory = site.cluster->launch.memory;
        size < chunkBytes && !memory.allows(box.spec.address, 1, false)) {
      site.fail("out-of-bounds access",
                "filling in zeros touches the tensor map's address, " +
                    memory.describe(box.spec.address, 1));
      return false;
    }
    const uint8_t *source =
        size ? site.global(address, size, 1, false) : nullptr;
    if (size &&
        !(source &&
          site.touchGlobal(address, size, access.as(Access::Read), viewpoint)))
      return false;
    if (!place.touch(chunkBytes, access, viewpoint))
      return false;
    CopyQueue::Write{0, place.data(), source, size, chunkBytes, nullptr}.land();
    return true;
  };
  if (!box.forEachChunk(to.offset, copy))
    return Step::Fault;
  return counter->update(site, -int64_t(box.bytes()), 0);
}

static BoxOperand takeBox(Decoder &d, unsigned rank) {
  auto [map, coordinates] = d.tensorAddress(rank);
  return {map, coordinates};
}

static void decodeTensorLoad(Decoder &d, unsigned rank, Space space) {
  d.expect("mbarrier::complete_tx::bytes");
  Address to = d.address();
  BoxOperand from = takeBox(d, rank);
  Address counter = d.address();
  std::optional<Slot> multicast;
  if (d.take("multicast::cluster"))
    multicast = d.source(16);

  d.run([=](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      std::optional<Box> box = from.read(w, lane);
      if (!box)
        return Step::Fault;
      SharedPlace place =
          w.shared(lane, space, to.of(w, lane), box->bytes(), boxAlignment);
      SharedPlace barrier = w.shared(lane, space, counter.of(w, lane), 8, 8);
      if (!place || !barrier)
        return Step::Fault;
      Mask blocks =
          multicast ? w.row(*multicast)[lane] : 1 << place.block->rank;
      if (place.block != barrier.block || !blocks ||
          blocks >> w.cluster.blocks.size())
        return w.fail(lane, "illegal operand",
                      "a copy goes to blocks of this cluster, and counts on an "
                      "mbarrier beside its destination");
      for (unsigned target : Lanes{blocks}) {
        place.block = barrier.block = &w.cluster.blocks[target];
        TensorLoad load{*box, place, barrier, w.site(lane),
                        w.clocks.snapshot(lane)};
        if (!w.launch.completesEarly())
          w.cluster.transfers.emplace_back(std::move(load));
        else if (load() == Step::Fault)
          return Step::Fault;
      }
    }
    return Step::Next;
  });
}

static Step storeBox(Warp &w, unsigned lane, const Box &box, SharedPlace from) {
  LaneState &state = w.lane(lane);
  CopyQueue &queue = state.bulkStores;
  if (!state.bulkAgent)
    state.bulkAgent = w.cluster.newAgents(2);
  queue.lastIssued = queue.openStamp;
  queue.lastLine = w.line;
  Site site = w.site(lane);
  Access access{
      Access::Read,    true,  uint16_t(site.thread), 1, state.bulkAgent,
      queue.openStamp, w.line};
  Access landing = access.as(Access::Store);
  ++landing.agent;
  ClockRef clock = w.clocks.snapshot(lane);
  bool early = w.launch.completesEarly() && queue.late.empty();
  auto staged = std::make_shared<std::vector<uint8_t>>();
  staged->reserve(early ? 0 : box.bytes());

  auto copy = [&](uint32_t offset, uint64_t address, uint32_t size) {
    if (size == 0)
      return true;
    // The hardware writes all 16 bytes, even past the end of a row.
    size = 16;
    SharedPlace place{from.block, offset};
    if (!place.touch(size, access, Viewpoint(*clock)))
      return false;
    uint8_t *to = site.global(address, size, 1, true);
    if (!to || !site.touchGlobal(address, size, landing, Viewpoint(*clock),
                                 place.data()))
      return false;
    if (early)
      std::memcpy(to, place.data(), size);
    else
      queue.late.push_back(
          {queue.openStamp, to,
           &*staged->insert(staged->end(), place.data(), place.data() + size),
           size, size, staged});
    return true;
  };
  return box.forEachChunk(from.offset, copy) ? Step::Next : Step::Fault;
}

static void decodeTensorStore(Decoder &d, unsigned rank) {
  BoxOperand to = takeBox(d, rank);
  d.run([=, from = d.address()](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      std::optional<Box> box = to.read(w, lane);
      if (!box)
        return Step::Fault;
      if (*llvm::min_element(box->start) < 0)
        return w.fail(lane, "illegal operand",
                      "a store's coordinates may not be negative");
      SharedPlace place = w.shared(lane, Space::Shared, from.of(w, lane),
                                   box->bytes(), boxAlignment);
      if (!place || storeBox(w, lane, *box, place) == Step::Fault)
        return Step::Fault;
    }
    return Step::Next;
  });
}

/// Only a hint, so it races with nothing.
static void decodeBulkPrefetch(Decoder &d) {
  d.expect("prefetch");
  d.expect("L2");
  d.expect("global");
  Address from = d.address();
  d.run([=, size = d.source(32)](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      uint32_t bytes = w.row(size)[lane];
      if (bytes % 16)
        return w.fail(lane, "illegal operand",
                      "a prefetch of " + Twine(bytes) +
                          " bytes; it must be a multiple of 16");
      if (!w.site(lane).global(from.of(w, lane), bytes, 16, false))
        return Step::Fault;
    }
    return Step::Next;
  });
}

static void decodeTensorCopy(Decoder &d) {
  d.expect("global");
  d.take("tile");
  d.takeCacheHints();
  unsigned rank = 1 + d.expectOneOf({"1d", "2d", "3d", "4d", "5d"});
  if (d.take("prefetch")) {
    d.expect("L2");
    return d.run([box = takeBox(d, rank)](Warp &w, Mask active) {
      for (unsigned lane : Lanes{active})
        if (!box.read(w, lane))
          return Step::Fault;
      return Step::Next;
    });
  }
  bool local = d.expectOneOf({"shared::cluster", "shared::cta"});
  if (local && d.take("bulk_group"))
    decodeTensorStore(d, rank);
  else
    decodeTensorLoad(d, rank, local ? Space::Shared : Space::Cluster);
}

//===----------------------------------------------------------------------===//
// st.async
//===----------------------------------------------------------------------===//

namespace {
/// One lane's words on their way to a block of the cluster.
struct AsyncStore {
  SharedPlace to;
  Mbarrier *counter;
  SmallVector<uint32_t, 4> words;
  Site site;
  ClockRef clock;

  Step operator()() const {
    if (to.block->liveWarps == 0)
      return site.fail("early exit", "the store lands in block " +
                                         toString(to.block->id) +
                                         ", which has exited");
    Access access{Access::Write,
                  false,
                  uint16_t(site.thread),
                  1,
                  counter->agent,
                  counter->phaseStamp(),
                  site.line};
    to.block->peerUses[{0, access.agent}] = {site, 0, access.stamp};
    uint32_t bytes = words.size_in_bytes();
    if (!to.touch(bytes, access, Viewpoint(*clock)))
      return Step::Fault;
    std::memcpy(to.data(), words.data(), bytes);
    return counter->update(site, -int64_t(bytes), 0);
  }
};
} // namespace

static void decodeAsyncStore(Decoder &d) {
  d.needs(90);
  d.needsVersion(81);
  d.take("weak");
  d.expect("shared::cluster");
  d.expect("mbarrier::complete_tx::bytes");
  unsigned count = 1 << (1 + d.takeOneOf({"v2", "v4"}));
  d.expectOneOf({"b32", "u32", "s32", "f32"});
  Address to = d.address();
  auto in = d.looseSources(32, count);
  d.run([=, barrier = d.address()](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      SharedPlace place =
          w.shared(lane, Space::Cluster, to.of(w, lane), 4 * count, 4 * count);
      SharedPlace beside =
          w.shared(lane, Space::Cluster, barrier.of(w, lane), 8, 8);
      if (!place || !beside)
        return Step::Fault;
      if (place.block != beside.block)
        return w.fail(lane, "illegal operand",
                      "a store counts on an mbarrier beside its destination");
      AsyncStore store{
          place,
          findMbarrier(w.site(lane), beside, w.clocks.viewpoint(lane)),
          {},
          w.site(lane),
          w.clocks.snapshot(lane)};
      if (!store.counter || !w.usePeer(lane, *place.block, store.counter))
        return Step::Fault;
      for (Register word : in)
        store.words.push_back(w.row(word.slot)[lane]);
      if (!w.launch.completesEarly())
        w.cluster.transfers.emplace_back(std::move(store));
      else if (store() == Step::Fault)
        return Step::Fault;
    }
    return Step::Next;
  });
}

bool decodeCopy(Decoder &d) {
  if (d.opcode == "st" && d.take("async")) {
    decodeAsyncStore(d);
    return true;
  }
  if (d.opcode != "cp")
    return false;
  d.expect("async");
  bool bulk = d.take("bulk");
  d.needs(bulk ? 90 : 80);
  if (!bulk && d.take("mbarrier"))
    decodeCopyArrival(d);
  else if (bulk && d.take("tensor"))
    decodeTensorCopy(d);
  else if (!decodeGroups(d, bulk))
    bulk ? decodeBulkPrefetch(d) : decodeAsyncCopy(d);
  return true;
}

} // namespace mlir::kernel::simulator
