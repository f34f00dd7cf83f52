#include "EqualKernels.h"

#include "mlir/IR/SymbolTable.h"

using namespace mlir;
using Equivalence = OperationEquivalence;

static size_t hashOf(tile::KernelOp kernel) {
  llvm::hash_code hash(0);
  kernel.getRegion().walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, Equivalence::computeHash(op, Equivalence::ignoreHashValue,
                                       Equivalence::ignoreHashValue,
                                       Equivalence::IgnoreLocations));
  });
  return hash;
}

/// But for their names and locations.
static bool areEqual(tile::KernelOp first, tile::KernelOp second) {
  NamedAttrList renamed(second->getAttrDictionary());
  renamed.set(second.getSymNameAttrName(), first.getSymNameAttr());
  return renamed.getDictionary(first.getContext()) ==
             first->getAttrDictionary() &&
         Equivalence::isRegionEquivalentTo(&first.getRegion(),
                                           &second.getRegion(),
                                           Equivalence::IgnoreLocations);
}

void kernel::EqualKernels::merge(plan::LaunchOp launch) {
  auto own = SymbolTable::lookupNearestSymbolFrom<tile::KernelOp>(
      launch, launch.getKernelAttr());
  SmallVector<tile::KernelOp, 1> &alike = byHash[hashOf(own)];
  for (tile::KernelOp other : alike)
    if (areEqual(other, own)) {
      launch.setKernel(other.getSymName());
      return own.erase();
    }
  alike.push_back(own);
}
