#include "Convolution.h"

using namespace mlir;
using namespace mlir::kernel;

SmallVector<OperandSpec, 0> CausalConvOp::getOperandSpecs() {
  TypeList floats = floatTypes(getContext()),
           indices = indexTypes(getContext());
  int64_t channels = getChannels();
  Axis sequences = getCuSeqlens() ? Axis("sequences") : Axis(1);

  SmallVector<OperandSpec, 0> specs;
  auto add = [&](MutableOperandRange operands, StringRef name,
                 ArrayRef<Axis> axes, const TypeList &types,
                 bool isUpdated = false) {
    for (OpOperand &operand : operands)
      specs.push_back(
          {&operand, name.str(), SmallVector<Axis, 4>(axes), types, isUpdated});
  };
  add(getXMutable(), "x", {"tokens", channels}, floats);
  add(getWeightMutable(), "weight", {channels, getTaps()}, floats);
  add(getBiasMutable(), "bias", {channels}, floats);
  add(getCuSeqlensMutable(), "cu_seqlens",
      {Axis(sequences.name, sequences.offset + 1)}, indices);
  add(getStateIndicesMutable(), "state_indices", {sequences}, indices);
  add(getHasInitialStateMutable(), "has_initial_state", {sequences},
      {IntegerType::get(getContext(), 8)});
  add(getOutMutable(), "out", {"tokens", channels},
      {getX().getType().getElementType()});
  add(getConvStateMutable(), "conv_state",
      {getStateIndices() ? "pool_slots" : sequences, channels, getTaps() - 1},
      floats, /*isUpdated=*/true);
  return specs;
}

LogicalResult kernel::verifyConvWeight(Operation *op, StringRef name,
                                       ShapedType type) {
  if (type.getRank() == 2 && type.getDimSize(0) >= 1 &&
      type.getDimSize(0) <= 1 << 24 && type.getDimSize(1) >= 2 &&
      type.getDimSize(1) <= 4)
    return success();
  return op->emitOpError()
         << name << " is " << type
         << "; its shape must be [channels, width], both static, with 1 to "
            "2^24 channels and a width from 2 to 4";
}

LogicalResult CausalConvOp::verify() {
  if (getHasInitialState() && !getConvState())
    return emitOpError("has has_initial_state, but no conv_state");
  if (getPadIndexAttr() && !getStateIndices())
    return emitOpError("has pad_index, which needs state_indices");
  return success(
      succeeded(verifyConvWeight(*this, "weight", getWeight().getType())) &&
      succeeded(verifyOperands(*this)));
}

LogicalResult CausalConvOp::verifyRegions() {
  return verifyScalarRegion(getActivation(), "activation", 1, "the sum");
}
