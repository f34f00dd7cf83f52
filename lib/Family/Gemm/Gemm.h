// What the GEMM's schedules and its choice of tile have in common.

#ifndef KERNEL_MLIR_LIB_FAMILY_GEMM_GEMM_H
#define KERNEL_MLIR_LIB_FAMILY_GEMM_GEMM_H

#include "CostModel.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Epilogue.h"
#include "kernel-mlir/Schedule/MainLoop.h"
#include "kernel-mlir/Schedule/PartialSums.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::kernel {

using Variants = SmallVector<Variant>;

/// Fails if a field is left out.
std::optional<GemmTile> tileOf(GemmTileAttr attr);
GemmTileAttr toAttr(MLIRContext *context, const GemmTile &tile);

/// `out[batch, m, n] = sum over k of sides[0][batch, m, k] * sides[1][batch, n,
/// k]`.
struct GemmProblem {
  GemmProblem(ScheduleBuilder &b, GemmOp op);
  GemmProblem(ScheduleBuilder &b, ScaledGemmOp op);
  /// For an op that fills in the rest itself.
  explicit GemmProblem(Operation *owner) : owner(owner) {}

  /// One matrix, or for a gated GEMM's weights two: gate and up.
  SmallVector<Array, 2> sides[2];
  /// Their block scales, if any, as `MmaOperand` has them.
  SmallVector<Array, 2> scales[2];
  /// Where the result is quantised, this is only its shape, in bf16.
  Array out;
  Array quantised, outScales;
  std::vector<Array> extras;
  Operation *owner;
  /// Null for other ops.
  GemmOp op = nullptr;
  Attribute givenTile;
  Region *region = nullptr;
  bool isBatchInvariant = false;
  bool isSwapped = false;
  bool onTensorCores = true;
  /// Whether M, N and K are promised to be multiples of the tile.
  std::array<bool, 3> isWhole = {};

  bool hasScales() const { return !scales[0].empty(); }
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
  bool isKMajor(int side) const;
  bool isColumnMajor() const { return Epilogue{out}.isColumnMajor(); }

  MmaOperand operand(int side, const GemmTile &tile, const GpuTarget &gpu,
                     CopyOptions options = {}) const;
  Epilogue epilogue() const;
  /// Whether this tile's epilogue can quantise. Otherwise a launch follows.
  bool quantisesAtOnce(const GemmTile &tile, const GpuTarget &gpu) const;

  /// Whether a tile may start at any row of `a`, which needs its rows and the
  /// output's to be strided.
  bool startsAtAnyRow() const;
  /// The dimension along which wgmma tiles of `rows` by `columns` can overlap
  /// rather than run past M's end, or -1.
  int overlappedDimension(int64_t rows, int64_t columns) const;

  /// Makes it the transposed product.
  void swapSides();
  /// Copies to the workspace each operand that has a region, or that the copy
  /// engines cannot read in place.
  void prepareOperands(ScheduleBuilder &b);
  /// Such as `gemm_bf16_mk_nk_mn_bf16_epilogue`.
  std::string name() const;
  /// That and the tile, such as `gemm_bf16_mk_nk_mn_bf16_64x8x128_swap`.
  /// One that narrows has its `width` too, as in `128x224of256x64`.
  std::string name(const GemmTile &tile, int64_t width = 0) const;
};

/// Launches a kernel that quantises the rows of `from` in blocks.
void launchQuantise(ScheduleBuilder &b, const Array &from, const Array &to,
                    const Array &scales);
/// Gives `launch` a problem whose output `tile` can store, and then does what
/// is left of quantising.
void withStorableOutput(ScheduleBuilder &b, GemmProblem problem,
                        const GemmTile &tile,
                        function_ref<void(GemmProblem &)> launch);

template <typename... Args>
llvm::Error refuse(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

double cyclesPerByte(const GpuTarget &gpu);
GemmTraits traitsOf(const GemmProblem &problem, int64_t blocksPerSm);
GemmCost costOf(const GemmTile &tile, const GemmProblem &problem,
                const GpuTarget &gpu);
/// With a guess for each extent but M that is not static.
GemmSizes<int64_t> typicalSizes(const GemmProblem &problem, int64_t rows,
                                int64_t smCount);

/// A configuration that an op could take.
struct GemmChoice {
  Variant variant;
  GemmCost cost;
};
/// Keeps about a dozen of `choices`, of which each call takes the cheapest.
Variants shortlist(ScheduleBuilder &b, const GemmProblem &problem,
                   ArrayRef<GemmChoice> choices);

/// Refuses attributes that the problem's schedule has no use for.
LogicalResult checkAttributes(const GemmProblem &problem);
llvm::Error checkStreamK(int64_t leastSaving, const GemmProblem &problem);
/// Refuses a tile that the problem cannot use, with the rule that it breaks.
llvm::Error checkTile(const GemmTile &tile, const GemmProblem &problem,
                      const GpuTarget &gpu);
/// The shared memory that a block needs, and how many fit on a multiprocessor.
int64_t sharedBytes(const GemmTile &tile, const GemmProblem &problem,
                    const GpuTarget &gpu);
int64_t blocksPerSm(const GemmTile &tile, const GemmProblem &problem,
                    const GpuTarget &gpu);
/// With block scales, how many rows of weights are multiplied at a time.
int64_t scaledSlice(const GemmTile &tile, const GemmProblem &problem,
                    const GpuTarget &gpu);
/// How many of a tile's columns go to the output at a time, but for the last
/// few.
int64_t pieceColumns(const GemmTile &tile, const GemmProblem &problem);

/// An accumulator as one tile for each part.
Tiles splitParts(ScheduleBuilder &b, const GemmProblem &problem,
                 const Tile &accumulator);

/// Adds up `count` rows of each part, from `first` on, over the `splitK`
/// partial accumulators of a tile.
Tiles addPartials(const GemmProblem &problem, const GemmTile &tile,
                  const Int &first, int64_t count,
                  function_ref<Shared(int64_t)> partialOf);

/// How many steps before its end a block lets the next launch start, or 0 if it
/// does so at its own start.
int64_t leadOf(const GemmTile &tile, const GemmProblem &problem,
               const GpuTarget &gpu);
/// On the host: 1 if a wgmma launch of so many `blocks` does that at all.
/// Otherwise the next launch starts when it has ended.
Int mayHandOver(ScheduleBuilder &b, const GemmProblem &problem,
                const GemmTile &tile, const Int &blocks);
/// Waits for the launch before. With a lead, it first prefetches the start of
/// `work`'s weights, or one of several teams' shares of them.
void awaitOperands(ScheduleBuilder &b, const GemmProblem &problem,
                   const GemmTile &tile, const TileWork &work,
                   const Int &share = 0, int64_t shares = 1);

/// The roles of a wgmma kernel that multiply and load.
std::pair<Role, Role> rolesOf(const GemmTile &tile);

void scheduleDirect(ScheduleBuilder &b, const GemmProblem &problem,
                    const GemmTile &tile);
void scheduleWgmma(ScheduleBuilder &b, const GemmProblem &problem,
                   const GemmTile &tile);
void scheduleMmaSync(ScheduleBuilder &b, const GemmProblem &problem,
                     const GemmTile &tile);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_GEMM_GEMM_H
