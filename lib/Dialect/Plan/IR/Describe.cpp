// Turns a memref into integer expressions, and tracks what they are multiples
// of, which decides how wide a kernel's accesses may be.

#include "kernel-mlir/Dialect/Plan/IR/Plan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::plan;

namespace {

/// An i64 that is known to be a multiple of `multiple`.
struct Int {
  Value value;
  int64_t multiple = 1;
};

struct View {
  Int address;
  SmallVector<Int> extents, strides;
};

class Describer {
public:
  Describer(OpBuilder &builder, Location loc) : b(builder), loc(loc) {}

  FailureOr<View> trace(Value memref) {
    auto type = dyn_cast<MemRefType>(memref.getType());
    if (!type || !type.isStrided() || !type.getElementType().isIntOrFloat())
      return emitError(loc, "expected a strided memref of numbers, but got ")
             << memref.getType();
    FailureOr<View> view = traceOrigin(memref, type);
    if (failed(view))
      return failure();
    // A cast can make static what was dynamic at the origin.
    auto [strides, offset] = type.getStridesAndOffset();
    for (auto [d, extent] : llvm::enumerate(type.getShape())) {
      if (ShapedType::isStatic(extent))
        view->extents[d] = constant(extent);
      if (ShapedType::isStatic(strides[d]))
        view->strides[d] = constant(strides[d]);
    }
    return view;
  }

private:
  FailureOr<View> traceOrigin(Value memref, MemRefType type) {
    if (auto argument = dyn_cast<BlockArgument>(memref)) {
      auto function =
          dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
      if (function && argument.getOwner()->isEntryBlock())
        return ofArgument(function, argument, type);
      return refuse(memref);
    }
    return TypeSwitch<Operation *, FailureOr<View>>(memref.getDefiningOp())
        .Case([&](memref::AllocOp op) { return ofAllocation(op); })
        .Case([&](memref::GetGlobalOp op) { return ofConstant(op); })
        .Case([&](memref::CastOp op) { return trace(op.getSource()); })
        .Case<memref::SubViewOp, memref::TransposeOp, memref::ExpandShapeOp,
              memref::CollapseShapeOp>([&](auto op) -> FailureOr<View> {
          FailureOr<View> source = trace(op->getOperand(0));
          if (failed(source))
            return failure();
          return apply(op, *source);
        })
        .Default([&](Operation *) { return refuse(memref); });
  }

  LogicalResult refuse(Value memref) {
    InFlightDiagnostic error = emitError(
        loc, "a buffer must be a function argument, a memref.alloc, or a "
             "subview, cast, transpose or reshape of one");
    error.attachNote(memref.getLoc()) << "this one is defined here";
    return error;
  }

  View ofArgument(func::FuncOp function, BlockArgument argument,
                  MemRefType type) {
    auto promise = function.getArgAttrOfType<IntegerAttr>(
        argument.getArgNumber(), alignAttrName);
    int64_t bytes = elementBytes(type.getElementType());
    int64_t alignment =
        promise ? std::max(bytes, promise.getInt()) : defaultAlignment;
    int64_t strideMultiple = promise ? alignment / bytes : 1;

    View view{{AddressOp::create(b, loc, argument), alignment}, {}, {}};
    for (int64_t d = 0; d < type.getRank(); ++d)
      view.extents.push_back(known(b.createOrFold<ExtentOp>(loc, argument, d)));
    if (type.getLayout().isIdentity())
      view.strides = denseStrides(view.extents, constant(1));
    else
      for (int64_t d = 0; d < type.getRank(); ++d)
        view.strides.push_back(
            known(b.createOrFold<StrideOp>(loc, argument, d)));
    for (Int &stride : view.strides)
      stride.multiple = std::lcm(stride.multiple, strideMultiple);
    return view;
  }

  FailureOr<View> ofAllocation(memref::AllocOp op) {
    auto [strides, offset] = op.getType().getStridesAndOffset();
    if (!op.getSymbolOperands().empty() || offset != 0)
      return op.emitOpError("must have no offset, and static or dense strides");
    View view{{AddressOp::create(b, loc, op), workspaceAlignment}, {}, {}};
    for (OpFoldResult size : op.getMixedSizes())
      view.extents.push_back(fromIndex(size));
    view.strides = denseStrides(view.extents, constant(1));
    return view;
  }

  View ofConstant(memref::GetGlobalOp op) {
    View view{{AddressOp::create(b, loc, op), workspaceAlignment}, {}, {}};
    for (int64_t extent : op.getType().getShape())
      view.extents.push_back(constant(extent));
    view.strides = denseStrides(view.extents, constant(1));
    return view;
  }

  View apply(memref::SubViewOp op, const View &source) {
    Int bytes = constant(elementBytes(op.getType().getElementType()));
    llvm::SmallBitVector dropped = op.getDroppedDims();
    View view{source.address, {}, {}};
    for (auto [d, stride, offset, size, step] :
         llvm::enumerate(source.strides, op.getMixedOffsets(),
                         op.getMixedSizes(), op.getMixedStrides())) {
      view.address =
          add(view.address, mul(mul(fromIndex(offset), stride), bytes));
      if (dropped[d])
        continue;
      view.extents.push_back(fromIndex(size));
      view.strides.push_back(mul(stride, fromIndex(step)));
    }
    return view;
  }

  View apply(memref::TransposeOp op, const View &source) {
    View view{source.address, {}, {}};
    for (unsigned d = 0; d < source.extents.size(); ++d) {
      unsigned from = op.getPermutation().getDimPosition(d);
      view.extents.push_back(source.extents[from]);
      view.strides.push_back(source.strides[from]);
    }
    return view;
  }

  View apply(memref::ExpandShapeOp op, const View &source) {
    View view{source.address, {}, {}};
    for (OpFoldResult size : op.getMixedOutputShape())
      view.extents.push_back(fromIndex(size));
    for (auto [group, stride] :
         llvm::zip(op.getReassociationIndices(), source.strides))
      view.strides.append(denseStrides(
          ArrayRef(view.extents).slice(group.front(), group.size()), stride));
    view.strides.resize(view.extents.size(), constant(1));
    return view;
  }

  View apply(memref::CollapseShapeOp op, const View &source) {
    View view{source.address, {}, {}};
    for (const ReassociationIndices &group : op.getReassociationIndices()) {
      Int extent = constant(1), stride = source.strides[group.back()];
      for (int64_t d : group) {
        extent = mul(extent, source.extents[d]);
        if (!isConstantIntValue(source.extents[d].value, 1))
          stride = source.strides[d];
      }
      view.extents.push_back(extent);
      view.strides.push_back(stride);
    }
    return view;
  }

  SmallVector<Int> denseStrides(ArrayRef<Int> extents, Int innermost) {
    SmallVector<Int> strides(extents.size(), innermost);
    for (size_t d = extents.size(); d > 1; --d)
      strides[d - 2] = mul(strides[d - 1], extents[d - 1]);
    return strides;
  }

  static Int known(Value value) {
    return {value, getConstantIntValue(value).value_or(1)};
  }
  Int constant(int64_t value) {
    return {arith::ConstantIntOp::create(b, loc, value, 64), value};
  }
  Int fromIndex(OpFoldResult index) {
    if (std::optional<int64_t> value = getConstantIntValue(index))
      return constant(*value);
    return known(b.createOrFold<arith::IndexCastOp>(loc, b.getI64Type(),
                                                    cast<Value>(index)));
  }
  Int add(Int x, Int y) {
    return {b.createOrFold<arith::AddIOp>(loc, x.value, y.value),
            std::gcd(x.multiple, y.multiple)};
  }
  Int mul(Int x, Int y) {
    int64_t multiple = 0;
    if (llvm::MulOverflow(x.multiple, y.multiple, multiple))
      multiple = x.multiple;
    return {b.createOrFold<arith::MulIOp>(loc, x.value, y.value), multiple};
  }

  OpBuilder &b;
  Location loc;
};

} // namespace

FailureOr<Buffer> plan::describe(OpBuilder &builder, Location loc,
                                 Value memref) {
  FailureOr<View> view = Describer(builder, loc).trace(memref);
  if (failed(view))
    return failure();
  Buffer buffer;
  buffer.address = view->address.value;
  buffer.addressAlignment = view->address.multiple;
  buffer.elementType = cast<MemRefType>(memref.getType()).getElementType();
  for (auto [extent, stride] : llvm::zip(view->extents, view->strides)) {
    buffer.extents.push_back(extent.value);
    buffer.strides.push_back(stride.value);
    buffer.strideMultiples.push_back(stride.multiple);
  }
  return buffer;
}
