// The convolution, token by token, over a window of each channel's last inputs.

#include "Family/DeltaRule/Reference.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Tile/IR/Expr.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::Expr;

namespace {
class Convolution {
public:
  /// `buffers` are the op's operands, as memrefs.
  Convolution(CausalConvOp op, ValueRange buffers)
      : op(op), in(buffers, op), b(op, /*onTensors=*/false),
        window(b.temporary({b.getIndexAttr(op.getChannels()),
                            b.getIndexAttr(op.getTaps())})) {}

  void emit() {
    Expr tokens = rowsOf(in.getX());
    Value starts = in.getCuSeqlens();
    if (!starts)
      return sequence(0, 0, tokens);
    loop(0, rowsOf(starts) - 1, [&](const Expr &n) {
      Expr begin = clamp(load(starts, n).i64(), 0, tokens);
      sequence(n, begin, clamp(load(starts, n + 1).i64(), begin, tokens));
    });
  }

private:
  void sequence(const Expr &n, const Expr &begin, const Expr &end) {
    Value states = in.getConvState(), slots = in.getStateIndices();
    // An index outside the pool is padding, as -1 is.
    Expr slot = (slots ? load(slots, n) : n).as(b, b.getI64Type()),
         isReal = slot >= 0;
    if (IntegerAttr pad = op.getPadIndexAttr())
      isReal = isReal & ~equal(slot, pad.getInt());
    if (states)
      isReal = isReal & (slot < rowsOf(states));
    Expr hasHistory = isReal;
    if (Value flags = in.getHasInitialState())
      hasHistory = hasHistory & ~equal(load(flags, n), 0);

    // The history is the window's last columns.
    auto eachOfHistory =
        [&](const Expr &condition,
            function_ref<void(const Expr &channel, int64_t column)> body) {
          when(b, condition.as(b, b.getI1Type()).value(), [&] {
            loop(0, op.getChannels(), [&](const Expr &channel) {
              for (int64_t column : llvm::seq(op.getTaps() - 1))
                body(channel, column);
            });
          });
        };
    b.fill(window, 0);
    if (states)
      eachOfHistory(hasHistory, [&](const Expr &c, int64_t j) {
        store(load(states, {slot, c, j}), window, {c, j + 1});
      });
    loop(begin, end, [&](const Expr &token) {
      loop(0, op.getChannels(), [&](const Expr &c) {
        store(select(isReal, step(token, c), 0.0), in.getOut(), {token, c});
      });
    });
    if (states)
      eachOfHistory(isReal, [&](const Expr &c, int64_t j) {
        store(load(window, {c, j + 1}), states, {slot, c, j});
      });
  }

  /// Moves the window on by a token, and gives that token's output.
  Expr step(const Expr &token, const Expr &c) {
    Expr sum = in.getBias() ? load(in.getBias(), c) : Expr(b, b.real(0));
    for (int64_t j : llvm::seq(op.getTaps())) {
      Expr input = j + 1 < op.getTaps() ? load(window, {c, j + 1})
                                        : load(in.getX(), {token, c});
      store(input, window, {c, j});
      sum = sum + load(in.getWeight(), {c, j}) * input;
    }
    return {b, b.apply(op.getActivation(), sum.value())};
  }

  Value asIndex(const Expr &x) {
    return b.make<arith::IndexCastOp>(b.getIndexType(),
                                      x.as(b, b.getI64Type()).value());
  }
  SmallVector<Value> asIndices(ArrayRef<Expr> at) {
    return llvm::map_to_vector(at, [&](const Expr &x) { return asIndex(x); });
  }
  Expr fromIndex(Value x) {
    return {b, b.make<arith::IndexCastOp>(b.getI64Type(), x)};
  }
  Expr rowsOf(Value memref) {
    return fromIndex(b.make<memref::DimOp>(memref, 0));
  }
  /// Floats are widened to f32.
  Expr load(Value memref, ArrayRef<Expr> at) {
    Value element = b.make<memref::LoadOp>(memref, asIndices(at));
    return {b, element.getType().isInteger() ? element : b.toF32(element)};
  }
  void store(const Expr &value, Value memref, ArrayRef<Expr> at) {
    Value rounded = b.roundFor(memref, value.value());
    memref::StoreOp::create(b, rounded, memref, asIndices(at));
  }
  void loop(const Expr &begin, const Expr &end,
            function_ref<void(const Expr &)> body) {
    SmallVector<Value> range = asIndices({begin, end});
    forEach(b, range[0], range[1], [&](Value i) { body(fromIndex(i)); });
  }

  CausalConvOp op;
  CausalConvOp::Adaptor in;
  LinalgBuilder b;
  Value window;
};
} // namespace

FailureOr<SmallVector<Value>> CausalConvOp::lowerToLinalg(LinalgBuilder &b) {
  return lowerOnBuffers(b, *this, [&](ValueRange buffers) {
    Convolution(*this, buffers).emit();
    return success();
  });
}
