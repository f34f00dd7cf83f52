// Elementwise ops become `kernel.activation` where they can, since that fuses
// with a GEMM. The others, and reductions along a row, become `kernel.rows`.

#include "FromLinalg.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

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

/// Whether a scalar region may use `value`, which is from outside it.
static bool canCapture(Value value, int depth = 0) {
  if (floatConstant(value) || matchPattern(value, m_Constant()))
    return true;
  if (!value.getType().isF32())
    return false;
  // The host's arithmetic moves into the region later.
  Operation *op = value.getDefiningOp();
  return !op ||
         !isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
         (depth < 8 &&
          llvm::all_of(
              op->getOperands(),
              [&](Value operand) { return canCapture(operand, depth + 1); }));
}

static bool isOnlyYielded(Value value) {
  return llvm::all_of(value.getUsers(), llvm::IsaPred<linalg::YieldOp>);
}

static bool canPromote(Block &body) {
  auto isUsable = [&](Value value) {
    if (value.getParentBlock() != &body && !canCapture(value))
      return false;
    Type type = value.getType();
    // e4m3 is only loaded and stored.
    if (isa<Float8E4M3FNType>(type))
      return isa<BlockArgument>(value)
                 ? llvm::all_of(value.getUsers(), llvm::IsaPred<arith::ExtFOp>)
                 : value.getDefiningOp<arith::TruncFOp>() &&
                       isOnlyYielded(value);
    return isFloat(type) || type.isInteger(1) || type.isSignlessInteger(32) ||
           type.isSignlessInteger(64);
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

static std::optional<Reduction> reductionOf(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Reduction>>(op)
      .Case([](arith::AddFOp) { return Reduction::Add; })
      .Case([](arith::MaximumFOp) { return Reduction::Maximum; })
      .Case([](arith::MinimumFOp) { return Reduction::Minimum; })
      .Case([](arith::MaxNumFOp) { return Reduction::MaxNum; })
      .Case([](arith::MinNumFOp) { return Reduction::MinNum; })
      .Default(std::nullopt);
}

namespace {
class RowWork {
public:
  explicit RowWork(LinalgOp op) : op(op), b(op.getLoc(), op) {}
  bool match();
  /// Gives what replaces the op's results.
  SmallVector<Value> build();

private:
  /// An array that the body reads or the op writes.
  struct Use {
    OpOperand *operand;
    SmallVector<int64_t> positions;
  };

  bool matchReductions();
  bool place(OpOperand &operand, SmallVectorImpl<Use> &uses);
  SmallVector<Value> promote(Region &region);

  LinalgOp op;
  ImplicitLocOpBuilder b;
  /// The loop of each dimension of the new op. The last is along a row.
  SmallVector<AffineExpr> frame;
  SmallVector<Use> inputs, outs;
  /// Arguments of the body that stand for one scalar throughout.
  IRMapping scalars;
  /// The operands that join a running result.
  DenseMap<OpOperand *, Reduction> reduced;
};
} // namespace

bool RowWork::matchReductions() {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  if (loops.size() != 1 || !op.hasPureTensorSemantics())
    return false;
  // A dimension that was kept as a 1 is where the row was.
  if (!frame.empty() && isa<AffineConstantExpr>(frame.back()))
    frame.pop_back();
  AffineExpr along = b.getAffineDimExpr(loops[0]);
  if (llvm::is_contained(frame, along))
    return false;
  frame.push_back(along);
  for (auto [total, next] : llvm::zip(op.getRegionOutputArgs(),
                                      op.getBlock()->back().getOperands())) {
    Operation *combiner = next.getDefiningOp();
    if (!total.hasOneUse() || *total.user_begin() != combiner ||
        !next.hasOneUse() || !reductionOf(combiner))
      return false;
    reduced[&combiner->getOpOperand(combiner->getOperand(0) == total)] =
        *reductionOf(combiner);
  }
  return true;
}

bool RowWork::place(OpOperand &operand, SmallVectorImpl<Use> &uses) {
  auto positions =
      positionsIn(frame, operand.get(), op.getMatchingIndexingMap(&operand));
  if (!positions ||
      (op.hasPureTensorSemantics() && !llvm::is_sorted(*positions)))
    return false;
  uses.push_back({&operand, std::move(*positions)});
  return true;
}

bool RowWork::match() {
  if (!isOnFloats(op) || !op.getNumDpsInits() ||
      op.getBlock()->getNumArguments() != op->getNumOperands() ||
      !canPromote(*op.getBlock()))
    return false;
  AffineMap outMap = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  frame.assign(outMap.getResults());
  if (op.getNumReductionLoops() ? !matchReductions() : !outMap.isPermutation())
    return false;
  if (frame.empty())
    frame.push_back(b.getAffineConstantExpr(0));

  for (OpOperand &operand : op->getOpOperands()) {
    Value argument = op.getBlock()->getArgument(operand.getOperandNumber()),
          source = operand.get();
    bool isOut = op.isDpsInit(&operand);
    if (isOut && (op.getMatchingIndexingMap(&operand) != outMap ||
                  shapeOf(source) != shapeOf(op.getDpsInits()[0]) ||
                  !place(operand, outs)))
      return false;
    // Even an unused input may be what gives a reduction its length.
    if (argument.use_empty() && (isOut || reduced.empty()))
      continue;
    if (auto fill = source.getDefiningOp<linalg::FillOp>();
        isOut && fill && fill.value().getType() == argument.getType())
      source = fill.value();
    if (!isa<ShapedType>(source.getType())) {
      if (!canCapture(source) || !isFloat(source.getType()))
        return false;
      scalars.map(argument, source);
    } else if (!place(operand, inputs)) {
      return false;
    }
  }
  // A reduction of broadcasts alone does far more work than it reads.
  if (!reduced.empty() && llvm::none_of(inputs, [&](const Use &input) {
        return !op.isDpsInit(input.operand) &&
               llvm::set_is_subset(
                   outs[0].positions,
                   DenseSet<int64_t>(llvm::from_range, input.positions));
      }))
    return false;
  // Where the output has a static 1, an input must not have a dynamic extent.
  return llvm::all_of(inputs, [&](const Use &input) {
    return llvm::all_of(input.positions, [&](int64_t position) {
      return llvm::is_contained(outs[0].positions, position) ||
             (!reduced.empty() && position == std::ssize(frame) - 1);
    });
  });
}

/// Repeats the body in f32, rounding wherever it had a 16-bit result.
SmallVector<Value> RowWork::promote(Region &region) {
  Type f32 = b.getF32Type();
  Block &body = *op.getBlock();
  b.createBlock(&region);
  IRMapping values;
  for (const Use &input : inputs)
    values.map(body.getArgument(input.operand->getOperandNumber()),
               region.addArgument(f32, b.getLoc()));
  auto lookup = [&](OpOperand &use) -> Value {
    Value value = scalars.lookupOrDefault(use.get());
    if (std::optional<APFloat> constant = floatConstant(value))
      value = arith::ConstantOp::create(
          b, b.getF32FloatAttr(constant->convertToFloat()));
    value = values.lookupOrDefault(value);
    return reduced.contains(&use)
               ? ReduceOp::create(b, f32, reduced.at(&use), value)
               : value;
  };
  for (Operation &each : body.without_terminator()) {
    if (each.getNumResults() == 1 && floatConstant(each.getResult(0)))
      continue;
    SmallVector<Value> results =
        llvm::map_to_vector(each.getOpOperands(), lookup);
    if (!isa<arith::ExtFOp, arith::TruncFOp>(each)) {
      auto types = llvm::map_to_vector(each.getResultTypes(), [&](Type type) {
        return isFloat(type) ? f32 : type;
      });
      results = clone(b, &each, types, results)->getResults();
    }
    for (auto [old, result] : llvm::zip(each.getResults(), results)) {
      // The op itself rounds what is yielded.
      if (result.getType() != old.getType() && !isOnlyYielded(old))
        result = arith::ExtFOp::create(
            b, f32,
            arith::TruncFOp::create(b, old.getType(), result).getResult());
      values.map(old, result);
    }
  }
  return llvm::map_to_vector(body.back().getOpOperands(), lookup);
}

SmallVector<Value> RowWork::build() {
  auto view = [&](const Use &use) {
    return alignedView(b, b.getLoc(), use.operand->get(), use.positions,
                       frame.size());
  };
  SmallVector<Value> sources = llvm::map_to_vector(inputs, view),
                     targets = llvm::map_to_vector(outs, view);
  if (op.hasPureTensorSemantics())
    for (Value &target : targets)
      target = emptyLike(b, b.getLoc(), target, getElementTypeOrSelf(target));

  ArrayRef<int64_t> shape = shapeOf(targets[0]);
  auto *whole = llvm::find_if(
      sources, [&](Value source) { return shapeOf(source) == shape; });
  Operation *raised = nullptr;
  if (reduced.empty() && targets.size() == 1 && whole != sources.end() &&
      ShapedType::isStatic(shape.back()) && llvm::all_of(sources, [](Value x) {
        return isFloat(getElementTypeOrSelf(x));
      })) {
    Use *first = &inputs[whole - sources.begin()];
    std::rotate(inputs.begin(), first, first + 1);
    std::rotate(sources.begin(), whole, whole + 1);
    raised = ActivationOp::create(b, sources[0], ArrayRef(sources).drop_front(),
                                  Value(), targets[0], Value(), Gating::None, 1,
                                  IntegerAttr());
    YieldOp::create(b, promote(raised->getRegion(0))[0]);
  } else {
    raised = RowsOp::create(b, sources, targets, RowTileAttr());
    ResultsOp::create(b, promote(raised->getRegion(0)));
  }

  b.setInsertionPointAfter(raised);
  auto units = llvm::map_to_vector(shapeOf(op.getDpsInits()[0]),
                                   [](int64_t extent) { return extent == 1; });
  return llvm::map_to_vector(raised->getResults(), [&](Value result) {
    return withUnitDimensions(b, b.getLoc(), result, units);
  });
}

LogicalResult kernel::raiseRowWork(LinalgOp op, RewriterBase &rewriter) {
  RowWork work(op);
  if (!work.match())
    return failure();
  rewriter.replaceOp(op, work.build());
  return success();
}
