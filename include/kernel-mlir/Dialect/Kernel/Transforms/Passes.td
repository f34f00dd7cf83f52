#ifndef KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMS_PASSES_TD
#define KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def KernelFusePass : Pass<"kernel-fuse"> {
  let summary = "Merges ops on tensors into fewer kernels";
  let description = [{
    An activation joins the GEMM or activation that makes its input, if nothing
    else uses that input. A gated activation makes a gated GEMM, and so do two
    products with one left operand that meet in an epilogue. Intermediate values
    are still rounded to their types.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::kernel::KernelDialect"
  ];
}

def KernelBufferizePass : Pass<"kernel-bufferize", "::mlir::ModuleOp"> {
  let summary = "Turns functions on tensors into functions on memrefs";
  let description = [{
    Runs one-shot bufferization with dense layouts at function boundaries.
    Tensor arguments are never written. Each result of a public function becomes
    a trailing argument, which the op that made it writes directly where it can.
    Copies become `kernel.activation` ops, and scalar arithmetic that a region
    uses from outside moves into it.
  }];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::kernel::KernelDialect", "::mlir::plan::PlanDialect",
    "::mlir::scf::SCFDialect"
  ];
}

def KernelInsertChecksPass : Pass<"kernel-insert-checks", "::mlir::func::FuncOp"> {
  let summary = "Checks at launch what the verifier could not";
  let description = [{
    Adds a `plan.require` for each dynamic extent that must agree with another,
    for the length of `expert_ids`, and for arguments that must be dense. Then
    records on each argument its name, its role, whether it is written, and
    which of its dynamic extents are equal to which.
  }];
  let dependentDialects = ["::mlir::plan::PlanDialect"];
}

def KernelSetTargetPass : Pass<"kernel-set-target", "::mlir::ModuleOp"> {
  let summary = "Records the GPU that a module is compiled for";
  let description = [{
    Sets the module's `plan.target`, which the PTX and bundle outputs read.
  }];
  let options = [
    Option<"target", "target", "std::string", "", "sm_75, sm_80, sm_86, sm_89 or sm_90a">
  ];
  let dependentDialects = ["::mlir::plan::PlanDialect"];
}

#endif // KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMS_PASSES_TD
