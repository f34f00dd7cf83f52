// Which tiles the tensor-core schedules can run, and what each one takes.

#include "Gemm.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

std::optional<GemmTile> kernel::tileOf(GemmTileAttr a) {
  if (!a || !a.getM() || !a.getN() || !a.getK() || !a.getWarpsM() ||
      !a.getWarpsN() || !a.getStages() || !a.getCluster() || !a.getSplitK() ||
      !a.getSwap())
    return std::nullopt;
  return GemmTile{*a.getM(),
                  *a.getN(),
                  *a.getK(),
                  *a.getWarpsM(),
                  *a.getWarpsN(),
                  *a.getStages(),
                  *a.getCluster(),
                  *a.getSplitK(),
                  *a.getSwap(),
                  a.getStreamK().value_or(0),
                  a.getPingPong().value_or(0),
                  a.getClusterN().value_or(1),
                  a.getLeastN().value_or(0)};
}

GemmTileAttr kernel::toAttr(MLIRContext *context, const GemmTile &t) {
  auto unless = [](int64_t usual, int64_t value) {
    return value == usual ? std::nullopt : std::optional(value);
  };
  return GemmTileAttr::get(context, t.m, t.n, t.k, t.warpsM, t.warpsN, t.stages,
                           t.cluster, t.splitK, t.swap, unless(0, t.streamK),
                           unless(0, t.pingPong), unless(1, t.clusterN),
                           unless(0, t.leastN));
}

static GemmProblem oriented(const GemmTile &t, GemmProblem problem) {
  if (bool(t.swap) != problem.isSwapped)
    problem.swapSides();
  return problem;
}

/// The columns of the output that one block stores from a tile.
static int64_t storedColumns(const GemmTile &t, const GemmProblem &p) {
  return t.n / p.parts(1) / (t.sendsShares(p.parts(1)) ? t.splitK : 1);
}

int64_t kernel::pieceColumns(const GemmTile &t, const GemmProblem &p) {
  if (bool(t.swap) != p.isSwapped)
    return pieceColumns(t, oriented(t, p));
  // A tall tile's pieces would take the place of a stage.
  int64_t bytes = t.m == 192 && p.isColumnMajor() ? 64 : 128;
  return std::min(storedColumns(t, p),
                  std::max(bytes / p.out.bytes(), 8 * t.warpsN));
}

int64_t kernel::sharedBytes(const GemmTile &t, const GemmProblem &p,
                            const GpuTarget &gpu) {
  if (bool(t.swap) != p.isSwapped)
    return sharedBytes(t, oriented(t, p), gpu);
  if (t.isDirect())
    return t.splitK * t.m * t.n * 4;
  int64_t operands = t.stages * (t.m + t.n) * t.k * p.bytes();
  if (int side = !t.swap; p.hasScales())
    operands += 4 * t.stages *
                BlockScales::Tiling{t.widths().most, p.parts(side),
                                    (side ? t.n : t.m) / p.parts(side),
                                    scaledSlice(t, p, gpu), side}
                    .entries();
  int64_t piece = pieceColumns(t, p), width = storedColumns(t, p);
  int64_t staged = std::min(2 * piece + width % piece, width) *
                   (t.m / p.parts(0)) * p.out.bytes() * (1 + t.pingPong);
  if (!gpu.isHopper())
    return std::max(operands, staged);
  int64_t sums = t.m * t.n * 4;
  if (t.sendsShares(p.parts(1)))
    staged += sums - sums / t.splitK + tile::ClusterSumOp::barrierBytes;
  else if (t.splitK > 1)
    staged = sums;
  return operands + staged + 16 * t.stages + 32 * t.pingPong;
}

int64_t kernel::scaledSlice(const GemmTile &t, const GemmProblem &p,
                            const GpuTarget &gpu) {
  if (!p.hasScales() || !gpu.isHopper())
    return t.swap ? t.m : t.n;
  return t.swap ? 64 : t.n / t.scaledSlices();
}

/// wgmma's sums, with the second set that e4m3 is promoted from, or with a
/// slice of that and the scales.
static int64_t wgmmaRegisters(const GemmTile &t, const GemmProblem &problem,
                              const GpuTarget &gpu) {
  int64_t sums = t.sumsPerThread();
  if (!problem.hasScales())
    return sums * (problem.bytes() == 1 ? 2 : 1);
  if (t.swap)
    return sums + t.n / 2 + std::max<int64_t>(t.n / 4 - 8, 0);
  return sums + sums * scaledSlice(t, problem, gpu) / t.n;
}

/// A direct tile's sums, and one step's operands.
static int64_t directRegisters(const GemmTile &t, const GemmProblem &p) {
  return (p.element().isF32() ? 4 * t.m * t.n : t.sumsPerThread()) +
         (t.m + t.n) * t.k * p.bytes() / 128;
}

int64_t kernel::blocksPerSm(const GemmTile &t, const GemmProblem &p,
                            const GpuTarget &gpu) {
  // The driver keeps 1 KiB a block from sm_80 on.
  int64_t reserved = gpu.hasAsyncCopy() ? 1024 : 0;
  int64_t byMemory =
      (gpu.sharedBytes + reserved) / (sharedBytes(t, p, gpu) + reserved);
  if (t.isDirect())
    return std::clamp<int64_t>(
        std::min<int64_t>(2048 / (directRegisters(t, p) + 32), 32) / t.splitK,
        1, std::clamp<int64_t>(byMemory, 1, 16));
  if (!gpu.isHopper())
    return std::clamp<int64_t>(
        2048 / (t.warpsM * t.warpsN *
                std::min<int64_t>(256, 2 * t.sumsPerThread() + 40)),
        1, std::clamp<int64_t>(byMemory, 1, 4));
  int64_t registers = wgmmaRegisters(t, p, gpu) + 48;
  return t.warpsM > 4 || t.pingPong
             ? 1
             : std::clamp<int64_t>(std::min(byMemory, 256 / registers), 1, 4);
}

llvm::Error kernel::checkStreamK(int64_t leastSaving, const GemmProblem &p) {
  if (leastSaving < 0 || leastSaving > 1 << 16)
    return refuse("stream_k = {0}; give 0 to 65536", leastSaving);
  if (leastSaving && p.isBatchInvariant)
    return refuse("stream_k makes a row's sums depend on M, which "
                  "batch_invariant rules out");
  return llvm::Error::success();
}

static llvm::Error checkWgmma(const GemmTile &t, const GemmProblem &p,
                              const GpuTarget &gpu) {
  if (t.warpsN != 1 || t.warpsM % 4 || t.warpsM > 12)
    return refuse(
        "warps_m = {0} and warps_n = {1}; sm_90a takes 4, 8 or 12, and 1",
        t.warpsM, t.warpsN);
  if (t.n > 256)
    return refuse("tile n = {0}; wgmma takes at most 256", t.n);
  if (t.stages < 2)
    return refuse("stages = {0}; sm_90a takes 0, or at least 2", t.stages);
  if (p.parts(0) > 1 && t.warpsM > 4)
    return refuse(
        "warps_m = {0}; a swapped gated GEMM takes 4, so that gate and up meet",
        t.warpsM);
  if (!llvm::is_contained({1, 2, 4}, t.cluster) ||
      !llvm::is_contained({1, 2, 4}, t.clusterN) ||
      !llvm::is_contained({1, 2, 4, 8}, t.splitK) ||
      t.blocks() != std::max({t.cluster, t.clusterN, t.splitK}))
    return refuse("cluster = {0}, cluster_n = {1} and split_k = {2}; one may "
                  "be 2 or 4, or split_k 8, and the others must be 1",
                  t.cluster, t.clusterN, t.splitK);
  if (t.pingPong && (t.warpsM != 4 || t.splitK > 1))
    return refuse("ping_pong needs warps_m = 4 and split_k = 1");
  if (t.streamK && t.blocks() > 1)
    return refuse("stream_k needs cluster = 1, cluster_n = 1 and split_k = 1");
  if (t.leastN &&
      (!t.swap || t.cluster > 1 || t.splitK > 1 || !p.startsAtAnyRow()))
    return refuse("least_n needs swap = 1, cluster = 1 and split_k = 1, and "
                  "contiguous rows in a and the output");
  if (int64_t step = t.widths().step;
      t.leastN &&
      (t.leastN < step || t.leastN >= t.n || t.leastN % step || t.n % step))
    return refuse("least_n = {0} with n = {1}; it must be less, and both "
                  "multiples of {2}",
                  t.leastN, t.n, step);
  for (int side : {0, 1}) {
    int64_t blocks = side ? t.cluster : t.clusterN,
            rows = p.isKMajor(side) ? (side ? t.n : t.m) / p.parts(side) : t.k;
    if (rows % (8 * blocks))
      return refuse("{0} = {1} cannot share {2} rows of {3} in multiples of 8",
                    side ? "cluster" : "cluster_n", blocks, rows,
                    side ? "b" : "a");
  }
  int64_t sums = wgmmaRegisters(t, p, gpu);
  bool readsPeers = t.splitK > 1 && !t.sendsShares(p.parts(1));
  if (t.warpsM == 12 && (sums > 96 || readsPeers))
    return refuse("tile {0}x{1} with warps_m = 12; a thread holds 96 sums, or "
                  "48 for e4m3, and n is a multiple of 8 x split_k",
                  t.m, t.n);
  if (p.hasScales() && sums > 192)
    return refuse("tile {0}x{1} fills {2} registers a thread with sums and "
                  "scales; the limit is 192",
                  t.m, t.n, sums);
  if (!p.hasScales() && p.bytes() == 1 && sums > 192)
    return refuse("tile {0}x{1} gives a thread {2} sums; e4m3 keeps two sets, "
                  "so the limit is 96",
                  t.m, t.n, t.sumsPerThread());
  if (readsPeers && sums > 128)
    return refuse(
        "tile {0}x{1} has too many sums a thread for split_k; unless "
        "n is a multiple of 8 x split_k, the limit is 128, or 64 for e4m3",
        t.m, t.n);
  return llvm::Error::success();
}

static llvm::Error checkDirect(const GemmTile &t, const GemmProblem &p) {
  if (!p.isKMajor(0) || !p.isKMajor(1))
    return refuse("stages = 0 needs operands that are contiguous along K");
  if (t.warpsM != 1 || t.warpsN != 1 || t.cluster != 1)
    return refuse(
        "stages = 0 takes 1 for each of warps_m, warps_n and cluster");
  if (t.splitK > 16 || !llvm::isPowerOf2_64(t.splitK))
    return refuse("split_k = {0}; with stages = 0, give 1, 2, 4, 8 or 16",
                  t.splitK);
  if (int64_t limit = t.splitK > 8 ? 96 : 192; directRegisters(t, p) > limit)
    return refuse(
        "tile {0}x{1}x{2} fills {3} registers a thread; with stages = 0 "
        "and split_k = {4} the limit is {5}",
        t.m, t.n, t.k, directRegisters(t, p), t.splitK, limit);
  return llvm::Error::success();
}

llvm::Error kernel::checkTile(const GemmTile &t, const GemmProblem &problem,
                              const GpuTarget &gpu) {
  Type type = problem.element();
  if ((type.isF32() && !t.isDirect()) || (type.isBF16() && !gpu.hasBF16()) ||
      (problem.bytes() == 1 && !gpu.hasFP8()))
    return refuse("{0} has no tensor cores for {1}; give a #kernel.fma_tile",
                  gpu.name, shortName(type));
  for (int64_t field :
       {t.m, t.n, t.k, t.warpsM, t.warpsN, t.cluster, t.splitK, t.clusterN})
    if (field < 1 || field > 256)
      return refuse("a tile field is {0}; each is from 1 to 256", field);
  if (t.swap != 0 && t.swap != 1)
    return refuse("swap = {0}; give 0 or 1", t.swap);

  if (t.pingPong != 0 && t.pingPong != 1)
    return refuse("ping_pong = {0}; give 0 or 1", t.pingPong);
  if (llvm::Error error = checkStreamK(t.streamK, problem))
    return error;
  if ((t.streamK || t.pingPong || t.clusterN > 1) &&
      (t.isDirect() || !gpu.isHopper()))
    return refuse("cluster_n, stream_k and ping_pong need sm_90a, and stages");
  if (t.leastN && (t.isDirect() || !gpu.isHopper()))
    return refuse("least_n needs sm_90a, and stages");

  if (problem.hasScales()) {
    int64_t weights = t.swap ? t.m : t.n;
    if (t.isDirect() || t.k != scaleBlock ||
        !(llvm::isPowerOf2_64(weights) ||
          (gpu.isHopper() && weights % 16 == 0)))
      return refuse(
          "tile {0}x{1}x{2} with {3} stages; block scales need stages, "
          "k = 128, and a power of two along the weights{4}",
          t.m, t.n, t.k, t.stages,
          gpu.isHopper() ? ", or a multiple of 16" : "");
  }

  GemmProblem p = oriented(t, problem);
  if (type.isF32()) {
    if (t.k % 128 || !llvm::isPowerOf2_64(t.m * t.n) || t.m % p.parts(0) ||
        t.n % p.parts(1))
      return refuse("tile {0}x{1}x{2}; with f32, m and n are powers of two, at "
                    "least 2 on a gated side, and k is 128 or 256",
                    t.m, t.n, t.k);
    return checkDirect(t, p);
  }
  for (int side : {0, 1}) {
    int64_t extent = side ? t.n : t.m,
            unit = (side ? 8 * t.warpsN : 16 * t.warpsM) * p.parts(side);
    // The parts of a side that is not contiguous along K must be whole panels.
    if (!p.isKMajor(side))
      unit = std::lcm(unit, p.parts(side) > 1 ? 128 : 16);
    if (extent % unit)
      return refuse("tile {0} = {1}; with these warps and operands it must be "
                    "a multiple of {2}",
                    side ? "n" : "m", extent, unit);
  }
  if (int64_t unit = (t.isDirect() ? 64 : 32) / p.bytes(); t.k % unit)
    return refuse("tile k = {0}; it must be a multiple of {1}", t.k, unit);
  if (t.stages < 0 || t.stages > 32)
    return refuse("stages = {0}; give 0 to 32", t.stages);
  if (t.isDirect()) {
    if (llvm::Error error = checkDirect(t, p))
      return error;
  } else if (gpu.isHopper()) {
    if (llvm::Error error = checkWgmma(t, p, gpu))
      return error;
  } else if (t.cluster > 1 || t.splitK > 1) {
    return refuse(
        "with stages, cluster and split_k need sm_90a, and the target is {0}",
        gpu.name);
  } else if (t.warpsM * t.warpsN > 8 ||
             !llvm::isPowerOf2_64(t.warpsM * t.warpsN)) {
    return refuse("warps_m x warps_n = {0}; give 1, 2, 4 or 8",
                  t.warpsM * t.warpsN);
  }

  if (int64_t bytes = sharedBytes(t, p, gpu); bytes > gpu.sharedBytes) {
    GemmTile fewer = t;
    while (fewer.stages > 1 && sharedBytes(fewer, p, gpu) > gpu.sharedBytes)
      --fewer.stages;
    return refuse(
        "tile {0}x{1}x{2} with {3} stages needs {4} bytes of shared memory; "
        "{5} has {6}{7}",
        t.m, t.n, t.k, t.stages, bytes, gpu.name, gpu.sharedBytes,
        fewer.stages > 1
            ? llvm::formatv(", so {0} stages would fit", fewer.stages).str()
            : "");
  }
  if (t.sumsPerThread() > 192)
    return refuse("tile {0}x{1} gives each thread {2} sums; the limit is 192",
                  t.m, t.n, t.sumsPerThread());
  return llvm::Error::success();
}
