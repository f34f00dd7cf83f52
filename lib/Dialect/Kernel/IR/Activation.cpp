#include "Family.h"

using namespace mlir;
using namespace mlir::kernel;
using namespace mlir::kernel::detail;

MutableOperandRange ActivationOp::getDpsInitsMutable() {
  return operandsFrom(*this, getOutMutable());
}

LogicalResult ActivationOp::inferReturnTypes(MLIRContext *,
                                             std::optional<Location>,
                                             Adaptor op,
                                             SmallVectorImpl<Type> &results) {
  return inferResults({op.getOut(), op.getScales()}, results);
}

SmallVector<OperandSpec, 0> ActivationOp::getOperandSpecs() {
  MLIRContext *context = getContext();
  int64_t leading = getInput().getType().getRank() - 1;
  int64_t columns = getInput().getType().getShape().back();
  int64_t width = isGated() ? columns / 2 : columns;
  auto rowsOf = [&](int64_t last) {
    SmallVector<Axis, 4> axes;
    for (int64_t d = 0; d < leading; ++d)
      axes.emplace_back(leading == 1 ? "rows" : "rows" + std::to_string(d));
    axes.emplace_back(last);
    return axes;
  };
  bool skipsRows = bool(getExpertIds());

  SmallVector<OperandSpec, 0> specs;
  specs.push_back({&getInputMutable(), "input", rowsOf(columns),
                   floatTypes(context), false,
                   isGated() ? nullptr : &getOutMutable()});
  specs.push_back({&getOutMutable(), "out", rowsOf(width),
                   storageTypes(context), skipsRows});
  addExtras(specs, getExtrasMutable(), specs.back());
  for (OpOperand &ids : getExpertIdsMutable())
    specs.push_back({&ids, "expert_ids", {"ids"}, indexTypes(context)});
  for (OpOperand &scales : getScalesMutable())
    specs.push_back({&scales,
                     "scales",
                     rowsOf(width / int64_t(*getGroupSize())),
                     {Float32Type::get(context)},
                     skipsRows});
  return specs;
}

static LogicalResult verifyGroups(ActivationOp op, int64_t width) {
  if (bool(op.getScales()) != op.getGroupSize().has_value())
    return op.emitOpError("needs both scales and group_size, or neither");
  if (!op.getScales())
    return success();
  int64_t group = *op.getGroupSize();
  if (group < 1 || width % group)
    return op.emitOpError("has group_size ")
           << group << "; it must be a positive divisor of the width, "
           << width;
  Type type = op.getOut().getType().getElementType();
  if (!isa<Float8E4M3FNType>(type))
    return op.emitOpError("has scales, so out must be f8E4M3FN, not ") << type;
  return success();
}

static LogicalResult verifyExperts(ActivationOp op) {
  int64_t step = op.getExpertStep();
  if (step < 1)
    return op.emitOpError("has expert_step ")
           << step << "; it must be at least 1";
  if (!op.getExpertIds()) {
    if (step != 1)
      return op.emitOpError("has an expert_step, but no expert_ids");
    return success();
  }
  ShapedType ids = op.getExpertIds().getType(), input = op.getInput().getType();
  if (!ids.hasStaticShape() || !input.hasStaticShape())
    return success();
  int64_t rows = ShapedType::getNumElements(input.getShape().drop_back());
  int64_t needed = llvm::divideCeilSigned(rows, step);
  if (ids.getDimSize(0) < needed)
    return op.emitOpError("expert_ids has ")
           << ids.getDimSize(0) << " entries; " << rows
           << " rows at expert_step " << step << " need " << needed;
  return success();
}

LogicalResult ActivationOp::verify() {
  for (auto [name, type] : {std::pair("input", getInput().getType()),
                            std::pair("out", getOut().getType())})
    if (type.getRank() == 0 || type.isDynamicDim(type.getRank() - 1))
      return emitOpError() << name << " is " << type
                           << "; it must have a static last dimension";
  int64_t columns = getInput().getType().getShape().back();
  if (isGated() && columns % 2)
    return emitOpError("is gated, so input must have an even width, not ")
           << columns;
  return success(
      succeeded(verifyGroups(*this, isGated() ? columns / 2 : columns)) &&
      succeeded(verifyOperands(*this)) && succeeded(verifyExperts(*this)));
}

LogicalResult ActivationOp::verifyRegions() {
  return verifyScalarRegion(
      getBody(), "body", (isGated() ? 2 : 1) + getExtras().size(),
      Twine(isGated() ? "the gate and up values" : "the input") +
          ", then one for each extra");
}
