#include "kernel-mlir/Schedule/MainLoop.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Mma.h"

#include <deque>

using namespace mlir;
using namespace mlir::kernel;

MainLoop::MainLoop(ScheduleBuilder &b, const MmaOperand &lhs,
                   const MmaOperand &rhs, int64_t depth, int64_t stages)
    : b(b), element(lhs.parts[0].element), depth(depth), stages(stages),
      isMulticast(lhs.options.multicast * rhs.options.multicast > 1),
      gathersApart(lhs.list && b.gpu.isHopper()) {
  assert((lhs.scales.empty() || depth == scaleBlock) && !rhs.list);
  for (const MmaOperand &operand : {lhs, rhs}) {
    Side &side = sides.emplace_back(Side{{},
                                         operand.extent,
                                         operand.isKMajor,
                                         operand.isWeights,
                                         SmallVector<Array, 2>(operand.parts),
                                         SmallVector<Array, 2>(operand.scales),
                                         operand.list});
    for (const Array &part : side.list ? ArrayRef<Array>() : operand.parts)
      side.copies.push_back(
          operand.isKMajor
              ? TileCopy(b, part, side.each(), depth, operand.options)
              : TileCopy(b, part.transposed(), depth, side.each(),
                         operand.options));
  }
}

void MainLoop::allocate() {
  for (Side &side : sides)
    side.ring = Ring(b, stages,
                     {side.isKMajor ? side.extent : depth,
                      side.isKMajor ? depth : side.extent},
                     element);
  pipeline = Pipeline(b, stages,
                      {gathersApart ? Ring() : sides[0].ring, sides[1].ring});
  if (gathersApart)
    gathered = Pipeline(b, stages, sides[0].ring);
}

Array MainLoop::rowsOf(int side, const Array &matrices,
                       const TileOrigin &origin, const Int &skip,
                       int64_t count) const {
  const Array &list = sides[side].list;
  Array matrix = matrices[origin.matrix];
  Array rows = (list ? list : matrix)
                   .from(0, (side ? origin.column : origin.row) + skip);
  if (side == 0 && origin.rows.exists())
    rows = rows.take(0, origin.rows - skip);
  if (!list)
    return rows;
  matrix = matrix.from(0, b.load(rows.expanded(1), {count, 1}))
               .take(0, rows.extents[0]);
  matrix.strides[0] = 0;
  return matrix;
}

Array MainLoop::listedRows(const TileOrigin &origin) const {
  return sides[0].list
             ? rowsOf(0, sides[0].parts[0], origin, 0, sides[0].extent)
             : Array();
}

void MainLoop::load(const TileOrigin &origin, const Int &step,
                    ProducerStage &stage) const {
  for (auto [side, outer, rows] :
       llvm::zip(sides, std::array{origin.row, origin.column},
                 std::array{origin.rows, Int()})) {
    if (side.list)
      continue;
    int64_t each = side.each();
    Int k = step * depth;
    Shared to = stage[side.ring];
    for (auto [part, copy] : llvm::enumerate(side.copies))
      if (side.isKMajor)
        copy.load({origin.matrix, outer, k, rows}, to.rows(part * each, each),
                  stage);
      else
        copy.load({origin.matrix, k, outer}, to.columns(part * each, each),
                  stage);
  }
}

MainLoop::Producer::Producer(const MainLoop &loop)
    : loop(loop), cursor(loop.cursor()), lag(loop.stages - 2),
      inFlight(loop.b, 0) {}

void MainLoop::Producer::commitGathered(const Int &stepsAgo) const {
  loop.gathered.knownFree(cursor.positionAhead().previous(stepsAgo)).commit();
}

void MainLoop::Producer::produce(const TileWork &work) {
  ScheduleBuilder &b = loop.b;
  Array listed = loop.listedRows(work.origin);
  Position ahead = cursor.positionAhead();
  cursor.forEach(work.count, [&](const Int &step, const Position &at) {
    ProducerStage stage = loop.pipeline.acquire(at);
    // Any sooner, and ptxas would work out the tile's place after the wait.
    // Where rows come in groups, finding the tile has waited already.
    if (!work.origin.rows.exists())
      b.when(equal(step, 0), [&] { b.waitForGridDependency(); });
    loop.load(work.origin, work.first + step, stage);
    stage.commit();
    if (!listed)
      return;
    stage = loop.gathered.acquire(at);
    TileCopy::load(b, listed.from(1, (work.first + step) * loop.depth),
                   stage[loop.sides[0].ring], stage);
    tile::CopyCommitOp::create(b);
    tile::CopyWaitOp::create(b, lag);
    tile::ProxyFenceOp::create(b);
    b.when(inFlight >= lag, [&] {
      loop.gathered.knownFree(ahead.previous(lag - step)).commit();
    });
    inFlight = min(inFlight + 1, lag);
  });
}

void MainLoop::Producer::finish() {
  ScheduleBuilder &b = loop.b;
  if (loop.isMulticast)
    loop.pipeline.drain(cursor.position());
  if (!loop.gathersApart || !lag)
    return;
  tile::CopyWaitOp::create(b, 0);
  tile::ProxyFenceOp::create(b);
  b.loop(0, inFlight, 1,
         [&](const Int &done) { commitGathered(inFlight - done); });
}

void MainLoop::wait(const Position &at) const {
  pipeline.wait(at);
  gathered.wait(at);
}

void MainLoop::release(const Position &at) const {
  pipeline.knownFull(at).release();
  gathered.knownFull(at).release();
}

Shared MainLoop::operand(int side, const Position &at) const {
  return sides[side].in((sides[side].list ? gathered : pipeline).knownFull(at));
}

void MainLoop::letPass(Cursor &cursor, const TileWork &work) const {
  cursor.forEach(work.count, [&](const Int &, const Position &at) {
    wait(at);
    release(at);
  });
}

std::unique_ptr<BlockScales> MainLoop::scalesOf(const TileWork &work,
                                                const Int &skip, Shape shape,
                                                int64_t slice,
                                                tile::LayoutAttr layout) const {
  int side = weightsSide(), other = 1 - side;
  const Side &weights = sides[side];
  Int first = side ? work.origin.column : Int(work.origin.row + skip);
  SmallVector<Array, 2> slices;
  for (int64_t start = 0; start < shape[side]; start += slice) {
    Array blocks = weights.scales[start / weights.each()][work.origin.matrix];
    // A slice past the weights' end has only zeros, which any scale will do
    // for.
    slices.push_back(blocks[min((first + start % weights.each()) / scaleBlock,
                                blocks.extents[0].i32() - 1)]);
  }
  Array rows = rowsOf(other, sides[other].scales[0], work.origin,
                      other ? Int(0) : skip, shape[other]);
  return std::make_unique<BlockScales>(b, rows, other, slices, shape, layout,
                                       work.first);
}

/// One slice's product is promoted while another warpgroup's runs. Its sums are
/// then free for the next slice, so a tile may be wider than without scales.
Tile MainLoop::runScaledWgmma(Cursor &cursor, const TileWork &work,
                              const Int &skip, int64_t rows) const {
  int side = weightsSide();
  int64_t slice = scaledSlice(sides[side].each(), side == 0);
  tile::Coordinate shape{rows, sides[1].extent}, part = shape;
  part[side] = slice;
  std::unique_ptr<BlockScales> scales =
      scalesOf(work, skip, shape, slice,
               tile::accumulatorLayout(b.getContext(), part, 4));
  Mma mma(b, /*async=*/true, 4);
  std::deque<Var<Tile>> totals;
  for (int64_t start = 0; start < shape[side]; start += slice)
    totals.emplace_back(b, b.full(part, 0));

  cursor.forEach(work.count, [&](const Int &step, const Position &at) {
    Tiles factors = scales->advance(work.first + step);
    wait(at);
    for (auto [index, total] : llvm::enumerate(totals)) {
      int64_t start = int64_t(index) * slice;
      Shared lhs = operand(0, at).rows(skip + (side ? 0 : start), part[0]),
             rhs = operand(1, at).rows(side ? start : 0, part[1]);
      Tile partial = mma.wait(mma.start(lhs, rhs.transposed()));
      if (index + 1 == totals.size())
        release(at);
      total = fma(partial, factors[index], total);
      // Neither of these has anything to wait for. They keep LLVM, and ptxas,
      // from starting the next slice in further registers, which would spill.
      if (index + 1 < totals.size()) {
        total = mma.wait(Tile(total));
        pipeline.wait(at);
      }
    }
  });
  return b.concat(Tiles(totals.begin(), totals.end()), side);
}

Tile MainLoop::runWgmma(Cursor &cursor, const TileWork &work, const Int &group,
                        int64_t groups) const {
  int64_t rows = sides[0].extent / groups;
  if (hasScales())
    return runScaledWgmma(cursor, work, group * rows, rows);
  Mma mma(b, /*async=*/true, 4);
  auto multiply = [&](const Position &at, const InFlight &total) {
    wait(at);
    Shared lhs = operand(0, at).rows(group * rows, rows);
    return mma.start(lhs, operand(1, at).transposed(), total);
  };
  Tile zero = b.full({rows, sides[1].extent}, 0);
  const Int &count = work.count;

  // wgmma sums e4m3 in less than f32, so each stage's sum is promoted: added to
  // a second accumulator by ordinary f32 arithmetic.
  if (element.getIntOrFloatBitWidth() == 8) {
    Var<Tile> total(b, zero);
    cursor.forEach(count, [&](const Int &, const Position &at) {
      Tile partial = mma.wait(multiply(at, {}));
      release(at);
      total = total + partial;
    });
    return total;
  }

  // One stage's products stay in flight while the next are issued, so each
  // stage is released a step late.
  Var<InFlight> total(b, zero);
  Position end =
      cursor.forEach(count, [&](const Int &step, const Position &at) {
        total = multiply(at, total);
        mma.waitForAllBut(1);
        b.when(step > 0, [&] { release(at.previous()); });
      });
  Tile result = mma.wait(total);
  b.when(count > 0, [&] { release(end.previous()); });
  return result;
}

/// Fragments are read a slice of K ahead, across the barrier between stages
/// too, so that the tensor cores never wait for shared memory.
Tile MainLoop::runMmaSync(const TileOrigin &origin, const Int &count,
                          int64_t warpsM, int64_t warpsN) const {
  int64_t bytes = plan::elementBytes(element), slice = 32 / bytes;
  tile::Coordinate shape{sides[0].extent, sides[1].extent};
  tile::LayoutAttr layout =
      tile::accumulatorLayout(b.getContext(), shape, warpsM, warpsN);
  Array listed = listedRows(origin);
  auto fetch = [&](const Int &step, ProducerStage &stage) {
    if (listed)
      TileCopy::load(b, listed.from(1, step * depth), stage[sides[0].ring],
                     stage);
    load(origin, step, stage);
  };
  Prefetcher loads(b, pipeline, count, fetch);

  auto fragments = [&](const Int &step, int64_t k) {
    ConsumerStage stage = loads.stage(step);
    Tiles both{sides[0].in(stage).columns(k, slice).read(),
               sides[1].in(stage).columns(k, slice).transposed().read()};
    for (auto [side, one] : llvm::enumerate(both))
      one = b.withLayout(
          one, tile::operandLayout(layout, int(side), one.shape(), bytes));
    return both;
  };
  // Past the end, the last stage is read again and not used.
  auto firstFragments = [&](const Int &step) {
    loads.wait(step);
    return fragments(min(step, count - 1), 0);
  };

  int side = weightsSide();
  int64_t scaled = scaledSlice(sides[side].each(), false);
  std::unique_ptr<BlockScales> scales =
      hasScales()
          ? scalesOf({origin, 0, count, true, {}}, 0, shape, scaled, layout)
          : nullptr;

  Tiles first = firstFragments(0);
  Var<Tile> lhs(b, first[0]), rhs(b, first[1]),
      total(b, b.withLayout(b.full(shape, 0), layout));
  b.loop(0, count, 1, [&](const Int &step) {
    loads.fetchAhead(step);
    Tiles factors = scales ? scales->advance(step) : Tiles();
    // Ada's tensor cores sum e4m3 in less than f32, so it is promoted here too.
    Tile sum =
        bytes == 1 ? b.withLayout(b.full(shape, 0), layout) : Tile(total);
    for (int64_t k = slice; k <= depth; k += slice) {
      if (k == depth) {
        loads.stage(step).release();
        loads.commitAhead();
      }
      Tiles next = k < depth ? fragments(step, k) : firstFragments(step + 1);
      sum = b.mma(lhs, rhs, sum);
      lhs = next[0];
      rhs = next[1];
    }
    if (scales) {
      for (auto [index, factor] : llvm::enumerate(factors))
        factor = factor * b.slice(sum, side, int64_t(index) * scaled, scaled);
      sum = b.concat(factors, side);
    }
    total = bytes == 1 ? Tile(total + sum) : sum;
  });
  return total;
}
