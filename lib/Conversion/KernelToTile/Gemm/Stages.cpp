// The parts of a GEMM around its main loop: tile order, operands and output.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

TileOrder::TileOrder(ScheduleBuilder &b, const GemmProblem &problem,
                     int64_t rows, int64_t columns)
    : rows(rows), columns(columns), down(ceilDiv(problem.extent(0), rows)),
      across(ceilDiv(problem.extent(1), columns)),
      total(problem.batches() * down * across),
      isSingle(problem.batches().constant() == 1) {
  b.require(total <= 1 << 26,
            "a GEMM of {0} tiles is too large; the limit is 2^26", total);
}

/// Tiles go down a band of 2048 rows and then across, so that the tiles in
/// flight together form a near square.
Corner TileOrder::operator[](const Expr &index) const {
  int64_t band = std::max<int64_t>(1, 2048 / rows);
  Expr perMatrix = down.i32() * across.i32(), perBand = across.i32() * band;

  Expr inMatrix = isSingle ? index : index % perMatrix;
  Expr top = inMatrix / perBand * band, inBand = inMatrix % perBand;
  Expr height = min(down.i32() - top, band);
  return {isSingle ? Expr(0) : index / perMatrix,
          (top + inBand % height) * rows, inBand / height * columns};
}

OperandStages::OperandStages(ScheduleBuilder &b, const GemmProblem &problem,
                             const GemmTile &tile, int side,
                             BlockOptions options)
    : tile(tile), element(problem.element()), side(side),
      extent(side ? tile.n : tile.m), depthMajor(problem.isDepthMajor(side)) {
  int64_t each = extent / problem.parts(side);
  for (const Array &array : problem.sides[side])
    parts.push_back(depthMajor
                        ? Blocks(b, array, each, tile.k, options)
                        : Blocks(b, array.transposed(), tile.k, each, options));
}

Shared OperandStages::allocate(ScheduleBuilder &b) {
  return stages = b.alloc({tile.stages, depthMajor ? extent : tile.k,
                           depthMajor ? tile.k : extent},
                          element);
}

void OperandStages::load(const Corner &at, Slot &slot, const Expr &step) const {
  int64_t each = extent / std::ssize(parts);
  Expr outer = side ? at.column : at.row, k = step * tile.k;
  Corner from{at.matrix, depthMajor ? outer : k, depthMajor ? k : outer};
  Shared stage = stages[slot.index];
  for (auto [index, part] : llvm::enumerate(parts))
    part.load(from,
              depthMajor ? stage.rows(index * each, each)
                         : stage.columns(index * each, each),
              slot);
}

OutputStages::OutputStages(ScheduleBuilder &b, const GemmProblem &problem,
                           const GemmTile &tile, int64_t rows)
    : problem(problem), rows(rows), columns(pieceColumns(tile, problem)),
      restColumns(tile.n / problem.parts(1) % columns) {
  auto blocksOf = [&](int64_t width) {
    return problem.isColumnMajor()
               ? Blocks(b, problem.out.transposed(), width, rows)
               : Blocks(b, problem.out, rows, width);
  };
  whole = blocksOf(columns);
  rest = restColumns ? blocksOf(restColumns) : Blocks();
}

void OutputStages::store(ScheduleBuilder &b, ArrayRef<Expr> sums,
                         const Corner &corner) const {
  bool flip = problem.isColumnMajor();
  auto stagesOf = [&](int64_t depth, int64_t width) {
    return b.alloc({depth, flip ? width : rows, flip ? rows : width},
                   problem.out.element);
  };
  auto storePiece = [&](const Blocks &blocks, const Shared &stage,
                        int64_t first, int64_t width) {
    Corner at{corner.matrix, corner.row, corner.column + first};
    auto parts = llvm::map_to_vector(
        sums, [&](const Expr &sum) { return b.slice(sum, 1, first, width); });
    stage.transposed(flip).write(problem.finish(b, parts, at));
    if (flip)
      std::swap(at.row, at.column);
    blocks.store(stage, at);
  };
  int64_t pieces = sums[0].shape()[1] / columns;
  Shared stages = stagesOf(std::min<int64_t>(2, pieces), columns);
  for (int64_t piece : llvm::seq(pieces))
    storePiece(whole, stages[piece], piece * columns, columns);
  if (restColumns)
    storePiece(rest, stagesOf(1, restColumns)[0], pieces * columns,
               restColumns);
}

Exprs kernel::splitParts(ScheduleBuilder &b, const GemmProblem &problem,
                         const Expr &sums) {
  int side = problem.parts(0) > 1 ? 0 : 1;
  int64_t each = sums.shape()[side] / problem.parts(side);
  return llvm::map_to_vector<4>(
      llvm::seq(problem.parts(side)),
      [&](int64_t part) { return b.slice(sums, side, part * each, each); });
}

Exprs kernel::addShares(const GemmProblem &p, const GemmTile &t,
                        const Expr &first, int64_t count,
                        function_ref<Shared(int64_t)> shareOf) {
  int64_t rows = t.m / p.parts(0), columns = t.n / p.parts(1);
  Exprs sums(p.parts(0) * p.parts(1));
  for (int64_t part : llvm::seq(std::ssize(sums)))
    for (int64_t index : llvm::seq(t.splitK)) {
      Expr share = shareOf(index)
                       .rows(first + part % p.parts(0) * rows, count)
                       .columns(part % p.parts(1) * columns, columns)
                       .read();
      sums[part] = index ? sums[part] + share : share;
    }
  return sums;
}
