// Fusion on tensors. Each intermediate is still rounded to its type, so only
// the memory traffic changes.

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELFUSEPASS
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;

/// Each extra costs a schedule registers and loads.
static constexpr size_t extrasLimit = 6;

static ShapedType typeOf(Value value) {
  return cast<ShapedType>(value.getType());
}

namespace {

/// Assembles the scalar region of a fused op, and the list of its extras.
class FusedBody {
public:
  FusedBody(Location loc, unsigned leading) : b(loc, loc.getContext()) {
    b.setInsertionPointToEnd(&region.emplaceBlock());
    for (unsigned i = 0; i < leading; ++i)
      region.addArgument(b.getF32Type(), loc);
    this->leading.assign(region.args_begin(), region.args_end());
  }

  /// The element of `tensor`, which becomes an extra.
  Value element(Value tensor) {
    auto [entry, isNew] = extras.insert({tensor, Value()});
    if (isNew)
      entry->second = region.addArgument(b.getF32Type(), b.getLoc());
    return entry->second;
  }

  /// `source` on `first` and then the elements of `tensors`.
  Value apply(Region &source, ValueRange first, ValueRange tensors) {
    if (source.empty())
      return first.front();
    SmallVector<Value> arguments(first);
    for (Value tensor : tensors)
      arguments.push_back(element(tensor));
    IRMapping values;
    values.map(source.getArguments(), arguments);
    for (Operation &op : source.front().without_terminator())
      b.clone(op, values);
    return values.lookupOrDefault(source.front().back().getOperand(0));
  }

  /// What `value` would be after a trip through `tensor`.
  Value round(Value value, Value tensor) {
    Type type = typeOf(tensor).getElementType();
    if (type.isF32())
      return value;
    return arith::ExtFOp::create(
        b, b.getF32Type(), arith::TruncFOp::create(b, type, value).getResult());
  }

  /// A copy of `op` with this region and these extras, which writes `out`.
  template <typename OpT>
  OpT finish(PatternRewriter &rewriter, OpT op, Value result, Value out) {
    YieldOp::create(b, result);
    auto fused = cast<OpT>(rewriter.clone(*op));
    fused->setLoc(b.getLoc());
    fused.getExtrasMutable().assign(
        llvm::to_vector(llvm::make_first_range(extras)));
    fused.getOutMutable().assign(out);
    fused->getResult(0).setType(out.getType());
    Region &body = fused->getRegions().back();
    if (!body.empty())
      rewriter.eraseBlock(&body.front());
    body.takeBody(region);
    return fused;
  }

  SmallVector<Value, 2> leading;

private:
  ImplicitLocOpBuilder b;
  Region region;
  llvm::MapVector<Value, Value> extras;
};

} // namespace

static unsigned leadingCount(GemmOp op) { return op.getUp() ? 2 : 1; }
static unsigned leadingCount(ActivationOp op) { return op.isGated() ? 2 : 1; }

/// On tensors, and writing all of one output.
static bool isPlain(ActivationOp op) {
  return op.hasPureTensorSemantics() && !op.getExpertIds() && !op.getScales();
}

/// The op that makes `value` for `consumer` alone, if it can move there.
template <typename OpT, typename ConsumerT>
static OpT soleProducer(Value value, ConsumerT consumer) {
  auto producer = value.getDefiningOp<OpT>();
  if (!producer || producer->getBlock() != consumer->getBlock() ||
      value == consumer.getOut() ||
      producer.getExtras().size() + consumer.getExtras().size() > extrasLimit ||
      !llvm::all_of(value.getUsers(),
                    [&](Operation *user) { return user == consumer; }))
    return nullptr;
  return producer;
}

static bool canEndWith(GemmOp, ActivationOp consumer) {
  return !isa<Float8E4M3FNType>(typeOf(consumer.getOut()).getElementType());
}
static bool canEndWith(ActivationOp producer, ActivationOp) {
  return isPlain(producer);
}

static SmallVector<Value> inputsOf(ActivationOp op) {
  SmallVector<Value> inputs{op.getInput()};
  llvm::append_range(inputs, op.getExtras());
  return inputs;
}

/// An ungated activation becomes the end of its producer's region.
template <typename OpT>
static LogicalResult fuseIntoProducer(ActivationOp op,
                                      PatternRewriter &rewriter) {
  if (!isPlain(op) || op.isGated())
    return failure();
  SmallVector<Value> inputs = inputsOf(op);
  for (Value made : inputs) {
    OpT producer = soleProducer<OpT>(made, op);
    if (!producer || !canEndWith(producer, op) ||
        typeOf(made).getShape() != typeOf(op.getOut()).getShape())
      continue;
    FusedBody body(rewriter.getFusedLoc({producer.getLoc(), op.getLoc()}),
                   leadingCount(producer));
    Value value = body.round(body.apply(producer->getRegions().back(),
                                        body.leading, producer.getExtras()),
                             made);
    auto arguments = llvm::map_to_vector(inputs, [&](Value input) {
      return input == made ? value : body.element(input);
    });
    Value result = body.apply(op.getBody(), arguments, {});
    rewriter.replaceOp(op,
                       body.finish(rewriter, producer, result, op.getOut()));
    return success();
  }
  return failure();
}

/// The gate or up part of one dimension of `tensor`.
static Value part(OpBuilder &b, ActivationOp op, Value tensor, size_t dimension,
                  int64_t which) {
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, op.getLoc(), tensor);
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> steps(sizes.size(), b.getIndexAttr(1));
  bool halves = op.getGating() == Gating::Halves;
  offsets[dimension] = b.getIndexAttr(halves ? which * op.getWidth() : which);
  sizes[dimension] = b.getIndexAttr(op.getWidth());
  steps[dimension] = b.getIndexAttr(halves ? 1 : 2);
  return tensor::ExtractSliceOp::create(b, op.getLoc(), tensor, offsets, sizes,
                                        steps);
}

/// A tile that was chosen for one product may be illegal for two.
static bool canGainUp(GemmOp op) { return !op.getUp() && !op.getTileAttr(); }

/// A GEMM and a gated activation become a gated GEMM on two views of b.
static LogicalResult fuseGated(ActivationOp op, PatternRewriter &rewriter) {
  if (!isPlain(op) || !op.isGated() || op.getWidth() == 0)
    return failure();
  auto gemm = soleProducer<GemmOp>(op.getInput(), op);
  if (!gemm || !canGainUp(gemm) || !canEndWith(gemm, op) ||
      2 * gemm.getExtras().size() + op.getExtras().size() > extrasLimit)
    return failure();
  // Every other element of a row would have to be repacked.
  if (op.getGating() == Gating::Interleaved && !gemm.getTransposeB())
    return failure();
  ShapedType b = typeOf(gemm.getB());
  size_t n = b.getRank() - (gemm.getTransposeB() ? 2 : 1);
  if (b.isDynamicDim(n) || llvm::any_of(gemm.getExtras(), [](Value extra) {
        return ShapedType::isDynamic(typeOf(extra).getShape().back());
      }))
    return failure();

  FusedBody body(rewriter.getFusedLoc({gemm.getLoc(), op.getLoc()}), 2);
  SmallVector<Value, 2> values, weights;
  for (int64_t which : {0, 1}) {
    auto extras = llvm::map_to_vector(gemm.getExtras(), [&](Value extra) {
      ArrayRef<int64_t> shape = typeOf(extra).getShape();
      return shape.back() == 1
                 ? extra
                 : part(rewriter, op, extra, shape.size() - 1, which);
    });
    values.push_back(
        body.round(body.apply(gemm.getEpilogue(), body.leading[which], extras),
                   op.getInput()));
    weights.push_back(part(rewriter, op, gemm.getB(), n, which));
  }
  Value result = body.apply(op.getBody(), values, op.getExtras());
  GemmOp fused = body.finish(rewriter, gemm, result, op.getOut());
  fused.getBMutable().assign(weights[0]);
  fused.getUpMutable().assign(weights[1]);
  rewriter.replaceOp(op, fused);
  return success();
}

/// A GEMM whose extra is another product with the same `a` becomes gated.
static LogicalResult fuseSibling(GemmOp op, PatternRewriter &rewriter) {
  auto isSimple = [](GemmOp gemm) {
    return canGainUp(gemm) && gemm.getARegion().empty() &&
           gemm.getBRegion().empty();
  };
  if (!isSimple(op))
    return failure();
  for (Value made : op.getExtras()) {
    auto sibling = soleProducer<GemmOp>(made, op);
    if (!sibling || !isSimple(sibling) || sibling.getA() != op.getA() ||
        sibling.getB().getType() != op.getB().getType() || made == op.getB() ||
        sibling.getTransposeA() != op.getTransposeA() ||
        sibling.getTransposeB() != op.getTransposeB() ||
        sibling.getBatchInvariant() != op.getBatchInvariant())
      continue;
    FusedBody body(rewriter.getFusedLoc({sibling.getLoc(), op.getLoc()}), 2);
    Value up = body.round(
        body.apply(sibling.getEpilogue(), body.leading[1], sibling.getExtras()),
        made);
    SmallVector<Value> arguments{body.leading[0]};
    for (Value extra : op.getExtras())
      arguments.push_back(extra == made ? up : body.element(extra));
    Value result = body.apply(op.getEpilogue(), arguments, {});
    GemmOp fused = body.finish(rewriter, op, result, op.getOut());
    fused.getUpMutable().assign(sibling.getB());
    rewriter.replaceOp(op, fused);
    return success();
  }
  return failure();
}

/// Whether `value` is the gate (0) or up (1) part of the rows of `source`.
static bool isPartOf(Value value, Value source, Gating gating, int64_t which) {
  auto slice = value.getDefiningOp<tensor::ExtractSliceOp>();
  ShapedType type = typeOf(source);
  if (!slice || slice.getSource() != source ||
      slice.getType().getRank() != type.getRank())
    return false;
  int64_t last = type.getRank() - 1, width = slice.getType().getDimSize(last);
  SmallVector<int64_t> offsets(last + 1, 0), steps(last + 1, 1);
  offsets[last] = gating == Gating::Halves ? which * width : which;
  steps[last] = gating == Gating::Halves ? 1 : 2;
  if (width < 1 || type.getDimSize(last) != 2 * width ||
      slice.getStaticOffsets() != ArrayRef(offsets) ||
      slice.getStaticStrides() != ArrayRef(steps))
    return false;
  return llvm::all_of(llvm::seq(last), [&](int64_t d) {
    return ValueBoundsConstraintSet::compare(
        {value, d}, ValueBoundsConstraintSet::EQ, {source, d});
  });
}

/// An activation of two slices of one tensor becomes a gated one of the whole.
static LogicalResult gateSlices(ActivationOp op, PatternRewriter &rewriter) {
  auto slice = op.getInput().getDefiningOp<tensor::ExtractSliceOp>();
  if (!isPlain(op) || op.isGated() || !slice)
    return failure();
  SmallVector<Value> inputs = inputsOf(op);
  for (Gating gating : {Gating::Halves, Gating::Interleaved}) {
    auto partsAmong = [&](ArrayRef<Value> values, int64_t which) {
      return llvm::any_of(values, [&](Value value) {
        return typeOf(value).getShape() == slice.getType().getShape() &&
               isPartOf(value, slice.getSource(), gating, which);
      });
    };
    if (!partsAmong(inputs, 0) || !partsAmong(inputs, 1))
      continue;
    FusedBody body(op.getLoc(), 2);
    auto arguments = llvm::map_to_vector(inputs, [&](Value input) {
      for (int64_t which : {0, 1})
        if (partsAmong(input, which))
          return body.leading[which];
      return body.element(input);
    });
    Value result = body.apply(op.getBody(), arguments, {});
    ActivationOp fused = body.finish(rewriter, op, result, op.getOut());
    fused.getInputMutable().assign(slice.getSource());
    fused.setGating(gating);
    rewriter.replaceOp(op, fused);
    return success();
  }
  return failure();
}

void kernel::populateFusionPatterns(RewritePatternSet &patterns) {
  patterns.add(fuseIntoProducer<GemmOp>);
  patterns.add(fuseIntoProducer<ActivationOp>);
  patterns.add(fuseGated);
  patterns.add(fuseSibling);
  patterns.add(gateSlices);
  // A tensor.dim would otherwise count as a second user.
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::EmptyOp::getCanonicalizationPatterns(patterns, patterns.getContext());
}

namespace {
struct Fuse : kernel::impl::KernelFusePassBase<Fuse> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateFusionPatterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
