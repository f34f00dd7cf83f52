#ifndef KERNEL_MLIR_DIALECT_TILE_TRANSFORMS_PASSES_TD
#define KERNEL_MLIR_DIALECT_TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def InferLayoutsPass : Pass<"tile-infer-layouts", "::mlir::ModuleOp"> {
  let summary = "Give every tile a layout";
  let description = [{
    Layouts flow forward from tensor-core ops, `tile.with_layout` and tiles that
    have one. A tile that none reaches, such as a load, is built again in each
    layout that its users want. Where two layouts meet, a `tile.convert` goes
    in; one that needs shared memory is reported with a remark.
  }];
  let options = [Option<"strict", "strict", "bool", "false",
                        "Make a conversion through shared memory an error">];
}

def AllocatePass : Pass<"tile-allocate", "::mlir::ModuleOp"> {
  let summary = "Place allocations and pipes in shared memory";
  let description = [{
    Allocations that are never live together share their bytes. A kernel that
    does not fit its target is refused.
  }];
}

def InsertFencesPass : Pass<"tile-insert-fences", "::mlir::ModuleOp"> {
  let summary = "Insert the barriers, proxy fences and waits that memory needs";
  let description = [{
    Orders each team's own accesses to shared memory, the set-up of pipes, and
    the end of a block whose peers or TMA stores may still use its memory. Runs
    after `tile-allocate`.
  }];
}

def PlanSyncPass : Pass<"tile-plan-sync", "::mlir::ModuleOp"> {
  let summary = "Work out barrier numbers, arrival counts and byte counts";
}

#endif // KERNEL_MLIR_DIALECT_TILE_TRANSFORMS_PASSES_TD
