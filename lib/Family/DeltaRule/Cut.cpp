// Chooses the length of segments. The host knows only the number of tokens. For
// a large call, a launch on the device chooses again, from the real lengths and
// a sample of the gates, by estimating each candidate's time.

#include "Order.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

/// Candidate `i` cuts the tokens in `i + 1`, but the last is the narrow slices.
static constexpr int64_t candidates = 32;

Int DeltaProblem::places() const {
  return max(smCount / (heads * slices(DeltaPass::Main)), 1);
}

Expr DeltaProblem::segmentOfOneIn(const Expr &count) const {
  return max(ceilDiv(tokens, count * 64), 4) * 64;
}

/// The proof's launch is worth its time only where segments are long.
Expr DeltaProblem::mostWarmUpIn(const Expr &segmentLength) const {
  Expr chunks = segmentLength / tile.chunk;
  return tile.warmUp
             ? min(chunks - 1, *tile.warmUp)
             : select(chunks >= 12, min(chunks * 3 / 4, longestWarmUp), 0);
}

Cut DeltaProblem::cutInto(const Int &length, const Int &above) const {
  return {length, above,
          select(tokens > above, (max(tokens, 1) - 1) / length, b.i64(0)),
          mostWarmUpIn(length)};
}

/// With room on the card for `places` segments at once, one sequence in that
/// many takes two waves to summarise and one to run. In `(places + 3) / 2` it
/// takes one wave each and less chaining, which wins unless segments are long.
/// A sequence is split only if it would outlast those waves and their start-up.
Cut DeltaProblem::chooseOnHost() const {
  if (tile.segment)
    return cutInto(*tile.segment * tile.chunk, *tile.segment * tile.chunk);
  Int room = places(), fillsCard = (room >= 8) & (tokens >= room * (16 * 64));
  Int length = segmentOfOneIn(
      min(select(fillsCard, room, min((room + 3) / 2, room)), 32));
  return cutInto(length,
                 min(length * select(fillsCard, b.i64(3), 2) + 256, INT32_MAX));
}

/// A smaller call would not repay the launch. For one sequence, only the gates
/// are unknown, and they matter only where the card has few places.
void DeltaProblem::planOnDevice() {
  bool splits = tile.segment != 0;
  Int most = splits ? min(places(), candidates - 1) : Expr(1),
      isWorthIt = (sequences > 1) & (tokens >= 4096);
  if (splits && op.getG())
    isWorthIt = isWorthIt | ((tokens >= 8192) & (most > 1) & (most < 8));
  // With many places, wide segments beat whole narrow sequences.
  Int narrowFits = false;
  if (tile.valueSlice > 64 && valueSize > 64)
    narrowFits =
        (heads * llvm::divideCeil(valueSize, 64) <= smCount) & (most < 6);
  offersNarrow = select(b.i1(isWorthIt & narrowFits), 1, 0);
  offeredCuts =
      select(b.i1(isWorthIt & ((most > 1) | narrowFits)), b.i32(most), 0);
  choice = b.workspace(select(b.i1(isPlanned()), b.i64(2), 0), b.getI32Type());
}

Cut DeltaProblem::loadCut() const {
  Var<Int> length(b, cut.length.i32()), above(b, cut.above.i32()),
      count(b, cut.slots.i32()), most(b, cut.mostWarmUp.i32());
  if (choice && saved)
    b.when(isPlanned(), [&] {
      length = b.load(choice[0]);
      above = Int(length);
      count = (tokens.i32() - 1) / length;
      most = mostWarmUpIn(length);
    });
  return {length, above, count, most};
}

Int DeltaProblem::isChosen() const {
  return choice ? equal(b.load(choice[1], {}, isPlanned()), int(isAlternative))
                : Expr(true);
}

/// The whole of `value` in every warp, with its columns along the lanes.
static Tile inEveryWarp(ScheduleBuilder &b, const Tile &value) {
  Shared buffer = b.alloc(value.shape(), value.element(), /*plain=*/true);
  buffer.write(value);
  return b.withLayout(buffer.read(),
                      tile::fitLayout(b.getContext(), {{1, warpSize, 1}},
                                      {{0, orderWarps, 0}}, value.shape()));
}

/// By how many bits the slowest head decays over the batch's last 64 tokens.
static Expr slowestDecay(const DeltaProblem &p) {
  ScheduleBuilder &b = p.b;
  tile::Coordinate shape{64, warpSize}, row{1, warpSize};
  Int end = p.startOf(p.sequences);
  Array gates =
      b.array(p.op.getG()).from(0, max(end - 64, 0)).take(0, min(end, 64));
  Var<Expr> logDecay(b, b.f32(-1e9));
  b.loop(0, p.heads, warpSize, [&](const Int &first) {
    Tile g = inOrderLayout(b, b.load(gates.from(1, first), shape)).f32(),
         steps = b.reshape(GateFunction(p, first, warpSize).log2Decay(g),
                           {64 / orderWarps, orderWarps, warpSize});
    Tile ofWarps = b.reshape(b.reduceSum(steps, 0), {orderWarps, warpSize}),
         sums = b.reduceSum(inEveryWarp(b, ofWarps), 0);
    sums = select(b.iota(row, 1) + first < p.heads, sums, -1e9);
    logDecay = max(logDecay, onlyElement(b, b.reduceMax(sums, 1)));
  });
  return -logDecay;
}

namespace {
/// Of the sequences that are not short. The tiles have a row for each
/// candidate.
struct Totals {
  Expr sequences, chunks, longest;
  Tile slots, splitSequences;
};
} // namespace

static Totals addUp(const DeltaProblem &p, const Tile &segment) {
  ScheduleBuilder &b = p.b;
  Tile none = inOrderLayout(b, b.i32(0).broadcast({candidates, 1}));
  Var<Tile> slots(b, none), split(b, none);
  Var<Int> sequences(b, 0), chunks(b, 0), longest(b, 0);
  auto sum = [&](const Tile &x) { return b.reduceSum(x.i32(), 1); };
  b.loop(0, p.sequences, orderWindow, [&](const Int &first) {
    Tile length = max(listedLengths(p, first, 1), 0),
         count = inOrderLayout(b, max(length - 1, 0) / segment);
    slots = slots + sum(count);
    split = split + sum(count > 0);
    sequences = sequences + onlyElement(b, sum(length > 0));
    chunks = chunks + onlyElement(b, sum(ceilDiv(length, 64)));
    longest = max(longest, onlyElement(b, b.reduceMax(length, 1)));
  });
  return {sequences.f32(), chunks.f32(), longest, slots.f32(), split.f32()};
}

// Rough microseconds on an H200: for a chunk of a wide and of a narrow item, in
// the main launch and in the summary, and for an item's start and a map. Only
// their ratios matter.
static constexpr double wideChunk = 2.55, narrowChunk = 1.62,
                        wideSummary = 1.95, narrowSummary = 1.45, itemStart = 3,
                        mapStep = 1.2;

void kernel::chooseOnDevice(const DeltaProblem &p, Var<Int> &segmentLength) {
  ScheduleBuilder &b = p.b;
  Expr bits = p.warmUp ? slowestDecay(p) : b.f32(0), sms = p.smCount.f32();
  Tile number = inOrderLayout(b, b.iota({candidates, 1}, 0)),
       isNarrow = equal(number, candidates - 1),
       segment = p.segmentOfOneIn(select(isNarrow, 1, number + 1)).i32();
  Totals all = addUp(p, segment);

  bool isWide = p.tile.valueSlice > 64;
  Tile perSegment =
           select(isNarrow, double(p.heads * llvm::divideCeil(p.valueSize, 64)),
                  double(p.heads * p.slices(DeltaPass::Main))),
       chunkTime =
           select(isNarrow, narrowChunk, isWide ? wideChunk : narrowChunk);

  Tile mostWarmUp = p.mostWarmUpIn(segment).f32(),
       warms = (bits > 0.0) & ((mostWarmUp - 1.0) * bits >= warmUpBits);
  Tile summaries = perSegment * select(warms, all.slots,
                                       2.0 * all.slots - all.splitSequences),
       summaryChunks =
           select(warms, warmUpBits / bits + 1.0, (segment / 64).f32());
  Tile summaryTime =
      Expr::apply<math::CeilOp>((summaries - 0.5) / sms) *
      (itemStart + summaryChunks * (isWide ? wideSummary : narrowSummary));

  // The main launch lasts its longest item. With more items than blocks, it
  // lasts their share of the work, and a little of that item.
  Tile maps = select(warms, 0, max(max(all.longest - 1, 0) / segment - 1, 0)),
       longest = itemStart + mapStep * maps.f32() +
                 chunkTime * ceilDiv(min(segment, all.longest), 64).f32();
  Tile items = perSegment * (all.slots + all.sequences),
       share = (perSegment * chunkTime * all.chunks + itemStart * items) / sms;
  Tile time = summaryTime + select(items <= sms, longest,
                                   max(longest, share + 0.15 * longest));

  // Positive floats are in the order of their bits. A tie goes to the first.
  Tile key =
      select(select(isNarrow, p.offersNarrow > 0, number < p.offeredCuts),
             (time.bitsAs(b.getI32Type()) & -candidates) | number, INT32_MAX);
  Int best =
          -onlyElement(b, b.reduceMax(inEveryWarp(b, b.transpose(-key)), 1)) &
          (candidates - 1),
      takesNarrow = equal(best, candidates - 1);
  segmentLength = p.segmentOfOneIn(select(takesNarrow, 1, best + 1)).i32();
  b.store(segmentLength, p.choice[0]);
  b.store(takesNarrow.i32(), p.choice[1]);
}
