// Lists the sequences that the persistent blocks are to take: the longest
// first, so that none starts late, and with no short ones.

#include "DeltaRule.h"

using namespace mlir;
using namespace mlir::kernel;

/// Sequences are sorted within runs of this many.
static constexpr int64_t window = 128, warps = 16;

/// The tokens in the last segments of the sequences from `first` on, along
/// `dimension`. It is 0 for a short sequence, and past the last.
static Tile weights(const DeltaProblem &p, const Int &first,
                    int64_t dimension) {
  ScheduleBuilder &b = p.b;
  tile::Coordinate shape{1, 1};
  shape[dimension] = window;
  tile::LayoutAttr layout = tile::fitLayout(
      b.getContext(), {{1, tile::warpSize, 1}}, {{0, warps, 1}}, shape);
  auto starts = [&](const Int &from) {
    Array rest = b.array(p.op.getCuSeqlens()).from(0, from);
    Tile loaded =
        b.withLayout(b.load(rest.expanded(1 - dimension), shape), layout);
    return clamp(loaded.i64(), 0, p.tokens).i32();
  };
  Tile length = starts(first + 1) - starts(first);
  return select(length > p.tile.shortLength,
                length - p.slotsOf(length) * p.segmentLength.i32(), 0);
}

void kernel::launchOrder(const DeltaProblem &p, const Array &counter) {
  ScheduleBuilder &b = p.b;
  b.launch({"delta_order", 1, warps}, [&] {
    b.waitForGridDependency();
    b.store(b.i32(0), counter);
    Int count = p.sequences.i32();
    Var<Int> listed(b, 0);
    b.loop(0, count, window, [&](const Int &first) {
      Tile own = weights(p, first, 0), others = weights(p, first, 1),
           number = b.iota({window, 1}, 0);
      Tile isBefore = (others > own) |
                      (equal(others, own) & (b.iota({1, window}, 1) < number));
      Tile rank = b.reduceSum(isBefore.i32(), 1);
      Int added = b.wrap(tile::ElementOp::create(
          b, b.getI32Type(), b.reduceSum((others > 0).i32(), 1).value()));
      // Each short sequence leaves a -1, from the list's end backwards.
      Tile place = select(own > 0, listed + rank,
                          count - 1 - (first - listed) - (rank - added));
      b.store(select(own > 0, first + number, -1), p.order[place],
              first + number < count);
      listed = listed + added;
    });
  });
}
