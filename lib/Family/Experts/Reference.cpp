#include "Family/Gemm/Reference.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/BlockScales.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::kernel;

static Value elementOf(LinalgBuilder &b, Value array, ArrayRef<Expr> indices) {
  auto at = llvm::map_to_vector(indices, [&](const Expr &index) {
    return b.make<arith::IndexCastOp>(b.getIndexType(), index.value());
  });
  return isa<TensorType>(array.getType()) ? b.make<tensor::ExtractOp>(array, at)
                                          : b.make<memref::LoadOp>(array, at);
}

/// The f32 value of one of a stack of weights. `matrix` may be out of range.
static Expr weightOf(LinalgBuilder &b, Value weights, Value scales,
                     const Expr &matrix, const Expr &row, const Expr &column) {
  Expr inRange =
      clamp(matrix, 0, cast<ShapedType>(weights.getType()).getDimSize(0) - 1);
  Expr value(b, b.toF32(elementOf(b, weights, {inRange, row, column})));
  if (!scales)
    return value;
  return value *
         Expr(b, elementOf(b, scales,
                           {inRange, row / scaleBlock, column / scaleBlock}));
}

static Expr loop(LinalgBuilder &b, unsigned index) {
  return {b, b.loopIndex(index)};
}

FailureOr<SmallVector<Value>> GroupedGemmOp::lowerToLinalg(LinalgBuilder &b) {
  int64_t count = getB().getType().getDimSize(0);
  SmallVector<AffineExpr, 4> loops = b.loops(3);
  // A row's group is the first that ends after it, or else `count`.
  Value groups = b.fill(b.temporary(b.sizes(getOut())[0]), float(count));
  groups = b.generic({{getOffsets(), {loops[1]}}}, {groups, {loops[0]}},
                     [&](ValueRange x) {
                       Expr first(b, x[1]);
                       return select(loop(b, 0) < Expr(b, x[0]),
                                     min(first, loop(b, 1).f32()), first)
                           .value();
                     });

  AffineExpr m = loops[0], k = loops[1], n = loops[2];
  Value lhs = widened(b, getA(), getAScales(), 1),
        sums = b.fill(b.temporary(b.sizes(getOut())), 0);
  sums = b.generic(
      {{lhs, {m, k}}, {groups, {m}}}, {sums, {m, n}}, [&](ValueRange x) {
        Expr weight = weightOf(b, getB(), getBScales(), Expr(b, x[1]).i64(),
                               loop(b, 1), loop(b, 2));
        return (Expr(b, x[2]) + Expr(b, x[0]) * weight).value();
      });
  return SmallVector<Value>{b.generic(
      {b.whole(sums), {groups, {m}}}, b.whole(getOut()), [&](ValueRange x) {
        return b.make<arith::SelectOp>((Expr(b, x[1]) < double(count)).value(),
                                       b.roundFor(getOut(), x[0]), x[2]);
      })};
}

/// What is left of an f32 temporary once it is quantised in blocks.
static Value throughE4M3(LinalgBuilder &b, Value values, Value e4m3Array) {
  return b.generic(
      blockScalesOf(b, values), b.whole(values), [&](ValueRange x) {
        Value rounded =
            b.roundFor(e4m3Array, b.make<arith::DivFOp>(x[1], x[0]));
        return b.make<arith::MulFOp>(b.toF32(rounded), x[0]);
      });
}

FailureOr<SmallVector<Value>> ExpertsOp::lowerToLinalg(LinalgBuilder &b) {
  Shape shape = getW2().getType().getShape();
  int64_t experts = getW13().getType().getDimSize(0), k = shape[1],
          n = shape[2];
  SmallVector<AffineExpr, 4> loops = b.loops(4);
  AffineExpr token = loops[0], choice = loops[1], row = loops[2],
             column = loops[3];
  // For each choice, `rows` rows of its expert's weights, from `first`, times
  // `input`.
  auto multiply = [&](const Access &input, Value weights, Value scales,
                      int64_t first, int64_t rows) {
    SmallVector<OpFoldResult> sizes = b.sizes(getTopkIds());
    sizes.push_back(b.getIndexAttr(rows));
    return b.generic({input, {getTopkIds(), {token, choice}}},
                     {b.fill(b.temporary(sizes), 0), {token, choice, row}},
                     [&](ValueRange x) {
                       Expr weight =
                           weightOf(b, weights, scales, Expr(b, x[1]).i64(),
                                    loop(b, 2) + first, loop(b, 3));
                       return (Expr(b, x[2]) + Expr(b, x[0]) * weight).value();
                     });
  };

  Value input = widened(b, getX(), nullptr, 0);
  if (getW13Scales())
    input = throughE4M3(b, input, getW13());
  Value gate =
            multiply({input, {token, column}}, getW13(), getW13Scales(), 0, n),
        up = multiply({input, {token, column}}, getW13(), getW13Scales(), n, n);
  Type half =
      getW13Scales() ? b.getBF16Type() : getX().getType().getElementType();
  Value hidden = b.generic(b.whole(gate), b.whole(up), [&](ValueRange x) {
    return b.toF32(b.make<arith::TruncFOp>(half, b.apply(getBody(), x)));
  });
  if (getW13Scales())
    hidden = throughE4M3(b, hidden, getW13());
  Value results =
      multiply({hidden, {token, choice, column}}, getW2(), getW2Scales(), 0, k);

  Value total = b.fill(b.temporary(b.sizes(getOut())), 0);
  total = b.generic({b.whole(results),
                     {getTopkWeights(), {token, choice}},
                     {getTopkIds(), {token, choice}}},
                    {total, {token, row}}, [&](ValueRange x) {
                      Expr result(b, b.toF32(b.roundFor(getX(), x[0]))),
                          id(b, x[2]), sum(b, x[3]);
                      return select((id >= 0) & (id < experts),
                                    sum + Expr(b, b.toF32(x[1])) * result, sum)
                          .value();
                    });
  return SmallVector<Value>{b.convert(b.whole(total), b.whole(getOut()))};
}
