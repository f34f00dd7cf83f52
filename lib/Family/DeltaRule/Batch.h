// What every schedule of the delta rule asks of its operands: where a sequence
// and its states are, and what its gates mean. Lengths and indices are checked
// here, on the device, so that nothing later can leave a tensor.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_BATCH_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_BATCH_H

#include "Sequences.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Builder.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::kernel {

/// A row or an entry of -1 means none.
struct Sequence {
  Int first, length;
  /// False for padding, whose inputs count as zeros.
  Int isReal;
  Int initialRow, finalRow;
  /// Its first row of `checkpoints`, or entry of `checkpoint_indices`.
  Int firstCheckpoint;
};

struct DeltaBatch {
  /// On the host.
  DeltaBatch(ScheduleBuilder &b, DeltaRuleOp op);

  ScheduleBuilder &b;
  mutable DeltaRuleOp op;
  int64_t heads, keySize, valueSize;
  Type element;
  PackedSequences packed;
  Int tokens, sequences;

  // In a kernel.
  Sequence findSequence(const Int &number) const;
  Int startOf(const Int &sequence) const { return packed.startOf(sequence); }
  Int sequenceOf(const Int &token) const { return packed.sequenceOf(token); }
  Int slotIn(const Int &index, ArrayRef<Value> pools) const {
    return checkedSlot(b, index, op.getPadIndexAttr(), pools);
  }
  /// Calls `store` with a row of `checkpoints`, if one is due after `seen`
  /// tokens of a sequence.
  void checkpoint(const Int &firstCheckpoint, const Int &seen,
                  function_ref<void(const Int &row)> store) const;
  /// The factor of the output.
  Expr scale() const;
  /// beta, from its stored value in f32.
  Expr strength(const Expr &beta) const;
};

/// One head's alpha, from the stored `g` in f32. Gates for each key column come
/// in rows of K.
class GateFunction {
public:
  /// Loads the head's parameters, or with `count` a row of so many heads'.
  /// With `width`, rows of gates for each key column are padded to that.
  GateFunction(const DeltaBatch &batch, const Int &head, int64_t count = 0,
               int64_t width = 0);
  Expr decay(const Expr &g) const;
  Expr log2Decay(const Expr &g) const;

private:
  ScheduleBuilder &b;
  Gate kind;
  FloatAttr lowerBound;
  Expr logRate, bias;
};

inline Expr onlyElement(ScheduleBuilder &b, const Tile &x) {
  return b.wrap(tile::ElementOp::create(b, x.element(), x.value()));
}

template <typename... Args>
llvm::Error refuse(const char *format, Args... args) {
  return llvm::createStringError(llvm::formatv(format, args...).str());
}

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_BATCH_H
