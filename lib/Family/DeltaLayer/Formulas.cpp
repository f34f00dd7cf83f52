// Recognises SiLU and the gated norm in scalar regions, however their products
// are grouped.

#include "DeltaLayer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;

static std::optional<float> constantOf(Value value) {
  FloatAttr number;
  if (matchPattern(value, m_Constant(&number)))
    return float(number.getValueAsDouble());
  return std::nullopt;
}

namespace {
/// A value as a number times some factors, over others.
class Fraction {
public:
  explicit Fraction(ArrayRef<Value> factors) {
    for (Value factor : factors)
      add(factor, /*divides=*/false, /*depth=*/0);
  }

  /// These cancel a factor, if there is such a one.
  bool takeAbove(function_ref<bool(Value)> matches) {
    return take(above, matches);
  }
  bool takeAbove(Value x) {
    return takeAbove([&](Value factor) { return factor == x; });
  }
  bool takeBelow(function_ref<bool(Value)> matches) {
    return take(below, matches);
  }
  /// Whether only `number` is left, to within f32's rounding.
  bool is(double number) const {
    return above.empty() && below.empty() &&
           std::abs(scale - number) <= 0x1p-23 * std::abs(number);
  }

private:
  void add(Value value, bool divides, int depth) {
    // Repeated squaring would otherwise give exponentially many factors.
    Operation *op = depth < 8 ? value.getDefiningOp() : nullptr;
    if (std::optional<float> number = constantOf(value)) {
      scale = divides ? scale / *number : scale * *number;
    } else if (isa_and_nonnull<arith::NegFOp>(op)) {
      scale = -scale;
      add(op->getOperand(0), divides, depth + 1);
    } else if (isa_and_nonnull<arith::MulFOp, arith::DivFOp>(op)) {
      add(op->getOperand(0), divides, depth + 1);
      add(op->getOperand(1), divides != isa<arith::DivFOp>(op), depth + 1);
    } else {
      (divides ? below : above).push_back(value);
    }
  }
  static bool take(SmallVector<Value> &factors,
                   function_ref<bool(Value)> matches) {
    auto *found = llvm::find_if(factors, matches);
    if (found == factors.end())
      return false;
    factors.erase(found);
    return true;
  }

  SmallVector<Value> above, below;
  double scale = 1;
};
} // namespace

/// For a sum with a constant: the other term, and that constant.
static std::optional<std::pair<Fraction, float>> splitSum(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::AddFOp, math::FmaOp>(op))
    return std::nullopt;
  SmallVector<Value> terms = op->getOperands();
  if (isa<arith::AddFOp>(op) && constantOf(terms[0]))
    std::swap(terms[0], terms[1]);
  if (std::optional<float> number = constantOf(terms.pop_back_val()))
    return std::pair(Fraction(terms), *number);
  return std::nullopt;
}

/// Cancels `x / (1 + exp(-x))`.
static bool takeSilu(Fraction &product, Value x) {
  auto isExponential = [&](Value factor) {
    auto power = factor.getDefiningOp<math::ExpOp>();
    if (!power)
      return false;
    Fraction exponent({power.getOperand()});
    return exponent.takeAbove(x) && exponent.is(-1);
  };
  return product.takeAbove(x) && product.takeBelow([&](Value factor) {
    auto sum = splitSum(factor);
    return sum && sum->second == 1 && sum->first.takeAbove(isExponential) &&
           sum->first.is(1);
  });
}

static Fraction resultOf(Region &region) {
  return Fraction({region.front().getTerminator()->getOperand(0)});
}

bool kernel::isSilu(Region &region) {
  if (region.empty())
    return false;
  Fraction result = resultOf(region);
  return takeSilu(result, region.getArgument(0)) && result.is(1);
}

std::optional<float> kernel::epsOfGatedNorm(RowsOp norm, Value x, Value weight,
                                            Value gate) {
  auto isSumOfSquares = [&](Value factor) {
    auto sum = factor.getDefiningOp<ReduceOp>();
    if (!sum || sum.getKind() != Reduction::Add)
      return false;
    Fraction square({sum.getValue()});
    return square.takeAbove(x) && square.takeAbove(x) && square.is(1);
  };
  float eps = 0;
  auto isMeanPlusEps = [&](Value value) {
    auto sum = splitSum(value);
    if (!sum)
      return false;
    eps = sum->second;
    return sum->first.takeAbove(isSumOfSquares) &&
           sum->first.is(1 / double(norm.getWidth()));
  };
  Fraction result = resultOf(norm.getBody());
  bool isNormalised = result.takeAbove([&](Value factor) {
    auto root = factor.getDefiningOp<math::RsqrtOp>();
    return root && isMeanPlusEps(root.getOperand());
  }) || result.takeBelow([&](Value factor) {
    auto root = factor.getDefiningOp<math::SqrtOp>();
    return root && isMeanPlusEps(root.getOperand());
  });
  if (isNormalised && result.takeAbove(x) && result.takeAbove(weight) &&
      takeSilu(result, gate) && result.is(1) && std::isfinite(eps) && eps >= 0)
    return eps;
  return std::nullopt;
}
