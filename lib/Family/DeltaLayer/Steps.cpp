#include "DeltaLayer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::kernel;

static Expr silu(ImplicitLocOpBuilder &b, const Expr &x) {
  Expr below = Expr::apply<math::ExpOp>(-x) + 1.0;
  return {b, arith::DivFOp::create(b, x.value(), below.value(),
                                   arith::FastMathFlags::arcp)};
}

/// Padding stays zero, whatever its gate holds.
Expr kernel::gatedNorm(ImplicitLocOpBuilder &b, DeltaLayerOp layer,
                       const Expr &x, const Expr &squares, const Expr &weight,
                       const Expr &gate) {
  Expr mean = fma(squares, 1.0 / double(layer.getValueSize()),
                  layer.getEps().convertToFloat());
  return select(equal(x, 0.0), 0.0,
                x * Expr::apply<math::RsqrtOp>(mean) * weight * silu(b, gate));
}

/// Starts the region's block, whose arguments are f32.
static SmallVector<Expr> enter(ImplicitLocOpBuilder &b, Region &region,
                               size_t arguments) {
  Block *block =
      b.createBlock(&region, {}, SmallVector<Type>(arguments, b.getF32Type()),
                    SmallVector<Location>(arguments, b.getLoc()));
  return llvm::map_to_vector(block->getArguments(),
                             [&](Value x) { return Expr(b, x); });
}

/// Splits the last dimension.
static Value expanded(ImplicitLocOpBuilder &b, Value memref,
                      ArrayRef<OpFoldResult> sizes) {
  int64_t kept = cast<MemRefType>(memref.getType()).getRank() - 1;
  SmallVector<ReassociationIndices> groups(kept + 1);
  for (int64_t d : llvm::seq<int64_t>(sizes.size()))
    groups[std::min(d, kept)].push_back(d);
  return memref::ExpandShapeOp::create(b, decomposeMixedValues(sizes).first,
                                       memref, groups, sizes);
}

LayerSteps::LayerSteps(ImplicitLocOpBuilder &b, DeltaLayerOp layer,
                       ValueRange buffers, OpFoldResult tokens) {
  DeltaLayerOp::Adaptor in(buffers, layer);
  auto fixed = [&](int64_t x) -> OpFoldResult { return b.getIndexAttr(x); };
  // An op takes these flags only beside its state.
  auto flagsFor = [&](Value state) {
    return state ? in.getHasInitialState() : Value();
  };

  mixed =
      memref::AllocOp::create(b, ArrayRef{tokens, fixed(layer.getChannels())},
                              layer.getQkv().getType().getElementType());
  convolution = CausalConvOp::create(
      b, TypeRange(), in.getQkv(), in.getConvWeight(), /*bias=*/Value(),
      in.getCuSeqlens(), in.getStateIndices(), flagsFor(in.getConvState()),
      mixed, in.getConvState(), layer.getPadIndexAttr());
  {
    OpBuilder::InsertionGuard guard(b);
    Expr sum = enter(b, convolution.getActivation(), 1)[0];
    YieldOp::create(b, silu(b, sum).value());
  }

  auto headsFrom = [&](int64_t channel, int64_t heads, int64_t size) {
    Value columns = memref::SubViewOp::create(
        b, mixed, ArrayRef{fixed(0), fixed(channel)},
        ArrayRef{tokens, fixed(heads * size)}, ArrayRef{fixed(1), fixed(1)});
    return expanded(b, columns, {tokens, fixed(heads), fixed(size)});
  };
  int64_t keys = layer.getKeyChannels(), keySize = keys / layer.getKeyHeads();
  Value q = headsFrom(0, layer.getKeyHeads(), keySize),
        k = headsFrom(keys, layer.getKeyHeads(), keySize),
        v = headsFrom(2 * keys, layer.getHeads(), layer.getValueSize());
  rule = DeltaRuleOp::create(
      b, q, k, v, in.getG(), in.getBeta(), in.getALog(), in.getDtBias(),
      in.getState(), flagsFor(in.getState()), in.getCuSeqlens(),
      in.getStateIndices(), /*checkpoint_starts=*/Value(), /*scale=*/Value(),
      in.getOut(), in.getState(), /*checkpoints=*/Value(), Gate::Raw,
      /*l2norm=*/true, /*beta_sigmoid=*/true, /*checkpoint_every=*/0,
      /*batch_invariant=*/false, /*no_split=*/false, /*keep_empty=*/false,
      /*tile=*/Attribute());
  rule.setPadIndexAttr(layer.getPadIndexAttr());

  Value weight = expanded(b, in.getNormWeight(),
                          {fixed(1), fixed(1), fixed(layer.getValueSize())});
  norm =
      RowsOp::create(b, TypeRange(), ValueRange{in.getOut(), weight, in.getZ()},
                     ValueRange{in.getOut()}, RowTileAttr());
  OpBuilder::InsertionGuard guard(b);
  SmallVector<Expr> x = enter(b, norm.getBody(), 3);
  Expr squares(b, ReduceOp::create(b, b.getF32Type(), Reduction::Add,
                                   (x[0] * x[0]).value()));
  ResultsOp::create(b, gatedNorm(b, layer, x[0], squares, x[1], x[2]).value());
}

LayerSteps::~LayerSteps() {
  for (KernelOpInterface step : inOrder())
    step->erase();
}
