// Some rows of one head's state in a block's registers, and the delta rule's
// step on them. Rows do not depend on each other, so warps never meet.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_STATEROWS_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_STATEROWS_H

#include "Decode.h"

namespace mlir::kernel {

/// As `f32()`, in fewer instructions.
Tile widened(const Tile &x);

/// One token's operands: `q` and `k` are rows, and `v` a column.
struct DeltaToken {
  Tile q, k, v;
  /// A scalar, or a row with a gate for each key column.
  Expr g;
  Expr beta;

  DeltaToken f32() const {
    return {widened(q), widened(k), widened(v), g.f32(), beta.f32()};
  }
};

class StateRows {
public:
  /// The tile's `valueSlice` rows, from `firstRow` on.
  StateRows(const DeltaBatch &batch, const DecodeTile &tile, const Int &head,
            const Int &firstRow);

  /// For the state, or a row or column that meets it.
  Tile inLayout(const Tile &value) const {
    return b.withLayout(value, tile::fitLayout(layout, value.shape()));
  }
  Array rowsOf(Value states, const Int &slot) const {
    return b.array(states)[slot][head].from(0, firstRow).take(0, rows);
  }
  /// As it is stored.
  Tile loadState(const Sequence &s) const;
  /// A slot of -1 stores nothing.
  void storeState(const Tile &state, const Int &slot) const;
  Tile update(const Tile &state, const DeltaToken &token,
              const GateFunction &gate) const;
  /// `scale S q`, as a column.
  Tile output(const Tile &state, const Tile &q) const;

protected:
  const DeltaBatch &p;
  ScheduleBuilder &b;
  int64_t rows;
  Int head, firstRow;

private:
  Tile dot(const Tile &matrix, const Tile &vector) const;
  Expr normalised(const Expr &factor, const Tile &vector) const;

  /// The neighbouring columns that a thread holds.
  int64_t runLength;
  tile::LayoutAttr layout;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_STATEROWS_H
