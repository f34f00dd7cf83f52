// Loads, stores and address conversions.

#include "Locate.h"

namespace mlir::kernel::simulator {

static uint8_t *locateParameter(const Warp &w, unsigned lane, uint64_t offset,
                                uint32_t size, Access::Kind kind) {
  ArrayRef<uint8_t> parameters = w.launch.parameters;
  if (kind == Access::Read && offset < parameters.size() &&
      size <= parameters.size() - offset && offset % size == 0)
    return const_cast<uint8_t *>(&parameters[offset]);
  w.fail(lane, "out-of-bounds access",
         "only aligned reads of the " + Twine(parameters.size()) +
             " bytes of parameters are allowed");
  return nullptr;
}

static uint8_t *locateGlobal(Warp &w, unsigned lane, uint64_t address,
                             uint32_t size, Access::Kind kind,
                             Semantics semantics, const uint8_t *value) {
  Site site = w.site(lane);
  uint8_t *bytes = w.mayUseGlobal(lane)
                       ? site.global(address, size, size, kind != Access::Read)
                       : nullptr;
  if (!bytes)
    return nullptr;
  if (!site.touchGlobal(address, size, w.access(kind, lane),
                        w.clocks.viewpoint(lane), value, semantics.scope))
    return nullptr;
  if (semantics.observes)
    observeFlag(w, lane, address, semantics);
  if (kind != Access::Read && semantics.scope != Scope::None)
    writeFlag(w, lane, address, semantics, /*isAtomic=*/kind == Access::Atomic);
  return bytes;
}

uint8_t *locate(Warp &w, unsigned lane, Space space, uint64_t address,
                uint32_t size, Access::Kind kind, Semantics semantics,
                const uint8_t *value) {
  if (space == Space::Generic && address >> 32 != sharedWindow >> 32) {
    if (address >> 32 == localWindow >> 32)
      return w.local(lane, address - localWindow, size);
    uint64_t offset = address - uint64_t(w.launch.parameters.data());
    if (offset < w.launch.parameters.size())
      return locateParameter(w, lane, offset, size, kind);
    space = Space::Global;
  }
  if (space == Space::Parameter)
    return address >= callParameterStart
               ? w.local(lane, address - callParameterStart, size)
               : locateParameter(w, lane, address, size, kind);
  if (space == Space::Global)
    return locateGlobal(w, lane, address, size, kind, semantics, value);
  if (space == Space::Local)
    return w.local(lane, address, size);
  SharedPlace place = w.shared(lane, space, address, size, size);
  return place && w.usePeer(lane, *place.block) &&
                 place.touch(size, w.access(kind, lane),
                             w.clocks.viewpoint(lane), value)
             ? place.data()
             : nullptr;
}

static uint64_t readRegister(const Warp &w, Register from, unsigned lane) {
  return from.isWide() ? w.row<uint64_t>(from.slot)[lane]
                       : w.row(from.slot)[lane];
}

static void writeRegister(Warp &w, Register to, unsigned lane, uint64_t value) {
  if (to.isWide())
    w.row<uint64_t>(to.slot)[lane] = value;
  else
    w.row(to.slot)[lane] = value & (~0u >> (32 - to.bits));
}

Semantics takeSemantics(Decoder &d, Space space) {
  enum { Weak, Volatile, Relaxed };
  enum { Acquire, Release, Both };
  constexpr Scope scopes[] = {Scope::Block, Scope::Cluster, Scope::Gpu,
                              Scope::Gpu};
  int strength = d.takeOneOf({"weak", "volatile", "relaxed"});
  int scope = d.takeOneOf({"cta", "cluster", "gpu", "sys"});
  int order = space == Space::Global || space == Space::Generic
                  ? d.takeOneOf({"acquire", "release", "acq_rel"})
                  : -1;
  d.takeCacheHints();
  if (strength <= Weak && order < 0 && (d.opcode == "ld" || d.opcode == "st"))
    return {};
  bool reads = d.opcode == "ld" || d.opcode == "atom";
  return {.scope = scope < 0 ? Scope::Gpu : scopes[scope],
          .observes = reads,
          .acquires = order == Acquire || order == Both,
          .releases = order == Release || order == Both};
}

template <typename T>
static void decodeLoad(Decoder &d, Space space, Semantics semantics,
                       unsigned count) {
  d.take("nc");
  auto out = d.looseResults(8 * sizeof(T), count);
  d.run([=, address = d.address()](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      const uint8_t *bytes = locate(w, lane, space, address.of(w, lane),
                                    count * sizeof(T), Access::Read, semantics);
      if (!bytes)
        return Step::Fault;
      for (unsigned i = 0; i < count; ++i)
        writeRegister(w, out[i], lane, reinterpret_cast<const T *>(bytes)[i]);
    }
    return Step::Next;
  });
}

template <typename T>
static void decodeStore(Decoder &d, Space space, Semantics semantics,
                        unsigned count) {
  Address address = d.address();
  d.run([=, in = d.looseSources(8 * sizeof(T), count)](Warp &w, Mask active) {
    for (unsigned lane : Lanes{active}) {
      T values[4];
      for (unsigned i = 0; i < count; ++i)
        values[i] = readRegister(w, in[i], lane);
      uint8_t *bytes =
          locate(w, lane, space, address.of(w, lane), count * sizeof(T),
                 Access::Store, semantics, reinterpret_cast<uint8_t *>(values));
      if (!bytes)
        return Step::Fault;
      std::copy_n(values, count, reinterpret_cast<T *>(bytes));
    }
    return Step::Next;
  });
}

template <typename T>
static void decodeAccess(Decoder &d, Space space, Semantics semantics) {
  unsigned count = 1 << (1 + d.takeOneOf({"v2", "v4"}));
  if (count * sizeof(T) > 16)
    d.fail("an access moves at most 16 bytes");
  d.opcode == "ld" ? decodeLoad<T>(d, space, semantics, count)
                   : decodeStore<T>(d, space, semantics, count);
}

static void decodeAccess(Decoder &d) {
  Space space = d.take("local") ? Space::Local : d.takeSpace();
  Semantics semantics = takeSemantics(d, space);
  Type type = d.takeType();
  bool isSigned = type.kind == Type::Signed;
  if (!type.isInteger() && type.kind != Type::F32)
    d.fail("'" + d.opcode + "' does not take this type");
  else if (type.bits == 8)
    isSigned ? decodeAccess<int8_t>(d, space, semantics)
             : decodeAccess<uint8_t>(d, space, semantics);
  else if (type.bits == 16)
    isSigned ? decodeAccess<int16_t>(d, space, semantics)
             : decodeAccess<uint16_t>(d, space, semantics);
  else if (type.bits == 32)
    isSigned ? decodeAccess<int32_t>(d, space, semantics)
             : decodeAccess<uint32_t>(d, space, semantics);
  else
    isSigned ? decodeAccess<int64_t>(d, space, semantics)
             : decodeAccess<uint64_t>(d, space, semantics);
}

static void decodeCvta(Decoder &d) {
  bool fromGeneric = d.take("to");
  Space space = d.take("local") ? Space::Local : d.takeSpace();
  if (space == Space::Generic)
    d.fail("'cvta' takes .global, .local, .param or .shared");
  d.expect("u64");
  Slot out = d.result(64), in = d.source(64);
  d.run([=](Warp &w, Mask active) {
    uint64_t window = space == Space::Global  ? 0
                      : space == Space::Local ? localWindow
                      : space == Space::Parameter
                          ? uint64_t(w.launch.parameters.data())
                          : sharedWindow;
    uint64_t values[warpSize];
    for (unsigned lane = 0; lane < warpSize; ++lane)
      values[lane] =
          w.row<uint64_t>(in)[lane] + (fromGeneric ? -window : window);
    w.write(out, values, active);
    return Step::Next;
  });
}

template <typename T>
static void decodeMapa(Decoder &d) {
  d.lanewise<T, T, uint32_t>([](T address, uint32_t rank) {
    // A rank beyond the cluster faults when the address is used.
    return (address & ~(T(255) << rankShift)) | T(std::min(rank, 255u))
                                                    << rankShift;
  });
}

bool decodeMemory(Decoder &d) {
  StringRef op = d.opcode;
  if (op == "ld" || op == "st") {
    decodeAccess(d);
  } else if (op == "cvta") {
    decodeCvta(d);
  } else if (op == "mapa") {
    d.needs(90);
    d.take("shared::cluster");
    d.takeType().bits == 64 ? decodeMapa<uint64_t>(d) : decodeMapa<uint32_t>(d);
  } else if (op == "prefetch") {
    // Only a hint, and allowed any address.
    d.takeSpace();
    if (d.expectOneOf({"tensormap", "L1", "L2", "L2::evict_last",
                       "L2::evict_normal"}) == 0)
      d.needs(90);
    d.address();
    d.run([](Warp &, Mask) { return Step::Next; });
  } else {
    return false;
  }
  return true;
}

} // namespace mlir::kernel::simulator
