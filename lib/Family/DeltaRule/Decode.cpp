// The delta rule token by token, in f32, with no tensor cores. Its time is that
// of reading and writing the state. Rows of the state do not depend on each
// other, so a few lanes keep a few rows in registers, and warps never meet.

#include "StateRows.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

namespace {
/// What a block loads before its first step, as it is stored.
struct Start {
  Sequence sequence;
  Int slot;
  Tile state;
  DeltaToken token;
  GateFunction gate;
};

/// One block's work: some rows of one head's state, over one sequence.
class DecodeBlock : StateRows {
public:
  /// Neighbouring blocks hold neighbouring rows.
  DecodeBlock(const DeltaBatch &batch, const DecodeTile &tile, const Int &block,
              int64_t slices)
      : StateRows(batch, tile, block / slices % batch.heads,
                  block % slices * tile.valueSlice),
        sequence(block / (slices * batch.heads)) {}
  void run(const Sequence &s) const;

private:
  Array ofToken(Value operand, const Int &token) const {
    Array array = b.array(operand)[token];
    return array[head / (p.heads / *array.extents[0].constant())];
  }
  Array columnOf(Value operand, const Int &token) const {
    return ofToken(operand, token).from(0, firstRow).take(0, rows).expanded(1);
  }
  void storeFinalState(const Sequence &s, const Tile &state) const {
    if (!p.op.getAcceptedTokens())
      storeState(state, s.finalRow);
  }
  DeltaToken loadToken(const Sequence &s, const Int &step) const;
  Int loadSlot(const Int &step) const;
  void storeStep(const Sequence &s, const Int &step, const Int &slot,
                 const Tile &state, const Tile &q) const;
  void runOneToken(const Start &start) const;
  void runTokens(const Start &start) const;

  Int sequence;
};
} // namespace

DeltaToken DecodeBlock::loadToken(const Sequence &s, const Int &step) const {
  Int token = b.i64(s.first) + step, isWanted = s.isReal & (step < s.length);
  auto row = [&](Value operand) {
    return inLayout(
        b.load(ofToken(operand, token).expanded(0), {1, p.keySize}, isWanted));
  };
  auto scalar = [&](Value operand) {
    return operand ? b.load(ofToken(operand, token), {}, isWanted) : b.f32(1);
  };
  return {row(p.op.getQ()), row(p.op.getK()),
          inLayout(b.load(columnOf(p.op.getV(), token), {rows, 1}, isWanted)),
          p.op.hasColumnGates() ? row(p.op.getG()) : scalar(p.op.getG()),
          scalar(p.op.getBeta())};
}

/// With speculation, where the state after this step goes, if there is one.
Int DecodeBlock::loadSlot(const Int &step) const {
  if (!p.op.getAcceptedTokens())
    return b.i32(-1);
  Array slots = b.array(p.op.getStateIndices())[sequence];
  return b.load(slots[step], {}, b.i64(step) < slots.extents[0]);
}

/// The token's output, and with speculation its state, which goes to `slot`.
void DecodeBlock::storeStep(const Sequence &s, const Int &step, const Int &slot,
                            const Tile &state, const Tile &q) const {
  if (p.op.getAcceptedTokens()) {
    Int hasSlot = b.i64(step) < b.array(p.op.getStateIndices()).extents[1];
    storeState(state, select(s.isReal & hasSlot,
                             p.slotIn(slot, p.op.getFinalState()), -1));
  }
  b.store(output(state, q), columnOf(p.op.getOutput(), b.i64(s.first) + step));
}

/// The usual case, which has no use for the loop's addresses and loads.
void DecodeBlock::runOneToken(const Start &start) const {
  DeltaToken token = start.token.f32();
  Tile state = update(widened(start.state), token, start.gate);
  storeFinalState(start.sequence, state);
  storeStep(start.sequence, 0, start.slot, state, token.q);
}

/// Each token is loaded a step ahead.
void DecodeBlock::runTokens(const Start &start) const {
  const Sequence &s = start.sequence;
  DeltaToken first = start.token.f32();
  Var<Tile> state(b, widened(start.state)), q(b, first.q), k(b, first.k),
      v(b, first.v);
  Var<Expr> g(b, first.g), beta(b, first.beta);
  Var<Int> slot(b, start.slot);

  b.loop(0, s.length, 1, [&](const Int &step) {
    DeltaToken next = loadToken(s, step + 1);
    Int nextSlot = loadSlot(step + 1);
    state = update(state, {q, k, v, g, beta}, start.gate);
    storeStep(s, step, slot, state, q);
    p.checkpoint(s.firstCheckpoint, step + 1, [&](const Int &row) {
      b.store(state, rowsOf(p.op.getCheckpointPool(), row));
    });

    next = next.f32();
    q = next.q;
    k = next.k;
    v = next.v;
    g = next.g;
    beta = next.beta;
    slot = nextSlot;
  });
  storeFinalState(s, state);
}

void DecodeBlock::run(const Sequence &s) const {
  // A branch stands between these loads and their uses. Otherwise ptxas puts
  // some uses first, and a later load is not issued until those have waited.
  Start start{s, loadSlot(0), loadState(s), loadToken(s, 0), {p, head}};
  b.branch(
      equal(s.length, 1), [&] { runOneToken(start); },
      [&] { runTokens(start); });
}

/// As many blocks as leave a thread room for its part of the state, for a
/// token in f32 and the next as it is stored, and for addresses.
static int64_t blocksPerSm(const DeltaBatch &p, const DecodeTile &t,
                           bool loops) {
  int64_t rows = t.rowsPerThread(), columns = p.keySize / t.lanes,
          registers = rows * columns +
                      (p.op.hasColumnGates() ? 7 : 3) * columns + rows +
                      (loops ? 64 : 32),
          threads = t.warps * warpSize;
  return std::clamp<int64_t>(
      (64 << 10) / (threads * int64_t(llvm::alignTo(registers, 8))), 1,
      std::min<int64_t>(p.b.gpu.threadsPerSm / threads, 16));
}

void kernel::launchDecode(const DeltaBatch &p, const DecodeTile &t,
                          std::optional<int64_t> shortLength) {
  ScheduleBuilder &b = p.b;
  std::string name = llvm::formatv("delta_{0}_{1}_h{2}_k{3}_v{4}_{5}x{6}x{7}",
                                   shortLength ? "short" : "decode",
                                   shortName(p.element), p.heads, p.keySize,
                                   p.valueSize, t.valueSlice, t.warps, t.lanes);
  // Most blocks of a mixed batch may find nothing to do, so they are fewer.
  int64_t slices = p.valueSize / t.valueSlice,
          each = shortLength ? std::gcd(slices, 4) : 1;
  Int blocks = t.blocks(p) / each;
  b.require(t.blocks(p) <= INT32_MAX, "{0} sequences are too many",
            p.sequences);
  b.launch({name, blocks, t.warps, 1, blocksPerSm(p, t, each > 1)}, [&] {
    Int first = b.blockId() * each, sequence = first / (slices * p.heads);
    if (!shortLength) {
      b.waitForGridDependency();
      return DecodeBlock(p, t, first, slices).run(p.findSequence(sequence));
    }
    // The launch before this one has waited for the operands, and touches no
    // short sequence. So these blocks use the SMs that it leaves idle, and one
    // of them waits for it, on behalf of whatever follows the call.
    tile::AllowNextGridOp::create(b);
    Sequence s = p.findSequence(sequence);
    b.loop(
        first, select(s.length <= *shortLength, first + each, first), 1,
        [&](const Int &number) { DecodeBlock(p, t, number, slices).run(s); });
    b.when(equal(b.blockId(), blocks.i32() - 1),
           [&] { tile::AwaitPriorGridOp::create(b); });
  });
}
