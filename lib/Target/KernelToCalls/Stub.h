#ifndef KERNEL_MLIR_LIB_TARGET_KERNELTOCALLS_STUB_H
#define KERNEL_MLIR_LIB_TARGET_KERNELTOCALLS_STUB_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::kernel {

/// What vector accesses, `cp.async` and TMA need of an address and its strides.
inline constexpr int64_t wideAlignment = 16;

/// One op's code, as serialised bundles.
struct CompiledOp {
  std::string bundle;
  /// Faster code, if there is any, for calls in which these arguments have
  /// `wideAlignment` and no negative stride.
  std::string alignedBundle;
  SmallVector<unsigned> alignedArguments;
};

/// Adds a function that packs its arguments and calls the runtime. If the last
/// of them is a `!gpu.async.token`, that is the call's stream.
func::FuncOp buildStub(SymbolTable &symbols, Location loc, TypeRange arguments,
                       const CompiledOp &code, bool simulate);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_KERNELTOCALLS_STUB_H
