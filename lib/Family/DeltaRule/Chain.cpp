// Carries a segment's state through the affine maps of the segments before it.
// Each segment does so for itself. The last has to wait for all of those steps
// anyway, so a launch that took each only once would end no sooner.

#include "Item.h"

using namespace mlir;
using namespace mlir::kernel;

static Int slotOfMap(const WorkItem &item, const Int &index) {
  return item[SavedRow] + 1 + index;
}

void ItemAlgorithm::loadMap(const WorkItem &item, const Int &index,
                            ArrayRef<Shared> change,
                            ProducerStage &stage) const {
  Int matrix = slotOfMap(item, index) * p.heads + item[Head];
  for (int64_t row = 0; row < p.keySize; row += mapRows)
    changeCopy.load({matrix, row, 0}, change[row / mapRows], stage);
}

void ItemAlgorithm::applyMap(const WorkItem &item, const Int &index,
                             ArrayRef<Shared> change, State &state) const {
  Int slot = slotOfMap(item, index), head = item[Head];
  tile::Coordinate oneRow{1, p.keySize};
  Tile diagonal = b.withLayout(
      b.load(p.diagonal[slot][head].expanded(0), oneRow),
      tile::fitLayout(
          tile::accumulatorLayout(b.getContext(), state.matrix.shape(), warps),
          oneRow));
  ScaledOperand decayed(b, state.matrix * b.load(p.decay[slot][head]),
                        p.element);
  Tile added = mma.inAccumulatorLayout(
      p.loadSaved(slot, head, item[FirstRow] + state.skip, rows));
  InFlight sum = Tile(decayed.scaled(fma(state.matrix, diagonal, added)));
  for (int64_t row = 0; row < p.keySize; row += mapRows) {
    int64_t count = std::min(mapRows, p.keySize - row);
    sum = mma.start(b.slice(decayed.operand, 1, row, count),
                    change[row / mapRows].rows(0, count), sum);
  }
  state.matrix = decayed.unscaled(mma.wait(sum));
}
