// The GEMM of a few rows, whose time is that of reading the weights. Operands
// go straight from global memory to registers. A block has a small tile, and
// its warps take turns along K, so it reads long runs of a few rows.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

/// A fragment gives a lane every fourth word of a row, but a load gives it four
/// neighbours. Any order of K will do if both sides have it, so loaded words
/// are only renumbered.
static Expr loadFragments(ScheduleBuilder &b, const Array &window, int64_t rows,
                          int64_t depth, bool readOnce) {
  int64_t word = 4 / window.bytes();
  Expr loaded = b.withLayout(
      b.load(window, {rows, depth}, {}, false, {.readOnce = readOnce}),
      tile::fitLayout(b.getContext(), {{1, 4, 4 * word}, {0, 8, 1}}, {},
                      {rows, depth}));
  Expr words = b.reshape(loaded, {rows * depth / (16 * word), 4, 4, word});
  return b.reshape(b.transpose(words, {0, 2, 1, 3}), {rows, depth});
}

/// One warp's share of the tile's sums.
static Expr multiply(ScheduleBuilder &b, const GemmProblem &p,
                     const GemmTile &t, const Corner &corner,
                     const Expr &warp) {
  bool isWhole = p.depth().constant().value_or(1) % t.k == 0;
  auto operand = [&](int side, const Expr &k) {
    int64_t rows = (side ? t.n : t.m) / p.parts(side);
    Exprs parts;
    for (const Array &array : p.sides[side]) {
      Array window = array[corner.matrix]
                         .from(0, side ? corner.column : corner.row)
                         .from(1, k);
      parts.push_back(loadFragments(b, isWhole ? window.take(1, t.k) : window,
                                    rows, t.k, /*readOnce=*/side != t.swap));
    }
    return b.concat(parts, 0);
  };
  Expr zero = b.withLayout(
      b.full({t.m, t.n}, 0),
      tile::accumulatorLayout(b.getContext(), {t.m, t.n}, /*warpRows=*/1));
  return b.loop(warp, ceilDiv(p.depth(), t.k), t.splitK, {zero},
                [&](const Expr &step, const Exprs &sum) -> Exprs {
                  Expr lhs = operand(0, step * t.k),
                       rhs = operand(1, step * t.k);
                  return {b.mma(lhs, b.transpose(rhs), sum[0])};
                })[0];
}

void kernel::scheduleDirect(ScheduleBuilder &b, const GemmProblem &p,
                            const GemmTile &t) {
  int64_t rows = t.m / p.parts(0), columns = t.n / p.parts(1);
  TileOrder order(b, p, rows, columns);
  std::string name =
      llvm::formatv("{0}_{1}x{2}x{3}{4}_direct{5}", p.name(), t.m, t.n, t.k,
                    t.swap ? "_swap" : "", t.splitK);
  b.launch(
      {name, order.count(), t.splitK, 1, residentBlocks(t, p, b.gpu)}, [&] {
        bool flip = p.isColumnMajor();
        Shared partial = b.alloc({t.splitK, flip ? t.n : t.m, flip ? t.m : t.n},
                                 b.getF32Type());
        Corner corner = order[b.blockId()];
        b.awaitPriorGrid();
        b.role({1, t.splitK}, [&](const Expr &warp) {
          partial[warp].transposed(flip).write(multiply(b, p, t, corner, warp));
        });
        Exprs sums = addShares(p, t, 0, rows, [&](int64_t warp) {
          return partial[warp].transposed(flip);
        });
        b.store(
            p.finish(b, sums, corner),
            p.out[corner.matrix].from(0, corner.row).from(1, corner.column));
      });
}
