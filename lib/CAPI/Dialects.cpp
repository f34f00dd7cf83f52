#include "kernel-mlir-c/Dialects.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Registration.h"

#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Kernel, kernel,
                                      mlir::kernel::KernelDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Plan, plan, mlir::plan::PlanDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, mlir::tile::TileDialect)

void kernelMlirRegisterDialects(MlirDialectRegistry registry) {
  mlir::kernel::registerDialects(*unwrap(registry));
}

void kernelMlirRegisterPasses() { mlir::kernel::registerPasses(); }
