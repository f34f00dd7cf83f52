// Turns a host function into the runtime's register program.

#include "Constants.h"
#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "kernel-mlir/Target/Export.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;
using runtime::Opcode;
using runtime::Register;

static void readNamedExtents(func::FuncOp function, unsigned number,
                             runtime::Parameter &parameter) {
  auto names =
      function.getArgAttrOfType<ArrayAttr>(number, plan::extentNamesAttrName);
  auto offsets = function.getArgAttrOfType<DenseI64ArrayAttr>(
      number, plan::extentOffsetsAttrName);
  if (!names || !offsets)
    return;
  for (auto [name, offset] : llvm::zip(names, offsets.asArrayRef()))
    if (auto text = dyn_cast<StringAttr>(name))
      parameter.namedExtents.push_back({text.str(), offset});
}

static FailureOr<runtime::Parameter> exportParameter(func::FuncOp function,
                                                     BlockArgument argument,
                                                     bool takesIntegers) {
  unsigned number = argument.getArgNumber();
  auto text = [&](StringRef attribute, const Twine &otherwise) {
    auto value = function.getArgAttrOfType<StringAttr>(number, attribute);
    return value ? value.str() : otherwise.str();
  };
  runtime::Parameter parameter;
  parameter.name = text(nameAttrName, "arg" + Twine(number));
  bool isInteger = takesIntegers && argument.getType().isSignlessInteger(64);
  if (isInteger || argument.getType().isF32()) {
    if (isInteger)
      parameter.type = runtime::ElementType::I64;
    parameter.isScalar = true;
    parameter.written = false;
    return parameter;
  }

  auto type = dyn_cast<MemRefType>(argument.getType());
  std::optional<runtime::ElementType> element;
  if (type && type.isStrided())
    element =
        type.getElementType().isInteger(1)
            ? runtime::ElementType::I8
            : runtime::parseElementType(debugString(type.getElementType()));
  if (!element)
    return emitError(argument.getLoc(), "argument ")
           << number << " is " << argument.getType()
           << "; it must be an f32, or a tensor or strided memref of f16, "
              "bf16, f32, f64, f8E4M3FN, i8, i32 or i64"
           << (takesIntegers ? ", or an i64" : "");
  auto [strides, offset] = type.getStridesAndOffset();
  parameter.type = *element;
  parameter.extents = type.getShape().vec();
  parameter.strides.assign(strides.begin(), strides.end());
  parameter.addressAlignment = plan::defaultAlignment;
  if (auto promise =
          function.getArgAttrOfType<IntegerAttr>(number, plan::alignAttrName))
    parameter.addressAlignment = parameter.strideAlignment =
        std::max<int64_t>(promise.getInt(), runtime::byteWidth(*element));
  parameter.written = !function.getArgAttr(number, plan::readOnlyAttrName);
  parameter.isResult = bool(function.getArgAttr(number, plan::resultAttrName));
  parameter.role = type.getElementType().isInteger(1)
                       ? "bool"
                       : text(plan::roleAttrName, "");
  readNamedExtents(function, number, parameter);
  return parameter;
}

/// Rewrites questions about views, and affine maps, as integer arithmetic.
static LogicalResult expandShapeQuery(Operation *op) {
  OpBuilder b(op);
  Location loc = op->getLoc();
  Value replacement;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    auto values = affine::expandAffineMap(b, loc, apply.getAffineMap(),
                                          apply.getOperands());
    if (!values)
      return failure();
    replacement = values->front();
  } else if (isa<memref::DimOp>(op) ||
             (isa<plan::AddressOp, plan::ExtentOp, plan::StrideOp>(op) &&
              !isa<BlockArgument>(op->getOperand(0)))) {
    FailureOr<plan::Buffer> buffer = plan::describe(b, loc, op->getOperand(0));
    if (failed(buffer))
      return failure();
    replacement = TypeSwitch<Operation *, Value>(op)
                      .Case([&](plan::AddressOp) { return buffer->address; })
                      .Case([&](plan::ExtentOp extent) {
                        return buffer->extents[extent.getDimension()];
                      })
                      .Case([&](plan::StrideOp stride) {
                        return buffer->strides[stride.getDimension()];
                      })
                      .Case([&](memref::DimOp dim) -> Value {
                        uint64_t d = dim.getConstantIndex().value_or(-1);
                        if (d >= buffer->extents.size())
                          return {};
                        return arith::IndexCastOp::create(b, loc, dim.getType(),
                                                          buffer->extents[d]);
                      });
  }
  if (replacement) {
    op->getResult(0).replaceAllUsesWith(replacement);
    op->erase();
  }
  return success();
}

static std::optional<Opcode> binaryOpcode(Operation *op) {
  static const llvm::StringMap<Opcode> opcodes = {
      {"arith.addi", Opcode::Add},
      {"arith.subi", Opcode::Sub},
      {"arith.muli", Opcode::Mul},
      {"arith.divsi", Opcode::DivS},
      {"arith.divui", Opcode::DivU},
      {"arith.ceildivsi", Opcode::CeilDivS},
      // Extents and addresses are never negative.
      {"arith.ceildivui", Opcode::CeilDivS},
      {"arith.floordivsi", Opcode::FloorDivS},
      {"arith.remsi", Opcode::RemS},
      {"arith.remui", Opcode::RemU},
      {"arith.minsi", Opcode::MinS},
      {"arith.maxsi", Opcode::MaxS},
      {"arith.minui", Opcode::MinU},
      {"arith.maxui", Opcode::MaxU},
      {"arith.andi", Opcode::And},
      {"arith.ori", Opcode::Or},
      {"arith.xori", Opcode::Xor},
      {"arith.shli", Opcode::Shl},
      {"arith.shrsi", Opcode::ShrS},
      {"arith.shrui", Opcode::ShrU}};
  auto found = opcodes.find(op->getName().getStringRef());
  return found == opcodes.end() ? std::nullopt : std::optional(found->second);
}

namespace {

class Exporter {
public:
  Exporter(runtime::Plan &plan, bool checksOnly)
      : b(plan), checksOnly(checksOnly) {}

  LogicalResult exportFunction(func::FuncOp function) {
    auto describe = [&](plan::RequireDisjointOp op) {
      OpBuilder before(op);
      for (Value operand : op->getOperands()) {
        auto buffer = plan::describe(before, op.getLoc(), operand);
        if (failed(buffer))
          return WalkResult::interrupt();
        buffers[op].push_back(std::move(*buffer));
      }
      return WalkResult::advance();
    };
    if (function.walk(describe).wasInterrupted())
      return failure();
    globals = globalsOf(function);
    for (BlockArgument argument : function.getArguments())
      if (argument.getType().isIntOrFloat())
        registers[argument] = b.scalar(argument.getArgNumber());
    return exportBlock(function.front());
  }

private:
  LogicalResult exportBlock(Block &block) {
    for (Operation &op : block.without_terminator())
      if (failed(exportOp(&op)))
        return failure();
    return success();
  }

  LogicalResult exportOp(Operation *op) {
    if (isa<memref::CastOp, memref::SubViewOp, memref::TransposeOp,
            memref::ExpandShapeOp, memref::CollapseShapeOp, memref::DeallocOp>(
            op))
      return success();
    if (!llvm::all_of(op->getOperands(), [&](Value operand) {
          return registers.contains(operand) ||
                 isa<MemRefType>(operand.getType());
        }))
      return refuse(op);
    if (auto require = dyn_cast<plan::RequireOp>(op)) {
      b.require(get(require.getCondition()),
                {require.getMessage().str(), get(require.getValues())});
      return success();
    }
    if (auto disjoint = dyn_cast<plan::RequireDisjointOp>(op))
      return exportOverlapCheck(disjoint);
    if (auto launch = dyn_cast<plan::LaunchOp>(op)) {
      exportLaunch(launch);
      return success();
    }
    if (auto choice = dyn_cast<scf::IfOp>(op))
      return exportIf(choice);
    std::optional<Register> result = compute(op);
    if (!result)
      return refuse(op);
    registers[op->getResult(0)] = *result;
    return success();
  }

  LogicalResult refuse(Operation *op) const {
    auto stop = [](plan::RequireOp) { return WalkResult::interrupt(); };
    if (checksOnly && !op->walk(stop).wasInterrupted())
      return success();
    // A location may hold the name that the op had before bufferization.
    auto named = dyn_cast<NameLoc>(op->getLoc());
    return emitError(op->getLoc())
           << (named && named.getName().strref().starts_with("tensor.")
                   ? named.getName().strref()
                   : op->getName().getStringRef())
           << " cannot be part of a launch plan, which may hold only kernel "
              "ops, views, integer arithmetic and scf.if; to mix other ops "
              "with kernel ops, use --kernel-to-calls";
  }

  std::optional<Register> compute(Operation *op) {
    if (op->getNumResults() != 1 ||
        isa<VectorType, TensorType>(op->getResult(0).getType()))
      return std::nullopt;
    if (std::optional<Opcode> opcode = binaryOpcode(op))
      return b.binary(*opcode, get(op->getOperand(0)), get(op->getOperand(1)));
    auto number = [](Value buffer) {
      return cast<BlockArgument>(buffer).getArgNumber();
    };
    return TypeSwitch<Operation *, std::optional<Register>>(op)
        .Case([&](arith::ConstantOp op) { return constant(op.getValue()); })
        .Case([&](arith::CmpIOp op) { return compare(op); })
        .Case([&](arith::SelectOp op) -> std::optional<Register> {
          if (!isNumber(op.getType()))
            return std::nullopt;
          return b.select(get(op.getCondition()), get(op.getTrueValue()),
                          get(op.getFalseValue()));
        })
        .Case<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
              arith::ExtUIOp, arith::TruncIOp>(
            [&](Operation *op) { return convert(op); })
        .Case([&](plan::AddressOp op) {
          return isa<BlockArgument>(op.getBuffer())
                     ? b.address(number(op.getBuffer()))
                     : get(op.getBuffer());
        })
        .Case([&](plan::ExtentOp op) {
          return b.extent(number(op.getBuffer()), op.getDimension());
        })
        .Case([&](plan::StrideOp op) {
          return b.stride(number(op.getBuffer()), op.getDimension());
        })
        .Case([&](plan::SmCountOp) { return b.smCount(); })
        .Case([&](plan::LargestClusterOp) { return b.largestCluster(); })
        .Case([&](plan::TensorMapOp op) { return tensorMap(op); })
        .Case([&](memref::AllocOp op) { return allocate(op); })
        .Case([&](memref::GetGlobalOp op) {
          return b.constantAddress(
              llvm::find(globals, op.getNameAttr().getAttr()) -
              globals.begin());
        })
        .Default(std::nullopt);
  }

  static bool isNumber(Type type) { return type.isIntOrIndexOrFloat(); }

  std::optional<Register> constant(Attribute value) {
    if (auto integer = dyn_cast<IntegerAttr>(value)) {
      APInt bits = integer.getValue();
      if (bits.getBitWidth() <= 64)
        return b.constant(bits.getBitWidth() == 1 ? int64_t(bits.isOne())
                                                  : bits.getSExtValue());
    }
    if (auto real = dyn_cast<FloatAttr>(value))
      return b.constant(
          int64_t(real.getValue().bitcastToAPInt().getLimitedValue()));
    return std::nullopt;
  }

  /// Registers are 64 bits wide, and a launch checks that an i32 fits.
  Register convert(Operation *op) {
    Value source = op->getOperand(0);
    if (op->getResult(0).getType().isInteger(1))
      return b.binary(Opcode::And, get(source), b.constant(1));
    if (source.getType().isInteger(1) &&
        isa<arith::ExtSIOp, arith::IndexCastOp>(op))
      return b.binary(Opcode::Sub, b.constant(0), get(source));
    return get(source);
  }

  Register compare(arith::CmpIOp op) {
    // In the order of arith's predicates: eq, ne, slt, sle, sgt, sge, ult...
    static constexpr std::pair<Opcode, bool> forms[] = {
        {Opcode::Eq, false},  {Opcode::Ne, false},  {Opcode::LtS, false},
        {Opcode::LeS, false}, {Opcode::LtS, true},  {Opcode::LeS, true},
        {Opcode::LtU, false}, {Opcode::LeU, false}, {Opcode::LtU, true},
        {Opcode::LeU, true}};
    auto [opcode, swapped] = forms[int(op.getPredicate())];
    return b.binary(opcode, get(op.getOperand(swapped)),
                    get(op.getOperand(!swapped)));
  }

  std::optional<Register> allocate(memref::AllocOp op) {
    MemRefType type = op.getType();
    if (!type.getLayout().isIdentity() || !type.getElementType().isIntOrFloat())
      return std::nullopt;
    Register bytes = b.constant(plan::elementBytes(type.getElementType()));
    auto dynamic = op.getDynamicSizes().begin();
    for (int64_t extent : type.getShape())
      bytes = b.binary(Opcode::Mul, bytes,
                       ShapedType::isDynamic(extent) ? get(*dynamic++)
                                                     : b.constant(extent));
    return b.allocate(bytes);
  }

  uint32_t tensorMap(plan::TensorMapOp op) {
    return b.tensorMap({get(op.getAddress()),
                        get(op.getExtents()),
                        get(op.getStrides()),
                        {op.getBox().begin(), op.getBox().end()},
                        uint32_t(op.getElementBytes()),
                        uint32_t(op.getSwizzle())});
  }

  LogicalResult exportOverlapCheck(plan::RequireDisjointOp op) {
    runtime::OverlapCheck check{{}, uint32_t(op.getWrites().size())};
    for (auto [index, buffer, name] : llvm::enumerate(
             buffers.at(op), op.getNames().getAsValueRange<StringAttr>())) {
      if (!llvm::all_of(llvm::concat<const Value>(ArrayRef(buffer.address),
                                                  buffer.extents,
                                                  buffer.strides),
                        [&](Value value) { return registers.contains(value); }))
        return refuse(op);
      check.views.push_back(
          {name.str(), get(buffer.address), get(buffer.extents),
           get(buffer.strides),
           uint32_t(plan::elementBytes(buffer.elementType)),
           index < check.written
               ? -1
               : int32_t(op.getInPlace()[index - check.written])});
    }
    b.requireDisjoint(std::move(check));
    return success();
  }

  void exportLaunch(plan::LaunchOp op) {
    using runtime::LaunchOperand;
    runtime::Launch launch{
        op.getKernel().str(),
        {get(op.getGridX()), get(op.getGridY()), get(op.getGridZ())},
        {},
        op.getDependent()};
    for (Value argument : op.getArgs()) {
      Type type = argument.getType();
      LaunchOperand::Kind kind = LaunchOperand::TensorMap;
      if (type.isF32())
        kind = LaunchOperand::F32;
      else if (type.isInteger())
        kind = type.isInteger(32) ? LaunchOperand::I32 : LaunchOperand::I64;
      launch.operands.push_back({kind, get(argument)});
    }
    b.launch(std::move(launch));
  }

  LogicalResult exportIf(scf::IfOp op) {
    if (!llvm::all_of(op.getResultTypes(), isNumber))
      return refuse(op);
    SmallVector<Register> results;
    for (size_t i = 0; i < op.getNumResults(); ++i)
      results.push_back(b.variable());
    bool ok = true, isKnown = true;
    auto branch = [&](Register condition, Block &block) {
      b.when(condition, [&] {
        ok = ok && succeeded(exportBlock(block));
        for (auto [result, value] :
             llvm::zip(results, block.getTerminator()->getOperands())) {
          isKnown &= registers.contains(value);
          if (isKnown)
            b.assign(result, get(value));
        }
      });
    };
    Register condition = get(op.getCondition());
    branch(condition, *op.thenBlock());
    if (Block *otherwise = op.elseBlock())
      branch(b.binary(Opcode::Eq, condition, b.constant(0)), *otherwise);
    if (isKnown)
      for (auto [value, result] : llvm::zip(op.getResults(), results))
        registers[value] = result;
    return success(ok);
  }

  Register get(Value value) const { return registers.lookup(value); }
  std::vector<Register> get(ValueRange values) const {
    std::vector<Register> list;
    for (Value value : values)
      list.push_back(get(value));
    return list;
  }

  runtime::PlanBuilder b;
  bool checksOnly;
  SetVector<StringAttr> globals;
  /// A tensor map has its index here, and an allocation its address.
  DenseMap<Value, Register> registers;
  /// The operands of each overlap check.
  DenseMap<Operation *, SmallVector<plan::Buffer, 0>> buffers;
};

} // namespace

FailureOr<runtime::Plan> kernel::exportPlan(func::FuncOp function,
                                            bool checksOnly) {
  if (!function.getBody().hasOneBlock() || function.getNumResults())
    return emitError(function.getLoc(), "a launch plan needs a function of one "
                                        "block, with no results");
  runtime::Plan result;
  result.name = function.getName();
  for (BlockArgument argument : function.getArguments()) {
    FailureOr<runtime::Parameter> parameter =
        exportParameter(function, argument, /*takesIntegers=*/!checksOnly);
    if (failed(parameter))
      return failure();
    result.parameters.push_back(std::move(*parameter));
  }
  OwningOpRef<func::FuncOp> copy = function.clone();
  auto expand = [](Operation *op) -> WalkResult {
    return expandShapeQuery(op);
  };
  if (copy->walk(expand).wasInterrupted() ||
      failed(Exporter(result, checksOnly).exportFunction(*copy)))
    return failure();
  if (llvm::Error error = result.verify())
    return emitError(function.getLoc(), toString(std::move(error)));
  return result;
}

FailureOr<std::vector<runtime::Program>>
kernel::exportPrograms(ModuleOp module) {
  auto target = module->getAttrOfType<StringAttr>(plan::targetAttrName);
  if (!target)
    return emitError(module.getLoc(), "the module has no target; run "
                                      "--kernel-to-nvvm=\"target=...\" first");
  std::vector<runtime::Program> programs;
  SymbolTable symbols(module);
  DenseMap<StringAttr, runtime::Constant> constants;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    FailureOr<runtime::Plan> exported = exportPlan(function);
    if (failed(exported))
      return failure();
    programs.push_back({target.str(), std::move(*exported), {}});
    for (StringAttr name : globalsOf(function)) {
      runtime::Constant &constant = constants[name];
      if (!constant)
        constant = exportConstant(symbols.lookup<memref::GlobalOp>(name))
                       .value_or(nullptr);
      if (!constant)
        return failure();
      programs.back().constants.push_back(constant);
    }
  }
  if (programs.empty())
    return emitError(module.getLoc(), "the module has no public function");
  return programs;
}
