// Views that give an operand the rank and order that a kernel op wants.

#include "FromLinalg.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::kernel;

bool kernel::isOnFloats(linalg::LinalgOp op) {
  return llvm::all_of(op->getOperandTypes(), [](Type type) {
    if (auto tensor = dyn_cast<RankedTensorType>(type);
        tensor && tensor.getEncoding())
      return false;
    Type element = getElementTypeOrSelf(type);
    return !isa<VectorType>(type) &&
           (isFloat(element) || isa<Float8E4M3FNType>(element));
  });
}

static SmallVector<bool> unitsOf(Value array) {
  return llvm::map_to_vector(shapeOf(array),
                             [](int64_t extent) { return extent == 1; });
}

/// Joins each static 1 to a neighbour that is not one.
static SmallVector<ReassociationIndices> groupsFor(ArrayRef<bool> isUnit) {
  SmallVector<ReassociationIndices> groups(llvm::count(isUnit, false));
  size_t seen = 0;
  for (auto [d, unit] : llvm::enumerate(isUnit)) {
    seen += !unit;
    if (!groups.empty())
      groups[std::max<size_t>(seen, 1) - 1].push_back(int64_t(d));
  }
  return groups;
}

static Value squeezed(OpBuilder &b, Location loc, Value array) {
  SmallVector<bool> units = unitsOf(array);
  if (!llvm::is_contained(units, true))
    return array;
  if (isa<MemRefType>(array.getType()))
    return memref::CollapseShapeOp::create(b, loc, array, groupsFor(units));
  return tensor::CollapseShapeOp::create(b, loc, array, groupsFor(units));
}

/// The source of a reshape that only adds or drops static 1s, or null.
static Value beforeUnitReshape(Value array) {
  Operation *op = array.getDefiningOp();
  if (!isa_and_present<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return nullptr;
  Value source = op->getOperand(0);
  return llvm::count(unitsOf(source), false) ==
                 llvm::count(unitsOf(array), false)
             ? source
             : nullptr;
}

Value kernel::withUnitDimensions(OpBuilder &b, Location loc, Value array,
                                 ArrayRef<bool> isUnit) {
  for (Value source = array; source; source = beforeUnitReshape(array)) {
    array = source;
    if (ArrayRef(unitsOf(array)) == isUnit)
      return array;
  }
  array = squeezed(b, loc, array);
  if (!llvm::is_contained(isUnit, true))
    return array;
  const int64_t *next = shapeOf(array).begin();
  auto shape = llvm::map_to_vector(
      isUnit, [&](bool unit) -> int64_t { return unit ? 1 : *next++; });
  if (isa<MemRefType>(array.getType()))
    return memref::ExpandShapeOp::create(b, loc, shape, array,
                                         groupsFor(isUnit));
  return tensor::ExpandShapeOp::create(
      b, loc, cast<ShapedType>(array.getType()).clone(shape), array,
      groupsFor(isUnit));
}

std::optional<SmallVector<int64_t>>
kernel::positionsIn(ArrayRef<AffineExpr> frame, Value array, AffineMap map) {
  SmallVector<int64_t> positions;
  for (auto [index, extent] : llvm::zip(map.getResults(), shapeOf(array))) {
    if (extent == 1)
      continue;
    int64_t position = llvm::find(frame, index) - frame.begin();
    if (!isa<AffineDimExpr>(index) || position == std::ssize(frame) ||
        llvm::is_contained(positions, position))
      return std::nullopt;
    positions.push_back(position);
  }
  return positions;
}

Value kernel::alignedView(OpBuilder &b, Location loc, Value array,
                          ArrayRef<int64_t> positions, size_t rank) {
  if (!llvm::is_sorted(positions)) {
    auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(positions)));
    llvm::sort(order, [&](int64_t x, int64_t y) {
      return positions[x] < positions[y];
    });
    array = memref::TransposeOp::create(
        b, loc, squeezed(b, loc, array),
        AffineMapAttr::get(
            AffineMap::getPermutationMap(order, b.getContext())));
  }
  SmallVector<bool> isUnit(rank, true);
  for (int64_t position : positions)
    isUnit[position] = false;
  return withUnitDimensions(b, loc, array, isUnit);
}

Value kernel::emptyLike(OpBuilder &b, Location loc, Value model, Type element) {
  SmallVector<Value> sizes;
  for (auto [d, extent] : llvm::enumerate(shapeOf(model)))
    if (ShapedType::isDynamic(extent))
      sizes.push_back(b.createOrFold<tensor::DimOp>(loc, model, d));
  return tensor::EmptyOp::create(b, loc, shapeOf(model), element, sizes);
}

Value kernel::mapElements(OpBuilder &b, Location loc, ValueRange inputs,
                          Type element, function_ref<Value(ValueRange)> body) {
  Value out = emptyLike(b, loc, inputs[0], element);
  size_t rank = shapeOf(out).size();
  return linalg::GenericOp::create(
             b, loc, out.getType(), inputs, out,
             SmallVector<AffineMap>(inputs.size() + 1,
                                    b.getMultiDimIdentityMap(rank)),
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &, Location, ValueRange elements) {
               linalg::YieldOp::create(b, loc, body(elements));
             })
      .getResult(0);
}
