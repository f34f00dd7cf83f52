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
                           bool asRow) {
  ScheduleBuilder &b = p.b;
  tile::Coordinate shape{1, 1};
  shape[asRow] = window;
  auto starts = [&](const Int &from) {
    Array rest = b.array(p.op.getCuSeqlens()).from(0, from);
    Tile loaded = b.load(rest.expanded(!asRow), shape);
    loaded =
        asRow ? inOrderLayout(b, loaded)
              : b.withLayout(loaded, tile::blockedLayout(b.getContext(), shape,
                                                         0, 1, warps));
    return clamp(loaded.i64(), 0, p.tokens).i32();
  };
  Tile length = max(starts(first + 1) - starts(first), 0),
       exists = first + b.iota(shape, asRow) < p.sequences.i32();
  return select(exists & (length > p.shortLength), length, -1);
}

/// Sequences are sorted within each window, by their last segments.
void kernel::launchOrder(const DeltaProblem &p) {
  ScheduleBuilder &b = p.b;
  b.launch({"delta_order", 1, warps}, [&] {
    b.waitForGridDependency();
    p.zeroCounters();
    Var<Int> segment(b, p.cut.length.i32()), above(b, p.cut.above.i32());
    b.when(p.isPlanned(), [&] {
      chooseOnDevice(p, segment);
      above = Int(segment);
    });

    Int count = p.sequences.i32();
    Var<Int> listed(b, 0);
    b.loop(0, count, window, [&](const Int &first) {
      // Positive for a sequence that is listed.
      Tile length = listedLengths(p, first, /*asRow=*/false),
           own = length + 1 - Cut{segment, above}.slotsOf(length) * segment,
           number = b.iota({window, 1}, 0);
      Shared weights = b.alloc({1, window}, b.getI32Type(), /*plain=*/true);
      weights.transposed().write(own);
      constexpr int64_t together = 8;
      auto layout = tile::fitLayout(
          tile::blockedLayout(b.getContext(), own.shape(), 0, 1, warps),
          {window, together});
      Var<Tile> rank(b, own * 0);
      b.loop(0, min(count - first, window), together, [&](const Int &other) {
        Tile others = b.withLayout(weights.columns(other, together).read(),
                                   tile::fitLayout(layout, {1, together}));
        // Of two that are equal, the earlier comes first.
        Tile isBefore =
            others + (b.iota({1, together}, 1) + other < number).i32() > own;
        rank = rank + b.reduceSum(b.withLayout(isBefore.i32(), layout), 1);
      });
      Int added = onlyElement(
          b, b.reduceSum((inOrderLayout(b, weights.read()) > 0).i32(), 1));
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
