// A sum is taken in f32 and from zero. An elementwise op then adds its start,
// and rounds it.

#include "FromLinalg.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

Value kernel::addendOf(LinalgOp op) {
  if (op->getNumResults() != 1 || !op.getNumReductionLoops())
    return nullptr;
  Value total = op.getRegionOutputArgs()[0];
  auto sum = op.getBlock()->back().getOperand(0).getDefiningOp<arith::AddFOp>();
  if (!sum || !total.hasOneUse() || *total.user_begin() != sum ||
      !sum->hasOneUse())
    return nullptr;
  return sum.getLhs() == total ? sum.getRhs() : sum.getLhs();
}

bool kernel::startsAtZero(LinalgOp op) {
  Value start = op.getDpsInits()[0];
  if (auto fill = start.getDefiningOp<linalg::FillOp>())
    start = fill.value();
  return matchPattern(start, m_AnyZeroFloat());
}

static LogicalResult splitFusedAdd(math::FmaOp op, PatternRewriter &rewriter) {
  auto sum = dyn_cast<LinalgOp>(op->getParentOp());
  if (!sum || !sum.getNumReductionLoops() ||
      !llvm::is_contained(sum.getRegionOutputArgs(), op.getC()))
    return failure();
  rewriter.replaceOpWithNewOp<arith::AddFOp>(
      op, op.getC(),
      arith::MulFOp::create(rewriter, op.getLoc(), op.getA(), op.getB()));
  return success();
}

namespace {
struct SumInF32 : OpInterfaceRewritePattern<LinalgOp> {
  SumInF32(MLIRContext *context, bool splitStarts)
      : OpInterfaceRewritePattern(context), splitStarts(splitStarts) {}

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &b) const override {
    Value addend = addendOf(op);
    if (!addend || !isFloat(addend.getType()))
      return failure();
    Type type = addend.getType(), f32 = b.getF32Type();
    bool fromZero = startsAtZero(op);
    if (type.isF32() && (fromZero || !splitStarts || !isContraction(op)))
      return failure();

    Location loc = op.getLoc();
    auto widen = [&](Value value) -> Value {
      return value.getType().isF32()
                 ? value
                 : arith::ExtFOp::create(b, loc, f32, value);
    };
    Value start = op.getDpsInits()[0];
    Value zeros =
        linalg::FillOp::create(
            b, loc,
            Value(arith::ConstantOp::create(b, loc, b.getZeroAttr(f32))),
            emptyLike(b, loc, start, f32))
            .getResult(0);
    auto body = [&](OpBuilder &, Location, ValueRange elements) {
      IRMapping values;
      values.map(op.getRegionInputArgs(), elements.drop_back());
      for (Operation &each : op.getBlock()->without_terminator())
        if (!llvm::is_contained(op.getRegionOutputArgs()[0].getUsers(), &each))
          b.clone(each, values);
      Value term = values.lookupOrDefault(addend);
      // Tensor cores do not round a product either.
      auto product = term.getDefiningOp<arith::MulFOp>();
      term = product ? arith::MulFOp::create(b, loc, widen(product.getLhs()),
                                             widen(product.getRhs()))
                     : widen(term);
      linalg::YieldOp::create(
          b, loc, Value(arith::AddFOp::create(b, loc, elements.back(), term)));
    };
    SmallVector<Value> parts{
        linalg::GenericOp::create(b, loc, zeros.getType(), op.getDpsInputs(),
                                  zeros, op.getIndexingMapsArray(),
                                  op.getIteratorTypesArray(), body)
            .getResult(0)};
    if (!fromZero)
      parts.push_back(start);
    b.replaceOp(op, mapElements(b, loc, parts, type, [&](ValueRange x) {
                  Value total = x[0];
                  if (!fromZero)
                    total = arith::AddFOp::create(b, loc, total, widen(x[1]));
                  return type.isF32()
                             ? total
                             : arith::TruncFOp::create(b, loc, type, total);
                }));
    return success();
  }

  bool splitStarts;
};
} // namespace

void kernel::populateSumPatterns(RewritePatternSet &patterns,
                                 bool splitStarts) {
  patterns.add(splitFusedAdd);
  patterns.add<SumInF32>(patterns.getContext(), splitStarts);
}
