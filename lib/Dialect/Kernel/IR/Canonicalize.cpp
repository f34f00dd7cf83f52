#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::kernel;

static bool isIdentity(Region &region) {
  return !region.empty() && region.getNumArguments() == 1 &&
         region.front().back().getOperand(0) == region.getArgument(0);
}

template <typename OpT>
static LogicalResult dropUnusedExtra(OpT op, PatternRewriter &rewriter) {
  Region &region = op->getRegions().back();
  for (size_t i = 0, count = op.getExtras().size(); i < count; ++i) {
    unsigned argument = region.getNumArguments() - count + i;
    if (!region.getArgument(argument).use_empty())
      continue;
    rewriter.modifyOpInPlace(op, [&] {
      region.eraseArgument(argument);
      op.getExtrasMutable().erase(i);
    });
    return success();
  }
  return failure();
}

static LogicalResult dropIdentityRegion(GemmOp op, PatternRewriter &rewriter) {
  for (Region &region : op->getRegions())
    if (isIdentity(region)) {
      rewriter.modifyOpInPlace(op,
                               [&] { rewriter.eraseBlock(&region.front()); });
      return success();
    }
  return failure();
}

/// The tensor dialect has a pattern for this, but it crashes on an op with an
/// empty region, so this one must win.
static LogicalResult absorbCasts(GemmOp op, PatternRewriter &rewriter) {
  if (!tensor::hasFoldableTensorCastOperand(op))
    return failure();
  auto copy = cast<GemmOp>(rewriter.clone(*op));
  SmallVector<Type> types(op->getResultTypes());
  copy->setOperands(tensor::getUpdatedOperandsAfterCastOpFolding(op, types));
  copy.getResult(0).setType(copy.getOut().getType());
  rewriter.replaceOpWithNewOp<tensor::CastOp>(op, op.getType(0),
                                              copy.getResult(0));
  return success();
}

static LogicalResult forwardInput(ActivationOp op, PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics() || op.getExpertIds() ||
      !isIdentity(op.getBody()) ||
      op.getInput().getType() != op.getOut().getType())
    return failure();
  rewriter.replaceOp(op, op.getInput());
  return success();
}

void ActivationOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                               MLIRContext *) {
  patterns.add(dropUnusedExtra<ActivationOp>);
  patterns.add(forwardInput);
}

void GemmOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                         MLIRContext *) {
  patterns.add(dropUnusedExtra<GemmOp>);
  patterns.add(dropIdentityRegion);
  patterns.add(absorbCasts, /*benefit=*/2);
}
