// Instructions that move bits between registers and lanes, and branches.

#include "Decoder.h"

namespace mlir::kernel::simulator {

using Kind = Instruction::Kind;

template <typename Whole>
static void decodePack(Decoder &d, Slot whole, unsigned count) {
  unsigned bits = 8 * sizeof(Whole) / count;
  d.run([=, parts = d.sources(bits, count)](Warp &w, Mask active) {
    Stored<Whole> values[warpSize] = {};
    for (unsigned i = 0; i < count; ++i)
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] |= Stored<Whole>(w.row(parts[i])[lane]) << (i * bits);
    w.write(whole, values, active);
    return Step::Next;
  });
}

template <typename Whole>
static void decodeUnpack(Decoder &d, unsigned count) {
  unsigned bits = 8 * sizeof(Whole) / count;
  Slots parts = d.results(bits, count);
  d.run([=, whole = d.source(8 * sizeof(Whole))](Warp &w, Mask active) {
    for (unsigned i = 0; i < count; ++i) {
      uint32_t values[warpSize];
      for (unsigned lane = 0; lane < warpSize; ++lane)
        values[lane] = w.row<Stored<Whole>>(whole)[lane] >> (i * bits) &
                       (~0u >> (32 - bits));
      w.write(parts[i], values, active);
    }
    return Step::Next;
  });
}

template <typename Whole>
static void decodeMov(Decoder &d, unsigned bits) {
  auto listLength = [&] {
    size_t count = d.peek()->items.size();
    if ((count != 2 && count != 4) || bits < 8 * count)
      d.fail("a mov packs two or four values");
    return count == 4 ? 4 : 2;
  };
  if (d.nextIsList())
    return decodeUnpack<Whole>(d, listLength());
  Slot out = d.result(bits);
  if (d.nextIsList())
    return decodePack<Whole>(d, out, listLength());
  d.run([=, in = d.source(bits)](Warp &w, Mask active) {
    Stored<Whole> values[warpSize];
    std::memcpy(values, w.row(in), sizeof(values));
    w.write(out, values, active);
    return Step::Next;
  });
}

template <typename T>
static void decodeSelp(Decoder &d) {
  d.lanewise<T, T, T, bool>([](T a, T b, bool first) { return first ? a : b; });
}

static void decodePrmt(Decoder &d) {
  // A named mode picks one of four sets of selectors.
  static constexpr uint32_t modes[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  int mode = d.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  d.expect("b32");
  d.lanewiseWide<uint32_t, uint32_t, uint32_t, uint32_t>(
      [=](uint32_t low, uint32_t high, uint32_t selectors) {
        if (mode >= 0)
          selectors = modes[mode][selectors % 4];
        uint32_t result = 0;
        for (unsigned i = 0; i < 4; ++i) {
          uint32_t selector = selectors >> (4 * i);
          uint32_t byte =
              (selector & 4 ? high : low) >> (selector % 4 * 8) & 255;
          result |= (selector & 8 ? (byte >> 7) * 255 : byte) << (8 * i);
        }
        return result;
      });
}

static void decodeShfl(Decoder &d) {
  enum { Up, Down, Butterfly, Index };
  d.expect("sync");
  d.expect("b32");
  int mode = d.expectOneOf({"up", "down", "bfly", "idx"});
  Slot out = d.result(32), inRange = d.secondResult();
  Slot in = d.source(32), amount = d.source(32), bounds = d.source(32);
  d.memberMask();
  d.run([=](Warp &w, Mask active) {
    uint32_t values[warpSize] = {}, valid[warpSize] = {};
    for (int lane : Lanes{active}) {
      int b = w.row(amount)[lane] & 31, c = w.row(bounds)[lane];
      int segment = c >> 8 & 31, start = lane & segment;
      int limit = start | (c & 31 & ~segment);
      int from = mode == Up          ? lane - b
                 : mode == Down      ? lane + b
                 : mode == Butterfly ? lane ^ b
                                     : start | (b & ~segment);
      valid[lane] = mode == Up ? from >= limit : from <= limit;
      from = valid[lane] ? from : lane;
      if (!(active >> from & 1))
        return w.fail(lane, "illegal operand",
                      "lane " + Twine(from) + " takes no part in the shuffle");
      values[lane] = w.row(in)[from];
    }
    w.write(out, values, active);
    w.write(inRange, valid, active);
    return Step::Next;
  });
}

static void decodeVote(Decoder &d) {
  enum { All, Any, Uniform, Ballot };
  d.expect("sync");
  int mode = d.expectOneOf({"all", "any", "uni", "ballot"});
  d.expect(mode == Ballot ? "b32" : "pred");
  Slot out = d.result(mode == Ballot ? 32 : 1), in = d.source(1);
  d.run([=, members = d.memberMask()](Warp &w, Mask active) {
    uint32_t values[warpSize];
    Mask holds = w.test(in);
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      Mask voters = w.row(members)[lane] & active, ayes = holds & voters;
      values[lane] = mode == All       ? ayes == voters
                     : mode == Any     ? ayes != 0
                     : mode == Uniform ? ayes == voters || ayes == 0
                                       : ayes;
    }
    w.write(out, values, active);
    return Step::Next;
  });
}

static void decodeElect(Decoder &d) {
  d.needs(90);
  d.expect("sync");
  Slot leader = d.result(32), elected = d.secondResult();
  d.run([=, members = d.memberMask()](Warp &w, Mask active) {
    uint32_t leaders[warpSize] = {}, isLeader[warpSize] = {};
    for (unsigned lane : Lanes{active}) {
      leaders[lane] = firstLane(w.row(members)[lane] & active);
      isLeader[lane] = leaders[lane] == lane;
    }
    w.write(leader, leaders, active);
    w.write(elected, isLeader, active);
    return Step::Next;
  });
}

bool decodeMove(Decoder &d) {
  if (d.opcode == "mov") {
    d.setKind(Kind::Move);
    unsigned bits = d.takeType().bits;
    bits == 64   ? decodeMov<uint64_t>(d, bits)
    : bits == 16 ? decodeMov<uint16_t>(d, bits)
                 : decodeMov<uint32_t>(d, bits);
  } else if (d.opcode == "selp") {
    unsigned bits = d.takeType().bits;
    bits == 64   ? decodeSelp<uint64_t>(d)
    : bits == 16 ? decodeSelp<uint16_t>(d)
                 : decodeSelp<uint32_t>(d);
  } else if (d.opcode == "prmt") {
    decodePrmt(d);
  } else if (d.opcode == "shfl") {
    decodeShfl(d);
  } else if (d.opcode == "vote") {
    decodeVote(d);
  } else if (d.opcode == "elect") {
    decodeElect(d);
  } else if (d.opcode == "bra") {
    d.take("uni");
    d.setKind(Kind::Branch);
    d.label();
  } else if (d.opcode == "ret" || d.opcode == "exit") {
    d.setKind(Kind::Exit);
  } else if (d.opcode == "trap") {
    d.run([](Warp &w, Mask active) {
      return w.fail(firstLane(active), "trap", "the kernel stopped itself");
    });
  } else {
    return false;
  }
  return true;
}

} // namespace mlir::kernel::simulator
