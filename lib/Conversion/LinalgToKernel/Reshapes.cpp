// A reshape between two ops keeps them from fusing. So elementwise work takes
// the shape of what produces its input, and the reshape moves to its result.

#include "FromLinalg.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"

using namespace mlir;
using namespace mlir::kernel;

/// How much is gained by fusing with the op that makes `value`. Work moves only
/// to a shape where it gains more, so it cannot move back.
static int gainFrom(Value value) {
  if (!isa_and_present<ActivationOp, GemmOp, RowsOp>(value.getDefiningOp()))
    return 0;
  if (llvm::all_equal(value.getUsers()))
    return 2;
  // A value for each row joins the reduction that gives it, however it is used.
  return shapeOf(value).back() == 1;
}

namespace {
/// The two shapes of a reshape's operand and result.
class Regrouping {
public:
  template <typename OpT>
  explicit Regrouping(OpT op)
      : source(op.getSrc()), result(op.getResult()),
        groups(op.getReassociationIndices()),
        collapses(std::is_same_v<OpT, tensor::ExpandShapeOp>) {}

  bool keepsRows() const { return !groups.empty() && onlyPads(groups.back()); }

  /// Whether `array`, which broadcasts to the result, has a like shape that
  /// broadcasts to the source.
  bool applies(Value array) const {
    for (auto [d, group] : llvm::enumerate(groups)) {
      auto part = [&](Value of) {
        return collapses ? shapeOf(of).slice(group[0], group.size())
                         : shapeOf(of).slice(d, 1);
      };
      if (!onlyPads(group) && part(array) != part(result) &&
          llvm::count(part(array), 1) < std::ssize(part(array)))
        return false;
    }
    return !groups.empty();
  }

  Value toSource(OpBuilder &b, Location loc, Value array) const {
    if (array == result)
      return source;
    if (collapses)
      return b.createOrFold<tensor::CollapseShapeOp>(loc, array, groups);
    SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, loc, source);
    for (auto [d, group] : llvm::enumerate(groups))
      for (int64_t each : group)
        if ((onlyPads(group) && each == group.back()) || shapeOf(array)[d] == 1)
          sizes[each] = tensor::getMixedSize(b, loc, array, int64_t(d));
    auto type = cast<ShapedType>(array.getType())
                    .clone(decomposeMixedValues(sizes).first);
    return b.createOrFold<tensor::ExpandShapeOp>(loc, type, array, groups,
                                                 sizes);
  }

  /// The other way, to the shape of `model`.
  Value back(OpBuilder &b, Location loc, Value array, Value model) const {
    if (collapses)
      return tensor::ExpandShapeOp::create(
          b, loc, model.getType(), array, groups,
          tensor::getMixedSizes(b, loc, model));
    return tensor::CollapseShapeOp::create(b, loc, model.getType(), array,
                                           groups);
  }

  Value source, result;

private:
  /// Whether `group` is one dimension with static 1s before it.
  bool onlyPads(const ReassociationIndices &group) const {
    return llvm::all_of(ArrayRef(group).drop_back(), [&](int64_t d) {
      return shapeOf(collapses ? result : source)[d] == 1;
    });
  }

  SmallVector<ReassociationIndices> groups;
  /// Whether going to the source's shape joins dimensions.
  bool collapses;
};
} // namespace

static std::optional<Regrouping> regroupingOf(Value value) {
  if (auto expand = value.getDefiningOp<tensor::ExpandShapeOp>())
    return Regrouping(expand);
  if (auto collapse = value.getDefiningOp<tensor::CollapseShapeOp>())
    return Regrouping(collapse);
  return std::nullopt;
}

static LogicalResult followProducer(DestinationStyleOpInterface op,
                                    bool needsRows, PatternRewriter &rewriter) {
  if (op->getNumResults() != 1)
    return failure();
  Value out = op.getDpsInits()[0];
  auto inputs = llvm::filter_to_vector(op.getDpsInputs(), [&](Value input) {
    return shapeOf(input).drop_back(needsRows) ==
           shapeOf(out).drop_back(needsRows);
  });
  int gain = 0;
  for (Value input : inputs)
    gain = std::max(gain, gainFrom(input));
  for (Value input : inputs) {
    std::optional<Regrouping> shapes = regroupingOf(input);
    if (!shapes || (needsRows && !shapes->keepsRows()))
      continue;
    bool isShared = !llvm::all_equal(input.getUsers());
    int64_t width = shapeOf(shapes->source).empty()
                        ? ShapedType::kDynamic
                        : shapeOf(shapes->source).back();
    if (std::min(gainFrom(shapes->source), isShared ? width == 1 : 2) <= gain ||
        (isa<ActivationOp>(op) && ShapedType::isDynamic(width)) ||
        !llvm::all_of(op->getOperands(),
                      [&](Value each) { return shapes->applies(each); }))
      continue;
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value each) {
      return shapes->toSource(rewriter, op.getLoc(), each);
    });
    Operation *moved = rewriter.clone(*op);
    moved->setOperands(operands);
    moved->getResult(0).setType(operands.back().getType());
    rewriter.replaceOp(
        op, shapes->back(rewriter, op.getLoc(), moved->getResult(0), out));
    return success();
  }
  return failure();
}

static LogicalResult moveActivation(ActivationOp op,
                                    PatternRewriter &rewriter) {
  return op.getExpertIds() ? failure()
                           : followProducer(op, op.isGated(), rewriter);
}

static LogicalResult moveRows(RowsOp op, PatternRewriter &rewriter) {
  return op.getTile() ? failure()
                      : followProducer(op, op.hasReductions(), rewriter);
}

void kernel::populateReshapePatterns(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  patterns.add(moveActivation);
  patterns.add(moveRows);
  tensor::populateFoldTensorEmptyPatterns(patterns);
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
}
