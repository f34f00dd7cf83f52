// torch-mlir widens a variance to f64, where PyTorch's own kernels use f32.
// Left so, a LayerNorm would be several plain kernels.

#include "FromLinalg.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;

static bool isDoubleTensor(Type type) {
  return isa<TensorType>(type) && getElementTypeOrSelf(type).isF64();
}

static bool touches(Operation *op, bool (*is)(Type)) {
  return llvm::any_of(op->getOperandTypes(), is) ||
         llvm::any_of(op->getResultTypes(), is);
}

/// Whether `op` only moves f64s, or does a variance's arithmetic on them.
static bool canNarrow(Operation *op) {
  if (isa<tensor::CollapseShapeOp, tensor::DimOp, tensor::EmptyOp,
          tensor::ExpandShapeOp>(op))
    return true;
  auto isKnown = [&](Value value) {
    return !value.getType().isF64() || matchPattern(value, m_Constant()) ||
           value.getParentRegion()->getParentOp() == op;
  };
  return isa<linalg::FillOp, linalg::GenericOp>(op) &&
         llvm::all_of(op->getOperands(), isKnown) &&
         llvm::all_of(op->getRegion(0).front(), [&](Operation &each) {
           return isa<arith::AddFOp, arith::DivFOp, arith::ExtFOp,
                      arith::MulFOp, arith::SubFOp, arith::TruncFOp,
                      linalg::YieldOp>(each) &&
                  llvm::all_of(each.getOperands(), isKnown);
         });
}

static void narrow(Operation *op) {
  OpBuilder b(op);
  Type f32 = b.getF32Type();
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      if (isDoubleTensor(value.getType()))
        value.setType(cast<TensorType>(value.getType()).clone(f32));
      else if (value.getType().isF64())
        value.setType(f32);
  };
  for (Region &region : op->getRegions())
    retype(region.getArguments());
  op->walk([&](Operation *each) {
    for (OpOperand &use : each->getOpOperands())
      if (FloatAttr constant; use.get().getType().isF64() &&
                              matchPattern(use.get(), m_Constant(&constant)))
        use.set(arith::ConstantOp::create(
            b, each->getLoc(),
            b.getF32FloatAttr(float(constant.getValueAsDouble()))));
    retype(each->getResults());
    if (isa<arith::ExtFOp, arith::TruncFOp>(each) &&
        each->getOperand(0).getType() == each->getResult(0).getType()) {
      each->replaceAllUsesWith(each->getOperands());
      each->erase();
    }
  });
}

void kernel::narrowDoubles(Operation *root) {
  SmallVector<Operation *> ops;
  Operation *sum = nullptr;
  root->walk([&](Operation *op) {
    if (!touches(op, isDoubleTensor))
      return;
    ops.push_back(op);
    if (auto generic = dyn_cast<linalg::GenericOp>(op);
        !sum && generic && addendOf(generic))
      sum = op;
  });
  auto isClosed = [](Operation *op) {
    return canNarrow(op) && llvm::none_of(op->getOperands(), [](Value value) {
             return isDoubleTensor(value.getType()) && !value.getDefiningOp();
           });
  };
  if (!sum || !llvm::all_of(ops, isClosed))
    return;
  emitRemark(sum->getLoc(), "this sum of values that were widened to f64 is "
                            "taken in f32, as is the arithmetic around it");
  for (Operation *op : ops)
    narrow(op);
}
