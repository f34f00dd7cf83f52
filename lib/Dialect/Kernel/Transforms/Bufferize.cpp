// Takes functions from tensors to memrefs, in the form that a plan needs.

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELBUFFERIZEPASS
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::kernel;

/// The host cannot do floating-point arithmetic, so a kernel does its own.
static void sinkScalars(Region &region) {
  for (bool changed = !region.empty(); changed;) {
    changed = false;
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(region, captured);
    for (Value value : captured) {
      Operation *op = value.getDefiningOp();
      if (!op || op->hasTrait<OpTrait::ConstantLike>() ||
          !isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
        continue;
      Operation *copy = OpBuilder::atBlockBegin(&region.front()).clone(*op);
      replaceAllUsesInRegionWith(
          value, copy->getResult(cast<OpResult>(value).getResultNumber()),
          region);
      if (op->use_empty())
        op->erase();
      // The erased op's operands may be among the values still listed.
      changed = true;
      break;
    }
  }
}

/// Makes the allocation that `result` is a reshape of a view of `argument`.
static LogicalResult writeDirectly(Value result, BlockArgument argument) {
  Value source = result;
  while (isa_and_present<memref::CastOp, memref::ExpandShapeOp>(
      source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  if (auto collapse = source.getDefiningOp<memref::CollapseShapeOp>())
    source = collapse.getSrc();
  auto allocation = source.getDefiningOp<memref::AllocOp>();
  if (!allocation || !allocation.getType().getLayout().isIdentity())
    return failure();

  OpBuilder b(allocation);
  Value view = argument;
  for (Operation *op = result.getDefiningOp(); op != allocation;
       op = op->getOperand(0).getDefiningOp()) {
    Type type = op->getOperand(0).getType();
    if (auto expand = dyn_cast<memref::ExpandShapeOp>(op))
      view = memref::CollapseShapeOp::create(b, op->getLoc(), view,
                                             expand.getReassociationIndices());
    if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op))
      view = memref::ExpandShapeOp::create(b, op->getLoc(), type, view,
                                           collapse.getReassociationIndices(),
                                           allocation.getMixedSizes());
    if (view.getType() != type)
      view = memref::CastOp::create(b, op->getLoc(), type, view);
  }
  allocation.replaceAllUsesWith(view);
  allocation.erase();
  return success();
}

static LogicalResult moveResultsToArguments(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(), "a public function must have one "
                                        "block; use scf for control flow");
  Operation *exit = function.front().getTerminator();
  for (OpOperand &result : exit->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(result.get().getType());
    if (!type)
      return emitError(exit->getLoc(), "a public function may return only "
                                       "tensors and memrefs, not ")
             << result.get().getType();
    OpBuilder b(exit);
    Location loc = result.get().getLoc();
    unsigned number = function.getNumArguments();
    if (failed(function.insertArgument(
            number, MemRefType::get(type.getShape(), type.getElementType()),
            b.getDictionaryAttr({{plan::resultAttrName, b.getUnitAttr()}}),
            loc)))
      return failure();
    BlockArgument argument = function.getArgument(number);
    // Where the arguments go by their positions, so do the results.
    if (function.getArgAttr(0, nameAttrName) == b.getStringAttr("arg0"))
      function.setArgAttr(number, nameAttrName,
                          b.getStringAttr("arg" + Twine(number)));

    FailureOr<plan::Buffer> buffer = plan::describe(b, loc, result.get());
    if (failed(buffer))
      return failure();
    for (auto [d, expected] : llvm::enumerate(buffer->extents)) {
      if (!type.isDynamicDim(d))
        continue;
      Value given = plan::ExtentOp::create(b, loc, argument, d);
      plan::RequireOp::create(
          b, loc,
          arith::CmpIOp::create(b, loc, arith::CmpIPredicate::eq, given,
                                expected),
          llvm::formatv("dimension {0} of result {1} is {{0}; it must be {{1}",
                        d, result.getOperandNumber())
              .str(),
          ValueRange{given, expected});
    }
    if (failed(writeDirectly(result.get(), argument)))
      memref::CopyOp::create(b, loc, result.get(), argument);
  }
  exit->setOperands({});
  function.setType(FunctionType::get(function.getContext(),
                                     function.getArgumentTypes(), {}));
  function.removeResAttrsAttr();
  return success();
}

static void copyWithKernel(memref::CopyOp copy) {
  auto isCopyable = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && memref.getRank() > 0 &&
           ShapedType::isStatic(memref.getShape().back()) &&
           isa<Float16Type, BFloat16Type, Float32Type>(memref.getElementType());
  };
  // A launch plan has no loops, so a copy in one is the host's.
  if (copy->getParentOfType<LoopLikeOpInterface>() ||
      !llvm::all_of(copy->getOperandTypes(), isCopyable))
    return;
  OpBuilder b(copy);
  Location loc = copy.getLoc();
  auto identity = ActivationOp::create(b, loc, copy.getSource(), ValueRange(),
                                       Value(), copy.getTarget(), Value(),
                                       Gating::None, 1, IntegerAttr());
  Block *body = b.createBlock(&identity.getBody(), {}, b.getF32Type(), loc);
  YieldOp::create(b, loc, body->getArgument(0));
  copy.erase();
}

static bool isTensor(Type type) { return isa<TensorType>(type); }

/// The tensors of a kernel written by hand are tiles in registers.
static bool isOnHost(Operation *op) {
  return isa<func::FuncOp>(op) || op->getParentOfType<func::FuncOp>();
}

static LogicalResult bufferizeTensors(ModuleOp module) {
  bool hasTensors = false;
  module.walk([&](Operation *op) {
    hasTensors |= isOnHost(op) && llvm::any_of(op->getResultTypes(), isTensor);
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function || function.isExternal())
      return;
    for (BlockArgument argument : function.getArguments())
      if (isTensor(argument.getType())) {
        hasTensors = true;
        function.setArgAttr(argument.getArgNumber(),
                            BufferizationDialect::kWritableAttrName,
                            BoolAttr::get(op->getContext(), false));
      }
  });
  if (!hasTensors)
    return success();
  OneShotBufferizationOptions options;
  options.opFilter.allowOperation(isOnHost);
  options.bufferizeFunctionBoundaries = true;
  options.setFunctionBoundaryTypeConversion(LayoutMapOption::IdentityLayoutMap);
  BufferizationState state;
  if (failed(runOneShotModuleBufferize(module, options, state)))
    return failure();
  // Loops and branches should not hide which buffer a result is.
  RewritePatternSet patterns(module.getContext());
  scf::ForOp::getCanonicalizationPatterns(patterns, module.getContext());
  scf::IfOp::getCanonicalizationPatterns(patterns, module.getContext());
  FrozenRewritePatternSet frozen(std::move(patterns));
  return success(
      llvm::all_of(module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
        return succeeded(applyPatternsGreedily(function, frozen));
      }));
}

namespace {
struct Bufferize : kernel::impl::KernelBufferizePassBase<Bufferize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(bufferizeTensors(module)))
      return signalPassFailure();
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic() && function.getNumResults() &&
          failed(moveResultsToArguments(function)))
        return signalPassFailure();
    module.walk(copyWithKernel);
    module.walk([](KernelOpInterface op) {
      for (Region &region : op->getRegions())
        sinkScalars(region);
    });
  }
};
} // namespace
