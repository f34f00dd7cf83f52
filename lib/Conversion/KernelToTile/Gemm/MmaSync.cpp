// The GEMM on sm_75 to sm_89. A block computes one tile, and all its warps both
// copy and multiply.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

/// Fragments are read a slice of K ahead, across the barrier between stages
/// too, so that the tensor cores never wait for shared memory.
static Expr multiply(ScheduleBuilder &b, const GemmProblem &p,
                     const GemmTile &t, const OperandStages &lhs,
                     const OperandStages &rhs, const Feeder &feeder) {
  int64_t slice = 32 / p.bytes(), lead = t.stages - 1;
  tile::LayoutAttr layout =
      tile::accumulatorLayout(b.getContext(), {t.m, t.n}, t.warpsM, t.warpsN);
  auto fragments = [&](const Expr &slot, int64_t k) {
    Exprs both{lhs[slot].columns(k, slice).read(),
               rhs[slot].columns(k, slice).transposed().read()};
    for (auto [side, one] : llvm::enumerate(both))
      one = b.withLayout(
          one, tile::operandLayout(layout, int(side), one.shape(), p.bytes()));
    return both;
  };
  auto firstOf = [&](const Expr &slot) {
    if (!lead)
      feeder.finish(feeder.start(slot));
    feeder.pipe.wait(slot, /*ahead=*/std::max<int64_t>(lead - 1, 0));
    return fragments(min(slot, feeder.count - 1), 0);
  };

  for (int64_t slot : llvm::seq(lead))
    feeder.finish(feeder.start(slot));
  Exprs carried = firstOf(0);
  carried.push_back(b.withLayout(b.full({t.m, t.n}, 0), layout));
  return b.loop(0, feeder.count, 1, carried, [&](const Expr &slot, Exprs now) {
    Slot filling = lead ? feeder.start(slot + lead) : Slot{};
    for (int64_t k = slice; k <= t.k; k += slice) {
      if (k == t.k) {
        feeder.pipe.release(slot);
        if (lead)
          feeder.finish(filling);
      }
      Exprs next = k < t.k ? fragments(slot, k) : firstOf(slot + 1);

      next.push_back(b.mma(now[0], now[1], now[2]));

      now = next;
    }
    return now;
  })[2];
}

void kernel::scheduleMmaSync(ScheduleBuilder &b, const GemmProblem &p,
                             const GemmTile &t) {
  TileOrder order(b, p, t.m / p.parts(0), t.n / p.parts(1));
  OperandStages lhs(b, p, t, 0), rhs(b, p, t, 1);
  OutputStages output(b, p, t, t.m / p.parts(0));
  std::string name = llvm::formatv("{0}_{1}x{2}x{3}{4}", p.name(), t.m, t.n,
                                   t.k, t.swap ? "_swap" : "");
  Launch launch{name, order.count(), t.warpsM * t.warpsN, 1,
                residentBlocks(t, p, b.gpu)};
  b.launch(launch, [&] {
    Pipe operands = b.pipe(t.stages, {lhs.allocate(b), rhs.allocate(b)});
    Corner corner = order[b.blockId()];
    auto fetch = [&](Slot &slot) {
      lhs.load(corner, slot, slot.index);
      rhs.load(corner, slot, slot.index);
    };
    // With no K at all, the one stage is zeros.
    Expr steps = b.i32(max(ceilDiv(p.depth(), t.k), 1));
    Expr sum = multiply(b, p, t, lhs, rhs, {b, operands, steps, fetch});
    output.store(b, splitParts(b, p, sum), corner);
  });
}
