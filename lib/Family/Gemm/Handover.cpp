// With few rows, a GEMM takes as long as reading its weights, and memory would
// idle from one launch's last load to the next one's first. So a block lets the
// next launch start when it has nearly ended, and that one's blocks ask L2 for
// their first weights before they wait. Asked for any sooner, those would only
// delay the running launch's own.

#include "Gemm.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

/// The steps in which a block reads about `bytes` of weights.
static int64_t stepsOf(int64_t bytes, const GemmTile &t, const GemmProblem &p) {
  return llvm::divideCeilSigned(bytes, t.m * t.k * p.bytes());
}

int64_t kernel::leadOf(const GemmTile &t, const GemmProblem &p,
                       const GpuTarget &gpu) {
  if (!gpu.isHopper() || !t.handsOver() || !p.isKMajor(0))
    return 0;
  return t.isDirect() ? t.splitK : stepsOf(24 << 10, t, p);
}

/// The next launch's blocks would crowd onto any idle multiprocessors, and stay
/// there. Only after a short launch is an early start worth that.
Int kernel::mayHandOver(ScheduleBuilder &b, const GemmProblem &p,
                        const GemmTile &t, const Int &blocks) {
  Expr weights = b.i64(p.extent(0)) * p.depth(), sms = b.smCount();
  Expr enough = blocksPerSm(t, p, b.gpu) > 1 ? sms - sms / 8 : sms;
  return b.i32((enough <= blocks) |
               (weights < (48 << 20) / (p.parts(0) * p.bytes())));
}

void kernel::awaitOperands(ScheduleBuilder &b, const GemmProblem &p,
                           const GemmTile &t, const TileWork &work,
                           const Int &share, int64_t shares) {
  if (!leadOf(t, p, b.gpu))
    return b.waitForGridDependency();
  int64_t rows = t.m / p.parts(0) / shares, together = std::gcd(rows, 128),
          most =
              t.isDirect() ? 1024 / p.bytes() : stepsOf(40 << 10, t, p) * t.k;
  Int row = work.origin.row + share * rows, k = work.first * t.k,
      last = p.extent(0).i32() - 1;
  Int depth = min(min(work.count * t.k, p.depth().i32() - k), most),
      bytes = b.i32(depth * p.bytes() & -16);
  // Further tiles of rows have the same weights.
  b.when(equal(work.origin.column, 0) & (row <= last) & (bytes > 0), [&] {
    for (const Array &weights : p.sides[0])
      for (int64_t done = 0; done < rows; done += together) {
        Array runs = weights[work.origin.matrix].from(1, k).from(
            0, min(row + done + b.iota({together}, 0), last));
        tile::PrefetchOp::create(b, runs.address.value(), bytes.value());
      }
  });
  tile::AwaitPriorGridOp::create(b);
}
