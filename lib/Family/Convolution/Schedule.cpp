// Each block works on a slab of the channels.
//
// When decoding, a block takes a whole sequence. Otherwise there are two kinds.
// A sequence's *opening* block takes its first tokens, which need the history,
// and writes the new history. No other block touches that, so it is updated in
// place. A *bulk* block takes a run of the packed tokens, whichever sequences
// they belong to, and leaves out the openings.

#include "Convolution.h"

#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t warps = 4, vectorLength = 4,
                         slab = warps * tile::warpSize * vectorLength;
/// An opening covers at least the taps that reach into the history.
static constexpr int64_t openingTokens = 4, bulkTokens = 16;
/// With at most this many tokens beyond one for each sequence, no chain of
/// steps is long enough to need bulk blocks.
static constexpr int64_t fewTokens = 8;

static ConvChannels channelsOf(const ConvBatch &p, const Int &number,
                               int64_t vector) {
  Int first = number * slab;
  return {p,    first, p.channels % slab ? p.channels - first : Expr(slab),
          slab, warps, vector};
}

/// Where a channel's history is contiguous, neighbouring lanes take
/// neighbouring channels, so that a warp's accesses share sectors.
static ConvChannels channelsWithHistory(const ConvBatch &p, const Int &number) {
  Array states = p.b.array(p.op.getConvState());
  return channelsOf(p, number,
                    !states || states.isContiguous(1) ? vectorLength : 1);
}

static void runSequence(const ConvBatch &p, const Int &sequence,
                        const Int &slabNumber) {
  ScheduleBuilder &b = p.b;
  ConvChannels channels = channelsWithHistory(p, slabNumber);
  Filter filter = channels.loadFilter();
  ConvSequence s = p.findSequence(sequence);
  auto loadToken = [&](const Int &step) {
    return channels.loadToken(s.first + step, s.isReal() & (step < s.length));
  };
  Var<Tile> input(b, loadToken(0));
  std::deque<Var<Tile>> history;
  for (const Tile &row : channels.loadHistory(s))
    history.emplace_back(b, row);

  b.loop(0, s.length, 1, [&](const Int &step) {
    Tiles window(history.begin(), history.end());
    window.push_back(input.f32());
    input = loadToken(step + 1);
    channels.storeToken(
        select(s.isReal(), channels.convolve(filter, window), 0.0),
        s.first + step, true);
    for (auto [row, next] : llvm::zip(history, llvm::drop_begin(window)))
      row = next;
  });
  channels.storeHistory(s, b.concat(Tiles(history.begin(), history.end()), 0));
}

static void runOpening(const ConvBatch &p, const Int &sequence,
                       const Int &slabNumber) {
  ConvChannels channels = channelsWithHistory(p, slabNumber);
  Filter filter = channels.loadFilter();
  ConvSequence s = p.findSequence(sequence);
  Tiles window = channels.loadHistory(s);
  for (int64_t i : llvm::seq(openingTokens))
    window.push_back(
        channels.loadToken(s.first + i, s.isReal() & (i < s.length)));
  Tile tail = channels.loadTail(s);
  for (int64_t i : llvm::seq(openingTokens)) {
    Tile row = channels.convolve(filter, ArrayRef(window).slice(i, p.taps));
    channels.storeToken(select(s.isReal(), row, 0.0), s.first + i,
                        i < s.length);
  }
  channels.storeHistory(s, tail);
}

static void runBulk(const ConvBatch &p, const Int &run, const Int &slabNumber) {
  ScheduleBuilder &b = p.b;
  ConvChannels channels = channelsOf(p, slabNumber, vectorLength);
  Int first = run * bulkTokens;
  // These loads are in flight during the search below.
  Tiles window;
  for (int64_t i = 1 - p.taps; i < bulkTokens; ++i)
    window.push_back(channels.loadToken(
        first + i, (first + i >= 0) & (first + i < p.sequences.tokens.i32()),
        /*readOnce=*/true));
  Filter filter = channels.loadFilter();

  // A bit for each token that is past the opening of a sequence, or of padding.
  Var<Int> real(b, 0), padding(b, 0), number(b, p.sequences.sequenceOf(first));
  auto bitsBefore = [&](const Int &token) {
    return (b.i32(1) << clamp(token - first, 0, bulkTokens)) - 1;
  };
  b.loopWhile(
      [&] {
        return (number < p.sequences.count.i32()) &
               (p.sequences.startOf(number) < first + bulkTokens);
      },
      [&] {
        ConvSequence s = p.findSequence(number);
        Int bits = bitsBefore(s.first + s.length) &
                   ~bitsBefore(s.first + openingTokens);
        real = real | select(s.isReal(), bits, 0);
        padding = padding | select(s.isReal(), 0, bits);
        number = number + 1;
      });

  auto has = [](const Int &bits, const Int &i) { return (bits >> i & 1) > 0; };
  for (int64_t i : llvm::seq(bulkTokens))
    channels.storeToken(
        channels.convolve(filter, ArrayRef(window).slice(i, p.taps)), first + i,
        has(real, i));
  b.when(padding > 0, [&] {
    b.loop(0, bulkTokens, 1, [&](const Int &i) {
      channels.storeToken(b.full({1, slab}, 0), first + i, has(padding, i));
    });
  });
}

LogicalResult CausalConvOp::schedule(ScheduleBuilder &b) {
  ConvBatch p(b, *this);
  Int tokens = b.i64(p.sequences.tokens), openings = b.i64(p.sequences.count);
  Int isDecoding = (tokens <= openings + fewTokens) | equal(openings, 0);
  int64_t slabs = llvm::divideCeilSigned(p.channels, slab);
  Int blocks =
      (openings + select(isDecoding, 0, ceilDiv(tokens, bulkTokens))) * slabs;
  b.require(tokens <= 1 << 30, "{0} tokens are too many; the limit is 2^30",
            tokens);
  b.require(blocks <= INT32_MAX, "{0} tokens in {1} sequences are too many",
            {tokens, openings});

  auto launch = [&](StringRef kind, int64_t blocksPerSm,
                    function_ref<void(const Int &, const Int &)> body) {
    std::string name =
        llvm::formatv("causal_conv1d_{0}{1}_c{2}_w{3}", kind,
                      shortName(b.array(getX()).element), p.channels, p.taps);
    b.launch({name, blocks, warps, 1, blocksPerSm}, [&] {
      b.waitForGridDependency();
      body(b.blockId() / slabs, b.blockId() % slabs);
    });
  };
  auto prefill = [&](const Int &item, const Int &slabNumber) {
    b.branch(
        item < openings.i32(), [&] { runOpening(p, item, slabNumber); },
        [&] { runBulk(p, item - openings.i32(), slabNumber); });
  };
  b.branch(
      isDecoding,
      [&] { launch("decode_", 8, std::bind_front(runSequence, p)); },
      [&] { launch("", 4, prefill); });
  return success();
}
