#include "Ramps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// Caps every fact, so that a product of two cannot overflow.
static constexpr int64_t largest = int64_t(1) << 30;

static int64_t powerIn(int64_t number) {
  return std::gcd(number % largest, largest);
}

Ramp Ramp::cut(int64_t most) const {
  if (most >= length)
    return *this;
  return {most, std::min(multiple, powerIn(*step * most)), step};
}

static Ramp bounded(Ramp ramp) {
  if (ramp.step && std::abs(*ramp.step) >= largest)
    return {1, 1, std::nullopt};
  ramp.multiple = std::min(ramp.multiple, largest);
  return ramp;
}

/// What holds of a value that is one or the other.
static Ramp either(const Ramp &a, const Ramp &b) {
  int64_t length = a.step == b.step ? std::min(a.length, b.length) : 1;
  return {length, std::min(a.cut(length).multiple, b.cut(length).multiple),
          a.step == b.step ? a.step : std::nullopt};
}

static Ramps either(Ramps a, const Ramps &b) {
  for (auto [x, y] : llvm::zip(a, b))
    x = either(x, y);
  return a;
}

static Ramp sum(const Ramp &a, const Ramp &b, int64_t sign) {
  int64_t length = std::min(a.length, b.length);
  Ramp result{length, std::min(a.cut(length).multiple, b.cut(length).multiple),
              std::nullopt};
  if (a.step && b.step)
    result.step = *a.step + sign * *b.step;
  return bounded(result);
}

static Ramp scaled(Ramp ramp, int64_t factor) {
  ramp.multiple *= powerIn(factor);
  if (ramp.step)
    *ramp.step *= factor;
  return bounded(ramp);
}

/// Groups that lie inside one aligned range, in which nothing wraps around.
static Ramp unwrapped(Ramp ramp, Type type) {
  unsigned bits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  int64_t range = int64_t(1) << std::min(bits - 1, 30U);
  while (ramp.length > 1 &&
         (*ramp.step < 0 ||
          *ramp.step * (ramp.length - 1) >= std::min(ramp.multiple, range)))
    ramp = ramp.cut(ramp.length / 2);
  return ramp;
}

/// Groups of `x` that no multiple of `limit` falls inside.
static Ramp between(const Ramp &x, const Ramp &limit, Type type) {
  if (x.step != 1)
    return x.cut(std::min(x.flat(), limit.flat()));
  return unwrapped(x, type).cut(std::min(limit.flat(), limit.multiple));
}

static std::optional<int64_t> smallConstant(Value value) {
  while (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast.getSource();
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)) &&
      constant.isSignedIntN(31))
    return constant.getSExtValue();
  return std::nullopt;
}

static Ramps uniform(Type type, int64_t multiple) {
  if (!isa<TensorType>(type))
    return {{largest, multiple, 0}};
  return llvm::map_to_vector<maxRank>(shapeOf(type), [&](int64_t extent) {
    return Ramp{powerIn(extent), multiple, 0};
  });
}

/// Nothing is known, but that every element is a multiple of `multiple`.
static Ramps scattered(Type type, int64_t multiple = 1) {
  Ramps ramps = uniform(type, multiple);
  for (auto [ramp, extent] : llvm::zip(ramps, shapeOf(type)))
    if (extent > 1)
      ramp = {1, multiple, std::nullopt};
  return ramps;
}

static int64_t commonMultiple(const Ramps &ramps) {
  int64_t multiple = 1;
  for (const Ramp &ramp : ramps)
    multiple = std::max(multiple, ramp.cut(1).multiple);
  return multiple;
}

/// A dimension keeps its ramp if it survives whole, or is the last of both.
static Ramps reshaped(const Ramps &source, Shape from, Type type) {
  Shape to = shapeOf(type);
  Ramps ramps = scattered(type, commonMultiple(source));
  SmallVector<int64_t> oldPitch = computeStrides(from),
                       newPitch = computeStrides(to);
  for (size_t i : llvm::seq(from.size()))
    for (size_t j : llvm::seq(to.size()))
      if (from[i] > 1 && to[j] > 1 && oldPitch[i] == newPitch[j])
        ramps[j] = source[i].cut(powerIn(to[j]));
  return ramps;
}

namespace {
class RampFinder {
public:
  Ramps of(Value value) {
    if (!known.contains(value)) {
      Ramps ramps =
          ++depth > deepest ? scattered(value.getType()) : find(value);
      --depth;
      known[value] = std::move(ramps);
    }
    return known.at(value);
  }

private:
  Ramps find(Value value);
  Ramps carried(scf::ForOp loop, BlockArgument argument);
  Ramp elementwise(Operation *op, size_t dimension);

  /// Nothing is known of what lies further back, which keeps the stack small.
  static constexpr int deepest = 512;
  DenseMap<Value, Ramps> known;
  int depth = 0;
};
} // namespace

/// Starts from the first values, and weakens them until an iteration keeps all.
Ramps RampFinder::carried(scf::ForOp loop, BlockArgument argument) {
  SmallVector<std::pair<BlockArgument, Ramps>> guesses;
  for (auto [each, first] :
       llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs()))
    guesses.emplace_back(each, getElementTypeOrSelf(each).isInteger()
                                   ? of(first)
                                   : scattered(each.getType()));
  for (bool changed = true; std::exchange(changed, false);) {
    RampFinder trial = *this;
    for (auto &[each, guess] : guesses)
      trial.known[each] = guess;
    for (auto &[each, guess] : guesses) {
      if (!getElementTypeOrSelf(each).isInteger())
        continue;
      Ramps next =
          either(guess, trial.of(loop.getTiedLoopYieldedValue(each)->get()));
      changed |= std::exchange(guess, next) != next;
    }
  }
  for (auto &[each, guess] : guesses)
    known[each] = guess;
  return known.at(argument);
}

Ramp RampFinder::elementwise(Operation *op, size_t dimension) {
  auto ramps = llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) {
    return of(operand)[isa<TensorType>(operand.getType()) ? dimension : 0];
  });
  const Ramp &a = ramps.front(), &b = ramps.back();
  Value last = op->getOperands().back();
  Type type = last.getType();
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return sum(a, b, isa<arith::AddIOp>(op) ? 1 : -1);
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return unwrapped(a, type);
  if (isa<arith::TruncIOp>(op))
    return a;
  if (isa<arith::SelectOp>(op))
    return either(ramps[1], b).cut(a.flat());
  if (isa<arith::MulIOp>(op))
    for (int side : {0, 1})
      if (std::optional<int64_t> factor = smallConstant(op->getOperand(side)))
        return scaled(ramps[1 - side], *factor);
  if (std::optional<int64_t> shift = smallConstant(last);
      isa<arith::ShLIOp>(op) && shift >= 0 && shift < 30)
    return scaled(a, int64_t(1) << *shift);

  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    using enum arith::CmpIPredicate;
    arith::CmpIPredicate test = compare.getPredicate();
    if (llvm::is_contained({slt, ult, sge, uge}, test))
      return {between(a, b, type).length, 1, 0};
    if (llvm::is_contained({sgt, ugt, sle, ule}, test))
      return {between(b, a, type).length, 1, 0};
  }
  bool promised = op->hasAttr(nonNegativeAttrName);
  if (isa<arith::DivUIOp>(op) || (isa<arith::DivSIOp>(op) && promised))
    return {between(a, b, type).length, 1, 0};
  if (isa<arith::RemUIOp>(op) || (isa<arith::RemSIOp>(op) && promised)) {
    Ramp part = between(a, b, type);
    part.multiple = std::min(part.multiple, b.cut(1).multiple);
    return part;
  }

  Ramp result{largest, 1, 0};
  for (const Ramp &ramp : ramps) {
    result.length = std::min(result.length, ramp.flat());
    result.step = ramp.step == 0 ? result.step : std::nullopt;
  }
  int64_t x = a.cut(1).multiple, y = b.cut(1).multiple;
  if (isa<arith::MulIOp>(op))
    result.multiple = x * y;
  else if (isa<arith::AndIOp>(op))
    result.multiple = std::max(x, y);
  else if (isa<arith::MinSIOp, arith::MaxSIOp, arith::RemSIOp>(op))
    result.multiple = std::min(x, y);
  return bounded(result);
}

Ramps RampFinder::find(Value value) {
  Type type = value.getType();
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return uniform(type, powerIn(constant.getSExtValue()));
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (loop && argument == loop.getInductionVar())
      return either(of(loop.getLowerBound()), of(loop.getStep()));
    return loop ? carried(loop, argument) : scattered(type);
  }

  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return of(loop.getRegionIterArg(index));
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return either(of(branch.thenYield().getOperand(index)),
                  of(branch.elseYield().getOperand(index)));
  if (auto iota = dyn_cast<IotaOp>(op)) {
    Ramps ramps = uniform(type, 1);
    Ramp &own = ramps[iota.getDimension()];
    bool whole = own.length == shapeOf(type)[iota.getDimension()];
    own = {own.length, whole ? largest : own.length, 1};
    return ramps;
  }
  if (auto promise = dyn_cast<MultipleOfOp>(op)) {
    Ramps ramps = of(promise.getSource());
    for (Ramp &ramp : ramps)
      ramp.multiple =
          std::max(ramp.multiple, powerIn(int64_t(promise.getFactor())));
    return ramps;
  }
  if (isa<ConvertOp, WithLayoutOp>(op))
    return of(op->getOperand(0));
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return Ramps(applyPermutation(of(transpose.getSource()),
                                  transpose.getPermutation()));
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return reshaped(of(reshape.getSource()),
                    reshape.getSource().getType().getShape(), type);
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    Ramps source = of(broadcast.getSource()),
          ramps = uniform(type, commonMultiple(source));
    for (auto [d, extent] :
         llvm::enumerate(shapeOf(broadcast.getSource().getType())))
      ramps[d] = extent > 1 ? source[d] : ramps[d];
    return ramps;
  }

  Ramps ramps = scattered(type);
  if (op->hasTrait<OpTrait::Elementwise>() &&
      getElementTypeOrSelf(type).isInteger())
    for (auto [d, ramp] : llvm::enumerate(ramps))
      ramp = elementwise(op, d);
  // A scalar is the same for every element that it meets.
  return isa<TensorType>(type) ? ramps : uniform(type, ramps[0].multiple);
}

Ramps tile::rampsOf(Value value) { return RampFinder().of(value); }
