#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

#include <cmath>

using namespace mlir;
using namespace mlir::kernel;

static bool isNarrow(Value operand) {
  return cast<ShapedType>(operand.getType()).getShape().back() == 1;
}

Value RowsOp::getWidest() {
  OperandRange operands = getOperands();
  auto found = llvm::find_if_not(operands, isNarrow);
  return found == operands.end() ? operands.back() : *found;
}

bool RowsOp::hasReductions() { return !getBody().getOps<ReduceOp>().empty(); }

DenseSet<Value> RowsOp::getVaryingValues() {
  DenseSet<Value> varying;
  for (auto [input, argument] :
       llvm::zip(getInputs(), getBody().getArguments()))
    if (!isNarrow(input))
      varying.insert(argument);
  for (Operation &op : getBody().front())
    if (!isa<ReduceOp>(op) && llvm::any_of(op.getOperands(), [&](Value value) {
          return varying.contains(value);
        }))
      varying.insert_range(op.getResults());
  return varying;
}

SmallVector<OperandSpec, 0> RowsOp::getOperandSpecs() {
  int64_t leading = cast<ShapedType>(getOuts()[0].getType()).getRank() - 1;
  auto describe = [&](OpOperand &operand, const Twine &name, bool isInput) {
    OperandSpec spec{&operand, name.str(), {}, storageTypes(getContext())};
    for (int64_t d = 0; d < leading; ++d)
      spec.axes.emplace_back(leading == 1 ? "rows"
                                          : "rows" + std::to_string(d));
    spec.axes.emplace_back("columns");
    for (auto [d, extent] : llvm::enumerate(spec.type().getShape()))
      if (extent == 1 &&
          (isInput ? int64_t(d) <= leading : int64_t(d) == leading))
        spec.axes[d] = 1;
    return spec;
  };
  // Threads that share a row all read a narrow input, while one of them writes
  // a narrow output. So only whole rows may be updated in place.
  auto aliasOf = [&](Value input) -> OpOperand * {
    OpOperand *alias = &getOutsMutable()[0];
    for (OpOperand &out : getOutsMutable())
      if (out.get() == input)
        alias = &out;
    return isNarrow(input) && getWidth() != 1 ? nullptr : alias;
  };

  SmallVector<OperandSpec, 0> specs;
  for (auto [i, input] : llvm::enumerate(getInputsMutable())) {
    specs.push_back(describe(input, i ? "input" + Twine(i) : "input", true));
    specs.back().mayAlias = aliasOf(input.get());
  }
  for (auto [i, out] : llvm::enumerate(getOutsMutable()))
    specs.push_back(describe(out, i ? "out" + Twine(i) : "out", false));
  return specs;
}

LogicalResult RowsOp::verify() {
  if (getOuts().empty())
    return emitOpError("needs at least one output");
  for (Type type : getOperandTypes())
    if (cast<ShapedType>(type).getRank() == 0)
      return emitOpError("has an operand of type ")
             << type << "; each must have a last dimension";
  return verifyOperands(*this);
}

LogicalResult RowsOp::verifyRegions() {
  Block &body = getBody().front();
  auto areF32 = [](TypeRange types, size_t count) {
    return types.size() == count &&
           llvm::all_of(types, [](Type type) { return type.isF32(); });
  };
  if (!areF32(body.getArgumentTypes(), getInputs().size()))
    return emitOpError("body takes (")
           << body.getArgumentTypes() << "); it must take "
           << getInputs().size() << " f32: one for each input";
  auto results = body.empty() ? nullptr : dyn_cast<ResultsOp>(body.back());
  if (!results)
    return emitOpError("body must end with kernel.results");
  if (!areF32(results.getOperandTypes(), getOuts().size()))
    return results.emitOpError("gives (")
           << results.getOperandTypes() << "); it must give "
           << getOuts().size() << " f32: one for each output";
  for (Operation &op : body)
    if (failed(verifyScalarOp(op, getBody())))
      return failure();

  DenseSet<Value> varying = getVaryingValues();
  for (auto [i, out, value] : llvm::enumerate(getOuts(), results.getValues()))
    if (isNarrow(out) && varying.contains(value))
      return results.emitOpError("gives output ")
             << i
             << " a value that varies along the row, but that output has one "
                "column; reduce the value first";
  return success();
}

float ReduceOp::getNeutral() {
  switch (getKind()) {
  case Reduction::Add:
    return 0;
  case Reduction::Maximum:
    return -INFINITY;
  case Reduction::Minimum:
    return INFINITY;
  default:
    return NAN;
  }
}
