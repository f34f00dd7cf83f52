// The whole layer in one launch, token by token.
//
// A block takes one key head of one sequence, and in turn each value head that
// shares it. So it alone reads and updates those channels' history, and it
// holds all the outputs that a norm sums over. Shared memory passes vectors
// between the convolution and the norm, where a thread has a channel, and the
// delta rule, where it has a few rows and columns of the state.

#include "DeltaLayer.h"

#include "Family/Convolution/Convolution.h"
#include "Family/DeltaRule/StateRows.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

static constexpr int64_t warps = 8, threads = warps * warpSize;

/// 64 registers for the state leave room for two blocks on an SM, one of which
/// loads while the other computes.
bool kernel::canDecodeAtOnce(DeltaLayerOp layer) {
  return int64_t(layer.getKeySize()) * layer.getValueSize() <= 64 * threads;
}

namespace {
class LayerBlock {
public:
  LayerBlock(DeltaLayerOp layer, const ConvBatch &conv, const DeltaBatch &rule);
  void run() const;

private:
  ConvChannels channels(const Int &first, int64_t count) const {
    return {conv,  first, count, int64_t(llvm::alignTo(count, threads)),
            warps, 1};
  }
  /// Those of q, of k, and of `count` value heads.
  std::array<ConvChannels, 3> channelsOf(const Int &head, int64_t count) const {
    return {channels(keyHead * p.keySize, p.keySize),
            channels(layer.getKeyChannels() + keyHead * p.keySize, p.keySize),
            channels(2 * layer.getKeyChannels() + head * p.valueSize,
                     count * p.valueSize)};
  }
  void convolve(const ConvSequence &s, const Int &head, const Int &step) const;
  /// Every warp holds the whole row, so a sum over it needs no barrier.
  Tile inEachWarp(const Tile &row) const;
  void runHead(const ConvSequence &inputs, const Sequence &s,
               const Int &head) const;

  mutable DeltaLayerOp layer;
  const ConvBatch &conv;
  const DeltaBatch &p;
  ScheduleBuilder &b;
  DecodeTile decodeTile;
  /// One token's q, k and v, and the delta rule's output.
  std::array<Shared, 3> mixed;
  Shared output;
  Int sequence, keyHead;
};
} // namespace

LayerBlock::LayerBlock(DeltaLayerOp layer, const ConvBatch &conv,
                       const DeltaBatch &rule)
    : layer(layer), conv(conv), p(rule), b(rule.b),
      sequence(b.blockId() / layer.getKeyHeads()),
      keyHead(b.blockId() % layer.getKeyHeads()) {
  auto open = DeltaTileAttr::get(b.getContext(), {}, {}, {}, {});
  decodeTile = {p.valueSize, warps,
                completeDecodeTile(open, p, /*spread=*/false).lanes};
  for (Shared &row : mixed)
    row = b.alloc({1, threads}, b.getF32Type(), /*plain=*/true);
  output = b.alloc({1, p.valueSize}, b.getF32Type(), /*plain=*/true);
}

/// Nothing is kept from token to token, since the state needs the registers.
void LayerBlock::convolve(const ConvSequence &s, const Int &head,
                          const Int &step) const {
  std::array<ConvChannels, 3> parts = channelsOf(head, 1);
  std::array<Filter, 3> filters;
  std::array<Tiles, 3> windows;
  for (auto [part, filter, window] : llvm::zip(parts, filters, windows)) {
    filter = part.loadFilter();
    for (int64_t back = conv.taps - 1; back >= 0; --back)
      window.push_back(part.loadInput(s, step - back));
  }
  for (auto [part, filter, window, row] :
       llvm::zip(parts, filters, windows, mixed))
    row.write(
        select(s.isReal(), part.convolve(filter, window), 0.0).as(p.element));
}

Tile LayerBlock::inEachWarp(const Tile &row) const {
  return b.withLayout(row, tile::fitLayout(b.getContext(), {{1, warpSize, 1}},
                                           {{0, warps, 0}}, row.shape()));
}

void LayerBlock::runHead(const ConvSequence &inputs, const Sequence &s,
                         const Int &head) const {
  StateRows rows(p, decodeTile, head, b.i32(0));
  GateFunction gate(p, head);
  auto loadRow = [&](const Array &row) {
    return inEachWarp(b.load(row.expanded(0), {1, p.valueSize}));
  };
  auto read = [&](const Shared &view) { return rows.inLayout(view.read()); };

  Var<Tile> state(b, widened(rows.loadState(s)));
  b.loop(0, s.length, 1, [&](const Int &step) {
    auto ofToken = [&](Value operand) {
      return b.array(operand)[s.first + step][head];
    };
    Expr g = b.load(ofToken(layer.getG()), {}, s.isReal),
         beta = b.load(ofToken(layer.getBeta()), {}, s.isReal);
    convolve(inputs, head, step);
    // Loaded any sooner, these would take the convolution's registers.
    Tile z = loadRow(ofToken(layer.getZ())),
         weight = loadRow(b.array(layer.getNormWeight()));

    DeltaToken token{{},
                     read(mixed[1].columns(0, p.keySize)),
                     read(mixed[2].columns(0, p.valueSize).transposed()),
                     g.f32(),
                     beta.f32()};
    state = rows.update(state, token, gate);
    output.transposed().write(
        rows.output(state, read(mixed[0].columns(0, p.keySize))).as(p.element));

    Tile o = inEachWarp(output.read());
    b.store(
        gatedNorm(b, layer, o, b.reduceSum(o * o, 1), weight.f32(), z.f32()),
        ofToken(layer.getOut()).expanded(0));
  });
  rows.storeState(state, s.finalRow);
}

void LayerBlock::run() const {
  int64_t group = p.heads / layer.getKeyHeads();
  Int firstHead = keyHead * group;
  ConvSequence inputs = conv.findSequence(sequence);
  Sequence s = p.findSequence(sequence);
  b.loop(firstHead, firstHead + group, 1,
         [&](const Int &head) { runHead(inputs, s, head); });

  // Every read of the old history came before one of the loop's barriers.
  std::array<ConvChannels, 3> parts = channelsOf(firstHead, group);
  Tiles tails;
  for (const ConvChannels &part : parts)
    tails.push_back(part.loadTail(inputs));
  for (auto [part, tail] : llvm::zip(parts, tails))
    part.storeHistory(inputs, tail);
}

void kernel::launchLayerDecode(ScheduleBuilder &b, DeltaLayerOp layer,
                               const LayerSteps &steps) {
  ConvBatch conv(b, steps.convolution);
  DeltaBatch rule(b, steps.rule);
  Int blocks = rule.sequences * layer.getKeyHeads();
  b.require((blocks <= INT32_MAX) & (rule.sequences <= 1 << 30),
            "{0} sequences are too many", rule.sequences);
  std::string name =
      llvm::formatv("delta_layer_{0}_h{1}_k{2}_v{3}", shortName(rule.element),
                    rule.heads, rule.keySize, rule.valueSize);
  b.launch({name, blocks, warps, 1, /*blocksPerSm=*/2}, [&] {
    LayerBlock block(layer, conv, rule);
    b.waitForGridDependency();
    block.run();
  });
}
