#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Kernel/IR/LinalgBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::kernel;

/// A copy of `load` that gives zero out of bounds.
static Value guardedLoad(LinalgBuilder &b, memref::LoadOp load,
                         IRMapping &values) {
  Value inside = b.make<arith::ConstantIntOp>(1, 1);
  for (auto [d, index] : llvm::enumerate(load.getIndices()))
    inside = b.make<arith::AndIOp>(
        inside, b.make<arith::CmpIOp>(
                    arith::CmpIPredicate::ult, values.lookupOrDefault(index),
                    b.createOrFold<memref::DimOp>(
                        values.lookup(load.getMemRef()), int64_t(d))));
  Value zero = b.make<arith::ConstantOp>(b.getZeroAttr(load.getType()));
  return scf::IfOp::create(
             b, inside,
             [&](OpBuilder &then, Location loc) {
               scf::YieldOp::create(then, loc,
                                    then.clone(*load, values)->getResults());
             },
             [&](OpBuilder &otherwise, Location loc) {
               scf::YieldOp::create(otherwise, loc, zero);
             })
      .getResult(0);
}

FailureOr<SmallVector<Value>> PlainOp::lowerToLinalg(LinalgBuilder &b) {
  auto iterators = llvm::map_to_vector(llvm::seq(getNumLoops()), [&](auto d) {
    return isParallel(d) ? utils::IteratorType::parallel
                         : utils::IteratorType::reduction;
  });
  auto body = [&](OpBuilder &, Location, ValueRange elements) {
    SmallVector<Value> arguments;
    for (unsigned d = 0; d < getNumLoops(); ++d)
      arguments.push_back(b.make<linalg::IndexOp>(d));
    llvm::append_range(arguments, elements.take_front(getInputs().size()));
    llvm::append_range(arguments, getTables());
    llvm::append_range(arguments, elements.take_back(getOuts().size()));
    IRMapping values;
    values.map(getBody().getArguments(), arguments);
    for (Operation &op : getBody().front().without_terminator()) {
      if (auto load = dyn_cast<memref::LoadOp>(op)) {
        Value element = guardedLoad(b, load, values);
        values.map(load.getResult(), element);
      } else {
        b.clone(op, values);
      }
    }
    linalg::YieldOp::create(
        b, llvm::map_to_vector(
               getBody().front().back().getOperands(),
               [&](Value value) { return values.lookupOrDefault(value); }));
  };
  linalg::GenericOp::create(
      b, getInputs(), getOuts(),
      llvm::to_vector(getMaps().getAsValueRange<AffineMapAttr>()), iterators,
      body);
  return SmallVector<Value>();
}
