// Front ends compute extents with guards for -1, and divide products to undo a
// reshape. Simplifying that shows which extents are equal, so that reshapes
// cancel and a result's shape follows from the arguments'.

#include "FromLinalg.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
/// A positive constant times some tensors' extents.
class Product {
public:
  static std::optional<Product> of(Value value) {
    Product product;
    return product.multiply(value) ? std::optional(product) : std::nullopt;
  }

  /// False, and in no useful state, unless `divisor`'s factors are among ours.
  bool divide(const Product &divisor) {
    for (tensor::DimOp factor : divisor.extents) {
      auto *found = llvm::find_if(extents, [&](tensor::DimOp own) {
        return own.getSource() == factor.getSource() &&
               own.getConstantIndex() == factor.getConstantIndex();
      });
      if (found == extents.end())
        return false;
      extents.erase(found);
    }
    bool isExact = constant % divisor.constant == 0;
    constant /= divisor.constant;
    return isExact;
  }

  Value build(OpBuilder &b, Location loc, Type type) const {
    Value result = arith::ConstantIndexOp::create(b, loc, constant);
    for (tensor::DimOp extent : extents)
      result = b.createOrFold<arith::MulIOp>(loc, extent.getResult(), result);
    return type.isIndex()
               ? result
               : b.createOrFold<arith::IndexCastOp>(loc, type, result);
  }

private:
  bool multiply(int64_t factor) {
    return factor > 0 && !llvm::MulOverflow(constant, factor, constant);
  }
  bool multiply(AffineExpr expr, affine::AffineApplyOp op) {
    if (auto number = dyn_cast<AffineConstantExpr>(expr))
      return multiply(number.getValue());
    if (auto dimension = dyn_cast<AffineDimExpr>(expr))
      return multiply(op.getDimOperands()[dimension.getPosition()]);
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return multiply(op.getSymbolOperands()[symbol.getPosition()]);
    auto both = cast<AffineBinaryOpExpr>(expr);
    return expr.getKind() == AffineExprKind::Mul &&
           multiply(both.getLHS(), op) && multiply(both.getRHS(), op);
  }
  bool multiply(Value value) {
    if (!budget-- ||
        !(value.getType().isIndex() || value.getType().isInteger(64)))
      return false;
    if (std::optional<int64_t> number = getConstantIntValue(value))
      return multiply(*number);
    if (auto cast = value.getDefiningOp<arith::IndexCastOp>())
      return multiply(cast.getIn());
    if (auto both = value.getDefiningOp<arith::MulIOp>())
      return multiply(both.getLhs()) && multiply(both.getRhs());
    if (auto apply = value.getDefiningOp<affine::AffineApplyOp>())
      return multiply(apply.getAffineMap().getResult(0), apply);
    auto extent = value.getDefiningOp<tensor::DimOp>();
    if (!extent || !extent.getConstantIndex())
      return false;
    extents.push_back(extent);
    return true;
  }

  int64_t constant = 1;
  SmallVector<tensor::DimOp> extents;
  /// Repeated squaring would otherwise take exponential time.
  int budget = 64;
};
} // namespace

template <typename OpT>
static LogicalResult cancelFactors(OpT op, PatternRewriter &rewriter) {
  std::optional<Product> dividend = Product::of(op.getLhs()),
                         divisor = Product::of(op.getRhs());
  if (!dividend || !divisor || !dividend->divide(*divisor))
    return failure();
  rewriter.replaceOp(op, dividend->build(rewriter, op.getLoc(), op.getType()));
  return success();
}

static LogicalResult decideComparison(arith::CmpIOp op,
                                      PatternRewriter &rewriter) {
  using arith::CmpIPredicate;
  std::optional<Product> x = Product::of(op.getLhs()),
                         y = Product::of(op.getRhs());
  CmpIPredicate predicate = op.getPredicate();
  bool asksSign =
      x && matchPattern(op.getRhs(), m_Zero()) &&
      (predicate == CmpIPredicate::slt || predicate == CmpIPredicate::sge);
  bool areEqual = x && y && Product(*x).divide(*y) && y->divide(*x);
  if (!asksSign && !areEqual)
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantIntOp>(
      op, arith::applyCmpPredicate(predicate, APInt(64, 0), APInt(64, 0)), 1);
  return success();
}

void kernel::populateExtentPatterns(RewritePatternSet &patterns) {
  patterns.add(cancelFactors<arith::DivSIOp>);
  patterns.add(cancelFactors<arith::DivUIOp>);
  patterns.add(cancelFactors<arith::FloorDivSIOp>);
  patterns.add(decideComparison);
  arith::IndexCastOp::getCanonicalizationPatterns(patterns,
                                                  patterns.getContext());
}
