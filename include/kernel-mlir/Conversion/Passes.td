// The conversions between the kernel dialect and a host compiler's IR.

#ifndef KERNEL_MLIR_CONVERSION_PASSES_TD
#define KERNEL_MLIR_CONVERSION_PASSES_TD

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

def KernelLegalizeTensorsPass : Pass<"kernel-legalize-tensors", "::mlir::ModuleOp"> {
  let summary = "Restates a front end's ops on tensors in those that we compile";
  let description = [{
    Inlines calls, and rewrites `linalg.softmax`, `tensor.reshape`,
    `tensor.concat`, `tensor.pad` and arithmetic on whole tensors. Sums of
    16-bit floats are taken in f32, and extents are simplified. Every backend
    starts with it.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::kernel::KernelDialect", "::mlir::linalg::LinalgDialect"
  ];
}

def LinalgToKernelPass : Pass<"linalg-to-kernel"> {
  let summary = "Recognises contractions, elementwise ops and row reductions";
  let description = [{
    On tensors of floats, a contraction becomes `kernel.gemm`, an elementwise op
    `kernel.activation`, and a reduction along the last dimension `kernel.rows`.
    Transposes, broadcasts and widenings of their operands are absorbed, and the
    results are fused, across reshapes too. Everything else stays linalg.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::kernel::KernelDialect", "::mlir::linalg::LinalgDialect"
  ];
}

def LinalgToPlainPass : Pass<"linalg-to-plain", "::mlir::ModuleOp"> {
  let summary = "Gives a kernel to the linalg that is left after bufferization";
  let description = [{
    A copy or an elementwise op on floats becomes a kernel op on views, which
    may be transposed. Any other op becomes `kernel.plain` with a remark, or is
    an error. Ops in a host's loops are left alone.
  }];
  let options = [
    Option<"reference", "reference", "bool", "false",
           "Make only kernel.plain, say nothing, and leave what does not fit">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::kernel::KernelDialect",
    "::mlir::linalg::LinalgDialect"
  ];
}

def KernelToCallsPass : Pass<"kernel-to-calls", "::mlir::ModuleOp"> {
  let summary = "Compiles each kernel op, and calls the runtime in its place";
  let description = [{
    For ops on memrefs among a host's own ops and control flow. Each op's bundle
    becomes a global, and the op a call to a function of
    `kernel-mlir-c/Calls.h`. The result uses only upstream dialects.

    An op inside a `kernel.enqueue async` calls `kernelMlirEnqueue` with that
    token, which `gpu-to-llvm` turns into a stream, and is not waited for. Any
    other calls `kernelMlirCall`, which waits.

    An op whose views have an offset or dynamic strides is compiled twice, and
    each call takes the code for aligned operands if they are.
  }];
  let options = [
    Option<"target", "target", "std::string", "", "sm_75, sm_80, sm_86, sm_89 or sm_90a">,
    Option<"simulate", "simulate", "bool", "false", "Run on the simulator, in host memory">,
    Option<"async", "async", "bool", "false",
           "Ops outside a kernel.enqueue run on their function's one !gpu.async.token argument">
  ];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::gpu::GPUDialect"
  ];
}

#endif // KERNEL_MLIR_CONVERSION_PASSES_TD
