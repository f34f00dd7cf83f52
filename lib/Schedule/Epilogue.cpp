#include "kernel-mlir/Schedule/Epilogue.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace mlir::kernel;

/// The tile's matrix, up to where its own part ends.
static Array ownPart(const Array &matrices, const TileOrigin &origin) {
  Array matrix = matrices[origin.matrix];
  for (int d : {0, 1})
    if (origin.ends[d].exists() && matrix.extents[d].constant() != 1)
      matrix = matrix.take(d, origin.ends[d].i64());
  return matrix;
}

Tile Epilogue::apply(ScheduleBuilder &b, ArrayRef<Tile> accumulators,
                     const TileOrigin &origin) const {
  if (!region || region->empty())
    return accumulators[0];
  Tiles arguments(accumulators);
  for (const Array &extra : extras) {
    Array window = ownPart(extra, origin);
    SmallVector<int64_t, 2> shape(accumulators[0].shape());
    for (int d : {0, 1}) {
      if (window.extents[d].constant() == 1)
        shape[d] = 1;
      else
        window = window.slice(d, d ? origin.column : origin.row, shape[d],
                              isWhole[d]);
    }
    arguments.push_back(
        b.load(window, shape).f32().broadcast(accumulators[0].shape()));
  }
  return b.apply(*region, arguments);
}

void Epilogue::store(ScheduleBuilder &b, ArrayRef<Tile> accumulators,
                     const TileOrigin &origin) const {
  Tile result = apply(b, accumulators, origin);
  // An extra may be the output itself, and several warps may hold one element.
  if (llvm::any_of(extras, [](const Array &extra) {
        return extra.extents[1].constant() != 1 &&
               extra.extents[2].constant() != 1;
      }))
    tile::BarrierOp::create(b);
  b.store(result,
          ownPart(out, origin).from(0, origin.row).from(1, origin.column));
}

StagedEpilogue::StagedEpilogue(ScheduleBuilder &b, Epilogue given, int64_t rows,
                               int64_t columns, int64_t piece, bool isRagged)
    : b(b), epilogue(std::move(given)), rows(rows), piece(piece),
      rest(columns % piece) {
  auto copyOf = [&](int64_t width) {
    return epilogue.isColumnMajor()
               ? TileCopy(b, epilogue.out.transposed(), width, rows,
                          {.ragged = isRagged})
               : TileCopy(b, epilogue.out, rows, width, {.ragged = isRagged});
  };
  pieceCopy = copyOf(piece);
  restCopy = rest ? copyOf(rest) : TileCopy();
}

void StagedEpilogue::store(ArrayRef<Tile> accumulators,
                           const TileOrigin &origin) const {
  bool flip = epilogue.isColumnMajor();
  auto buffersOf = [&](int64_t count, int64_t width) {
    return b.alloc({count, flip ? width : rows, flip ? rows : width},
                   epilogue.out.element);
  };
  auto storePiece = [&](const TileCopy &copy, const Shared &buffer,
                        int64_t first, int64_t width) {
    TileOrigin at = origin.movedBy(0, first);
    auto parts = llvm::map_to_vector(accumulators, [&](const Tile &whole) {
      return b.slice(whole, 1, first, width);
    });
    buffer.transposed(flip).write(epilogue.apply(b, parts, at));
    if (flip)
      std::swap(at.row, at.column);
    if (const Int &end = at.ends[flip]; end.exists())
      at.rows = clamp(end - at.row, 0, buffer.shape()[0]);
    copy.store(buffer, at);
  };
  // With two buffers, one is filled while the other is on its way out.
  int64_t pieces = accumulators[0].shape()[1] / piece;
  Shared buffers = buffersOf(std::min<int64_t>(2, pieces), piece);
  for (int64_t index : llvm::seq(pieces))
    storePiece(pieceCopy, buffers[index], index * piece, piece);
  if (rest)
    storePiece(restCopy, buffersOf(1, rest)[0], pieces * piece, rest);
}
