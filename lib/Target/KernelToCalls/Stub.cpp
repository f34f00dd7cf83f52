// The other side of the call is lib/Calls/Calls.cpp.

#include "Stub.h"

#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {

class StubBuilder {
public:
  StubBuilder(SymbolTable &symbols, Location loc)
      : symbols(symbols), b(loc, loc.getContext()), i64(b.getI64Type()) {}

  func::FuncOp build(TypeRange types, const CompiledOp &code, bool simulate) {
    auto stub = func::FuncOp::create(b.getLoc(), "kernel_call",
                                     b.getFunctionType(types, {}));
    stub.setPrivate();
    symbols.insert(stub);
    b.setInsertionPointToEnd(stub.addEntryBlock());
    ArrayRef<BlockArgument> arguments = stub.getArguments();
    Value stream;
    if (isa<gpu::AsyncTokenType>(types.back()))
      stream = arguments.consume_back();

    SmallVector<Value> words;
    Value bits = constant(0);
    for (BlockArgument argument : arguments) {
      size_t first = words.size();
      pack(argument, words);
      if (llvm::is_contained(code.alignedArguments, argument.getArgNumber()))
        bits = b.createOrFold<arith::OrIOp>(
            lowBitsOf(cast<MemRefType>(argument.getType()),
                      ArrayRef(words).drop_front(first)),
            bits);
    }
    Value packed = memref::AllocaOp::create(
        b, MemRefType::get({int64_t(words.size())}, i64));
    for (auto [i, word] : llvm::enumerate(words))
      memref::StoreOp::create(
          b, word, packed,
          ValueRange{arith::ConstantIndexOp::create(b, int64_t(i))});

    SmallVector<Value> operands = embed(code.bundle);
    if (!code.alignedBundle.empty()) {
      // The sign bit shows a negative stride, along which TMA cannot step.
      Value isAligned = isZero(arith::AndIOp::create(
          b, bits, constant(INT64_MIN | (wideAlignment - 1))));
      for (auto [operand, faster] :
           llvm::zip(operands, embed(code.alignedBundle)))
        operand = arith::SelectOp::create(b, isAligned, faster, operand);
    }
    operands.append({addressOf(packed), constant(simulate)});
    if (stream)
      operands.push_back(stream);
    auto call = func::CallOp::create(
        b, callee(stream ? "kernelMlirEnqueue" : "kernelMlirCall", operands),
        operands);
    cf::AssertOp::create(b, isZero(call.getResult(0)),
                         "a kernel-mlir call failed");
    func::ReturnOp::create(b);
    return stub;
  }

private:
  /// The handle, the bundle and its size.
  SmallVector<Value> embed(StringRef bundle) {
    Value handle = global("kernel_handle", b.getI64TensorAttr(0), false);
    Value bytes = global(
        "kernel_bundle",
        DenseElementsAttr::getFromRawBuffer(
            RankedTensorType::get({int64_t(bundle.size())}, b.getI8Type()),
            ArrayRef(bundle.data(), bundle.size())),
        true);
    return {addressOf(handle), addressOf(bytes),
            constant(int64_t(bundle.size()))};
  }

  /// The OR of a memref's address and its dynamic strides in bytes.
  Value lowBitsOf(MemRefType type, ArrayRef<Value> words) {
    Value bits = words.front();
    Value width = constant(plan::elementBytes(type.getElementType()));
    for (auto [known, stride] : llvm::zip(type.getStridesAndOffset().first,
                                          words.take_back(type.getRank())))
      if (ShapedType::isDynamic(known))
        bits = arith::OrIOp::create(b, bits,
                                    arith::MulIOp::create(b, stride, width));
    return bits;
  }

  Value isZero(Value value) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value,
                                 constant(0));
  }

  void pack(Value argument, SmallVectorImpl<Value> &words) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type) {
      words.push_back(arith::ExtUIOp::create(
          b, i64, arith::BitcastOp::create(b, b.getI32Type(), argument)));
      return;
    }
    auto layout = memref::ExtractStridedMetadataOp::create(b, argument);
    Value offset = arith::MulIOp::create(
        b, word(layout.getOffset()),
        constant(plan::elementBytes(type.getElementType())));
    words.push_back(arith::AddIOp::create(b, addressOf(argument), offset));
    for (Value size : layout.getSizes())
      words.push_back(word(size));
    for (Value stride : layout.getStrides())
      words.push_back(word(stride));
  }

  Value global(StringRef name, DenseElementsAttr value, bool isConstant) {
    auto type =
        MemRefType::get(value.getType().getShape(), value.getElementType());
    OpBuilder detached(b.getContext());
    auto op = memref::GlobalOp::create(detached, b.getLoc(), name,
                                       b.getStringAttr("private"), type, value,
                                       isConstant, IntegerAttr());
    return memref::GetGlobalOp::create(b, type, symbols.insert(op));
  }

  func::FuncOp callee(StringRef name, ValueRange operands) {
    auto function = symbols.lookup<func::FuncOp>(name);
    if (!function) {
      function = func::FuncOp::create(
          b.getLoc(), name, b.getFunctionType(operands.getTypes(), i64));
      function.setPrivate();
      symbols.insert(function);
    }
    return function;
  }

  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(b, value, 64);
  }
  Value word(Value index) { return arith::IndexCastOp::create(b, i64, index); }
  Value addressOf(Value memref) {
    return word(memref::ExtractAlignedPointerAsIndexOp::create(b, memref));
  }

  SymbolTable &symbols;
  ImplicitLocOpBuilder b;
  Type i64;
};

} // namespace

func::FuncOp kernel::buildStub(SymbolTable &symbols, Location loc,
                               TypeRange arguments, const CompiledOp &code,
                               bool simulate) {
  return StubBuilder(symbols, loc).build(arguments, code, simulate);
}
