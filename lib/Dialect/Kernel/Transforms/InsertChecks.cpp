#include "Signature.h"
#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELINSERTCHECKSPASS
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;
using arith::CmpIPredicate;
using llvm::formatv;

namespace {

class Checker {
public:
  explicit Checker(func::FuncOp function)
      : function(function), b(function.getLoc(), function.getContext()) {}

  /// The runtime compares static strides, but a dense layout's may be dynamic.
  LogicalResult checkDense(BlockArgument argument) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !type.getLayout().isIdentity() || type.getRank() < 2 ||
        ShapedType::isStaticShape(type.getShape().drop_front()))
      return success();
    b.setInsertionPointToStart(argument.getOwner());
    b.setLoc(argument.getLoc());
    FailureOr<plan::Buffer> buffer = plan::describe(b, b.getLoc(), argument);
    if (failed(buffer))
      return failure();
    Value isEmpty = compare(CmpIPredicate::eq, product(buffer->extents), 0);
    for (auto [d, dense] : llvm::enumerate(buffer->strides)) {
      if (matchPattern(dense, m_Constant()))
        continue;
      Value given = plan::StrideOp::create(b, argument, d);
      Value isUnused = b.createOrFold<arith::OrIOp>(
          isEmpty, compare(CmpIPredicate::eq, buffer->extents[d], 1));
      require(b.createOrFold<arith::OrIOp>(
                  isUnused, compare(CmpIPredicate::eq, given, dense)),
              formatv("{0} has stride {{0} in dimension {1}; it must be "
                      "contiguous, with stride {{1}",
                      nameOf(argument, "an argument"), d),
              {given, dense});
    }
    return success();
  }

  LogicalResult check(KernelOpInterface op) {
    struct Source {
      Value extent;
      int64_t offset;
      std::string name;
    };
    llvm::StringMap<Source> sources;
    b.setInsertionPoint(op);
    b.setLoc(op.getLoc());
    for (const OperandSpec &spec : op.getOperandSpecs()) {
      FailureOr<plan::Buffer> buffer =
          plan::describe(b, op.getLoc(), spec.value());
      if (failed(buffer))
        return failure();
      std::string name = nameOf(spec.value(), spec.name);
      if (auto global =
              viewedBuffer(spec.value()).getDefiningOp<memref::GetGlobalOp>();
          global &&
          cast<DestinationStyleOpInterface>(*op).isDpsInit(spec.operand))
        return op->emitOpError("writes to the global ")
               << global.getNameAttr() << "; pass it as an argument";
      for (auto [d, axis, extent] :
           llvm::enumerate(spec.axes, buffer->extents)) {
        std::string problem =
            formatv("dimension {0} of {1} is {{0}; it must be ", d, name);
        if (axis.name.empty()) {
          require(compare(CmpIPredicate::eq, extent, axis.offset),
                  problem + std::to_string(axis.offset), extent);
          continue;
        }
        auto [entry, isFirst] =
            sources.insert({axis.name, {extent, axis.offset, name}});
        const Source &source = entry->second;
        if (!isFirst) {
          Value expected = b.createOrFold<arith::AddIOp>(
              source.extent, constant(axis.offset - source.offset));
          require(compare(CmpIPredicate::eq, extent, expected),
                  problem + "{1}, to match " + source.name, {extent, expected});
        } else if (axis.offset > 0) {
          require(compare(CmpIPredicate::sge, extent, axis.offset),
                  problem + "at least " + std::to_string(axis.offset), extent);
        }
      }
    }
    checkOverlaps(op);
    return op.insertChecks(b, [&](Value operand, StringRef name) {
      return nameOf(operand, name);
    });
  }

private:
  /// Any two arguments may share memory, but an allocation only with its own
  /// views. So each of those has a group, and all arguments one.
  void checkOverlaps(KernelOpInterface op) {
    struct Group {
      SmallVector<OperandSpec, 0> written, read;
    };
    llvm::MapVector<Operation *, Group> groups;
    for (const OperandSpec &spec : op.getOperandSpecs()) {
      Group &group = groups[viewedBuffer(spec.value()).getDefiningOp()];
      bool isOutput =
          cast<DestinationStyleOpInterface>(*op).isDpsInit(spec.operand);
      (isOutput ? group.written : group.read).push_back(spec);
    }
    for (const auto &[allocation, group] : groups) {
      if (group.written.empty() ||
          (allocation && group.written.size() + group.read.size() == 1))
        continue;
      SmallVector<Value> writes, reads;
      SmallVector<Attribute> names;
      SmallVector<int64_t> inPlace;
      for (const OperandSpec &spec : group.written) {
        names.push_back(b.getStringAttr(nameOf(spec.value(), spec.name)));
        writes.push_back(spec.value());
      }
      for (const OperandSpec &spec : group.read) {
        names.push_back(b.getStringAttr(nameOf(spec.value(), spec.name)));
        reads.push_back(spec.value());
        inPlace.push_back(-1);
        for (auto [position, output] : llvm::enumerate(group.written))
          if (spec.mayAlias == output.operand)
            inPlace.back() = int64_t(position);
      }
      for (Value live : liveBesideResults(op, writes)) {
        names.push_back(b.getStringAttr(nameOf(live, "an argument")));
        reads.push_back(live);
        inPlace.push_back(-1);
      }
      plan::RequireDisjointOp::create(b, writes, reads, b.getArrayAttr(names),
                                      inPlace);
    }
  }

  /// A result was a value of its own before bufferization, so writing it must
  /// not change any argument that a later op uses.
  SetVector<Value> liveBesideResults(Operation *op, ArrayRef<Value> writes) {
    auto isResult = [&](Value buffer) {
      auto argument = dyn_cast<BlockArgument>(buffer);
      return argument &&
             function.getArgAttr(argument.getArgNumber(), plan::resultAttrName);
    };
    auto own = llvm::map_to_vector(writes, viewedBuffer);
    SetVector<Value> live;
    bool isLater = false;
    if (llvm::any_of(own, isResult))
      function.walk([&](KernelOpInterface other) {
        for (const OperandSpec &spec : other.getOperandSpecs())
          if (Value buffer = viewedBuffer(spec.value());
              isLater && isa<BlockArgument>(buffer) &&
              !llvm::is_contained(own, buffer))
            live.insert(buffer);
        isLater |= other == op;
      });
    return live;
  }

  /// A view's dimensions are not its argument's, so it takes the fallback.
  std::string nameOf(Value memref, StringRef fallback) {
    std::string name = fallback.str();
    if (auto argument = dyn_cast<BlockArgument>(memref))
      if (auto given = function.getArgAttrOfType<StringAttr>(
              argument.getArgNumber(), nameAttrName))
        name = given.str();
    llvm::erase(name, '{');
    return name;
  }

  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(b, value, 64);
  }
  Value product(ArrayRef<Value> factors) {
    Value result = constant(1);
    for (Value factor : factors)
      result = b.createOrFold<arith::MulIOp>(result, factor);
    return result;
  }
  Value compare(CmpIPredicate predicate, Value x, Value y) {
    return b.createOrFold<arith::CmpIOp>(predicate, x, y);
  }
  Value compare(CmpIPredicate predicate, Value x, int64_t y) {
    return compare(predicate, x, constant(y));
  }
  void require(Value condition, const std::string &message, ValueRange values) {
    if (!matchPattern(condition, m_One()))
      plan::RequireOp::create(b, condition, message, values);
  }

  func::FuncOp function;
  ImplicitLocOpBuilder b;
};

/// Front ends assert that dynamic shapes agree. A plan has no loops, so an
/// assertion in one is the host's.
void requireInsteadOf(cf::AssertOp op) {
  if (op->getParentOfType<LoopLikeOpInterface>())
    return;
  // Braces in a check's message would stand for values.
  std::string message = op.getMsg().str();
  llvm::replace(message, '{', '(');
  llvm::replace(message, '}', ')');
  OpBuilder b(op);
  plan::RequireOp::create(b, op.getLoc(), op.getArg(), message, ValueRange());
  op.erase();
}

struct InsertChecks : kernel::impl::KernelInsertChecksPassBase<InsertChecks> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    function.walk(requireInsteadOf);
    nameArguments(function);
    Checker checker(function);
    WalkResult result = function.walk(
        [&](KernelOpInterface op) -> WalkResult { return checker.check(op); });
    // In reverse, because each check goes to the start of the function.
    if (result.wasInterrupted() ||
        llvm::any_of(llvm::reverse(function.getArguments()),
                     [&](BlockArgument argument) {
                       return failed(checker.checkDense(argument));
                     }))
      return signalPassFailure();
    nameExtents(function);
    function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (op != function && isOpTriviallyDead(op))
        op->erase();
    });
  }
};

} // namespace
