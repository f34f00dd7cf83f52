// Gives products of tiles in registers the schedule that a GEMM needs: operands
// in shared memory, copies that run ahead, and wgmma where it fits.

#include "Dialect/Tile/IR/Analysis.h"
#include "Prefetch.h"
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"

#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_STAGEPRODUCTSPASS
#include "kernel-mlir/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A product's operand: a stage or its transpose, or else a tile in registers.
struct Operand {
  Stage *stage = nullptr;
  bool transposed = false;
};

struct Product {
  MmaOp op;
  Operand lhs, rhs;
  bool staysInFlight = false;
};

class Stager {
public:
  explicit Stager(int64_t usualDepth) : usualDepth(usualDepth) {}
  void run(KernelOp kernel);

private:
  Operand stage(Value value);
  scf::ForOp pipeline(ArrayRef<std::pair<LoadOp, Stage *>> loads);
  int64_t depthOf(Operation *loop) const {
    auto own = loop->getAttrOfType<IntegerAttr>("tile.stages");
    return own ? own.getValue().getLimitedValue(64) : usualDepth;
  }

  int64_t usualDepth;
  SmallVector<Product> products;
  DenseMap<Value, std::unique_ptr<Stage>> stages;
  llvm::MapVector<Operation *, SmallVector<std::pair<LoadOp, Stage *>>> early;
};
} // namespace

/// The tiles from which `value` is computed, element by element.
static SetVector<Value> originsOf(Value value) {
  SetVector<Value> origins;
  origins.insert(value);
  for (size_t next = 0; next < origins.size(); ++next)
    if (Operation *op = origins[next].getDefiningOp();
        op && op->hasTrait<OpTrait::Elementwise>())
      origins.insert_range(op->getOperands());
  return origins;
}

/// A sum is already laid out as a left operand must be.
static bool followsFromProduct(Value value) {
  return llvm::any_of(originsOf(value), [](Value origin) {
    return origin.getDefiningOp<MmaOp>();
  });
}

static bool feedsOnlyProducts(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<TransposeOp>(user)
               ? feedsOnlyProducts(user->getResult(0))
               : isa<MmaOp>(user) && use.getOperandNumber() < 2;
  });
}

static bool isZero(Value value) {
  while (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast.getSource();
  return matchPattern(value, m_AnyZeroFloat());
}

/// `sum + a @ b` needs no accumulator of its own.
static void absorbAddition(MmaOp product) {
  auto add = product->hasOneUse()
                 ? dyn_cast<arith::AddFOp>(*product->user_begin())
                 : nullptr;
  if (!add || !isZero(product.getAccumulator()) ||
      add->getBlock() != product->getBlock() ||
      !bitEnumContainsAny(add.getFastmath(), arith::FastMathFlags::contract))
    return;
  product->moveBefore(add);
  product.getAccumulatorMutable().set(add.getOperand(add.getLhs() == product));
  add.replaceAllUsesWith(product.getResult());
  add.erase();
}

/// Keeps a matrix in the order that it has in global memory.
static bool isColumnMajor(Value matrix) {
  for (Value origin : originsOf(matrix))
    if (auto load = origin.getDefiningOp<LoadOp>();
        load && isa<TensorType>(load.getType()))
      return GlobalAccess(load).inner() == 0;
  return false;
}

Operand Stager::stage(Value value) {
  bool transposed = false;
  while (auto transpose = value.getDefiningOp<TransposeOp>()) {
    transposed ^= transpose.getPermutation()[0] == 1;
    value = transpose.getSource();
  }
  std::unique_ptr<Stage> &stage = stages[value];
  if (stage)
    return {stage.get(), transposed};
  stage = std::make_unique<Stage>();
  stage->flipped = isColumnMajor(value);
  Coordinate shape(shapeOf(value.getType()));
  if (stage->flipped)
    std::swap(shape[0], shape[1]);
  int64_t swizzle = std::gcd(128, shape[1] * elementBytes(value.getType()));
  swizzle = swizzle < 32 || shape[0] % 8 ? 0 : swizzle;

  ImplicitLocOpBuilder b(value.getLoc(), value.getContext());
  b.setInsertionPointAfterValue(value);
  auto load = value.getDefiningOp<LoadOp>();
  int64_t depth = load ? depthOf(load->getParentOp()) : 1;
  bool ahead = depth > 1 && feedsOnlyProducts(value) && canPrefetch(load);
  if (ahead) {
    b.setInsertionPoint(load->getParentOp());
    shape.insert(shape.begin(), depth);
    early[load->getParentOp()].emplace_back(load, stage.get());
  }
  stage->buffer = AllocOp::create(
      b, b.getType<SharedType>(shape, getElementTypeOrSelf(value)), swizzle,
      nullptr);
  if (!ahead)
    WriteOp::create(b, value, stage->view(b));
  return {stage.get(), transposed};
}

static bool suitsWgmma(Product &product) {
  int64_t warps = teamWarps(product.op),
          bytes = elementBytes(product.op.getLhs().getType());
  Shape shape = product.op.getType().getShape();
  auto isDescribable = [&](Operand operand, bool depthIsDown) {
    const Stage *stage = operand.stage;
    return !stage || (stage->buffer.getDefiningOp<AllocOp>().getSwizzle() &&
                      (bytes == 2 ||
                       (stage->flipped != operand.transposed) == depthIsDown));
  };
  return gpuOf(product.op).isHopper() && bytes <= 2 && warps % 4 == 0 &&
         shape[0] % (16 * warps) == 0 && shape[1] <= 256 &&
         isDescribable(product.lhs, false) && isDescribable(product.rhs, true);
}

/// Whether the product only adds to a sum that nothing else in the loop uses,
/// from operands that outlast the iteration.
static bool canStayInFlight(Product &product, scf::ForOp loop) {
  auto sum = dyn_cast<BlockArgument>(product.op.getAccumulator());
  auto lasts = [&](Operand operand) {
    return operand.stage && loop.isDefinedOutsideOfLoop(operand.stage->buffer);
  };
  return sum && sum.getOwner() == loop.getBody() && sum.hasOneUse() &&
         product.op->hasOneUse() &&
         loop.getTiedLoopYieldedValue(sum)->get() == product.op &&
         suitsWgmma(product) && lasts(product.lhs) && lasts(product.rhs);
}

scf::ForOp Stager::pipeline(ArrayRef<std::pair<LoadOp, Stage *>> loads) {
  auto loop = cast<scf::ForOp>(loads[0].first->getParentOp());
  auto inside = llvm::filter_to_vector(
      llvm::make_pointer_range(products),
      [&](Product *each) { return loop->isAncestor(each->op); });
  bool overlap =
      inside.size() < 8 &&
      llvm::all_of(
          inside, [&](Product *each) { return canStayInFlight(*each, loop); });
  loop = prefetch(loads, depthOf(loop), overlap ? std::ssize(inside) : 0);
  if (!overlap)
    return loop;

  SmallVector<Value> sums;
  for (Product *product : inside) {
    product->staysInFlight = true;
    sums.push_back(loop.getTiedLoopResult(
        cast<BlockArgument>(product->op.getAccumulator())));
  }
  OpBuilder b(loop->getNextNode());
  auto wait = WgmmaWaitOp::create(b, loop.getLoc(), ValueRange(sums).getTypes(),
                                  0, sums);
  for (auto [pending, done] : llvm::zip(sums, wait.getResults()))
    pending.replaceAllUsesExcept(done, wait);
  return loop;
}

/// Each warp gets a nearly square part, which it reads the least operands for.
static LayoutAttr squareLayout(MmaOp product) {
  Shape shape = product.getType().getShape();
  int64_t down = 1, across = 1;
  for (int64_t left = teamWarps(product); left % 2 == 0; left /= 2) {
    bool rows = shape[0] / down % 32 == 0,
         columns = shape[1] / across % 16 == 0;
    bool taller = shape[0] / down >= shape[1] / across;
    (rows && (taller || !columns) ? down : across) *= 2;
  }
  if (down * across != teamWarps(product))
    return nullptr;
  return accumulatorLayout(product.getContext(), shape, down, across,
                           std::max<int64_t>(8, shape[1] / across));
}

/// If products are `chained`, each warp keeps whole rows, as the next one
/// needs.
static void rewrite(Product &product, bool chained) {
  MmaOp op = product.op;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value lhs = product.lhs.stage
                  ? product.lhs.stage->view(b, product.lhs.transposed)
                  : op.getLhs();
  Value rhs = product.rhs.stage->view(b, product.rhs.transposed),
        sum = op.getAccumulator();
  if (suitsWgmma(product)) {
    sum = WgmmaOp::create(b, op.getType(), lhs, rhs,
                          isZero(sum) ? Value() : sum, Value());
    if (!product.staysInFlight)
      sum = WgmmaWaitOp::create(b, sum.getType(), 0, sum).getResult(0);
  } else {
    if (product.lhs.stage)
      lhs = ReadOp::create(b, op.getLhs().getType(), lhs);
    rhs = ReadOp::create(b, op.getRhs().getType(), rhs);
    if (LayoutAttr layout = chained ? nullptr : squareLayout(op))
      sum = WithLayoutOp::create(b, sum, layout);
    sum = MmaOp::create(b, lhs, rhs, sum);
  }
  op.replaceAllUsesWith(sum);
  op.erase();
}

static bool isScheduled(Value operand) {
  while (auto transpose = operand.getDefiningOp<TransposeOp>())
    operand = transpose.getSource();
  auto read = operand.getDefiningOp<ReadOp>();
  return layoutOf(operand.getType()) || (read && read.getIndices().empty());
}

void Stager::run(KernelOp kernel) {
  kernel.walk([&](MmaOp op) {
    if (llvm::none_of(op->getOperands(), isScheduled))
      products.push_back({op, {}, {}});
  });
  for (Product &product : products)
    absorbAddition(product.op);
  bool chained = false;
  for (Product &product : products) {
    if (followsFromProduct(product.op.getLhs()))
      chained = true;
    else
      product.lhs = stage(product.op.getLhs());
    product.rhs = stage(product.op.getRhs());
  }

  SmallVector<scf::ForOp> loops;
  for (auto &loads : llvm::make_second_range(early))
    loops.push_back(pipeline(loads));
  for (Product &product : products)
    rewrite(product, chained);
  for (scf::ForOp loop : loops)
    dropUnusedAddressing(loop);
}

namespace {
struct StageProducts : tile::impl::StageProductsPassBase<StageProducts> {
  using Base::Base;

  void runOnOperation() override {
    if (stages < 1 || stages > 32) {
      emitError(getOperation().getLoc(), "stages is ")
          << stages.getValue() << "; it must be from 1 to 32";
      return signalPassFailure();
    }
    for (KernelOp kernel : getOperation().getOps<KernelOp>())
      Stager(stages).run(kernel);
  }
};
} // namespace
