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

def LinalgToKernelPass : Pass<"linalg-to-kernel"> {
  let summary = "Recognises matrix products and elementwise ops on tensors";
  let description = [{
    Matrix products, batched or transposed, become `kernel.gemm`, which sums in
    f32. Elementwise ops on f16, bf16 and f32 with a static last dimension
    become `kernel.activation`. Transposes and broadcasts of their operands are
    absorbed, and the results are fused. Everything else is left alone.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::kernel::KernelDialect"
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
