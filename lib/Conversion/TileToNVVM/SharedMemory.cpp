// Addresses in shared memory, and reads and writes of it.

#include "InlinePtx.h"
#include "Lowering.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// The byte offset of `at` in `root`, before swizzling.
static Expr plainOffset(AllocOp root, ArrayRef<Expr> at) {
  Shape shape = root.getType().getShape();
  int64_t panel = root.panelColumns(), rows = shape.end()[-2];
  Expr matrix = 0;
  for (auto [index, extent] : llvm::zip(at.drop_back(2), shape))
    matrix = matrix * extent + index;
  Expr column = at.back();
  if (root.getSwizzle())
    column = column / panel * (rows * panel) + column % panel;
  return (matrix * (rows * shape.back()) + at.end()[-2] * panel + column) *
         elementBytes(root.getType());
}

static Expr rootAddress(Lowering &l, AllocOp root) {
  Expr start = l.sharedBase + *root.getOffset();
  return root->getParentOfType<RoleOp>() ? start + l.team.index * root.bytes()
                                         : start;
}

Expr Lowering::viewStart(const SharedView &view) {
  Position at(view.offsets.size(), 0);
  for (auto [sum, terms] : llvm::zip(at, view.offsets))
    for (Value term : terms)
      sum = sum + scalar(term);
  return rootAddress(*this, view.root) + plainOffset(view.root, at);
}

int64_t Lowering::distance(const SharedView &view, Shape coordinate) {
  Position from(view.offsets.size(), 0);
  from.back() = view.constantOffset(view.lastDimension()).value_or(0);
  Position to = from;
  for (auto [dimension, step] : llvm::zip(view.dimensions, coordinate))
    to[dimension] = to[dimension] + step;
  return *(plainOffset(view.root, to) - plainOffset(view.root, from))
              .constant();
}

SharedAddresses::SharedAddresses(Lowering &lowering, const SharedView &view,
                                 ArrayRef<Expr> position)
    : l(lowering), view(view), variable(view.offsets.size(), 0),
      fixed(view.offsets.size(), 0) {
  for (auto [dimension, terms] : llvm::enumerate(view.offsets))
    for (Value term : terms) {
      if (std::optional<int64_t> constant = getConstantIntValue(term))
        fixed[dimension] += *constant;
      else
        variable[dimension] = variable[dimension] + l.scalar(term);
    }
  for (auto [dimension, start] : llvm::zip(view.dimensions, position))
    variable[dimension] = variable[dimension] + start;
}

Value SharedAddresses::at(Shape coordinate) {
  AllocOp root = view.root;
  Coordinate step = fixed;
  for (auto [dimension, distance] : llvm::zip(view.dimensions, coordinate))
    step[dimension] += distance;
  // The swizzle repeats every 8 rows and every panel, so steps of those sizes
  // are plain constants.
  int64_t swizzle = root.getSwizzle();
  int64_t row = swizzle ? step.end()[-2] % 8 : 0,
          column = swizzle ? step.back() % root.panelColumns() : 0;
  step.end()[-2] -= row;
  step.back() -= column;

  Value &base = known[{row, column}];
  if (!base) {
    Position at = variable;
    at.end()[-2] = at.end()[-2] + row;
    at.back() = at.back() + column;
    if (swizzle) {
      Expr phase = at.end()[-2] / (128 / swizzle) % (swizzle / 16);
      at.back() = at.back() ^ phase * (16 / elementBytes(root.getType()));
    }
    base = l.pointer(rootAddress(l, root) + plainOffset(root, at), 3);
    if (view.peer)
      base = NVVM::MapaOp::create(l.b, l.b.getType<LLVM::LLVMPointerType>(7),
                                  base, l.scalar(view.peer).value());
  }
  int64_t bytes =
      *plainOffset(root, Position(step.begin(), step.end())).constant();
  return LLVM::GEPOp::create(l.b, base.getType(), l.b.getI8Type(), base,
                             ArrayRef<LLVM::GEPArg>{int32_t(bytes)},
                             LLVM::GEPNoWrapFlags::inbounds);
}

/// The most elements that are aligned together anywhere in the view.
static int64_t alignedElements(const SharedView &view) {
  AllocOp root = view.root;
  int64_t count =
      std::gcd(16 / elementBytes(root.getType()), root.panelColumns());
  while (!view.offsetIsMultiple(view.lastDimension(), count))
    count /= 2;
  return count;
}

namespace {
/// An access to shared memory: its address, and the registers of each word.
struct Access {
  Value address;
  SmallVector<Run, 1> words;
};

/// How a tile moves by `ldmatrix` or `stmatrix`.
struct MatrixAccesses {
  bool transposed = false;
  SmallVector<Access> accesses;
};
} // namespace

/// Orders 8x8 matrices so that fours of them form squares, down and then
/// across. Tensor-core operands need their registers in that order.
static void sortIntoSquares(SmallVectorImpl<Run> &matrices) {
  auto rankAlong = [&](const Run &run, int64_t back) {
    return llvm::count_if(matrices, [&](const Run &other) {
      Coordinate line = other.start;
      line.end()[-back] = run.start.end()[-back];
      return line == run.start &&
             other.start.end()[-back] < run.start.end()[-back];
    });
  };
  std::map<SmallVector<int64_t>, Run> sorted;
  for (const Run &run : matrices) {
    int64_t row = rankAlong(run, 2), column = rankAlong(run, 1);
    SmallVector<int64_t> key(Shape(run.start).drop_back(2));
    key.append({row / 2, column / 2, column % 2, row % 2});
    sorted[key] = run;
  }
  matrices.assign(llvm::to_vector(llvm::make_second_range(sorted)));
}

/// Empty unless the lanes lie as those instructions want: four to a row of 16
/// bytes, and eight rows.
static MatrixAccesses planMatrices(Lowering &l, const SharedView &view,
                                   Type type) {
  LayoutAttr layout = layoutOf(type);
  ArrayRef<Digit> lanes = layout.getLane();
  int64_t bytes = elementBytes(type), perWord = 4 / bytes,
          rank = std::ssize(shapeOf(type));
  if (view.peer || bytes > 4 || lanes.size() != 2 || lanes[0].count != 4 ||
      lanes[0].stride != perWord || lanes[1].stride != 1 ||
      lanes[0].dimension == lanes[1].dimension ||
      runLength(layout, lanes[0].dimension) % perWord ||
      alignedElements(view) * bytes != 16)
    return {};
  MatrixAccesses plan;
  plan.transposed = lanes[0].dimension != view.inner();
  if (plan.transposed && (bytes != 2 || lanes[1].dimension != view.inner()))
    return {};

  SmallVector<Run> matrices =
      Lowering::runsOf(layout, rank, lanes[0].dimension, perWord);
  sortIntoSquares(matrices);
  Position rows = l.positionOf(layout.getWarp(), l.team.warp, rank);
  Expr &row = rows[lanes[plan.transposed ? 0 : 1].dimension];
  row = row + l.lane % 8;

  // Each eight lanes point at the rows of one matrix of the group.
  std::map<SmallVector<int64_t>, SharedAddresses> byPattern;
  for (ArrayRef<Run> left = matrices; !left.empty();) {
    ArrayRef<Run> group =
        left.take_front(std::min<size_t>(4, llvm::bit_floor(left.size())));
    left = left.drop_front(group.size());
    SmallVector<int64_t> steps;
    for (int64_t d : llvm::seq(rank))
      for (size_t m : llvm::seq<size_t>(4))
        steps.push_back(group[m % group.size()].start[d] - group[0].start[d]);
    if (!byPattern.contains(steps)) {
      Position position = rows;
      for (int64_t d : llvm::seq(rank)) {
        Shape s = Shape(steps).slice(4 * d, 4);
        Expr low = l.lane / 8 % 2, high = l.lane / 16;
        position[d] = position[d] + low * s[1] + high * s[2] +
                      (low & high) * (s[3] - s[2] - s[1]);
      }
      byPattern.try_emplace(steps, l, view, position);
    }
    plan.accesses.push_back(
        {byPattern.at(steps).at(group[0].start), SmallVector<Run, 1>(group)});
  }
  return plan;
}

static SmallVector<Access> planVectors(Lowering &l, const SharedView &view,
                                       Type type, int64_t widest = 16) {
  LayoutAttr layout = layoutOf(type);
  int64_t rank = std::ssize(shapeOf(type));
  if (!layout)
    return {{SharedAddresses(l, view, {}).at({}), {Run{{}, {0}}}}};
  int64_t length =
      std::gcd(runLength(layout, view.inner()), alignedElements(view));
  length = std::gcd(length, std::max<int64_t>(1, widest / elementBytes(type)));
  SharedAddresses addresses(l, view, l.origin(layout, rank));
  return llvm::map_to_vector(
      Lowering::runsOf(layout, rank, view.inner(), length),
      [&](const Run &run) { return Access{addresses.at(run.start), {run}}; });
}

/// Whole words move as words, which keeps LLVM from taking them apart.
static Type vectorOf(Builder &b, int64_t bytes) {
  return bytes <= 4 ? Type(b.getIntegerType(bytes * 8))
                    : VectorType::get(bytes / 4, b.getI32Type());
}

static Registers readIndexed(Lowering &l, ReadOp op) {
  SharedView view(op.getSource());
  Type type = op.getType();
  LayoutAttr layout = layoutOf(type);
  ArrayRef<Digit> digits = layout ? layout.getReg() : ArrayRef<Digit>();
  return llvm::map_to_vector(llvm::seq(countOf(digits)), [&](int64_t reg) {
    Coordinate at = coordinateOf(digits, reg, std::ssize(shapeOf(type)));
    Position position;
    for (auto [index, extent] :
         llvm::zip(op.getIndices(), op.getSource().getType().getShape()))
      position.push_back(l.wrap(LLVM::UMinOp::create(
          l.b, l.registerAt(index, at), l.i32(extent - 1))));
    return Value(LLVM::LoadOp::create(l.b, l.scalarType(type),
                                      SharedAddresses(l, view, position).at({}),
                                      elementBytes(type)));
  });
}

void Lowering::lower(ReadOp op) {
  if (!op.getIndices().empty())
    return bind(op, readIndexed(*this, op));
  SharedView view(op.getSource());
  Type type = op.getType(), element = scalarType(type);
  LayoutAttr layout = layoutOf(type);
  Registers result(layout ? countOf(layout.getReg()) : 1);
  auto take = [&](const Run &run, ValueRange parts) {
    Registers values;
    for (Value bits : parts)
      llvm::append_range(values, unpack(bits, element));
    for (auto [reg, value] : llvm::zip(run.registers, values))
      result[reg] = value;
  };

  MatrixAccesses plan =
      layout ? planMatrices(*this, view, type) : MatrixAccesses();
  for (auto &[address, words] : plan.accesses) {
    Type word = b.getI32Type();
    Type all = words.size() == 1
                   ? word
                   : LLVM::LLVMStructType::getLiteral(
                         b.getContext(), SmallVector<Type>(words.size(), word));
    Value loaded = NVVM::LdMatrixOp::create(
        b, all, address, words.size(),
        plan.transposed ? NVVM::MMALayout::col : NVVM::MMALayout::row,
        b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
        NVVM::LdStMatrixEltType::B16);
    for (auto [index, run] : llvm::enumerate(words))
      take(run, all == word
                    ? loaded
                    : LLVM::ExtractValueOp::create(b, loaded, int64_t(index)));
  }
  if (plan.accesses.empty())
    for (auto &[address, words] : planVectors(*this, view, type)) {
      int64_t bytes = std::ssize(words[0].registers) * elementBytes(type);
      Value loaded =
          LLVM::LoadOp::create(b, vectorOf(b, bytes), address, bytes);
      // From a word of its own, a bf16 is widened by one shift or one mask.
      Registers parts{loaded};
      if (bytes > 4 && element.isBF16())
        parts = ptx::pin(b, unpack(loaded, b.getI32Type()));
      take(words[0], parts);
    }
  // Integers steer loops and descriptors, so ptxas must see that they are
  // uniform.
  if (!layout && element.isInteger())
    result[0] = shuffle(wrap(result[0]), 0, NVVM::ShflKind::idx).value();
  bind(op, std::move(result));
}

void Lowering::lower(WriteOp op) {
  SharedView view(op.getDestination());
  Type type = op.getValue().getType();
  LayoutAttr layout = layoutOf(type);
  auto bitsOf = [&](const Run &run) {
    auto parts = llvm::map_to_vector(run.registers, [&](int64_t reg) {
      return registers(op.getValue())[reg];
    });
    return pack(parts, vectorOf(b, std::ssize(parts) * elementBytes(type)));
  };

  when(layout ? isOwner(layout) : isLeader(), [&] {
    MatrixAccesses plan = layout && gpu.isHopper() && op.getWidest() == 16
                              ? planMatrices(*this, view, type)
                              : MatrixAccesses();
    for (auto &[address, words] : plan.accesses)
      NVVM::StMatrixOp::create(b, address, llvm::map_to_vector(words, bitsOf),
                               plan.transposed ? NVVM::MMALayout::col
                                               : NVVM::MMALayout::row,
                               b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
                               NVVM::LdStMatrixEltType::B16);
    if (plan.accesses.empty())
      for (auto &[address, words] :
           planVectors(*this, view, type, int64_t(op.getWidest())))
        LLVM::StoreOp::create(b, bitsOf(words[0]), address,
                              words[0].registers.size() * elementBytes(type));
  });
}
