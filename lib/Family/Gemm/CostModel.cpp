// The cost model's coefficients for one op and target. Those for sm_90a are
// fitted to timings, and those for earlier targets come from data sheets.

#include "Gemm.h"

using namespace mlir;
using namespace mlir::kernel;

double kernel::cyclesPerByte(const GpuTarget &gpu) {
  if (gpu.isHopper())
    return HopperCosts().byte;
  return 1.0 / (gpu.capability == 80 ? 1200 : gpu.capability == 75 ? 200 : 400);
}

GemmTraits kernel::traitsOf(const GemmProblem &p, int64_t blocksPerSm) {
  bool isStoredWhole =
      (p.isColumnMajor() ? p.out.transposed() : p.out).rowAlignment() == 16;
  double epilogue = isStoredWhole ? 1 : 3;
  // An instruction costs a tenth of a store, and an operand of the output's
  // size twice one. A gated GEMM does both for every other sum.
  if (p.region && !p.region->empty())
    epilogue += 0.1 * double(p.region->front().getOperations().size());
  for (const Array &extra : p.extras)
    if (extra.extents[1].constant() != 1 && extra.extents[2].constant() != 1)
      epilogue += 2;
  return {blocksPerSm,
          p.bytes(),
          p.out.bytes(),
          p.parts(1),
          epilogue / double(p.parts(1)),
          p.hasScales()};
}

static GemmCost ofMmaSync(const GemmTile &t, const GemmTraits &traits,
                          const GpuTarget &gpu) {
  // What a multiprocessor does in a cycle.
  bool isA100 = gpu.capability == 80;
  double flops = isA100 ? 2048 : 2048 / double(traits.bytes),
         fromL2 = isA100 ? 36 : 24;
  auto m = double(t.m), n = double(t.n), line = double(t.k * traits.bytes);
  double reads =
      (m * double(t.warpsN) + n * double(t.warpsM) + (m + n) / 2) * line / 128;
  double step = softMax(
      {2 * m * n * double(t.k) / flops, reads, (m + n) * line / fromL2}, 4);
  double latency = 1400 / std::max(double(t.stages - 1), 0.5),
         end = 600 + m * n / 24;
  // e4m3 keeps two sets of sums, and more than 96 a thread would spill.
  if (traits.bytes == 1 && m * n > double(96 * 32 * t.warpsM * t.warpsN))
    step *= 4;
  // Without cp.async, only another block can hide the wait for a stage.
  return {.rows = t.widths(),
          .columns = (t.swap ? t.m : t.n) / traits.parts,
          .depth = t.k,
          .blocksPerSm = traits.blocksPerSm,
          .traits = traits,
          .fixed = end,
          .step = step,
          .tileEnd = end / double(traits.blocksPerSm),
          .stepLatency =
              softMax({step, latency}, 4) + (gpu.hasAsyncCopy() ? 0 : 400),
          .tileEndLatency = end};
}

GemmCost kernel::costOf(const GemmTile &t, const GemmProblem &p,
                        const GpuTarget &gpu) {
  GemmTraits traits = traitsOf(p, blocksPerSm(t, p, gpu));
  GemmCost cost = t.isDirect()     ? GemmCost::ofDirect(t, traits)
                  : gpu.isHopper() ? GemmCost::ofWgmma(t, traits)
                                   : ofMmaSync(t, traits, gpu);
  // Then the result makes one more trip through memory, in one more launch.
  if (p.outScales && !p.quantisesAtOnce(t, gpu)) {
    cost.fixed += HopperCosts().launch;
    cost.tileEnd += double(t.m * t.n) / 12;
  }
  if (gpu.isHopper())
    return cost;
  cost.byte = cyclesPerByte(gpu);
  // The other schedules of these targets leave the launch out too.
  if (t.isDirect())
    cost.fixed += 600 - HopperCosts().directLaunch;
  return cost;
}
