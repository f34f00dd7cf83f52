// Tensor-core products: `mma.sync` and wgmma.

#include "InlinePtx.h"
#include "Lowering.h"

#include <set>

using namespace mlir;
using namespace mlir::tile;

/// Where a warp's fragments of `size` start along `dimension`.
static std::set<int64_t> fragmentStarts(Type type, int64_t dimension,
                                        int64_t size) {
  std::set<int64_t> starts;
  ArrayRef<Digit> digits = layoutOf(type).getReg();
  for (int64_t reg : llvm::seq(countOf(digits)))
    starts.insert(coordinateOf(digits, reg, 2)[dimension] / size * size);
  return starts;
}

/// The registers of accumulator fragments from (`row`, `column`) on, in the
/// order that instructions list them.
static SmallVector<int64_t> sumRegisters(Type type, int64_t row, int64_t column,
                                         int64_t columns) {
  SmallVector<int64_t> order;
  for (int64_t j = column; j < column + columns; j += 8)
    for (int64_t i : {row, row + 8})
      for (int64_t pair : {j, j + 1})
        order.push_back(*indexOf(layoutOf(type).getReg(), {i, pair}));
  return order;
}

namespace {
/// The words of operand 0 or 1, each packed once.
class Fragments {
public:
  Fragments(Lowering &l, Value tile, int operand, Type word)
      : l(l), tile(tile), operand(operand), word(word) {}

  /// The fragment at `outer` along M or N, covering `depth` from `k` on.
  Registers &at(int64_t outer, int64_t k, int64_t depth) {
    Registers &words = known[{outer, k}];
    int64_t perWord = 4 / elementBytes(tile.getType());
    for (int64_t step = words.empty() ? k : k + depth; step < k + depth;
         step += 4 * perWord)
      for (int64_t line = outer; line < outer + (operand ? 8 : 16); line += 8)
        words.push_back(l.pack(
            llvm::map_to_vector(llvm::seq(step, step + perWord),
                                [&](int64_t x) {
                                  return operand
                                             ? l.registerAt(tile, {x, line})
                                             : l.registerAt(tile, {line, x});
                                }),
            word));
    return words;
  }

private:
  Lowering &l;
  Value tile;
  int operand;
  Type word;
  std::map<std::pair<int64_t, int64_t>, Registers> known;
};
} // namespace

static Registers mmaSync(ImplicitLocOpBuilder &b, Type element, int64_t depth,
                         ValueRange lhs, ValueRange rhs, ValueRange sum) {
  if (isa<Float8E4M3FNType>(element))
    return ptx::mmaE4M3(b, lhs, rhs, sum);
  auto type =
      b.getAttr<NVVM::MMATypesAttr>(element.isF16()   ? NVVM::MMATypes::f16
                                    : element.isF32() ? NVVM::MMATypes::tf32
                                                      : NVVM::MMATypes::bf16);
  Value result = NVVM::MmaOp::create(
      b,
      LLVM::LLVMStructType::getLiteral(b.getContext(),
                                       SmallVector<Type>(4, b.getF32Type())),
      b.getAttr<NVVM::MMAShapeAttr>(16, 8, depth), NVVM::MMAB1OpAttr(),
      NVVM::MMAIntOverflowAttr(), NVVM::MMALayout::row, NVVM::MMALayout::col,
      type, type, lhs, rhs, sum);
  return llvm::map_to_vector(llvm::seq<int64_t>(4), [&](int64_t i) -> Value {
    return LLVM::ExtractValueOp::create(b, result, i);
  });
}

void Lowering::lower(MmaOp op) {
  Type element = op.getLhs().getType().getElementType();
  Type word =
      element.isF16() ? Type(VectorType::get(2, element)) : b.getI32Type();
  int64_t depth = gpu.capability < 80 ? 8 : 32 / elementBytes(element);
  Fragments lhs(*this, op.getLhs(), 0, word), rhs(*this, op.getRhs(), 1, word);
  std::set<int64_t> rows = fragmentStarts(op.getType(), 0, 16),
                    columns = fragmentStarts(op.getType(), 1, 8);
  Registers sums = registers(op.getAccumulator());
  for (int64_t k = 0; k < op.getLhs().getType().getDimSize(1); k += depth)
    for (int64_t row : rows)
      for (int64_t column : columns) {
        SmallVector<int64_t> order = sumRegisters(op.getType(), row, column, 8);
        Registers old =
            llvm::map_to_vector(order, [&](int64_t reg) { return sums[reg]; });
        Registers &a = lhs.at(row, k, depth), &c = rhs.at(column, k, depth);
        for (auto [reg, value] :
             llvm::zip(order, mmaSync(b, element, depth, a, c, old)))
          sums[reg] = value;
      }
  bind(op, std::move(sums));
}

namespace {
/// Descriptors of the pieces of a shared operand.
class Descriptors {
public:
  /// Each warpgroup starts 64 rows further down.
  Descriptors(Lowering &l, Value operand, int64_t depth,
              const Expr &warpgroup = 0)
      : view(operand) {
    AllocOp root = view.root;
    uint32_t swizzle = root.getSwizzle();
    uint32_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
    Expr start =
        l.viewStart(view) + warpgroup * Lowering::distance(view, {64, 0});
    first.base = l.i32((start >> 4) & 0x3fff);
    first.transposed = view.inner() != depth;
    // Both distances are in 16-byte units: between panels, and between groups
    // of 8 rows. The first is unused when K is contiguous.
    first.low =
        (first.transposed ? root.getType().getShape().end()[-2] * swizzle / 16
                          : 1)
        << 16;
    first.high = 8 * swizzle / 16 | mode << 30;
  }

  ptx::Descriptor at(Shape coordinate) const {
    ptx::Descriptor result = first;
    result.low += Lowering::distance(view, coordinate) / 16;
    return result;
  }

private:
  SharedView view;
  ptx::Descriptor first;
};
} // namespace

void Lowering::lower(WgmmaOp op) {
  Type element = op.getRhs().getType().getElementType();
  int64_t columns = op.getType().getDimSize(1),
          depth = 32 / elementBytes(element),
          total = op.getRhs().getType().getShape()[0];
  std::set<int64_t> rows = fragmentStarts(op.getType(), 0, 16);

  // Every input register must be final before the fence.
  Descriptors rhs(*this, op.getRhs(), 0);
  std::optional<Descriptors> lhs;
  Fragments words(*this, op.getLhs(), 0, b.getI32Type());
  if (isa<SharedType>(op.getLhs().getType()))
    lhs.emplace(*this, op.getLhs(), 1,
                team.warps > 4 ? team.uniformWarp / 4 : Expr(0));
  for (int64_t k = 0; !lhs && k < total; k += depth)
    for (int64_t row : rows)
      words.at(row, k, depth) = ptx::pin(b, words.at(row, k, depth));
  Registers sums(countOf(layoutOf(op.getType()).getReg()));
  if (Value old = op.getAccumulator())
    sums = old.getDefiningOp<WgmmaOp>() ? registers(old)
                                        : ptx::pin(b, registers(old));
  Value keep = op.getKeep() ? scalar(op.getKeep()).value()
                            : i1(bool(op.getAccumulator()));

  NVVM::WgmmaFenceAlignedOp::create(b);
  SmallVector<ptx::WgmmaStep> steps;
  for (int64_t k = 0; k < total; k += depth)
    for (int64_t row : rows) {
      ptx::WgmmaStep &step = steps.emplace_back();
      if (lhs)
        step.lhs = lhs->at({row, k});
      else
        step.lhsWords = words.at(row, k, depth);
      step.rhs = rhs.at({k, 0});
      step.keep = k ? i1(true) : keep;
      if (rows.size() == 1 && k + depth < total)
        continue;
      SmallVector<int64_t> order = sumRegisters(op.getType(), row, 0, columns);
      Registers old;
      if (sums[order[0]])
        old =
            llvm::map_to_vector(order, [&](int64_t reg) { return sums[reg]; });
      for (auto [reg, value] :
           llvm::zip(order, ptx::wgmma(b, element, columns, old, steps)))
        sums[reg] = value;
      steps.clear();
    }
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
  bind(op, std::move(sums));
}

void Lowering::lower(WgmmaWaitOp op) {
  NVVM::WgmmaWaitGroupSyncOp::create(b, op.getPending());
  for (auto [pending, done] : llvm::zip(op.getAccumulators(), op.getResults()))
    bind(done, ptx::pin(b, registers(pending)));
}
