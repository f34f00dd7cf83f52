#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/BlockScales.h"

using namespace mlir;
using namespace mlir::kernel;

SmallVector<OperandSpec, 0> ScaledGemmOp::getOperandSpecs() {
  TypeList e4m3{Float8E4M3FNType::get(getContext())},
      f32{Float32Type::get(getContext())};
  Shape weights = getB().getType().getShape();
  int64_t steps = llvm::divideCeilSigned(weights[0], scaleBlock),
          blocks = llvm::divideCeilSigned(weights[1], scaleBlock);
  SmallVector<OperandSpec, 0> specs{
      {&getAMutable(), "a", {"m", "k"}, e4m3},
      {&getBMutable(), "b", {"k", "n"}, e4m3},
      {&getAScalesMutable(), "a_scales", {"m", steps}, f32},
      {&getBScalesMutable(), "b_scales", {steps, blocks}, f32}};
  for (OpOperand &up : getUpMutable())
    specs.push_back({&up, "up", {"k", "n"}, e4m3});
  for (OpOperand &scales : getUpScalesMutable())
    specs.push_back({&scales, "up_scales", {steps, blocks}, f32});
  specs.push_back({&getOutMutable(),
                   "out",
                   {"m", "n"},
                   getOutScales() ? e4m3 : floatTypes(getContext())});
  addExtras(specs, getExtrasMutable(), specs.back());
  for (OpOperand &scales : getOutScalesMutable())
    specs.push_back({&scales, "out_scales", {"m", blocks}, f32});
  return specs;
}

LogicalResult ScaledGemmOp::verify() {
  ShapedType weights = getB().getType();
  if (weights.getRank() != 2 || !weights.hasStaticShape() ||
      weights.getDimSize(0) == 0)
    return emitOpError("b is ")
           << weights
           << "; it must be [k, n] with static extents, and k at least 1";
  if (bool(getUp()) != bool(getUpScales()))
    return emitOpError("needs both up and up_scales, or neither");
  if (getOutScales() && (weights.getDimSize(1) % scaleBlock ||
                         getOut().getType().getShape().take_back() !=
                             weights.getShape().take_back()))
    return emitOpError("quantises in groups of 128, so out needs a static "
                       "width that is a multiple of that; b has ")
           << weights.getDimSize(1) << " columns";
  if (failed(verifyOperands(*this)))
    return failure();
  if (getEpilogue().empty() && (getUp() || !getExtras().empty()))
    return emitOpError("has ") << (getUp() ? "up" : "extras")
                               << ", so it needs an epilogue to use them";
  return success();
}

LogicalResult ScaledGemmOp::verifyRegions() {
  return verifyScalarRegion(
      getEpilogue(), "epilogue", (getUp() ? 2 : 1) + getExtras().size(),
      Twine(getUp() ? "the gate and up sums" : "the sum") +
          ", then one for each extra");
}
