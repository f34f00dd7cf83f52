// Carries a segment's state through the affine maps of the segments before it.
// Each segment does so for itself. The last has to wait for all of those steps
// anyway, so a launch that took each only once would end no sooner.

#include "Chunk.h"

using namespace mlir;
using namespace mlir::kernel;

static Expr slotOfMap(const Item &item, const Expr &index) {
  return item(SavedRow) + 1 + index;
}

void ChunkAlgorithm::loadMap(const Item &item, const Expr &index,
                             ArrayRef<Shared> change, Slot &slot) const {
  Expr matrix = slotOfMap(item, index) * p.heads + item(Head);
  for (int64_t row = 0; row < p.keySize; row += mapRows)
    changes.load({matrix, row, 0}, change[row / mapRows], slot);
}

Expr ChunkAlgorithm::applyMap(const Item &item, const Expr &skip,
                              const Expr &index, const Expr &state,
                              ArrayRef<Shared> change) const {
  Expr slot = slotOfMap(item, index), head = item(Head);
  tile::Coordinate oneRow{1, p.keySize};
  Expr diagonal =
      b.withLayout(b.load(p.diagonal[slot][head].expanded(0), oneRow),
                   tile::fitLayout(tile::accumulatorLayout(
                                       b.getContext(), state.shape(), warps),
                                   oneRow));
  Narrowed decayed(b, state * b.load(p.decay[slot][head]), p.element);
  Expr added =
      products.asSum(p.loadSaved(slot, head, item(FirstRow) + skip, rows));
  Expr sum = decayed.scaled(fma(state, diagonal, added));
  for (int64_t row = 0; row < p.keySize; row += mapRows) {
    int64_t count = std::min(mapRows, p.keySize - row);
    sum = products.start(b.slice(decayed.operand, 1, row, count),
                         change[row / mapRows].rows(0, count), sum);
  }
  return decayed.unscaled(products.finish(sum)[0]);
}
