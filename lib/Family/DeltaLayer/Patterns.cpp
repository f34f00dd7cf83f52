// Fuses a convolution, a delta rule and a gated norm on tensors into the layer
// that stands for them.

#include "DeltaLayer.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
/// Neighbouring columns of all the rows of `source`.
struct Columns {
  Value source;
  int64_t first = 0;
};
} // namespace

/// Whether it cuts only dimension 1, at a static place.
static bool takesColumns(tensor::ExtractSliceOp slice) {
  Shape from = slice.getSourceType().getShape(),
        to = slice.getType().getShape();
  if (to.size() != from.size() || to.size() < 2 || !slice.hasUnitStride() ||
      ShapedType::isDynamicShape(to.drop_front()) ||
      to.drop_front(2) != from.drop_front(2))
    return false;
  for (auto [d, offset] : llvm::enumerate(slice.getStaticOffsets()))
    if (d == 1 ? offset < 0 : offset != 0)
      return false;
  return ValueBoundsConstraintSet::compare({slice.getResult(), 0},
                                           ValueBoundsConstraintSet::EQ,
                                           {slice.getSource(), 0});
}

/// Looks through slices and reshapes, which it adds to `views`.
static Columns traceColumns(Value view, SetVector<Operation *> &views) {
  Columns columns{view};
  while (Operation *op = columns.source.getDefiningOp()) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
    auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
    if (slice && takesColumns(slice))
      columns.first +=
          slice.getStaticOffsets()[1] *
          ShapedType::getNumElements(slice.getType().getShape().drop_front(2));
    else if (!expand || expand.getSrcType().getRank() < 2 ||
             expand.getReassociationIndices()[0].size() != 1)
      break;
    views.insert(op);
    columns.source = op->getOperand(0);
  }
  return columns;
}

/// The convolution whose result is q, k and v side by side, and nothing else's.
static CausalConvOp findConvolution(DeltaRuleOp rule) {
  SetVector<Operation *> views;
  Value mixed;
  int64_t channels = 0;
  for (TypedValue<ShapedType> part : {rule.getQ(), rule.getK(), rule.getV()}) {
    Columns columns = traceColumns(part, views);
    if ((mixed && columns.source != mixed) || columns.first != channels ||
        !part.hasOneUse())
      return {};
    mixed = columns.source;
    channels += part.getType().getDimSize(1) * part.getType().getDimSize(2);
  }
  auto convolution = mixed.getDefiningOp<CausalConvOp>();
  if (!convolution || mixed != convolution->getResult(0) ||
      convolution.getChannels() != channels)
    return {};
  auto isView = [&](Operation *user) { return views.contains(user); };
  for (Operation *view : views)
    if (!llvm::is_contained(rule->getOperands().take_front(3),
                            view->getResult(0)) &&
        !llvm::all_of(view->getUsers(), isView))
      return {};
  return llvm::all_of(mixed.getUsers(), isView) ? convolution : CausalConvOp();
}

static bool isAsInLayer(DeltaRuleOp rule) {
  return rule.getGate() == Gate::Raw && !rule.hasColumnGates() &&
         rule.getL2norm() && rule.getBetaSigmoid() &&
         rule.getInitialState() == rule.getFinalState() &&
         rule.getQ().getType().getDimSize(1) ==
             rule.getK().getType().getDimSize(1) &&
         !rule.getLowerBoundAttr() && !rule.getScale() &&
         !rule.getAcceptedTokens() && !rule.getFinalIndices() &&
         !rule.getCheckpointPool() && !rule.getBatchInvariant() &&
         !rule.getNoSplit() && !rule.getTileAttr();
}

static bool haveSameSequences(CausalConvOp convolution, DeltaRuleOp rule) {
  return convolution.getCuSeqlens() == rule.getCuSeqlens() &&
         convolution.getStateIndices() == rule.getStateIndices() &&
         convolution.getPadIndexAttr() == rule.getPadIndexAttr() &&
         (!convolution.getConvState() || !rule.getInitialState() ||
          convolution.getHasInitialState() == rule.getHasInitialState());
}

/// Whether the step's new state can wait until `last`.
static bool canMoveTo(Operation *step, Operation *last) {
  auto isLater = [&](Operation *user) {
    Operation *inBlock = last->getBlock()->findAncestorOpInBlock(*user);
    return !inBlock || last->isBeforeInBlock(inBlock);
  };
  return step->getBlock() == last->getBlock() &&
         llvm::all_of(step->getResults().drop_front().getUsers(), isLater);
}

/// The norm's inputs at these positions are the rule's output, the weight and
/// the gate.
static LogicalResult fuseAs(RowsOp norm, std::array<unsigned, 3> positions,
                            PatternRewriter &rewriter) {
  auto [o, weight, z] = positions;
  OperandRange inputs = norm.getInputs();
  auto rule = inputs[o].getDefiningOp<DeltaRuleOp>();
  if (!rule || inputs[o] != rule->getResult(0) || !isAsInLayer(rule))
    return failure();
  auto type = cast<ShapedType>(inputs[o].getType());
  auto fits = [&](Value input, Shape shape) {
    auto given = cast<ShapedType>(input.getType());
    return input != inputs[o] && given.getShape() == shape &&
           llvm::is_contained(floatTypes(norm.getContext()),
                              given.getElementType());
  };
  Region &body = norm.getBody();
  std::optional<float> eps = epsOfGatedNorm(
      norm, body.getArgument(o), body.getArgument(weight), body.getArgument(z));
  if (!eps || norm.getOuts()[0].getType() != type ||
      !fits(inputs[weight], {1, 1, rule.getValueSize()}) ||
      !fits(inputs[z], type.getShape()) ||
      type.getDimSize(1) != rule.getHeads() ||
      type.getDimSize(2) != rule.getValueSize() || rule.getHeads() > 1 << 16 ||
      llvm::any_of(inputs[o].getUsers(),
                   [&](Operation *user) { return user != norm; }))
    return failure();
  CausalConvOp convolution = findConvolution(rule);
  if (!convolution || convolution.getBias() ||
      !isSilu(convolution.getActivation()) ||
      !haveSameSequences(convolution, rule) || !canMoveTo(convolution, norm) ||
      !canMoveTo(rule, norm))
    return failure();

  Value out = norm.getOuts()[0], flags = convolution.getHasInitialState();
  if (!convolution.getConvState())
    flags = rule.getHasInitialState();
  Value row = tensor::CollapseShapeOp::create(
      rewriter, norm.getLoc(), inputs[weight],
      ArrayRef<ReassociationIndices>{{0, 1, 2}});
  auto layer = DeltaLayerOp::create(
      rewriter,
      rewriter.getFusedLoc(
          {convolution.getLoc(), rule.getLoc(), norm.getLoc()}),
      convolution.getX(), inputs[z], rule.getG(), rule.getBeta(),
      convolution.getWeight(), rule.getALog(), rule.getDtBias(), row,
      rule.getCuSeqlens(), rule.getStateIndices(), flags,
      out == inputs[o] ? rule.getOutput() : out, convolution.getConvState(),
      rule.getFinalState(), rewriter.getI64IntegerAttr(rule.getKeySize()),
      rewriter.getF32FloatAttr(*eps), rule.getPadIndexAttr());
  if (convolution.getConvState())
    rewriter.replaceAllUsesWith(convolution->getResult(1), layer->getResult(1));
  if (rule.getFinalState())
    rewriter.replaceAllUsesWith(rule->getResult(1), layer->getResults().back());
  rewriter.replaceOp(norm, layer->getResult(0));
  return success();
}

static LogicalResult fuseLayer(RowsOp norm, PatternRewriter &rewriter) {
  if (norm->getNumResults() != 1 || norm.getInputs().size() != 3 ||
      norm.getTileAttr())
    return failure();
  std::array<unsigned, 3> positions{0, 1, 2};
  do {
    if (succeeded(fuseAs(norm, positions, rewriter)))
      return success();
  } while (std::ranges::next_permutation(positions).found);
  return failure();
}

void DeltaLayerOp::populateFusionPatterns(RewritePatternSet &patterns) {
  patterns.add(fuseLayer);
}
