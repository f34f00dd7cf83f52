// The delta rule token by token, in f32, with no tensor cores. Its time is that
// of reading and writing the state. Rows of the state do not depend on each
// other, so a few lanes keep a few rows in registers, and warps never meet.

#include "Decode.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

/// As `f32()`. A conversion from bf16 first moves each half of a word to a
/// register of its own, while a shift takes one instruction in all.
static Tile widened(const Tile &x) {
  if (!x.element().isBF16())
    return x.f32();
  Builder types(x.type().getContext());
  return (x.bitsAs(types.getI16Type()).i32() << 16).bitsAs(types.getF32Type());
}

namespace {
/// One token's operands: `q` and `k` are rows, and `v` a column.
struct Token {
  Tile q, k, v;
  Expr g, beta;

  Token f32() const {
    return {widened(q), widened(k), widened(v), g.f32(), beta.f32()};
  }
};

/// What a block loads before its first step, as it is stored.
struct Start {
  Sequence sequence;
  Int slot;
  Tile state;
  Token token;
  GateFunction gate;
};

/// One block's work: some rows of one head's state, over one sequence.
class DecodeBlock {
public:
  DecodeBlock(const DeltaBatch &batch, const DecodeTile &tile);
  void run(std::optional<int64_t> shortLength) const;

private:
  Tile inLayout(const Tile &value) const {
    return b.withLayout(value, tile::fitLayout(layout, value.shape()));
  }
  Array rowsOf(Value states, const Int &slot) const {
    return b.array(states)[slot][head].from(0, firstRow).take(0, rows);
  }
  Array ofToken(Value operand, const Int &token) const {
    Array array = b.array(operand)[token];
    return array[head / (p.heads / *array.extents[0].constant())];
  }
  Array columnOf(Value operand, const Int &token) const {
    return ofToken(operand, token).from(0, firstRow).take(0, rows).expanded(1);
  }
  Tile loadState(const Sequence &s) const;
  void storeState(const Tile &state, const Int &slot) const;
  void storeFinalState(const Sequence &s, const Tile &state) const {
    if (!p.op.getAcceptedTokens())
      storeState(state, s.finalRow);
  }
  Token loadToken(const Sequence &s, const Int &step) const;
  Int loadSlot(const Int &step) const;
  Tile dot(const Tile &matrix, const Tile &vector) const;
  Expr normalised(const Expr &factor, const Tile &vector) const;
  Tile update(const Tile &state, const Token &token,
              const GateFunction &gate) const;
  void storeStep(const Sequence &s, const Int &step, const Int &slot,
                 const Tile &state, const Tile &q) const;
  void runOneToken(const Start &start) const;
  void runTokens(const Start &start) const;

  const DeltaBatch &p;
  ScheduleBuilder &b;
  /// The block's rows, and the neighbouring columns that a thread holds.
  int64_t rows, runLength;
  tile::LayoutAttr layout;
  Int sequence, head, firstRow;
};
} // namespace

/// Neighbouring lanes hold neighbouring vectors of the state, and neighbouring
/// blocks neighbouring rows.
DecodeBlock::DecodeBlock(const DeltaBatch &p, const DecodeTile &t)
    : p(p), b(p.b), rows(t.valueSlice) {
  StateOrder order(p);
  int64_t columns = p.keySize / t.lanes;
  runLength = order.byColumns ? columns : std::gcd(order.vector, columns);
  SmallVector<tile::Digit> lane{{1, t.lanes, runLength},
                                {0, warpSize / t.lanes, t.rowsPerThread()}};
  if (order.byColumns)
    std::swap(lane[0], lane[1]);
  layout = tile::fitLayout(b.getContext(), lane, {{0, t.warps, rows / t.warps}},
                           {rows, p.keySize});

  int64_t slices = p.valueSize / rows;
  Int block = b.blockId();
  firstRow = block % slices * rows;
  head = block / slices % p.heads;
  sequence = block / (slices * p.heads);
}

Tile DecodeBlock::loadState(const Sequence &s) const {
  Value states = p.op.getInitialState();
  return inLayout(states ? Tile(b.load(rowsOf(states, s.initialRow),
                                       {rows, p.keySize}, s.initialRow >= 0,
                                       /*overread=*/false, {.readOnce = true}))
                         : b.full({rows, p.keySize}, 0));
}

void DecodeBlock::storeState(const Tile &state, const Int &slot) const {
  if (Value states = p.op.getFinalState())
    b.store(state, rowsOf(states, slot), slot >= 0);
}

Token DecodeBlock::loadToken(const Sequence &s, const Int &step) const {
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
          scalar(p.op.getG()), scalar(p.op.getBeta())};
}

/// With speculation, where the state after this step goes, if there is one.
Int DecodeBlock::loadSlot(const Int &step) const {
  if (!p.op.getAcceptedTokens())
    return b.i32(-1);
  Array slots = b.array(p.op.getStateIndices())[sequence];
  return b.load(slots[step], {}, b.i64(step) < slots.extents[0]);
}

/// `matrix @ vector`, as a column. A thread sums each run of its columns by
/// multiply-adds.
Tile DecodeBlock::dot(const Tile &matrix, const Tile &vector) const {
  int64_t height = matrix.shape()[0], runs = p.keySize / runLength;
  Tile left = b.reshape(matrix, {height, runs, runLength}),
       right = b.reshape(vector, {1, runs, runLength});
  Tile sum;
  for (int64_t i : llvm::seq(runLength)) {
    Tile x = b.slice(left, 2, i, 1), y = b.slice(right, 2, i, 1);
    sum = i ? fma(x, y, sum) : x * y;
  }
  return b.reduceSum(b.reshape(sum, {height, runs}), 1);
}

/// With l2norm, `factor` over the norm of `vector`.
Expr DecodeBlock::normalised(const Expr &factor, const Tile &vector) const {
  if (!p.op.getL2norm())
    return factor;
  return factor * Expr::apply<math::RsqrtOp>(dot(vector, vector) +
                                             double(l2normEpsilon));
}

Tile DecodeBlock::update(const Tile &state, const Token &token,
                         const GateFunction &gate) const {
  Expr alpha = p.op.getG() ? gate.decay(token.g) : b.f32(1),
       keyNorm = normalised(b.f32(1), token.k);
  Tile error = fma(dot(state, token.k), -(alpha * keyNorm), token.v);
  return fma(error * (p.strength(token.beta) * keyNorm), token.k,
             state * alpha);
}

/// The token's output, and with speculation its state, which goes to `slot`.
void DecodeBlock::storeStep(const Sequence &s, const Int &step, const Int &slot,
                            const Tile &state, const Tile &q) const {
  if (p.op.getAcceptedTokens()) {
    Int hasSlot = b.i64(step) < b.array(p.op.getStateIndices()).extents[1];
    storeState(state, select(s.isReal & hasSlot,
                             p.slotIn(slot, p.op.getFinalState()), -1));
  }
  b.store(dot(state, q) * normalised(p.scale(), q),
          columnOf(p.op.getOutput(), b.i64(s.first) + step));
}

/// The usual case, which has no use for the loop's addresses and loads.
void DecodeBlock::runOneToken(const Start &start) const {
  Token token = start.token.f32();
  Tile state = update(widened(start.state), token, start.gate);
  storeFinalState(start.sequence, state);
  storeStep(start.sequence, 0, start.slot, state, token.q);
}

/// Each token is loaded a step ahead.
void DecodeBlock::runTokens(const Start &start) const {
  const Sequence &s = start.sequence;
  Token first = start.token.f32();
  Var<Tile> state(b, widened(start.state)), q(b, first.q), k(b, first.k),
      v(b, first.v);
  Var<Expr> g(b, first.g), beta(b, first.beta);
  Var<Int> slot(b, start.slot);

  b.loop(0, s.length, 1, [&](const Int &step) {
    Token next = loadToken(s, step + 1);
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

void DecodeBlock::run(std::optional<int64_t> shortLength) const {
  Sequence s = p.findSequence(sequence);
  b.when(shortLength ? s.length <= *shortLength : Expr(true), [&] {
    // A branch stands between these loads and their uses. Otherwise ptxas puts
    // some uses first, and a later load is not issued until those have waited.
    Start start{s, loadSlot(0), loadState(s), loadToken(s, 0), {p, head}};
    b.branch(
        equal(s.length, 1), [&] { runOneToken(start); },
        [&] { runTokens(start); });
  });
}

/// As many blocks as leave a thread room for its part of the state, for a
/// token in f32 and the next as it is stored, and for addresses.
static int64_t blocksPerSm(const DeltaBatch &p, const DecodeTile &t) {
  int64_t rows = t.rowsPerThread(), columns = p.keySize / t.lanes,
          registers = rows * columns + 3 * columns + rows + 32,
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
  Int blocks = t.blocks(p);
  b.require(blocks <= INT32_MAX, "{0} sequences are too many", p.sequences);
  b.launch({name, blocks, t.warps, 1, blocksPerSm(p, t)}, [&] {
    DecodeBlock block(p, t);
    if (!shortLength) {
      b.waitForGridDependency();
      return block.run({});
    }
    // The launch before this one has waited for the operands, and touches no
    // short sequence. So these blocks use the SMs that it leaves idle, and one
    // of them waits for it, on behalf of whatever follows the call.
    tile::AllowNextGridOp::create(b);
    block.run(shortLength);
    b.when(equal(b.blockId(), blocks.i32() - 1),
           [&] { tile::AwaitPriorGridOp::create(b); });
  });
}
