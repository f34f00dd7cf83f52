// Reads of shared memory and `mma.sync` both wait behind other teams' wgmma. So
// the time goes on the steps that depend on each other, and those are kept few.

#include "Invert.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Mma.h"

using namespace mlir;
using namespace mlir::kernel;

/// Substitution takes a block at a time, whose diagonal has two small ones.
static constexpr int64_t block = 16, small = 8;

/// A small integer, as an f32 that is `bias` more. Tests of it need no
/// predicate register, of which there are too few.
static constexpr double bias = 0x1p23;
static Tile biased(ScheduleBuilder &b, const Tile &number) {
  return (number + 0x4b000000).bitsAs(b.getF32Type());
}

Tile kernel::diagonalBlocks(ScheduleBuilder &b, const Tile &square) {
  int64_t size = square.shape()[0];
  Tile row = biased(b, b.iota({size, block}, 0)),
       blocks = b.slice(square, 1, 0, block);
  for (int64_t first = block; first < size; first += block)
    blocks = select(row >= bias + double(first),
                    b.slice(square, 1, first, block), blocks);
  return select((b.iota({size, small}, 0) & small) > 0,
                b.slice(blocks, 1, small, small), b.slice(blocks, 1, 0, small));
}

Tile kernel::diagonalOf(ScheduleBuilder &b, const Tile &blocks) {
  Shape shape = blocks.shape();
  return b.reduceSum(
      select(equal(b.iota(shape, 0) % small, b.iota(shape, 1)), blocks, 0.0),
      1);
}

/// A lane takes a row of an inverse, so it needs no other's registers.
Tile kernel::invertBlocks(ScheduleBuilder &b, const Shared &blocks,
                          int64_t warps) {
  constexpr int64_t group = 4;
  int64_t size = blocks.shape()[1], inWarp = block / size;
  tile::Coordinate shape{blocks.shape()[0], size, 1};
  tile::LayoutAttr layout =
      tile::fitLayout(b.getContext(), {{1, size, 1}, {0, inWarp, 1}, {0, 2, 0}},
                      {{0, warps, inWarp}}, shape);
  Tile own = b.withLayout(biased(b, b.iota(shape, 1)), layout);
  Tiles columns;
  for (int64_t i : llvm::seq(size))
    columns.push_back(select(equal(own, bias + double(i)), 1.0, 0.0));
  for (int64_t j = size - 1; j > 0; --j)
    for (int64_t first = (j - 1) / group * group; first >= 0; first -= group) {
      Tile entries = blocks.rows(j, 1).columns(first, group).read();
      for (int64_t i : llvm::seq(first, std::min(j, first + group)))
        columns[i] =
            fma(columns[j], b.slice(entries, 2, i - first, 1), columns[i]);
    }
  return b.concat(columns, 2);
}

/// Each warp has all of it, as a left operand. Transposed, it is a right one.
static Tile inEveryWarp(ScheduleBuilder &b, const Tile &x, int64_t warps) {
  return b.withLayout(x, tile::fitLayout(b.getContext(), {{1, 4, 2}, {0, 8, 1}},
                                         {{0, warps, 0}}, x.shape()));
}

/// The transposed inverses of the diagonal's blocks. With small inverses X and
/// Y, a block's corner is Y L X. One product takes two blocks at once.
static Tiles invertDiagonal(ScheduleBuilder &b, const Shared &lower,
                            const Shared &blocks, int64_t warps) {
  Type f16 = b.getF16Type();
  int64_t size = lower.shape()[0];
  Shared inverses = b.alloc({size, small}, f16);
  inverses.write(b.reshape(invertBlocks(b, blocks, warps), {size, small}));
  Tile turned = inEveryWarp(b, inverses.transposed().read(), warps),
       plain = inEveryWarp(b, inverses.read(), warps),
       zero = inEveryWarp(b, b.full({small, small}, 0).as(f16), warps);

  auto triangle = [&](const Tile &first, const Tile &corner,
                      const Tile &second) {
    return b.concat({b.concat({first, corner}, 1), b.concat({zero, second}, 1)},
                    0);
  };
  auto timesTransposed = [&](const Tiles &left, const Tiles &right) -> Tiles {
    Tile both =
        b.mma(triangle(left[0], zero, left[1]), b.transpose(b.concat(right, 1)),
              inEveryWarp(b, b.full({block, small}, 0), warps))
            .as(f16);
    return {b.slice(both, 0, 0, small), b.slice(both, 0, small, small)};
  };
  Tiles all;
  for (int64_t pair = 0; pair < size; pair += 2 * block) {
    Tiles x, l, y;
    for (int64_t at : {pair, pair + block}) {
      Shared corner = lower.rows(at + small, small).columns(at, small);
      x.push_back(b.slice(turned, 1, at, small));
      l.push_back(inEveryWarp(b, corner.read(), warps).bitsAs(f16));
      y.push_back(b.slice(plain, 0, at + small, small));
    }
    Tiles corners = timesTransposed(timesTransposed(x, l), y);
    for (int64_t i : {0, 1})
      all.push_back(
          triangle(x[i], corners[i],
                   b.slice(turned, 1, pair + i * block + small, small)));
  }
  return all;
}

/// Solves X (I - L) = I for each block of X's columns, from the last to the
/// first.
Tile kernel::invert(ScheduleBuilder &b, const Shared &lower,
                    const Shared &blocks, int64_t warps) {
  Type f16 = b.getF16Type();
  Mma mma(b, /*async=*/false, warps);
  Tiles diagonal = invertDiagonal(b, lower, blocks, warps), x;
  tile::Coordinate shape{lower.shape()[0], block};
  Tile zero = mma.inAccumulatorLayout(b.full(shape, 0)),
       below = biased(b, b.iota(shape, 0) - b.iota(shape, 1) + block);
  for (int64_t first = 0; first < shape[0]; first += block)
    x.push_back(mma.inAccumulatorLayout(
        select(equal(below, bias + double(block + first)), 1.0, 0.0)));
  for (int64_t j = std::ssize(x) - 1; j >= 0; --j) {
    x[j] = b.mma(x[j].as(f16), b.transpose(diagonal[j]), zero);
    for (int64_t i = j - 1; i >= 0; --i)
      x[i] = b.mma(x[j].as(f16),
                   lower.rows(j * block, block)
                       .columns(i * block, block)
                       .read()
                       .bitsAs(f16),
                   x[i]);
  }
  return b.concat(x, 1);
}
