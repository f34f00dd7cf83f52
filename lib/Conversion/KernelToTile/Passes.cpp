#include "Families.h"

#include "kernel-mlir/Conversion/KernelToTile.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELCONFIGUREPASS
#define GEN_PASS_DEF_KERNELTOTILEPASS
#include "kernel-mlir/Conversion/KernelToTile.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;

/// Runs `rewrite` on each kernel op, with a builder that stands before it.
static LogicalResult
forEachOp(ModuleOp module, StringRef target,
          function_ref<LogicalResult(ScheduleBuilder &, Operation *)> rewrite) {
  if (auto set = module->getAttrOfType<StringAttr>(plan::targetAttrName);
      set && target.empty())
    target = set;
  auto gpu = GpuTarget::lookup(target);
  if (!gpu)
    return emitError(module.getLoc(), toString(gpu.takeError()));
  SmallVector<Operation *> ops;
  module.walk([&](DestinationStyleOpInterface op) {
    if (isa<KernelDialect>(op->getDialect()))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    if (!cast<DestinationStyleOpInterface>(op).hasPureBufferSemantics())
      return op->emitOpError("is on tensors; run kernel-bufferize first");
    ScheduleBuilder b(op, *gpu);
    if (failed(b.describeOperands(op)) || failed(rewrite(b, op)))
      return failure();
  }
  return success();
}

static void replaceByVariants(ScheduleBuilder &b, Operation *op,
                              const Variants &variants) {
  for (const Variant &variant : variants) {
    op->setAttr("tile", variant.tile);
    for (NamedAttribute other : variant.others)
      op->setAttr(other.getName(), other.getValue());
    if (&variant == &variants.back()) {
      b.clone(*op);
      break;
    }
    auto branch = scf::IfOp::create(b, b.i1(variant.condition).value(),
                                    /*withElseRegion=*/true);
    branch.getThenBodyBuilder().clone(*op);
    b.setInsertionPoint(branch.elseYield());
  }
  op->erase();
}

namespace {
struct Configure : kernel::impl::KernelConfigurePassBase<Configure> {
  using Base::Base;

  void runOnOperation() override {
    auto rewrite = [](ScheduleBuilder &b, Operation *op) {
      return TypeSwitch<Operation *, LogicalResult>(op)
          .Case<GemmOp, DeltaRuleOp>([&](auto family) {
            FailureOr<Variants> variants = configure(b, family);
            if (succeeded(variants))
              replaceByVariants(b, op, *variants);
            return LogicalResult(variants);
          })
          .Default(success());
    };
    if (failed(forEachOp(getOperation(), target, rewrite)))
      signalPassFailure();
  }
};

struct ToTile : kernel::impl::KernelToTilePassBase<ToTile> {
  using Base::Base;

  void runOnOperation() override {
    auto rewrite = [](ScheduleBuilder &b, Operation *op) {
      LogicalResult result =
          TypeSwitch<Operation *, LogicalResult>(op)
              .Case<ActivationOp, GemmOp, DeltaRuleOp>(
                  [&](auto family) { return schedule(b, family); });
      if (succeeded(result))
        op->erase();
      return result;
    };
    if (failed(forEachOp(getOperation(), target, rewrite)))
      signalPassFailure();
  }
};
} // namespace
