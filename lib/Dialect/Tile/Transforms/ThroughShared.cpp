#include "ThroughShared.h"

#include "Dialect/Tile/IR/Analysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

/// Writes `value` to a buffer of its own, and reads it as `to`.
static Value throughShared(ImplicitLocOpBuilder &b, Value value,
                           RankedTensorType to) {
  Type element = to.getElementType();
  Type stored = element.isInteger(1) ? b.getI8Type() : element;
  Coordinate shape(to.getShape());
  if (shape.size() == 1)
    shape.insert(shape.begin(), 1);
  auto storable = [&](RankedTensorType type) {
    return RankedTensorType::get(
        shape, stored, reshapeLayout(layoutOf(type), type.getShape(), shape));
  };
  auto reshape = [&](Value value, RankedTensorType type) -> Value {
    return value.getType() == type ? value : ReshapeOp::create(b, type, value);
  };

  auto from = cast<RankedTensorType>(value.getType());
  if (stored != element)
    value = arith::ExtUIOp::create(b, from.clone(stored), value);
  bool swizzle = shape.end()[-2] % 8 == 0 &&
                 shape.back() * elementBytes(stored) % 128 == 0;
  Value buffer =
      AllocOp::create(b, SharedType::get(b.getContext(), shape, stored),
                      swizzle ? 128 : 0, nullptr);
  WriteOp::create(b, reshape(value, storable(from)), buffer);
  value = reshape(ReadOp::create(b, storable(to), buffer), to.clone(stored));
  return stored == element ? value : arith::TruncIOp::create(b, to, value);
}

void tile::convertThroughShared(ConvertOp convert) {
  ImplicitLocOpBuilder b(convert.getLoc(), convert);
  convert.replaceAllUsesWith(
      throughShared(b, convert.getSource(), convert.getType()));
  convert.erase();
}

void tile::shareResult(AtomicOp atomic) {
  ImplicitLocOpBuilder b(atomic.getLoc(), atomic.getContext());
  b.setInsertionPointAfter(atomic);
  SmallVector<OpOperand *> uses(
      llvm::make_pointer_range(atomic.getResult().getUses()));
  Value shared;
  if (auto type = dyn_cast<RankedTensorType>(atomic.getType())) {
    shared = throughShared(b, atomic, type);
  } else {
    Value buffer = AllocOp::create(
        b, SharedType::get(b.getContext(), {1, 1}, atomic.getType()), 0,
        nullptr);
    WriteOp::create(b, atomic, buffer);
    shared = ReadOp::create(b, atomic.getType(), buffer);
  }
  for (OpOperand *use : uses)
    use->set(shared);
}
