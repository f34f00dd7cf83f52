// The GEMM on sm_90a. One warp feeds a pipe by TMA, and each warpgroup
// multiplies its own rows of the tile.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
class WgmmaSchedule {
public:
  WgmmaSchedule(ScheduleBuilder &b, const GemmProblem &p, const GemmTile &t)
      : b(b), p(p), t(t), teams(t.warpsM / 4), rows(t.m / p.parts(0)),
        columns(t.n / p.parts(1)), order(b, p, rows * t.cluster, columns),
        steps(ceilDiv(p.depth(), t.k)),
        lhs(b, p, t, 0, {.readOnce = t.swap != 0}),
        rhs(b, p, t, 1, {.sharers = t.cluster}) {}

  void launchPersistent();
  void launchSplit();

private:
  Launch launchOf(const Expr &blocks, int64_t warps) const;

  void produce(const Corner &corner, const Expr &firstSlot,
               const Expr &firstStep, const Expr &count);
  Expr multiply(const Expr &team, const Expr &firstSlot, const Expr &count);

  ScheduleBuilder &b;
  const GemmProblem &p;
  const GemmTile &t;
  int64_t teams, rows, columns;
  TileOrder order;
  Expr steps;
  OperandStages lhs, rhs;
  Pipe operands;
};
} // namespace

Launch WgmmaSchedule::launchOf(const Expr &blocks, int64_t warps) const {
  std::string name = llvm::formatv(
      "{0}_{1}x{2}x{3}{4}{5}", p.name(), t.m, t.n, t.k, t.swap ? "_swap" : "",
      t.splitK > 1 ? "_split" + std::to_string(t.splitK) : "");
  return {name, blocks, warps, t.cluster * t.splitK,
          residentBlocks(t, p, b.gpu)};
}

void WgmmaSchedule::produce(const Corner &corner, const Expr &firstSlot,
                            const Expr &firstStep, const Expr &count) {
  b.loop(0, count, 1, {}, [&](const Expr &k, const Exprs &) {
    Slot slot{operands, firstSlot + k};
    operands.acquire(slot.index);
    lhs.load(corner, slot, firstStep + k);
    rhs.load(corner, slot, firstStep + k);
    operands.commit(slot.index);
    return Exprs();
  });
}

Expr WgmmaSchedule::multiply(const Expr &team, const Expr &firstSlot,
                             const Expr &count) {
  int64_t mine = t.m / teams;
  // wgmma sums e4m3 in less than f32, so each stage's sum is added separately.
  bool promote = p.bytes() == 1;
  Expr sum = b.loop(0, count, 1, {b.full({mine, t.n}, 0)},
                    [&](const Expr &k, const Exprs &carried) -> Exprs {
                      Expr slot = firstSlot + k;
                      operands.wait(slot);
                      Expr next =
                          b.wgmma(lhs[slot].rows(team * mine, mine).value(),
                                  rhs[slot].transposed(),
                                  promote ? Expr() : carried[0]);
                      if (promote) {
                        next = b.wgmmaWait(0, next)[0];
                        operands.release(slot);
                        return {carried[0] + next};
                      }
                      b.wgmmaWait(1);
                      b.when(k > 0, [&] { operands.release(slot - 1); });
                      return {next};
                    })[0];
  if (promote)
    return sum;
  sum = b.wgmmaWait(0, sum)[0];
  b.when(count > 0, [&] { operands.release(firstSlot + count - 1); });
  return sum;
}

/// Each block takes tile after tile, so one's output overlaps the next's loads.
void WgmmaSchedule::launchPersistent() {
  OutputStages output(b, p, t, rows / teams);
  Expr clusters =
      min(order.count(),
          max(b.smCount() * residentBlocks(t, p, b.gpu) / t.cluster, 1));
  // Two warpgroups get their registers from a third, which hardly needs any.
  bool rebalance = teams == 2;
  b.launch(launchOf(clusters * t.cluster, 4 * teams + 4), [&] {
    operands = b.pipe(t.stages, {lhs.allocate(b), rhs.allocate(b)});
    b.awaitPriorGrid();
    auto forEachTile =
        [&](function_ref<void(const Corner &, const Expr &)> body) {
          b.loop(b.blockId() / t.cluster, order.count(), clusters, {0},
                 [&](const Expr &index, const Exprs &slot) -> Exprs {
                   Corner corner = order[index];
                   corner.row = corner.row + b.blockId() % t.cluster * rows;
                   body(corner, slot[0]);
                   return {(slot[0] + steps.i32()) % (2 * t.stages)};
                 });
        };
    b.role({4, teams, rebalance ? 232 : 0}, [&](const Expr &team) {
      forEachTile([&](Corner corner, const Expr &slot) {
        Expr sum = multiply(team, slot, steps.i32());
        corner.row = corner.row + team * (rows / teams);
        output.store(b, splitParts(b, p, sum), corner);
      });
    });
    b.role({1, 1, rebalance ? 40 : 0}, [&](const Expr &) {
      forEachTile([&](const Corner &corner, const Expr &slot) {
        produce(corner, slot, 0, steps.i32());
      });
    });
  });
}

/// The blocks of a cluster each sum a share of K, and then each add up and
/// store a share of the tile's rows.
void WgmmaSchedule::launchSplit() {
  b.launch(launchOf(order.count() * t.splitK, 4 * teams + 4), [&] {
    operands = b.pipe(t.stages, {lhs.allocate(b), rhs.allocate(b)});
    bool flip = p.isColumnMajor();
    Shared partial =
        b.alloc({flip ? t.n : t.m, flip ? t.m : t.n}, b.getF32Type())
            .transposed(flip);
    Expr rank = b.blockId() % t.splitK;
    Corner corner = order[b.blockId() / t.splitK];
    Expr each = ceilDiv(steps.i32(), t.splitK), first = rank * each,
         count = clamp(steps.i32() - first, 0, each);
    b.awaitPriorGrid();
    b.role({4, teams}, [&](const Expr &team) {
      partial.rows(team * (t.m / teams), t.m / teams)
          .write(multiply(team, 0, count));
    });
    b.role({1}, [&](const Expr &) { produce(corner, 0, first, count); });
    b.clusterBarrier();

    int64_t share = rows / t.splitK;
    Exprs sums = addShares(p, t, rank * share, share,
                           [&](int64_t peer) { return partial.inBlock(peer); });
    // After the stores, this barrier would wait for them to land.
    b.clusterBarrier();
    corner.row = corner.row + rank * share;
    b.store(p.finish(b, sums, corner),
            p.out[corner.matrix].from(0, corner.row).from(1, corner.column));
  });
}

void kernel::scheduleWgmma(ScheduleBuilder &b, const GemmProblem &problem,
                           const GemmTile &tile) {
  WgmmaSchedule schedule(b, problem, tile);
  tile.splitK > 1 ? schedule.launchSplit() : schedule.launchPersistent();
}
