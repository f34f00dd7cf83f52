#include "Sequences.h"

using namespace mlir;
using namespace mlir::kernel;

PackedSequences::PackedSequences(ScheduleBuilder &b, Value cuSeqlens,
                                 const Int &tokens)
    : b(b), starts(b.array(cuSeqlens)), tokens(tokens),
      count(starts ? starts.extents[0] - 1 : Expr(1)) {}

Int PackedSequences::startOf(const Int &sequence) const {
  return starts ? clamp(b.load(starts[sequence]).i64(), 0, tokens).i32()
                : b.i32(sequence * tokens);
}

Int PackedSequences::sequenceOf(const Int &token) const {
  Var<Int> low(b, 0), high(b, count.i32());
  b.loopWhile([&] { return low + 1 < high; },
              [&] {
                Int middle = (low + high) / 2,
                    reached = startOf(middle) <= token;
                low = select(reached, middle, low);
                high = select(reached, high, middle);
              });
  return low;
}

Int kernel::checkedSlot(ScheduleBuilder &b, const Int &index,
                        IntegerAttr padIndex, ArrayRef<Value> pools) {
  Int wide = index.i64(), isValid = wide >= 0;
  if (padIndex)
    isValid = isValid & ~equal(wide, padIndex.getInt());
  for (Value pool : pools)
    if (pool)
      isValid = isValid & (wide < min(b.array(pool).extents[0], INT32_MAX));
  return select(isValid, index.i32(), -1);
}
