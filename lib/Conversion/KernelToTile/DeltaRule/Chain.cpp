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
    auto rowsOf = [&](const Array &states, const Expr &row) {
      return p.stateRows(states, row, head, first, rows);
    };

    // The block of a sequence's first slot does all of its slots.
    Segment s = p.findSegment(b.blockId() / (slices * p.heads));
    b.when(s.exists & equal(s.number, 0), [&] {
      Array initial = b.array(p.op.getInitialState());
      Expr state =
          products.asSum(initial ? b.load(rowsOf(initial, s.initialRow),
                                          {rows, size}, s.initialRow >= 0)
                                       .f32()
                                 : b.full({rows, size}, 0));
      b.store(state, rowsOf(p.saved, p.slots + s.firstSlot));
      auto fetch = [&](Slot &slot) {
        changes.load({(s.firstSlot + slot.index) * p.heads + head, 0, 0},
                     change[slot.index], slot);
      };
      pipelinedLoop(b, pipe, s.slots, {state}, fetch,
                    [&](const Expr &index, const Exprs &before) -> Exprs {
                      Array after = rowsOf(p.saved, s.firstSlot + index);
                      Expr added = b.load(after, {rows, size}),
                           decay = b.load(p.decay[s.firstSlot + index][head]);
                      Narrowed old(b, before[0], p.element);
                      Expr kept = products.finish(
                          products.start(old.operand, change[index],
                                         old.scaled(before[0])))[0];
                      Expr next = fma(old.unscaled(kept), decay, added);
                      b.store(next, after);
                      return {next};
                    });
    });
  });
}
