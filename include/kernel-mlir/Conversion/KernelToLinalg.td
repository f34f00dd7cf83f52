#ifndef KERNEL_MLIR_CONVERSION_KERNELTOLINALG_TD
#define KERNEL_MLIR_CONVERSION_KERNELTOLINALG_TD

include "mlir/Pass/PassBase.td"

def KernelToLinalgPass : Pass<"kernel-to-linalg"> {
  let summary = "Lowers kernel ops to a portable form";
  let description = [{
    Rewrites each op, on tensors or memrefs, as `linalg` and `scf` that follow
    its definition step by step in f32. Tile attributes have no meaning here.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::scf::SCFDialect"
  ];
}

#endif // KERNEL_MLIR_CONVERSION_KERNELTOLINALG_TD
