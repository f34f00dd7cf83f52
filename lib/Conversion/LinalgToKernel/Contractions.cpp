// A contraction is known by its indexing maps. Each loop is a batch, a row, a
// column or a depth, by which operands it indexes, and the loops of one kind
// are collapsed to one dimension of a GEMM.

#include "FromLinalg.h"

#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "kernel-mlir/Support/GpuTarget.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::kernel;
using linalg::LinalgOp;

namespace {
using Loops = SmallVector<int64_t, 4>;

/// An operand, and the loop of each dimension that is not a static 1.
struct Operand {
  Value tensor;
  Loops loops;
};

struct Contraction {
  static std::optional<Contraction> match(LinalgOp op);

  Operand a, b, out;
  Loops batch, m, n, k;
};
} // namespace

static bool multipliesItsInputs(LinalgOp op) {
  Value addend = addendOf(op);
  if (!addend || op.getNumDpsInputs() != 2)
    return false;
  auto product = beforeWidening(addend).getDefiningOp<arith::MulFOp>();
  if (!product)
    return false;
  Value factors[] = {beforeWidening(product.getLhs()),
                     beforeWidening(product.getRhs())};
  return llvm::all_of(op.getRegionInputArgs(), [&](Value input) {
    return llvm::is_contained(factors, input);
  });
}

std::optional<Contraction> Contraction::match(LinalgOp op) {
  if (!op.hasPureTensorSemantics() || !isOnFloats(op) ||
      !multipliesItsInputs(op))
    return std::nullopt;
  SmallVector<AffineExpr> frame(op.getNumLoops());
  bindDimsList(op.getContext(), MutableArrayRef(frame));
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  Contraction c;
  for (auto [operand, use] :
       llvm::zip(std::array{&c.a, &c.b, &c.out}, op->getOpOperands())) {
    if (!isa<TensorType>(use.get().getType()))
      return std::nullopt;
    AffineMap map = op.getMatchingIndexingMap(&use);
    auto loops = positionsIn(frame, use.get(), map);
    if (!loops)
      return std::nullopt;
    *operand = {use.get(), Loops(ArrayRef(*loops))};
  }
  auto has = [](const Operand &operand, int64_t loop) {
    return llvm::is_contained(operand.loops, loop);
  };
  // The output's last dimension is a column, whichever operand comes first.
  if (!c.out.loops.empty() && !has(c.b, c.out.loops.back()))
    std::swap(c.a, c.b);
  for (int64_t loop : c.out.loops)
    (!has(c.a, loop) ? c.n : has(c.b, loop) ? c.batch : c.m).push_back(loop);
  for (int64_t loop : c.b.loops)
    if (!has(c.out, loop))
      c.k.push_back(loop);
  for (int64_t loop = 0; loop < std::ssize(frame); ++loop)
    if (has(c.a, loop) + has(c.b, loop) + has(c.out, loop) == 1)
      return std::nullopt;
  // With neither, it is a sum along each row.
  if (c.m.empty() && c.n.empty())
    return std::nullopt;
  return c;
}

bool kernel::isContraction(LinalgOp op) {
  return Contraction::match(op).has_value();
}

/// The scalar that `tensor` is full of, or null.
static FloatAttr splatOf(Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    tensor = fill.value();
  FloatAttr scalar;
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return dyn_cast<FloatAttr>(splat.getSplatValue<Attribute>());
  return matchPattern(tensor, m_Constant(&scalar)) ? scalar : nullptr;
}

void kernel::storeSplatOperands(LinalgOp op) {
  if (!isContraction(op))
    return;
  for (OpOperand *use : op.getDpsInputOperands()) {
    // Look behind transposes and widenings.
    for (LinalgOp view; (view = use->get().getDefiningOp<LinalgOp>()) &&
                        view.isSingleInputOutput() && !splatOf(use->get());)
      use = view.getDpsInputOperand(0);
    Value tensor = use->get();
    FloatAttr splat = splatOf(tensor);
    if (!splat || !isa<TensorType>(tensor.getType()) ||
        shapeOf(tensor).empty() || !isFloat(splat.getType()) ||
        splat.getType() != getElementTypeOrSelf(tensor))
      continue;
    ImplicitLocOpBuilder b(tensor.getLoc(), use->getOwner());
    auto fill = RowsOp::create(
        b, ValueRange(), emptyLike(b, b.getLoc(), tensor, splat.getType()),
        RowTileAttr());
    b.createBlock(&fill.getBody());
    ResultsOp::create(
        b, Value(arith::ConstantOp::create(
               b, b.getF32FloatAttr(splat.getValue().convertToFloat()))));
    use->set(fill.getResult(0));
  }
}

static Loops joined(ArrayRef<Loops> groups) {
  Loops all;
  for (const Loops &group : groups)
    llvm::append_range(all, group);
  return all;
}

/// Consecutive dimensions for each group that has any.
static SmallVector<ReassociationIndices> reassociation(ArrayRef<Loops> groups) {
  SmallVector<ReassociationIndices> result;
  int64_t next = 0;
  for (const Loops &group : groups)
    if (!group.empty()) {
      result.emplace_back(
          llvm::to_vector(llvm::seq(next, next + std::ssize(group))));
      next += std::ssize(group);
    }
  return result;
}

/// A copy of `operand`, which has no static 1s, with its loops in `order`.
static Value reordered(ImplicitLocOpBuilder &b, const Operand &operand,
                       const Loops &order) {
  if (operand.loops == order)
    return operand.tensor;
  auto permutation = llvm::map_to_vector(order, [&](int64_t loop) -> int64_t {
    return llvm::find(operand.loops, loop) - operand.loops.begin();
  });
  Value out = tensor::EmptyOp::create(
      b,
      applyPermutation(tensor::getMixedSizes(b, b.getLoc(), operand.tensor),
                       permutation),
      getElementTypeOrSelf(operand.tensor));
  return linalg::TransposeOp::create(b, operand.tensor, out, permutation)
      ->getResult(0);
}

static Value withoutUnits(ImplicitLocOpBuilder &b, const Operand &operand) {
  return withUnitDimensions(b, b.getLoc(), operand.tensor,
                            SmallVector<bool>(operand.loops.size(), false));
}

/// `operand` with a dimension for each of `groups`.
static Value collapsed(ImplicitLocOpBuilder &b, const Operand &operand,
                       ArrayRef<Loops> groups) {
  Value tensor =
      reordered(b, {withoutUnits(b, operand), operand.loops}, joined(groups));
  if (reassociation(groups).size() < operand.loops.size())
    tensor = tensor::CollapseShapeOp::create(b, tensor, reassociation(groups));
  // The loops of a group may be dynamic, but never multiply to a static 1.
  return withUnitDimensions(
      b, b.getLoc(), tensor,
      llvm::map_to_vector(groups, std::mem_fn(&Loops::empty)));
}

/// The narrowest type that holds both operands, and that the GPU multiplies.
static Type commonElement(LinalgOp op) {
  Builder b(op);
  Type x = getElementTypeOrSelf(op->getOperand(0)),
       y = getElementTypeOrSelf(op->getOperand(1));
  if (x != y)
    return !isFloat(x) ? y : !isFloat(y) ? x : b.getF32Type();
  auto module = op->getParentOfType<ModuleOp>();
  auto target = module ? module->getAttrOfType<StringAttr>(plan::targetAttrName)
                       : nullptr;
  bool lacksFP8 = llvm::any_of(GpuTarget::all(), [&](const GpuTarget &gpu) {
    return target && gpu.name == target.getValue() && !gpu.hasFP8();
  });
  return !isFloat(x) && lacksFP8 ? b.getF16Type() : x;
}

LogicalResult kernel::raiseContraction(LinalgOp op, RewriterBase &rewriter) {
  std::optional<Contraction> c = Contraction::match(op);
  if (!c || !startsAtZero(op) || !getElementTypeOrSelf(c->out.tensor).isF32())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto withBatch = [&](const Loops &rows, const Loops &columns) {
    SmallVector<Loops, 3> groups{c->batch, rows, columns};
    if (c->batch.empty())
      groups.erase(groups.begin());
    return groups;
  };
  // An operand keeps its last dimension last, so that any copy is quick.
  Type element = commonElement(op);
  auto matrix = [&](Operand operand, const Loops &own, bool &endsInDepth) {
    endsInDepth = own.empty() || operand.loops.empty() ||
                  !llvm::is_contained(own, operand.loops.back());
    if (getElementTypeOrSelf(operand.tensor) != element)
      operand.tensor = mapElements(
          b, b.getLoc(), operand.tensor, element, [&](ValueRange x) {
            return arith::ExtFOp::create(b, element, x[0]);
          });
    return collapsed(b, operand,
                     endsInDepth ? withBatch(own, c->k) : withBatch(c->k, own));
  };
  bool aEndsInDepth = false, bEndsInDepth = false;
  Value lhs = matrix(c->a, c->m, aEndsInDepth),
        rhs = matrix(c->b, c->n, bEndsInDepth);

  SmallVector<Loops, 3> groups = withBatch(c->m, c->n);
  Operand product{nullptr, joined(groups)};
  SmallVector<OpFoldResult> sizes;
  for (int64_t loop : product.loops)
    sizes.push_back(tensor::getMixedSize(b, b.getLoc(), withoutUnits(b, c->out),
                                         llvm::find(c->out.loops, loop) -
                                             c->out.loops.begin()));
  product.tensor = tensor::EmptyOp::create(b, sizes, b.getF32Type());
  Value result =
      GemmOp::create(b, lhs, rhs, Value(), ValueRange(),
                     collapsed(b, product, groups), !aEndsInDepth, bEndsInDepth,
                     false, Attribute(), Attribute(), Attribute(), Attribute())
          .getResult(0);

  SmallVector<ReassociationIndices> split = reassociation(groups);
  result = withUnitDimensions(b, b.getLoc(), result,
                              SmallVector<bool>(split.size(), false));
  if (split.size() < sizes.size())
    result = tensor::ExpandShapeOp::create(b, product.tensor.getType(), result,
                                           split, sizes);
  result = withUnitDimensions(
      b, b.getLoc(), reordered(b, {result, product.loops}, c->out.loops),
      llvm::map_to_vector(shapeOf(c->out.tensor),
                          [](int64_t extent) { return extent == 1; }));
  rewriter.replaceOp(
      op, b.createOrFold<tensor::CastOp>(c->out.tensor.getType(), result));
  return success();
}
