// Verifiers of the ops that rearrange tiles.

#include "Analysis.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyDimension(Operation *op, uint64_t dimension) {
  size_t rank = shapeOf(op->getResultTypes()[0]).size();
  if (dimension >= rank)
    return op->emitOpError("names dimension ")
           << int64_t(dimension) << " of a tile of rank " << rank;
  return success();
}

static LogicalResult verifyShapes(Operation *op, bool agree) {
  if (agree)
    return success();
  return op->emitOpError("cannot turn ")
         << op->getOperandTypes() << " into " << op->getResultTypes();
}

/// Whether `small` is `large` with some extents set to 1.
static bool collapses(Type large, Type small) {
  return llvm::equal(shapeOf(large), shapeOf(small),
                     [](int64_t l, int64_t s) { return s == l || s == 1; });
}

LogicalResult IotaOp::verify() {
  return verifyDimension(*this, getDimension());
}

LogicalResult BroadcastOp::verify() {
  Type source = getSource().getType();
  return verifyShapes(*this,
                      !isa<TensorType>(source) || collapses(getType(), source));
}

LogicalResult ElementOp::verify() {
  return verifyShapes(*this, getSource().getType().getNumElements() == 1);
}

LogicalResult SliceOp::verify() {
  Shape from = getSource().getType().getShape(), to = getType().getShape();
  bool inside = from.size() == to.size() && from.size() == getOffsets().size();
  for (auto [whole, part, offset] : llvm::zip(from, to, getOffsets()))
    inside &= offset >= 0 && offset <= whole - part;
  return verifyShapes(*this, inside);
}

LogicalResult ConcatOp::verify() {
  if (failed(verifyDimension(*this, getDimension())))
    return failure();
  Coordinate shape(shapeOf(getSources()[0].getType()));
  if (getDimension() < shape.size())
    shape[getDimension()] *= getSources().size();
  return verifyShapes(*this, Shape(shape) == getType().getShape());
}

LogicalResult TransposeOp::verify() {
  Shape from = getSource().getType().getShape();
  if (getPermutation().size() != from.size() ||
      !isPermutationVector(getPermutation()))
    return emitOpError("needs a permutation of ")
           << from.size() << " dimensions";
  return verifyShapes(*this, Shape(applyPermutation(from, getPermutation())) ==
                                 getType().getShape());
}

LogicalResult ReshapeOp::verify() {
  return verifyShapes(*this, getSource().getType().getNumElements() ==
                                 getType().getNumElements());
}

LogicalResult ConvertOp::verify() {
  return verifyShapes(*this,
                      getSource().getType().getShape() == getType().getShape());
}

LogicalResult WithLayoutOp::verify() {
  if (!(*this)->getParentOfType<KernelOp>())
    return emitOpError("must be inside a tile.kernel");
  return verifyLayout(*this, getLayout(), getType().getShape());
}

static LogicalResult verifyCombinable(Operation *op) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (element.isF32() || element.isInteger(32) || element.isInteger(64))
    return success();
  return op->emitOpError("combines f32, i32 or i64, not ") << element;
}

LogicalResult ReduceOp::verify() {
  return failure(failed(verifyShapes(
                     *this, collapses(getSource().getType(), getType()))) ||
                 failed(verifyCombinable(*this)));
}

LogicalResult ScanOp::verify() {
  return failure(failed(verifyShapes(*this, getSource().getType().getShape() ==
                                                getType().getShape())) ||
                 failed(verifyDimension(*this, getDimension())) ||
                 failed(verifyCombinable(*this)));
}
