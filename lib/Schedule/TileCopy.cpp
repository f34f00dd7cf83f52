#include "kernel-mlir/Schedule/TileCopy.h"

#include "Dialect/Tile/IR/Analysis.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

// TMA clips only at a tensor's end. To clip at any row, a ragged map has two
// dimensions with the rows' stride: one chooses where the tile ends, and one
// counts up to that end from `far` rows before it. A third takes those rows off
// again, by a stride that wraps around 2^64. Moving the map's address back
// would do the same, but TMA touches that address when it fills in zeros.
static constexpr int64_t far = 1 << 30, wrappingStride = int64_t(1) << 34;

TileCopy::TileCopy(ScheduleBuilder &b, const Array &matrices, int64_t rows,
                   int64_t columns, CopyOptions options)
    : b(&b), matrices(matrices), rows(rows), options(options) {
  int64_t bytes = matrices.bytes(), swizzle = std::gcd(128, columns * bytes);
  if (!b.gpu.isHopper() || matrices.rowAlignment() < 16 || swizzle < 32 ||
      rows % 8)
    return;
  Expr isEmpty = b.i1(false);
  for (const Expr &extent : matrices.extents)
    isEmpty = isEmpty | (extent < 1);
  Exprs extents, strides;
  for (auto [extent, stride] : llvm::zip(matrices.extents, matrices.strides)) {
    extents.push_back(max(extent, 1));
    // A stride that is never taken need not keep the promise of alignment.
    strides.push_back(
        select(isEmpty | (extent <= 1), b.i64(16), stride * bytes));
  }
  strides.pop_back();
  // An empty tensor's address may be null, which no map can hold.
  Expr address = select(isEmpty, 16, matrices.address);
  SmallVector<int64_t> box{1, rows / options.multicast, swizzle / bytes};
  if (options.ragged) {
    Expr pitch = strides[1];
    b.require(pitch < wrappingStride,
              "tokens are {0} bytes apart; the limit is 2^34", pitch);
    extents = {far + 1, extents[1] + 1, extents[0], far, extents[2]};
    strides = {wrappingStride - pitch, pitch, strides[0], pitch};
    box.insert(box.begin(), {1, 1});
  } else if (matrices.extents[0].constant() == 1) {
    extents.erase(extents.begin());
    strides.erase(strides.begin());
    box.erase(box.begin());
  }
  map = plan::TensorMapOp::create(
      b, address.value(), b.values(extents, b.getI64Type()),
      b.values(strides, b.getI64Type()), bytes, box, swizzle);
}

SmallVector<Value> TileCopy::coordinates(const TileOrigin &at) const {
  bool single = matrices.extents[0].constant() == 1;
  Exprs list{single ? Int(0) : at.matrix, at.row, at.column};
  if (options.ragged)
    list = {far, at.row + at.rows, list[0], far - at.rows, at.column};

  return b->values(ArrayRef(list).drop_front(single && !options.ragged),
                   b->getI32Type());
}

Array TileCopy::window(const TileOrigin &at) const {
  Array array = matrices[at.matrix].from(0, at.row).from(1, at.column);
  return at.rows.exists() ? array.take(0, at.rows) : array;
}

void TileCopy::load(const TileOrigin &origin, const Shared &to,
                    ProducerStage &stage) const {
  if (map) {
    int64_t share = rows / options.multicast;
    Expr skip = options.multicast > 1 ? b->blockId() % options.multicast * share
                                      : Expr(0);
    tile::TmaLoadOp::create(*b, map, coordinates(origin.movedBy(skip)),
                            to.rows(skip, share).value(), stage.pipe(),
                            stage.index(), options.multicast > 1,
                            options.readOnce);
    return;
  }
  load(*b, window(origin), to, stage);
}

void TileCopy::load(ScheduleBuilder &b, const Array &from, const Shared &to,
                    ProducerStage &stage, bool byElement) {
  stage.hasCopies = b.gpu.hasAsyncCopy();
  if (stage.hasCopies)
    tile::CopyOp::create(b, from.address.value(),
                         b.values(from.strides, b.getI64Type()),
                         b.bounds(from, to.shape()), to.value(), nullptr)
        .setByElement(byElement);
  else
    stage.writeAtCommit(to, b.load(from, to.shape(), stage.isWanted));
}

void TileCopy::store(const Shared &from, const TileOrigin &origin) const {
  // TMA writes 16 bytes at a time, even past the end of a row.
  const Expr &width = matrices.extents[2];
  int64_t factor =
      width.constant() ? *width.constant() : tile::knownMultiple(width.value());
  if (map && factor * matrices.bytes() % 16 == 0)
    tile::TmaStoreOp::create(*b, from.value(), map, coordinates(origin));
  else
    b->store(from.read(), window(origin));
}
