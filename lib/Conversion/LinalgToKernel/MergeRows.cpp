// A norm or a softmax arrives as a dozen ops, which read each other's results
// more than once. They merge pair by pair. A result that something else needs
// becomes a further output, until that user merges too.

#include "FromLinalg.h"

#include "../../Family/Activation/Patterns.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::kernel;

/// Each operand costs a schedule registers.
static constexpr size_t operandLimit = 16;

static bool isWide(Value array) { return shapeOf(array).back() != 1; }

namespace {
/// A `kernel.rows`, or a `kernel.activation` that could be one.
struct Work {
  static std::optional<Work> of(Operation *op) {
    if (auto rows = dyn_cast_if_present<RowsOp>(op);
        rows && rows.hasPureTensorSemantics() && !rows.getTile())
      return Work{op, rows.getWidth(), rows.hasReductions()};
    if (auto each = dyn_cast_if_present<ActivationOp>(op);
        each && each.hasPureTensorSemantics() && !each.isGated() &&
        !each.getExpertIds() && !each.getScales())
      return Work{op, each.getWidth(), false};
    return std::nullopt;
  }

  OperandRange inputs() const {
    return op->getOperands().drop_back(op->getNumResults());
  }
  OperandRange outs() const {
    return op->getOperands().take_back(op->getNumResults());
  }
  bool suitsAnyWidth() const { return width == 1 && !reduces; }

  Operation *op;
  int64_t width;
  bool reduces;
};
} // namespace

static bool canMerge(const Work &producer, const Work &consumer) {
  Operation *first = producer.op, *second = consumer.op;
  if ((!isa<RowsOp>(first) && !isa<RowsOp>(second)) ||
      first->getBlock() != second->getBlock() ||
      areTooLongToFuse(first, second) ||
      first->getNumOperands() + second->getNumOperands() > operandLimit ||
      shapeOf(producer.outs()[0]).drop_back() !=
          shapeOf(consumer.outs()[0]).drop_back())
    return false;
  auto isMade = [&](Value value) { return value.getDefiningOp() == first; };
  if (llvm::any_of(consumer.outs(), isMade) ||
      llvm::any_of(consumer.inputs(), [&](Value input) {
        return isMade(input) && !isFloat(getElementTypeOrSelf(input));
      }))
    return false;
  // The merged op must still have an operand that gives the width.
  if (producer.width != 1 && llvm::none_of(producer.inputs(), isWide) &&
      consumer.reduces)
    return false;
  if (producer.suitsAnyWidth() || consumer.suitsAnyWidth())
    return true;
  return producer.width == consumer.width &&
         (ShapedType::isStatic(producer.width) ||
          llvm::any_of(consumer.inputs(), [&](Value input) {
            return isWide(input) &&
                   (isMade(input) ||
                    llvm::is_contained(producer.inputs(), input));
          }));
}

/// The ops between the two that need `producer`, and so must move after
/// `consumer`. There are none to give if they cannot.
static std::optional<SetVector<Operation *>> opsToDelay(Operation *producer,
                                                        Operation *consumer) {
  SetVector<Operation *> delayed;
  auto uses = [&](Operation *op, bool producerToo) {
    auto visit = [&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (Operation *source = operand.getDefiningOp();
            delayed.contains(source) || (producerToo && source == producer))
          return WalkResult::interrupt();
      return WalkResult::advance();
    };
    return op->walk(visit).wasInterrupted();
  };
  for (Operation *op = producer->getNextNode(); op != consumer;
       op = op->getNextNode())
    if (uses(op, /*producerToo=*/true)) {
      if (!isMemoryEffectFree(op))
        return std::nullopt;
      delayed.insert(op);
    }
  if (uses(consumer, /*producerToo=*/false))
    return std::nullopt;
  return delayed;
}

static RowsOp merge(const Work &producer, const Work &consumer) {
  ImplicitLocOpBuilder b(consumer.op->getLoc(), consumer.op);
  SetVector<Value> inputs;
  for (Value input : llvm::concat<Value>(producer.inputs(), consumer.inputs()))
    if (input.getDefiningOp() != producer.op)
      inputs.insert(input);
  SmallVector<Value> outs(consumer.outs()), results(consumer.op->getResults());
  for (auto [out, result] :
       llvm::zip(producer.outs(), producer.op->getResults()))
    if (llvm::any_of(result.getUsers(),
                     [&](Operation *user) { return user != consumer.op; })) {
      outs.push_back(out);
      results.push_back(result);
    }
  auto merged = RowsOp::create(b, inputs.getArrayRef(), outs, RowTileAttr());

  // From each tensor to its element in the merged body.
  IRMapping elements;
  Block *body = b.createBlock(&merged.getBody());
  for (Value input : inputs)
    elements.map(input, body->addArgument(b.getF32Type(), b.getLoc()));
  for (const Work &work : {producer, consumer}) {
    Block &old = work.op->getRegion(0).front();
    IRMapping values;
    for (auto [argument, input] :
         llvm::zip(old.getArguments(), work.inputs())) {
      Value element = elements.lookup(input);
      if (Type type = getElementTypeOrSelf(input);
          input.getDefiningOp() == producer.op && !type.isF32())
        element = arith::ExtFOp::create(
            b, b.getF32Type(),
            arith::TruncFOp::create(b, type, element).getResult());
      values.map(argument, element);
    }
    for (Operation &op : old.without_terminator())
      b.clone(op, values);
    for (auto [result, value] :
         llvm::zip(work.op->getResults(), old.back().getOperands()))
      elements.map(result, values.lookupOrDefault(value));
  }
  ResultsOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                      return elements.lookup(result);
                    }));

  for (auto [old, result] : llvm::zip(results, merged.getResults()))
    old.replaceAllUsesWith(result);
  consumer.op->erase();
  producer.op->erase();
  return merged;
}

/// Merges `consumer` with one of its producers. Null if there is none to take.
static Operation *absorbProducer(Operation *op) {
  std::optional<Work> consumer = Work::of(op);
  if (!consumer)
    return nullptr;
  for (Value input : consumer->inputs()) {
    std::optional<Work> producer = Work::of(input.getDefiningOp());
    if (!producer || !canMerge(*producer, *consumer))
      continue;
    std::optional<SetVector<Operation *>> delayed =
        opsToDelay(producer->op, op);
    if (!delayed)
      continue;
    for (Operation *later : llvm::reverse(*delayed))
      later->moveAfter(op);
    return merge(*producer, *consumer);
  }
  return nullptr;
}

void kernel::mergeRows(Operation *root) {
  root->walk([](Block *block) {
    // Delayed ops land after the merged one, and so are visited again.
    for (Operation *op = block->empty() ? nullptr : &block->front(); op;) {
      Operation *merged = absorbProducer(op);
      op = merged ? merged : op->getNextNode();
    }
  });
}
