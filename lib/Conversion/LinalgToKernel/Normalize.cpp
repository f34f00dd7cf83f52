// Brings linalg to a form in which an op's indexing maps say all about how it
// reads its operands. Arithmetic is fused later, among kernel ops.

#include "FromLinalg.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::kernel;
using linalg::GenericOp;
using linalg::LinalgOp;

/// Whether `op` only moves or widens elements, which its users can do for free.
static bool isView(Operation *op) {
  auto generic = dyn_cast_if_present<GenericOp>(op);
  return generic && generic.isAllParallelLoops() &&
         generic.isSingleInputOutput() && !generic.hasIndexSemantics() &&
         beforeWidening(generic.getBody()->back().getOperand(0)) ==
             generic.getBody()->getArgument(0);
}

static bool shouldFuse(OpOperand *use) {
  auto producer = use->get().getDefiningOp<GenericOp>();
  auto consumer = dyn_cast<GenericOp>(use->getOwner());
  if (isView(producer))
    return true;
  if (!producer || !consumer)
    return false;
  // No tuned kernel stores a mask or an index, so its user computes it.
  size_t steps = producer.getBody()->getOperations().size() - 1;
  if (getElementTypeOrSelf(use->get()).isInteger())
    return consumer.isAllParallelLoops() &&
           (producer->hasOneUse() || steps <= 2);
  if (!producer->hasOneUse() || !isOnFloats(producer) ||
      producer.hasIndexSemantics())
    return false;
  auto isBroadcast = [&](OpOperand *input) {
    return !producer.getMatchingIndexingMap(input).isPermutation();
  };
  // A contraction that is written as an outer product and a sum.
  if (addendOf(consumer) && consumer.getNumDpsInputs() == 1)
    return producer.getNumDpsInputs() == 2 &&
           producer.getBody()
               ->back()
               .getOperand(0)
               .getDefiningOp<arith::MulFOp>() &&
           llvm::any_of(producer.getDpsInputOperands(),
                        [&](OpOperand *input) {
                          return shapeOf(input->get()).size() > 1 &&
                                 isBroadcast(input);
                        }) &&
           llvm::all_of(producer.getDpsInputOperands(), isBroadcast);
  // A little arithmetic on a vector of weights is not worth its own launch.
  return consumer.isAllParallelLoops() && producer.getNumLoops() == 1 &&
         consumer.getNumLoops() > 1 && producer.getNumDpsInputs() == 1 &&
         steps <= 3;
}

namespace {
struct Generalize : OpInterfaceRewritePattern<LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (isa<linalg::FillOp>(op) || !op.hasPureTensorSemantics() ||
        !isOnFloats(op) || !op.hasOnlyProjectedPermutations())
      return failure();
    return linalg::generalizeNamedOp(rewriter, op);
  }
};
} // namespace

/// A reshape or slice of a widened tensor becomes one of the tensor itself.
template <typename OpT>
static LogicalResult widenAfter(OpT op, PatternRewriter &rewriter) {
  auto producer = op->getOperand(0).template getDefiningOp<GenericOp>();
  if (!isView(producer) || !llvm::all_of(producer.getIndexingMapsArray(),
                                         std::mem_fn(&AffineMap::isIdentity)))
    return failure();
  Value narrow = producer.getInputs()[0];
  Type from = getElementTypeOrSelf(narrow), to = getElementTypeOrSelf(op);
  if (from == to || shapeOf(narrow) != shapeOf(op->getOperand(0)))
    return failure();
  Operation *view = rewriter.clone(*op);
  view->setOperand(0, narrow);
  view->getResult(0).setType(op.getType().clone(from));
  rewriter.replaceOp(op, mapElements(rewriter, op.getLoc(), view->getResults(),
                                     to, [&](ValueRange x) {
                                       return arith::ExtFOp::create(
                                           rewriter, op.getLoc(), to, x[0]);
                                     }));
  return success();
}

/// The index of `op`'s loops at which `load` reads dimension `d`, or null.
static AffineExpr indexOf(GenericOp op, tensor::ExtractOp load, int64_t d) {
  using Bounds = ValueBoundsConstraintSet;
  Value index = load.getIndices()[d];
  if (matchPattern(index, m_Zero()) && shapeOf(load.getTensor())[d] == 1)
    return getAffineConstantExpr(0, op.getContext());
  // `extent == 1 ? 0 : i` is how torch-mlir broadcasts a dynamic dimension.
  if (auto choice = index.getDefiningOp<arith::SelectOp>()) {
    auto test = choice.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
        !matchPattern(test.getRhs(), m_One()) ||
        !test.getLhs().getType().isIndex() ||
        !matchPattern(choice.getTrueValue(), m_Zero()) ||
        !Bounds::compare(test.getLhs(), Bounds::EQ, {load.getTensor(), d}))
      return {};
    index = choice.getFalseValue();
  }
  auto loop = index.getDefiningOp<linalg::IndexOp>();
  Value operand;
  unsigned dimension = 0;
  if (!loop ||
      failed(cast<LinalgOp>(*op).mapIterationSpaceDimToOperandDim(
          loop.getDim(), operand, dimension)) ||
      !Bounds::compare({operand, dimension}, Bounds::EQ, {load.getTensor(), d}))
    return {};
  return getAffineDimExpr(loop.getDim(), op.getContext());
}

/// A tensor that is read whole, at the loops' own indices, becomes an input.
static LogicalResult readAsInput(tensor::ExtractOp load,
                                 PatternRewriter &rewriter) {
  auto op = dyn_cast<GenericOp>(load->getParentOp());
  if (!op || !op.hasPureTensorSemantics() ||
      load.getTensor().getParentBlock() == op.getBody())
    return failure();
  SmallVector<AffineExpr> indices;
  for (int64_t d = 0; d < std::ssize(shapeOf(load.getTensor())); ++d)
    if (!indices.emplace_back(indexOf(op, load, d)))
      return failure();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  int64_t position = op.getNumDpsInputs();
  maps.insert(maps.begin() + position,
              AffineMap::get(op.getNumLoops(), 0, indices, op.getContext()));
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputsMutable().append(load.getTensor());
    op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
  });
  rewriter.replaceOp(load, op.getBody()->insertArgument(
                               position, load.getType(), load.getLoc()));
  return success();
}

void kernel::normalizeLinalg(Operation *root) {
  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  patterns.add<Generalize>(context);
  patterns.add(readAsInput);
  patterns.add(widenAfter<tensor::CollapseShapeOp>);
  patterns.add(widenAfter<tensor::ExpandShapeOp>);
  patterns.add(widenAfter<tensor::ExtractSliceOp>);
  populateExtentPatterns(patterns);
  populateSumPatterns(patterns, /*splitStarts=*/true);
  linalg::populateElementwiseOpsFusionPatterns(patterns, shouldFuse);
  // A transpose or a broadcast moves past a collapse, to meet its reader.
  linalg::populateFoldReshapeOpsByCollapsingPatterns(
      patterns, [](OpOperand *use) {
        return isa<tensor::CollapseShapeOp>(use->getOwner()) &&
               use->get().hasOneUse() && isView(use->get().getDefiningOp());
      });
  linalg::populateMoveInitOperandsToInputPattern(patterns);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  GenericOp::getCanonicalizationPatterns(patterns, context);
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
  linalg::FillOp::getCanonicalizationPatterns(patterns, context);
  (void)applyPatternsGreedily(root, std::move(patterns),
                              GreedyRewriteConfig().setUseTopDownTraversal());
}
