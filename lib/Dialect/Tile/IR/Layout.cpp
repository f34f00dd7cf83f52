#include "kernel-mlir/Dialect/Tile/IR/Layout.h"

#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

using Digits = SmallVector<Digit>;

LayoutAttr tile::layoutOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? dyn_cast_or_null<LayoutAttr>(tensor.getEncoding()) : nullptr;
}

Shape tile::shapeOf(Type type) {
  if (auto shared = dyn_cast<SharedType>(type))
    return shared.getShape();
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : Shape();
}

int64_t tile::countOf(ArrayRef<Digit> digits) {
  int64_t count = 1;
  for (Digit digit : digits)
    count *= digit.count;
  return count;
}

Coordinate tile::coordinateOf(ArrayRef<Digit> digits, int64_t index,
                              int64_t rank) {
  Coordinate coordinate(rank, 0);
  for (Digit digit : digits) {
    if (digit.stride)
      coordinate[digit.dimension] += index % digit.count * digit.stride;
    index /= digit.count;
  }
  return coordinate;
}

Coordinate tile::plus(Shape a, Shape b) {
  Coordinate sum(a);
  for (auto [x, y] : llvm::zip_equal(sum, b))
    x += y;
  return sum;
}

std::optional<int64_t> tile::indexOf(ArrayRef<Digit> digits, Shape coordinate) {
  int64_t index = 0, weight = 1;
  for (Digit digit : digits) {
    if (digit.stride)
      index +=
          coordinate[digit.dimension] / digit.stride % digit.count * weight;
    weight *= digit.count;
  }
  if (Shape(coordinateOf(digits, index, coordinate.size())) != coordinate)
    return std::nullopt;
  return index;
}

int64_t tile::runLength(LayoutAttr layout, int64_t dimension) {
  for (Digit digit : layout.getReg())
    if (digit.dimension == dimension && digit.stride == 1)
      return digit.count;
  return 1;
}

bool tile::moves(ArrayRef<Digit> digits, int64_t dimension) {
  return llvm::any_of(
      digits, [&](Digit d) { return d.stride && d.dimension == dimension; });
}

/// Drops digits that count to one, and merges those that continue each other.
static Digits simplify(ArrayRef<Digit> digits) {
  Digits result;
  for (Digit digit : digits) {
    if (digit.count == 1)
      continue;
    if (!digit.stride)
      digit.dimension = 0;
    if (!result.empty() && result.back().dimension == digit.dimension &&
        result.back().stride * result.back().count == digit.stride)
      result.back().count *= digit.count;
    else
      result.push_back(digit);
  }
  return result;
}

/// Makes the part of each digit that lies outside `shape` replicate.
static std::optional<Digits> clip(ArrayRef<Digit> digits, Shape shape) {
  Digits result;
  for (Digit digit : digits) {
    int64_t inside = 1;
    if (digit.stride && digit.dimension >= std::ssize(shape))
      return std::nullopt;
    if (digit.stride && digit.stride < shape[digit.dimension])
      inside = std::min(digit.count, shape[digit.dimension] / digit.stride);
    if (digit.count % inside)
      return std::nullopt;
    result.push_back({digit.dimension, inside, digit.stride});
    result.push_back({0, digit.count / inside, 0});
  }
  return simplify(result);
}

LayoutAttr tile::fitLayout(MLIRContext *context, ArrayRef<Digit> lane,
                           ArrayRef<Digit> warp, Shape shape) {
  std::optional<Digits> lanes = clip(lane, shape), warps = clip(warp, shape);
  if (!lanes || !warps)
    return nullptr;
  Digits reg;
  for (int64_t dimension = std::ssize(shape) - 1; dimension >= 0; --dimension) {
    Digits taken;
    for (Digit digit : llvm::concat<Digit>(*lanes, *warps))
      if (digit.stride && digit.dimension == dimension)
        taken.push_back(digit);
    sort(taken, [](Digit a, Digit b) { return a.stride < b.stride; });
    taken.push_back({dimension, 1, shape[dimension]});
    int64_t covered = 1;
    for (Digit digit : taken) {
      if (digit.stride < covered || digit.stride % covered)
        return nullptr;
      reg.push_back({dimension, digit.stride / covered, covered});
      covered = digit.stride * digit.count;
    }
  }
  return LayoutAttr::get(context, simplify(reg), *lanes, *warps);
}

LayoutAttr tile::fitLayout(LayoutAttr like, Shape shape) {
  return fitLayout(like.getContext(), like.getLane(), like.getWarp(), shape);
}

LayoutAttr tile::transposeLayout(LayoutAttr layout, Shape permutation,
                                 Shape from) {
  SmallVector<int64_t> inverse = invertPermutationVector(permutation);
  auto rename = [&](ArrayRef<Digit> digits) {
    return llvm::map_to_vector(digits, [&](Digit d) {
      return Digit{inverse[d.dimension], d.count, d.stride};
    });
  };
  return fitLayout(layout.getContext(), rename(layout.getLane()),
                   rename(layout.getWarp()),
                   applyPermutation(from, permutation));
}

LayoutAttr tile::reshapeLayout(LayoutAttr layout, Shape from, Shape to) {
  SmallVector<int64_t> oldPitch = computeStrides(from);
  SmallVector<int64_t> newPitch = computeStrides(to);
  bool possible = true;
  auto resplit = [&](ArrayRef<Digit> digits) {
    Digits result;
    for (Digit digit : digits) {
      int64_t step = digit.stride * oldPitch[digit.dimension];
      int64_t left = digit.count;
      for (int64_t d = std::ssize(to) - 1; step && d >= 0 && left > 1; --d) {
        int64_t span = newPitch[d] * to[d];
        if (step >= span)
          continue;
        int64_t count = std::min(left, span / step);
        possible &= step % newPitch[d] == 0 && span % (step * count) == 0 &&
                    left % count == 0;
        result.push_back({d, count, step / newPitch[d]});
        step *= count;
        left /= count;
      }
      result.push_back({0, left, 0});
    }
    return result;
  };
  Digits lane = resplit(layout.getLane()), warp = resplit(layout.getWarp());
  return possible ? fitLayout(layout.getContext(), lane, warp, to) : nullptr;
}

LayoutAttr tile::blockedLayout(MLIRContext *context, Shape shape, int64_t inner,
                               int64_t vector, int64_t warps) {
  SmallVector<int64_t> order{inner};
  for (int64_t d = std::ssize(shape) - 1; d >= 0; --d)
    if (d != inner)
      order.push_back(d);
  Coordinate covered(shape.size(), 1);
  covered[inner] = std::gcd(vector, shape[inner]);
  auto spread = [&](int64_t threads) {
    Digits digits;
    for (int64_t d : order) {
      int64_t count = std::gcd(threads, shape[d] / covered[d]);
      digits.push_back({d, count, covered[d]});
      covered[d] *= count;
      threads /= count;
    }
    digits.push_back({0, threads, 0});
    return digits;
  };
  Digits lane = spread(warpSize);
  return fitLayout(context, lane, spread(warps), shape);
}

static constexpr Digit accumulatorLanes[] = {{1, 4, 2}, {0, 8, 1}};

LayoutAttr tile::accumulatorLayout(MLIRContext *context, Shape shape,
                                   int64_t warpRows, int64_t warpColumns,
                                   int64_t columnsPerWarp) {
  if (shape[0] % 16 || shape[1] % 8)
    return nullptr;
  return fitLayout(context, accumulatorLanes,
                   {{0, warpRows, 16}, {1, warpColumns, columnsPerWarp}},
                   shape);
}

bool tile::isAccumulatorLayout(LayoutAttr layout) {
  return layout.getLane() == ArrayRef(accumulatorLanes) &&
         llvm::all_of(layout.getWarp(), [](Digit d) {
           return d.stride % (d.dimension ? 8 : 16) == 0;
         });
}

LayoutAttr tile::operandLayout(LayoutAttr accumulator, int operand, Shape shape,
                               int64_t elementBytes) {
  int64_t depth = 1 - operand;
  Digits warp(accumulator.getWarp());
  for (Digit &digit : warp)
    if (digit.dimension == depth)
      digit.stride = 0;
  return fitLayout(accumulator.getContext(),
                   {{depth, 4, 4 / elementBytes}, {operand, 8, 1}}, warp,
                   shape);
}

SmallVector<int64_t> tile::shuffleSources(LayoutAttr from, LayoutAttr to,
                                          int64_t rank) {
  if (from.getWarp() != to.getWarp())
    return {};
  Digits inWarp(from.getReg());
  llvm::append_range(inWarp, from.getLane());
  int64_t registers = countOf(from.getReg());
  SmallVector<int64_t> sources;
  for (int64_t reg : llvm::seq(countOf(to.getReg()))) {
    for (int64_t lane : llvm::seq(warpSize)) {
      std::optional<int64_t> index =
          indexOf(inWarp, plus(coordinateOf(to.getReg(), reg, rank),
                               coordinateOf(to.getLane(), lane, rank)));
      if (!index || (lane && *index % registers != sources.back()))
        return {};
      if (!lane)
        sources.push_back(*index % registers);
    }
  }
  return sources;
}
