#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kernel;

#include "kernel-mlir/Dialect/Kernel/IR/KernelEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "kernel-mlir/Dialect/Kernel/IR/KernelAttrs.cpp.inc"

void KernelDialect::registerTileAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "kernel-mlir/Dialect/Kernel/IR/KernelAttrs.cpp.inc"
      >();
}
