#include "kernel-mlir/Conversion/Passes.h"

#include "LinalgBuilder.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELTOLINALGPASS
#include "kernel-mlir/Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;

/// `op.getWidth()` columns of the input, from `first` in steps of `step`.
static Access columns(LinalgBuilder &b, ActivationOp op, int64_t first,
                      int64_t step) {
  Value input = op.getInput();
  SmallVector<OpFoldResult> sizes = b.sizes(input);
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> steps(sizes.size(), b.getIndexAttr(1));
  offsets.back() = b.getIndexAttr(first);
  sizes.back() = b.getIndexAttr(op.getWidth());
  steps.back() = b.getIndexAttr(step);
  return b.whole(
      op.hasPureTensorSemantics()
          ? b.make<tensor::ExtractSliceOp>(input, offsets, sizes, steps)
          : b.make<memref::SubViewOp>(input, offsets, sizes, steps));
}

static SmallVector<Access> bodyInputs(LinalgBuilder &b, ActivationOp op) {
  SmallVector<Access> inputs{b.whole(op.getInput())};
  if (op.getGating() == Gating::Halves)
    inputs = {columns(b, op, 0, 1), columns(b, op, op.getWidth(), 1)};
  if (op.getGating() == Gating::Interleaved)
    inputs = {columns(b, op, 0, 2), columns(b, op, 1, 2)};
  for (Value extra : op.getExtras())
    inputs.push_back(b.broadcast(extra));
  return inputs;
}

/// Inside a loop nest over rows: whether this row's expert is -1.
static Value isSkipped(LinalgBuilder &b, ActivationOp op,
                       ArrayRef<OpFoldResult> sizes) {
  Value row = b.index(0);
  for (auto [d, size] : llvm::enumerate(sizes.drop_back())) {
    row = b.make<arith::MulIOp>(
        row, getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
    row = b.make<arith::AddIOp>(row, b.make<linalg::IndexOp>(d));
  }
  Value at = b.make<arith::DivUIOp>(row, b.index(op.getExpertStep()));
  Value id = op.hasPureTensorSemantics()
                 ? b.make<tensor::ExtractOp>(op.getExpertIds(), at)
                 : b.make<memref::LoadOp>(op.getExpertIds(), at);
  return b.make<arith::CmpIOp>(arith::CmpIPredicate::eq, id,
                               b.make<arith::ConstantIntOp>(id.getType(), -1));
}

/// The scale of each group of the last dimension of `y`.
static Value groupScales(LinalgBuilder &b, ActivationOp op, Value y) {
  int64_t group = *op.getGroupSize();
  auto type = cast<ShapedType>(y.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape.back() /= group;
  shape.push_back(group);
  SmallVector<ReassociationIndices> split;
  for (int64_t d = 0; d < type.getRank(); ++d)
    split.push_back({d});
  split.back().push_back(type.getRank());
  Value groups =
      op.hasPureTensorSemantics()
          ? b.make<tensor::ExpandShapeOp>(type.clone(shape), y, split)
          : b.make<memref::ExpandShapeOp>(shape, y, split);

  Value largest =
      b.fill(b.temporary(b.sizes(op.getScales())), leastGroupMagnitude);
  largest = b.generic(b.whole(groups), b.whole(largest), [&](ValueRange x) {
    return b.make<arith::MaximumFOp>(b.make<math::AbsFOp>(x[0]), x[1]);
  });
  return b.generic({}, b.whole(largest), [&](ValueRange x) {
    return b.make<arith::DivFOp>(x[0], b.real(largestE4M3));
  });
}

static SmallVector<Value> lowerToLinalg(ActivationOp op) {
  LinalgBuilder b(op, op.hasPureTensorSemantics());
  if (op.getWidth() == 0)
    return op.getDpsInits();
  SmallVector<OpFoldResult> sizes = b.sizes(op.getOut());
  auto write = [&](ArrayRef<Access> inputs, Value output,
                   LinalgBuilder::Body body) {
    return b.generic(inputs, b.whole(output), [&](ValueRange x) {
      Value result = b.roundFor(output, body(x));
      if (!op.getExpertIds())
        return result;
      return b.make<arith::SelectOp>(isSkipped(b, op, sizes), x.back(), result);
    });
  };
  auto body = [&](ValueRange x) { return b.apply(op.getBody(), x); };
  if (!op.getScales())
    return {write(bodyInputs(b, op), op.getOut(), body)};

  Value y = b.generic(bodyInputs(b, op), b.whole(b.temporary(sizes)), body);
  Access scales = b.whole(groupScales(b, op, y));
  Access ownScale = scales;
  ownScale.indices.back() = scales.indices.back().floorDiv(*op.getGroupSize());
  return {
      write({b.whole(y), ownScale}, op.getOut(),
            [&](ValueRange x) { return b.make<arith::DivFOp>(x[0], x[1]); }),
      write(scales, op.getScales(), [](ValueRange x) { return x[0]; })};
}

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
static Value multiply(LinalgBuilder &b, GemmOp op, Value lhs, Value rhs) {
  SmallVector<AffineExpr, 4> loops = b.loops(op.isBatched() ? 4 : 3);
  AffineExpr m = loops.end()[-3], k = loops.end()[-2], n = loops.back();
  auto at = [&](Value matrix, AffineExpr row, AffineExpr column) {
    if (cast<ShapedType>(matrix.getType()).getRank() == 3)
      return Access{matrix, {loops[0], row, column}};
    return Access{matrix, {row, column}};
  };
  Value sum = b.fill(b.temporary(b.sizes(op.getOut())), 0);
  return b.generic(
      {at(lhs, m, k), at(rhs, k, n)}, at(sum, m, n), [&](ValueRange x) {
        return b.make<arith::AddFOp>(x[2], b.make<arith::MulFOp>(x[0], x[1]));
      });
}

static SmallVector<Value> lowerToLinalg(GemmOp op) {
  LinalgBuilder b(op, op.hasPureTensorSemantics());
  Value lhs = pack(b, op.getA(), op.getTransposeA(), op.getARegion());
  SmallVector<Access> inputs;
  for (Value rhs : {op.getB(), op.getUp()})
    if (rhs)
      inputs.push_back(b.whole(multiply(
          b, op, lhs, pack(b, rhs, op.getTransposeB(), op.getBRegion()))));
  for (Value extra : op.getExtras())
    inputs.push_back(b.broadcast(extra));
  return {b.generic(inputs, b.whole(op.getOut()), [&](ValueRange x) {
    return b.roundFor(op.getOut(), b.apply(op.getEpilogue(), x));
  })};
}

namespace {
struct KernelToLinalg : kernel::impl::KernelToLinalgPassBase<KernelToLinalg> {
  void runOnOperation() override {
    getOperation()->walk([](KernelOpInterface op) {
      SmallVector<Value> outputs =
          TypeSwitch<Operation *, SmallVector<Value>>(op)
              .Case<ActivationOp, DeltaRuleOp, GemmOp>(
                  [](auto family) { return lowerToLinalg(family); });
      if (op->getNumResults())
        op->replaceAllUsesWith(outputs);
      op->erase();
    });
  }
};
} // namespace
