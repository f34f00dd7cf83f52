// What loads, stores and atomics share.

#ifndef KERNEL_MLIR_SIMULATOR_INSTRUCTIONS_LOCATE_H
#define KERNEL_MLIR_SIMULATOR_INSTRUCTIONS_LOCATE_H

#include "Decoder.h"

namespace mlir::kernel::simulator {

/// Checks one lane's access, and gives its bytes. Null after a fault.
uint8_t *locate(Warp &w, unsigned lane, Space space, uint64_t address,
                uint32_t size, Access::Kind kind, Semantics semantics,
                const uint8_t *value = nullptr);

/// Only global memory has acquire and release, since the race checker does not
/// follow them in shared memory.
Semantics takeSemantics(Decoder &d, Space space);

} // namespace mlir::kernel::simulator

#endif // KERNEL_MLIR_SIMULATOR_INSTRUCTIONS_LOCATE_H
