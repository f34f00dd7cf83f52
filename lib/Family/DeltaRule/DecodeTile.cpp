// Which tiles the decode schedule can run, and which it prefers.

#include "Decode.h"

#include <bit>

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

StateOrder::StateOrder(const DeltaBatch &batch) {
  Value states = batch.op.getInitialState();
  if (Array array = batch.b.array(states ? states : batch.op.getFinalState())) {
    byColumns = array.isContiguous(2) && !array.isContiguous(3);
    vector = 16 / array.bytes();
  }
}

/// The largest power of two that divides V.
static int64_t mostRows(const DeltaBatch &batch) {
  return batch.valueSize & -batch.valueSize;
}

/// A thread has 128 bytes of the state in flight, or for a state that lies by
/// columns one vector of each of its columns.
DecodeTile kernel::completeDecodeTile(DeltaTileAttr given,
                                      const DeltaBatch &batch, bool spread) {
  StateOrder order(batch);
  int64_t lanes = given.getLanes().value_or(
      order.byColumns || batch.keySize % (16 * order.vector) == 0 ? 16 : 8);
  // A wrong field is refused later, and must not divide by zero here.
  int64_t legalLanes = std::clamp<int64_t>(lanes, 1, warpSize),
          columns = batch.keySize / legalLanes;
  auto rows = int64_t(std::bit_floor(
      uint64_t(std::max<int64_t>(8 * order.vector / columns, 1))));
  if (order.byColumns)
    rows = std::min(order.vector, 2 * rows);
  else if (spread)
    rows = std::min<int64_t>(rows, 2);
  int64_t perWarp = rows * (warpSize / legalLanes);
  int64_t valueSlice = given.getValueSlice().value_or(std::min(
      std::clamp<int64_t>(given.getWarps().value_or(4), 1, 16) * perWarp,
      mostRows(batch)));
  return {valueSlice,
          given.getWarps().value_or(
              std::clamp<int64_t>(valueSlice / perWarp, 1, 4)),
          lanes};
}

llvm::Error kernel::checkTile(const DecodeTile &t, const DeltaBatch &batch) {
  auto isPowerOfTwo = [](int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most && llvm::isPowerOf2_64(value);
  };
  if (!isPowerOfTwo(t.lanes, 4, warpSize))
    return refuse("lanes = {0}; give 4, 8, 16 or 32", t.lanes);
  if (!isPowerOfTwo(t.warps, 1, 16))
    return refuse("warps = {0}; give 1, 2, 4, 8 or 16", t.warps);
  if (!isPowerOfTwo(t.valueSlice, 1, mostRows(batch)))
    return refuse("value_slice = {0}; with chunk = 1, give a power of two that "
                  "divides V = {1}",
                  t.valueSlice, batch.valueSize);
  if (!t.rowsPerThread())
    return refuse("value_slice = {0}; {1} warps with {2} lanes to a row need "
                  "at least {3} rows",
                  t.valueSlice, t.warps, t.lanes, t.warps * warpSize / t.lanes);
  if (int64_t held = t.rowsPerThread() * batch.keySize / t.lanes; held > 128)
    return refuse("value_slice = {0} with {1} warps gives a thread {2} "
                  "elements of the state; the limit is 128",
                  t.valueSlice, t.warps, held);
  return llvm::Error::success();
}
