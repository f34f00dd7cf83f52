// Elementwise work of a dynamic width cannot be a `kernel.activation`, but can
// still be a GEMM's epilogue.

#include "FromLinalg.h"

#include "../../Family/Activation/Patterns.h"

using namespace mlir;
using namespace mlir::kernel;

static LogicalResult joinProduct(RowsOp op, PatternRewriter &rewriter) {
  if (op.getNumResults() != 1 || op.hasReductions() || op.getTile() ||
      !llvm::all_of(op.getOperands(), [](Value operand) {
        return isFloat(getElementTypeOrSelf(operand));
      }))
    return failure();
  Value out = op.getOuts()[0];
  for (Value made : op.getInputs()) {
    auto gemm = made.getDefiningOp<GemmOp>();
    if (!gemm || gemm->getBlock() != op->getBlock() || made == out ||
        areTooLongToFuse(gemm, op) || !llvm::all_equal(made.getUsers()) ||
        shapeOf(made) != shapeOf(out) ||
        gemm.getExtras().size() + op.getInputs().size() > extrasLimit + 1)
      continue;
    FusedBody body(rewriter.getFusedLoc({gemm.getLoc(), op.getLoc()}),
                   gemm.getUp() ? 2 : 1);
    Value value = body.round(
        body.apply(gemm.getEpilogue(), body.leading, gemm.getExtras()), made);
    auto arguments = llvm::map_to_vector(op.getInputs(), [&](Value input) {
      return input == made ? value : body.element(input);
    });
    Value result = body.apply(op.getBody(), arguments, {});
    rewriter.replaceOp(op, body.finish(rewriter, gemm, result, out));
    return success();
  }
  return failure();
}

void kernel::populateEpiloguePatterns(RewritePatternSet &patterns) {
  patterns.add(joinProduct);
}
