// Chooses at each call between the fused launch and the steps' own schedules.

#include "DeltaLayer.h"

#include "Family/DeltaRule/Sequences.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::kernel;

static LogicalResult scheduleVariants(ScheduleBuilder &b, KernelOpInterface op,
                                      ArrayRef<Variant> variants) {
  const Variant &first = variants.front();
  bool isValid = true;
  b.branch(
      variants.size() > 1 ? first.condition : Int(true),
      [&] {
        op->setAttr("tile", first.tile);
        for (NamedAttribute other : first.others)
          op->setAttr(other.getName(), other.getValue());
        isValid = succeeded(op.schedule(b));
      },
      [&] {
        isValid = isValid &&
                  succeeded(scheduleVariants(b, op, variants.drop_front()));
      });
  return success(isValid);
}

/// What `kernel-configure` and `kernel-to-tile` would do with the step.
static LogicalResult scheduleStep(ScheduleBuilder &b, KernelOpInterface step) {
  SmallVector<Variant> variants;
  if (failed(b.describeOperands(step)) || failed(step.configure(b, variants)))
    return failure();
  return variants.empty() ? step.schedule(b)
                          : scheduleVariants(b, step, variants);
}

LogicalResult DeltaLayerOp::schedule(ScheduleBuilder &b) {
  Array qkv = b.array(getQkv());
  if (qkv.element.isBF16() && !b.gpu.hasBF16())
    return mlir::emitError(getLoc(), "qkv is bf16; ")
           << b.gpu.name << " has tensor cores only for f16";
  PackedSequences sequences(b, getCuSeqlens(), qkv.extents[0]);
  OpFoldResult tokens = getAsOpFoldResult(b.createOrFold<arith::IndexCastOp>(
      b.getIndexType(), b.i64(sequences.tokens).value()));

  // Each branch has steps of its own, so only the second has a workspace.
  bool isValid = true;
  b.branch(
      canDecodeAtOnce(*this) ? sequences.tokens <= sequences.count
                             : Expr(false),
      [&] {
        LayerSteps steps(b, *this, getOperands(), tokens);
        isValid = succeeded(b.describeOperands(steps.rule));
        if (isValid)
          launchLayerDecode(b, *this, steps);
      },
      [&] {
        LayerSteps steps(b, *this, getOperands(), tokens);
        for (KernelOpInterface step : steps.inOrder())
          isValid = isValid && succeeded(scheduleStep(b, step));
      });
  return success(isValid);
}
