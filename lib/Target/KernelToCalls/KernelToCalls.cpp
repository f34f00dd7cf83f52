// Compiles each kernel op alone, and leaves a call in its place.

#include "Streams.h"
#include "Stub.h"
#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "kernel-mlir/Target/Compiler.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELTOCALLSPASS
#include "kernel-mlir/Conversion/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;

/// A function of `op` alone. `arguments` receives what it must be given.
static OwningOpRef<func::FuncOp> outline(Operation *op,
                                         SmallVectorImpl<Value> &arguments) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  OpBuilder b(op->getContext());
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      op->getLoc(), op->getName().stripDialect(), b.getFunctionType({}, {}));
  Block *body = function->addEntryBlock();
  b.setInsertionPointToEnd(body);
  IRMapping values;
  for (Value value : used) {
    if (matchPattern(value, m_Constant())) {
      b.clone(*value.getDefiningOp(), values);
      continue;
    }
    arguments.push_back(value);
    values.map(value, body->addArgument(value.getType(), value.getLoc()));
  }
  b.clone(*op, values);
  func::ReturnOp::create(b, op->getLoc());
  function->setType(b.getFunctionType(body->getArgumentTypes(), {}));
  return function;
}

static void promise(func::FuncOp function, unsigned argument, int64_t bytes) {
  function.setArgAttr(argument, plan::alignAttrName,
                      Builder(function).getI64IntegerAttr(bytes));
}

/// Whether a view's type neither shows nor rules out that it is aligned.
static bool mayBeAligned(MemRefType type) {
  auto [strides, offset] = type.getStridesAndOffset();
  int64_t width = plan::elementBytes(type.getElementType());
  auto allows = [&](int64_t step) {
    return ShapedType::isDynamic(step) ||
           (step >= 0 && step * width % wideAlignment == 0);
  };
  bool isTiny =
      type.hasStaticShape() && type.getNumElements() * width < wideAlignment;
  return isa<FloatType>(type.getElementType()) && !isTiny &&
         (offset != 0 || ShapedType::isDynamicShape(strides)) &&
         allows(offset) && llvm::is_contained(strides, 1) &&
         llvm::all_of(strides,
                      [&](int64_t step) { return step == 1 || allows(step); });
}

static llvm::Expected<std::string> compile(func::FuncOp function,
                                           const CompileOptions &options) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  function->print(stream, OpPrintingFlags().enableDebugInfo().useLocalScope());
  auto compilation = Compilation::create(text, options);
  if (!compilation)
    return compilation.takeError();
  llvm::Expected<runtime::Bundle> bundle = (*compilation)->bundle();
  if (!bundle)
    return bundle.takeError();
  return bundle->serialize();
}

static llvm::Expected<CompiledOp>
compileForAnyAlignment(func::FuncOp function, const CompileOptions &options) {
  CompiledOp code;
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref || !memref.isStrided())
      continue;
    // A view that starts inside its buffer may be aligned only as an element
    // is.
    if (memref.getStridesAndOffset().second != 0)
      promise(function, number, plan::elementBytes(memref.getElementType()));
    if (mayBeAligned(memref))
      code.alignedArguments.push_back(number);
  }
  if (llvm::Error error = compile(function, options).moveInto(code.bundle))
    return error;
  if (code.alignedArguments.empty())
    return code;
  for (unsigned number : code.alignedArguments)
    promise(function, number, wideAlignment);
  if (llvm::Error error =
          compile(function, options).moveInto(code.alignedBundle))
    return error;
  return code;
}

namespace {

struct KernelToCalls : kernel::impl::KernelToCallsPassBase<KernelToCalls> {
  using Base::Base;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    DenseMap<Operation *, Value> streams = inlineEnqueues(getOperation());
    SmallVector<Operation *> ops;
    getOperation().walk([&](KernelOpInterface op) { ops.push_back(op); });
    for (Operation *op : ops) {
      FailureOr<Value> stream = streams.lookup(op);
      if (async && !*stream)
        stream = tokenArgumentAround(op);
      if (failed(stream) || failed(replaceWithCall(op, *stream, symbols)))
        return signalPassFailure();
    }
  }

  LogicalResult replaceWithCall(Operation *op, Value stream,
                                SymbolTable &symbols) {
    if (op->getNumResults())
      return op->emitOpError("is on tensors; bufferize it first");
    SmallVector<Value> arguments;
    OwningOpRef<func::FuncOp> function = outline(op, arguments);
    llvm::Expected<CompiledOp> code = compileForAnyAlignment(
        *function, {.target = target, .lineInfo = simulate});
    if (!code)
      return op->emitOpError("cannot be compiled: ")
             << toString(code.takeError());
    if (stream)
      arguments.push_back(stream);
    func::FuncOp stub = buildStub(symbols, op->getLoc(), ValueRange(arguments),
                                  *code, simulate);
    OpBuilder b(op);
    func::CallOp::create(b, op->getLoc(), stub, arguments);
    op->erase();
    return success();
  }
};

} // namespace
