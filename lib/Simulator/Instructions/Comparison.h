// The comparisons of `setp`, for integers and floats alike.

#ifndef KERNEL_MLIR_SIMULATOR_INSTRUCTIONS_COMPARISON_H
#define KERNEL_MLIR_SIMULATOR_INSTRUCTIONS_COMPARISON_H

#include "Decoder.h"

namespace mlir::kernel::simulator {

/// The outcomes for which a comparison holds.
struct Comparison {
  bool less, equal, greater, unordered;

  static Comparison take(Decoder &d) {
    // Each name's position, from 1, has a bit for each outcome.
    int outcomes =
        1 + d.expectOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                           "ltu", "equ", "leu", "gtu", "neu", "geu"});
    return {bool(outcomes & 1), bool(outcomes & 2), bool(outcomes & 4),
            bool(outcomes & 8)};
  }

  template <typename T>
  bool operator()(T a, T b) const {
    return a < b ? less : a == b ? equal : a > b ? greater : unordered;
  }
};

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_INSTRUCTIONS_COMPARISON_H
