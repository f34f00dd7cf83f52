#include "Batch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;
using namespace mlir::kernel;
using std::numbers::log2e;

DeltaBatch::DeltaBatch(ScheduleBuilder &b, DeltaRuleOp op)
    : b(b), op(op), heads(op.getHeads()), keySize(op.getKeySize()),
      valueSize(op.getValueSize()),
      element(op.getQ().getType().getElementType()),
      packed(b, op.getCuSeqlens(), b.array(op.getQ()).extents[0]),
      tokens(packed.tokens), sequences(packed.count) {}

Sequence DeltaBatch::findSequence(const Int &number) const {
  auto entry = [&](Value operand) {
    return operand ? b.load(b.array(operand)[number]) : Expr();
  };
  Value initial = op.getInitialState(), final = op.getFinalState();
  Sequence s;
  s.first = startOf(number);
  s.length = max(startOf(number + 1) - s.first, 0);
  s.isReal = true;
  s.initialRow = s.finalRow = b.i32(number);

  if (op.getAcceptedTokens()) {
    Array slots = b.array(op.getStateIndices())[number];
    Int count = entry(op.getAcceptedTokens()).i64(),
        isValid = (count > 0) & (count <= slots.extents[0]);
    Int slot = b.load(slots[select(isValid, count, 1) - 1], {}, isValid);
    s.initialRow = select(isValid, slotIn(slot, {initial, final}), -1);
    s.isReal = s.initialRow >= 0;
    s.finalRow = -1;
  } else if (op.getFinalIndices()) {
    s.initialRow = slotIn(entry(op.getStateIndices()), initial);
    s.finalRow = slotIn(entry(op.getFinalIndices()), final);
  } else if (op.getStateIndices()) {
    s.initialRow = s.finalRow =
        slotIn(entry(op.getStateIndices()), {initial, final});
    s.isReal = s.initialRow >= 0;
  }
  if (op.getFinalIndices() || (op.getKeepEmpty() && !initial))
    s.finalRow = select(s.length > 0, s.finalRow, -1);
  if (!initial)
    s.initialRow = -1;
  else if (op.getHasInitialState())
    s.initialRow =
        select(equal(entry(op.getHasInitialState()), 0), -1, s.initialRow);

  s.firstCheckpoint = -1;
  if (op.getCheckpointStarts()) {
    Int row = entry(op.getCheckpointStarts()).i64();
    s.firstCheckpoint =
        select(s.isReal & (row >= 0) & (row < 1 << 30), row.i32(), -1);
  }
  return s;
}

void DeltaBatch::checkpoint(const Int &firstCheckpoint, const Int &seen,
                            function_ref<void(const Int &)> store) const {
  Array states = b.array(op.getCheckpointPool()),
        table = b.array(op.getCheckpointIndices());
  if (!states)
    return;
  Int every = op.getCheckpointEvery(),
      entry = firstCheckpoint + seen.i64() / every - 1;
  b.when(equal(seen.i64() % every, 0) & (firstCheckpoint >= 0) &
             (entry < (table ? table : states).extents[0]),
         [&] {
           if (!table)
             return store(entry);
           Int row = b.load(table[entry]).i64();
           b.when((row >= 0) & (row < states.extents[0]), [&] { store(row); });
         });
}

Expr DeltaBatch::scale() const {
  return op.getScale() ? b.wrap(op.getScale())
                       : b.f32(1 / std::sqrt(double(keySize)));
}

static Expr reciprocal(ScheduleBuilder &b, const Expr &x) {
  return b.wrap(arith::DivFOp::create(b, b.f32(1).broadcast(x.shape()).value(),
                                      x.value(), arith::FastMathFlags::arcp));
}

/// ln(1 + x) for x in [0, 1], as 2 atanh(s) with s = x / (2 + x). Since s is at
/// most 1/3, seven terms of the series are exact to f32.
static Expr smallLog1p(ScheduleBuilder &b, const Expr &x) {
  Expr s = x * reciprocal(b, x + 2.0), square = s * s, sum = 2.0 / 13;
  for (int power = 11; power > 0; power -= 2)
    sum = fma(sum, square, 2.0 / power);
  return sum * s;
}

Expr DeltaBatch::strength(const Expr &beta) const {
  return op.getBetaSigmoid() ? reciprocal(b, 1.0 + exp2(beta * -log2e)) : beta;
}

GateFunction::GateFunction(const DeltaBatch &batch, const Int &head,
                           int64_t count, int64_t width)
    : b(batch.b), kind(batch.op.getGate()),
      lowerBound(batch.op.getLowerBoundAttr()) {
  if (kind != Gate::Raw)
    return;
  auto load = [&](Value operand) {
    Array array = b.array(operand);
    return count ? b.load(array.from(0, head).expanded(0), {1, count})
                 : b.load(array[head]);
  };
  bias = batch.op.hasColumnGates()
             ? b.load(b.array(batch.op.getDtBias())[head].expanded(0),
                      {1, width ? width : batch.keySize})
             : load(batch.op.getDtBias());
  logRate = load(batch.op.getALog());
}

Expr GateFunction::decay(const Expr &g) const {
  return kind == Gate::Linear ? g : exp2(log2Decay(g));
}

Expr GateFunction::log2Decay(const Expr &g) const {
  if (kind != Gate::Raw)
    return kind == Gate::Log ? g * log2e : Expr::apply<math::Log2Op>(g);
  Expr x = g + bias.f32();
  if (lowerBound) {
    Expr rate = exp2(logRate.f32() * log2e);
    return reciprocal(b, 1.0 + exp2(rate * -log2e * x)) *
           (lowerBound.getValueAsDouble() * log2e);
  }
  Expr softplus = max(x, 0) + smallLog1p(b, exp2(abs(x) * -log2e));
  return exp2(logRate.f32() * log2e) * -log2e * softplus;
}
