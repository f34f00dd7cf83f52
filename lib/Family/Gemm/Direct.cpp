// The GEMM of a few rows, whose time is that of reading the weights. Operands
// go straight from global memory to registers. A block has a small tile, and
// its warps take turns along K, so it reads long runs of a few rows.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

/// A fragment gives a lane every fourth word of a row, but a load gives it four
/// neighbours. Any order of K will do if both sides have it, so loaded words
/// are only renumbered.
static Tile loadFragments(ScheduleBuilder &b, const Array &window, int64_t rows,
                          int64_t depth, bool readOnce) {
  int64_t word = 4 / window.bytes();
  Tile loaded = b.withLayout(
      b.load(window, {rows, depth}, {}, false, {.readOnce = readOnce}),
      tile::fitLayout(b.getContext(), {{1, 4, 4 * word}, {0, 8, 1}}, {},
                      {rows, depth}));
  Tile words = b.reshape(loaded, {rows * depth / (16 * word), 4, 4, word});
  return b.reshape(b.transpose(words, {0, 2, 1, 3}), {rows, depth});
}

/// One step's rows of a side.
static Tile loadSide(ScheduleBuilder &b, const GemmProblem &p,
                     const GemmTile &t, const TileOrigin &origin, int side,
                     const Int &step) {
  bool isWhole = p.depth().constant().value_or(1) % t.k == 0,
       readOnce = side != t.swap;
  int64_t rows = (side ? t.n : t.m) / p.parts(side);
  Tiles parts;
  for (const Array &array : p.sides[side]) {
    Array window = array[origin.matrix]
                       .from(0, side ? origin.column : origin.row)
                       .from(1, step * t.k);
    window = isWhole ? window.take(1, t.k) : window;
    parts.push_back(p.element().isF32()
                        ? b.withLayout(b.load(window, {rows, t.k}, {}, false,
                                              {.readOnce = readOnce}),
                                       tile::fitLayout(b.getContext(),
                                                       {{1, tile::warpSize, 4}},
                                                       {}, {rows, t.k}))
                        : loadFragments(b, window, rows, t.k, readOnce));
  }
  return b.concat(parts, 0);
}

/// Gives `body` both sides of each of a warp's steps.
static void forEachStep(ScheduleBuilder &b, const GemmProblem &p,
                        const GemmTile &t, const TileWork &work,
                        const Int &warp,
                        function_ref<void(const Tile &, const Tile &)> body) {
  b.loop(warp, work.count, t.splitK, [&](const Int &step) {
    if (int64_t lead = leadOf(t, p, b.gpu))
      b.when(step + lead >= work.count,
             [&] { tile::AllowNextGridOp::create(b); });
    Tile lhs = loadSide(b, p, t, work.origin, 0, step),
         rhs = loadSide(b, p, t, work.origin, 1, step);
    body(lhs, rhs);
  });
}

/// One warp's share of the tile's accumulator.
static Tile multiply(ScheduleBuilder &b, const GemmProblem &p,
                     const GemmTile &t, const TileWork &work, const Int &warp) {
  Tile zero = b.withLayout(
      b.full({t.m, t.n}, 0),
      tile::accumulatorLayout(b.getContext(), {t.m, t.n}, /*warpRows=*/1));
  Var<Tile> total(b, zero);
  forEachStep(b, p, t, work, warp, [&](const Tile &lhs, const Tile &rhs) {
    // e4m3 is summed in less than f32, so each step's sum is promoted.
    total = p.bytes() == 1 ? Tile(total + b.mma(lhs, b.transpose(rhs), zero))
                           : b.mma(lhs, b.transpose(rhs), total);
  });
  return total;
}

/// The same for f32, by multiply-adds. A lane keeps four sums for each element.
static Tile multiplyF32(ScheduleBuilder &b, const GemmProblem &p,
                        const GemmTile &t, const TileWork &work,
                        const Int &warp) {
  constexpr int64_t width = 4 * tile::warpSize;
  Var<Tile> total(b, b.full({t.m, t.n, width}, 0));
  forEachStep(b, p, t, work, warp, [&](const Tile &left, const Tile &right) {
    Tile lhs = b.reshape(left, {t.m, 1, t.k}),
         rhs = b.reshape(right, {1, t.n, t.k});
    for (int64_t k = 0; k < t.k; k += width)
      total = fma(b.slice(lhs, 2, k, width), b.slice(rhs, 2, k, width), total);
  });
  return b.reshape(b.reduceSum(total, 2), {t.m, t.n});
}

void kernel::scheduleDirect(ScheduleBuilder &b, const GemmProblem &p,
                            const GemmTile &t) {
  int64_t rows = t.m / p.parts(0);
  TileRaster tiles(b, p.out, rows, t.n / p.parts(1));
  Int steps = ceilDiv(p.depth(), t.k);
  Launch launch{p.name(t), tiles.count(), t.splitK, 1,
                blocksPerSm(t, p, b.gpu)};
  b.launch(launch, [&] {
    bool flip = p.isColumnMajor();
    Shared partials =
        b.alloc({t.splitK, flip ? t.n : t.m, flip ? t.m : t.n}, b.getF32Type());
    auto partialOf = [&](const Int &warp) {
      return partials[warp].transposed(flip);
    };
    TileWork work{tiles.at(b.blockId()), 0, steps.i32(), true, {}};
    awaitOperands(b, p, t, work);
    b.role("mma", {.warps = t.splitK}, [&](const Int &warp) {
      partialOf(warp).write(
          (p.element().isF32() ? multiplyF32 : multiply)(b, p, t, work, warp));
    });
    p.epilogue().store(b, addPartials(p, t, 0, rows, partialOf), work.origin);
  });
}
