// The whole layer in one launch, token by token.
//
// One key head of one sequence goes to a cluster, whose blocks each take some
// rows of a value head that shares it. With no clusters, one block takes those
// heads in turn. So nothing else reads or updates those channels' history, or
// has outputs that their norms sum over. Shared memory passes vectors between
// the convolution and the norm, where a thread has a channel, and the delta
// rule, where it has a few rows and columns of the state.

#include "DeltaLayer.h"

#include "Family/Convolution/Convolution.h"
#include "Family/DeltaRule/StateRows.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

bool kernel::canDecodeAtOnce(DeltaLayerOp layer) {
  return int64_t(layer.getKeySize()) * layer.getValueSize() <= 128 * 128;
}

namespace {
/// How the value heads of one key head are shared out.
struct Sharing {
  /// Its blocks, and those of each head.
  int64_t cluster, slices;
  DecodeTile tile;
  int64_t blocksPerSm;
};

/// A token's operands besides q, k and v, as they are stored.
struct TokenGates {
  Expr g, beta;
  Tile z, weight;
};

/// A block's rows of one head, over one sequence.
class LayerBlock : StateRows {
public:
  LayerBlock(DeltaLayerOp layer, const ConvBatch &conv, const DeltaBatch &rule,
             const Sharing &sharing, const Int &sequence, const Int &head);
  void run() const;

private:
  /// The channels of q, of k and of these rows of v, side by side. The block's
  /// own are those of v, and its share of the others in the cluster.
  ConvChannels channels(bool onlyOwn) const;
  Array ofToken(Value operand, const Int &step) const {
    return b.array(operand)[s.first + step][head];
  }
  Array ownPart(const Array &row) const {
    return row.from(0, firstRow).take(0, rows).expanded(0);
  }
  /// A channel to a thread, or the whole row in every warp.
  Tile byThreads(const Tile &row) const;
  Tile inEachWarp(const Tile &row) const;
  TokenGates loadGates(const Int &step) const;
  Tile convolve(const ConvChannels &these, ArrayRef<Tile> window) const;
  /// If the sequence has one token, leaves it in `mixed` and in the history.
  void convolveOnlyToken() const;
  void storeHistory(const Tile &tail, const Int &isWanted) const;
  void meet() const;
  /// Gives the next state, and leaves the token's output in `result`.
  Tile runStep(const Tile &state, const TokenGates &gates,
               const GateFunction &gate, bool isLast) const;
  Expr sumOverHead(const Tile &part) const;
  void runTokens(const Tile &stored) const;

  mutable DeltaLayerOp layer;
  const ConvBatch &conv;
  const Sharing &sharing;
  int64_t warps, group;
  ConvSequence inputs;
  Sequence s;
  /// One token's q, k and v, and the delta rule's output.
  Shared mixed, result;
};
} // namespace

LayerBlock::LayerBlock(DeltaLayerOp layer, const ConvBatch &conv,
                       const DeltaBatch &rule, const Sharing &sharing,
                       const Int &sequence, const Int &head)
    : StateRows(rule, sharing.tile, head,
                rule.b.blockId() % sharing.slices * sharing.tile.valueSlice),
      layer(layer), conv(conv), sharing(sharing), warps(sharing.tile.warps),
      group(p.heads / layer.getKeyHeads()), inputs(conv.findSequence(sequence)),
      s(p.findSequence(sequence)),
      mixed(b.alloc(
          {1, int64_t(llvm::alignTo(2 * p.keySize + rows, warps * warpSize))},
          b.getF32Type(), /*plain=*/true)),
      result(b.alloc({1, rows}, b.getF32Type(), /*plain=*/true)) {}

ConvChannels LayerBlock::channels(bool onlyOwn) const {
  int64_t keys = layer.getKeyChannels(), size = p.keySize;
  Tile column = b.iota(mixed.shape(), 1);
  Tile shift =
      select(column < 2 * size,
             head / group * size + select(column < size, 0, keys - size),
             head * p.valueSize + firstRow + 2 * (keys - size));
  ConvChannels all(conv, shift, 2 * size + rows, mixed.shape()[1], warps, 1);
  if (!onlyOwn)
    return all;
  Expr isOwn = equal(column / llvm::divideCeilSigned(2 * size, sharing.cluster),
                     b.blockId() % sharing.cluster);
  return all.only(isOwn | (column >= 2 * size));
}

Tile LayerBlock::byThreads(const Tile &row) const {
  return b.withLayout(
      row, tile::blockedLayout(b.getContext(), row.shape(), 1, 1, warps));
}

Tile LayerBlock::inEachWarp(const Tile &row) const {
  return b.withLayout(row, tile::fitLayout(b.getContext(), {{1, warpSize, 1}},
                                           {{0, warps, 0}}, row.shape()));
}

TokenGates LayerBlock::loadGates(const Int &step) const {
  Int exists = step < s.length;
  auto row = [&](const Array &array) {
    return byThreads(b.load(ownPart(array), {1, rows}, exists));
  };
  return {b.load(ofToken(layer.getG(), step), {}, s.isReal & exists),
          b.load(ofToken(layer.getBeta(), step), {}, s.isReal & exists),
          row(ofToken(layer.getZ(), step)),
          row(b.array(layer.getNormWeight()))};
}

Tile LayerBlock::convolve(const ConvChannels &these,
                          ArrayRef<Tile> window) const {
  return select(inputs.isReal(), these.convolve(these.loadFilter(), window),
                0.0)
      .as(p.element)
      .f32();
}

void LayerBlock::storeHistory(const Tile &tail, const Int &isWanted) const {
  // A block that takes the heads in turn leaves that of q and k to the last.
  Int isLast =
      sharing.cluster > 1 ? Int(true) : Int(equal(head % group, group - 1));
  channels(/*onlyOwn=*/true)
      .only(isWanted & ((b.iota(mixed.shape(), 1) >= 2 * p.keySize) | isLast))
      .storeHistory(inputs, tail);
}

void LayerBlock::convolveOnlyToken() const {
  Int isOne = equal(s.length, 1);
  ConvChannels own = channels(/*onlyOwn=*/true).only(isOne);
  Tiles window = own.loadHistory(inputs);
  window.push_back(own.loadToken(inputs.first, inputs.isReal()).f32());
  Tile row = convolve(own, window);
  storeHistory(b.concat(ArrayRef(window).drop_front(), 0), isOne);
  // The channels of other blocks are zeros here.
  if (sharing.cluster > 1)
    row = select(b.iota(row.shape(), 1) < 2 * p.keySize,
                 b.clusterSum(Tiles(sharing.cluster, row)), row);
  mixed.write(row);
}

void LayerBlock::meet() const {
  if (sharing.cluster > 1)
    b.clusterBarrier();
  else
    tile::BarrierOp::create(b);
}

Tile LayerBlock::runStep(const Tile &state, const TokenGates &gates,
                         const GateFunction &gate, bool isLast) const {
  auto read = [&](const Shared &view) { return inLayout(view.read()); };
  Tile next = update(state,
                     {{},
                      read(mixed.columns(p.keySize, p.keySize)),
                      read(mixed.columns(2 * p.keySize, rows).transposed()),
                      gates.g.f32(),
                      gates.beta.f32()},
                     gate);
  if (isLast)
    storeState(next, s.finalRow);
  result.transposed().write(
      output(next, read(mixed.columns(0, p.keySize))).as(p.element));
  return next;
}

Expr LayerBlock::sumOverHead(const Tile &part) const {
  if (sharing.slices == 1)
    return onlyElement(b, part);
  Tiles shares;
  for (int64_t rank : llvm::seq(sharing.cluster))
    shares.push_back(
        select(equal(head % group, rank / sharing.slices), part, 0.0));
  return onlyElement(b, b.clusterSum(shares));
}

/// Any length but 1. The outputs are stored, and then normalised in place.
void LayerBlock::runTokens(const Tile &stored) const {
  Var<Tile> state(b, widened(stored));
  ConvChannels all = channels(/*onlyOwn=*/false);
  b.loop(0, s.length, 1, [&](const Int &step) {
    Tiles window;
    for (int64_t back = conv.taps - 1; back >= 0; --back)
      window.push_back(all.loadInput(inputs, step - back));
    mixed.write(convolve(all, window));
    state = runStep(state, loadGates(step), {p, head}, /*isLast=*/false);
    b.store(byThreads(result.read()), ownPart(ofToken(layer.getOut(), step)));
  });
  storeState(state, s.finalRow);
  Tile tail = all.loadTail(inputs);
  meet();
  storeHistory(tail, true);
  b.loop(0, s.length, 1, [&](const Int &step) {
    Array row = ofToken(layer.getOut(), step);
    Tile whole = inEachWarp(b.load(row.expanded(0), {1, p.valueSize})).f32(),
         own = byThreads(b.load(ownPart(row), {1, rows})).f32();
    TokenGates gates = loadGates(step);
    meet();
    b.store(gatedNorm(b, layer, own,
                      onlyElement(b, b.reduceSum(whole * whole, 1)),
                      gates.weight.f32(), gates.z.f32()),
            ownPart(row));
  });
}

void LayerBlock::run() const {

  Tile stored = loadState(s);
  TokenGates gates = loadGates(0);
  GateFunction gate(p, head);
  convolveOnlyToken();
  Int isOne = equal(s.length, 1);
  // These are kept only for one token, since more need all the registers.
  Tile zeros = byThreads(b.full({1, rows}, 0));
  Var<Tile> own(b, zeros), weight(b, zeros), z(b, zeros),
      all(b, inEachWarp(b.full({1, rows}, 0)));
  b.branch(
      isOne,
      [&] {
        runStep(widened(stored), gates, gate, /*isLast=*/true);
        own = byThreads(result.read());
        all = inEachWarp(result.read());
        weight = gates.weight.f32();
        z = gates.z.f32();
      },
      [&] { runTokens(stored); });
  Expr squares = sumOverHead(b.reduceSum(all * all, 1));
  b.store(gatedNorm(b, layer, own, squares, weight, z),
          ownPart(ofToken(layer.getOut(), 0)), isOne);
}

/// Up to `mostSlices` to a head, in a cluster of at most 8 blocks. Threads get
/// registers enough not to spill, which would cost a sixth of the bandwidth.
static Sharing shareOut(const DeltaBatch &p, int64_t group,
                        int64_t mostSlices) {
  auto open = DeltaTileAttr::get(p.b.getContext(), {}, {}, {}, {});
  int64_t lanes = completeDecodeTile(open, p, /*spread=*/false).lanes,
          slices = mostSlices;
  while (slices > 1 &&
         (group * slices > 8 || p.valueSize % (slices * warpSize)))
    slices /= 2;
  return {group * slices,
          slices,
          {p.valueSize / slices, /*warps=*/4, lanes},
          2 + llvm::Log2_64(slices)};
}

void kernel::launchLayerDecode(ScheduleBuilder &b, DeltaLayerOp layer,
                               const LayerSteps &steps) {
  ConvBatch conv(b, steps.convolution);
  DeltaBatch rule(b, steps.rule);
  int64_t keyHeads = layer.getKeyHeads(), group = rule.heads / keyHeads;
  b.require(rule.sequences * (8 * keyHeads) <= INT32_MAX,
            "{0} sequences are too many", rule.sequences);
  auto blocksOf = [&](const Sharing &sharing) {
    return rule.sequences * (keyHeads * sharing.cluster);
  };
  auto launch = [&](const Sharing &sharing) {
    std::string name = llvm::formatv(
        "delta_layer_{0}_h{1}_k{2}_v{3}_x{4}", shortName(rule.element),
        rule.heads, rule.keySize, rule.valueSize, sharing.cluster);
    b.launch({name, blocksOf(sharing), sharing.tile.warps, sharing.cluster,
              sharing.blocksPerSm},
             [&] {
               Int pair = b.blockId() / sharing.cluster;
               auto run = [&](const Int &member) {
                 LayerBlock(layer, conv, rule, sharing, pair / keyHeads,
                            pair % keyHeads * group + member)
                     .run();
               };
               b.waitForGridDependency();
               if (sharing.cluster > 1)
                 run(b.blockId() % sharing.cluster / sharing.slices);
               else
                 b.loop(0, group, 1, run);
             });
  };

  // Small blocks end sooner, and large ones take fewer instructions a byte.
  Sharing small = shareOut(rule, group, 4), large = shareOut(rule, group, 2),
          alone = shareOut(rule, 1, 1);
  if (!b.gpu.isHopper() || group > 8)
    return launch(alone);
  Int isSmall = small.cluster > large.cluster
                    ? blocksOf(small) <= b.smCount() * small.blocksPerSm
                    : Expr(false);
  b.branch(
      b.largestCluster() >= small.cluster,
      [&] {
        b.branch(isSmall, [&] { launch(small); }, [&] { launch(large); });
      },
      [&] { launch(alone); });
}
