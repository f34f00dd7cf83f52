#include "kernel-mlir/Schedule/TileScheduler.h"

using namespace mlir;
using namespace mlir::kernel;

Divisor::Divisor(const Int &divisor)
    : value(max(divisor, 1)), inverse(INT32_MAX / value) {}

Int Divisor::quotient(const Int &dividend) const {
  if (std::optional<int64_t> known = value.constant())
    return dividend / *known;
  // This is right, or 1 too small.
  Int estimate = (dividend.i64() * inverse >> 31).i32();
  return estimate + (value.i32() <= dividend - estimate * value.i32()).i32();
}

TileRaster::TileRaster(ScheduleBuilder &b, const Array &matrices, int64_t rows,
                       int64_t columns, RasterOptions options)
    : shape{rows, options.width.exists() ? options.width : Int(columns)},
      options(options), extents{matrices.extents[1], matrices.extents[2]},
      along(clustersAlong(options.inner)),
      across(clustersAlong(1 - options.inner)),
      total(matrices.extents[0] * along * across),
      band(std::max<int64_t>(1, 2048 / options.cluster[options.inner] /
                                    (options.inner ? columns : rows))),
      perMatrix(along * across), perBand(across * band),
      alongLastBand((along + (band - 1)) % band + 1),
      isSingle(matrices.extents[0].constant() == 1) {
  b.require(total <= 1 << 26,
            "a GEMM of {0} tiles is too large; the limit is 2^26", total);
}

/// Tiles go along a band of 2048 elements and then across, so that the tiles in
/// flight together form a near square.
TileOrigin TileRaster::at(const Int &index, const Int &rank) const {
  Int inMatrix = isSingle ? index : perMatrix.remainder(index);
  Int first = perBand.quotient(inMatrix) * band,
      inBand = perBand.remainder(inMatrix);
  Int length = min(along.i32() - first, band);
  Int outer =
      select(length < band, alongLastBand.quotient(inBand), inBand / band);
  TileOrigin origin{isSingle ? Int(0) : perMatrix.quotient(index), {}, {}};
  for (int d : {0, 1}) {
    bool isInner = d == options.inner;
    Int &start = d ? origin.column : origin.row;
    Int size = shape[d].value() ? Int(shape[d].i32()) : shape[d],
        whole = size * options.cluster[d];
    start = (isInner ? Int(first + inBand - outer * length) : outer) * whole +
            rank % options.cluster[d] * size;
    if (d != options.overlapped)
      continue;
    Int excess = (isInner ? along : across).i32() * whole - extents[d].i32();
    origin.ends[d] = max(start + size - excess, 0);
    start = max(start - excess, 0);
  }
  return origin;
}

TileScheduler::TileScheduler(ScheduleBuilder &b, const TileRaster &raster,
                             const Int &steps, Options options)
    : b(b), raster(raster), options(options), steps(steps) {
  Int places = max(usableSms<Expr>(b.smCount(), raster.cluster()) *
                       options.blocksPerSm / raster.cluster(),
                   1);
  if (options.leastSaving)
    cut = {raster.count(), steps, places, options.leastSaving};
  perPiece = Divisor(cut.tiles);
  wholeTiles = raster.count() - cut.tiles;
  grid = wholeTiles + cut.partials();
  if (options.isPersistent)
    grid = min(grid, places);
}

/// The whole tiles are numbered first, then the first piece of each other tile,
/// and so on: neighbours share an operand.
TileWork TileScheduler::numbered(const Int &number) const {
  Int rank = b.blockId() % raster.cluster();
  if (!options.leastSaving)
    return {raster.at(number, rank), 0, steps.i32(), true, {}};
  Int uncut = wholeTiles.i32(), isWhole = number < uncut,
      past = max(number - uncut, 0);
  Int piece = perPiece.quotient(past), tile = perPiece.remainder(past),
      first = piece * cut.share.i32();
  return {
      raster.at(min(number, uncut) + tile, rank), first,
      select(isWhole, steps.i32(), min(steps.i32() - first, cut.share.i32())),
      isWhole, tile * cut.pieces.i32() + piece};
}

void TileScheduler::forEach(function_ref<void(const TileWork &)> body) const {
  if (!options.isPersistent)
    return body(first());
  Int end = wholeTiles + cut.partials();
  b.loop(b.blockId() / raster.cluster(), end, grid, [&](const Int &number) {
    TileWork work = numbered(number);
    work.handsOver = number + grid.i32() >= end.i32();
    body(work);
  });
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

void WorkQueue::produce(const Int &end,
                        function_ref<FoundWork(const Int &)> find,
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
  b.loopWhile([&] { return number < end; },
              [&] {
                FoundWork found = find(number);
                b.when(found.exists, [&] {
                  announce(found.item.fields);
                  body(found.item);
                });
                b.when(isContested(),
                       [&] { number = b.atomicAdd(counter, 1); });
                number = select(found.isPastEnd, end, number + grid.i32());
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
