#include "Family/Convolution/Convolution.h"

using namespace mlir;
using namespace mlir::kernel;

SmallVector<OperandSpec, 0> DeltaLayerOp::getOperandSpecs() {
  Builder b(getContext());
  TypeList floats = floatTypes(getContext()), anyFloat = floats,
           indices = indexTypes(getContext());
  anyFloat.push_back(b.getF64Type());
  int64_t channels = getChannels(), heads = getHeads(), values = getValueSize(),
          taps = getConvWeight().getType().getDimSize(1);
  Axis sequences = getCuSeqlens() ? Axis("sequences") : Axis(1);
  auto slots = [&](Axis pool) { return getStateIndices() ? pool : sequences; };

  SmallVector<OperandSpec, 0> specs;
  auto add = [&](MutableOperandRange operands, StringRef name,
                 ArrayRef<Axis> axes, const TypeList &types,
                 bool isUpdated = false) {
    for (OpOperand &operand : operands)
      specs.push_back(
          {&operand, name.str(), SmallVector<Axis, 4>(axes), types, isUpdated});
  };
  add(getQkvMutable(), "qkv", {"tokens", channels},
      {b.getF16Type(), b.getBF16Type()});
  add(getZMutable(), "z", {"tokens", heads, values}, floats);
  add(getGMutable(), "g", {"tokens", heads}, floats);
  specs.back().role = "raw_g";
  add(getBetaMutable(), "beta", {"tokens", heads}, floats);
  add(getConvWeightMutable(), "conv_weight", {channels, taps}, floats);
  add(getALogMutable(), "a_log", {heads}, anyFloat);
  add(getDtBiasMutable(), "dt_bias", {heads}, anyFloat);
  add(getNormWeightMutable(), "norm_weight", {values}, floats);
  add(getCuSeqlensMutable(), "cu_seqlens",
      {Axis(sequences.name, sequences.offset + 1)}, indices);
  add(getStateIndicesMutable(), "state_indices", {sequences}, indices);
  add(getHasInitialStateMutable(), "has_initial_state", {sequences},
      {b.getI8Type()});
  add(getOutMutable(), "out", {"tokens", heads, values},
      {getQkv().getType().getElementType()});
  add(getConvStateMutable(), "conv_state",
      {slots("conv_slots"), channels, taps - 1}, floats,
      /*isUpdated=*/true);
  add(getStateMutable(), "state",
      {slots("state_slots"), heads, values, int64_t(getKeySize())}, floats,
      /*isUpdated=*/true);
  return specs;
}

static LogicalResult verifyHeads(DeltaLayerOp op) {
  auto isHeadSize = [](int64_t size) {
    return size >= 32 && size <= 256 && size % 32 == 0;
  };
  ShapedType z = op.getZ().getType();
  if (z.getRank() != 3 || z.getDimSize(1) < 1 || z.getDimSize(1) > 1 << 16 ||
      !isHeadSize(z.getDimSize(2)))
    return op.emitOpError("z is ")
           << z
           << "; its shape must be [tokens, heads, size], with 1 to 2^16 heads "
              "and a size that is a multiple of 32 up to 256, both static";
  auto keySize = int64_t(op.getKeySize());
  if (!isHeadSize(keySize))
    return op.emitOpError("has key_size ")
           << keySize << "; it must be a multiple of 32 up to 256";
  int64_t keyHeads = op.getKeyHeads(),
          values = op.getHeads() * op.getValueSize();
  if (keyHeads < 1 || op.getHeads() % keyHeads ||
      op.getChannels() != 2 * keyHeads * keySize + values)
    return op.emitOpError("conv_weight has ")
           << op.getChannels() << " channels; it must have " << values
           << " for v, and 2 * key_size = " << 2 * keySize
           << " for each key head, whose number must divide the "
           << op.getHeads() << " heads of z";
  return success();
}

LogicalResult DeltaLayerOp::verify() {
  if (getHasInitialState() && !getConvState() && !getState())
    return emitOpError(
        "has has_initial_state, but neither conv_state nor state");
  if (getPadIndexAttr() && !getStateIndices())
    return emitOpError("has pad_index, which needs state_indices");
  if (APFloat eps = getEps(); !eps.isFinite() || eps.convertToFloat() < 0)
    return emitOpError("has eps ")
           << getEpsAttr() << "; it must be finite and at least 0";
  return success(succeeded(verifyConvWeight(*this, "conv_weight",
                                            getConvWeight().getType())) &&
                 succeeded(verifyHeads(*this)) &&
                 succeeded(verifyOperands(*this)));
}
