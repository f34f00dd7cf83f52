#include "FromLinalg.h"

#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_LINALGTOKERNELPASS
#include "kernel-mlir/Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

/// An op that only moves elements stays linalg, since on memrefs it can be a
/// copy between any two views.
static bool computes(LinalgOp op) {
  return !op.getBlock()->without_terminator().empty();
}

static void raiseEach(Operation *function,
                      LogicalResult (*raise)(LinalgOp, RewriterBase &)) {
  IRRewriter rewriter(function);
  function->walk([&](LinalgOp op) {
    if (op.hasPureTensorSemantics() && computes(op))
      (void)raise(op, rewriter);
  });
}

static LogicalResult fuse(Operation *function) {
  // Products of one input are fused only if they read the very same value.
  IRRewriter rewriter(function);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  RewritePatternSet patterns(function->getContext());
  populateFusionPatterns(patterns);
  populateReshapePatterns(patterns);
  populateExtentPatterns(patterns);
  populateMathAlgebraicSimplificationPatterns(patterns);
  return applyPatternsGreedily(function, std::move(patterns),
                               GreedyRewriteConfig().setUseTopDownTraversal());
}

static LogicalResult convert(Operation *function) {
  auto stop = [](LinalgOp) { return WalkResult::interrupt(); };
  if (failed(legalizeTensors(function)))
    return failure();
  if (!function->walk(stop).wasInterrupted())
    return fuse(function);
  narrowDoubles(function);
  if (failed(normalizeLinalg(function)))
    return failure();
  // A contraction may leave a transpose or a widening beside its GEMM.
  raiseEach(function, raiseContraction);
  if (failed(normalizeLinalg(function)))
    return failure();
  raiseEach(function, raiseRowWork);
  // Epilogues come first, since work costs least there. Moving a reshape makes
  // new ones, which the second round finds equal.
  if (failed(fuse(function)) || failed(fuse(function)))
    return failure();
  mergeRows(function);
  return fuse(function);
}

namespace {
struct LinalgToKernel : kernel::impl::LinalgToKernelPassBase<LinalgToKernel> {
  void runOnOperation() override {
    getOperation()->walk([&](FunctionOpInterface function) {
      if (failed(convert(function)))
        signalPassFailure();
    });
  }
};
} // namespace
