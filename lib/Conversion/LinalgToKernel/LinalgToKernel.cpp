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

/// Each pattern leaves valid IR, so it does no harm if they stop short.
static void fuse(Operation *function, bool cameFromLinalg) {
  RewritePatternSet patterns(function->getContext());
  populateFusionPatterns(patterns);
  if (cameFromLinalg) {
    // Products of one input are fused only if they read the very same value.
    IRRewriter rewriter(function);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
    populateEpiloguePatterns(patterns);
    populateReshapePatterns(patterns);
    populateExtentPatterns(patterns);
    populateMathAlgebraicSimplificationPatterns(patterns);
  }
  (void)applyPatternsGreedily(
      function, std::move(patterns),
      GreedyRewriteConfig().setUseTopDownTraversal(cameFromLinalg));
}

static void convert(FunctionOpInterface function) {
  legalizeTensors(function);
  auto stop = [](LinalgOp) { return WalkResult::interrupt(); };
  if (!function->walk(stop).wasInterrupted())
    return fuse(function, /*cameFromLinalg=*/false);
  narrowDoubles(function);
  function->walk(storeSplatOperands);
  normalizeLinalg(function);
  raiseEach(function, raiseContraction);
  // A contraction may leave a transpose or a widening beside its GEMM.
  normalizeLinalg(function);
  raiseEach(function, raiseRowWork);
  // Epilogues come first, since work costs least there. Moving a reshape makes
  // new ones, which the second round finds equal.
  for (int round = 0; round < 2; ++round)
    fuse(function, /*cameFromLinalg=*/true);
  mergeRows(function);
  fuse(function, /*cameFromLinalg=*/true);
}

namespace {
struct LinalgToKernel : kernel::impl::LinalgToKernelPassBase<LinalgToKernel> {
  void runOnOperation() override { getOperation()->walk(convert); }
};
} // namespace
