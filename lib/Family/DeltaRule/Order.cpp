// Lists the sequences that the persistent blocks are to take: the longest
// first, so that none starts late, and with no short ones.

#include "Order.h"

using namespace mlir;
using namespace mlir::kernel;

static constexpr int64_t window = orderWindow, warps = orderWarps;

Tile kernel::inOrderLayout(ScheduleBuilder &b, const Tile &value) {
  return b.withLayout(value,
                      tile::fitLayout(b.getContext(), {{1, tile::warpSize, 1}},
                                      {{0, warps, 1}}, value.shape()));
}

Tile kernel::listedLengths(const DeltaProblem &p, const Int &first,
                           int64_t dimension) {
  ScheduleBuilder &b = p.b;
  tile::Coordinate shape{1, 1};
  shape[dimension] = window;
  auto starts = [&](const Int &from) {
    Array rest = b.array(p.op.getCuSeqlens()).from(0, from);
    Tile loaded = inOrderLayout(b, b.load(rest.expanded(1 - dimension), shape));
    return clamp(loaded.i64(), 0, p.tokens).i32();
  };
  Tile length = max(starts(first + 1) - starts(first), 0),
       exists = first + b.iota(shape, dimension) < p.sequences.i32();
  return select(exists & (length > p.shortLength), length, -1);
}

/// Sequences are sorted within each window, by their last segments.
void kernel::launchOrder(const DeltaProblem &p, const Array &counters) {
  ScheduleBuilder &b = p.b;
  b.launch({"delta_order", 1, warps}, [&] {
    b.waitForGridDependency();
    b.store(b.i32(0), counters[0]);
    b.store(b.i32(0), counters[1]);
    Var<Int> segment(b, p.cut.length.i32()), above(b, p.cut.above.i32());
    b.when(p.isPlanned(), [&] {
      chooseOnDevice(p, segment);
      above = Int(segment);
    });
    // Positive for a sequence that is listed.
    auto weights = [&](const Int &first, int64_t dimension) -> Tile {
      Tile length = listedLengths(p, first, dimension);
      return length + 1 - Cut{segment, above}.slotsOf(length) * segment;
    };

    Int count = p.sequences.i32();
    Var<Int> listed(b, 0);
    b.loop(0, count, window, [&](const Int &first) {
      Tile own = weights(first, 0), others = weights(first, 1),
           number = b.iota({window, 1}, 0);
      Tile isBefore = (others > own) |
                      (equal(others, own) & (b.iota({1, window}, 1) < number));
      Tile rank = b.reduceSum(inOrderLayout(b, isBefore.i32()), 1);
      Int added = onlyElement(b, b.reduceSum((others > 0).i32(), 1));
      // Each short sequence leaves a -1, from the list's end backwards.
      Tile place = select(own > 0, listed + rank,
                          count - 1 - (first - listed) - (rank - added));
      Array entries{p.order.from(0, place).address, {}, {}, p.order.element};
      b.store(select(own > 0, first + number, -1), entries,
              first + number < count);
      listed = listed + added;
    });
  });
}
