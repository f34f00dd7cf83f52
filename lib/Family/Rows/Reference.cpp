#include "Rows.h"

#include "kernel-mlir/Dialect/Kernel/IR/LinalgBuilder.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::kernel;

static Value combine(LinalgBuilder &b, Reduction kind, Value x, Value y) {
  switch (kind) {
  case Reduction::Add:
    return b.make<arith::AddFOp>(x, y);
  case Reduction::Maximum:
    return b.make<arith::MaximumFOp>(x, y);
  case Reduction::Minimum:
    return b.make<arith::MinimumFOp>(x, y);
  case Reduction::MaxNum:
    return b.make<arith::MaxNumFOp>(x, y);
  case Reduction::MinNum:
    return b.make<arith::MinNumFOp>(x, y);
  }
  llvm_unreachable("unknown reduction");
}

FailureOr<SmallVector<Value>> RowsOp::lowerToLinalg(LinalgBuilder &b) {
  SmallVector<OpFoldResult> wide = b.sizes(getOuts()[0]), narrow = wide;
  wide.back() = b.sizes(getWidest()).back();
  narrow.back() = b.getIndexAttr(1);
  // The values of the body that an array holds: inputs, and then reductions.
  llvm::MapVector<Value, Access> known;
  for (auto [argument, input] :
       llvm::zip(getBody().getArguments(), getInputs()))
    known[argument] = b.broadcast(input);

  auto tabulate = [&](Value target, ArrayRef<OpFoldResult> sizes) {
    SmallVector<Operation *> ops = opsBehind(getBody(), target);
    DenseSet<Value> used{target};
    for (Operation *op : ops)
      used.insert_range(op->getOperands());
    llvm::MapVector<Value, Access> read = known;
    read.remove_if([&](auto &entry) { return !used.contains(entry.first); });
    return b.generic(llvm::to_vector(llvm::make_second_range(read)),
                     b.whole(b.temporary(sizes)), [&](ValueRange x) {
                       IRMapping values;
                       for (auto [entry, element] : llvm::zip(read, x))
                         values.map(entry.first, b.toF32(element));
                       for (Operation *op : ops)
                         b.clone(*op, values);
                       return values.lookupOrDefault(target);
                     });
  };

  for (ReduceOp reduction : getBody().getOps<ReduceOp>()) {
    Access total = b.whole(b.fill(b.temporary(narrow), reduction.getNeutral()));
    total.indices.back() = b.getAffineConstantExpr(0);
    total.array =
        b.generic(b.whole(tabulate(reduction.getValue(), wide)), total,
                  [&](ValueRange x) {
                    return combine(b, reduction.getKind(), x[1], x[0]);
                  });
    known[reduction] = total;
  }

  // An output may be an input, so none is written until all are known.
  SmallVector<Value> results;
  for (auto [out, value] :
       llvm::zip(getOuts(), getBody().front().back().getOperands()))
    results.push_back(tabulate(value, b.sizes(out)));
  for (auto [out, result] : llvm::zip(getOuts(), results))
    result = b.convert(b.whole(result), b.whole(out));
  return results;
}
