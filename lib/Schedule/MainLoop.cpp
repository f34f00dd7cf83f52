#include "kernel-mlir/Schedule/MainLoop.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Mma.h"

#include <deque>
#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

MainLoop::MainLoop(ScheduleBuilder &b, const MmaOperand &lhs,
                   const MmaOperand &rhs, int64_t depth, int64_t stages)
    : b(b), sides{{lhs}, {rhs}}, element(lhs.parts[0].element), depth(depth),
      stages(stages),
      isMulticast(lhs.options.multicast * rhs.options.multicast > 1) {
  assert((lhs.scales.empty() || depth == scaleBlock) && !rhs.list);
  for (Side &side : sides)
    for (const Array &part : side.list ? ArrayRef<Array>() : side.parts) {
      int64_t each = side.usedOfEach();
      side.copies.push_back(
          side.isKMajor
              ? TileCopy(b, part, each, depth, side.options)
              : TileCopy(b, part.transposed(), depth, each, side.options));
    }
}

void MainLoop::allocate() {
  for (Side &side : sides)
    side.ring = Ring(b, stages,
                     {side.isKMajor ? side.extent : depth,
                      side.isKMajor ? depth : side.extent},
                     element);
  if (int side = sides[1].isWeights; !sides[0].scales.empty())
    scales.emplace(b, stages,
                   BlockScales::Tiling{
                       sides[1 - side].extent, std::ssize(sides[side].parts),
                       sides[side].each(), sides[side].slice, side});
  pipeline =
      Pipeline(b, stages,
               {sides[0].ring, sides[1].ring, scales ? scales->ring : Ring()});
}

Array MainLoop::rowsOf(int side, const Array &matrices,
                       const TileOrigin &origin, int64_t count) const {
  const Array &list = sides[side].list;
  Array matrix = matrices[origin.matrix];
  Array rows =
      (list ? list : matrix).from(0, side ? origin.column : origin.row);
  if (side == 0 && origin.rows.exists())
    rows = rows.take(0, origin.rows);
  if (!list)
    return rows;
  matrix = matrix.from(0, b.load(rows.expanded(1), {count, 1}))
               .take(0, rows.extents[0]);
  matrix.strides[0] = 0;
  return matrix;
}

MainLoop::Sources MainLoop::find(const TileOrigin &origin) const {
  Sources sources{origin, {}, {}};
  if (sides[0].list)
    sources.listed = rowsOf(0, sides[0].parts[0], origin, sides[0].extent);
  if (!scales)
    return sources;
  int side = scales->tiling.side;
  sources.scales =
      scales->find(rowsOf(1 - side, sides[1 - side].scales[0], origin,
                          scales->tiling.forRows()),
                   llvm::map_to_vector<2>(
                       sides[side].scales,
                       [&](const Array &all) { return all[origin.matrix]; }),
                   side ? origin.column : origin.row);
  return sources;
}

void MainLoop::load(const Sources &from, const Int &step,
                    ProducerStage &stage) const {
  const TileOrigin &origin = from.origin;
  Int k = step * depth;
  for (auto [side, outer, rows] :
       llvm::zip(sides, std::array{origin.row, origin.column},
                 std::array{origin.rows, Int()})) {
    if (side.list)
      continue;
    int64_t each = side.usedOfEach();
    Shared to = stage[side.ring];
    for (auto [part, copy] : llvm::enumerate(side.copies))
      if (side.isKMajor)
        copy.load({origin.matrix, outer, k, rows}, to.rows(part * each, each),
                  stage);
      else
        copy.load({origin.matrix, k, outer}, to.columns(part * each, each),
                  stage);
  }
  if (from.listed)
    TileCopy::load(b, from.listed.from(1, k), stage[sides[0].ring], stage);
  if (scales)
    scales->load(from.scales, step, stage);
}

MainLoop::Producer::Producer(const MainLoop &loop, int64_t lead)
    : loop(loop), cursor(loop.cursor()), lead(lead) {}

void MainLoop::Producer::produce(const TileWork &work) {
  ScheduleBuilder &b = loop.b;
  Sources sources = loop.find(work.origin);
  Int handover =
      lead ? Int(select(work.handsOver, max(work.count - (lead + 1), 0), -1))
           : Int();
  auto wait = [&] {
    if (lead)
      tile::AwaitPriorGridOp::create(b);
    else
      b.waitForGridDependency();
  };
  cursor.lookAhead(work.count, [&](const Int &step, const Position &at) {
    ProducerStage stage = loop.pipeline.acquire(at);
    // Any sooner, and ptxas would work out the tile's place after the wait.
    // Where rows come in groups, finding the tile has waited already.
    if (!work.origin.rows.exists())
      b.when(equal(step, 0), wait);
    loop.load(sources, work.first + step, stage);
    stage.commit();
    if (lead)
      b.when(equal(step, handover), [&] { tile::AllowNextGridOp::create(b); });
  });
  cursor.advance(work.count);
}

void MainLoop::Producer::finish() {
  if (loop.isMulticast)
    loop.pipeline.drain(cursor.position());
  // A thread must outlast its copies.
  if (loop.scales || loop.sides[0].list) {
    tile::CopyCommitOp::create(loop.b);
    tile::CopyWaitOp::create(loop.b, 0);
  }
}

void MainLoop::letPass(Cursor &cursor, const TileWork &work) const {
  cursor.forEach(work.count, [&](const Int &, const Position &at) {
    pipeline.wait(at).release();
  });
}

/// One slice's product is promoted while another warpgroup's runs. Its sums are
/// then free for the next slice, so a tile may be wider than without scales.
Tile MainLoop::runScaledWgmma(Cursor &cursor, const TileWork &work,
                              const Int &skip, Shape shape) const {
  int side = scales->tiling.side;
  tile::Coordinate part(shape);
  part[side] = scales->tiling.slice;
  auto layout = tile::accumulatorLayout(b.getContext(), part, 4);
  Mma mma(b, /*async=*/true, 4);
  std::deque<Var<Tile>> totals;
  for (int64_t start = 0; start < shape[side]; start += part[side])
    totals.emplace_back(b, b.withLayout(b.full(part, 0), layout));

  cursor.forEach(work.count, [&](const Int &, const Position &at) {
    for (auto [index, total] : llvm::enumerate(totals)) {
      std::array<Int, 2> origin{skip, 0};
      origin[side] = origin[side] + int64_t(index) * part[side];
      // After the first, this wait and the last below have nothing to wait for.
      // They keep ptxas, and LLVM, from starting the next slice in further
      // registers, which would spill.
      ConsumerStage stage = pipeline.wait(at);
      Tiles factors = scales->factors(stage, origin, part, layout);
      Tile sums = mma.wait(
          mma.start(sides[0].in(stage).rows(origin[0], part[0]),
                    sides[1].in(stage).rows(origin[1], part[1]).transposed()));
      if (index + 1 == totals.size())
        stage.release();
      total = scales->addScaled(total, sums, factors);
      if (index + 1 < totals.size())
        total = mma.wait(Tile(total));
    }
  });
  return b.concat(Tiles(totals.begin(), totals.end()), side);
}

Tile MainLoop::runWgmma(Cursor &cursor, const TileWork &work, const Int &group,
                        int64_t groups) const {
  int64_t rows = sides[0].extent / groups, columns = sides[1].extent,
          width = columns - sides[1].unused;
  Tile sums = scales ? runScaledWgmma(cursor, work, group * rows, {rows, width})
                     : runWgmma(cursor, work, group * rows, Shape{rows, width});
  int64_t piece = std::gcd(width, columns);
  Tiles pieces;
  for (int64_t start = 0; start < columns; start += piece)
    pieces.push_back(start < width ? b.slice(sums, 1, start, piece)
                                   : b.full({rows, piece}, 0));
  return b.concat(pieces, 1);
}

Tile MainLoop::runWgmma(Cursor &cursor, const TileWork &work, const Int &skip,
                        Shape shape) const {
  Mma mma(b, /*async=*/true, 4);
  auto multiply = [&](const Position &at, const InFlight &total) {
    ConsumerStage stage = pipeline.wait(at);
    return mma.start(sides[0].in(stage).rows(skip, shape[0]),
                     sides[1].in(stage).rows(0, shape[1]).transposed(), total);
  };
  auto release = [&](const Position &at) { pipeline.knownFull(at).release(); };
  Tile zero = b.full(shape, 0);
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
  Sources sources = find(origin);
  auto fetch = [&](const Int &step, ProducerStage &stage) {
    load(sources, step, stage);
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

  Tiles first = firstFragments(0);
  Var<Tile> lhs(b, first[0]), rhs(b, first[1]),
      total(b, b.withLayout(b.full(shape, 0), layout));
  b.loop(0, count, 1, [&](const Int &step) {
    loads.fetchAhead(step);
    Tiles factors =
        scales ? scales->factors(loads.stage(step), {0, 0}, shape, layout)
               : Tiles();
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
    total = scales       ? scales->addScaled(total, sum, factors)
            : bytes == 1 ? Tile(total + sum)
                         : sum;
  });
  return total;
}
