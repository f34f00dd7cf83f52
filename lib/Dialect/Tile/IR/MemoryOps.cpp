// Verifiers of the ops on shared and global memory.

#include "Analysis.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;

int64_t AllocOp::bytes() {
  return llvm::alignTo(computeProduct(getType().getShape()) *
                           elementBytes(getType()),
                       alignment());
}

int64_t AllocOp::panelColumns() {
  return getSwizzle() ? getSwizzle() / elementBytes(getType())
                      : getType().getShape().back();
}

LogicalResult AllocOp::verify() {
  if (!llvm::is_contained({0U, 32U, 64U, 128U}, getSwizzle()))
    return emitOpError("has swizzle ")
           << getSwizzle() << "; give 0, 32, 64 or 128";
  Shape matrix = getType().getShape().take_back(2);
  if (getSwizzle() && (matrix[0] % 8 || matrix[1] % panelColumns()))
    return emitOpError("with swizzle ")
           << getSwizzle()
           << " needs rows in multiples of 8 and columns in multiples of "
           << panelColumns();
  return success();
}

LogicalResult ViewOp::verify() {
  SharedType source = getSource().getType();
  if (std::ssize(getOffsets()) != source.getRank())
    return emitOpError("needs ") << source.getRank() << " offsets";
  if (getType().getElementType() != source.getElementType() ||
      getType().getRank() > source.getRank())
    return emitOpError("cannot change the element type or add dimensions");
  Coordinate extents(source.getRank() - getType().getRank(), 1);
  llvm::append_range(extents, getType().getShape());
  if (getTransposed())
    std::swap(extents.end()[-1], extents.end()[-2]);
  for (auto [d, offset] : llvm::enumerate(getOffsets())) {
    int64_t start = getConstantIntValue(offset).value_or(0);
    if (start < 0 || start + extents[d] > source.getShape()[d])
      return emitOpError("covers [")
             << start << ", " << start + extents[d] << ") of dimension " << d
             << ", whose extent is " << source.getShape()[d];
  }
  return getPeer() ? requireHopper(*this) : success();
}

LogicalResult tile::verifyOrigin(Operation *op, Value view, bool allowPeer) {
  while (auto step = view.getDefiningOp<ViewOp>()) {
    if (step.getPeer() && !allowPeer)
      return op->emitOpError("cannot use a view of a peer");
    view = step.getSource();
  }
  if (!view.getDefiningOp<AllocOp>())
    return op->emitOpError("needs shared memory that comes from tile.alloc");
  return success();
}

static LogicalResult verifyTransfer(Operation *op, Type value,
                                    SharedType shared) {
  bool fits = isa<TensorType>(value) ? shapeOf(value) == shared.getShape()
                                     : computeProduct(shared.getShape()) == 1;
  if (!fits || getElementTypeOrSelf(value) != shared.getElementType())
    return op->emitOpError("cannot move ") << value << " to or from " << shared;
  return success();
}

LogicalResult tile::verifyBroadcasts(Operation *op, ValueRange values,
                                     Shape shape) {
  for (Value value : values) {
    if (!value || !isa<TensorType>(value.getType()))
      continue;
    if (!llvm::equal(
            shapeOf(value.getType()), shape,
            [](int64_t from, int64_t to) { return from == 1 || from == to; }))
      return op->emitOpError("cannot broadcast ")
             << value.getType() << " to [" << shape << "]";
  }
  return success();
}

static LogicalResult verifyIndices(ReadOp op) {
  SharedType shared = op.getSource().getType();
  if (std::ssize(op.getIndices()) != shared.getRank())
    return op.emitOpError("needs ") << shared.getRank() << " indices, or none";
  if (getElementTypeOrSelf(op.getType()) != shared.getElementType())
    return op.emitOpError("cannot move ") << op.getType() << " from " << shared;
  return verifyBroadcasts(op, op.getIndices(), shapeOf(op.getType()));
}

LogicalResult ReadOp::verify() {
  return failure(
      failed(getIndices().empty()
                 ? verifyTransfer(*this, getType(), getSource().getType())
                 : verifyIndices(*this)) ||
      failed(verifyOrigin(*this, getSource(), /*allowPeer=*/true)));
}

LogicalResult WriteOp::verify() {
  return failure(failed(verifyTransfer(*this, getValue().getType(),
                                       getDestination().getType())) ||
                 failed(verifyOrigin(*this, getDestination())));
}

static LogicalResult verifyGlobal(Operation *op, Type element) {
  GlobalAccess access(op);
  if (element.isInteger(1))
    return op->emitOpError("cannot address i1; use i8");
  size_t needed = access.isGather() && isa<TensorType>(access.address.getType())
                      ? 0
                      : access.shape.size();
  if (access.strides.size() != needed || access.bounds.size() != needed)
    return op->emitOpError("needs ")
           << access.shape.size() << " strides and bounds";
  return verifyBroadcasts(op, {access.address, access.mask}, access.shape);
}

LogicalResult LoadOp::verify() {
  return verifyGlobal(*this, getElementTypeOrSelf(getType()));
}

LogicalResult StoreOp::verify() {
  return verifyGlobal(*this, getElementTypeOrSelf(getValue()));
}

static LogicalResult requireAsyncCopy(Operation *op) {
  if (!op->getParentOfType<KernelOp>() || !gpuOf(op).hasAsyncCopy())
    return op->emitOpError("needs a kernel for sm_80 or later");
  return success();
}

LogicalResult CopyOp::verify() {
  SharedType type = getDestination().getType();
  if (failed(verifyOrigin(*this, getDestination())) ||
      failed(verifyGlobal(*this, type.getElementType())) ||
      failed(requireAsyncCopy(*this)))
    return failure();
  GlobalAccess access(*this);
  SharedView view(getDestination());
  if (getByElement() && (access.bytes != 4 || access.isGather()))
    return emitOpError(
        "with by_element needs strides, and elements of 4 bytes");
  int64_t inner = access.inner(), vector = pieceBytes() / access.bytes;
  if (!access.isGather() && getMask())
    return emitOpError(
        "takes either strides and bounds, or tiles of addresses and masks");
  if (!getByElement() &&
      (!access.runsAlong(inner) || access.aligned() != vector ||
       view.inner() != inner || access.shape[inner] % vector ||
       view.root.panelColumns() % vector ||
       !view.offsetIsMultiple(view.lastDimension(), vector)))
    return emitOpError(
        "needs rows that are contiguous and start on 16 bytes, on both sides");
  LayoutAttr layout = getLayoutAttr();
  if (layout && runLength(layout, inner) % vector)
    return emitOpError(
        "needs a layout in which each thread has runs of 16 bytes");
  if (!layout)
    return success();
  if (failed(verifyLayout(*this, layout, access.shape)))
    return failure();
  for (Type operand : getOperandTypes())
    if (layoutOf(operand) &&
        layoutOf(operand) != fitLayout(layout, shapeOf(operand)))
      return emitOpError("needs layout ")
             << fitLayout(layout, shapeOf(operand)) << " on " << operand;
  return success();
}

LogicalResult PrefetchOp::verify() {
  return getBytes() ? requireHopper(*this) : success();
}

LogicalResult CopyCommitOp::verify() { return requireAsyncCopy(*this); }
LogicalResult CopyWaitOp::verify() { return requireAsyncCopy(*this); }

static LogicalResult verifyBoxes(Operation *op, Value shared, size_t rank) {
  if (failed(requireHopper(op)) || failed(verifyOrigin(op, shared)))
    return failure();
  if (rank < 2 || rank > 5)
    return op->emitOpError("has ") << rank << " coordinates; give 2 to 5";
  SharedView view(shared);
  int64_t last = view.lastDimension(), panel = view.root.panelColumns();
  if (!view.root.getSwizzle() || view.dimensions.size() != 2 ||
      view.inner() != 1 || view.extents[last] % panel ||
      !view.offsetIsMultiple(last, panel) ||
      !view.offsetIsMultiple(last - 1, 8) || view.extents[last - 1] > 256)
    return op->emitOpError("needs whole panels of a swizzled matrix: at most "
                           "256 rows, from a multiple of 8");
  return success();
}

LogicalResult TmaLoadOp::verify() {
  return verifyBoxes(*this, getDestination(), getCoordinates().size());
}

LogicalResult TmaStoreOp::verify() {
  return verifyBoxes(*this, getSource(), getCoordinates().size());
}
