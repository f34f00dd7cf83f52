// Spares a segment its summary where the gates forget what came before.
//
// While beta |k|^2 is in [0, 2], a step enlarges no row of the state. So the
// state before a run of chunks survives it by at most D, the product of its
// gates. Where D is tiny, the state at a segment's end is found by *warming up*
// from zero over only its last chunks.
//
// That loses D times the earlier state, which may have been huge. So it is
// proved afterwards. The warm-up leaves an *allowance* for each row, and the
// main launch compares the true state with it where the warm-up began. If any
// row is over, a last launch runs that head's whole sequence again, unsplit.

#include "Chunk.h"

#include <cmath>
#include <limits>

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

/// What is lost must be below 2^-24 of a row, with one more bit for rounding.
static constexpr double negligibleBits = 25;

static Tile alongLanes(ScheduleBuilder &b, const Tile &x) {
  return b.withLayout(
      x, tile::fitLayout(b.getContext(), {{0, warpSize, 1}}, {}, x.shape()));
}

/// Scans the gates backwards, a few chunks at a time. It gives up as soon as
/// they decay at under half the rate that is needed, so slow heads lose little.
Int DeltaProblem::chooseWarmUp(const Segment &s, const Int &head) const {
  constexpr int64_t group = 4;
  Int most = s.cut.mostWarmUp;
  Array gates = b.array(op.getG()).at(1, head);
  Var<Expr> bits(b, b.f32(0));
  Var<Int> scanned(b, 0), found(b, 0);
  auto goesOn = [&] {
    return s.exists & equal(found, 0) & (scanned < most) &
           (bits * most.f32() >= scanned.f32() * (warmUpBits / 2));
  };
  b.loopWhile(goesOn, [&] {
    Tiles loaded;
    for (int64_t i : llvm::seq(group)) {
      Int first = s.first + s.length - (scanned + i + 1) * tile.chunk;
      loaded.push_back(
          alongLanes(b, b.load(gates.from(0, first).take(0, tile.chunk),
                               {tile.chunk}, scanned + i < most)));
    }
    GateFunction gate(*this, head);
    for (const Tile &g : loaded) {
      bits = bits - onlyElement(b, b.reduceSum(gate.log2Decay(g.f32()), 0));
      scanned = scanned + 1;
      found = select(equal(found, 0) & (scanned <= most) & (bits >= warmUpBits),
                     scanned, found);
    }
  });
  return select(found > 0, s.length / tile.chunk - found, 0);
}

Int DeltaProblem::lastMarked(const Array &marks, const Segment &s,
                             const Int &count, const Int &head) const {
  Var<Int> last(b, -1);
  b.loop(0, select(s.cut.mostWarmUp > 0, count, 0), warpSize,
         [&](const Int &first) {
           Array rest = marks.at(1, head).from(0, s.firstSlot + first);
           Tile mark =
               alongLanes(b, b.load(rest.take(0, count - first), {warpSize}));
           Tile number = select(mark > 0, b.iota({warpSize}, 0) + first, -1);
           last = max(last, onlyElement(b, b.reduceMax(number, 0)));
         });
  return last;
}

/// `blocks` has -beta |k|^2 on its diagonals. NaN in T makes the warmed-up
/// state and its allowance NaN, which no row is below.
Tile ChunkAlgorithm::spoilIfGrowing(const WorkItem &item,
                                    const Tile &blocks) const {
  Shape shape = blocks.shape();
  Tile isOnDiagonal = equal(b.iota(shape, 0) % shape[1], b.iota(shape, 1));
  // This much more, for rounding, enlarges a row by 1.3 at most in 64 chunks.
  Tile shrinks = abs(blocks + 1.0) <= 1 + 0x1p-14;
  return b.reduceSum(select(isOnDiagonal & ~shrinks & (item[WarmUpStart] > 0),
                            std::numeric_limits<double>::quiet_NaN(), 0.0),
                     1);
}

// Rows are measured by their sums of magnitudes, which neither underflow nor
// pass over NaN. Such a sum is 1 to sqrt(K) times the row's length.

static Array allowancesOf(const DeltaProblem &p, const WorkItem &item,
                          const State &state) {
  return p.allowance[item[Slot]][item[Head]]
      .from(0, item[FirstRow] + state.skip)
      .expanded(1);
}

void ItemAlgorithm::storeAllowance(const WorkItem &item,
                                   const State &state) const {
  double margin = negligibleBits + std::log2(double(p.keySize)) / 2;
  Expr factor = exp2(min(-state.logDecay - margin, 126.0));
  // A row of zeros is below its allowance.
  b.store(
      fma(state.unscaled(b.reduceSum(abs(state.matrix), 1)), factor, 0x1p-126),
      allowancesOf(p, item, state));
}

void ItemAlgorithm::checkAllowance(const WorkItem &item,
                                   const State &state) const {
  Array allowances = allowancesOf(p, item, state);
  Tile size = state.unscaled(b.reduceSum(abs(state.matrix), 1)),
       exists = b.iota({rows, 1}, 0) < allowances.extents[0];
  Tile isOver = exists & ~(size < b.load(allowances, {rows, 1}));
  for (const Array &mark :
       {p.failed[item[Slot]][item[Head]], p.counters[int(AnyFailed)]})
    b.store(isOver.i32(), mark.expanded(0).expanded(1).take(0, rows), isOver);
}
