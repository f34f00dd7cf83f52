// Verifiers of the atomic ops.

#include "Analysis.h"

using namespace mlir;
using namespace mlir::tile;

static bool takes(AtomicKind kind, Type element) {
  unsigned bits = element.getIntOrFloatBitWidth();
  switch (kind) {
  case AtomicKind::add:
    return element.isInteger() ? bits >= 32 : bits == 16 || bits == 32;
  case AtomicKind::exchange:
    return bits >= 32;
  case AtomicKind::compare_exchange:
    return bits >= 16;
  case AtomicKind::load:
  case AtomicKind::store:
    return bits >= 8;
  default:
    return element.isInteger() && bits >= 32;
  }
}

LogicalResult AtomicOp::verify() {
  if (!(*this)->getParentOfType<KernelOp>())
    return emitOpError("must be inside a tile.kernel");
  AtomicKind kind = getKind();
  Type element = getElementTypeOrSelf(getType());
  if (!takes(kind, element))
    return emitOpError("cannot ") << stringifyEnum(kind) << ' ' << element;
  if (kind == AtomicKind::add && element.isBF16() &&
      gpuOf(*this).capability < 80)
    return emitOpError("cannot add bf16 on ") << gpuOf(*this).name;

  size_t count = kind == AtomicKind::compare_exchange ? 2
                 : kind == AtomicKind::load           ? 0
                                                      : 1;
  if (getValues().size() != count ||
      !llvm::all_of(getValues().getTypes(), [&](Type type) {
        return getElementTypeOrSelf(type) == element &&
               shapeOf(type) == shapeOf(getType());
      }))
    return emitOpError("needs ") << count << " values of the result's type";
  if (getOrder() != MemoryOrder::relaxed &&
      ((kind == AtomicKind::load && getOrder() != MemoryOrder::acquire) ||
       (kind == AtomicKind::store && getOrder() != MemoryOrder::release)))
    return emitOpError("cannot ") << stringifyEnum(kind) << " with the order "
                                  << stringifyEnum(getOrder());
  if (isa<TensorType>(getType()) != isa<TensorType>(getAddress().getType()))
    return emitOpError("needs an address for each element");
  return verifyBroadcasts(*this, {getAddress(), getMask()}, shapeOf(getType()));
}

/// Only the thread that made an element writes it to shared memory.
static bool isOnlyWritten(Value value) {
  return llvm::all_of(value.getUsers(), [](Operation *user) {
    return isa<WriteOp>(user) ||
           (isa<ReshapeOp>(user) && isOnlyWritten(user->getResult(0)));
  });
}

bool AtomicOp::needsSharing() {
  return replicates(layoutOf(getType())) && !isOnlyWritten(getResult());
}

LogicalResult AtomicAddOp::verify() {
  if (!(*this)->getParentOfType<KernelOp>() ||
      (teamWarps(*this) != 1 &&
       !llvm::all_of((*this)->getUsers(), llvm::IsaPred<WriteOp>)))
    return emitOpError(
        "needs a team of one warp, unless only tile.write uses its result");
  return success();
}
