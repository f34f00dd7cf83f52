// Which block does what next.

#ifndef KERNEL_MLIR_SCHEDULE_TILESCHEDULER_H
#define KERNEL_MLIR_SCHEDULE_TILESCHEDULER_H

#include "kernel-mlir/Schedule/StreamK.h"
#include "kernel-mlir/Schedule/TileCopy.h"

namespace mlir::kernel {

/// A number that the host knows, so that a kernel can divide by it with a
/// multiplication. A division would delay the block's first load.
class Divisor {
public:
  explicit Divisor(const Int &divisor);
  Int quotient(const Int &dividend) const;
  Int remainder(const Int &dividend) const {
    return dividend - quotient(dividend) * value.i32();
  }

private:
  Int value, inverse;
};

struct RasterOptions {
  /// The blocks of a cluster take this many tiles, down and across, under one
  /// number. One of the two is 1.
  std::array<int64_t, 2> cluster = {1, 1};
  /// Along this dimension, 0 or 1, the last tile ends where the matrix does,
  /// and the first overlaps the second. So no load runs past the end, where TMA
  /// takes longer to fill in a row of zeros as to copy one.
  int overlapped = -1;
  /// Neighbouring numbers are tiles along this dimension. Neighbouring blocks
  /// that want the same bytes from memory get them sooner than distant ones do.
  int inner = 0;
  /// The columns that this call's tiles have, if that may be fewer. They must
  /// be overlapped.
  Int width = {};
};

/// Numbers the tiles of a batch of matrices, in an order that keeps their
/// operands in L2.
class TileRaster {
public:
  /// On the host. `matrices` has rank 3, and tiles are `rows` by `columns`.
  TileRaster(ScheduleBuilder &b, const Array &matrices, int64_t rows,
             int64_t columns, RasterOptions options = {});
  Int count() const { return total; }
  int64_t cluster() const { return options.cluster[0] * options.cluster[1]; }
  /// `rank` is the block's place in its cluster.
  TileOrigin at(const Int &index, const Int &rank = 0) const;

private:
  /// What a cluster covers.
  Int span(int d) const { return shape[d] * options.cluster[d]; }
  Int clustersAlong(int d) const { return ceilDiv(extents[d], span(d)); }

  std::array<Int, 2> shape;
  RasterOptions options;
  std::array<Int, 2> extents;
  /// Clusters along the inner dimension and the other, and in all.
  Int along, across, total;
  /// The clusters along a band.
  int64_t band;
  Divisor perMatrix, perBand, alongLastBand;
  bool isSingle;
};

/// Some steps of one tile's loop over K.
struct TileWork {
  TileOrigin origin;
  Int first, count;
  /// Otherwise its accumulator is partial sum number `partial`.
  Int isWhole, partial;
  /// Whether the next launch may start near its end: at most a block's last.
  Int handsOver = true;
};

/// Deals tiles out to blocks. With stream-K, the tiles of a last, partly empty
/// wave are cut along K and shared among all the blocks, which leave their
/// partial sums to a later launch. No block waits for another.
class TileScheduler {
public:
  struct Options {
    int64_t blocksPerSm = 1;
    /// Launches only the blocks that fit the GPU. Otherwise each has one piece
    /// of work.
    bool isPersistent = true;
    /// Stream-K is used where it saves this many steps. 0 turns it off.
    int64_t leastSaving = 0;
  };
  /// On the host.
  TileScheduler(ScheduleBuilder &b, const TileRaster &raster, const Int &steps,
                Options options);
  Int blocks() const { return grid * raster.cluster(); }
  void forEach(function_ref<void(const TileWork &)> body) const;
  /// What `forEach` gives first.
  TileWork first() const { return numbered(b.blockId() / raster.cluster()); }

  // For the launch that adds up the tiles that were cut.
  Int cutTiles() const { return cut.tiles; }
  /// More than any `TileWork::partial`. It does not grow with the problem.
  Int partialCount() const { return cut.partials(); }
  /// `first` and `count` are those of the tile's partial sums, in the order of
  /// K.
  TileWork partialsOf(const Int &cutTile) const;

private:
  TileWork numbered(const Int &number) const;

  ScheduleBuilder &b;
  TileRaster raster;
  Options options;
  Int steps, grid, wholeTiles;
  StreamK<Expr> cut;
  Divisor perPiece{1};
};

/// The i32 fields that describe a piece of work. The first is never negative.
class WorkItem {
public:
  explicit WorkItem(Exprs fields) : fields(std::move(fields)) {}
  /// Each use of a field reads it again, which costs no register meanwhile.
  explicit WorkItem(const Shared &memory) : memory(memory) {}
  Int operator[](int64_t field) const {
    return memory ? memory.columns(field, 1).readScalar() : fields[field];
  }
  void set(int64_t field, const Int &value) {
    assert(!memory && "other roles may be reading it");
    fields[field] = value;
  }

private:
  friend class WorkQueue;
  Exprs fields;
  Shared memory;
};

/// What a number stands for. Some numbers may stand for no work.
struct FoundWork {
  WorkItem item;
  Int exists;
  /// Whether no later number stands for work either.
  Int isPastEnd = false;
};

/// Deals out items whose sizes only the device knows. One team of each
/// persistent block takes numbers from a counter, and tells the other roles.
class WorkQueue {
public:
  /// On the host. `counter` must be zero at the start. Without one, blocks take
  /// turns, which suits items that are all alike.
  WorkQueue(ScheduleBuilder &b, const Int &count, const Array &counter);
  Int blocks() const { return grid; }
  /// Whether the counter is used: otherwise each block has just one item.
  Int isContested() const { return counter ? count > grid : Expr(false); }

  // In the kernel.
  void allocate(int64_t fieldCount);
  /// For one team. It takes the next number only once `body` is done, so a
  /// block with a long item takes fewer. `end` is at most the host's count.
  void produce(const Int &end, function_ref<FoundWork(const Int &number)> find,
               function_ref<void(const WorkItem &)> body) const;
  /// For every other role.
  void forEach(function_ref<void(const WorkItem &)> body) const;

private:
  ScheduleBuilder &b;
  Int count, grid;
  Array counter;
  Ring fields;
  Pipeline items;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_TILESCHEDULER_H
