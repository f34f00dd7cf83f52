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
        mainLoop(b, lhs(), p.operand(1, t), t.k, t.stages),
        staged(b, p.epilogue(), rows, columns, pieceColumns(t, p),
               /*isRagged=*/true) {}

  void launchWgmma();
  void launchMmaSync();

private:
  MmaOperand lhs() const {
    MmaOperand operand = p.operand(0, t, {.ragged = !p.mayOverread});
    operand.list = p.list;
    return operand;
  }
  std::string name() const {
    return (p.list ? "gathered_" : "grouped_") + p.name(t);
  }
  Int mostTiles() const { return rowTiles.most() * across; }
  /// Visits tiles from the block's own on, `stride` apart.
  void forEach(const Int &stride,
               function_ref<void(const TileWork &)> body) const;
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

void GroupedSchedule::forEach(const Int &stride,
                              function_ref<void(const TileWork &)> body) const {
  b.waitForGridDependency();
  Int count = rowTiles.count();
  auto visit = [&](const Int &number) {
    body({rowTiles.at(number, count, across.i32(), columns),
          0,
          steps.i32(),
          true,
          {}});
  };
  Int end = count * across.i32();
  if (stride.exists())
    b.loop(b.blockId(), end, stride, visit);
  else
    b.when(b.blockId() < end, [&] { visit(b.blockId()); });
}

void GroupedSchedule::store(const Tile &total, const TileOrigin &origin) const {
  Tiles parts = splitParts(b, p, total);
  // Staged stores can stop short only along the dimension that is strided.
  if (p.isColumnMajor())
    p.epilogue().store(b, parts, origin);
  else
    staged.store(parts, origin);
}

void GroupedSchedule::launchWgmma() {
  Int blocks = min(mostTiles(), b.smCount());
  auto [multiplier, loader] = rolesOf(t);
  if (p.list)
    loader = {.warpgroups = 1, .registers = loader.registers};
  b.launch({name(), blocks, t.warpsM + 4}, [&] {
    mainLoop.allocate();
    b.role("mma", multiplier, [&](const Int &group) {
      Cursor stages = mainLoop.cursor();
      forEach(blocks, [&](const TileWork &work) {
        Int skip = group * rows;
        b.branch(
            t.warpsM == 4 ? Int(true) : Int(skip < work.origin.rows),
            [&] {
              store(mainLoop.runWgmma(stages, work, group, t.warpsM / 4),
                    work.origin.movedBy(skip));
            },
            [&] { mainLoop.letPass(stages, work); });
      });
    });
    b.role("load", loader, [&](const Int &) {
      MainLoop::Producer producer(mainLoop);
      forEach(blocks, [&](const TileWork &work) { producer.produce(work); });
      producer.finish();
    });
  });
}

void GroupedSchedule::launchMmaSync() {
  b.launch(
      {name(), mostTiles(), t.warpsM * t.warpsN, 1, blocksPerSm(t, p, b.gpu)},
      [&] {
        mainLoop.allocate();
        forEach({}, [&](const TileWork &work) {
          store(mainLoop.runMmaSync(work.origin, b.i32(work.count), t.warpsM,
                                    t.warpsN),
                work.origin);
        });
      });
}

void kernel::scheduleGrouped(ScheduleBuilder &b, const GroupedProduct &product,
                             const GemmTile &tile, const RowTiles &rowTiles) {
  withStorableOutput(b, product, tile, [&](GemmProblem &storable) {
    GroupedProduct p = product;
    static_cast<GemmProblem &>(p) = storable;
    GroupedSchedule schedule(b, p, tile, rowTiles);
    b.gpu.isHopper() ? schedule.launchWgmma() : schedule.launchMmaSync();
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
