#ifndef KERNEL_MLIR_TOOLS_KERNEL_OPT_LAYOUTS_H
#define KERNEL_MLIR_TOOLS_KERNEL_OPT_LAYOUTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::kernel {

/// Draws each distinct tile type in `module` that has a layout, as a grid of
/// the thread and register that hold each element.
LogicalResult drawLayouts(ModuleOp module, raw_ostream &stream);
/// Draws the one layout that `text` spells.
LogicalResult drawLayout(StringRef text, raw_ostream &stream);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_TOOLS_KERNEL_OPT_LAYOUTS_H
