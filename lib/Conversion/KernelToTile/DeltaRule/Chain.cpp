// Carries each split sequence's state through its segments' affine maps.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

void kernel::launchChain(const DeltaProblem &p) {
  constexpr int64_t warps = 4, rows = 16 * warps;
  ScheduleBuilder &b = p.b;
  int64_t size = p.keySize, slices = llvm::divideCeil(p.valueSize, rows);
  int64_t stages =
      std::clamp<int64_t>((b.gpu.sharedBytes - 1024) / (2 * size * size), 1,
                          b.gpu.hasAsyncCopy() ? 3 : 1);
  Blocks changes(b, p.change, size, size);

  b.launch({p.name("chain"), p.slots * (p.heads * slices), warps}, [&] {
    Shared change = b.alloc({stages, size, size}, p.element);
    Pipe pipe = b.pipe(stages, change);
    Products products(b, usesWgmma(p.op, b.gpu), warps);
    b.awaitPriorGrid();
    Expr head = b.blockId() / slices % p.heads,
         first = b.blockId() % slices * rows;

    // The block of a sequence's first slot does all of its slots.
    Segment s = p.findSegment(b.blockId() / (slices * p.heads));
    b.when(s.exists & equal(s.number, 0), [&] {
      Array initial = b.array(p.op.getInitialState());
      Expr state = products.asSum(
          initial
              ? b.load(p.stateRows(initial, s.initialRow, head, first, rows),
                       {rows, size}, s.initialRow >= 0)
                    .f32()
              : b.full({rows, size}, 0));
      p.storeSaved(state, p.slots + s.firstSlot, head, first);
      auto fetch = [&](Slot &slot) {
        changes.load({(s.firstSlot + slot.index) * p.heads + head, 0, 0},
                     change[slot.index], slot);
      };
      // Each step's terms are loaded during the step before.
      auto termsOf = [&](const Expr &index) -> Exprs {
        Expr slot = s.firstSlot + index, exists = index < s.slots;
        return {
            products.asSum(p.loadSaved(slot, head, first, rows, exists)),
            b.withLayout(
                b.load(p.diagonal[slot][head].expanded(0), {1, size}, exists),
                tile::fitLayout(tile::accumulatorLayout(b.getContext(),
                                                        {rows, size}, warps),
                                {1, size})),
            b.load(p.decay[slot][head], {}, exists)};
      };
      Exprs carried = termsOf(0);
      carried.push_back(state);
      pipelinedLoop(
          b, pipe, s.slots, carried, fetch,
          [&](const Expr &index, const Exprs &old) {
            Expr added = old[0], diagonal = old[1], decay = old[2],
                 before = old[3];
            Narrowed decayed(b, before * decay, p.element);
            Expr sum = decayed.scaled(fma(before, diagonal, added));
            Exprs next = termsOf(index + 1);
            sum = products.finish(
                products.start(decayed.operand, change[index], sum))[0];
            next.push_back(decayed.unscaled(sum));
            p.storeSaved(next.back(), s.firstSlot + index, head, first);
            return next;
          });
    });
  });
}
