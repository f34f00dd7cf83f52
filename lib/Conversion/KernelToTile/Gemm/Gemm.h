// What the GEMM's schedules and its choice of tile have in common.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_GEMM_GEMM_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_GEMM_GEMM_H

#include "../Builder/Blocks.h"
#include "../Families.h"

namespace mlir::kernel {

/// A complete `#kernel.gemm_tile`.
struct GemmTile {
  int64_t m = 0, n = 0, k = 0, warpsM = 0, warpsN = 0, stages = 0, cluster = 0,
          splitK = 0, swap = 0;

  /// Fails if a field is left out.
  static std::optional<GemmTile> from(GemmTileAttr attr);
  GemmTileAttr toAttr(MLIRContext *context) const;
  /// Whether operands bypass shared memory. Then warps, not blocks, split K.
  bool isDirect() const { return stages == 0; }
  auto operator<=>(const GemmTile &) const = default;
};

/// `out[batch, m, n] = sum over k of sides[0][batch, m, k] * sides[1][batch, n,
/// k]`.
struct GemmProblem {
  GemmProblem(ScheduleBuilder &b, GemmOp op);

  /// One matrix, or for a gated GEMM's weights two: gate and up.
  SmallVector<Array, 2> sides[2];
  Array out;
  std::vector<Array> extras;
  GemmOp op;
  bool isSwapped = false;
  bool onTensorCores;
  /// Whether M, N and K are promised to be multiples of the tile.
  std::array<bool, 3> isWhole = {};

  Type element() const { return sides[0][0].element; }
  int64_t bytes() const { return sides[0][0].bytes(); }
  int64_t parts(int side) const { return std::ssize(sides[side]); }
  Expr batches() const { return out.extents[0]; }
  /// M, N or K.
  Expr extent(int dimension) const {
    return dimension == 2 ? depth() : out.extents[1 + dimension];
  }
  void setExtent(int dimension, const Expr &value);
  Expr depth() const { return sides[0][0].extents[2]; }
  /// Whether a side's K is contiguous, once `prepareOperands` has run.
  bool isDepthMajor(int side) const;
  bool isColumnMajor() const {
    return out.isContiguous(1) && !out.isContiguous(2);
  }

  /// `count` entries from `start` on of `array`'s dimension `own`, which is the
  /// problem's `dimension`.
  Array cut(const Array &array, int64_t own, int dimension, const Expr &start,
            int64_t count) const;

  /// Makes it the transposed product.
  void swapSides();
  /// Copies to the workspace each operand that has a region, or that the copy
  /// engines cannot read in place.
  void prepareOperands(ScheduleBuilder &b);
  /// Such as `gemm_bf16_tn_bf16_epilogue`.
  std::string name() const;
  /// The epilogue of the piece of the output at `corner`, given each part's
  /// sums.
  Expr finish(ScheduleBuilder &b, ArrayRef<Expr> sums,
              const Corner &corner) const;
};

template <typename... Args>
llvm::Error refuse(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// A call's extents, as cost models take them.
struct GemmSizes {
  double batches, m, n, k;
};

/// The time that one tensor-core tile takes on calls of any size.
class GemmCost {
public:
  GemmCost(const GemmTile &tile, const GemmProblem &problem,
           const GpuTarget &gpu);
  double operator()(GemmSizes sizes) const;

private:
  double direct(GemmSizes sizes) const;
  double withWgmma(GemmSizes sizes) const;
  double withMmaSync(GemmSizes sizes) const;

  const GpuTarget *gpu;
  double m, n, k, warpsM, warpsN, stages, cluster, split, resident, bytes,
      outBytes, parts;
  bool swap;
  /// Whether the output's rows take whole vectors.
  bool isStoredWhole;
};

/// Gives each range of M the cheapest of a few of `choices`.
Variants shareRows(const GemmProblem &problem, ArrayRef<Variant> choices,
                   function_ref<double(size_t choice, GemmSizes)> cost);

/// Refuses attributes that the problem's schedule has no use for.
LogicalResult checkAttributes(const GemmProblem &problem);
/// Refuses a tile that the problem cannot use, with the rule that it breaks.
llvm::Error checkTile(const GemmTile &tile, const GemmProblem &problem,
                      const GpuTarget &gpu);
/// The shared memory that a block needs, and how many fit on a multiprocessor.
int64_t sharedBytes(const GemmTile &tile, const GemmProblem &problem,
                    const GpuTarget &gpu);
int64_t residentBlocks(const GemmTile &tile, const GemmProblem &problem,
                       const GpuTarget &gpu);
/// How many of a tile's columns go to the output at a time, but for the last
/// few.
int64_t pieceColumns(const GemmTile &tile, const GemmProblem &problem);

/// The output's tiles, in an order that keeps their operands in L2.
class TileOrder {
public:
  TileOrder(ScheduleBuilder &b, const GemmProblem &problem, int64_t rows,
            int64_t columns);
  Expr count() const { return total; }
  Corner operator[](const Expr &index) const;

private:
  int64_t rows, columns;
  Expr down, across, total;
  bool isSingle;
};

/// One side's way from global memory into the stages of a pipe.
class OperandStages {
public:
  /// On the host.
  OperandStages(ScheduleBuilder &b, const GemmProblem &problem,
                const GemmTile &tile, int side, BlockOptions options = {});
  /// In the kernel.
  Shared allocate(ScheduleBuilder &b);
  void load(const Corner &tile, Slot &slot, const Expr &step) const;

  /// `[m, k]` or `[n, k]`.
  Shared operator[](const Expr &index) const {
    return stages[index].transposed(!depthMajor);
  }

private:
  SmallVector<Blocks, 2> parts;
  Shared stages;
  GemmTile tile;
  Type element;
  int side;
  int64_t extent;
  bool depthMajor;
};

/// The way from accumulators to the output: through shared memory, a few
/// columns at a time, so that any layout of the output gets whole lines.
class OutputStages {
public:
  /// On the host. A team holds `rows` rows of the output's tile.
  OutputStages(ScheduleBuilder &b, const GemmProblem &problem,
               const GemmTile &tile, int64_t rows);
  void store(ScheduleBuilder &b, ArrayRef<Expr> sums,
             const Corner &corner) const;

private:
  const GemmProblem &problem;
  /// For whole pieces, and for a narrower last one.
  Blocks whole, rest;
  int64_t rows, columns, restColumns;
};

/// A tile's sums as one tile for each part.
Exprs splitParts(ScheduleBuilder &b, const GemmProblem &problem,
                 const Expr &sums);

/// Adds up `count` rows of each part, from `first` on, over the `splitK` shares
/// of a tile's sums.
Exprs addShares(const GemmProblem &problem, const GemmTile &tile,
                const Expr &first, int64_t count,
                function_ref<Shared(int64_t)> shareOf);

void scheduleDirect(ScheduleBuilder &b, const GemmProblem &problem,
                    const GemmTile &tile);
void scheduleWgmma(ScheduleBuilder &b, const GemmProblem &problem,
                   const GemmTile &tile);
void scheduleMmaSync(ScheduleBuilder &b, const GemmProblem &problem,
                     const GemmTile &tile);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_GEMM_GEMM_H
