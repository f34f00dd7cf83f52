// `tile.inline_ptx`: elements go into registers, and come out again.

#include "InlinePtx.h"
#include "Lowering.h"

using namespace mlir;
using namespace mlir::tile;

void Lowering::lower(InlinePtxOp op) {
  std::string letters = op.letters();
  auto group = int64_t(op.getPack());
  auto typeOf = [&](char letter) {
    return letter == 'f' ? Type(b.getF32Type())
                         : b.getIntegerType(InlinePtxOp::bitsOf(letter));
  };
  auto integerOf = [&](Type type, int64_t count = 1) {
    return b.getIntegerType(count * type.getIntOrFloatBitWidth());
  };
  SmallVector<Type> types;
  for (Type type : op.getResultTypes())
    for (int64_t i = 0; i < group; i += op.perRegister(type))
      types.push_back(typeOf(letters[types.size()]));

  LayoutAttr layout = layoutOf(op.getResultTypes().front());
  int64_t count = layout ? countOf(layout.getReg()) : 1;
  SmallVector<Registers> results(op.getNumResults());
  for (int64_t first = 0; first < count; first += group) {
    Registers inputs;
    for (Value source : op.getSources()) {
      Type element = scalarType(source.getType());
      Registers parts(
          ArrayRef(registers(source)).drop_front(first).take_front(group));
      while (std::ssize(parts) < group)
        parts.push_back(LLVM::ZeroOp::create(b, element));
      int64_t each = op.perRegister(element);
      for (int64_t i = 0; i < group; i += each) {
        Type type = typeOf(letters[types.size() + inputs.size()]);
        Value bits =
            pack(ValueRange(parts).slice(i, each), integerOf(element, each));
        if (bits.getType() != integerOf(type))
          bits = LLVM::ZExtOp::create(b, integerOf(type), bits);
        inputs.push_back(pack(bits, type));
      }
    }
    Registers outputs = ptx::given(b, op.getText(), op.getConstraints(), types,
                                   inputs, !op.getPure());
    const Value *next = outputs.begin();
    for (auto [held, type] : llvm::zip(results, op.getResultTypes())) {
      Type element = scalarType(type);
      int64_t each = op.perRegister(element);
      for (int64_t i = 0; i < group; i += each, ++next) {
        Value bits = pack(*next, integerOf(next->getType()));
        if (bits.getType() != integerOf(element, each))
          bits = LLVM::TruncOp::create(b, integerOf(element, each), bits);
        llvm::append_range(held, unpack(bits, element));
      }
    }
  }
  for (auto [result, held] : llvm::zip(op.getResults(), results))
    bind(result, Registers(ArrayRef(held).take_front(count)));
}
