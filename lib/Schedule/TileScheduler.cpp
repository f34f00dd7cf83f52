#include "kernel-mlir/Schedule/TileScheduler.h"

using namespace mlir;
using namespace mlir::kernel;

TileRaster::TileRaster(ScheduleBuilder &b, const Array &matrices, int64_t rows,
                       int64_t columns, RasterOptions options)
    : shape{rows, columns}, options(options),
      extents{matrices.extents[1], matrices.extents[2]},
      down(ceilDiv(extents[0], rows * options.cluster)),
      across(ceilDiv(extents[1], columns)),
      total(matrices.extents[0] * down * across),
      isSingle(matrices.extents[0].constant() == 1) {
  b.require(total <= 1 << 26,
            "a GEMM of {0} tiles is too large; the limit is 2^26", total);
}

/// Tiles go down a band of 2048 rows and then across, so that the tiles in
/// flight together form a near square.
TileOrigin TileRaster::at(const Int &index, const Int &rank) const {
  int64_t rows = shape[0] * options.cluster,
          band = std::max<int64_t>(1, 2048 / rows);
  Int perMatrix = down.i32() * across.i32(), perBand = across.i32() * band;
  Int inMatrix = isSingle ? index : Int(index % perMatrix);
  Int top = inMatrix / perBand * band, inBand = inMatrix % perBand;
  Int height = min(down.i32() - top, band);
  TileOrigin origin{isSingle ? Expr(0) : index / perMatrix,
                    (top + inBand % height) * rows + rank * shape[0],
                    inBand / height * shape[1]};
  if (int d = options.overlapped; d >= 0) {
    Int &start = d ? origin.column : origin.row;
    Int excess = (d ? across * shape[1] : down * rows).i32() - extents[d].i32();
    origin.ends[d] = max(start + shape[d] - excess, 0);
    start = max(start - excess, 0);
  }
  return origin;
}

TileScheduler::TileScheduler(ScheduleBuilder &b, const TileRaster &raster,
                             const Int &steps, Options options)
    : b(b), raster(raster), options(options), steps(steps) {
  Int places = max(b.smCount() * options.blocksPerSm / raster.cluster(), 1);
  if (options.leastSaving)
    cut = {raster.count(), steps, places, options.leastSaving};
  wholeTiles = raster.count() - cut.tiles;
  grid = wholeTiles + cut.partials();
  if (options.isPersistent)
    grid = min(grid, places);
}

void TileScheduler::forEach(function_ref<void(const TileWork &)> body) const {
  Int block = b.blockId() / raster.cluster(),
      rank = b.blockId() % raster.cluster();
  // The whole tiles are numbered first, and then the pieces of the others.
  auto visit = [&](const Int &number) {
    if (!options.leastSaving)
      return body({raster.at(number, rank), 0, steps.i32(), true, {}});
    Int uncut = wholeTiles.i32(), isWhole = number < uncut,
        partial = max(number - uncut, 0);
    Int first = partial % cut.pieces.i32() * cut.share.i32();
    body({raster.at(min(number, uncut) + partial / cut.pieces.i32(), rank),
          first,
          select(isWhole, steps.i32(),
                 min(steps.i32() - first, cut.share.i32())),
          isWhole, partial});
  };
  if (options.isPersistent)
    b.loop(block, wholeTiles + cut.partials(), grid, visit);
  else
    visit(block);
}

TileWork TileScheduler::partialsOf(const Int &cutTile) const {
  return {raster.at(wholeTiles.i32() + cutTile),
          cutTile * cut.pieces.i32(),
          cut.pieces.i32(),
          false,
          {}};
}

WorkQueue::WorkQueue(ScheduleBuilder &b, const Int &count, const Array &counter)
    : b(b), count(count), grid(min(count, b.smCount())), counter(counter) {}

void WorkQueue::allocate(int64_t fieldCount) {
  constexpr int64_t stages = 4;
  fields = Ring(b, stages, {1, fieldCount}, b.getI32Type());
  items = Pipeline(b, stages, fields);
}

void WorkQueue::produce(function_ref<FoundWork(const Int &)> find,
                        function_ref<void(const WorkItem &)> body) const {
  Cursor cursor(b, &items);
  auto announce = [&](ArrayRef<Expr> values) {
    ProducerStage stage = items.acquire(cursor.position());
    for (auto [field, value] : llvm::enumerate(values))
      stage[fields].columns(field, 1).write(value);
    stage.commit();
    cursor.advance(1);
  };
  Var<Int> number(b, b.blockId());
  b.loopWhile(
      [&] { return number < count.i32(); },
      [&] {
        FoundWork found = find(number);
        b.when(found.exists, [&] {
          announce(found.item.fields);
          body(found.item);
        });
        b.when(isContested(), [&] { number = b.atomicAdd(counter, 1); });
        number = select(found.isPastEnd, count.i32(), number + grid.i32());
      });
  announce(Expr(-1));
}

void WorkQueue::forEach(function_ref<void(const WorkItem &)> body) const {
  Cursor cursor(b, &items);
  auto isWork = [&] {
    return WorkItem(items.wait(cursor.position())[fields])[0] >= 0;
  };
  b.loopWhile(isWork, [&] {
    ConsumerStage stage = items.knownFull(cursor.position());
    body(WorkItem(stage[fields]));
    stage.release();
    cursor.advance(1);
  });
}
