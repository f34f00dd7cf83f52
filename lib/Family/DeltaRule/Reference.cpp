// The delta rule, token by token. The state is kept as [K, V], so that every
// innermost loop runs along V and none is a reduction.

#include "Reference.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

using namespace mlir;
using namespace mlir::kernel;
using arith::AddFOp;
using arith::CmpIPredicate;
using arith::MulFOp;

namespace {

class Recurrence {
public:
  /// `buffers` are the op's operands, as memrefs.
  Recurrence(DeltaRuleOp op, ValueRange buffers)
      : op(op), in(buffers, op), b(op, /*onTensors=*/false) {
    bindDims(b.getContext(), i, j);
    OpFoldResult keys = b.getIndexAttr(op.getKeySize());
    OpFoldResult values = b.getIndexAttr(op.getValueSize());
    state = b.temporary({keys, values});
    query = b.temporary(keys);
    key = b.temporary(keys);
    decays = b.temporary(keys);
    row = b.temporary(values);
    squares = b.temporary({});
  }

  void emit() {
    Value tokens = rowsOf(in.getQ()), starts = in.getCuSeqlens();
    if (!starts)
      return sequence(b.index(0), b.index(0), tokens);
    Value count = b.make<arith::SubIOp>(rowsOf(starts), b.index(1));
    loop(b.index(0), count, [&](Value n) {
      Value begin = clamp(loadIndex(starts, n), b.index(0), tokens);
      sequence(n, begin, clamp(loadIndex(starts, next(n)), begin, tokens));
    });
  }

private:
  void sequence(Value n, Value begin, Value end) {
    Value indices = in.getStateIndices(), initial = in.getInitialState(),
          final = in.getFinalState();
    auto run = [&](Value from, Value to) {
      loop(b.index(0), b.index(op.getHeads()), [&](Value head) {
        start(n, from, head);
        loop(begin, end, [&](Value token) {
          step(token, head);
          Value done = b.make<arith::SubIOp>(token, begin);
          if (in.getAcceptedTokens())
            saveIfSlot(stepSlot(n, done), head);
          if (op.getCheckpointPool())
            checkpoint(n, next(done), head);
        });
        if (to)
          finish(to, head, compare(CmpIPredicate::slt, begin, end));
      });
    };
    if (!indices)
      return run(n, n);
    if (in.getFinalIndices())
      return run(loadIndex(indices, n), loadIndex(in.getFinalIndices(), n));

    // An index outside a pool is padding, as -1 is.
    Value accepted = in.getAcceptedTokens();
    Value slot = accepted ? stepSlot(n, b.make<arith::SubIOp>(
                                            loadIndex(accepted, n), b.index(1)))
                          : loadIndex(indices, n);
    Value isReal = isSlot(slot, {initial, final});
    when(isReal, [&] { run(slot, accepted ? Value() : slot); });
    when(b.make<arith::XOrIOp>(isReal, b.make<arith::ConstantIntOp>(1, 1)),
         [&] {
           loop(begin, end,
                [&](Value token) { b.fill(slice(in.getOutput(), token), 0); });
         });
  }

  /// With speculation, entry `[n, step]` of the slots, or -1 if there is none.
  Value stepSlot(Value n, Value step) {
    Value slots = in.getStateIndices(), none = b.index(-1);
    auto choice = scf::IfOp::create(
        b, b.getIndexType(),
        compare(CmpIPredicate::ult, step, b.make<memref::DimOp>(slots, 1)),
        /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(choice.thenBlock());
    scf::YieldOp::create(b, loadIndex(slots, {n, step}));
    b.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(b, none);
    return choice.getResult(0);
  }

  Value isSlot(Value slot, ArrayRef<Value> pools) {
    Value result = compare(CmpIPredicate::sge, slot, b.index(0));
    if (IntegerAttr pad = op.getPadIndexAttr())
      result = b.make<arith::AndIOp>(
          result, compare(CmpIPredicate::ne, slot, b.index(pad.getInt())));
    for (Value pool : pools)
      if (pool)
        result = b.make<arith::AndIOp>(result, isRowOf(pool, slot));
    return result;
  }

  void saveIfSlot(Value slot, Value head) {
    if (Value pool = in.getFinalState())
      when(isSlot(slot, pool), [&] { save(pool, slot, head); });
  }

  void start(Value n, Value slot, Value head) {
    b.fill(state, 0);
    if (!in.getInitialState())
      return;
    Value isGiven = isSlot(slot, in.getInitialState());
    if (Value flags = in.getHasInitialState())
      isGiven = b.make<arith::AndIOp>(
          isGiven, compare(CmpIPredicate::ne, loadIndex(flags, n), b.index(0)));
    when(isGiven, [&] {
      b.convert({slice(in.getInitialState(), {slot, head}), {j, i}},
                b.whole(state));
    });
  }

  void step(Value token, Value head) {
    Value beta = strength(token, head);
    Value scale = in.getScale() ? in.getScale()
                                : b.real(1 / std::sqrt(float(op.getKeySize())));
    loadVector(in.getQ(), token, head, query);
    loadVector(in.getK(), token, head, key);

    findDecays(token, head);
    b.generic(Access{decays, {i}}, b.whole(state),
              [&](ValueRange x) { return b.make<MulFOp>(x[0], x[1]); });
    project(key);
    b.generic(b.whole(ofHead(in.getV(), token, head)), b.whole(row),
              [&](ValueRange x) {
                return b.make<MulFOp>(
                    beta, b.make<arith::SubFOp>(b.toF32(x[0]), x[1]));
              });
    accumulate({key, {i}}, {row, {j}}, b.whole(state));
    project(query);
    Value output = slice(in.getOutput(), {token, head});
    b.generic(b.whole(row), b.whole(output), [&](ValueRange x) {
      return b.roundFor(output, b.make<MulFOp>(scale, x[0]));
    });
  }

  void checkpoint(Value n, Value done, Value head) {
    Value every = b.index(op.getCheckpointEvery());
    Value first = loadIndex(in.getCheckpointStarts(), n);
    Value at = b.make<arith::SubIOp>(
        b.make<arith::AddIOp>(first, b.make<arith::DivUIOp>(done, every)),
        b.index(1));
    Value isDue = compare(CmpIPredicate::eq,
                          b.make<arith::RemUIOp>(done, every), b.index(0));
    Value states =
              in.getCheckpoints() ? in.getCheckpoints() : in.getFinalState(),
          table = in.getCheckpointIndices();
    when(b.make<arith::AndIOp>(isDue, isRowOf(table ? table : states, at)),
         [&] {
           Value slot = table ? loadIndex(table, at) : at;
           when(isRowOf(states, slot), [&] { save(states, slot, head); });
         });
  }

  void finish(Value slot, Value head, Value hasTokens) {
    if (in.getFinalIndices() || (op.getKeepEmpty() && !in.getInitialState()))
      when(hasTokens, [&] { saveIfSlot(slot, head); });
    else
      saveIfSlot(slot, head);
  }

  /// Each key column's alpha.
  void findDecays(Value token, Value head) {
    Value shared = op.hasColumnGates() ? Value() : decay(token, head);
    loop(b.index(0), b.index(op.getKeySize()), [&](Value column) {
      memref::StoreOp::create(b, shared ? shared : decay(token, {head, column}),
                              decays, column);
    });
  }

  /// `at` is a head, and with a gate for each key column that column.
  Value decay(Value token, ArrayRef<Value> at) {
    if (!in.getG())
      return b.real(1);
    SmallVector<Value> place{token};
    llvm::append_range(place, at);
    Value g = load(in.getG(), place);
    if (op.getGate() == Gate::Linear)
      return g;
    if (op.getGate() == Gate::Raw) {
      Value x = b.make<AddFOp>(g, load(in.getDtBias(), at));
      Value rate = b.make<math::ExpOp>(load(in.getALog(), at[0]));
      if (std::optional<APFloat> bound = op.getLowerBound())
        return b.make<math::ExpOp>(b.make<MulFOp>(
            b.real(bound->convertToFloat()), sigmoid(b.make<MulFOp>(rate, x))));
      Value tail =
          b.make<math::ExpOp>(b.make<arith::NegFOp>(b.make<math::AbsFOp>(x)));
      Value softplus = b.make<AddFOp>(b.make<arith::MaximumFOp>(x, b.real(0)),
                                      b.make<math::Log1pOp>(tail));
      g = b.make<arith::NegFOp>(b.make<MulFOp>(rate, softplus));
    }
    return b.make<math::ExpOp>(g);
  }

  Value strength(Value token, Value head) {
    if (!in.getBeta())
      return b.real(1);
    Value beta = load(in.getBeta(), {token, head});
    return op.getBetaSigmoid() ? sigmoid(beta) : beta;
  }

  Value sigmoid(Value x) {
    Value one = b.real(1), tail = b.make<math::ExpOp>(b.make<arith::NegFOp>(x));
    return b.make<arith::DivFOp>(one, b.make<AddFOp>(one, tail));
  }

  void loadVector(Value source, Value token, Value head, Value vector) {
    b.convert(b.whole(ofHead(source, token, head)), b.whole(vector));
    if (!op.getL2norm())
      return;
    b.fill(squares, l2normEpsilon);
    accumulate(b.whole(vector), b.whole(vector), b.whole(squares));
    Value norm = b.make<math::SqrtOp>(load(squares, {}));
    b.generic({}, b.whole(vector),
              [&](ValueRange x) { return b.make<arith::DivFOp>(x[0], norm); });
  }

  /// row = S vector
  void project(Value vector) {
    b.fill(row, 0);
    accumulate({vector, {i}}, b.whole(state), {row, {j}});
  }

  void accumulate(const Access &lhs, const Access &rhs, const Access &sum) {
    b.generic({lhs, rhs}, sum, [&](ValueRange x) {
      return b.make<AddFOp>(x[2], b.make<MulFOp>(x[0], x[1]));
    });
  }

  void save(Value states, Value slot, Value head) {
    b.convert({state, {j, i}}, b.whole(slice(states, {slot, head})));
  }

  /// The vector of `source` that output head `head` uses.
  Value ofHead(Value source, Value token, Value head) {
    int64_t group =
        op.getHeads() / cast<MemRefType>(source.getType()).getDimSize(1);
    return slice(source, {token, b.make<arith::DivUIOp>(head, b.index(group))});
  }

  /// Fixes the leading indices. The other dimensions are static.
  Value slice(Value memref, ArrayRef<Value> leading) {
    auto type = cast<MemRefType>(memref.getType());
    ArrayRef<int64_t> shape = type.getShape().drop_front(leading.size());
    SmallVector<OpFoldResult> offsets(leading.begin(), leading.end());
    offsets.resize(type.getRank(), b.getIndexAttr(0));
    SmallVector<OpFoldResult> steps(type.getRank(), b.getIndexAttr(1));
    SmallVector<OpFoldResult> sizes(leading.size(), b.getIndexAttr(1));
    sizes.append(getAsIndexOpFoldResult(b.getContext(), shape));
    auto [strides, offset] = type.getStridesAndOffset();
    auto layout =
        StridedLayoutAttr::get(b.getContext(), ShapedType::kDynamic,
                               ArrayRef(strides).drop_front(leading.size()));
    return b.make<memref::SubViewOp>(
        MemRefType::get(shape, type.getElementType(), layout), memref, offsets,
        sizes, steps);
  }

  Value load(Value memref, ArrayRef<Value> indices) {
    return b.toF32(b.make<memref::LoadOp>(memref, indices));
  }
  Value loadIndex(Value memref, ArrayRef<Value> at) {
    return b.make<arith::IndexCastOp>(b.getIndexType(),
                                      b.make<memref::LoadOp>(memref, at));
  }
  Value rowsOf(Value memref) { return b.make<memref::DimOp>(memref, 0); }
  Value isRowOf(Value memref, Value at) {
    return compare(CmpIPredicate::ult, at, rowsOf(memref));
  }
  Value next(Value x) { return b.make<arith::AddIOp>(x, b.index(1)); }
  Value clamp(Value x, Value low, Value high) {
    return b.make<arith::MinSIOp>(b.make<arith::MaxSIOp>(x, low), high);
  }
  Value compare(CmpIPredicate predicate, Value x, Value y) {
    return b.make<arith::CmpIOp>(predicate, x, y);
  }

  void loop(Value begin, Value end, function_ref<void(Value)> body) {
    forEach(b, begin, end, body);
  }
  void when(Value condition, function_ref<void()> body) {
    kernel::when(b, condition, body);
  }

  DeltaRuleOp op;
  DeltaRuleOp::Adaptor in;
  LinalgBuilder b;
  AffineExpr i, j;
  Value state, query, key, decays, row, squares;
};

} // namespace

void kernel::forEach(LinalgBuilder &b, Value begin, Value end,
                     function_ref<void(Value)> body) {
  auto loop = scf::ForOp::create(b, begin, end, b.index(1));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  body(loop.getInductionVar());
}

void kernel::when(LinalgBuilder &b, Value condition,
                  function_ref<void()> body) {
  auto choice = scf::IfOp::create(b, condition, /*withElseRegion=*/false);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(choice.thenBlock());
  body();
}

FailureOr<SmallVector<Value>>
kernel::lowerOnBuffers(LinalgBuilder &b, KernelOpInterface op,
                       function_ref<LogicalResult(ValueRange)> emit) {
  SmallVector<Value> buffers = op->getOperands(), results;
  if (!op->getNumResults()) {
    if (failed(emit(buffers)))
      return failure();
    return results;
  }

  for (const OperandSpec &spec : op.getOperandSpecs()) {
    auto type =
        MemRefType::get(spec.type().getShape(), spec.type().getElementType());
    Value &buffer = buffers[spec.operand->getOperandNumber()];
    buffer = bufferization::ToBufferOp::create(b, type, spec.value(),
                                               /*read_only=*/true);
    if (!cast<DestinationStyleOpInterface>(*op).isDpsInit(spec.operand))
      continue;
    Value copy = memref::AllocOp::create(
        b, memref::getMixedSizes(b, b.getLoc(), buffer), type.getElementType());
    if (spec.isUpdated)
      memref::CopyOp::create(b, buffer, copy);
    buffer = copy;
  }
  if (failed(emit(buffers)))
    return failure();
  for (auto [type, buffer] :
       llvm::zip(op->getResultTypes(),
                 ArrayRef(buffers).take_back(op->getNumResults())))
    results.push_back(bufferization::ToTensorOp::create(
        b, type, buffer, /*restrict=*/true, /*writable=*/true));
  return results;
}

FailureOr<SmallVector<Value>> DeltaRuleOp::lowerToLinalg(LinalgBuilder &b) {
  return lowerOnBuffers(b, *this, [&](ValueRange buffers) {
    Recurrence(*this, buffers).emit();
    return success();
  });
}
