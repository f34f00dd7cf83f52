// How wide a wave is, how narrow its tiles can be, and how stream-K cuts the
// last. A cost model asks this of plain numbers, and a schedule of the call's
// own extents.

#ifndef KERNEL_MLIR_SCHEDULE_STREAMK_H
#define KERNEL_MLIR_SCHEDULE_STREAMK_H

#include <algorithm>
#include <cstdint>

namespace mlir::kernel {

/// `Expr`'s functions, for numbers.
namespace numbers {
inline int64_t min(int64_t a, int64_t b) { return std::min(a, b); }
inline int64_t max(int64_t a, int64_t b) { return std::max(a, b); }
inline int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t select(bool condition, int64_t yes, int64_t no) {
  return condition ? yes : no;
}
} // namespace numbers

/// Large clusters leave a few multiprocessors of each group without a block.
template <typename T>
T usableSms(const T &smCount, int64_t cluster) {
  using namespace numbers;
  return cluster > 2 ? T(max(smCount - smCount / 11, 1)) : smCount;
}

/// Each of the last `tiles` tiles is cut into `pieces`, of `share` steps or
/// fewer. All are cut at the same steps, so blocks that share an operand still
/// read it at the same time, and find it in L2.
template <typename T>
struct StreamK {
  T tiles = 0, pieces = 1, share = 1;

  StreamK() = default;
  /// Of `count` tiles of `steps` steps, on `places` blocks at a time. Nothing
  /// is cut unless that saves `leastSaving` steps.
  StreamK(const T &count, const T &steps, const T &places,
          int64_t leastSaving) {
    using namespace numbers;
    T left = count % places;
    // A partial sum costs about half of what all the cutting does.
    share = max(ceilDiv(steps, places / max(left, 1)), (leastSaving + 1) / 2);
    pieces = max(ceilDiv(steps, share), 1);
    tiles = select(share + leastSaving <= steps, left, 0);
  }
  /// At most `places`.
  T partials() const { return tiles * pieces; }
};

/// The rows that a block's tile can have: from `least` to `most`, `step` apart.
struct Widths {
  int64_t least = 1, most = 1, step = 1;

  /// The narrowest that needs no more waves than the widest. Or, where cutting
  /// the last wave is quicker, the narrowest that needs no more tiles. `rows`
  /// meet `across` tiles of weights, and the rest is as for `StreamK`.
  template <typename T>
  T choose(const T &rows, const T &across, const T &steps, const T &places,
           int64_t leastSaving) const {
    using namespace numbers;
    if (least == most)
      return most;
    auto widthFor = [&](const T &tiles) -> T {
      return max(ceilDiv(rows, tiles * step) * step, least);
    };
    T down = ceilDiv(rows, most), waves = ceilDiv(down * across, places);
    T filling = widthFor(waves * places / across);
    if (!leastSaving)
      return filling;
    T even = widthFor(down);
    StreamK<T> last(down * across, steps, places, leastSaving);
    T cut = (waves - 1) * steps + last.share + leastSaving;
    return select((last.tiles > 0) & (cut * even < waves * steps * filling),
                  even, filling);
  }
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_SCHEDULE_STREAMK_H
