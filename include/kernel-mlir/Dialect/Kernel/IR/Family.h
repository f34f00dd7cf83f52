// The interface of an op family, and what families' verifiers share.

#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_FAMILY_H
#define KERNEL_MLIR_DIALECT_KERNEL_IR_FAMILY_H

#include "kernel-mlir/Dialect/Kernel/IR/OperandSpec.h"
#include "kernel-mlir/Dialect/KnownAttributes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::kernel {
class LinalgBuilder;
class ScheduleBuilder;
struct Variant;
} // namespace mlir::kernel

#include "kernel-mlir/Dialect/Kernel/IR/KernelInterfaces.h.inc"

namespace mlir::kernel {

template <typename OpT>
struct Tileable : OpTrait::TraitBase<OpT, Tileable> {};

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

/// Checks element types, ranks and static extents against the op's specs.
LogicalResult verifyOperands(KernelOpInterface op);
/// Checks that `region` is scalar arithmetic from `arguments` f32s to one.
LogicalResult verifyScalarRegion(Region &region, StringRef name,
                                 size_t arguments, const Twine &meaning);
/// Checks one op of such a region.
LogicalResult verifyScalarOp(Operation &op, Region &region);

// For the code that `Family_Op` generates.
namespace detail {
/// The last operands of `op`, from `first` on.
MutableOperandRange operandsFrom(Operation *op, OpOperand &first);
inline MutableOperandRange operandsFrom(Operation *, MutableOperandRange all) {
  return all;
}
/// One result for each output that is a tensor.
LogicalResult inferResults(ArrayRef<Value> outputs,
                           SmallVectorImpl<Type> &results);
/// For an op whose outputs are one variadic operand.
template <std::same_as<ValueRange> Range>
LogicalResult inferResults(std::initializer_list<Range> outputs,
                           SmallVectorImpl<Type> &results) {
  return inferResults(llvm::to_vector_of<Value>(*outputs.begin()), results);
}
void getEffects(KernelOpInterface op,
                SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
LogicalResult reifyResultShapes(DestinationStyleOpInterface op,
                                OpBuilder &builder,
                                ReifiedRankedShapedTypeDims &shapes);
} // namespace detail

} // namespace mlir::kernel

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_FAMILY_H
