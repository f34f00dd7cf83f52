#include "Reference.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/BlockScales.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::kernel;

/// A row-major f32 copy of an operand, after its region.
static Value pack(LinalgBuilder &b, Value matrix, bool transposed,
                  Region &region) {
  Access source = b.whole(matrix);
  SmallVector<OpFoldResult> sizes = b.sizes(matrix);
  if (transposed) {
    std::swap(source.indices.end()[-2], source.indices.back());
    std::swap(sizes.end()[-2], sizes.back());
  }
  return b.generic(source, b.whole(b.temporary(sizes)), [&](ValueRange x) {
    Value value = b.apply(region, x);
    return region.empty() ? value : b.toF32(b.roundFor(matrix, value));
  });
}

/// The loops run batch, m, k, n, so that the innermost is over a row.
static Value multiply(LinalgBuilder &b, Value out, Value lhs, Value rhs) {
  SmallVector<AffineExpr, 4> loops =
      b.loops(cast<ShapedType>(out.getType()).getRank() + 1);
  AffineExpr m = loops.end()[-3], k = loops.end()[-2], n = loops.back();
  auto at = [&](Value matrix, AffineExpr row, AffineExpr column) {
    if (cast<ShapedType>(matrix.getType()).getRank() == 3)
      return Access{matrix, {loops[0], row, column}};
    return Access{matrix, {row, column}};
  };
  Value sum = b.fill(b.temporary(b.sizes(out)), 0);
  return b.generic(
      {at(lhs, m, k), at(rhs, k, n)}, at(sum, m, n), [&](ValueRange x) {
        return b.make<arith::AddFOp>(x[2], b.make<arith::MulFOp>(x[0], x[1]));
      });
}

FailureOr<SmallVector<Value>> GemmOp::lowerToLinalg(LinalgBuilder &b) {
  GemmOp op = *this;
  Value lhs = pack(b, op.getA(), op.getTransposeA(), op.getARegion());
  SmallVector<Access> inputs;
  for (Value rhs : {op.getB(), op.getUp()})
    if (rhs)
      inputs.push_back(
          b.whole(multiply(b, op.getOut(), lhs,
                           pack(b, rhs, op.getTransposeB(), op.getBRegion()))));
  for (Value extra : op.getExtras())
    inputs.push_back(b.broadcast(extra));
  return SmallVector<Value>{
      b.generic(inputs, b.whole(op.getOut()), [&](ValueRange x) {
        return b.roundFor(op.getOut(), b.apply(op.getEpilogue(), x));
      })};
}

static Access byBlocks(LinalgBuilder &b, Value scales, int blocked) {
  Access access = b.whole(scales);
  for (AffineExpr &index : MutableArrayRef(access.indices).take_back(blocked))
    index = index.floorDiv(scaleBlock);
  return access;
}

Value kernel::widened(LinalgBuilder &b, Value values, Value scales,
                      int blocked) {
  Access copy = b.whole(b.temporary(b.sizes(values)));
  if (!scales)
    return b.convert(b.whole(values), copy);
  return b.generic(
      {b.whole(values), byBlocks(b, scales, blocked)}, copy,
      [&](ValueRange x) { return b.make<arith::MulFOp>(b.toF32(x[0]), x[1]); });
}

Access kernel::blockScalesOf(LinalgBuilder &b, Value values) {
  auto type = cast<ShapedType>(values.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.back() /= scaleBlock;
  SmallVector<OpFoldResult> sizes = b.sizes(values);
  sizes.back() = b.getIndexAttr(shape.back());
  shape.push_back(scaleBlock);
  SmallVector<ReassociationIndices> split;
  for (int64_t d : llvm::seq(type.getRank()))
    split.push_back({d});
  split.back().push_back(type.getRank());
  Value blocks =
      isa<TensorType>(type)
          ? b.make<tensor::ExpandShapeOp>(type.clone(shape), values, split)
          : b.make<memref::ExpandShapeOp>(shape, values, split);

  Value largest = b.fill(b.temporary(sizes), leastGroupMagnitude);
  largest = b.generic(b.whole(blocks), b.whole(largest), [&](ValueRange x) {
    return b.make<arith::MaximumFOp>(b.make<math::AbsFOp>(x[0]), x[1]);
  });
  Value scales = b.generic({}, b.whole(largest), [&](ValueRange x) {
    return b.make<arith::DivFOp>(x[0], b.real(largestE4M3));
  });
  return byBlocks(b, scales, 1);
}

FailureOr<SmallVector<Value>> ScaledGemmOp::lowerToLinalg(LinalgBuilder &b) {
  Value lhs = widened(b, getA(), getAScales(), 1), out = getOut();
  SmallVector<Access> inputs{
      b.whole(multiply(b, out, lhs, widened(b, getB(), getBScales(), 2)))};
  if (getUp())
    inputs.push_back(
        b.whole(multiply(b, out, lhs, widened(b, getUp(), getUpScales(), 2))));
  for (Value extra : getExtras())
    inputs.push_back(b.broadcast(extra));
  if (!getOutScales())
    return SmallVector<Value>{
        b.generic(inputs, b.whole(out), [&](ValueRange x) {
          return b.roundFor(out, b.apply(getEpilogue(), x));
        })};

  Value y =
      b.generic(inputs, b.whole(b.temporary(b.sizes(out))), [&](ValueRange x) {
        return b.toF32(b.make<arith::TruncFOp>(b.getBF16Type(),
                                               b.apply(getEpilogue(), x)));
      });
  Access scales = blockScalesOf(b, y);
  return SmallVector<Value>{
      b.generic({b.whole(y), scales}, b.whole(out),
                [&](ValueRange x) {
                  return b.roundFor(out, b.make<arith::DivFOp>(x[0], x[1]));
                }),
      b.convert(b.whole(scales.array), b.whole(getOutScales()))};
}
