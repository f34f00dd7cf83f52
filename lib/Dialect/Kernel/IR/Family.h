// What the op families share.

#ifndef KERNEL_MLIR_LIB_DIALECT_KERNEL_IR_FAMILY_H
#define KERNEL_MLIR_LIB_DIALECT_KERNEL_IR_FAMILY_H

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

namespace mlir::kernel::detail {

using TypeList = SmallVector<Type, 4>;

/// f16, bf16 and f32.
TypeList floatTypes(MLIRContext *context);
/// f16, bf16, f32 and f8E4M3FN.
TypeList storageTypes(MLIRContext *context);
/// i32 and i64.
TypeList indexTypes(MLIRContext *context);

/// Adds operands that have `out`'s shape, but for static 1s.
void addExtras(SmallVectorImpl<OperandSpec> &specs, MutableOperandRange extras,
               OperandSpec out);

/// The last operands of `op`, from `first` on.
MutableOperandRange operandsFrom(Operation *op, OpOperand &first);
/// One result for each output that is a tensor.
LogicalResult inferResults(ArrayRef<Value> outputs,
                           SmallVectorImpl<Type> &results);

/// Checks element types, ranks and static extents against the op's specs.
LogicalResult verifyOperands(KernelOpInterface op);
/// Checks that `region` is scalar arithmetic from `arguments` f32s to one.
LogicalResult verifyScalarRegion(Region &region, StringRef name,
                                 size_t arguments, const Twine &meaning);

void getEffects(KernelOpInterface op,
                SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
LogicalResult reifyResultShapes(DestinationStyleOpInterface op,
                                OpBuilder &builder,
                                ReifiedRankedShapedTypeDims &shapes);

} // namespace mlir::kernel::detail

#endif // KERNEL_MLIR_LIB_DIALECT_KERNEL_IR_FAMILY_H
