#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_LINALGTOKERNELPASS
#include "kernel-mlir/Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

static bool isFloat(Type type) {
  return type.isF16() || type.isBF16() || type.isF32();
}

static bool isFloatTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && isFloat(tensor.getElementType());
}

static bool hasOneFloatResult(LinalgOp op) {
  return op->getNumResults() == 1 && !op.hasIndexSemantics() &&
         llvm::all_of(op->getOperandTypes(), isFloatTensor);
}

/// A transpose or a broadcast: it only moves elements.
static bool isRearrangement(LinalgOp op) {
  return op && hasOneFloatResult(op) && op.getNumDpsInputs() == 1 &&
         op.getBlock()->getTerminator()->getOperand(0) ==
             op.getBlock()->getArgument(0) &&
         op.getIndexingMapsArray()[0].isProjectedPermutation(true) &&
         op.getIndexingMapsArray()[1].isPermutation();
}

namespace {
/// A tensor, and where a loop nest reads it.
struct Read {
  Value tensor;
  AffineMap map;
};
} // namespace

/// The ways to read an operand: first from before any rearrangements.
static SmallVector<Read> readsOf(LinalgOp op, OpOperand &operand) {
  SmallVector<Read> reads{{operand.get(), op.getMatchingIndexingMap(&operand)}};
  for (;;) {
    auto producer = reads.front().tensor.getDefiningOp<LinalgOp>();
    if (!isRearrangement(producer))
      return reads;
    SmallVector<AffineMap> maps = producer.getIndexingMapsArray();
    AffineMap map =
        maps[0].compose(inversePermutation(maps[1])).compose(reads.front().map);
    reads.insert(reads.begin(), {producer->getOperand(0), map});
  }
}

/// The shape that makes `read` an extra of an output indexed by `out`.
static std::optional<SmallVector<int64_t>> extraShape(const Read &read,
                                                      AffineMap out) {
  SmallVector<int64_t> shape(out.getNumResults(), 1);
  int64_t previous = -1;
  for (auto [index, extent] :
       llvm::zip(read.map.getResults(),
                 cast<ShapedType>(read.tensor.getType()).getShape())) {
    if (extent == 1)
      continue;
    std::optional<unsigned> position = out.getResultPosition(index);
    if (!position || *position <= previous)
      return std::nullopt;
    shape[previous = *position] = extent;
  }
  auto type = cast<ShapedType>(read.tensor.getType());
  if (type.getShape() == ArrayRef(shape) ||
      (type.getRank() < int64_t(shape.size()) &&
       getReassociationIndicesForReshape(type, type.clone(shape))))
    return shape;
  return std::nullopt;
}

namespace {
struct Extra {
  Value tensor;
  SmallVector<int64_t> shape;

  static std::optional<Extra> match(LinalgOp op, OpOperand &operand) {
    AffineMap out = op.getIndexingMapsArray().back();
    for (const Read &read : readsOf(op, operand))
      if (auto shape = extraShape(read, out))
        return Extra{read.tensor, std::move(*shape)};
    return std::nullopt;
  }

  Value build(OpBuilder &b, Location loc) const {
    auto type = cast<ShapedType>(tensor.getType());
    if (type.getShape() == ArrayRef(shape))
      return tensor;
    return tensor::ExpandShapeOp::create(
        b, loc, type.clone(shape), tensor,
        *getReassociationIndicesForReshape(type, type.clone(shape)));
  }
};

struct Matrix {
  Value tensor;
  bool isTransposed, isBatched;

  /// `batch` is null if there is none.
  static std::optional<Matrix> match(LinalgOp op, OpOperand &operand,
                                     AffineExpr batch, AffineExpr row,
                                     AffineExpr column) {
    for (const Read &read : readsOf(op, operand)) {
      ArrayRef<AffineExpr> indices = read.map.getResults();
      bool isBatched = indices.size() == 3 && indices.front() == batch;
      indices = indices.drop_front(isBatched);
      if (indices.equals({row, column}) || indices.equals({column, row}))
        return Matrix{read.tensor, indices.front() == column, isBatched};
    }
    return std::nullopt;
  }
};
} // namespace

/// Whether the body is `out + a * b`, with `a` and `b` perhaps widened.
static bool isMultiplyAdd(Block &body) {
  auto source = [](Value value) {
    auto widen = value.getDefiningOp<arith::ExtFOp>();
    return widen ? widen.getIn() : value;
  };
  auto sum = body.getTerminator()->getOperand(0).getDefiningOp<arith::AddFOp>();
  if (!sum || !llvm::is_contained(sum->getOperands(), body.getArgument(2)))
    return false;
  auto product = sum->getOperand(sum.getLhs() == body.getArgument(2))
                     .getDefiningOp<arith::MulFOp>();
  if (!product)
    return false;
  Value x = source(product.getLhs()), y = source(product.getRhs());
  return (x == body.getArgument(0) && y == body.getArgument(1)) ||
         (y == body.getArgument(0) && x == body.getArgument(1));
}

static Value emptyLike(OpBuilder &b, Location loc, Value model) {
  if (model.getDefiningOp<tensor::EmptyOp>())
    return model;
  return tensor::EmptyOp::create(b, loc, tensor::getMixedSizes(b, loc, model),
                                 getElementTypeOrSelf(model));
}

static LogicalResult raiseProduct(LinalgOp op, PatternRewriter &rewriter) {
  if (!hasOneFloatResult(op) || op.getNumDpsInputs() != 2 ||
      op.getNumReductionLoops() != 1 || !isMultiplyAdd(*op.getBlock()) ||
      getElementTypeOrSelf(op->getOperand(0)) !=
          getElementTypeOrSelf(op->getOperand(1)))
    return failure();
  AffineMap out = op.getIndexingMapsArray().back();
  unsigned rank = out.getNumResults();
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if ((rank != 2 && rank != 3) || !out.isProjectedPermutation() ||
      op.getNumLoops() != rank + 1 || out.isFunctionOfDim(reductions.front()))
    return failure();
  AffineExpr batch = rank == 3 ? out.getResult(0) : AffineExpr();
  AffineExpr m = out.getResult(rank - 2), n = out.getResult(rank - 1);
  AffineExpr k = rewriter.getAffineDimExpr(reductions.front());
  auto a = Matrix::match(op, op->getOpOperand(0), batch, m, k);
  auto b = Matrix::match(op, op->getOpOperand(1), batch, k, n);
  OpOperand &init = op->getOpOperand(2);
  std::optional<Extra> addend = Extra::match(op, init);
  if (!a || !b || !addend || (batch && !a->isBatched && !b->isBatched))
    return failure();

  Location loc = op.getLoc();
  auto fill = init.get().getDefiningOp<linalg::FillOp>();
  bool startsAtZero = fill && matchPattern(fill.value(), m_AnyZeroFloat());
  SmallVector<Value, 1> extras;
  if (!startsAtZero)
    extras.push_back(addend->build(rewriter, loc));
  auto gemm = GemmOp::create(
      rewriter, loc, a->tensor, b->tensor, Value(), extras,
      emptyLike(rewriter, loc, init.get()), a->isTransposed, b->isTransposed,
      false, Attribute(), Attribute(), Attribute(), Attribute());
  if (!startsAtZero) {
    Type f32 = rewriter.getF32Type();
    Block *body =
        rewriter.createBlock(&gemm.getEpilogue(), {}, {f32, f32}, {loc, loc});
    YieldOp::create(rewriter, loc,
                    arith::AddFOp::create(rewriter, loc, body->getArgument(0),
                                          body->getArgument(1)));
  }
  rewriter.replaceOp(op, gemm);
  return success();
}

/// The value of a constant, or of a cast of one.
static std::optional<APFloat> floatConstant(Value value) {
  if (FloatAttr attr; matchPattern(value, m_Constant(&attr)))
    return attr.getValue();
  auto cast = value.getDefiningOp<arith::TruncFOp>();
  if (!cast || cast.getRoundingmode() || !isa<FloatType>(cast.getType()))
    return std::nullopt;
  std::optional<APFloat> result = floatConstant(cast.getIn());
  bool isInexact = false;
  if (result)
    result->convert(llvm::cast<FloatType>(cast.getType()).getFloatSemantics(),
                    APFloat::rmNearestTiesToEven, &isInexact);
  return result;
}

static bool canPromote(Block &body) {
  auto isUsable = [&](Value value) {
    if (value.getParentBlock() != &body && !value.getType().isF32() &&
        !matchPattern(value, m_Constant()))
      return false;
    return isFloat(value.getType()) || value.getType().isInteger(1) ||
           value.getType().isSignlessInteger(32) ||
           value.getType().isSignlessInteger(64);
  };
  return llvm::all_of(body, [&](Operation &op) {
    if (op.getNumResults() == 1 && floatConstant(op.getResult(0)))
      return true;
    if (auto cast = dyn_cast<arith::TruncFOp>(op);
        cast && cast.getRoundingmode())
      return false;
    return (isa_and_present<arith::ArithDialect, math::MathDialect>(
                op.getDialect()) ||
            isa<linalg::YieldOp>(op)) &&
           isPure(&op) && !isa<arith::BitcastOp>(op) && !mayTrap(&op) &&
           llvm::all_of(op.getOperands(), isUsable) &&
           llvm::all_of(op.getResults(), isUsable);
  });
}

/// Repeats `body` in f32, rounding wherever it had a 16-bit result.
static Value promote(OpBuilder &b, Block &body, IRMapping &values) {
  Type f32 = b.getF32Type();
  auto lookup = [&](Value value) -> Value {
    if (std::optional<APFloat> constant = floatConstant(value))
      return arith::ConstantOp::create(
          b, value.getLoc(), b.getF32FloatAttr(constant->convertToFloat()));
    return values.lookupOrDefault(value);
  };
  Value yielded = body.getTerminator()->getOperand(0);
  for (Operation &op : body.without_terminator()) {
    if (op.getNumResults() == 1 && floatConstant(op.getResult(0)))
      continue;
    SmallVector<Value> results = llvm::map_to_vector(op.getOperands(), lookup);
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op)) {
      auto types = llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
        return isFloat(type) ? f32 : type;
      });
      results = clone(b, &op, types, results)->getResults();
    }
    for (auto [old, result] : llvm::zip(op.getResults(), results)) {
      // The op itself rounds what is yielded.
      if (result.getType() != old.getType() &&
          !(old == yielded && old.hasOneUse()))
        result = arith::ExtFOp::create(
            b, op.getLoc(), f32,
            arith::TruncFOp::create(b, op.getLoc(), old.getType(), result)
                .getResult());
      values.map(old, result);
    }
  }
  return lookup(yielded);
}

static LogicalResult raiseElementwise(LinalgOp op, PatternRewriter &rewriter) {
  if (!hasOneFloatResult(op) || op.getNumReductionLoops() ||
      isRearrangement(op) ||
      !op.getIndexingMapsArray().back().isPermutation() ||
      !canPromote(*op.getBlock()))
    return failure();
  ArrayRef<int64_t> shape = op.getShape(op.getDpsInitOperand(0));
  if (shape.empty() || ShapedType::isDynamic(shape.back()))
    return failure();

  SmallVector<std::pair<Value, Extra>> inputs;
  for (auto [operand, argument] :
       llvm::zip(op->getOpOperands(), op.getBlock()->getArguments())) {
    if (argument.use_empty())
      continue;
    std::optional<Extra> extra = Extra::match(op, operand);
    if (!extra)
      return failure();
    inputs.emplace_back(argument, std::move(*extra));
  }
  auto *whole = llvm::find_if(inputs, [&](const auto &input) {
    return ArrayRef(input.second.shape) == shape;
  });
  if (whole == inputs.end())
    return failure();
  std::rotate(inputs.begin(), whole, whole + 1);

  Location loc = op.getLoc();
  auto tensors = llvm::map_to_vector(inputs, [&](const auto &input) {
    return input.second.build(rewriter, loc);
  });
  auto activation = ActivationOp::create(
      rewriter, loc, tensors.front(), ArrayRef(tensors).drop_front(), Value(),
      emptyLike(rewriter, loc, op.getDpsInits()[0]), Value(), Gating::None, 1,
      IntegerAttr());
  Block *body = rewriter.createBlock(&activation.getBody());
  IRMapping values;
  for (Value argument : llvm::make_first_range(inputs))
    values.map(argument, body->addArgument(rewriter.getF32Type(), loc));
  YieldOp::create(rewriter, loc, promote(rewriter, *op.getBlock(), values));
  rewriter.replaceOp(op, activation);
  return success();
}

namespace {
struct Raise : OpInterfaceRewritePattern<LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    return success(succeeded(raiseProduct(op, rewriter)) ||
                   succeeded(raiseElementwise(op, rewriter)));
  }
};

struct LinalgToKernel : kernel::impl::LinalgToKernelPassBase<LinalgToKernel> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<Raise>(&getContext());
    populateFusionPatterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
