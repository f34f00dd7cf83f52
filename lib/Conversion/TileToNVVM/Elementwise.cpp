// `arith` and `math` ops, once for each register. An e4m3 is held as an i8.

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

static bool isE4M3(Type type) {
  return isa<Float8E4M3FNType>(getElementTypeOrSelf(type));
}

/// Rounds to nearest even and saturates, as the hardware conversion does.
static Expr softwareToE4M3(Lowering &l, const Expr &x) {
  Type i32 = l.b.getI32Type();
  Expr size = min(abs(x), 448.0), bits = size.bitsAs(i32);
  Expr normal = ((bits + (0x7ffff + ((bits >> 20) & 1))) >> 20) - (120 << 3);
  // The last place of 2^14 is e4m3's smallest step, so the addition rounds.
  Expr subnormal = (size + 16384.0).bitsAs(i32) & 15;
  Expr code = select(size < 1.0 / 64, subnormal, normal) |
              ((x.bitsAs(i32) >> 24) & 0x80);
  return select(equal(x, x), code, 0x7f).as(l.b.getI8Type());
}

static Registers toE4M3(Lowering &l, const Registers &from) {
  ImplicitLocOpBuilder &b = l.b;
  Registers result;
  for (size_t i = 0; i < from.size(); i = result.size()) {
    Expr low = l.wrap(from[i]).f32();
    if (!l.gpu.hasFP8()) {
      result.push_back(softwareToE4M3(l, low).value());
      continue;
    }
    Expr high = l.wrap(from[std::min(i + 1, from.size() - 1)]).f32();
    Value pair = NVVM::ConvertF32x2ToF8x2Op::create(
        b, b.getI16Type(), high.value(), low.value(), NVVM::FPRoundingMode::RN,
        NVVM::SaturationMode::SATFINITE, false, b.getType<Float8E4M3FNType>());
    llvm::append_range(result, l.unpack(pair, b.getI8Type()));
  }
  result.truncate(from.size());
  return result;
}

/// The bits are an f16 that is 256 times too small, but for NaN.
Value Lowering::fromE4M3(const Expr &code, Type to) {
  Expr wide = code.as(b.getI16Type()), size = wide & 0x7f;
  Expr half =
      select(equal(size, 0x7f), 0x7fff, (size << 7) | ((wide & 0x80) << 8));
  return (half.bitsAs(b.getF16Type()).f32() * 256.0).as(to).value();
}

LogicalResult Lowering::lowerElementwise(Operation *op) {
  Value result = op->getResult(0);
  Type type = scalarType(result.getType());
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    TypedAttr value = constant.getValue();
    if (auto dense = dyn_cast<SplatElementsAttr>(value))
      value = dense.getSplatValue<TypedAttr>();
    if (!isa<IntegerAttr, FloatAttr>(value))
      return op->emitOpError("must be a splat in a tile.kernel");
    if (isE4M3(value.getType()))
      value = b.getIntegerAttr(
          type, cast<FloatAttr>(value).getValue().bitcastToAPInt());
    LayoutAttr layout = layoutOf(result.getType());
    bind(result, Registers(layout ? countOf(layout.getReg()) : 1,
                           arith::ConstantOp::create(b, value)));
    return success();
  }
  if (op->getNumResults() != 1)
    return op->emitOpError(
        "has several results, which a tile.kernel cannot lower");

  Registers results;
  if (isE4M3(result.getType()) && isa<arith::TruncFOp>(op)) {
    results = toE4M3(*this, registers(op->getOperand(0)));
  } else if (isE4M3(op->getOperandTypes()[0]) && isa<arith::ExtFOp>(op)) {
    for (Value code : registers(op->getOperand(0)))
      results.push_back(fromE4M3(wrap(code), type));
  } else if (!isa<arith::SelectOp, arith::BitcastOp>(op) &&
             (isE4M3(result.getType()) ||
              llvm::any_of(op->getOperandTypes(), isE4M3))) {
    return op->emitOpError("cannot compute on e4m3; extend it first");
  } else {
    // A broadcast operand repeats its registers, and so would repeat work.
    std::map<SmallVector<const void *, 3>, Value> made;
    for (size_t reg : llvm::seq(registers(op->getOperands().back()).size())) {
      SmallVector<Value, 3> operands;
      for (Value operand : op->getOperands())
        operands.push_back(
            registers(operand)[isa<TensorType>(operand.getType()) ? reg : 0]);
      Value &value =
          made[llvm::map_to_vector<3>(operands, [](Value v) -> const void * {
            return v.getAsOpaquePointer();
          })];
      if (!value) {
        Operation *scalar = b.insert(op->clone());
        scalar->setOperands(operands);
        value = scalar->getResult(0);
        value.setType(type);
      }
      results.push_back(value);
    }
  }
  bind(result, std::move(results));
  return success();
}
