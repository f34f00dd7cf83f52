// Elementwise work is bound by memory. Rows are cut into *pieces*, a vector or
// a quantisation group each, and one flat grid runs over all rows' pieces.

#include "kernel-mlir/Schedule/Elementwise.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

namespace {
/// One sweep over every row: `count` pieces of `width` columns.
struct Sweep {
  int64_t width, vector;
  Expr count;
  /// A piece's first column, given its number and its row of the output.
  std::function<Expr(const Expr &piece, const Array &row)> column;
  /// The output's pieces are aligned, though its rows are not.
  bool realigned = false;
  /// A call too small to fill the GPU is quickest with little for each thread
  /// to do. A larger one needs more loads in flight while others compute.
  enum Size { Any, Small, Large } size = Any;
};

class ElementwiseSchedule {
public:
  ElementwiseSchedule(ScheduleBuilder &b, const Elementwise &problem)
      : b(b), p(problem), last(p.out.rank() - 1), group(p.quantisation.group),
        width(p.out.extents.back()) {
    for (const Expr &extent : ArrayRef(p.out.extents).drop_back())
      rows = rows * extent;
    inputs = {p.input};
    if (p.pairing == Elementwise::Halves)
      inputs.push_back(p.input.from(last, width));
  }
  void launch();

private:
  bool isColumnMajor() const;
  void launchByColumns();
  SmallVector<Sweep> planSweeps();
  tile::LayoutAttr layoutFor(const Sweep &sweep, int64_t &pieces);
  void run(const Sweep &sweep, const Expr &block);
  Array entry(Array array, Expr index, int64_t rank);
  Array rowOf(const Array &array, const Expr &row) {
    return entry(array, row, last);
  }

  static constexpr int64_t warps = 4;
  ScheduleBuilder &b;
  const Elementwise &p;
  int64_t last, group;
  Expr width, rows = 1;
  SmallVector<Array, 2> inputs;
};
} // namespace

SmallVector<Sweep> ElementwiseSchedule::planSweeps() {
  int64_t widest = 16 / std::max(p.input.bytes(), p.out.bytes());
  int64_t vector =
      std::gcd(widest, group ? group : width.constant().value_or(1));
  bool contiguous = true;
  for (const Array &array :
       llvm::concat<const Array>(inputs, ArrayRef(p.out))) {
    vector = std::gcd(vector, array.rowAlignment() / array.bytes());
    contiguous &= array.isContiguous(last);
  }
  if (group || !contiguous || 2 * vector >= widest ||
      width.constant().value_or(0) < 8 * widest) {
    int64_t size = group ? group : vector;
    Sweep all{
        size, vector, width / size,
        [=](const Expr &piece, const Array &) { return piece.i64() * size; }};
    if (!b.gpu.isHopper() || !p.body || group || 2 * vector < widest)
      return {all};
    SmallVector<Sweep> either(2, all);
    either[0].size = Sweep::Small;
    either[1].size = Sweep::Large;
    return either;
  }

  // Each row's bulk starts where its output is aligned, and far enough from
  // both ends for the inputs' aligned loads. The few columns left go one by
  // one.
  int64_t margin = 16 / p.input.bytes(),
          bulk = (*width.constant() - 2 * margin - widest) / widest;
  auto start = [=](const Array &row) {
    return (-row.address.i32() / row.bytes() & (widest - 1)) + margin;
  };
  return {
      {widest, widest, bulk,
       [=](const Expr &piece, const Array &row) {
         return piece.i64() * widest + start(row);
       },
       true},
      {1, 1, width - bulk * widest, [=](const Expr &piece, const Array &row) {
         return select(piece < start(row), piece.i64(),
                       piece.i64() + bulk * widest);
       }}};
}

/// A piece stays within one warp. Narrow vectors make up in number.
tile::LayoutAttr ElementwiseSchedule::layoutFor(const Sweep &sweep,
                                                int64_t &pieces) {
  int64_t across = std::gcd(tile::warpSize, sweep.width / sweep.vector),
          down = tile::warpSize / across;
  int64_t threadBytes = sweep.width / across * p.input.bytes() *
                        (p.pairing == Elementwise::None ? 1 : 2);
  pieces = down * warps *
           std::clamp<int64_t>(
               (sweep.size == Sweep::Large ? 64 : 32) / threadBytes, 1, 4);
  return tile::fitLayout(b.getContext(),
                         {{1, across, sweep.vector}, {0, down, 1}},
                         {{0, warps, down}}, {pieces, sweep.width});
}

/// Fixes the first `rank` dimensions, which `index` counts through.
Array ElementwiseSchedule::entry(Array array, Expr index, int64_t rank) {
  for (int64_t d = rank - 1; d >= 0; --d) {
    array = array.at(d, d ? index % p.out.extents[d] : index);
    index = d ? index / p.out.extents[d] : index;
  }
  return array;
}

void ElementwiseSchedule::run(const Sweep &sweep, const Expr &block) {
  int64_t pieces = 0;
  tile::LayoutAttr layout = layoutFor(sweep, pieces);
  // Only the block's own place needs a 64-bit division.
  Expr first = block.i64() * pieces;
  Expr local = (first % sweep.count).i32() + b.iota({pieces, 1}, 0);
  Expr row = first / sweep.count + local / sweep.count.i32(),
       piece = local % sweep.count.i32();
  Expr live = row < rows;

  tile::AwaitPriorGridOp::create(b);
  if (sweep.size != Sweep::Large)
    tile::AllowNextGridOp::create(b);
  auto gather = [&](Array array, const Expr &column, int64_t count) {
    return array.from(0, column).take(0, count).expanded(0).take(0, pieces);
  };
  if (p.expertIds)
    live = live & ~equal(b.load(gather(p.expertIds, row / p.expertStep, 1),
                                {pieces, 1}, live),
                         -1);

  Array out = rowOf(p.out, row);
  Expr column = sweep.column(piece, out);
  Tiles arguments;
  if (p.pairing == Elementwise::Interleaved) {
    Expr both = b.load(gather(rowOf(p.input, row), column * 2, 2 * sweep.width),
                       {pieces, 2 * sweep.width}, live, sweep.realigned);
    both = b.reshape(both, {pieces, sweep.width, 2});
    for (int64_t half : {0, 1})
      arguments.push_back(
          b.reshape(b.slice(both, 2, half, 1), {pieces, sweep.width}));
  } else {
    for (const Array &input : inputs)
      arguments.push_back(b.load(gather(rowOf(input, row), column, sweep.width),
                                 {pieces, sweep.width}, live, sweep.realigned,
                                 {.readOnce = sweep.size == Sweep::Small}));
  }
  for (const Array &extra : p.extras) {
    bool uniform = extra.extents.back().constant() == 1;
    int64_t count = uniform ? 1 : sweep.width;
    arguments.push_back(
        b.load(gather(rowOf(extra, row), uniform ? Expr(0) : column, count),
               {pieces, count}, live));
  }

  Tile y =
      b.withLayout(p.body ? b.apply(*p.body, arguments) : arguments[0], layout);
  if (group) {
    y = y.f32();
    Expr largest = max(b.reduceMax(abs(y), 1), p.quantisation.least);
    Expr scale = largest / p.quantisation.largest;
    b.store(scale, gather(rowOf(p.quantisation.scales, row), piece, 1), live);
    y = y * (1.0 / scale);
  }
  out = gather(out, column, sweep.width);
  if (sweep.realigned)
    out.address = b.multipleOf(out.address, sweep.vector * out.bytes());
  if (sweep.size == Sweep::Large)
    tile::AllowNextGridOp::create(b);
  b.store(y, out, live);
}

bool ElementwiseSchedule::isColumnMajor() const {
  return last > 0 && !p.input.isContiguous(last) &&
         p.input.isContiguous(last - 1) && !group && !p.expertIds;
}

/// Pieces of rows would waste most of each line that they read. So a block
/// reads a tile down its columns, and turns it round in shared memory.
void ElementwiseSchedule::launchByColumns() {
  constexpr int64_t blockWarps = 8;
  if (p.pairing == Elementwise::Interleaved) {
    inputs.push_back(p.input.from(last, 1));
    for (Array &input : inputs)
      input.strides[last] = input.strides[last] * 2;
  }
  Expr height = p.out.extents[last - 1], matrices = 1;
  for (const Expr &extent : ArrayRef(p.out.extents).drop_back(2))
    matrices = matrices * extent;
  // A thread moves up to a word at a time, in both directions.
  int64_t tall = std::gcd(std::gcd(4, p.input.transposed().rowAlignment()) /
                              p.input.bytes(),
                          height.constant().value_or(1)),
          wide = 4 / p.out.bytes();
  tile::Coordinate shape{tile::warpSize * tall, tile::warpSize * wide};
  Expr down = ceilDiv(height, shape[0]), across = ceilDiv(width, shape[1]);

  b.launch({p.name + "_by_columns", matrices * down * across, blockWarps}, [&] {
    Expr block = b.blockId(), line = block / down.i32();
    Expr corner[] = {(block % down.i32()).i64() * shape[0],
                     (line % across.i32()).i64() * shape[1]};
    auto window = [&](const Array &array) {
      Array matrix = entry(array, line / across.i32(), last - 1);
      for (int64_t d : {0, 1})
        matrix = matrix.extents[d].constant() == 1 ? matrix.at(d, 0).expanded(d)
                                                   : matrix.from(d, corner[d]);
      return matrix;
    };
    b.waitForGridDependency();
    Array out = window(p.out);
    Tiles arguments;
    for (const Array &array : llvm::concat<const Array>(inputs, p.extras))
      arguments.push_back(
          b.load(window(array).take(0, out.extents[0]).take(1, out.extents[1]),
                 shape));
    Tile y = b.withLayout(p.body ? b.apply(*p.body, arguments) : arguments[0],
                          tile::fitLayout(b.getContext(),
                                          {{0, tile::warpSize, tall}},
                                          {{1, blockWarps, wide}}, shape));
    if (!out.isContiguous(0)) {
      // Rows an odd number of words apart spread each column over the banks.
      Shared turned = b.alloc({shape[0], shape[1] + wide}, out.element, true)
                          .columns(0, shape[1]);
      turned.write(y);
      y = turned.read();
    }
    b.store(y, out);
  });
}

void ElementwiseSchedule::launch() {
  if (width.constant() == 0)
    return;
  if (isColumnMajor())
    return launchByColumns();
  SmallVector<Sweep> sweeps = planSweeps();
  Exprs starts{0};
  for (const Sweep &sweep : sweeps) {
    int64_t pieces = 0;
    layoutFor(sweep, pieces);
    b.require(sweep.count <= INT32_MAX - pieces,
              "a row of {0} elements is too long; the limit is 2^31 vectors",
              width);
    Expr blocks = ceilDiv(rows * sweep.count, pieces);
    if (sweep.size != Sweep::Any) {
      Expr isSmall = rows * sweep.count <= b.smCount() * 1024;
      blocks =
          select(sweep.size == Sweep::Small ? isSmall : ~isSmall, blocks, 0);
    }
    starts.push_back(starts.back() + blocks);
  }
  b.launch({p.name, starts.back(), warps}, [&] {
    Expr block = b.blockId();
    for (auto [i, sweep] : llvm::enumerate(sweeps))
      b.when(sweeps.size() == 1
                 ? Expr(true)
                 : (starts[i] <= block) & (block < starts[i + 1]),
             [&] { run(sweep, block - starts[i]); });
  });
}

void Elementwise::launch(ScheduleBuilder &b) const {
  ElementwiseSchedule(b, *this).launch();
}

Array kernel::withAlignedRows(ScheduleBuilder &b, const Array &array,
                              Region *body) {
  if (!body && array.rowAlignment() == 16)
    return array;
  Array copy = b.workspace(array.extents, array.element);
  Elementwise{"copy_" + shortName(array.element), array, copy, body}.launch(b);
  return copy;
}
