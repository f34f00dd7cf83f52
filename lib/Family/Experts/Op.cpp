#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/BlockScales.h"

using namespace mlir;
using namespace mlir::kernel;

static int64_t blocksIn(int64_t extent) {
  return llvm::divideCeilSigned(extent, scaleBlock);
}

static TypeList halfTypes(MLIRContext *context) {
  return {Float16Type::get(context), BFloat16Type::get(context)};
}

/// The specs depend on the last two extents, so this comes before them.
static LogicalResult verifyWeights(Operation *op, StringRef name,
                                   ShapedType type, StringRef axes) {
  if (type.getRank() == 3 && type.hasStaticShape() && type.getNumElements() > 0)
    return success();
  return op->emitOpError() << name << " has shape [" << type.getShape()
                           << "]; it must be " << axes
                           << ", static and not empty";
}

static LogicalResult verifyTile(Operation *op, Attribute tile) {
  auto t = dyn_cast_or_null<GemmTileAttr>(tile);
  if (!tile ||
      (t && t == GemmTileAttr::get(op->getContext(), t.getM(), t.getN(), {}, {},
                                   {}, t.getStages(), {}, {}, {})))
    return success();
  return op->emitOpError("has tile ")
         << tile << "; give a #kernel.gemm_tile with only m, n and stages";
}

SmallVector<OperandSpec, 0> GroupedGemmOp::getOperandSpecs() {
  MLIRContext *context = getContext();
  TypeList types = getAScales() ? TypeList() : halfTypes(context),
           f32{Float32Type::get(context)};
  types.push_back(Float8E4M3FNType::get(context));
  Shape weights = getB().getType().getShape();
  SmallVector<OperandSpec, 0> specs{
      {&getAMutable(), "a", {"m", "k"}, types},
      {&getBMutable(),
       "b",
       {"groups", "k", "n"},
       {getA().getType().getElementType()}},
      {&getOffsetsMutable(), "offsets", {"groups"}, indexTypes(context)}};
  for (OpOperand &scales : getAScalesMutable())
    specs.push_back({&scales, "a_scales", {"m", blocksIn(weights[1])}, f32});
  for (OpOperand &scales : getBScalesMutable())
    specs.push_back({&scales,
                     "b_scales",
                     {"groups", blocksIn(weights[1]), blocksIn(weights[2])},
                     f32});
  specs.push_back({&getOutMutable(),
                   "out",
                   {"m", "n"},
                   floatTypes(context),
                   /*isUpdated=*/true});
  return specs;
}

LogicalResult GroupedGemmOp::verify() {
  if (bool(getAScales()) != bool(getBScales()))
    return emitOpError("needs both a_scales and b_scales, or neither");
  return success(succeeded(verifyWeights(*this, "b", getB().getType(),
                                         "[groups, k, n]")) &&
                 succeeded(verifyOperands(*this)) &&
                 succeeded(verifyTile(*this, getTileAttr())));
}

SmallVector<OperandSpec, 0> ExpertsOp::getOperandSpecs() {
  MLIRContext *context = getContext();
  TypeList asX{getX().getType().getElementType()},
      f32{Float32Type::get(context)};
  TypeList weights =
      getW13Scales() ? TypeList{Float8E4M3FNType::get(context)} : asX;
  int64_t experts = getW13().getType().getDimSize(0),
          n = getW13().getType().getDimSize(1) / 2,
          k = getW13().getType().getDimSize(2);
  SmallVector<OperandSpec, 0> specs{
      {&getXMutable(),
       "x",
       {"tokens", k},
       halfTypes(context),
       false,
       &getOutMutable()},
      {&getW13Mutable(), "w13", {experts, 2 * n, k}, weights},
      {&getW2Mutable(), "w2", {experts, k, n}, weights},
      {&getTopkWeightsMutable(),
       "topk_weights",
       {"tokens", "top"},
       floatTypes(context)},
      {&getTopkIdsMutable(),
       "topk_ids",
       {"tokens", "top"},
       indexTypes(context)}};
  for (OpOperand &scales : getW13ScalesMutable())
    specs.push_back(
        {&scales, "w13_scales", {experts, blocksIn(2 * n), blocksIn(k)}, f32});
  for (OpOperand &scales : getW2ScalesMutable())
    specs.push_back(
        {&scales, "w2_scales", {experts, blocksIn(k), blocksIn(n)}, f32});
  specs.push_back({&getOutMutable(), "out", {"tokens", k}, asX});
  return specs;
}

LogicalResult ExpertsOp::verify() {
  if (bool(getW13Scales()) != bool(getW2Scales()))
    return emitOpError("needs both w13_scales and w2_scales, or neither");
  if (failed(verifyWeights(*this, "w13", getW13().getType(),
                           "[experts, 2n, k]")) ||
      failed(verifyOperands(*this)))
    return failure();
  for (auto [name, type] : {std::pair("x", getX().getType()),
                            {"w2", getW2().getType()},
                            {"topk_ids", getTopkIds().getType()},
                            {"out", getOut().getType()}})
    if (llvm::any_of(type.getShape().drop_front(), ShapedType::isDynamic))
      return emitOpError() << name << " is " << type
                           << "; only its first extent may be dynamic";
  int64_t k = getW2().getType().getDimSize(1),
          n = getW2().getType().getDimSize(2);
  if (getW13Scales() && (k % scaleBlock || n % scaleBlock))
    return emitOpError("has k = ")
           << k << " and n = " << n
           << "; with scales, both must be multiples of 128";
  return verifyTile(*this, getTileAttr());
}

LogicalResult ExpertsOp::verifyRegions() {
  return verifyScalarRegion(getBody(), "body", 2, "the gate and up sums");
}
