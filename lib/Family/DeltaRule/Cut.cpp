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
  return max(ceilDiv(ceilDiv(tokens, 64).i32(), b.i32(count)), 4) * 64;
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
  // With many places, wide segments beat one whole narrow sequence.
  Int narrowFits = false;
  if (tile.valueSlice > 64 && valueSize > 64) {
    Int fitting = smCount / (heads * llvm::divideCeil(valueSize, 64));
    narrowFits = ((most < 6) & (fitting > 0)) |
                 ((sequences > 1) & (sequences <= fitting));
  }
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

/// The sums of the columns, in every warp.
static Tile totalOf(ScheduleBuilder &b, const Tile &parts) {
  return b.reduceSum(inEveryWarp(b, parts), 0).f32();
}

/// For each of a row of limits on a warm-up: the heads that can warm up, and
/// the chunks that they take together. It judges by the batch's last tokens.
static std::pair<Tile, Tile> countWarmUps(const DeltaProblem &p,
                                          const Tile &most) {
  ScheduleBuilder &b = p.b;
  constexpr int64_t sample = 32;
  tile::Coordinate shape{sample, warpSize}, column{warpSize, 1};
  Int end = p.startOf(p.sequences);
  Array gates = b.array(p.op.getG())
                    .from(0, max(end - sample, 0))
                    .take(0, min(end, sample));
  Tile none = inOrderLayout(b, b.full({warpSize, candidates}, 0));
  Var<Tile> heads(b, none), chunks(b, none);
  b.loop(0, p.heads, warpSize, [&](const Int &first) {
    Tile g = inOrderLayout(b, b.load(gates.from(1, first), shape)).f32(),
         steps = GateFunction(p, first, warpSize).log2Decay(g);
    Shared ofHeads = b.alloc(column, b.getF32Type(), /*plain=*/true);
    ofHeads.transposed().write(totalOf(b, steps) * (-64.0 / sample));
    Tile bits = inOrderLayout(b, ofHeads.read());
    Tile warms = (b.iota(column, 0) + first < p.heads) & (bits > 0.0) &
                 ((most - 1.0) * bits >= warmUpBits);
    heads = heads + select(warms, 1.0, 0.0);
    chunks = chunks + select(warms, warmUpBits / bits + 1.0, 0.0);
  });
  return {totalOf(b, heads), totalOf(b, chunks)};
}

namespace {
/// Of the sequences that are not short.
struct Totals {
  Int sequences, chunks, longest;
};
} // namespace

static Totals addUp(const DeltaProblem &p) {
  ScheduleBuilder &b = p.b;
  Var<Int> sequences(b, 0), chunks(b, 0), longest(b, 0);
  auto sum = [&](const Tile &x) {
    return onlyElement(b, b.reduceSum(x.i32(), 1));
  };
  b.loop(0, p.sequences, orderWindow, [&](const Int &first) {
    Tile length = max(listedLengths(p, first, /*asRow=*/true), 0);
    sequences = sequences + sum(length > 0);
    chunks = chunks + sum(ceilDiv(length, 64));
    longest = max(longest, onlyElement(b, b.reduceMax(length, 1)));
  });
  return {sequences, chunks, longest};
}

/// For each of a row of segments' lengths: the slots, and the sequences that
/// are split.
static std::pair<Tile, Tile> countSplits(const DeltaProblem &p,
                                         const Tile &segment) {
  ScheduleBuilder &b = p.b;
  constexpr int64_t each = 2, together = each * orderWarps;
  Tile none = inOrderLayout(b, b.i32(0).broadcast({together, candidates}));
  Var<Tile> slots(b, none), split(b, none);
  b.loop(0, p.sequences, orderWindow, [&](const Int &first) {
    Shared lengths = b.alloc({orderWindow, 1}, b.getI32Type(), /*plain=*/true);
    lengths.write(max(listedLengths(p, first, /*asRow=*/false) - 1, 0));
    b.loop(0, min(p.sequences.i32() - first, orderWindow), together,
           [&](const Int &done) {
             Tile some = inOrderLayout(b, lengths.rows(done, together).read());
             slots = slots + some / segment;
             split = split + (some >= segment).i32();
           });
  });
  return {totalOf(b, slots), totalOf(b, split)};
}

// Rough microseconds on an H200: for a chunk of a wide and of a narrow item, in
// the main launch and in the summary, and for an item's start and a map. Only
// their ratios matter.
static constexpr double wideChunk = 2.55, narrowChunk = 1.62,
                        wideSummary = 1.95, narrowSummary = 1.45, itemStart = 3,
                        mapStep = 1.2;

/// The candidate whose estimated time is least.
static Int chooseByTime(const DeltaProblem &p, const Totals &all) {
  ScheduleBuilder &b = p.b;
  Expr sms = p.smCount.f32();
  Tile number = inOrderLayout(b, b.iota({1, candidates}, 1)),
       isNarrow = equal(number, candidates - 1),
       segment = p.segmentOfOneIn(select(isNarrow, 1, number + 1));
  auto [slots, splitSequences] = countSplits(p, segment);

  bool isWide = p.tile.valueSlice > 64;
  Tile perSegment =
           select(isNarrow, double(p.heads * llvm::divideCeil(p.valueSize, 64)),
                  double(p.heads * p.slices(DeltaPass::Main))),
       chunkTime =
           select(isNarrow, narrowChunk, isWide ? wideChunk : narrowChunk);

  // Summaries are long, or else warm up. The blocks share both kinds.
  Tile warmHeads = b.full({1, candidates}, 0), warmChunks = warmHeads;
  if (p.warmUp)
    std::tie(warmHeads, warmChunks) =
        countWarmUps(p, p.mostWarmUpIn(segment).f32());
  double slices = double(p.slices(DeltaPass::Main)),
         summaryChunk = isWide ? wideSummary : narrowSummary;
  Tile slowHeads = double(p.heads) - warmHeads,
       exact = slices * slowHeads * (2.0 * slots - splitSequences),
       exactTime = itemStart + (segment / 64).f32() * summaryChunk,
       warm = slices * warmHeads * slots,
       warmTime = itemStart + warmChunks / max(warmHeads, 1.0) * summaryChunk;
  auto waves = [&](const Tile &items) {
    return Expr::apply<math::CeilOp>((items - 0.5) / sms);
  };
  Tile summaryTime = max(max(waves(exact) * exactTime, waves(warm) * warmTime),
                         (exact * exactTime + warm * warmTime) / sms);

  // The main launch lasts its longest item. With more items than blocks, it
  // lasts their share of the work, and a little of that item.
  Tile maps = select(slowHeads > 0.0,
                     max(max(all.longest - 1, 0) / segment - 1, 0), 0),
       longest = itemStart + mapStep * maps.f32() +
                 chunkTime * ceilDiv(min(segment, all.longest), 64).f32();
  Tile items = perSegment * (slots + all.sequences.f32()),
       share = (perSegment * chunkTime * all.chunks.f32() + itemStart * items) /
               sms;
  Tile time = summaryTime + select(items <= sms, longest,
                                   max(longest, share + 0.15 * longest));

  // Positive floats are in the order of their bits. A tie goes to the first.
  Tile key =
      select(select(isNarrow, p.offersNarrow > 0, number < p.offeredCuts),
             (time.bitsAs(b.getI32Type()) & -candidates) | number, INT32_MAX);
  return -onlyElement(b, b.reduceMax(-key, 1)) & (candidates - 1);
}

void kernel::chooseOnDevice(const DeltaProblem &p, Var<Int> &segmentLength) {
  ScheduleBuilder &b = p.b;
  Totals all = addUp(p);
  // Nothing is gained unless a sequence outlasts a block's share of the work.
  Expr work = all.chunks.f32() * double(p.heads * p.slices(DeltaPass::Main));
  Var<Int> best(b, 0);
  b.when(ceilDiv(all.longest, 64).f32() * p.smCount.f32() > 1.25 * work,
         [&] { best = chooseByTime(p, all); });
  Int takesNarrow = equal(best, candidates - 1);
  segmentLength = p.segmentOfOneIn(select(takesNarrow, 1, best + 1)).i32();
  b.store(segmentLength, p.choice[0]);
  b.store(takesNarrow.i32(), p.choice[1]);
}
