// Verifiers of `print` and `assert`.

#include "Analysis.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyMessage(Operation *op, StringRef message) {
  constexpr size_t longest = 1024;
  if (!op->getParentOfType<KernelOp>())
    return op->emitOpError("must be inside a tile.kernel");
  if (message.contains('\0'))
    return op->emitOpError(
        "has a message with a zero byte, which would end it");
  if (message.size() > longest)
    return op->emitOpError("has a message of ")
           << message.size() << " bytes; the limit is " << longest;
  return success();
}

Value PrintOp::firstTile() {
  for (Value value : getValues())
    if (isa<TensorType>(value.getType()))
      return value;
  return nullptr;
}

LogicalResult PrintOp::verify() {
  // A GPU's printf takes 32 arguments, and each line also says where it is
  // from.
  constexpr size_t mostValues = 16;
  if (getValues().size() > mostValues)
    return emitOpError("has ")
           << getValues().size() << " values; the limit is " << mostValues;
  for (Type type : getValues().getTypes())
    if (isa<TensorType>(type) &&
        shapeOf(type) != shapeOf(firstTile().getType()))
      return emitOpError("has tiles of shapes [")
             << shapeOf(firstTile().getType()) << "] and [" << shapeOf(type)
             << "]; give each shape a tile.print of its own";
  return verifyMessage(*this, getMessage());
}

LogicalResult AssertOp::verify() { return verifyMessage(*this, getMessage()); }
