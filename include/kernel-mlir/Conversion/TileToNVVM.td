#ifndef KERNEL_MLIR_CONVERSION_TILETONVVM_TD
#define KERNEL_MLIR_CONVERSION_TILETONVVM_TD

include "mlir/Pass/PassBase.td"

def TileToGpuPass : Pass<"tile-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Turn each tile.kernel into one thread's program in a gpu.module";
  let description = [{
    Each tile becomes the scalars that the thread holds. The result is `nvvm`
    and `llvm` for the hardware, and `arith`, `math` and `scf` for the rest.
  }];
  let dependentDialects = ["::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect"];
}

def LowerMathPass : Pass<"tile-lower-math", "::mlir::ModuleOp"> {
  let summary = "Expand `math` ops and division in a gpu.module, without libdevice";
  let description = [{
    A division in f32 is within two units in the last place, or correctly rounded
    if it is marked `{tile.exact}`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect"];
}

def LowerScalarsPass : Pass<"tile-lower-scalars", "::mlir::ModuleOp"> {
  let summary = "Convert the `arith`, `math` and `scf` of a gpu.module to `llvm`";
  let dependentDialects = ["::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect"];
}

#endif // KERNEL_MLIR_CONVERSION_TILETONVVM_TD
