#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

Expr Products::asSum(const Expr &value) const {
  return b.withLayout(
      value, tile::accumulatorLayout(b.getContext(), value.shape(), warps));
}

Expr Products::multiply(function_ref<Expr(int64_t)> lhs, int64_t rows,
                        const Shared &rhs, Expr sum) const {
  sum = asSum(sum ? sum : b.full({rows, rhs.shape()[1]}, 0));
  for (int64_t k = 0; k < rhs.shape()[0]; k += 16) {
    Expr left = lhs(k);
    sum = b.mma(left, rhs.rows(k, 16).read(), sum);
  }
  return sum;
}

Expr Products::start(const Expr &lhs, const Shared &rhs,
                     const Expr &sum) const {
  if (async)
    return b.wgmma(lhs.value(), rhs, sum);
  return multiply([&](int64_t k) { return b.slice(lhs, 1, k, 16); },
                  lhs.shape()[0], rhs, sum);
}

Expr Products::start(const Shared &lhs, const Shared &rhs) const {
  if (async)
    return b.wgmma(lhs.value(), rhs);
  return multiply([&](int64_t k) { return lhs.columns(k, 16).read(); },
                  lhs.shape()[0], rhs, {});
}

Exprs Products::finish(ArrayRef<Expr> sums, int64_t pending) const {
  return async ? b.wgmmaWait(pending, sums) : Exprs(sums);
}

/// A row's largest element lands in [2, 4), which leaves room for what it is
/// later multiplied by. Small rows grow by at most 2^40, since f32 sums are
/// scaled along with them.
Narrowed::Narrowed(ScheduleBuilder &b, const Expr &value, Type element) {
  if (element.isF16()) {
    Expr largest = b.reduce(abs(value), tile::Combiner::max, 1);
    Expr exponent = clamp(largest.bitsAs(b.getI32Type()) >> 23, 88, 254);
    scale = ((255 - exponent) << 23).bitsAs(b.getF32Type());
    inverse = ((exponent - 1) << 23).bitsAs(b.getF32Type());
  }
  operand = scaled(value).as(element);
}
