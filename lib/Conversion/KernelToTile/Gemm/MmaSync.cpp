// The GEMM on sm_75 to sm_89. A block computes one tile, and all its warps both
// copy and multiply.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

void kernel::scheduleMmaSync(ScheduleBuilder &b, const GemmProblem &p,
                             const GemmTile &t) {
  TileOrder order(b, p, t.m / p.parts(0), t.n / p.parts(1));
  OperandStages lhs(b, p, t, 0), rhs(b, p, t, 1);
  OutputStages output(b, p, t, t.m / p.parts(0));
  std::string name = llvm::formatv("{0}_{1}x{2}x{3}{4}", p.name(), t.m, t.n,
                                   t.k, t.swap ? "_swap" : "");
  int64_t depth = 32 / p.bytes();

  b.launch(
      {name, order.count(), t.warpsM * t.warpsN, 1,
       residentBlocks(t, p, b.gpu)},
      [&] {
        Pipe operands = b.pipe(t.stages, {lhs.allocate(b), rhs.allocate(b)});
        Corner corner = order[b.blockId()];
        Expr zeros =
            b.withLayout(b.full({t.m, t.n}, 0),
                         tile::accumulatorLayout(b.getContext(), {t.m, t.n},
                                                 t.warpsM, t.warpsN));
        auto fetch = [&](Slot &slot) {
          lhs.load(corner, slot, slot.index);
          rhs.load(corner, slot, slot.index);
        };
        Expr sum = pipelinedLoop(
            b, operands, ceilDiv(p.depth(), t.k).i32(), {zeros}, fetch,
            [&](const Expr &slot, Exprs sums) {
              for (int64_t k = 0; k < t.k; k += depth) {
                Expr a = lhs[slot].columns(k, depth).read();
                sums[0] =
                    b.mma(a, rhs[slot].columns(k, depth).transposed().read(),
                          sums[0]);
              }
              return sums;
            })[0];
        output.store(b, splitParts(b, p, sum), corner);
      });
}
