#include "EqualKernels.h"
#include "kernel-mlir/Conversion/KernelToTile.h"
#include "kernel-mlir/Dialect/Kernel/IR/Family.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "kernel-mlir/Schedule/Builder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::kernel {
#define GEN_PASS_DEF_KERNELCONFIGUREPASS
#define GEN_PASS_DEF_KERNELTOTILEPASS
#include "kernel-mlir/Conversion/KernelToTile.h.inc"
} // namespace mlir::kernel

using namespace mlir;
using namespace mlir::kernel;

/// Runs `rewrite` on each kernel op, with a builder that stands before it.
static LogicalResult forEachOp(
    ModuleOp module, StringRef target,
    function_ref<LogicalResult(ScheduleBuilder &, KernelOpInterface)> rewrite) {
  if (auto set = module->getAttrOfType<StringAttr>(plan::targetAttrName);
      set && target.empty())
    target = set;
  auto gpu = GpuTarget::lookup(target);
  if (!gpu)
    return emitError(module.getLoc(), toString(gpu.takeError()));
  SmallVector<KernelOpInterface> ops;
  module.walk([&](KernelOpInterface op) { ops.push_back(op); });
  for (KernelOpInterface op : ops) {
    if (op->getNumResults())
      return op->emitOpError("is on tensors; run kernel-bufferize first");
    ScheduleBuilder b(op, *gpu);
    if (failed(b.describeOperands(op)) || failed(rewrite(b, op)))
      return failure();
  }
  return success();
}

FailureOr<SmallVector<Attribute>> kernel::listCandidates(ModuleOp module,
                                                         int64_t rows) {
  module.getContext()->loadDialect<tile::TileDialect>();
  SmallVector<Attribute> tiles;
  int ops = 0;
  auto list = [&](ScheduleBuilder &b, KernelOpInterface op) -> LogicalResult {
    if (ops++)
      return op->emitOpError("is a second op; candidates are listed for one");
    tiles = op.listCandidates(b, rows);
    return success();
  };
  if (failed(forEachOp(module, /*target=*/"", list)))
    return failure();
  return tiles;
}

static void replaceByVariants(ScheduleBuilder &b, Operation *op,
                              ArrayRef<Variant> variants) {
  for (const Variant &variant : variants) {
    OpBuilder at = b;
    if (&variant != &variants.back()) {
      auto branch = scf::IfOp::create(b, b.i1(variant.condition).value(),
                                      /*withElseRegion=*/true);
      at = branch.getThenBodyBuilder();
      b.setInsertionPoint(branch.elseYield());
    }
    Operation *copy = at.clone(*op);
    copy->setAttr("tile", variant.tile);
    for (NamedAttribute other : variant.others)
      copy->setAttr(other.getName(), other.getValue());
  }
  op->erase();
}

namespace {
struct Configure : kernel::impl::KernelConfigurePassBase<Configure> {
  using Base::Base;

  void runOnOperation() override {
    auto rewrite = [](ScheduleBuilder &b, KernelOpInterface op) {
      SmallVector<Variant> variants;
      LogicalResult result = op.configure(b, variants);
      if (!variants.empty())
        replaceByVariants(b, op, variants);
      return result;
    };
    if (failed(forEachOp(getOperation(), target, rewrite)))
      signalPassFailure();
  }
};

struct ToTile : kernel::impl::KernelToTilePassBase<ToTile> {
  using Base::Base;

  void runOnOperation() override {
    EqualKernels kernels;
    auto rewrite = [&](ScheduleBuilder &b, KernelOpInterface op) {
      Operation *before = op->getPrevNode();
      if (failed(op.schedule(b)))
        return failure();
      for (Operation *made = before ? before->getNextNode()
                                    : &op->getBlock()->front();
           made != op; made = made->getNextNode())
        made->walk([&](plan::LaunchOp launch) { kernels.merge(launch); });
      op->erase();
      return success();
    };
    if (failed(forEachOp(getOperation(), target, rewrite)))
      signalPassFailure();
  }
};
} // namespace
