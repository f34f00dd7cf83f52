// The decode schedule, for sequences of few tokens. It is right at any length.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_DECODE_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_DECODE_H

#include "Batch.h"

namespace mlir::kernel {

/// A `#kernel.delta_tile` of `chunk = 1`, with its choices made.
struct DecodeTile {
  int64_t valueSlice = 0, warps = 0, lanes = 0;
  bool operator==(const DecodeTile &) const = default;

  int64_t rowsPerThread() const {
    return valueSlice * lanes / (warps * tile::warpSize);
  }
  Int blocks(const DeltaBatch &batch) const {
    return batch.sequences * (batch.heads * batch.valueSize / valueSlice);
  }
};

/// How the states lie in memory.
struct StateOrder {
  explicit StateOrder(const DeltaBatch &batch);
  /// Whether V is contiguous, and not K.
  bool byColumns = false;
  /// The elements in 16 bytes.
  int64_t vector = 4;
};

/// Fills in what `given` leaves out. With `spread`, threads take few rows,
/// which ends sooner while the blocks do not fill the GPU. The order of every
/// sum follows from `lanes` alone, and so does not depend on that.
DecodeTile completeDecodeTile(DeltaTileAttr given, const DeltaBatch &batch,
                              bool spread);
llvm::Error checkTile(const DecodeTile &tile, const DeltaBatch &batch);

/// With `shortLength`, it takes only the sequences of at most that many tokens.
/// The launch before it must take the others, and the two may run side by side.
void launchDecode(const DeltaBatch &batch, const DecodeTile &tile,
                  std::optional<int64_t> shortLength = {});

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_DECODE_H
