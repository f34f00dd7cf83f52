// The GEMM without tensor cores. A block computes one tile as a sum of outer
// products, while the next stage is on its way through registers. Every sum
// runs through K in order, so no configuration changes a result's bits.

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

static tile::LayoutAttr sumLayout(MLIRContext *context, const FmaTile &t) {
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
      : stages(b.alloc({2, config.tile.k, config.tile.pitch(side, p.bytes())},
                       p.element(), /*plain=*/true)),
        b(b), p(p), t(config.tile), transfer(config.transfers[side]),
        side(side), rows(t.extent(side, p)) {}

  /// A `[depth, rows]` tile for each part.
  Exprs load(const Corner &corner, const Expr &step) const;
  void write(const Exprs &parts, const Expr &step) const;
  /// The columns of A or rows of B in `k_per_thread` rows of a stage.
  Exprs factors(const Expr &step, int64_t first) const;

  const Shared stages;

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

Exprs Operand::load(const Corner &corner, const Expr &step) const {
  DenseI64ArrayAttr order = transfer.getAccessOrder();
  Vectors vectors{computeProduct(transfer.getSourceVector()) * p.bytes(),
                  order && Shape(order) == Shape(depthFastest)};
  Exprs parts;
  for (const Array &array : p.sides[side]) {
    Array window = array[corner.matrix].transposed();
    window = p.cut(window, 1, side, side ? corner.column : corner.row, rows);
    window = p.cut(window, 0, 2, step * t.depth(), t.depth());
    parts.push_back(b.withLayout(
        b.load(window, {t.depth(), rows}, {}, false, vectors), layout()));
  }
  return parts;
}

void Operand::write(const Exprs &parts, const Expr &step) const {
  Region &region = side ? GemmOp(p.op).getBRegion() : GemmOp(p.op).getARegion();
  for (auto [index, loaded] : llvm::enumerate(parts)) {
    Expr part = region.empty() ? loaded : b.apply(region, loaded);
    // The region may have turned the zeros past K into anything.
    if (!region.empty() && t.pad[2])
      part =
          select(b.iota({t.depth(), 1}, 0) < p.depth().i32() - step * t.depth(),
                 part, 0.0);
    Expr packed = b.transpose(b.reshape(part, {t.k, t.k1, rows}), {0, 2, 1});
    stages[step]
        .columns(index * rows * t.k1, rows * t.k1)
        .write(b.reshape(packed, {t.k, rows * t.k1}),
               computeProduct(transfer.getDestinationVector()) * p.bytes());
  }
}

Exprs Operand::factors(const Expr &step, int64_t first) const {
  int64_t extent = t.sides[side].extent;
  Expr group = b.reshape(stages[step]
                             .rows(first, t.kPerThread)
                             .columns(0, extent * t.k1)
                             .read()
                             .f32(),
                         {t.kPerThread, extent, t.k1});
  Exprs result;
  for (int64_t k0 : llvm::seq(t.kPerThread))
    for (int64_t k1 : llvm::seq(t.k1))
      result.push_back(b.reshape(b.slice(b.slice(group, 0, k0, 1), 2, k1, 1),
                                 {side ? 1 : extent, side ? extent : 1}));
  return result;
}

/// Stores a quarter of the tile at a time, which bounds the registers that the
/// epilogue's operands take.
static void storeSums(ScheduleBuilder &b, const GemmProblem &p,
                      const FmaConfig &config, const Expr &sum,
                      const Corner &corner) {
  int64_t rows = sum.shape()[0] / 2, columns = sum.shape()[1] / 2;
  bool byColumns = config.output.getOrder()[0] == 1;
  int64_t across = 2 / p.parts(1);
  for (int64_t quarter : llvm::seq(2 * across)) {
    int64_t row = (byColumns ? quarter % 2 : quarter / across) * rows,
            column = (byColumns ? quarter / 2 : quarter % across) * columns;
    Exprs parts;
    for (const Expr &part : splitParts(b, p, sum))
      parts.push_back(b.slice(b.slice(part, 0, row, rows), 1, column, columns));
    Corner at{corner.matrix, corner.row + row, corner.column + column};
    Array window = p.cut(p.cut(p.out[at.matrix], 0, 0, at.row, rows), 1, 1,
                         at.column, columns);
    b.store(p.finish(b, parts, at), window, {},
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
  TileOrder order(b, p, t.extent(0, p), t.extent(1, p));
  std::string name =
      llvm::formatv("{0}_fma_{1}x{2}x{3}_{4}x{5}", p.name(), m.extent, n.extent,
                    t.depth(), m.perThread, n.perThread);
  Launch launch{name, order.count(), t.threads / tile::warpSize, 1,
                t.residentBlocks(p.bytes(), b.gpu)};

  b.launch(launch, [&] {
    Operand lhs(b, p, config, 0), rhs(b, p, config, 1);
    Pipe pipe = b.pipe(2, {lhs.stages, rhs.stages});
    Corner corner = order[b.blockId()];
    Expr steps = ceilDiv(p.depth(), t.depth()).i32();
    b.awaitPriorGrid();

    auto publish = [&](const Exprs &a, const Exprs &c, const Expr &step) {
      lhs.write(a, step);
      rhs.write(c, step);
      pipe.commit(step);
    };
    b.when(steps > 0, [&] {
      Exprs a = lhs.load(corner, 0), c = rhs.load(corner, 0);
      pipe.acquire(0);
      publish(a, c, 0);
    });

    Expr zeros = b.withLayout(b.full({m.extent, n.extent}, 0),
                              sumLayout(b.getContext(), t));
    Exprs sums = b.loop(0, steps, 1, {zeros}, [&](const Expr &step, Exprs sum) {
      // To load the last step twice costs less than a branch. After the wait,
      // ptxas would put the loads off to save registers.
      Expr next = min(step + 1, steps - 1);
      Exprs a = lhs.load(corner, next), c = rhs.load(corner, next);
      pipe.wait(step);
      pipe.acquire(step + 1);
      for (int64_t k = 0; k < t.k; k += t.kPerThread) {
        Exprs columns = lhs.factors(step, k), rows = rhs.factors(step, k);
        for (auto [column, row] : llvm::zip(columns, rows))
          sum[0] = fma(column, row, sum[0]);
      }
      pipe.release(step);
      publish(a, c, step + 1);
      return sum;
    });
    storeSums(b, p, config, sums[0], corner);
  });
}
