// Verifiers of the tensor-core ops.

#include "Analysis.h"

using namespace mlir;
using namespace mlir::tile;

static Type elementOf(Value value) {
  auto shared = dyn_cast<SharedType>(value.getType());
  return shared ? shared.getElementType() : getElementTypeOrSelf(value);
}

static LogicalResult verifyProduct(Operation *op, int64_t rowMultiple) {
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  Shape a = shapeOf(lhs.getType()), b = shapeOf(rhs.getType());
  Shape c = shapeOf(op->getResultTypes()[0]);
  if (a.size() != 2 || b.size() != 2 || a[1] != b[0] || c != Shape{a[0], b[1]})
    return op->emitOpError("cannot multiply [")
           << a << "] by [" << b << "] into [" << c << "]";
  Type type = elementOf(lhs);
  const kernel::GpuTarget &gpu = gpuOf(op);
  if (type != elementOf(rhs) ||
      !(type.isF16() || (type.isBF16() && gpu.hasBF16()) ||
        (type.isF32() && isa<MmaOp>(op) && gpu.capability >= 80) ||
        (isa<Float8E4M3FNType>(type) && gpu.hasFP8())))
    return op->emitOpError("cannot multiply ")
           << type << " by " << elementOf(rhs) << " on " << gpu.name;
  int64_t depth = 32 / elementBytes(type);
  if (c[0] % rowMultiple || c[1] % 8 || a[1] % depth)
    return op->emitOpError("needs M, N and K in multiples of ")
           << rowMultiple << ", 8 and " << depth << ", not " << c[0] << ", "
           << c[1] << " and " << a[1];
  return success();
}

LogicalResult MmaOp::verify() {
  if (!(*this)->getParentOfType<KernelOp>())
    return emitOpError("must be inside a tile.kernel");
  return verifyProduct(*this, 16);
}

/// `depth` is the operand's dimension that is summed over.
static LogicalResult verifyDescribable(WgmmaOp op, Value operand,
                                       int64_t depth) {
  if (failed(verifyOrigin(op, operand)))
    return failure();
  SharedView view(operand);
  if (!view.root.getSwizzle())
    return op.emitOpError("needs swizzled shared memory");
  int64_t last = view.lastDimension(), bytes = elementBytes(operand.getType());
  bool depthMajor = view.inner() == depth;
  if (!depthMajor && bytes == 1)
    return op.emitOpError("needs e4m3 operands that are contiguous along K");
  int64_t columns = depthMajor && view.constantOffset(last)
                        ? 32 / bytes
                        : view.root.panelColumns();
  if (!view.offsetIsMultiple(last - 1, 8) ||
      !view.offsetIsMultiple(last, columns))
    return op.emitOpError("needs views that start at multiples of 8 rows and ")
           << columns << " columns";
  return success();
}

LogicalResult WgmmaOp::verify() {
  if (failed(requireHopper(*this)))
    return failure();
  if (teamWarps(*this) % 4)
    return emitOpError("needs whole warpgroups, and the team has ")
           << teamWarps(*this) << " warps";
  if (failed(verifyProduct(*this, 16 * teamWarps(*this))))
    return failure();
  if (getType().getDimSize(1) > 256)
    return emitOpError("has N = ")
           << getType().getDimSize(1) << "; the limit is 256";
  if (getKeep() && !getAccumulator())
    return emitOpError("has `keep` but no accumulator");
  if (isa<SharedType>(getLhs().getType()) &&
      failed(verifyDescribable(*this, getLhs(), 1)))
    return failure();
  return verifyDescribable(*this, getRhs(), 0);
}

LogicalResult WgmmaWaitOp::verify() { return requireHopper(*this); }
