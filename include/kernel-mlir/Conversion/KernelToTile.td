#ifndef KERNEL_MLIR_CONVERSION_KERNELTOTILE_TD
#define KERNEL_MLIR_CONVERSION_KERNELTOTILE_TD

include "mlir/Pass/PassBase.td"

class SchedulePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let options = [Option<"target", "target", "std::string", "",
                        "sm_75, sm_80, sm_86, sm_89 or sm_90a. By default, the module's plan.target">];
  let dependentDialects = ["::mlir::memref::MemRefDialect", "::mlir::tile::TileDialect"];
}

def KernelConfigurePass : SchedulePass<"kernel-configure"> {
  let summary = "Complete or refuse each op's tile attribute";
  let description = [{
    Where the best choice depends on a run-time extent, the op is repeated under
    `scf.if`, once for each variant. Ops must be on memrefs.
  }];
}

def KernelToTilePass : SchedulePass<"kernel-to-tile"> {
  let summary = "Replace each configured op by tile.kernel ops and their launches";
  let description = [{
    Ops that come to equal kernels share one, which has the first one's locations.
  }];
}

#endif // KERNEL_MLIR_CONVERSION_KERNELTOTILE_TD
