// Sequences that are packed end to end, and their slots in pools of states.
// Lengths and indices are checked on the device, so that none leaves a tensor.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTARULE_SEQUENCES_H
#define KERNEL_MLIR_LIB_FAMILY_DELTARULE_SEQUENCES_H

#include "kernel-mlir/Schedule/Builder.h"

namespace mlir::kernel {

struct PackedSequences {
  /// On the host. With no `cuSeqlens`, all the tokens are one sequence.
  PackedSequences(ScheduleBuilder &b, Value cuSeqlens, const Int &tokens);

  // In a kernel.
  Int startOf(const Int &sequence) const;
  /// The number of the sequence that holds `token`.
  Int sequenceOf(const Int &token) const;

  ScheduleBuilder &b;
  Array starts;
  Int tokens, count;
};

/// `index` if it names a slot of each of the `pools` that exist, or else -1.
Int checkedSlot(ScheduleBuilder &b, const Int &index, IntegerAttr padIndex,
                ArrayRef<Value> pools);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTARULE_SEQUENCES_H
