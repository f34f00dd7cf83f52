// The grouped product's kernels, over the GEMM's main loops.

#include "Grouped.h"

using namespace mlir;
using namespace mlir::kernel;

namespace {
class GroupedSchedule {
public:
  GroupedSchedule(ScheduleBuilder &b, const GroupedProduct &p,
                  const GemmTile &t, const RowTiles &rowTiles)
      : b(b), p(p), t(t), rowTiles(rowTiles), columns(t.n / p.parts(1)),
        rows(b.gpu.isHopper() ? t.m / (t.warpsM / 4) : t.m),
        across(ceilDiv(p.extent(1), columns)), steps(ceilDiv(p.depth(), t.k)),
        mainLoop(b, lhs(), weights(), t.k, t.stages),
        staged(b, p.epilogue(), rows, columns, pieceColumns(t, p),
               /*isRagged=*/true) {}

  void launchWgmma(const Array &counter);
  void launchMmaSync();

private:
  MmaOperand lhs() const {
    MmaOperand operand = p.operand(0, t, b.gpu, {.ragged = !p.mayOverread});
    operand.list = p.list;
    return operand;
  }
  /// Low tiles are for groups that fit one, whose weights no other will want.
  MmaOperand weights() const {
    return p.operand(1, t, b.gpu, {.readOnce = t.m == 64});
  }
  std::string name() const {
    return (p.list ? "gathered_" : "grouped_") + p.name(t);
  }
  Int mostTiles() const { return rowTiles.most() * across; }
  void store(const Tile &total, const TileOrigin &origin) const;

  ScheduleBuilder &b;
  const GroupedProduct &p;
  const GemmTile &t;
  const RowTiles &rowTiles;
  /// What one team multiplies.
  int64_t columns, rows;
  Int across, steps;
  MainLoop mainLoop;
  StagedEpilogue staged;
};
} // namespace

void GroupedSchedule::store(const Tile &total, const TileOrigin &origin) const {
  Tiles parts = splitParts(b, p, total);
  // Staged stores can stop short only along the dimension that is strided.
  if (p.isColumnMajor())
    p.epilogue().store(b, parts, origin);
  else
    staged.store(parts, origin);
}

/// Tiles differ in their rows. Blocks that took them in turn would drift apart,
/// and no longer find each other's weights in L2, so they share a queue.
void GroupedSchedule::launchWgmma(const Array &counter) {
  WorkQueue queue(b, mostTiles(), counter);
  auto workOf = [&](const WorkItem &item) -> TileWork {
    Int first = item[1], end = item[3];
    return {{item[0], first, item[2], end - first, {end, {}}},
            0,
            steps.i32(),
            true,
            {}};
  };
  auto multiply = [&](const Int &group) {
    Cursor stages = mainLoop.cursor();
    queue.forEach([&](const WorkItem &item) {
      TileWork work = workOf(item);
      Int skip = group * rows;
      b.branch(
          t.warpsM == 4 ? Int(true) : Int(skip < work.origin.rows),
          [&] {
            store(mainLoop.runWgmma(stages, work, group, t.warpsM / 4),
                  work.origin.movedBy(skip));
          },
          [&] { mainLoop.letPass(stages, work); });
    });
  };
  auto load = [&](const Int &) {
    MainLoop::Producer producer(mainLoop);
    Int count = rowTiles.count();
    auto find = [&](const Int &number) -> FoundWork {
      TileOrigin at = rowTiles.at(number, count, across.i32(), columns);
      return {WorkItem(Exprs{at.matrix, at.row, at.column, at.ends[0]}), true};
    };
    queue.produce(count * across.i32(), find, [&](const WorkItem &item) {
      producer.produce(workOf(item));
    });
    producer.finish();
  };

  auto [multiplier, loader] = rolesOf(t);
  if (p.list)
    loader = {.warpgroups = 1, .registers = loader.registers};
  b.launch({name(), queue.blocks(), t.warpsM + 4}, [&] {
    mainLoop.allocate();
    queue.allocate(4);
    b.waitForGridDependency();
    b.role("mma", multiplier, multiply);
    b.role("load", loader, load);
  });
}

void GroupedSchedule::launchMmaSync() {
  b.launch(
      {name(), mostTiles(), t.warpsM * t.warpsN, 1, blocksPerSm(t, p, b.gpu)},
      [&] {
        mainLoop.allocate();
        b.waitForGridDependency();
        Int count = rowTiles.count();
        b.when(b.blockId() < count * across.i32(), [&] {
          TileOrigin at =
              rowTiles.at(b.blockId(), count, across.i32(), columns);
          store(mainLoop.runMmaSync(at, b.i32(steps), t.warpsM, t.warpsN), at);
        });
      });
}

void kernel::scheduleGrouped(ScheduleBuilder &b, const GroupedProduct &product,
                             const GemmTile &tile, const RowTiles &rowTiles,
                             const Array &counter) {
  withStorableOutput(b, product, tile, [&](GemmProblem &storable) {
    GroupedProduct p = product;
    static_cast<GemmProblem &>(p) = storable;
    GroupedSchedule schedule(b, p, tile, rowTiles);
    b.gpu.isHopper() ? schedule.launchWgmma(counter) : schedule.launchMmaSync();
  });
}

LogicalResult GroupedGemmOp::schedule(ScheduleBuilder &b) {
  GroupedProduct p(*this);
  p.givenTile = getTileAttr();
  p.sides[0] = {b.array(getA()).expanded(0)};
  p.sides[1] = {b.array(getB()).transposed()};
  if (getAScales()) {
    p.scales[0] = {b.array(getAScales()).expanded(0)};
    p.scales[1] = {b.array(getBScales()).transposed()};
  }
  p.out = b.array(getOut()).expanded(0);
  return launchGrouped(b, b.array(getOffsets()), p);
}
