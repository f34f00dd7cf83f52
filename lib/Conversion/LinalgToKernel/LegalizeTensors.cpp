// Restates the ops on tensors that bufferization or a launch plan cannot take.

#include "FromLinalg.h"

#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELLEGALIZETENSORSPASS
#include "kernel-mlir/Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;

static void assertEqual(ImplicitLocOpBuilder &b, Value x, Value y,
                        const Twine &message) {
  cf::AssertOp::create(
      b, b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, x, y),
      message.str());
}

/// A cast may promise an extent. Folding would keep the promise and lose the
/// cast, so it is checked first.
static void checkCast(tensor::CastOp op) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType()),
       to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  for (auto [d, extent] : llvm::enumerate(to.getShape()))
    if (from.isDynamicDim(d) && !to.isDynamicDim(d))
      assertEqual(b, b.createOrFold<tensor::DimOp>(op.getSource(), d),
                  arith::ConstantIndexOp::create(b, extent),
                  llvm::formatv("the module casts {0} to {1}, so its dimension "
                                "{2} must be {3}",
                                from, to, d, extent));
}

/// Whether the host can work these out before any launch.
static bool followFromExtents(ValueRange values) {
  SetVector<Value> needed(values.begin(), values.end());
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (isa_and_present<tensor::DimOp>(op))
      continue;
    if (!op ||
        !isa<arith::ArithDialect, affine::AffineDialect>(op->getDialect()))
      return false;
    needed.insert_range(op->getOperands());
  }
  return true;
}

/// The verifier checks a slice only where all is static. One in a loop or a
/// branch is its author's to keep in bounds.
static void checkSlice(Operation *op) {
  if (!isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op) ||
      !isa<func::FuncOp>(op->getParentOp()))
    return;
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  if (!followFromExtents(op->getOperands().drop_front(
          slice.getOffsetSizeAndStrideStartOperandIndex())))
    return;
  Value whole = op->getOperand(isa<tensor::InsertSliceOp>(op));
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto index = [&](OpFoldResult x) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), x);
  };
  for (auto [d, offset, size, step] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    auto require = [&, d = d](Value low, Value high) {
      Value holds =
          b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sle, low, high);
      if (!matchPattern(holds, m_One()))
        cf::AssertOp::create(
            b, holds,
            llvm::formatv("a slice of {0} must lie within its dimension {1}",
                          whole.getType(), d)
                .str());
    };
    Value zero = index(b.getIndexAttr(0)), one = index(b.getIndexAttr(1));
    Value span = index(size);
    if (!isOneInteger(step))
      span = b.createOrFold<arith::AddIOp>(
          b.createOrFold<arith::MulIOp>(
              b.createOrFold<arith::SubIOp>(span, one), index(step)),
          one);
    require(zero, index(offset));
    require(span, b.createOrFold<arith::SubIOp>(
                      b.createOrFold<tensor::DimOp>(whole, d), index(offset)));
  }
}

/// Iterations that read and write one element are a reduction, whatever they
/// are called. Fusion would believe the name.
static void nameReductions(linalg::GenericOp op) {
  SmallVector<Attribute> kinds(op.getIteratorTypes().getValue());
  for (OpOperand &output : op.getDpsInitsMutable())
    for (auto [loop, extent] : llvm::enumerate(op.getStaticLoopRanges()))
      if (extent != 1 && op.payloadUsesValueFromOperand(&output) &&
          !op.getMatchingIndexingMap(&output).isFunctionOfDim(loop))
        kinds[loop] = linalg::IteratorTypeAttr::get(
            op.getContext(), utils::IteratorType::reduction);
  op.setIteratorTypesAttr(ArrayAttr::get(op.getContext(), kinds));
}

/// An output that is wholly overwritten gives only its shape, and so may be
/// what its own producer overwrote. Otherwise each op of a chain would trace
/// its extents through all before it.
static void shortenShapeChains(linalg::GenericOp op) {
  for (OpOperand &output : op.getDpsInitsMutable())
    if (auto producer = output.get().getDefiningOp<linalg::GenericOp>();
        producer && !op.payloadUsesValueFromOperand(&output) &&
        op.getMatchingIndexingMap(&output).isPermutation())
      output.set(
          producer.getTiedOpOperand(cast<OpResult>(output.get()))->get());
}

/// The extents that `op` asks for, or none if they are a tensor's data.
static std::optional<SmallVector<Value>> extentsOf(ImplicitLocOpBuilder &b,
                                                   tensor::ReshapeOp op) {
  ArrayRef<int64_t> shape = shapeOf(op);
  if (ShapedType::isDynamicShape(shape) &&
      !op.getShape().getDefiningOp<tensor::FromElementsOp>() &&
      !matchPattern(op.getShape(), m_Constant()))
    return std::nullopt;
  SmallVector<Value> extents;
  for (auto [d, known] : llvm::enumerate(shape)) {
    bool isStatic = ShapedType::isStatic(known);
    Value extent =
        arith::ConstantIndexOp::create(b, isStatic ? known : int64_t(d));
    if (!isStatic)
      extent = b.createOrFold<tensor::ExtractOp>(op.getShape(), extent);
    if (!extent.getType().isIndex())
      extent = b.createOrFold<arith::IndexCastOp>(b.getIndexType(), extent);
    extents.push_back(extent);
  }
  return extents;
}

/// All but the static last dimensions that the two shapes share are collapsed
/// to one, which is then expanded.
static LogicalResult splitReshape(tensor::ReshapeOp op,
                                  PatternRewriter &rewriter) {
  if (!op.getSource().getType().hasRank() || !op.getType().hasRank())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  std::optional<SmallVector<Value>> extents = extentsOf(b, op);
  if (!extents)
    return failure();
  ArrayRef<int64_t> from = shapeOf(op.getSource()), to = shapeOf(op);
  size_t kept = 0;
  while (kept + 1 < std::min(from.size(), to.size()) &&
         from.drop_back(kept).back() > 0 &&
         from.drop_back(kept).back() == to.drop_back(kept).back())
    ++kept;
  auto groupsOf = [&](size_t rank) {
    SmallVector<ReassociationIndices> groups;
    for (size_t d = 0; d < rank; ++d) {
      if (d == 0 || d + kept >= rank)
        groups.emplace_back();
      groups.back().push_back(int64_t(d));
    }
    return groups;
  };

  Value before = arith::ConstantIndexOp::create(b, 1), after = before;
  for (size_t d = 0; d + kept < from.size(); ++d)
    before = b.createOrFold<arith::MulIOp>(
        before, b.createOrFold<tensor::DimOp>(op.getSource(), d));
  for (Value extent : ArrayRef(*extents).drop_back(kept))
    after = b.createOrFold<arith::MulIOp>(after, extent);
  assertEqual(b, before, after,
              "a tensor.reshape must keep the number of elements");

  Value flat = op.getSource();
  if (from.empty())
    flat = withUnitDimensions(b, op.getLoc(), flat, {true});
  else if (from.size() > kept + 1)
    flat = tensor::CollapseShapeOp::create(b, flat, groupsOf(from.size()));
  auto type = cast<RankedTensorType>(op.getType());
  RankedTensorType flatType = to.empty()
                                  ? type.clone({1})
                                  : tensor::CollapseShapeOp::inferCollapsedType(
                                        type, groupsOf(to.size()));
  flat = b.createOrFold<tensor::CastOp>(flatType, flat);
  SmallVector<OpFoldResult> sizes;
  for (auto [known, extent] : llvm::zip(to, *extents))
    sizes.push_back(ShapedType::isStatic(known)
                        ? OpFoldResult(b.getIndexAttr(known))
                        : extent);
  if (to.empty())
    flat = withUnitDimensions(b, op.getLoc(), flat, {});
  else if (to.size() > kept + 1)
    flat = tensor::ExpandShapeOp::create(b, type, flat, groupsOf(to.size()),
                                         sizes);
  rewriter.replaceOp(op, flat);
  return success();
}

/// The verifier allows others, on which the decomposition crashes.
static bool hasOneFloatType(linalg::SoftmaxOp op) {
  Type element = op.getInputOperandType().getElementType();
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element) &&
         element == op.getOutputOperandType().getElementType();
}

static LogicalResult expandSoftmax(linalg::SoftmaxOp op,
                                   PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics() || !hasOneFloatType(op))
    return failure();
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (failed(results))
    return failure();
  rewriter.replaceOp(op, *results);
  return success();
}

static LogicalResult expandPack(linalg::PackOp op, PatternRewriter &rewriter) {
  return linalg::lowerPack(rewriter, op, /*lowerPadLikeWithInsertSlice=*/false);
}

static LogicalResult expandUnpack(linalg::UnPackOp op,
                                  PatternRewriter &rewriter) {
  return linalg::lowerUnPack(rewriter, op,
                             /*lowerUnpadLikeWithExtractSlice=*/false);
}

/// Whether `op` may come from a front end, as opposed to being one of ours.
static bool needsLegalizing(Operation *op) {
  return !isa<KernelOpInterface, tensor::EmptyOp>(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

void kernel::legalizeTensors(Operation *root) {
  auto stop = [](Operation *op) {
    return needsLegalizing(op) ? WalkResult::interrupt()
                               : WalkResult::advance();
  };
  if (!root->walk(stop).wasInterrupted())
    return;
  root->walk(checkCast);
  root->walk(checkSlice);
  root->walk(nameReductions);

  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  patterns.add(splitReshape);
  patterns.add(expandSoftmax);
  patterns.add(expandPack);
  patterns.add(expandUnpack);
  populateExtentPatterns(patterns);
  populateSumPatterns(patterns, /*splitStarts=*/false);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  linalg::populateDecomposePadPatterns(patterns);
  tensor::populateDecomposeTensorConcatPatterns(patterns);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExtractOp::getCanonicalizationPatterns(patterns, context);
  (void)applyPatternsGreedily(root, std::move(patterns));
  root->walk(shortenShapeChains);
}

/// Why `op` cannot run, or nothing. Bufferization would not name the op.
static StringRef obstacleTo(Operation *op, bool isForGpu) {
  if (!needsLegalizing(op))
    return "";
  if (isa<tensor::ReshapeOp>(op))
    return "its extents are a tensor's values, which the host never reads";
  if (isa<linalg::SoftmaxOp>(op))
    return "its input and output must both be f16, bf16, f32 or f64";
  auto stop = [](linalg::LinalgOp) { return WalkResult::interrupt(); };
  if (isForGpu && isa<LoopLikeOpInterface>(op) &&
      op->walk(stop).wasInterrupted())
    return "a launch plan has no loops; unroll it, or use --kernel-to-calls";
  if (!isa<bufferization::BufferizableOpInterface>(op))
    return "it has no lowering from tensors to memory";
  return "";
}

/// Otherwise an argument is named for the first op that uses it, which for
/// linalg depends on the backend.
static void nameByPosition(func::FuncOp function) {
  if (function.isExternal() || function.getOps<linalg::LinalgOp>().empty())
    return;
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    if (!function.getArgAttr(i, nameAttrName))
      function.setArgAttr(
          i, nameAttrName,
          StringAttr::get(function.getContext(), "arg" + Twine(i)));
}

namespace {
struct LegalizeTensors
    : kernel::impl::KernelLegalizeTensorsPassBase<LegalizeTensors> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    bool hasCalls = false;
    module.walk([&](func::CallOp op) { hasCalls |= needsLegalizing(op); });
    OpPassManager inliner(ModuleOp::getOperationName());
    inliner.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    if (hasCalls && failed(runPipeline(inliner, module)))
      return signalPassFailure();

    bool isForGpu = module->hasAttr(plan::targetAttrName);
    for (auto function : module.getOps<func::FuncOp>()) {
      legalizeTensors(function);
      nameByPosition(function);
      function.walk([&](Operation *op) {
        if (StringRef reason = obstacleTo(op, isForGpu); !reason.empty()) {
          emitError(op->getLoc()) << op->getName() << " cannot run: " << reason;
          signalPassFailure();
        }
      });
      // An error that comes after bufferization can then name these.
      function.walk([](Operation *op) {
        if (isa<tensor::ExtractOp, tensor::FromElementsOp, tensor::InsertOp>(
                op) &&
            !isa<NameLoc>(op->getLoc()))
          op->setLoc(NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
      });
    }
  }
};
} // namespace
