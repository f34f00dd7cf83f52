// The instructions, or forms of them, that the `nvvm` dialect lacks.

#ifndef KERNEL_MLIR_LIB_CONVERSION_TILETONVVM_INLINEPTX_H
#define KERNEL_MLIR_LIB_CONVERSION_TILETONVVM_INLINEPTX_H

#include "mlir/IR/Builders.h"

namespace mlir::tile::ptx {

/// Words of `bytes` from a global address, or zeros if `predicate` is false.
/// Up to two bytes come as one i16.
SmallVector<Value> loadIf(ImplicitLocOpBuilder &b, Value predicate,
                          Value address, int64_t bytes, bool readOnce = false);
void storeIf(ImplicitLocOpBuilder &b, Value predicate, Value address,
             ValueRange words, int64_t bytes);
/// An atomic, with one list of words for each of its values. It gives words of
/// type `word`, zeros if `predicate` is false, or nothing if `word` is null.
SmallVector<Value> atomicIf(ImplicitLocOpBuilder &b, Value predicate,
                            StringRef mnemonic, Value address,
                            ArrayRef<SmallVector<Value>> values, Type word);
/// A relaxed atomic sum of one bf16, for targets that have only `atom.cas`.
Value addBF16If(ImplicitLocOpBuilder &b, Value predicate, StringRef scope,
                Value address, Value bits);
/// Acquires and releases.
void fence(ImplicitLocOpBuilder &b, StringRef scope);
/// The text of a `tile.inline_ptx`.
SmallVector<Value> given(ImplicitLocOpBuilder &b, StringRef text,
                         StringRef constraints, ArrayRef<Type> results,
                         ValueRange inputs, bool hasEffects);
/// Into L2. Every target has it, but LLVM selects its own only from sm_90 on.
void prefetch(ImplicitLocOpBuilder &b, Value address);

/// Starts a store of f32 `values` at `address + offset` in the cluster's shared
/// memory. The mbarrier at `barrier`, in the same block, counts their bytes.
void storeToPeer(ImplicitLocOpBuilder &b, Value address, int64_t offset,
                 ValueRange values, Value barrier);

/// Spins until the phase with `parity` of the mbarrier at `address` is over.
void waitForPhase(ImplicitLocOpBuilder &b, Value address, Value parity,
                  bool clusterScope);

/// The same values, which LLVM can neither compute later nor use earlier.
SmallVector<Value> pin(ImplicitLocOpBuilder &b, ValueRange values);

/// A shared-memory matrix descriptor: `base + low` below, `high` above.
struct Descriptor {
  Value base;
  uint32_t low = 0, high = 0;
  bool transposed = false;
};

struct WgmmaStep {
  /// Four words, or none if `lhs` describes it.
  SmallVector<Value> lhsWords;
  Descriptor lhs, rhs;
  Value keep;
};
/// One instruction for each step, all on the same sums, in one statement:
/// LLVM's time grows with the square of a statement's tied registers.
/// `accumulator` is empty if the sums start from zero.
SmallVector<Value> wgmma(ImplicitLocOpBuilder &b, Type element, int64_t columns,
                         ValueRange accumulator, ArrayRef<WgmmaStep> steps);

/// `mma.sync` m16n8k32 on e4m3.
SmallVector<Value> mmaE4M3(ImplicitLocOpBuilder &b, ValueRange lhs,
                           ValueRange rhs, ValueRange accumulator);

} // namespace mlir::tile::ptx

#endif // KERNEL_MLIR_LIB_CONVERSION_TILETONVVM_INLINEPTX_H
