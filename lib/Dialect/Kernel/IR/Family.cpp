#include "kernel-mlir/Dialect/Kernel/IR/Family.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::kernel;

TypeList kernel::floatTypes(MLIRContext *context) {
  Builder b(context);
  return {b.getF16Type(), b.getBF16Type(), b.getF32Type()};
}

TypeList kernel::storageTypes(MLIRContext *context) {
  TypeList types = floatTypes(context);
  types.push_back(Float8E4M3FNType::get(context));
  return types;
}

TypeList kernel::indexTypes(MLIRContext *context) {
  Builder b(context);
  return {b.getI32Type(), b.getI64Type()};
}

void kernel::addExtras(SmallVectorImpl<OperandSpec> &specs,
                       MutableOperandRange extras, OperandSpec out) {
  for (auto [i, extra] : llvm::enumerate(extras)) {
    OperandSpec spec{&extra, "extras[" + std::to_string(i) + "]", out.axes,
                     floatTypes(extra.get().getContext())};
    for (auto [axis, extent] : llvm::zip(spec.axes, spec.type().getShape()))
      if (extent == 1)
        axis = 1;
    spec.mayAlias = out.operand;
    specs.push_back(std::move(spec));
  }
}

MutableOperandRange kernel::detail::operandsFrom(Operation *op,
                                                 OpOperand &first) {
  unsigned start = first.getOperandNumber();
  return {op, start, op->getNumOperands() - start};
}

LogicalResult kernel::detail::inferResults(ArrayRef<Value> outputs,
                                           SmallVectorImpl<Type> &results) {
  for (Value output : outputs)
    if (output && isa<TensorType>(output.getType()))
      results.push_back(output.getType());
  return success();
}

static std::string spell(const Axis &axis) {
  if (axis.name.empty())
    return std::to_string(axis.offset);
  return axis.offset ? axis.name + " + " + std::to_string(axis.offset)
                     : axis.name;
}

/// With these limits, compiling is quick and no static offset overflows.
static LogicalResult verifySize(Operation *op, const OperandSpec &spec) {
  constexpr int64_t mostDimensions = 16, largest = int64_t(1) << 48;
  if (spec.type().getRank() > mostDimensions)
    return op->emitOpError()
           << spec.name << " has rank " << spec.type().getRank()
           << "; the limit is " << mostDimensions;
  int64_t room = largest;
  for (int64_t extent : spec.type().getShape())
    room /= std::max<int64_t>(extent, 1);
  if (!room)
    return op->emitOpError() << spec.name << " is " << spec.type()
                             << "; the limit is 2^48 elements";
  auto memref = dyn_cast<MemRefType>(spec.type());
  if (!memref)
    return success();
  auto [steps, offset] = memref.getStridesAndOffset();
  steps.push_back(offset);
  for (auto [step, extent] : llvm::zip_longest(steps, memref.getShape()))
    if (ShapedType::isStatic(*step) &&
        std::abs(*step) > largest / std::max<int64_t>(extent.value_or(1), 1))
      return op->emitOpError() << spec.name << " is " << spec.type()
                               << "; the limit is a span of 2^48 elements";
  return success();
}

static LogicalResult verifyType(Operation *op, const OperandSpec &spec) {
  auto memref = dyn_cast<MemRefType>(spec.type());
  if (memref && memref.getMemorySpace())
    return op->emitOpError() << spec.name << " is in memory space "
                             << memref.getMemorySpace() << "; use the default";
  auto tensor = dyn_cast<RankedTensorType>(spec.type());
  if (tensor && tensor.getEncoding())
    return op->emitOpError() << spec.name << " has the encoding "
                             << tensor.getEncoding() << "; use a plain tensor";
  if (!llvm::is_contained(spec.types, spec.type().getElementType()))
    return op->emitOpError()
           << spec.name << " has element type " << spec.type().getElementType()
           << "; it must be " << (spec.types.size() > 1 ? "one of " : "")
           << spec.types;
  if (spec.type().getRank() != int64_t(spec.axes.size()))
    return op->emitOpError()
           << spec.name << " has rank " << spec.type().getRank()
           << "; its shape must be ["
           << llvm::join(llvm::map_range(spec.axes, spell), ", ") << "]";
  return success();
}

/// The `kernel.name` of a function's argument, or null.
static StringAttr givenName(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return {};
  auto function = dyn_cast_if_present<FunctionOpInterface>(
      argument.getOwner()->getParentOp());
  return function ? function.getArgAttrOfType<StringAttr>(
                        argument.getArgNumber(), nameAttrName)
                  : StringAttr();
}

LogicalResult kernel::verifyOperands(KernelOpInterface op) {
  SmallVector<OperandSpec, 0> specs = op.getOperandSpecs();
  // Messages name an operand as the function's caller knows it.
  for (OperandSpec &spec : specs)
    if (StringAttr name = givenName(spec.value()))
      spec.name = name.str();
  struct Binding {
    int64_t value;
    const OperandSpec *source;
  };
  llvm::StringMap<Binding> bindings;
  for (const OperandSpec &spec : specs) {
    if (isa<TensorType>(spec.type()) != isa<TensorType>(specs[0].type()))
      return op->emitOpError("mixes tensors and memrefs: ")
             << specs[0].name << " is " << specs[0].type() << ", but "
             << spec.name << " is " << spec.type();
    if (failed(verifySize(op, spec)) || failed(verifyType(op, spec)))
      return failure();
    for (auto [d, axis, extent] :
         llvm::enumerate(spec.axes, spec.type().getShape())) {
      if (ShapedType::isDynamic(extent))
        continue;
      auto mismatch = [&] {
        return op->emitOpError() << "dimension " << d << " of " << spec.name
                                 << " is " << extent << "; it must be ";
      };
      if (axis.name.empty()) {
        if (extent != axis.offset)
          return mismatch() << axis.offset;
        continue;
      }
      if (extent < axis.offset)
        return mismatch() << spell(axis);
      auto [value, source] =
          bindings.insert({axis.name, {extent - axis.offset, &spec}})
              .first->second;
      if (extent != value + axis.offset) {
        InFlightDiagnostic error = mismatch();
        error << spell(axis) << " = " << value + axis.offset;
        error.attachNote(source->value().getLoc())
            << axis.name << " comes from " << source->name;
        return error;
      }
    }
  }
  return success();
}

bool kernel::mayTrap(Operation *op) {
  return isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
             arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
             math::IPowIOp>(op);
}

static bool isRegionScalar(Type type) {
  return type.isF32() || type.isF16() || type.isBF16() ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

LogicalResult kernel::verifyScalarOp(Operation &op, Region &region) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect, KernelDialect>(
          op.getDialect()) ||
      isa<KernelOpInterface>(op))
    return op.emitOpError("is not allowed in a scalar region, which may hold "
                          "only arith and math ops");
  if (mayTrap(&op))
    return op.emitOpError(
        "could trap on a zero, so is not allowed in a scalar region; use f32");
  for (Type type : llvm::concat<Type>(llvm::to_vector(op.getOperandTypes()),
                                      llvm::to_vector(op.getResultTypes())))
    if (!isRegionScalar(type))
      return op.emitOpError("uses ")
             << type
             << "; a scalar region may use f32, f16, bf16 and integers of up "
                "to 64 bits";
  for (Value operand : op.getOperands())
    if (operand.getParentRegion() != &region && !operand.getType().isF32() &&
        !matchPattern(operand, m_Constant()))
      return op.emitOpError("uses an ")
             << operand.getType()
             << " from outside its region, where only f32 values and constants "
                "may come from";
  return success();
}

LogicalResult kernel::verifyScalarRegion(Region &region, StringRef name,
                                         size_t arguments,
                                         const Twine &meaning) {
  if (region.empty())
    return success();
  Operation *owner = region.getParentOp();
  Block &block = region.front();
  if (block.getNumArguments() != arguments ||
      !llvm::all_of(block.getArgumentTypes(),
                    [](Type type) { return type.isF32(); }))
    return owner->emitOpError()
           << name << " takes (" << block.getArgumentTypes()
           << "); it must take " << arguments << " f32: " << meaning;
  auto yield = block.empty() ? nullptr : dyn_cast<YieldOp>(block.back());
  if (!yield)
    return owner->emitOpError() << name << " must end with kernel.yield";
  if (!yield.getValue().getType().isF32())
    return yield.emitOpError("gives ")
           << yield.getValue().getType()
           << "; give an f32, which is then rounded once";
  for (Operation &op : block)
    if (failed(verifyScalarOp(op, region)))
      return failure();
  return success();
}

void kernel::detail::getEffects(
    KernelOpInterface op,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  auto destinations = cast<DestinationStyleOpInterface>(*op);
  for (const OperandSpec &spec : op.getOperandSpecs()) {
    if (!isa<MemRefType>(spec.type()))
      continue;
    bool isOutput = destinations.isDpsInit(spec.operand);
    if (!isOutput || spec.isUpdated)
      effects.emplace_back(MemoryEffects::Read::get(), spec.operand);
    if (isOutput)
      effects.emplace_back(MemoryEffects::Write::get(), spec.operand);
  }
}

LogicalResult
kernel::detail::reifyResultShapes(DestinationStyleOpInterface op,
                                  OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) {
  for (Value output : op.getDpsInits())
    if (isa<TensorType>(output.getType()))
      shapes.push_back(tensor::getMixedSizes(builder, op.getLoc(), output));
  return success();
}
