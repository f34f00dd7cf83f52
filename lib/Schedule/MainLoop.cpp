#include "kernel-mlir/Schedule/MainLoop.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Mma.h"

using namespace mlir;
using namespace mlir::kernel;

MainLoop::MainLoop(ScheduleBuilder &b, const MmaOperand &lhs,
                   const MmaOperand &rhs, int64_t depth, int64_t stages)
    : b(b), element(lhs.parts[0].element), depth(depth), stages(stages),
      isMulticast(lhs.options.multicast * rhs.options.multicast > 1) {
  for (const MmaOperand &operand : {lhs, rhs}) {
    Side &side = sides.emplace_back(Side{{}, operand.extent, operand.isKMajor});
    int64_t each = operand.extent / std::ssize(operand.parts);
    for (const Array &part : operand.parts)
      side.copies.push_back(
          operand.isKMajor
              ? TileCopy(b, part, each, depth, operand.options)
              : TileCopy(b, part.transposed(), depth, each, operand.options));
  }
}

void MainLoop::allocate() {
  for (Side &side : sides)
    side.ring = Ring(b, stages,
                     {side.isKMajor ? side.extent : depth,
                      side.isKMajor ? depth : side.extent},
                     element);
  pipeline = Pipeline(b, stages, {sides[0].ring, sides[1].ring});
}

void MainLoop::load(const TileOrigin &origin, const Int &step,
                    ProducerStage &stage) const {
  for (auto [side, outer] :
       llvm::zip(sides, std::array{origin.row, origin.column})) {
    int64_t each = side.extent / std::ssize(side.copies);
    Int k = step * depth;
    Shared to = stage[side.ring];
    for (auto [part, copy] : llvm::enumerate(side.copies))
      if (side.isKMajor)
        copy.load({origin.matrix, outer, k}, to.rows(part * each, each), stage);
      else
        copy.load({origin.matrix, k, outer}, to.columns(part * each, each),
                  stage);
  }
}

void MainLoop::produce(Cursor &cursor, const TileOrigin &origin,
                       const Int &first, const Int &count) const {
  cursor.forEach(count, [&](const Int &step, const Position &at) {
    ProducerStage stage = pipeline.acquire(at);
    // Any sooner, and ptxas would work out the tile's place after the wait.
    b.when(equal(step, 0), [&] { b.waitForGridDependency(); });
    load(origin, first + step, stage);
    stage.commit();
  });
}

void MainLoop::finishProducing(const Cursor &cursor) const {
  if (isMulticast)
    pipeline.drain(cursor.position());
}

Tile MainLoop::runWgmma(Cursor &cursor, const Int &count, const Int &group,
                        int64_t groups) const {
  int64_t rows = sides[0].extent / groups;
  Mma mma(b, /*async=*/true, 4);
  auto multiply = [&](const ConsumerStage &stage, const InFlight &total) {
    Shared lhs = sides[0].in(stage).rows(group * rows, rows);
    return mma.start(lhs, sides[1].in(stage).transposed(), total);
  };
  Tile zero = b.full({rows, sides[1].extent}, 0);

  // wgmma sums e4m3 in less than f32, so each stage's sum is promoted: added to
  // a second accumulator by ordinary f32 arithmetic.
  if (element.getIntOrFloatBitWidth() == 8) {
    Var<Tile> total(b, zero);
    cursor.forEach(count, [&](const Int &, const Position &at) {
      ConsumerStage stage = pipeline.wait(at);
      Tile partial = mma.wait(multiply(stage, {}));
      stage.release();
      total = total + partial;
    });
    return total;
  }

  // One stage's products stay in flight while the next are issued, so each
  // stage is released a step late.
  Var<InFlight> total(b, zero);
  Position end =
      cursor.forEach(count, [&](const Int &step, const Position &at) {
        total = multiply(pipeline.wait(at), total);
        mma.waitForAllBut(1);
        b.when(step > 0, [&] { pipeline.knownFull(at.previous()).release(); });
      });
  Tile result = mma.wait(total);
  b.when(count > 0, [&] { pipeline.knownFull(end.previous()).release(); });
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
  auto fetch = [&](const Int &step, ProducerStage &stage) {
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

  Tiles first = firstFragments(0);
  Var<Tile> lhs(b, first[0]), rhs(b, first[1]),
      total(b, b.withLayout(b.full(shape, 0), layout));
  b.loop(0, count, 1, [&](const Int &step) {
    loads.fetchAhead(step);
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
    total = bytes == 1 ? Tile(total + sum) : sum;
  });
  return total;
}
