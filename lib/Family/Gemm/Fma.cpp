// The GEMM without tensor cores. A block computes one tile as a sum of outer
// products, while the next stage is on its way through registers. Every sum
// runs through K in order, so only stream-K changes a result's bits.

#include "Fma.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::Digit;

/// The layout in which a thread's number has `digits`, the fastest first.
static tile::LayoutAttr threadLayout(MLIRContext *context,
                                     ArrayRef<Digit> digits, Shape shape) {
  SmallVector<Digit> lane, warp;
  for (auto [dimension, count, stride] : digits) {
    int64_t lanes = std::min(count, tile::warpSize / tile::countOf(lane));
    lane.push_back({dimension, lanes, stride});
    warp.push_back({dimension, count / lanes, stride * lanes});
  }
  return tile::fitLayout(context, lane, warp, shape);
}

static tile::LayoutAttr outerProductLayout(MLIRContext *context,
                                           const FmaTile &t) {
  auto [m, n] = t.sides;
  return threadLayout(context,
                      {{1, n.inner, n.perThread},
                       {0, m.inner, m.perThread},
                       {1, n.outer, n.inner * n.perThread},
                       {0, m.outer, m.inner * m.perThread}},
                      {m.extent, n.extent});
}

namespace {
/// One side's way from global memory, through registers and two stages of
/// shared memory, to the factors of each outer product.
class Operand {
public:
  Operand(ScheduleBuilder &b, const GemmProblem &p, const FmaConfig &config,
          int side)
      : ring(b, 2, {config.tile.k, config.tile.pitch(side, p.bytes())},
             p.element(), /*plain=*/true),
        b(b), p(p), t(config.tile), transfer(config.transfers[side]),
        side(side), rows(t.extent(side, p)) {}

  /// A `[depth, rows]` tile for each part.
  Tiles load(const TileOrigin &origin, const Int &step) const;
  void write(const Tiles &parts, const Int &step,
             const ProducerStage &stage) const;
  /// The columns of A or rows of B in `k_per_thread` rows of a stage.
  Tiles factors(const ConsumerStage &stage, int64_t first) const;

  const Ring ring;

private:
  tile::LayoutAttr layout() const;

  ScheduleBuilder &b;
  const GemmProblem &p;
  const FmaTile &t;
  TransferAttr transfer;
  int side;
  int64_t rows;
};
} // namespace

tile::LayoutAttr Operand::layout() const {
  Shape slice = transfer.getSlice(), cluster = transfer.getCluster();
  SmallVector<Digit> digits;
  for (int64_t d : llvm::reverse(Shape(transfer.getOrder())))
    digits.push_back({d == M1, cluster[d], slice[d] * (d == K0 ? t.k1 : 1)});
  return threadLayout(b.getContext(), digits, {t.depth(), rows});
}

Tiles Operand::load(const TileOrigin &origin, const Int &step) const {
  DenseI64ArrayAttr order = transfer.getAccessOrder();
  Vectors vectors{computeProduct(transfer.getSourceVector()) * p.bytes(),
                  order && Shape(order) == Shape(depthFastest)};
  Tiles parts;
  for (const Array &array : p.sides[side]) {
    Array window = array[origin.matrix].transposed();
    window = window.slice(1, side ? origin.column : origin.row, rows,
                          p.isWhole[side]);
    window = window.slice(0, step * t.depth(), t.depth(), p.isWhole[2]);
    parts.push_back(b.withLayout(
        b.load(window, {t.depth(), rows}, {}, false, vectors), layout()));
  }
  return parts;
}

void Operand::write(const Tiles &parts, const Int &step,
                    const ProducerStage &stage) const {
  Region &region = side ? GemmOp(p.op).getBRegion() : GemmOp(p.op).getARegion();
  for (auto [index, loaded] : llvm::enumerate(parts)) {
    Tile part = region.empty() ? loaded : b.apply(region, loaded);
    // The region may have turned the zeros past K into anything.
    if (!region.empty() && t.pad[2])
      part =
          select(b.iota({t.depth(), 1}, 0) < p.depth().i32() - step * t.depth(),
                 part, 0.0);
    Tile packed = b.transpose(b.reshape(part, {t.k, t.k1, rows}), {0, 2, 1});
    stage[ring]
        .columns(index * rows * t.k1, rows * t.k1)
        .write(b.reshape(packed, {t.k, rows * t.k1}),
               computeProduct(transfer.getDestinationVector()) * p.bytes());
  }
}

Tiles Operand::factors(const ConsumerStage &stage, int64_t first) const {
  int64_t extent = t.sides[side].extent;
  Tile group = b.reshape(stage[ring]
                             .rows(first, t.kPerThread)
                             .columns(0, extent * t.k1)
                             .read()
                             .f32(),
                         {t.kPerThread, extent, t.k1});
  Tiles result;
  for (int64_t k0 : llvm::seq(t.kPerThread))
    for (int64_t k1 : llvm::seq(t.k1))
      result.push_back(b.reshape(b.slice(b.slice(group, 0, k0, 1), 2, k1, 1),
                                 {side ? 1 : extent, side ? extent : 1}));
  return result;
}

/// Stores a quarter of the tile at a time, which bounds the registers that the
/// epilogue's operands take.
static void storeAccumulator(ScheduleBuilder &b, const GemmProblem &p,
                             const FmaConfig &config, const Tile &total,
                             const TileOrigin &origin) {
  int64_t rows = total.shape()[0] / 2, columns = total.shape()[1] / 2;
  bool byColumns = config.output.getOrder()[0] == 1;
  int64_t across = 2 / p.parts(1);
  for (int64_t quarter : llvm::seq(2 * across)) {
    int64_t row = (byColumns ? quarter % 2 : quarter / across) * rows,
            column = (byColumns ? quarter / 2 : quarter % across) * columns;
    Tiles parts;
    for (const Tile &part : splitParts(b, p, total))
      parts.push_back(b.slice(b.slice(part, 0, row, rows), 1, column, columns));
    TileOrigin at = origin.movedBy(row, column);
    Array window = p.out[at.matrix]
                       .slice(0, at.row, rows, p.isWhole[0])
                       .slice(1, at.column, columns, p.isWhole[1]);
    b.store(p.epilogue().apply(b, parts, at), window, {},
            {config.output.getWidth() * p.out.bytes(), byColumns});
  }
}

/// Checks at launch what the attributes promise, so that the kernel may use it.
static void relyOnPromises(ScheduleBuilder &b, GemmProblem &p,
                           const FmaConfig &config) {
  std::array<int64_t, 3> vectors{1, 1, 1};
  vectors[config.output.getDimension()] = config.output.getWidth();
  for (int side : {0, 1}) {
    Shape source = config.transfers[side].getSourceVector();
    vectors[side] = std::max(vectors[side], source[M1]);
    vectors[2] = std::max(vectors[2], source[K0] * source[K1]);
  }
  for (int d : {0, 1, 2}) {
    p.isWhole[d] = !config.tile.pad[d];
    int64_t factor = p.isWhole[d] ? config.tile.extent(d, p) : vectors[d];
    if (factor == 1 || p.extent(d).constant())
      continue;
    std::string name(1, "mnk"[d]);
    b.require(equal(p.extent(d) % factor, 0),
              name + " is {0}, and must be a multiple of {1}: " +
                  (p.isWhole[d] ? "give pad_" + name + " = 1"
                                : "give narrower vectors") +
                  " to allow any",
              {p.extent(d), factor});
    p.setExtent(d, b.multipleOf(p.extent(d), vectors[d]));
  }
}

void kernel::scheduleFma(ScheduleBuilder &b, GemmProblem p,
                         const FmaConfig &config) {
  const FmaTile &t = config.tile;
  auto [m, n] = t.sides;
  relyOnPromises(b, p, config);
  TileScheduler tiles(
      b, {b, p.out, t.extent(0, p), t.extent(1, p)},
      ceilDiv(p.depth(), t.depth()),
      {t.blocksPerSm(p.bytes(), b.gpu), /*isPersistent=*/false, t.streamK});
  PartialSums partials(b, tiles, p.epilogue(), p.parts(1), t.extent(0, p),
                       t.extent(1, p));
  std::string name = llvm::formatv("{0}_fma_{1}x{2}x{3}_{4}x{5}{6}", p.name(),
                                   m.extent, n.extent, t.depth(), m.perThread,
                                   n.perThread, t.streamK ? "_streamk" : "");
  Launch launch{name, tiles.blocks(), t.threads / tile::warpSize, 1,
                t.blocksPerSm(p.bytes(), b.gpu)};

  auto multiply = [&](const TileWork &work) {
    Operand lhs(b, p, config, 0), rhs(b, p, config, 1);
    Pipeline stages(b, 2, {lhs.ring, rhs.ring});
    Cursor cursor(b, &stages);
    const TileOrigin &tile = work.origin;
    Int first = work.first, steps = work.count;
    b.waitForGridDependency();

    auto publish = [&](const Tiles &a, const Tiles &c, const Int &step,
                       const ProducerStage &stage) {
      lhs.write(a, step, stage);
      rhs.write(c, step, stage);
      stage.commit();
    };
    b.when(steps > 0, [&] {
      Tiles a = lhs.load(tile, first), c = rhs.load(tile, first);
      publish(a, c, first, stages.acquire(cursor.position()));
    });

    Var<Tile> total(b, b.withLayout(b.full({m.extent, n.extent}, 0),
                                    outerProductLayout(b.getContext(), t)));
    cursor.forEach(steps, [&](const Int &step, const Position &at) {
      // To load the last step twice costs less than a branch. After the wait,
      // ptxas would put the loads off to save registers.
      Int next = first + min(step + 1, steps - 1);
      Tiles a = lhs.load(tile, next), c = rhs.load(tile, next);
      ConsumerStage full = stages.wait(at);
      ProducerStage empty = stages.acquire(at.next());
      for (int64_t k = 0; k < t.k; k += t.kPerThread) {
        Tiles columns = lhs.factors(full, k), rows = rhs.factors(full, k);
        for (auto [column, row] : llvm::zip(columns, rows))
          total = fma(column, row, total);
      }
      full.release();
      publish(a, c, first + step + 1, empty);
    });
    // A vector store wants neighbouring registers, which would put each sum in
    // the same bank as one of its factors. Adding zero lets ptxas move them.
    auto sums = [&]() -> Tile { return total + 0.0; };
    b.branch(
        work.isWhole, [&] { storeAccumulator(b, p, config, sums(), tile); },
        [&] { partials.store(splitParts(b, p, sums()), work); });
  };
  b.launch(launch, [&] { tiles.forEach(multiply); });
  partials.launchSum("sum_" + name);
}
