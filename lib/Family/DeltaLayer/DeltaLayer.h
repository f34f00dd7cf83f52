// The ops that a gated delta-rule layer stands for. They are its reference, and
// its schedule either runs theirs in a row or fuses them.

#ifndef KERNEL_MLIR_LIB_FAMILY_DELTALAYER_DELTALAYER_H
#define KERNEL_MLIR_LIB_FAMILY_DELTALAYER_DELTALAYER_H

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Schedule/Values.h"

namespace mlir::kernel {

/// The ops last only as long as this does.
struct LayerSteps {
  /// `buffers` are the layer's operands, as memrefs.
  LayerSteps(ImplicitLocOpBuilder &b, DeltaLayerOp layer, ValueRange buffers,
             OpFoldResult tokens);
  LayerSteps(const LayerSteps &) = delete;
  ~LayerSteps();

  SmallVector<KernelOpInterface, 3> inOrder() const {
    return {convolution, rule, norm};
  }

  /// The convolution's result: a `memref.alloc` that nothing frees. The other
  /// two steps write to the layer's `out`.
  Value mixed;
  CausalConvOp convolution;
  DeltaRuleOp rule;
  RowsOp norm;
};

/// The last step on scalars or tiles, given the sum of a head's `squares`.
Expr gatedNorm(ImplicitLocOpBuilder &b, DeltaLayerOp layer, const Expr &x,
               const Expr &squares, const Expr &weight, const Expr &gate);

/// Whether a scalar region is SiLU of its argument.
bool isSilu(Region &region);
/// `eps`, if the op's body is `gatedNorm` of these of its arguments.
std::optional<float> epsOfGatedNorm(RowsOp norm, Value x, Value weight,
                                    Value gate);

/// Whether a block's registers hold a whole head's state.
bool canDecodeAtOnce(DeltaLayerOp layer);
/// All three steps in one launch. It is right at any lengths.
void launchLayerDecode(ScheduleBuilder &b, DeltaLayerOp layer,
                       const LayerSteps &steps);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_FAMILY_DELTALAYER_DELTALAYER_H
