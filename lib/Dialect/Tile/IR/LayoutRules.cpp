// How each op ties the layouts of its operands and results together. Inference
// follows these rules, the verifier checks them and the lowering relies on
// them.

#include "Analysis.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

bool tile::replicates(LayoutAttr layout) {
  auto copies = [](Digit digit) { return digit.count > 1 && !digit.stride; };
  return !layout || llvm::any_of(layout.getLane(), copies) ||
         llvm::any_of(layout.getWarp(), copies);
}

Value tile::leadingValue(Operation *op) {
  Value value;
  if (isa<StoreOp, WriteOp, PrefetchOp, ReduceOp, ElementOp, AssertOp>(op))
    value = op->getOperand(0);
  else if (auto print = dyn_cast<PrintOp>(op))
    value = print.firstTile();
  else if (op->getNumResults() && !op->getNumRegions() &&
           !isa<ConvertOp, WgmmaWaitOp, WithLayoutOp>(op))
    value = op->getResult(0);
  return value && isa<RankedTensorType>(value.getType()) ? value : nullptr;
}

LayoutAttr tile::requiredLayout(OpOperand &operand, LayoutAttr layout) {
  Operation *op = operand.getOwner();
  Type type = operand.get().getType();
  Shape own = shapeOf(leadingValue(op).getType());
  int index = operand.getOperandNumber();
  if (isa<MmaOp, WgmmaOp>(op) && index < 2)
    return operandLayout(layout, index, shapeOf(type), elementBytes(type));
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transposeLayout(
        layout, invertPermutationVector(transpose.getPermutation()), own);
  if (isa<ReshapeOp>(op))
    return reshapeLayout(layout, own, shapeOf(type));
  return fitLayout(layout, shapeOf(type));
}

/// Whether each thread holds in `whole` just what it holds in `part`, moved by
/// `offset`.
static bool holdsPart(LayoutAttr whole, LayoutAttr part, Shape offset) {
  return whole && part && sameThreads(whole, part) &&
         llvm::all_of(llvm::seq(countOf(part.getReg())), [&](int64_t reg) {
           return indexOf(whole.getReg(),
                          plus(coordinateOf(part.getReg(), reg, offset.size()),
                               offset))
               .has_value();
         });
}

LayoutAttr tile::nearestLegalLayout(Operation *op, LayoutAttr layout) {
  Shape shape = shapeOf(leadingValue(op).getType());
  MLIRContext *context = op->getContext();
  // Takes the chosen dimensions away from the warps, and maybe from the lanes.
  auto without = [&](function_ref<bool(int64_t)> chosen, bool lanesToo) {
    SmallVector<Digit> lane(layout.getLane()), warp(layout.getWarp());
    for (Digit &digit : warp)
      digit.stride *= !chosen(digit.dimension);
    for (Digit &digit : lane)
      digit.stride *= !lanesToo || !chosen(digit.dimension);
    return fitLayout(context, lane, warp, shape);
  };

  if (isa<WgmmaOp>(op))
    return accumulatorLayout(context, shape, teamWarps(op));
  if (isa<MmaOp>(op) && !isAccumulatorLayout(layout))
    return accumulatorLayout(
        context, shape, std::gcd(teamWarps(op), shape[0] / 16),
        teamWarps(op) / std::gcd(teamWarps(op), shape[0] / 16), shape[1]);
  if (auto scan = dyn_cast<ScanOp>(op))
    return without([&](int64_t d) { return d == int64_t(scan.getDimension()); },
                   false);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return without(
        [&](int64_t d) { return reduce.getType().getDimSize(d) == 1; }, false);
  if (isa<ReshapeOp>(op) && !requiredLayout(op->getOpOperand(0), layout))
    return without([](int64_t) { return true; }, true);
  if (!isa<SliceOp, ConcatOp>(op))
    return layout;

  Shape source = shapeOf(op->getOperand(0).getType());
  LayoutAttr other = fitLayout(layout, source);
  bool legal = true;
  if (auto slice = dyn_cast<SliceOp>(op)) {
    legal = holdsPart(other, layout, slice.getOffsets());
  } else {
    int64_t d = cast<ConcatOp>(op).getDimension();
    for (Coordinate at(shape.size(), 0); at[d] < shape[d]; at[d] += source[d])
      legal &= holdsPart(layout, other, at);
  }
  return legal
             ? layout
             : without([&](int64_t d) { return source[d] != shape[d]; }, true);
}

LogicalResult tile::verifyLayout(Operation *op, LayoutAttr layout,
                                 Shape shape) {
  if (countOf(layout.getWarp()) != teamWarps(op))
    return op->emitOpError("has a layout for ")
           << countOf(layout.getWarp()) << " warps in a team of "
           << teamWarps(op);
  LayoutAttr fitted = fitLayout(layout, shape);
  if (fitted != layout) {
    InFlightDiagnostic error = op->emitOpError("has layout ")
                               << layout << ", which does not cover [" << shape
                               << "] exactly once in canonical order";
    if (fitted)
      error.attachNote() << fitted << " would";
    return error;
  }
  if (countOf(layout.getReg()) > maxRegisters)
    return op->emitOpError("gives each thread ")
           << countOf(layout.getReg()) << " elements; the limit is "
           << maxRegisters;
  return success();
}

LogicalResult tile::verifyLayouts(Operation *op) {
  for (Type type : op->getResultTypes())
    if (LayoutAttr layout = layoutOf(type))
      if (failed(verifyLayout(op, layout, shapeOf(type))))
        return failure();

  Value leader = leadingValue(op);
  LayoutAttr layout = leader ? layoutOf(leader.getType()) : nullptr;
  if (!layout)
    return success();
  if (LayoutAttr legal = nearestLegalLayout(op, layout); legal != layout)
    return op->emitOpError("cannot work in layout ")
           << layout << "; it can in " << legal;
  auto expect = [&](Type type, LayoutAttr wanted) -> LogicalResult {
    if (!layoutOf(type) || layoutOf(type) == wanted)
      return success();
    return op->emitOpError("needs layout ") << wanted << " on " << type;
  };
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return expect(reduce.getType(),
                  fitLayout(layout, reduce.getType().getShape()));
  for (OpOperand &operand : op->getOpOperands())
    if (layoutOf(operand.get().getType()) &&
        failed(
            expect(operand.get().getType(), requiredLayout(operand, layout))))
      return failure();
  return success();
}
