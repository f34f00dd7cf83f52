// The GEMM on sm_90a. One warp feeds a pipeline by TMA, and each warpgroup
// multiplies its own rows of the tile.

#include "Gemm.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

static MainLoop mainLoopOf(ScheduleBuilder &b, const GemmProblem &p,
                           const GemmTile &t, int64_t width) {
  MmaOperand rhs = p.operand(1, t, b.gpu, {.multicast = t.cluster});
  rhs.unused = t.n - width;
  return {
      b,
      p.operand(0, t, b.gpu,
                {.multicast = t.clusterN, .readOnce = t.readsWeightsOnce()}),
      rhs, t.k, t.stages};
}

/// What `n` narrows to in this call, if it may.
static Int widthOf(ScheduleBuilder &b, const GemmProblem &p,
                   const GemmTile &t) {
  if (!t.leastN)
    return {};
  Expr places = usableSms<Expr>(b.smCount(), t.blocks()) *
                blocksPerSm(t, p, b.gpu) / t.blocks();
  return b.i64(t.widths().choose<Expr>(
      max(ceilDiv(p.extent(1), t.clusterN), 1),
      max(p.batches() * ceilDiv(p.extent(0), t.m / p.parts(0)), 1),
      ceilDiv(p.depth(), t.k), max(places, 1), t.streamK));
}

static Launch launchOf(const GemmProblem &p, const GemmTile &t,
                       const GpuTarget &gpu, const Int &blocks) {
  // Partial sums do not divide among 12 warps.
  bool roundsUp = t.splitK > 1 && !t.sendsShares(p.parts(1)) && t.warpsM == 8 &&
                  t.m * t.n * 2 / p.bytes() <= 128 * 128;
  return {p.name(t), blocks, roundsUp ? 16 : t.warpsM * (1 + t.pingPong) + 4,
          t.blocks(), blocksPerSm(t, p, gpu)};
}

/// Several warpgroups get their registers from the loader's, which hardly needs
/// any.
std::pair<Role, Role> kernel::rolesOf(const GemmTile &t) {
  int64_t groups = t.warpsM / 4 + t.pingPong;
  constexpr int64_t multiplying[] = {0, 232, 152}, loading[] = {0, 40, 56};
  return {{.warpgroups = groups, .registers = multiplying[groups - 1]},
          {.warps = 1, .registers = loading[groups - 1]}};
}

/// A vector store wants neighbouring registers, which would put each scaled sum
/// in the same bank as its factors. Adding zero lets ptxas move them.
static Tile movable(const GemmProblem &p, const Tile &sums) {
  return p.hasScales() ? Tile(sums + 0.0) : sums;
}

/// Where an epilogue starts by rounding a sum, ptxas may move that ahead of the
/// wait for it, and then serialise every wgmma. It leaves an addition in place.
static Tile roundable(const GemmProblem &p, const Tile &sums) {
  auto rounds = [](Operation *user) { return isa<arith::TruncFOp>(user); };
  if (p.region && !p.region->empty())
    for (Value sum :
         p.region->getArguments().take_front(p.parts(0) * p.parts(1)))
      if (llvm::any_of(sum.getUsers(), rounds))
        return sums + 0.0;
  return sums;
}

/// Each block takes tile after tile, so one's output overlaps the next's loads.
static void launchPersistent(ScheduleBuilder &b, const GemmProblem &p,
                             const GemmTile &t) {
  int64_t groups = t.warpsM / 4, rows = t.m / p.parts(0),
          columns = t.n / p.parts(1);
  int overlapped = t.leastN ? 1 : p.overlappedDimension(rows, columns);
  Int width = widthOf(b, p, t);
  TileScheduler tiles(
      b,
      {b,
       p.out,
       rows,
       columns,
       {{t.cluster, t.clusterN}, overlapped, p.isSwapped, width}},
      ceilDiv(p.depth(), t.k),
      {.blocksPerSm = blocksPerSm(t, p, b.gpu), .leastSaving = t.streamK});
  StagedEpilogue epilogue(b, p.epilogue(), rows / groups, columns,
                          pieceColumns(t, p), overlapped >= 0);
  PartialSums partials(b, tiles, p.epilogue(), p.parts(0) * p.parts(1), rows,
                       columns);

  auto finish = [&](const Tile &total, const TileWork &work, const Int &group) {
    Int skip = group * (rows / groups);
    b.branch(
        work.isWhole,
        [&] {
          epilogue.store(splitParts(b, p, roundable(p, total)),
                         work.origin.movedBy(skip));
        },
        [&] {
          partials.store(splitParts(b, p, movable(p, total)), work, skip);
        });
  };
  auto together = [&](const MainLoop &mainLoop, const Int &group) {
    Cursor stages = mainLoop.cursor();
    tiles.forEach([&](const TileWork &work) {
      finish(mainLoop.runWgmma(stages, work, group, groups), work, group);
    });
  };
  auto inTurn = [&](const MainLoop &mainLoop, const PingPong &both,
                    const Int &group) {
    Cursor stages = mainLoop.cursor(Turn::alone());
    PingPong::Team team(both, group);
    tiles.forEach([&](const TileWork &work) {
      Tile total;
      team.alternate([&] { total = mainLoop.runWgmma(stages, work, 0, 1); },
                     [&] { finish(total, work, 0); },
                     [&] { stages.advance(work.count); });
    });
  };

  auto [multiplier, loader] = rolesOf(t);
  Int handsOver = mayHandOver(b, p, t, tiles.blocks());
  auto body = [&](MainLoop &mainLoop) {
    mainLoop.allocate();
    std::optional<PingPong> both;
    if (t.pingPong)
      both.emplace(b);
    b.role("mma", multiplier, [&](const Int &group) {
      awaitOperands(b, p, t, tiles.first(), group, multiplier.warpgroups);
      both ? inTurn(mainLoop, *both, group) : together(mainLoop, group);
    });
    b.role("load", loader, [&](const Int &) {
      MainLoop::Producer producer(mainLoop, leadOf(t, p, b.gpu));
      tiles.forEach([&](TileWork work) {
        work.handsOver = work.handsOver & (handsOver > 0);
        producer.produce(work);
      });
      producer.finish();
    });
  };
  // A kernel for each width, so that a first call compiles only its own.
  for (int64_t n = t.leastN ? t.leastN : t.n; n <= t.n; n += t.widths().step)
    b.when(t.leastN ? Int(equal(width, n)) : Int(1), [&] {
      MainLoop mainLoop = mainLoopOf(b, p, t, n);
      Launch launch = launchOf(p, t, b.gpu, tiles.blocks());
      launch.name = p.name(t, n);
      b.launch(launch, [&] { body(mainLoop); });
    });
  partials.launchSum("sum_" + p.name(t));
}

/// Gives every warp its own part of a tile, by narrower vectors if need be.
/// Warps that held the same part would each read it from the other blocks.
static Tile spread(ScheduleBuilder &b, const Tile &value, int inner,
                   int64_t warps) {
  Shape shape = value.shape();
  for (int64_t vector : {8, 4, 2, 1}) {
    int64_t along = std::gcd(shape[inner] / vector, tile::warpSize),
            down = tile::warpSize / along;
    if (shape[inner] % vector == 0 && shape[1 - inner] % (down * warps) == 0)
      return b.withLayout(
          value, tile::fitLayout(b.getContext(),
                                 {{inner, along, vector}, {1 - inner, down, 1}},
                                 {{1 - inner, warps, down}}, shape));
  }
  return value;
}

namespace {
/// The blocks of a cluster each sum a share of K for one tile.
struct Split {
  Split(ScheduleBuilder &b, const GemmProblem &p, const GemmTile &t)
      : b(b), p(p), t(t), rows(t.m / p.parts(0)), columns(t.n / p.parts(1)),
        overlapped(p.overlappedDimension(rows, columns)),
        tiles(b, p.out, rows, columns,
              {.overlapped = overlapped, .inner = p.isSwapped}),
        steps(ceilDiv(p.depth(), t.k)), mainLoop(mainLoopOf(b, p, t, t.n)),
        launch(launchOf(p, t, b.gpu, tiles.count() * t.splitK)),
        handsOver(mayHandOver(b, p, t, launch.blocks)) {}

  // In the kernel.
  Int rank() const { return b.blockId() % t.splitK; }
  TileOrigin origin() const { return tiles.at(b.blockId() / t.splitK); }
  /// Each warpgroup gives `finish` its number and its sums.
  void multiply(std::pair<Role, Role> roles,
                function_ref<void(const Int &, const Tile &)> finish) {
    mainLoop.allocate();
    Int each = ceilDiv(steps.i32(), t.splitK), first = rank() * each,
        count = clamp(steps.i32() - first, 0, each);
    TileWork work{origin(), first, count, false, {}, handsOver > 0};
    b.role("mma", roles.first, [&](const Int &group) {
      awaitOperands(b, p, t, work, group, roles.first.warpgroups);
      Cursor stages = mainLoop.cursor();
      finish(group,
             movable(p, mainLoop.runWgmma(stages, work, group, t.warpsM / 4)));
    });
    b.role("load", roles.second, [&](const Int &) {
      MainLoop::Producer producer(mainLoop, leadOf(t, p, b.gpu));
      producer.produce(work);
      producer.finish();
    });
  }

  ScheduleBuilder &b;
  const GemmProblem &p;
  const GemmTile &t;
  int64_t rows, columns;
  int overlapped;
  TileRaster tiles;
  Int steps;
  MainLoop mainLoop;
  Launch launch;
  Int handsOver;
};
} // namespace

/// Each block is sent a share of the columns, which it adds up and stores.
static void launchSendingSplit(ScheduleBuilder &b, const GemmProblem &p,
                               const GemmTile &t) {
  Split split(b, p, t);
  int64_t rows = split.rows / (t.warpsM / 4), share = split.columns / t.splitK;
  StagedEpilogue epilogue(b, p.epilogue(), rows, share, pieceColumns(t, p),
                          split.overlapped >= 0);
  b.launch(split.launch, [&] {
    split.multiply(rolesOf(t), [&](const Int &group, const Tile &total) {
      Tiles shares;
      for (int64_t rank : llvm::seq(t.splitK)) {
        Tiles parts;
        for (int64_t part : llvm::seq(p.parts(1)))
          parts.push_back(
              b.slice(total, 1, part * split.columns + rank * share, share));
        shares.push_back(b.concat(parts, 1));
      }
      epilogue.store(
          splitParts(b, p, b.clusterSum(shares)),
          split.origin().movedBy(group * rows, split.rank() * share));
    });
  });
}

/// Where there are too few columns for that, each block reads a share of the
/// rows from the others.
static void launchReadingSplit(ScheduleBuilder &b, const GemmProblem &p,
                               const GemmTile &t) {
  Split split(b, p, t);
  int64_t groups = t.warpsM / 4, share = split.rows / t.splitK;
  b.launch(split.launch, [&] {
    bool flip = p.isColumnMajor();
    Shared partial =
        b.alloc({flip ? t.n : t.m, flip ? t.m : t.n}, b.getF32Type())
            .transposed(flip);
    split.multiply(
        {{.warpgroups = groups}, {.warps = 1}},
        [&](const Int &group, const Tile &total) {
          partial.rows(group * (t.m / groups), t.m / groups).write(total);
        });
    b.clusterBarrier();

    Int first = split.rank() * share;
    Tiles totals = addPartials(p, t, first, share, [&](int64_t peer) {
      return partial.inBlock(peer);
    });
    if (split.launch.warps != 12)
      for (Tile &total : totals)
        total = spread(b, total, !flip, split.launch.warps);
    // After the stores, this barrier would wait for them to land.
    b.clusterBarrier();
    p.epilogue().store(b, totals, split.origin().movedBy(first));
  });
}

void kernel::scheduleWgmma(ScheduleBuilder &b, const GemmProblem &problem,
                           const GemmTile &tile) {
  if (tile.splitK == 1)
    launchPersistent(b, problem, tile);
  else if (tile.sendsShares(problem.parts(1)))
    launchSendingSplit(b, problem, tile);
  else
    launchReadingSplit(b, problem, tile);
}
