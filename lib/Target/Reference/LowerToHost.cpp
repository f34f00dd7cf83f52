#include "LowerToHost.h"

#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace {

/// Conversions between f32 and f8E4M3FN, which LLVM lacks, on the bits.
class E4M3Builder : public ImplicitLocOpBuilder {
public:
  explicit E4M3Builder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value widen(Value small) {
    Value byte = make<arith::ExtUIOp>(
        getI32Type(), make<arith::BitcastOp>(getI8Type(), small));
    Value magnitude = make<arith::AndIOp>(byte, integer(0x7f));
    Value normal = make<arith::AddIOp>(
        make<arith::ShLIOp>(magnitude, integer(shift)), integer(rebias));
    Value subnormal = bits(make<arith::MulFOp>(
        make<arith::SIToFPOp>(getF32Type(), magnitude), real(0x1p-9F)));
    Value result = pick(CmpIPredicate::ult, magnitude, 8, subnormal, normal);
    result =
        pick(CmpIPredicate::eq, magnitude, 0x7f, integer(quietNaN), result);
    Value sign = make<arith::ShLIOp>(make<arith::AndIOp>(byte, integer(0x80)),
                                     integer(24));
    return make<arith::BitcastOp>(getF32Type(),
                                  make<arith::OrIOp>(sign, result));
  }

  /// To nearest even. What is too large becomes NaN.
  Value narrow(Value value, Type type) {
    Value size = make<math::AbsFOp>(value), magnitude = bits(size);
    Value isOdd = make<arith::AndIOp>(
        make<arith::ShRUIOp>(magnitude, integer(shift)), integer(1));
    Value rounded =
        make<arith::AddIOp>(make<arith::AddIOp>(magnitude, isOdd),
                            integer((1 << (shift - 1)) - 1 - rebias));
    Value normal = make<arith::MinUIOp>(
        make<arith::ShRUIOp>(rounded, integer(shift)), integer(0x7f));
    // At 2^14, an f32's last bit is worth the least subnormal.
    Value subnormal = make<arith::AndIOp>(
        bits(make<arith::AddFOp>(size, real(0x1p14F))), integer(0xf));
    Value result = pick(CmpIPredicate::ult, magnitude, rebias + (8 << shift),
                        subnormal, normal);
    Value sign = make<arith::AndIOp>(
        make<arith::ShRUIOp>(bits(value), integer(24)), integer(0x80));
    return make<arith::BitcastOp>(
        type,
        make<arith::TruncIOp>(getI8Type(), make<arith::OrIOp>(sign, result)));
  }

private:
  /// The differences in mantissa bits, and in exponent bias.
  static constexpr int32_t shift = 23 - 3, rebias = (127 - 7) << 23;
  static constexpr int32_t quietNaN = 0x7fc00000;

  template <typename OpT, typename... Args>
  Value make(Args... args) {
    return OpT::create(*this, args...);
  }
  Value integer(int32_t value) {
    return make<arith::ConstantOp>(getI32IntegerAttr(value));
  }
  Value real(float value) {
    return make<arith::ConstantOp>(getF32FloatAttr(value));
  }
  Value bits(Value value) {
    return make<arith::BitcastOp>(getI32Type(), value);
  }
  Value pick(CmpIPredicate predicate, Value x, int32_t y, Value yes, Value no) {
    return make<arith::SelectOp>(make<arith::CmpIOp>(predicate, x, integer(y)),
                                 yes, no);
  }
};

/// The `math` ops that neither LLVM nor every C library has. Null for others.
Value restateMath(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto isOfClass = [&](llvm::FPClassTest test) -> Value {
    return LLVM::IsFPClass::create(b, b.getI1Type(), op->getOperand(0), test);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::IsInfOp) { return isOfClass(llvm::fcInf); })
      .Case([&](math::IsNormalOp) { return isOfClass(llvm::fcNormal); })
      .Case([&](math::RsqrtOp root) {
        return arith::DivFOp::create(
            b, arith::ConstantOp::create(b, b.getOneAttr(root.getType())),
            math::SqrtOp::create(b, root.getOperand()));
      })
      .Case([&](math::FPowIOp power) -> Value {
        // LLVM takes only an exponent of C's int.
        if (power.getRhs().getType().isInteger(32))
          return {};
        auto wide = [&](Value x) -> Value {
          return x.getType().isF64()
                     ? x
                     : arith::ExtFOp::create(b, b.getF64Type(), x);
        };
        Value result = math::PowFOp::create(
            b, wide(power.getLhs()),
            arith::SIToFPOp::create(b, b.getF64Type(), power.getRhs()));
        for (Type type : {Type(b.getF32Type()), power.getType()})
          if (!power.getType().isF64() && result.getType() != type)
            result = arith::TruncFOp::create(b, type, result);
        return result;
      })
      .Case([&](math::ClampFOp clamp) {
        return arith::MaximumFOp::create(
            b, arith::MinimumFOp::create(b, clamp.getValue(), clamp.getMax()),
            clamp.getMin());
      })
      .Default(Value());
}

/// Has a conversion between e4m3 and any type but f32 go through f32.
void convertThroughF32(Operation *op) {
  if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
    return;
  Value value = op->getOperand(0);
  std::array ends{value.getType(), op->getResultTypes().front()};
  if (llvm::none_of(ends, llvm::IsaPred<Float8E4M3FNType>) ||
      llvm::any_of(ends, llvm::IsaPred<Float32Type>))
    return;
  IRRewriter b(op);
  for (Type type : {Type(b.getF32Type()), ends[1]})
    value = convertScalarToDtype(b, op->getLoc(), value, type,
                                 /*isUnsignedCast=*/false);
  b.replaceOp(op, value);
}

/// Upstream's lowering takes only one dynamic extent from each dimension.
Value restateExpansion(memref::ExpandShapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape(),
                            strides(sizes.size());
  auto [known, knownOffset] = op.getType().getStridesAndOffset();
  auto simplest = [&](int64_t number, Value value) -> OpFoldResult {
    if (ShapedType::isStatic(number))
      return b.getIndexAttr(number);
    return value;
  };
  for (auto [group, innermost] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t d : llvm::reverse(group)) {
      Value size = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[d]);
      sizes[d] = simplest(op.getType().getDimSize(d), size);
      strides[d] = simplest(known[d], stride);
      stride = arith::MulIOp::create(b, stride, size);
    }
  }
  return memref::ReinterpretCastOp::create(
      b, op.getType(), source.getBaseBuffer(),
      simplest(knownOffset, source.getOffset()), sizes, strides);
}

/// Removes what has no lowering to LLVM, or an inexact one.
struct Legalize : PassWrapper<Legalize, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Legalize)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    getOperation().walk(convertThroughF32);
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *op) {
      if (auto math = dyn_cast<arith::ArithFastMathInterface>(op))
        op->setAttr(math.getFastMathAttrName(),
                    rewriter.getAttr<arith::FastMathFlagsAttr>(
                        arith::FastMathFlags::none));
      auto converts = [&](Value small, Value wide) {
        return isa<Float8E4M3FNType>(small.getType()) && wide.getType().isF32();
      };
      rewriter.setInsertionPoint(op);
      if (isa<plan::RequireOp, plan::RequireDisjointOp>(op))
        op->erase();
      else if (auto copy = dyn_cast<memref::CopyOp>(op))
        rewriter.replaceOpWithNewOp<linalg::CopyOp>(op, copy.getSource(),
                                                    copy.getTarget());
      else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op);
               expand && expand.getType().getNumDynamicDims() > 1)
        rewriter.replaceOp(op, restateExpansion(expand));
      else if (Value simpler = restateMath(op))
        rewriter.replaceOp(op, simpler);
      else if (auto ext = dyn_cast<arith::ExtFOp>(op);
               ext && converts(ext.getIn(), ext))
        rewriter.replaceOp(op, E4M3Builder(op).widen(ext.getIn()));
      else if (auto trunc = dyn_cast<arith::TruncFOp>(op);
               trunc && converts(trunc, trunc.getIn()))
        rewriter.replaceOp(
            op, E4M3Builder(op).narrow(trunc.getIn(), trunc.getType()));
    });
  }
};

struct ToLLVM : PassWrapper<ToLLVM, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ToLLVM)

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect, LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    MLIRContext *context = &getContext();
    RewritePatternSet expansions(context);
    arith::populateCeilFloorDivExpandOpsPatterns(expansions);
    arith::populateExpandBFloat16Patterns(expansions);
    memref::populateExpandStridedMetadataPatterns(expansions);
    populateMathToLibmConversionPatterns(expansions);

    LLVMTypeConverter types(context);
    RewritePatternSet patterns(context);
    populateAffineToStdConversionPatterns(patterns);
    populateSCFToControlFlowConversionPatterns(patterns);
    arith::populateArithToLLVMConversionPatterns(types, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
    populateFuncToLLVMConversionPatterns(types, patterns);
    populateMathToLLVMConversionPatterns(types, patterns);
    ub::populateUBToLLVMConversionPatterns(types, patterns);
    LLVMConversionTarget target(*context);
    target.addLegalOp<ModuleOp>();

    if (failed(applyPatternsGreedily(getOperation(), std::move(expansions))) ||
        failed(
            applyFullConversion(getOperation(), target, std::move(patterns))))
      return signalPassFailure();
    SmallVector<UnrealizedConversionCastOp> casts;
    getOperation().walk(
        [&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
    reconcileUnrealizedCasts(casts);
  }
};

} // namespace

void kernel::buildHostPipeline(OpPassManager &pm) {
  pm.addPass(createKernelToLinalgPass());
  pm.addPass(std::make_unique<Legalize>());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(std::make_unique<ToLLVM>());
}
