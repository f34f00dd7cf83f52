// A block takes a few short rows, or one long one. A row that fits its threads'
// registers is read once. A longer one is read again, mostly from the cache,
// for each round of reductions.

#include "Rows.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

#include <deque>

using namespace mlir;
using namespace mlir::kernel;

namespace {

/// One reduction, as a sum of floats or a maximum of integers. `tile.reduce`
/// passes over NaN, so floats are compared by keys, which put NaN where the
/// reduction wants it.
class Reducer {
public:
  Reducer(ScheduleBuilder &b, ReduceOp op)
      : b(b), kind(op.getKind()), empty(op.getNeutral()) {}

  Expr neutral() const { return encode(b.f32(empty)); }
  Expr combine(const Expr &x, const Expr &y) const {
    return isSum() ? x + y : max(x, y);
  }
  Tile reduce(const Tile &x, int64_t dimension) const {
    return isSum() ? b.reduceSum(x, dimension) : b.reduceMax(x, dimension);
  }
  Expr encode(const Expr &x) const {
    if (isSum())
      return x;
    bool keepsNaN = kind == Reduction::Maximum || kind == Reduction::Minimum;
    return select(equal(x, x),
                  ordered((isLeast() ? -x : x).bitsAs(b.getI32Type())),
                  keepsNaN ? INT32_MAX : INT32_MIN);
  }
  Expr decode(const Expr &key) const {
    if (isSum())
      return key;
    Expr x = ordered(key).bitsAs(b.getF32Type());
    return isLeast() ? -x : x;
  }

private:
  bool isSum() const { return kind == Reduction::Add; }
  bool isLeast() const {
    return kind == Reduction::Minimum || kind == Reduction::MinNum;
  }
  /// Negative floats count the other way. This is its own inverse.
  static Expr ordered(const Expr &bits) {
    return select(bits < 0, bits ^ INT32_MAX, bits);
  }

  ScheduleBuilder &b;
  Reduction kind;
  double empty;
};

class RowSchedule {
public:
  RowSchedule(ScheduleBuilder &b, RowsOp op, int64_t threads, int64_t vectors,
              int64_t vector);
  void launch();

private:
  /// What is known of the body at some columns of the block's rows.
  struct Piece {
    explicit Piece(const Expr &start) : start(start) {}
    Expr start;
    DenseMap<Value, Expr> values;
  };

  int64_t blocksPerSm();
  void holdRows(const Expr &start, const Expr &isFirst);
  void streamRows();
  Array window(Value operand, const Expr &start);
  Expr load(BlockArgument argument, Piece &piece);
  Expr evaluate(Value target, Piece &piece);
  Tile contribution(ReduceOp reduction, Piece &piece);
  void finish(ReduceOp reduction, const Tile &contributions);
  void store(Piece &piece, bool wideOutputs, const Expr &mask);
  bool isWide(Value operand) {
    return b.array(operand).extents.back().constant() != 1;
  }
  /// `{rows, columns}` for a wide operand, and else `{rows, 1}`.
  tile::Coordinate shapeFor(Value operand) {
    return {height, isWide(operand) ? columns : 1};
  }

  ScheduleBuilder &b;
  RowsOp op;
  int64_t vector, warpsAcross, warps, height, columns;
  tile::LayoutAttr layout;
  DenseMap<Value, Array> arrays;
  Exprs leading;
  Expr width, rows = 1;

  // In the kernel.
  Expr row, live;
  DenseMap<Value, Expr> totals;
};
} // namespace

/// Visits what must be a multiple of what, for `array` to be read in vectors.
static void forEachToAlign(Array &array, int64_t vector,
                           function_ref<void(Expr &, int64_t)> visit) {
  int64_t last = array.rank() - 1,
          factor = std::min(vector, 16 / array.bytes());
  if (array.extents[last].constant() == 1 || !array.isContiguous(last))
    return;
  visit(array.address, factor * array.bytes());
  visit(array.extents[last], vector);
  for (int64_t d = 0; d < last; ++d)
    if (array.extents[d].constant() != 1)
      visit(array.strides[d], factor);
}

RowSchedule::RowSchedule(ScheduleBuilder &b, RowsOp op, int64_t threads,
                         int64_t vectors, int64_t vector)
    : b(b), op(op), vector(vector),
      warpsAcross(llvm::divideCeilSigned(threads, tile::warpSize)),
      warps(warpsAcross > 1 ? warpsAcross : 4),
      height(warps * tile::warpSize / threads),
      columns(threads * vectors * vector),
      leading(ArrayRef(b.array(op.getOuts()[0]).extents).drop_back()),
      width(b.array(op.getWidest()).extents.back()) {
  for (Value operand : op.getOperands()) {
    Array &array = arrays[operand] = b.array(operand);
    if (!width.constant() && vector > 1)
      forEachToAlign(array, vector, [&](Expr &number, int64_t factor) {
        number = b.multipleOf(number, factor);
      });
  }
  for (const Expr &extent : leading)
    rows = rows * extent;
  int64_t across = threads / warpsAcross, down = tile::warpSize / across;
  layout = tile::fitLayout(
      b.getContext(), {{1, across, vector}, {0, down, 1}},
      {{1, warpsAcross, across * vector}, {0, warps / warpsAcross, down}},
      {height, columns});
}

/// The block's rows of `operand`, from column `start` on.
Array RowSchedule::window(Value operand, const Expr &start) {
  Array array = arrays.at(operand);
  Expr index = row;
  for (int64_t d = std::ssize(leading) - 1; d >= 0; --d) {
    array = array.at(d, d ? index % leading[d] : index);
    index = d ? index / leading[d] : index;
  }
  if (isWide(operand) && start.value())
    array = array.from(0, start);
  return array.expanded(0).take(0, height);
}

Expr RowSchedule::load(BlockArgument argument, Piece &piece) {
  Value input = op.getInputs()[argument.getArgNumber()];
  tile::Coordinate shape = shapeFor(input);
  return b
      .withLayout(b.load(window(input, piece.start), shape, live),
                  tile::fitLayout(layout, shape))
      .f32();
}

/// A value that a whole row shares is computed once, as a narrow tile.
Expr RowSchedule::evaluate(Value target, Piece &piece) {
  auto lookup = [&](Value value) -> Expr {
    if (value.getParentRegion() != &op.getBody())
      return b.wrap(value);
    if (totals.contains(value))
      return totals.at(value);
    if (!piece.values.contains(value))
      piece.values[value] = load(cast<BlockArgument>(value), piece);
    return piece.values.at(value);
  };
  for (Operation *each : opsBehind(op.getBody(), target))
    if (!piece.values.contains(each->getResult(0))) {
      Expr result = applyScalarOp(
          b, *each, llvm::map_to_vector(each->getOperands(), lookup));
      piece.values[each->getResult(0)] = result;
    }
  return lookup(target);
}

Tile RowSchedule::contribution(ReduceOp reduction, Piece &piece) {
  Reducer reducer(b, reduction);
  Expr keys = reducer.encode(evaluate(reduction.getValue(), piece))
                  .broadcast({height, columns});
  if (width.constant().value_or(1) % columns || width.constant() == 0 ||
      !width.constant())
    keys = select(b.iota({1, columns}, 1) < b.i32(width - piece.start), keys,
                  reducer.neutral());
  return b.withLayout(keys, layout);
}

void RowSchedule::finish(ReduceOp reduction, const Tile &contributions) {
  Reducer reducer(b, reduction);
  Tile total = contributions;
  if (warpsAcross > 1) {
    // Each warp leaves its part in shared memory, and every thread adds them.
    int64_t span = tile::warpSize * vector;
    total = b.reshape(total, {columns / (warps * span), warps, span});
    total = reducer.reduce(reducer.reduce(total, 0), 2);
    Shared parts = b.alloc({1, warps}, total.element(), /*plain=*/true);
    parts.write(b.reshape(total, {1, warps}));
    total = b.withLayout(
        parts.read(), tile::fitLayout(b.getContext(), {{0, tile::warpSize, 0}},
                                      {{0, warps, 0}}, {1, warps}));
  }
  totals[reduction] =
      reducer.decode(total.shape()[1] > 1 ? reducer.reduce(total, 1) : total);
}

void RowSchedule::store(Piece &piece, bool wideOutputs, const Expr &mask) {
  // An output may be an input, so every load comes before the first store.
  SmallVector<std::pair<Value, Expr>> results;
  for (auto [out, value] :
       llvm::zip(op.getOuts(), op.getBody().front().back().getOperands()))
    if (isWide(out) == wideOutputs)
      results.emplace_back(out, evaluate(value, piece));
  for (auto &[out, value] : results) {
    tile::Coordinate shape = shapeFor(out);
    b.store(
        b.withLayout(value.broadcast(shape), tile::fitLayout(layout, shape)),
        window(out, piece.start), mask);
  }
}

void RowSchedule::holdRows(const Expr &start, const Expr &isFirst) {
  Piece piece(start);
  // All loads are in flight before the first reduction waits for any.
  for (BlockArgument argument : op.getBody().getArguments())
    if (!argument.use_empty())
      piece.values[argument] = load(argument, piece);
  for (ReduceOp reduction : op.getBody().getOps<ReduceOp>())
    finish(reduction, contribution(reduction, piece));
  store(piece, /*wideOutputs=*/true, live);
  store(piece, /*wideOutputs=*/false, live & isFirst);
}

void RowSchedule::streamRows() {
  auto forEachPiece = [&](function_ref<void(Piece &)> body) {
    b.loop(0, width, columns, [&](const Int &start) {
      Piece piece(b.multipleOf(start, columns));
      body(piece);
    });
  };
  for (ArrayRef<ReduceOp> round : reductionRounds(op)) {
    std::deque<Var<Tile>> partials;
    for (ReduceOp reduction : round)
      partials.emplace_back(
          b, b.withLayout(
                 Reducer(b, reduction).neutral().broadcast({height, columns}),
                 layout));
    forEachPiece([&](Piece &piece) {
      for (auto [reduction, partial] : llvm::zip(round, partials))
        partial = Reducer(b, reduction)
                      .combine(partial, contribution(reduction, piece));
    });
    for (auto [reduction, partial] : llvm::zip(round, partials))
      finish(reduction, partial);
  }
  if (llvm::any_of(op.getOuts(), [&](Value out) { return isWide(out); }))
    forEachPiece([&](Piece &piece) { store(piece, true, live); });
  Piece none(0);
  store(none, /*wideOutputs=*/false, live);
}

/// Left alone, the assembler widens every input at once. With that many
/// registers, too few loads are in flight while other blocks reduce.
int64_t RowSchedule::blocksPerSm() {
  constexpr int64_t registersPerSm = 65536, forAddresses = 16;
  // A longer body may keep more than the estimate allows for.
  if (op.getBody().front().getOperations().size() > 32)
    return 1;
  int64_t threads = warps * tile::warpSize, each = height * columns / threads;
  // The inputs as they are stored, and half of them once more in f32.
  int64_t registers = forAddresses + each / 2;
  for (Value input : op.getInputs()) {
    int64_t packed = std::min(vector, 4 / b.array(input).bytes());
    registers += isWide(input) ? each / packed : 1;
  }
  registers += each / 4 * (std::ssize(op.getOuts()) - 1);
  registers += each * std::max<int64_t>(std::ssize(reductionRounds(op)) - 1, 0);
  return std::clamp<int64_t>(
      registersPerSm / (threads * int64_t(llvm::alignTo(registers, 8))), 1,
      std::min<int64_t>(b.gpu.threadsPerSm / threads, 16));
}

void RowSchedule::launch() {
  bool fits = width.constant().value_or(INT64_MAX) <= columns;
  bool streams = !fits && op.hasReductions();
  if (streams)
    b.require(width <= INT32_MAX - columns,
              "a row of {0} elements is too long; the limit is 2^31", width);
  // Without a reduction, the pieces of a row go to different blocks.
  Expr pieces = fits || streams ? Expr(1) : max(ceilDiv(width, columns), 1);
  std::string name =
      "rows_" + shortName(b.array(op.getOuts()[0]).element) +
      (width.constant() ? "_d" + std::to_string(*width.constant()) : "");

  Launch grid{.name = name,
              .blocks = ceilDiv(rows, height) * pieces,
              .warps = warps,
              .blocksPerSm = fits ? blocksPerSm() : 1};
  b.launch(grid, [&] {
    Expr block = b.blockId(), piece = 0;
    if (pieces.constant() != 1) {
      piece = block % pieces.i32();
      block = block / pieces.i32();
    }
    row = block.i64() * height;
    live = b.i1(true);
    if (height > 1) {
      row = row + b.iota({height, 1}, 0);
      live = row < rows;
    }
    b.waitForGridDependency();
    if (streams)
      streamRows();
    else
      holdRows(piece.i64() * columns, equal(piece, 0));
  });
}

LogicalResult RowsOp::schedule(ScheduleBuilder &b) {
  RowTileAttr tile = getTileAttr();
  if (!tile || !tile.getThreads() || !tile.getVectors())
    return emitOpError("has no complete tile; run kernel-configure first");
  if (failed(checkRowTile(*this)))
    return failure();
  for (Operation &op : getBody().front())
    if (op.getNumResults() > 1)
      return op.emitOpError("has several results, which a kernel cannot lower");
  int64_t threads = *tile.getThreads(), vectors = *tile.getVectors(),
          vector = vectorLength(b, *this);
  // Whether rows of a dynamic width are aligned is known only at the call.
  Expr areAligned = true;
  if (ShapedType::isDynamic(getWidth()) && vector > 1)
    for (Value operand : getOperands()) {
      Array array = b.array(operand);
      forEachToAlign(array, vector, [&](Expr &number, int64_t factor) {
        areAligned = b.i1(areAligned) & equal(b.i64(number) % factor, 0);
      });
    }
  b.branch(
      areAligned,
      [&] { RowSchedule(b, *this, threads, vectors, vector).launch(); },
      [&] {
        RowSchedule(b, *this, threads, std::min<int64_t>(vectors * vector, 8),
                    1)
            .launch();
      });
  return success();
}
