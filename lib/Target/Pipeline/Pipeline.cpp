#include "kernel-mlir/Target/Pipeline.h"

#include "Halves.h"
#include "kernel-mlir/Conversion/KernelToTile.h"
#include "kernel-mlir/Conversion/Passes.h"
#include "kernel-mlir/Conversion/TileToNVVM.h"
#include "kernel-mlir/Dialect/Kernel/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

static void addBufferPasses(OpPassManager &pm, bool reference) {
  pm.addPass(kernel::createKernelBufferizePass());
  pm.addNestedPass<func::FuncOp>(createCanonicalizerPass());
  pm.addPass(kernel::createLinalgToPlainPass({reference}));
  pm.addNestedPass<func::FuncOp>(kernel::createKernelInsertChecksPass());
}

void kernel::buildPreparePipeline(OpPassManager &pm) {
  pm.addPass(createKernelLegalizeTensorsPass());
  addBufferPasses(pm, /*reference=*/true);
}

void kernel::buildConfigurePipeline(OpPassManager &pm, StringRef target) {
  pm.addPass(createKernelSetTargetPass({target.str()}));
  pm.addPass(createKernelLegalizeTensorsPass());
  pm.addNestedPass<func::FuncOp>(createLinalgToKernelPass());
  addBufferPasses(pm, /*reference=*/false);
  pm.addPass(createKernelConfigurePass({target.str()}));
}

void kernel::buildSchedulePipeline(OpPassManager &pm, StringRef target) {
  pm.addPass(createKernelToTilePass({target.str()}));
  pm.addNestedPass<func::FuncOp>(createCanonicalizerPass());
  pm.addNestedPass<func::FuncOp>(createCSEPass());
}

void kernel::buildPlanPipeline(OpPassManager &pm, StringRef target) {
  buildConfigurePipeline(pm, target);
  buildSchedulePipeline(pm, target);
}

void kernel::buildDevicePipeline(OpPassManager &pm, bool lineInfo) {
  tile::buildTileToNVVMPipeline(pm);
  if (lineInfo)
    pm.addPass(LLVM::createDIScopeForLLVMFuncOpPass(
        {LLVM::DIEmissionKind::DebugDirectivesOnly}));
}

void kernel::buildKernelToNVVMPipeline(OpPassManager &pm, StringRef target,
                                       bool lineInfo) {
  buildPlanPipeline(pm, target);
  buildDevicePipeline(pm, lineInfo);
}

namespace {
struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string> target{
      *this, "target", llvm::cl::desc("sm_75, sm_80, sm_86, sm_89 or sm_90a")};
  Option<bool> lineInfo{*this, "line-info",
                        llvm::cl::desc("Keep source lines in the PTX")};
};
} // namespace

void kernel::registerPipelines() {
  registerPassPipeline(
      "kernel-to-nvvm", "Compiles kernel ops to launch plans and gpu.modules",
      [](OpPassManager &pm, StringRef text,
         function_ref<LogicalResult(const Twine &)> refuse) {
        PipelineOptions options;
        if (failed(options.parseFromString(text)))
          return refuse("the options of kernel-to-nvvm are target, line-info");
        buildKernelToNVVMPipeline(pm, options.target, options.lineInfo);
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)> show) {
        show(PipelineOptions());
      });
}
