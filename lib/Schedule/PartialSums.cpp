#include "kernel-mlir/Schedule/PartialSums.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

PartialSums::PartialSums(ScheduleBuilder &b, const TileScheduler &tiles,
                         Epilogue epilogue, int64_t parts, int64_t rows,
                         int64_t columns)
    : b(b), tiles(tiles), epilogue(std::move(epilogue)), parts(parts),
      rows(rows), columns(columns) {
  if (tiles.partialCount().constant() != 0)
    sums = b.workspace({tiles.partialCount(), parts, rows * columns},
                       b.getF32Type());
}

/// A warp's accumulators are 8x8 blocks. Kept row by row, each access would
/// touch 8 cache lines, so they are kept block by block, each in the output's
/// order.
Array PartialSums::blocksOf(const Int &partial, int64_t part, const Int &row,
                            const Int &column, Shape shape) const {
  bool flip = epilogue.isColumnMajor();
  Array all{sums[partial][part].address,
            {rows / 8, 8, columns / 8, 8},
            {flip ? 64 : 8 * columns, flip ? 1 : 8, flip ? 8 * rows : 64,
             flip ? 8 : 1},
            sums.element};
  return all.from(0, row / 8)
      .take(0, shape[0] / 8)
      .from(2, column / 8)
      .take(2, shape[1] / 8);
}

void PartialSums::store(ArrayRef<Tile> accumulators, const TileWork &work,
                        const Int &skip) const {
  for (auto [part, sum] : llvm::enumerate(accumulators)) {
    Shape shape = sum.shape();
    b.store(b.reshape(sum, {shape[0] / 8, 8, shape[1] / 8, 8}),
            blocksOf(work.partial, int64_t(part), skip, 0, shape));
  }
}

void PartialSums::launchSum(const std::string &name) const {
  // A block takes up to 512 elements, as long as can be along the output's
  // rows.
  int inner = epilogue.isColumnMajor() ? 0 : 1;
  std::array<int64_t, 2> whole{rows, columns}, piece{};
  piece[inner] = std::gcd(whole[inner], 64);
  piece[1 - inner] = std::gcd(whole[1 - inner], 512 / piece[inner]);
  int64_t across = columns / piece[1], pieces = rows / piece[0] * across,
          warps = std::max<int64_t>(1, piece[0] * piece[1] / 128);

  auto body = [&] {
    TileWork work = tiles.partialsOf(b.blockId() / pieces);
    Int row = b.blockId() % pieces / across * piece[0],
        column = b.blockId() % across * piece[1];
    b.waitForGridDependency();
    Tiles totals;
    for (int64_t part : llvm::seq(parts)) {
      // Several loads are in flight at once. Those past the last give zeros.
      constexpr int64_t together = 16;
      // Loads run along their last dimension, so they go in the output's order.
      tile::Coordinate blocks{piece[1 - inner] / 8, 8, piece[inner] / 8, 8};
      Var<Tile> total(b, b.full(blocks, 0));
      b.loop(0, work.count, together, [&](const Int &done) {
        Tiles loaded;
        for (int64_t i : llvm::seq(together)) {
          Array from =
              blocksOf(work.first + done + i, part, row, column, piece);
          loaded.push_back(
              b.load(inner ? from : from.swapped(0, 2).swapped(1, 3), blocks,
                     done + i < work.count));
        }
        for (const Tile &one : loaded)
          total = total + one;
      });
      Tile sum = b.reshape(total, {piece[1 - inner], piece[inner]});
      totals.push_back(inner ? sum : b.transpose(sum));
    }
    epilogue.store(b, totals, work.origin.movedBy(row, column));
  };
  b.when(tiles.cutTiles() > 0,
         [&] { b.launch({name, tiles.cutTiles() * pieces, warps}, body); });
}
