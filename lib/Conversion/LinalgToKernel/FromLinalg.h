// The steps from a front end's linalg to kernel ops. docs/linalg.md has their
// order, and what each form becomes.

#ifndef KERNEL_MLIR_LIB_CONVERSION_LINALGTOKERNEL_FROMLINALG_H
#define KERNEL_MLIR_LIB_CONVERSION_LINALGTOKERNEL_FROMLINALG_H

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::kernel {

inline ArrayRef<int64_t> shapeOf(Value array) {
  return cast<ShapedType>(array.getType()).getShape();
}

/// f16, bf16 or f32.
inline bool isFloat(Type type) {
  return isa<Float16Type, BFloat16Type, Float32Type>(type);
}

/// What `value` was before any `arith.extf`.
inline Value beforeWidening(Value value) {
  while (auto widen = value.getDefiningOp<arith::ExtFOp>())
    value = widen.getIn();
  return value;
}

/// Whether `op` is on plain tensors or memrefs of our floats or e4m3, and on
/// such scalars.
bool isOnFloats(linalg::LinalgOp op);

// LegalizeTensors.cpp, Extents.cpp and Sums.cpp: what every backend needs.

/// Restates what is under `root`, if any of it is on tensors.
void legalizeTensors(Operation *root);
void populateExtentPatterns(RewritePatternSet &patterns);
/// Takes sums of 16-bit floats in f32. With `splitStarts`, every contraction
/// also starts from zero.
void populateSumPatterns(RewritePatternSet &patterns, bool splitStarts);
/// What the body of `op` adds to its one output, or null if it is no such sum.
Value addendOf(linalg::LinalgOp op);
bool startsAtZero(linalg::LinalgOp op);

// Normalize.cpp and Doubles.cpp.

/// Folds transposes, broadcasts and widenings into the ops that read them.
void normalizeLinalg(Operation *root);
/// Takes a variance that a front end has widened to f64 back to f32.
void narrowDoubles(Operation *root);

// Views.cpp.

/// `array` with static 1s just where `isUnit` says. Its other dimensions keep
/// their order.
Value withUnitDimensions(OpBuilder &b, Location loc, Value array,
                         ArrayRef<bool> isUnit);
/// For each dimension of `array` that is not a static 1, where `frame` has its
/// index in `map`.
std::optional<SmallVector<int64_t>> positionsIn(ArrayRef<AffineExpr> frame,
                                                Value array, AffineMap map);
/// A view of `array` of `rank` dimensions, with its own at `positions`. Only a
/// memref can be transposed.
Value alignedView(OpBuilder &b, Location loc, Value array,
                  ArrayRef<int64_t> positions, size_t rank);
Value emptyLike(OpBuilder &b, Location loc, Value model, Type element);
/// A `linalg.generic` over `inputs`, of one shape, that gives `element`s.
Value mapElements(OpBuilder &b, Location loc, ValueRange inputs, Type element,
                  function_ref<Value(ValueRange)> body);

// Contractions.cpp and RowWork.cpp: from one linalg op to one of ours.

/// Whether `op` sums products of two inputs, and one of them is used for more
/// than one element of the output.
bool isContraction(linalg::LinalgOp op);
/// Has a kernel fill a contraction's operand that is one number throughout.
/// Normalising would fold that into the body, which is then no GEMM.
void storeSplatOperands(linalg::LinalgOp op);
LogicalResult raiseContraction(linalg::LinalgOp op, RewriterBase &rewriter);
/// An elementwise op, or on tensors a reduction along the last dimension.
LogicalResult raiseRowWork(linalg::LinalgOp op, RewriterBase &rewriter);

// Epilogues.cpp, Reshapes.cpp and MergeRows.cpp: fusion.

void populateEpiloguePatterns(RewritePatternSet &patterns);
void populateReshapePatterns(RewritePatternSet &patterns);
/// Joins each `kernel.rows` with the elementwise work and reductions around it.
void mergeRows(Operation *root);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_LINALGTOKERNEL_FROMLINALG_H
