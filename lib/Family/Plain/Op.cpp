#include "Plain.h"

#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::kernel;

SmallVector<std::pair<Value, AffineMap>> PlainOp::getAccesses() {
  SmallVector<std::pair<Value, AffineMap>> accesses;
  for (auto [array, map] :
       llvm::zip(llvm::concat<Value>(getInputs(), getOuts()),
                 getMaps().getAsValueRange<AffineMapAttr>()))
    accesses.emplace_back(array, map);
  return accesses;
}

bool PlainOp::isParallel(unsigned loop) {
  return getAccesses().back().second.isFunctionOfDim(loop);
}

BlockArgument PlainOp::getArgumentFor(OpOperand &operand) {
  return getBody().getArgument(getNumLoops() + operand.getOperandNumber());
}

Expr kernel::evaluateIndex(AffineExpr index, ArrayRef<Expr> loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return loops[loop.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(index);
  Expr x = evaluateIndex(binary.getLHS(), loops),
       y = evaluateIndex(binary.getRHS(), loops);
  switch (index.getKind()) {
  case AffineExprKind::Add:
    return x + y;
  case AffineExprKind::Mul:
    return x * y;
  case AffineExprKind::CeilDiv:
    return Expr::apply<arith::CeilDivSIOp>({x, y});
  case AffineExprKind::FloorDiv:
    return Expr::apply<arith::FloorDivSIOp>({x, y});
  default:
    return x - Expr::apply<arith::FloorDivSIOp>({x, y}) * y;
  }
}

Exprs kernel::loopExtents(PlainOp op,
                          function_ref<Expr(Value, unsigned)> extentOf) {
  Exprs extents(op.getNumLoops());
  for (auto [array, map] : op.getAccesses())
    for (auto [d, index] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && !extents[loop.getPosition()].constant())
        extents[loop.getPosition()] = extentOf(array, d);
  return extents;
}

bool kernel::isPlainScalar(Type type) {
  return type.isIndex() ||
         isa<Float8E4M3FNType, Float16Type, BFloat16Type, Float32Type,
             Float64Type>(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

SmallVector<OperandSpec, 0> PlainOp::getOperandSpecs() {
  SmallVector<std::pair<Value, AffineMap>> accesses = getAccesses();
  size_t inputs = getInputs().size(), tables = getTables().size();
  SmallVector<OperandSpec, 0> specs;
  for (auto [i, operand] : llvm::enumerate((*this)->getOpOperands())) {
    bool isInput = i < inputs, isOut = i >= inputs + tables;
    std::string name = isInput ? "input" : isOut ? "out" : "table";
    OperandSpec spec{&operand, name, {}, {}};
    spec.types = {spec.type().getElementType()};
    AffineMap map = isInput || isOut ? accesses[isInput ? i : i - tables].second
                                     : AffineMap();
    // An extent that no loop gives is free, so it has a name of its own.
    for (int64_t d = 0; d < spec.type().getRank(); ++d) {
      auto loop = map ? dyn_cast<AffineDimExpr>(map.getResult(d)) : nullptr;
      spec.axes.emplace_back(
          loop ? "rows" + std::to_string(loop.getPosition())
               : llvm::formatv("{0}{1}_{2}", name, i, d).str());
    }
    // A sum over no elements leaves the output as it was.
    spec.isUpdated = isOut;
    for (auto [j, out] : llvm::enumerate(getOutsMutable()))
      if (isInput && map.isPermutation() &&
          accesses[inputs + j].second == map &&
          (!spec.mayAlias || out.get() == operand.get()))
        spec.mayAlias = &out;
    specs.push_back(std::move(spec));
  }
  return specs;
}

LogicalResult PlainOp::verify() {
  if (getOuts().empty() ||
      getMaps().size() != getInputs().size() + getOuts().size())
    return emitOpError(
        "needs an output, and one map for each input and output");
  for (Type type : getOperandTypes())
    if (Type element = getElementTypeOrSelf(type);
        element.isIndex() || !isPlainScalar(element))
      return emitOpError("cannot read or write elements of type ") << element;

  SmallVector<std::pair<Value, AffineMap>> accesses = getAccesses();
  for (auto [array, map] : accesses)
    if (map.getNumDims() != getNumLoops() || map.getNumSymbols() ||
        map.getNumResults() != cast<ShapedType>(array.getType()).getRank() ||
        !llvm::all_of(map.getResults(), std::mem_fn(&AffineExpr::isPureAffine)))
      return emitOpError("has the map ")
             << AffineMapAttr::get(map) << " for " << array.getType()
             << "; it must be affine, from " << getNumLoops()
             << " loops to that rank, with no symbols";
  for (auto [array, map] : ArrayRef(accesses).take_back(getOuts().size()))
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
        !compressUnusedDims(map.dropZeroResults()).isPermutation())
      return emitOpError("writes through the map ")
             << AffineMapAttr::get(map)
             << ", so threads could collide; each index must be a loop or 0";
  Exprs extents = loopExtents(*this, [](Value, unsigned) { return Expr(1); });
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (!extent.exists())
      return emitOpError("has no dimension that gives the extent of loop ")
             << loop;
    for (auto [array, map] : ArrayRef(accesses).take_back(getOuts().size()))
      if (map.isFunctionOfDim(loop) != isParallel(loop))
        return emitOpError("indexes only some of its outputs by loop ") << loop;
  }
  return verifyOperands(*this);
}

LogicalResult PlainOp::verifyRegions() {
  Block &body = getBody().front();
  SmallVector<Type> arguments(getNumLoops(), IndexType::get(getContext()));
  auto elementsOf = [](ValueRange arrays) {
    return llvm::map_to_vector(
        arrays, [](Value array) { return getElementTypeOrSelf(array); });
  };
  llvm::append_range(arguments, elementsOf(getInputs()));
  llvm::append_range(arguments, getTables().getTypes());
  llvm::append_range(arguments, elementsOf(getOuts()));
  if (!llvm::equal(body.getArgumentTypes(), arguments))
    return emitOpError("body takes (")
           << body.getArgumentTypes() << "); it must take (" << arguments
           << ")";
  if (body.empty() || !isa<ResultsOp>(body.back()) ||
      !llvm::equal(body.back().getOperandTypes(), elementsOf(getOuts())))
    return emitOpError("body must end with kernel.results of (")
           << elementsOf(getOuts()) << ")";
  for (Operation &op : body.without_terminator()) {
    if (auto load = dyn_cast<memref::LoadOp>(op)) {
      if (load.getMemRef().getParentBlock() != &body)
        return op.emitOpError("in kernel.plain must read one of its tables");
    } else if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
                   op.getDialect()) ||
               op.getNumResults() != 1 ||
               !llvm::all_of(op.getOperandTypes(), isPlainScalar) ||
               !isPlainScalar(op.getResult(0).getType())) {
      return op.emitOpError("is not allowed in kernel.plain, which may hold "
                            "only memref.load, and arith and math on scalars");
    }
  }
  return success();
}

/// An index such as a convolution's `i + j` must be in bounds at both ends.
LogicalResult
PlainOp::insertChecks(ImplicitLocOpBuilder &b,
                      function_ref<std::string(Value, StringRef)> nameOf) {
  DenseMap<Value, plan::Buffer> buffers;
  for (auto [array, map] : getAccesses()) {
    FailureOr<plan::Buffer> buffer = plan::describe(b, getLoc(), array);
    if (failed(buffer))
      return failure();
    buffers[array] = *buffer;
  }
  auto extentOf = [&](Value array, unsigned d) {
    return Expr(b, buffers[array].extents[d]);
  };
  Expr zero = Expr(0).as(b, b.getI64Type()), isEmpty = zero < 0;
  Exprs first(getNumLoops(), zero), last;
  for (const Expr &extent : loopExtents(*this, extentOf)) {
    isEmpty = isEmpty | equal(extent, 0);
    last.push_back(extent - 1);
  }
  for (auto [array, map] : getAccesses())
    for (auto [d, index] : llvm::enumerate(map.getResults())) {
      if (isa<AffineDimExpr>(index))
        continue;
      for (const Exprs &loops : {first, last}) {
        Expr at = zero + evaluateIndex(index, loops), size = extentOf(array, d);
        Expr holds = isEmpty | ((at >= 0) & (at < size));
        if (holds.constant().value_or(0) == 0)
          plan::RequireOp::create(
              b, holds.value(),
              llvm::formatv("dimension {0} of {1} is {{0}, but index {{1} of "
                            "it is used",
                            d, nameOf(array, "an operand"))
                  .str(),
              ValueRange{size.value(), at.value()});
      }
    }
  return success();
}
