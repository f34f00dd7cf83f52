// The GEMM's cost model, for fit_costs.py to call.

#include "Family/Gemm/CostModel.h"

using namespace mlir::kernel;

/// A line of the table, without its time.
struct Row {
  int64_t m, n, k, smCount, isScaled;
  GemmTile tile;
  int64_t blocksPerSm;
};

extern "C" void predict(const HopperCosts *constants, const Row *rows,
                        int64_t count, double *cycles) {
  for (int64_t i = 0; i < count; ++i) {
    const Row &row = rows[i];
    auto costOf = row.tile.isDirect() ? GemmCost::ofDirect : GemmCost::ofWgmma;
    GemmCost cost = costOf(row.tile,
                           {.blocksPerSm = row.blocksPerSm,
                            .bytes = row.isScaled ? 1 : 2,
                            .hasScales = bool(row.isScaled)},
                           *constants);
    cycles[i] =
        double(cost(GemmSizes<int64_t>{1, row.m, row.n, row.k, row.smCount}));
  }
}
