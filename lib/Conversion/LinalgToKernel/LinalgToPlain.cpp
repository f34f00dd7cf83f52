// The last resort for linalg, after bufferization.

#include "FromLinalg.h"

#include "kernel-mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_LINALGTOPLAINPASS
#include "kernel-mlir/Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

/// Whether a launch plan can say where `buffer` is.
static bool hasKnownOrigin(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::SubViewOp,
                         memref::TransposeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  if (auto argument = dyn_cast<BlockArgument>(buffer))
    return argument.getOwner()->isEntryBlock() &&
           isa<func::FuncOp>(argument.getOwner()->getParentOp());
  if (auto get = buffer.getDefiningOp<memref::GetGlobalOp>())
    return SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
               get, get.getNameAttr())
        .getConstant();
  return isa<memref::AllocOp>(buffer.getDefiningOp());
}

static bool isPlannable(Operation *op) {
  return !op->getParentOfType<LoopLikeOpInterface>() &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           auto memref = dyn_cast<MemRefType>(operand.getType());
           return memref ? memref.isStrided() && hasKnownOrigin(operand)
                         : !isa<ShapedType>(operand.getType());
         });
}

namespace {
class PlainBuilder {
public:
  explicit PlainBuilder(LinalgOp op) : op(op), b(op.getLoc(), op) {}
  /// The result stands before the op, and has not been verified.
  PlainOp build();

private:
  void copy(Operation &each);
  Value lookup(Value value);

  LinalgOp op;
  ImplicitLocOpBuilder b;
  PlainOp plain;
  IRMapping values;
};
} // namespace

/// The host passes a kernel only f32s and wide integers, and does no arithmetic
/// on floats. So the kernel repeats any other arithmetic that it needs.
Value PlainBuilder::lookup(Value value) {
  Operation *source = value.getDefiningOp();
  if (!values.contains(value) && source &&
      isa<arith::ArithDialect, math::MathDialect>(source->getDialect()) &&
      !value.getType().isIndex() && !isa<ShapedType>(value.getType()))
    copy(*source);
  return values.lookupOrDefault(value);
}

void PlainBuilder::copy(Operation &each) {
  // A kernel cannot stop, and an index that is out of bounds reads zero.
  if (isa<cf::AssertOp>(each))
    return;
  if (auto index = dyn_cast<linalg::IndexOp>(each))
    return values.map(index.getResult(),
                      plain.getBody().getArgument(index.getDim()));
  if (auto extent = dyn_cast<memref::DimOp>(each);
      extent && extent.getConstantIndex()) {
    OpBuilder host(plain);
    return values.map(extent.getResult(), host.createOrFold<memref::DimOp>(
                                              each.getLoc(), extent.getSource(),
                                              *extent.getConstantIndex()));
  }
  auto operands = llvm::map_to_vector(
      each.getOperands(), [&](Value operand) { return lookup(operand); });
  if (auto apply = dyn_cast<affine::AffineApplyOp>(each))
    if (auto results = affine::expandAffineMap(b, each.getLoc(),
                                               apply.getAffineMap(), operands))
      return values.map(apply.getResult(), results->front());
  // Dividing by zero would stop the reference backend's process.
  if (mayTrap(&each) && !isa<math::IPowIOp>(each) &&
      !matchPattern(operands[1], m_NonZero())) {
    Type type = operands[1].getType();
    operands[1] = arith::SelectOp::create(
        b,
        arith::CmpIOp::create(
            b, arith::CmpIPredicate::eq, operands[1],
            arith::ConstantOp::create(b, b.getZeroAttr(type))),
        arith::ConstantOp::create(b, b.getOneAttr(type)), operands[1]);
  }
  b.clone(each, values)->setOperands(operands);
}

PlainOp PlainBuilder::build() {
  SmallVector<OpOperand *> inputs;
  SmallVector<AffineMap> maps;
  for (OpOperand &operand : op->getOpOperands())
    if (isa<MemRefType>(operand.get().getType())) {
      maps.push_back(op.getMatchingIndexingMap(&operand));
      if (op.isDpsInput(&operand))
        inputs.push_back(&operand);
    }
  SetVector<Value> tables;
  for (auto load : op.getBlock()->getOps<memref::LoadOp>())
    if (load.getMemRef().getParentBlock() != op.getBlock() &&
        hasKnownOrigin(load.getMemRef()))
      tables.insert(load.getMemRef());
  plain = PlainOp::create(
      b, llvm::map_to_vector(inputs, [](OpOperand *x) { return x->get(); }),
      tables.getArrayRef(), op.getDpsInits(), b.getAffineMapArrayAttr(maps));

  Block *body = b.createBlock(&plain.getBody());
  auto addElement = [&](OpOperand &operand) {
    Value element =
        body->addArgument(getElementTypeOrSelf(operand.get()), b.getLoc());
    if (operand.getOperandNumber() < op.getBlock()->getNumArguments())
      values.map(op.getBlock()->getArgument(operand.getOperandNumber()),
                 element);
  };
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    body->addArgument(b.getIndexType(), b.getLoc());
  for (OpOperand *input : inputs)
    addElement(*input);
  for (Value table : tables)
    values.map(table, body->addArgument(table.getType(), b.getLoc()));
  for (OpOperand &out : op.getDpsInitsMutable())
    addElement(out);
  for (OpOperand *input : op.getDpsInputOperands())
    if (!isa<MemRefType>(input->get().getType())) {
      Value scalar = lookup(input->get());
      values.map(op.getMatchingBlockArgument(input), scalar);
    }

  for (Operation &each : op.getBlock()->without_terminator())
    copy(each);
  ResultsOp::create(
      b, llvm::map_to_vector(op.getBlock()->back().getOperands(),
                             [&](Value value) { return lookup(value); }));
  return plain;
}

/// What the verifier finds wrong with `op`, or nothing.
static std::string faultOf(PlainOp op) {
  std::string fault;
  ScopedDiagnosticHandler handler(op.getContext(), [&](Diagnostic &found) {
    fault = found.str();
    return success();
  });
  (void)verify(op);
  StringRef reason = fault;
  return reason.consume_front("'kernel.plain' op") ? "it" + reason.str()
                                                   : fault;
}

namespace {
struct LinalgToPlain : kernel::impl::LinalgToPlainPassBase<LinalgToPlain> {
  using Base::Base;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](memref::CopyOp op) {
      if (!isPlannable(op))
        return;
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<linalg::CopyOp>(op, op.getSource(),
                                                  op.getTarget());
    });
    getOperation().walk([&](LinalgOp op) {
      if (isPlannable(op) && (reference || failed(raiseRowWork(op, rewriter))))
        makePlain(op);
    });
  }

  void makePlain(LinalgOp op) {
    PlainOp plain = PlainBuilder(op).build();
    std::string fault = faultOf(plain);
    if (!reference && !fault.empty()) {
      emitError(op.getLoc())
          << op->getName() << " cannot run on the GPU: " << fault;
      signalPassFailure();
    } else if (!reference) {
      emitRemark(op.getLoc())
          << op->getName()
          << " gets a plain kernel, which is not tuned; tuned ones take "
             "elementwise work on floats, and contractions and row reductions "
             "on tensors of them";
    }
    (fault.empty() ? op.getOperation() : plain.getOperation())->erase();
  }
};
} // namespace
