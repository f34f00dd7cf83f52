#include "StateRows.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

/// A conversion from bf16 first moves each half of a word to a register of its
/// own, while a shift takes one instruction in all.
Tile kernel::widened(const Tile &x) {
  if (!x.element().isBF16())
    return x.f32();
  Builder types(x.type().getContext());
  return (x.bitsAs(types.getI16Type()).i32() << 16).bitsAs(types.getF32Type());
}

/// Neighbouring lanes hold neighbouring vectors of the state.
StateRows::StateRows(const DeltaBatch &p, const DecodeTile &t, const Int &head,
                     const Int &firstRow)
    : p(p), b(p.b), rows(t.valueSlice), head(head), firstRow(firstRow) {
  StateOrder order(p);
  int64_t columns = p.keySize / t.lanes;
  runLength = order.byColumns ? columns : std::gcd(order.vector, columns);
  SmallVector<tile::Digit> lane{{1, t.lanes, runLength},
                                {0, warpSize / t.lanes, t.rowsPerThread()}};
  if (order.byColumns)
    std::swap(lane[0], lane[1]);
  layout = tile::fitLayout(b.getContext(), lane, {{0, t.warps, rows / t.warps}},
                           {rows, p.keySize});
}

Tile StateRows::loadState(const Sequence &s) const {
  Value states = p.op.getInitialState();
  return inLayout(states ? Tile(b.load(rowsOf(states, s.initialRow),
                                       {rows, p.keySize}, s.initialRow >= 0,
                                       /*overread=*/false, {.readOnce = true}))
                         : b.full({rows, p.keySize}, 0));
}

void StateRows::storeState(const Tile &state, const Int &slot) const {
  if (Value states = p.op.getFinalState())
    b.store(state, rowsOf(states, slot), slot >= 0);
}

/// `matrix @ vector`, as a column. A thread sums each run of its columns by
/// multiply-adds.
Tile StateRows::dot(const Tile &matrix, const Tile &vector) const {
  int64_t height = matrix.shape()[0], runs = p.keySize / runLength;
  Tile left = b.reshape(matrix, {height, runs, runLength}),
       right = b.reshape(vector, {1, runs, runLength});
  Tile sum;
  for (int64_t i : llvm::seq(runLength)) {
    Tile x = b.slice(left, 2, i, 1), y = b.slice(right, 2, i, 1);
    sum = i ? fma(x, y, sum) : x * y;
  }
  return b.reduceSum(b.reshape(sum, {height, runs}), 1);
}

/// With l2norm, `factor` over the norm of `vector`.
Expr StateRows::normalised(const Expr &factor, const Tile &vector) const {
  if (!p.op.getL2norm())
    return factor;
  return factor * Expr::apply<math::RsqrtOp>(dot(vector, vector) +
                                             double(l2normEpsilon));
}

Tile StateRows::update(const Tile &state, const DeltaToken &token,
                       const GateFunction &gate) const {
  Expr alpha = p.op.getG() ? gate.decay(token.g) : b.f32(1),
       keyNorm = normalised(b.f32(1), token.k);
  Tile error = p.op.hasColumnGates()
                   ? fma(dot(state, token.k * alpha), -keyNorm, token.v)
                   : fma(dot(state, token.k), -(alpha * keyNorm), token.v);
  return fma(error * (p.strength(token.beta) * keyNorm), token.k,
             state * alpha);
}

Tile StateRows::output(const Tile &state, const Tile &q) const {
  return dot(state, q) * normalised(p.scale(), q);
}
