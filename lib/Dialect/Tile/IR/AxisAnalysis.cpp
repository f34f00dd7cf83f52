#include "AxisAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// Caps every fact, so that a product of two cannot overflow.
static constexpr int64_t largestFact = int64_t(1) << 30;

static int64_t powerIn(int64_t number) {
  return std::gcd(number % largestFact, largestFact);
}

AxisInfo AxisInfo::cut(int64_t most) const {
  if (most >= length)
    return *this;
  return {most, std::min(divisibility, powerIn(*step * most)), step};
}

static AxisInfo bounded(AxisInfo info) {
  if (info.step && std::abs(*info.step) >= largestFact)
    return {1, 1, std::nullopt};
  info.divisibility = std::min(info.divisibility, largestFact);
  return info;
}

/// What holds of a value that is one or the other.
static AxisInfo either(const AxisInfo &a, const AxisInfo &b) {
  int64_t length = a.step == b.step ? std::min(a.length, b.length) : 1;
  return {length,
          std::min(a.cut(length).divisibility, b.cut(length).divisibility),
          a.step == b.step ? a.step : std::nullopt};
}

static AxisInfos either(AxisInfos a, const AxisInfos &b) {
  for (auto [x, y] : llvm::zip(a, b))
    x = either(x, y);
  return a;
}

static AxisInfo sum(const AxisInfo &a, const AxisInfo &b, int64_t sign) {
  int64_t length = std::min(a.length, b.length);
  AxisInfo result{
      length, std::min(a.cut(length).divisibility, b.cut(length).divisibility),
      std::nullopt};
  if (a.step && b.step)
    result.step = *a.step + sign * *b.step;
  return bounded(result);
}

static AxisInfo scaled(AxisInfo info, int64_t factor) {
  info.divisibility *= powerIn(factor);
  if (info.step)
    *info.step *= factor;
  return bounded(info);
}

/// Groups that lie inside one aligned range, in which nothing wraps around.
static AxisInfo unwrapped(AxisInfo info, Type type) {
  unsigned bits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  int64_t range = int64_t(1) << std::min(bits - 1, 30U);
  while (info.length > 1 &&
         (*info.step < 0 ||
          *info.step * (info.length - 1) >= std::min(info.divisibility, range)))
    info = info.cut(info.length / 2);
  return info;
}

/// Groups of `x` that no multiple of `limit` falls inside.
static AxisInfo between(const AxisInfo &x, const AxisInfo &limit, Type type) {
  if (x.step != 1)
    return x.cut(std::min(x.constancy(), limit.constancy()));
  return unwrapped(x, type).cut(
      std::min(limit.constancy(), limit.divisibility));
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

static AxisInfos uniform(Type type, int64_t divisibility) {
  if (!isa<TensorType>(type))
    return {{largestFact, divisibility, 0}};
  return llvm::map_to_vector<maxRank>(shapeOf(type), [&](int64_t extent) {
    return AxisInfo{powerIn(extent), divisibility, 0};
  });
}

/// Nothing is known, but that every element is a multiple of `divisibility`.
static AxisInfos scattered(Type type, int64_t divisibility = 1) {
  AxisInfos axes = uniform(type, divisibility);
  for (auto [info, extent] : llvm::zip(axes, shapeOf(type)))
    if (extent > 1)
      info = {1, divisibility, std::nullopt};
  return axes;
}

static int64_t commonMultiple(const AxisInfos &axes) {
  int64_t divisibility = 1;
  for (const AxisInfo &info : axes)
    divisibility = std::max(divisibility, info.cut(1).divisibility);
  return divisibility;
}

/// A dimension keeps its info if it survives whole, or is the last of both.
static AxisInfos reshaped(const AxisInfos &source, Shape from, Type type) {
  Shape to = shapeOf(type);
  AxisInfos axes = scattered(type, commonMultiple(source));
  SmallVector<int64_t> oldPitch = computeStrides(from),
                       newPitch = computeStrides(to);
  for (size_t i : llvm::seq(from.size()))
    for (size_t j : llvm::seq(to.size()))
      if (from[i] > 1 && to[j] > 1 && oldPitch[i] == newPitch[j])
        axes[j] = source[i].cut(powerIn(to[j]));
  return axes;
}

namespace {
class RampFinder {
public:
  AxisInfos of(Value value) {
    if (!known.contains(value)) {
      AxisInfos axes =
          ++depth > deepest ? scattered(value.getType()) : find(value);
      --depth;
      known[value] = std::move(axes);
    }
    return known.at(value);
  }

private:
  AxisInfos find(Value value);
  AxisInfos carried(LoopLikeOpInterface loop, BlockArgument argument);
  AxisInfo elementwise(Operation *op, size_t dimension);

  /// Nothing is known of what lies further back, which keeps the stack small.
  static constexpr int deepest = 512;
  /// Each trial of a loop repeats those of the loops within it.
  static constexpr int mostTrials = 4;
  DenseMap<Value, AxisInfos> known;
  int depth = 0, trials = 0;
};
} // namespace

/// Starts from the first values, and weakens them until an iteration keeps all.
AxisInfos RampFinder::carried(LoopLikeOpInterface loop,
                              BlockArgument argument) {
  if (trials == mostTrials)
    return scattered(argument.getType());
  SmallVector<std::pair<BlockArgument, AxisInfos>> guesses;
  for (auto [each, first] :
       llvm::zip(loop.getRegionIterArgs(), loop.getInits()))
    guesses.emplace_back(each, getElementTypeOrSelf(each).isInteger()
                                   ? of(first)
                                   : scattered(each.getType()));
  for (bool changed = true; std::exchange(changed, false);) {
    RampFinder trial = *this;
    ++trial.trials;
    for (auto &[each, guess] : guesses)
      trial.known[each] = guess;
    for (auto &[each, guess] : guesses) {
      if (!getElementTypeOrSelf(each).isInteger())
        continue;
      AxisInfos next =
          either(guess, trial.of(loop.getTiedLoopYieldedValue(each)->get()));
      changed |= std::exchange(guess, next) != next;
    }
  }
  for (auto &[each, guess] : guesses)
    known[each] = guess;
  return known.at(argument);
}

AxisInfo RampFinder::elementwise(Operation *op, size_t dimension) {
  auto axes = llvm::map_to_vector<3>(op->getOperands(), [&](Value operand) {
    return of(operand)[isa<TensorType>(operand.getType()) ? dimension : 0];
  });
  const AxisInfo &a = axes.front(), &b = axes.back();
  Value last = op->getOperands().back();
  Type type = last.getType();
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return sum(a, b, isa<arith::AddIOp>(op) ? 1 : -1);
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return unwrapped(a, type);
  if (isa<arith::TruncIOp>(op))
    return a;
  if (isa<arith::SelectOp>(op))
    return either(axes[1], b).cut(a.constancy());
  if (isa<arith::MulIOp>(op))
    for (int side : {0, 1})
      if (std::optional<int64_t> factor = smallConstant(op->getOperand(side)))
        return scaled(axes[1 - side], *factor);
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
    AxisInfo part = between(a, b, type);
    part.divisibility = std::min(part.divisibility, b.cut(1).divisibility);
    return part;
  }

  AxisInfo result{largestFact, 1, 0};
  for (const AxisInfo &info : axes) {
    result.length = std::min(result.length, info.constancy());
    result.step = info.step == 0 ? result.step : std::nullopt;
  }
  int64_t x = a.cut(1).divisibility, y = b.cut(1).divisibility;
  if (isa<arith::MulIOp>(op))
    result.divisibility = x * y;
  else if (isa<arith::AndIOp>(op))
    result.divisibility = std::max(x, y);
  else if (isa<arith::MinSIOp, arith::MaxSIOp, arith::RemSIOp>(op))
    result.divisibility = std::min(x, y);
  return bounded(result);
}

AxisInfos RampFinder::find(Value value) {
  Type type = value.getType();
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return uniform(type, powerIn(constant.getSExtValue()));
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<scf::WhileOp>(owner))
      return argument.getOwner() == loop.getBeforeBody()
                 ? carried(loop, argument)
                 : of(loop.getResult(argument.getArgNumber()));
    auto loop = dyn_cast<scf::ForOp>(owner);
    if (loop && argument == loop.getInductionVar())
      return either(of(loop.getLowerBound()), of(loop.getStep()));
    return loop ? carried(loop, argument) : scattered(type);
  }

  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return of(loop.getRegionIterArg(index));
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return of(loop.getConditionOp().getArgs()[index]);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return either(of(branch.thenYield().getOperand(index)),
                  of(branch.elseYield().getOperand(index)));
  if (auto iota = dyn_cast<IotaOp>(op)) {
    AxisInfos axes = uniform(type, 1);
    AxisInfo &own = axes[iota.getDimension()];
    bool whole = own.length == shapeOf(type)[iota.getDimension()];
    own = {own.length, whole ? largestFact : own.length, 1};
    return axes;
  }
  if (auto promise = dyn_cast<MultipleOfOp>(op)) {
    AxisInfos axes = of(promise.getSource());
    for (AxisInfo &info : axes)
      info.divisibility =
          std::max(info.divisibility, powerIn(int64_t(promise.getFactor())));
    return axes;
  }
  if (isa<ConvertOp, WithLayoutOp>(op))
    return of(op->getOperand(0));
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return AxisInfos(applyPermutation(of(transpose.getSource()),
                                      transpose.getPermutation()));
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return reshaped(of(reshape.getSource()),
                    reshape.getSource().getType().getShape(), type);
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    AxisInfos source = of(broadcast.getSource()),
              axes = uniform(type, commonMultiple(source));
    for (auto [d, extent] :
         llvm::enumerate(shapeOf(broadcast.getSource().getType())))
      axes[d] = extent > 1 ? source[d] : axes[d];
    return axes;
  }

  AxisInfos axes = scattered(type);
  if (op->hasTrait<OpTrait::Elementwise>() &&
      getElementTypeOrSelf(type).isInteger())
    for (auto [d, info] : llvm::enumerate(axes))
      info = elementwise(op, d);
  // A scalar is the same for every element that it meets.
  return isa<TensorType>(type) ? axes : uniform(type, axes[0].divisibility);
}

AxisInfos tile::axesOf(Value value) { return RampFinder().of(value); }
