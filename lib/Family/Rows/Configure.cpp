// Chooses how many threads share a row, and how much each holds.

#include "Rows.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

/// The elements of one operand that a thread keeps without spilling.
static constexpr int64_t mostElements = 32;

int64_t kernel::vectorLength(ScheduleBuilder &b, RowsOp op) {
  bool isStatic = ShapedType::isStatic(op.getWidth());
  // An operand that is less aligned than another is cut into shorter accesses.
  int64_t widest = 1;
  for (Value operand : op.getOperands()) {
    Array array = b.array(operand);
    if (array.extents.back().constant() != 1 &&
        array.isContiguous(array.rank() - 1))
      widest = std::max(widest,
                        (isStatic ? array.rowAlignment() : 16) / array.bytes());
  }
  return std::gcd(std::gcd(isStatic ? op.getWidth() : 0, 8), widest);
}

LogicalResult kernel::checkRowTile(RowsOp op) {
  RowTileAttr tile = op.getTileAttr();
  if (int64_t threads = tile.getThreads().value_or(1);
      threads < 1 || threads > 1024 || !llvm::isPowerOf2_64(threads))
    return op.emitOpError("has a tile of ")
           << threads << " threads; it must be a power of two up to 1024";
  if (op.getWidth() == 1 && tile.getThreads().value_or(1) > 1)
    return op.emitOpError("has rows of one element, so its tile must have one "
                          "thread");
  if (int64_t vectors = tile.getVectors().value_or(1);
      vectors < 1 || vectors > 32)
    return op.emitOpError("has a tile of ")
           << vectors << " vectors; it must be from 1 to 32";
  return success();
}

/// Two accesses a thread keep enough bytes in flight, and a row's threads cover
/// at least a cache line where the row is that long.
static int64_t threadsFor(int64_t accesses, int64_t vector) {
  int64_t least = std::min<int64_t>(llvm::bit_ceil(uint64_t(accesses)),
                                    vector < 4 ? tile::warpSize : 8);
  int64_t most = accesses * vector > 256 * mostElements ? 512 : 256;
  return std::clamp<int64_t>(
      llvm::bit_floor(uint64_t(accesses / (vector < 4 ? 4 : 2))), least, most);
}

LogicalResult RowsOp::configure(ScheduleBuilder &b,
                                SmallVectorImpl<Variant> &variants) {
  RowTileAttr given = getTileAttr();
  if (given && failed(checkRowTile(*this)))
    return failure();
  int64_t vector = vectorLength(b, *this);
  auto tileFor = [&](int64_t width) {
    int64_t accesses = std::max<int64_t>(width / vector, 1);
    int64_t threads = threadsFor(accesses, vector);
    if (given)
      threads = given.getThreads().value_or(threads);
    int64_t vectors = llvm::divideCeilSigned(accesses, threads);
    // Without a reduction, nothing is gained by holding a whole row.
    if (vectors * vector > (hasReductions() ? mostElements : 16))
      vectors = std::min<int64_t>(16 / vector, 8);
    if (given)
      vectors = given.getVectors().value_or(vectors);
    return RowTileAttr::get(getContext(), threads, vectors);
  };

  if (ShapedType::isStatic(getWidth()) || (given && given.getThreads())) {
    setTileAttr(
        tileFor(ShapedType::isStatic(getWidth()) ? getWidth() : INT32_MAX));
    return success();
  }
  // At most a warp takes a short row, and a block takes a long one.
  constexpr int64_t shortRow = 256;
  Expr width = b.array(getWidest()).extents.back();
  variants.push_back({tileFor(shortRow), width <= 4 * shortRow});
  variants.push_back({tileFor(16 * shortRow), true});
  return success();
}
