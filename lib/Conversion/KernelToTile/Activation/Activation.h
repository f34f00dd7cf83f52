// The elementwise schedule, which other families use to copy their operands.

#ifndef KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_ACTIVATION_ACTIVATION_H
#define KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_ACTIVATION_ACTIVATION_H

#include "../Builder/Builder.h"

namespace mlir::kernel {

/// Launches a copy, through the scalar region `body` if there is one.
void copyArray(ScheduleBuilder &b, const Array &from, const Array &to,
               Region *body = nullptr);

/// `array` if its rows start on 16 bytes and there is no `body`, and else such
/// a copy of it in the workspace.
Array withAlignedRows(ScheduleBuilder &b, const Array &array,
                      Region *body = nullptr);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_CONVERSION_KERNELTOTILE_ACTIVATION_ACTIVATION_H
