#include "kernel-mlir/Schedule/BlockScales.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/TileCopy.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

int64_t BlockScales::Tiling::group() const {
  return std::gcd(std::gcd(each, slice), scaleBlock);
}

// Both are rounded up to what a warp's lanes can share out.
int64_t BlockScales::Tiling::forRows() const {
  return int64_t(llvm::alignTo(rows, tile::warpSize));
}

int64_t BlockScales::Tiling::forPart() const {
  return int64_t(llvm::PowerOf2Ceil(each / group()));
}

int64_t BlockScales::Tiling::entries() const {
  return int64_t(llvm::alignTo(forRows() + parts * forPart(), 4));
}

BlockScales::BlockScales(ScheduleBuilder &b, int64_t stages,
                         const Tiling &tiling)
    : tiling(tiling),
      ring(b, stages, {1, tiling.entries()}, b.getF32Type(), /*plain=*/true),
      b(b) {}

BlockScales::Sources BlockScales::find(const Array &rows,
                                       ArrayRef<Array> weights,
                                       const Int &first) const {
  Sources sources{rows, {}};
  Tile block =
      (b.iota({tiling.forPart(), 1}, 0) * tiling.group() + first) / scaleBlock;
  for (const Array &blocks : weights) {
    // A group past the weights' end has only zeros, which any scale will do
    // for.
    Array each = blocks.from(0, min(block, blocks.extents[0].i32() - 1));
    each.extents[0] = tiling.forPart();
    each.strides[0] = 0;
    sources.parts.push_back(each);
  }
  return sources;
}

void BlockScales::load(const Sources &from, const Int &step,
                       ProducerStage &stage) const {
  int64_t filled = 0;
  auto copy = [&](const Array &scales, int64_t count) {
    Array column = scales.from(1, step);
    column.extents[1] = 1;
    TileCopy::load(b, column, stage[ring].columns(filled, count).transposed(),
                   stage, /*byElement=*/true);
    filled += count;
  };
  copy(from.rows, tiling.forRows());
  for (const Array &part : from.parts)
    copy(part, tiling.forPart());
}

Tiles BlockScales::factors(const Stage &stage, std::array<Int, 2> origin,
                           Shape shape, tile::LayoutAttr layout) const {
  int side = tiling.side;
  Shared entries = stage[ring],
         own = entries.columns(origin[1 - side], shape[1 - side])
                   .transposed(side);
  Tile rows = b.withLayout(own.read(), tile::fitLayout(layout, own.shape()));
  Tiles factors;
  for (int64_t start = 0; start < shape[side]; start += tiling.group()) {
    Int row = origin[side] + start;
    Int entry = tiling.parts == 1 ? Int(row / tiling.group())
                                  : Int(row / tiling.each * tiling.forPart() +
                                        row % tiling.each / tiling.group());
    factors.push_back(
        rows * entries.columns(entry + tiling.forRows(), 1).readScalar());
  }
  return factors;
}

Tile BlockScales::addScaled(const Tile &total, const Tile &sums,
                            ArrayRef<Tile> factors) const {
  Tiles groups;
  for (auto [index, factor] : llvm::enumerate(factors)) {
    auto groupOf = [&](const Tile &whole) {
      return b.slice(whole, tiling.side, int64_t(index) * tiling.group(),
                     tiling.group());
    };
    groups.push_back(fma(groupOf(sums), factor, groupOf(total)));
  }
  return b.concat(groups, tiling.side);
}
