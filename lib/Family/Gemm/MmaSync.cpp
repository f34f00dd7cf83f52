// The GEMM on sm_75 to sm_89. A block computes one tile, and all its warps both
// copy and multiply.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

void kernel::scheduleMmaSync(ScheduleBuilder &b, const GemmProblem &p,
                             const GemmTile &t) {
  int64_t rows = t.m / p.parts(0), columns = t.n / p.parts(1);
  TileRaster tiles(b, p.out, rows, columns);
  MainLoop mainLoop(b, p.operand(0, t, b.gpu), p.operand(1, t, b.gpu), t.k,
                    t.stages);
  StagedEpilogue epilogue(b, p.epilogue(), rows, columns, pieceColumns(t, p));
  Launch launch{p.name(t), tiles.count(), t.warpsM * t.warpsN, 1,
                blocksPerSm(t, p, b.gpu)};
  b.launch(launch, [&] {
    mainLoop.allocate();
    TileOrigin tile = tiles.at(b.blockId());
    // With no K at all, the one stage is zeros.
    Int steps = b.i32(max(ceilDiv(p.depth(), t.k), 1));
    Tile total = mainLoop.runMmaSync(tile, steps, t.warpsM, t.warpsN);
    epilogue.store(splitParts(b, p, total), tile);
  });
}
