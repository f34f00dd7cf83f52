// The pass, and the structure of a kernel: its function, roles and control
// flow.

#include "Lowering.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include "kernel-mlir/Conversion/TileToNVVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILETOGPUPASS
#include "kernel-mlir/Conversion/TileToNVVM.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether it is a loop whose widest wgmmas stay in flight from step to step.
static bool carriesWideProducts(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && llvm::any_of(loop.getYieldedValues(), [](Value value) {
           auto product = value.getDefiningOp<WgmmaOp>();
           return product && product.getType().getDimSize(1) > 192;
         });
}

/// Peeling a step would double those wgmmas, which take most of LLVM's and
/// ptxas's time. Only narrower ones run quicker for it. Unlike `nounroll`,
/// ptxas never sees this.
static Attribute neverPeeled(Builder &b) {
  MLIRContext *context = b.getContext();
  auto already = LLVM::LoopPeeledAttr::get(context, b.getI32IntegerAttr(64));
  return LLVM::LoopAnnotationAttr::get(context, {}, {}, {}, {}, {}, {}, {}, {},
                                       already, {}, {}, {}, {}, {}, {});
}

static int64_t registerCount(Type type) {
  LayoutAttr layout = layoutOf(type);
  return layout ? countOf(layout.getReg()) : 1;
}

/// The fours in which a tile of bytes crosses a branch, or none. One by one,
/// each byte would take a register.
static SmallVector<Run> wordsOf(Type type) {
  LayoutAttr layout = layoutOf(type);
  if (!layout || getElementTypeOrSelf(type).getIntOrFloatBitWidth() != 8)
    return {};
  int64_t rank = std::ssize(shapeOf(type));
  for (int64_t d : llvm::seq(rank))
    if (runLength(layout, d) % 4 == 0)
      return Lowering::runsOf(layout, rank, d, 4);
  return {};
}

/// Rebuilds an `scf` op or terminator with each tile spread into registers.
LogicalResult Lowering::lowerControlFlow(Operation *op) {
  auto spread = [&](TypeRange types) {
    SmallVector<Type> result;
    for (Type type : types)
      if (size_t words = wordsOf(type).size())
        result.append(words, b.getI32Type());
      else
        result.append(registerCount(type), scalarType(type));
    return result;
  };
  auto gather = [&](ValueRange originals, ValueRange lowered) {
    for (Value value : originals) {
      Type type = value.getType();
      SmallVector<Run> words = wordsOf(type);
      size_t count = words.empty() ? registerCount(type) : words.size();
      Registers held(lowered.take_front(count));
      held.resize(registerCount(type));
      for (auto [run, word] : llvm::zip(words, lowered))
        for (auto [reg, byte] :
             llvm::zip(run.registers, unpack(word, scalarType(type))))
          held[reg] = byte;
      bind(value, std::move(held));
      lowered = lowered.drop_front(count);
    }
  };

  OperationState state(op->getLoc(), op->getName());
  state.addAttributes(op->getAttrs());
  if (carriesWideProducts(op))
    state.addAttribute("loop_annotation", neverPeeled(b));
  for (Value operand : op->getOperands()) {
    SmallVector<Run> words = wordsOf(operand.getType());
    if (words.empty())
      state.addOperands(registers(operand));
    for (const Run &run : words)
      state.addOperands(
          pack(llvm::map_to_vector(
                   run.registers,
                   [&](int64_t reg) { return registers(operand)[reg]; }),
               b.getI32Type()));
  }
  state.addTypes(spread(op->getResultTypes()));
  SmallVector<RingCounter> counters = countersOf(op);
  SmallVector<Value> starts = startCounters(op, counters);
  state.addOperands(starts);
  state.addTypes(TypeRange(ValueRange(starts)));
  for (Region &region : op->getRegions()) {
    Region *lowered = state.addRegion();
    if (region.empty())
      continue;
    OpBuilder::InsertionGuard guard(b);
    SmallVector<Type> types = spread(region.getArgumentTypes());
    Block *block = b.createBlock(
        lowered, {}, types, SmallVector<Location>(types.size(), op->getLoc()));
    gather(region.getArguments(), block->getArguments());
    SmallVector<Value> next = carryCounters(block, counters);
    if (failed(lowerBlock(region.front())))
      return failure();
    block->back().insertOperands(block->back().getNumOperands(), next);
  }
  gather(op->getResults(), b.OpBuilder::create(state)->getResults());
  return success();
}

/// One chain of if and else, without which ptxas ignores `setmaxnreg`.
LogicalResult Lowering::lowerRoles(RoleOp first) {
  Team block = team;
  auto branchBelow = [&](int64_t end) {
    auto branch = scf::IfOp::create(b, i1(block.uniformWarp < end),
                                    /*withElseRegion=*/true);
    b.setInsertionPoint(branch.thenYield());
    return branch.elseYield();
  };
  OpBuilder::InsertionGuard guard(b);
  for (RoleGroup &group : groupRoles(first)) {
    bool isLast = group.firstWarp + group.warps == block.warps;
    Operation *nextGroup =
        isLast ? nullptr
               : branchBelow(group.firstWarp + group.warps).getOperation();
    if (auto count = group.roles.front().getRegisters())
      NVVM::SetMaxRegisterOp::create(
          b, *count,
          int64_t(*count) < kernel.registerBudget()
              ? NVVM::SetMaxRegisterAction::decrease
              : NVVM::SetMaxRegisterAction::increase);
    int64_t begin = group.firstWarp;
    for (RoleOp role : group.roles) {
      int64_t warps = role.getWarps(), end = begin + warps * role.getTeams();
      if (!role.getBarrier())
        return role.emitOpError("has no barrier; run tile-plan-sync first");
      if (begin % 4 &&
          role.walk([](WgmmaOp) { return WalkResult::interrupt(); })
              .wasInterrupted())
        return role.emitOpError("uses wgmma but starts at warp ")
               << begin << ", inside a warpgroup";
      Operation *nextRole = end == group.firstWarp + group.warps
                                ? nullptr
                                : branchBelow(end).getOperation();
      Expr index =
          role.getTeams() == 1 ? Expr(0) : (block.uniformWarp - begin) / warps;
      team = {warps, index, (block.warp - begin) % warps,
              (block.uniformWarp - begin) % warps, index + *role.getBarrier()};
      bind(role.getBody()->getArgument(0), {i32(index)});
      if (failed(lowerBlock(*role.getBody())))
        return failure();
      if (nextRole)
        b.setInsertionPoint(nextRole);
      begin = end;
    }
    if (nextGroup)
      b.setInsertionPoint(nextGroup);
  }
  team = block;
  return success();
}

/// Refuses an op that one of the earlier passes has yet to complete.
static LogicalResult checkReady(Operation *op) {
  auto lacksLayout = [](Type type) {
    return isa<TensorType>(type) && !layoutOf(type);
  };
  auto copy = dyn_cast<CopyOp>(op);
  if (llvm::any_of(op->getResultTypes(), lacksLayout) ||
      isa<WithLayoutOp>(op) || (copy && !copy.getLayout()))
    return op->emitOpError("has no layout; run tile-infer-layouts first");
  if (auto atomic = dyn_cast<AtomicOp>(op); atomic && atomic.needsSharing())
    return op->emitOpError("has a result that only one thread would get; run "
                           "tile-infer-layouts first");
  auto pipe = dyn_cast<PipeOp>(op);
  bool needsBarriers = pipe && gpuOf(op).isHopper();
  if ((isa<AllocOp, ClusterSumOp>(op) || needsBarriers) &&
      !op->hasAttr("offset"))
    return op->emitOpError("has no offset; run tile-allocate first");
  if (needsBarriers && (!pipe.getCommits() || !pipe.getReleases()))
    return op->emitOpError("has no arrival counts; run tile-plan-sync first");
  return success();
}

LogicalResult Lowering::lowerOp(Operation *op) {
  if (isa<arith::RemUIOp>(op) && lowerCounted(op))
    return success();
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<IotaOp, BroadcastOp, SliceOp, ConcatOp, TransposeOp, ReshapeOp,
            ReduceOp, ScanOp, ReadOp, WriteOp, LoadOp, StoreOp, PrefetchOp,
            AtomicAddOp, CopyOp, CopyCommitOp, CopyWaitOp, MmaOp, WgmmaOp,
            WgmmaWaitOp, PipeOp, AcquireOp, CommitOp, WaitOp, ReleaseOp,
            TmaLoadOp, TmaStoreOp, TmaStoreWaitOp, BarrierOp, ClusterBarrierOp,
            ProxyFenceOp, AwaitPriorGridOp, AllowNextGridOp, ExitOp>(
          [&](auto op) {
            lower(op);
            return success();
          })
      .Case<DrainOp, ClusterSumOp, PrintOp, AssertOp, AtomicOp, InlinePtxOp>(
          [&](auto op) {
            lower(op);
            return success();
          })
      .Case([&](ConvertOp op) { return lowerConvert(op); })
      .Case<AllocOp, ViewOp>([](auto) { return success(); })
      .Case<MultipleOfOp, ElementOp>([&](auto op) {
        bind(op, registers(op.getSource()));
        return success();
      })
      .Case([&](BlockIdOp op) {
        Type i32 = b.getI32Type();
        bind(op,
             {op.getDimension() == 0 ? Value(NVVM::BlockIdXOp::create(b, i32))
              : op.getDimension() == 1
                  ? Value(NVVM::BlockIdYOp::create(b, i32))
                  : Value(NVVM::BlockIdZOp::create(b, i32))});
        return success();
      })
      .Case(
          [&](RoleOp op) { return startsRun(op) ? lowerRoles(op) : success(); })
      .Default([&](Operation *) {
        return isa<scf::SCFDialect>(op->getDialect()) ? lowerControlFlow(op)
                                                      : lowerElementwise(op);
      });
}

LogicalResult Lowering::lowerBlock(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (failed(checkReady(&op)) || failed(lowerOp(&op)))
      return failure();
  }
  return success();
}

LogicalResult Lowering::run() {
  WalkResult sums = kernel.walk([&](ClusterSumOp sum) -> WalkResult {
    if (failed(checkReady(sum)))
      return failure();
    initialise(sum);
    return success();
  });
  return sums.wasInterrupted() ? failure() : lowerBlock(*kernel.getBody());
}

static LLVM::LLVMFuncOp declareFunction(ImplicitLocOpBuilder &b,
                                        KernelOp kernel) {
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto types = llvm::map_to_vector(
      kernel.getRegion().getArgumentTypes(), [&](Type type) {
        return isa<plan::TensorMapType>(type) ? pointer : type;
      });
  auto function = LLVM::LLVMFuncOp::create(
      b, kernel.getName(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), types));
  for (auto [index, type] : llvm::enumerate(types)) {
    if (type != pointer)
      continue;
    function.setArgAttr(
        index, "llvm.byval",
        TypeAttr::get(LLVM::LLVMArrayType::get(b.getI8Type(), 128)));
    function.setArgAttr(index, "llvm.align", b.getI64IntegerAttr(64));
    function.setArgAttr(index, "nvvm.grid_constant", b.getUnitAttr());
  }
  function->setAttr("nvvm.kernel", b.getUnitAttr());
  function->setAttr(
      "nvvm.reqntid",
      b.getDenseI32ArrayAttr({int32_t(kernel.getWarps() * warpSize), 1, 1}));
  if (kernel.getBlocks())
    function->setAttr("nvvm.minctasm",
                      b.getI32IntegerAttr(int32_t(kernel.getBlocks())));
  if (kernel.getCluster() > 1)
    function->setAttr(
        "nvvm.cluster_dim",
        b.getDenseI32ArrayAttr({int32_t(kernel.getCluster()), 1, 1}));
  function->setAttr(plan::sharedBytesAttrName,
                    b.getI64IntegerAttr(kernel.getSharedBytes().value_or(0)));
  return function;
}

/// Tiles are unrolled, and LLVM's time grows faster than its input.
static LogicalResult checkLength(KernelOp kernel) {
  constexpr int64_t limit = 1 << 17;
  int64_t instructions = 0;
  kernel.walk([&](Operation *op) {
    if (auto print = dyn_cast<PrintOp>(op); print && print.firstTile())
      if (LayoutAttr layout = layoutOf(print.firstTile().getType()))
        instructions += 32 * countOf(layout.getReg());
    if (auto code = dyn_cast<InlinePtxOp>(op))
      instructions +=
          int64_t((1 + code.getText().count(';')) *
                  llvm::divideCeil(registerCount(op->getResultTypes().front()),
                                   code.getPack()));
    bool isMath = isa<math::MathDialect>(op->getDialect());
    if (!isMath && !isa<arith::ArithDialect>(op->getDialect()))
      return;
    LayoutAttr layout = layoutOf(op->getResult(0).getType());
    int64_t each = isa<math::SinOp, math::CosOp, math::TanOp>(op)  ? 128
                   : isMath && !isa<math::FmaOp, math::AbsFOp>(op) ? 16
                                                                   : 1;
    instructions += each * (layout ? countOf(layout.getReg()) : 1);
  });
  if (instructions <= limit)
    return success();
  return emitError(kernel.getLoc(), "the kernel would unroll to about ")
         << instructions << " instructions; the limit is " << limit
         << ", so use a shorter region or a smaller tile";
}

namespace {
struct TileToGpu : tile::impl::TileToGpuPassBase<TileToGpu> {
  void runOnOperation() override {
    for (KernelOp kernel :
         llvm::make_early_inc_range(getOperation().getOps<KernelOp>())) {
      if (failed(checkLength(kernel)))
        return signalPassFailure();
      ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
      auto module = gpu::GPUModuleOp::create(b, kernel.getName());
      b.setInsertionPointToStart(module.getBody());
      auto shared = LLVM::GlobalOp::create(
          b, LLVM::LLVMArrayType::get(b.getI8Type(), 0), false,
          LLVM::Linkage::External, "__shared_memory", Attribute(),
          /*alignment=*/1024, /*addrSpace=*/3);
      if (failed(Lowering(kernel, declareFunction(b, kernel), shared).run())) {
        module.erase();
        return signalPassFailure();
      }
      kernel.erase();
    }
  }
};
} // namespace
