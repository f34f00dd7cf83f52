// Patterns for any op that ends in a scalar region over extras, as an
// activation does. Fusion works on tensors, and each intermediate is still
// rounded to its type, so only the memory traffic changes.

#ifndef KERNEL_MLIR_LIB_FAMILY_ACTIVATION_PATTERNS_H
#define KERNEL_MLIR_LIB_FAMILY_ACTIVATION_PATTERNS_H

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::kernel {

/// Each extra costs a schedule registers and loads.
inline constexpr size_t extrasLimit = 6;

/// A region is unrolled over a tile, and copied at each fusion.
inline bool areTooLongToFuse(Operation *first, Operation *second) {
  int64_t ops = 0;
  for (Operation *each : {first, second})
    each->walk([&](Operation *) { ++ops; });
  return ops > 256;
}

inline ShapedType typeOf(Value value) {
  return cast<ShapedType>(value.getType());
}

/// Assembles the scalar region of a fused op, and the list of its extras.
class FusedBody {
public:
  FusedBody(Location loc, unsigned leading) : b(loc, loc.getContext()) {
    b.setInsertionPointToEnd(&region.emplaceBlock());
    for (unsigned i = 0; i < leading; ++i)
      region.addArgument(b.getF32Type(), loc);
    this->leading.assign(region.args_begin(), region.args_end());
  }

  /// The element of `tensor`, which becomes an extra.
  Value element(Value tensor) {
    auto [entry, isNew] = extras.insert({tensor, Value()});
    if (isNew)
      entry->second = region.addArgument(b.getF32Type(), b.getLoc());
    return entry->second;
  }

  /// `source` on `first` and then the elements of `tensors`.
  Value apply(Region &source, ValueRange first, ValueRange tensors) {
    if (source.empty())
      return first.front();
    SmallVector<Value> arguments(first);
    for (Value tensor : tensors)
      arguments.push_back(element(tensor));
    IRMapping values;
    values.map(source.getArguments(), arguments);
    for (Operation &op : source.front().without_terminator())
      b.clone(op, values);
    return values.lookupOrDefault(source.front().back().getOperand(0));
  }

  /// What `value` would be after a trip through `tensor`.
  Value round(Value value, Value tensor) {
    Type type = typeOf(tensor).getElementType();
    if (type.isF32())
      return value;
    return arith::ExtFOp::create(
        b, b.getF32Type(), arith::TruncFOp::create(b, type, value).getResult());
  }

  /// A copy of `op` with this region and these extras, which writes `out`.
  template <typename OpT>
  OpT finish(PatternRewriter &rewriter, OpT op, Value result, Value out) {
    YieldOp::create(b, result);
    auto fused = cast<OpT>(rewriter.clone(*op));
    fused->setLoc(b.getLoc());
    fused.getExtrasMutable().assign(
        llvm::to_vector(llvm::make_first_range(extras)));
    fused.getOutMutable().assign(out);
    fused->getResult(0).setType(out.getType());
    Region &body = fused->getRegions().back();
    if (!body.empty())
      rewriter.eraseBlock(&body.front());
    body.takeBody(region);
    return fused;
  }

  SmallVector<Value, 2> leading;

private:
  ImplicitLocOpBuilder b;
  Region region;
  llvm::MapVector<Value, Value> extras;
};

/// On tensors, and writing all of one output.
inline bool isPlain(ActivationOp op) {
  return op.hasPureTensorSemantics() && !op.getExpertIds() && !op.getScales();
}

/// The op that makes `value` for `consumer` alone, if it can move there.
template <typename OpT, typename ConsumerT>
OpT soleProducer(Value value, ConsumerT consumer) {
  auto producer = value.getDefiningOp<OpT>();
  if (!producer || producer->getBlock() != consumer->getBlock() ||
      value == consumer.getOut() || areTooLongToFuse(producer, consumer) ||
      producer.getExtras().size() + consumer.getExtras().size() > extrasLimit ||
      !llvm::all_of(value.getUsers(),
                    [&](Operation *user) { return user == consumer; }))
    return nullptr;
  return producer;
}

inline SmallVector<Value> inputsOf(ActivationOp op) {
  SmallVector<Value> inputs{op.getInput()};
  llvm::append_range(inputs, op.getExtras());
  return inputs;
}

/// An ungated activation becomes the end of its producer's region.
template <typename OpT, bool (*CanEndWith)(OpT, ActivationOp)>
LogicalResult fuseIntoProducer(ActivationOp op, PatternRewriter &rewriter) {
  if (!isPlain(op) || op.isGated())
    return failure();
  SmallVector<Value> inputs = inputsOf(op);
  for (Value made : inputs) {
    OpT producer = soleProducer<OpT>(made, op);
    if (!producer || !CanEndWith(producer, op) ||
        typeOf(made).getShape() != typeOf(op.getOut()).getShape())
      continue;
    // An absent region is the identity on one value.
    Region &region = producer->getRegions().back();
    FusedBody body(rewriter.getFusedLoc({producer.getLoc(), op.getLoc()}),
                   region.empty() ? 1
                                  : region.getNumArguments() -
                                        producer.getExtras().size());
    Value value = body.round(
        body.apply(region, body.leading, producer.getExtras()), made);
    auto arguments = llvm::map_to_vector(inputs, [&](Value input) {
      return input == made ? value : body.element(input);
    });
    Value result = body.apply(op.getBody(), arguments, {});
    rewriter.replaceOp(op,
                       body.finish(rewriter, producer, result, op.getOut()));
    return success();
  }
  return failure();
}

inline bool isIdentity(Region &region) {
  return !region.empty() && region.getNumArguments() == 1 &&
         region.front().back().getOperand(0) == region.getArgument(0);
}

template <typename OpT>
LogicalResult dropUnusedExtra(OpT op, PatternRewriter &rewriter) {
  Region &region = op->getRegions().back();
  for (size_t i = 0, count = op.getExtras().size(); i < count; ++i) {
    unsigned argument = region.getNumArguments() - count + i;
    if (!region.getArgument(argument).use_empty())
      continue;
    rewriter.modifyOpInPlace(op, [&] {
      region.eraseArgument(argument);
      op.getExtrasMutable().erase(i);
    });
    return success();
  }
  return failure();
}

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_ACTIVATION_PATTERNS_H
