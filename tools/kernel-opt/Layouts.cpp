#include "Layouts.h"

#include "Target/Compiler/SourceText.h"
#include "kernel-mlir/Dialect/Tile/IR/Tile.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int64_t mostPlaces = 1 << 21;

/// The smallest shape that holds every coordinate of `layout`.
static Coordinate extentsOf(LayoutAttr layout) {
  Coordinate shape{1};
  for (Digit digit : llvm::concat<const Digit>(
           layout.getReg(), layout.getLane(), layout.getWarp())) {
    if (!digit.stride)
      continue;
    shape.resize(std::max<size_t>(shape.size(), digit.dimension + 1), 1);
    shape[digit.dimension] += (digit.count - 1) * digit.stride;
  }
  return shape;
}

/// Whether the digits that move count through each dimension with no gap.
static bool covers(LayoutAttr layout, Shape shape) {
  auto digits = llvm::to_vector(llvm::concat<const Digit>(
      layout.getReg(), layout.getLane(), layout.getWarp()));
  llvm::sort(digits, [](Digit a, Digit b) { return a.stride < b.stride; });
  Coordinate covered(shape.size(), 1);
  return llvm::all_of(digits, [&](Digit digit) {
    return !digit.stride || digit.count == 1 ||
           digit.stride == std::exchange(covered[digit.dimension],
                                         digit.stride * digit.count);
  });
}

/// `layout` must cover `shape`.
static void draw(LayoutAttr layout, Shape shape, raw_ostream &stream) {
  int64_t rank = std::ssize(shape), registers = countOf(layout.getReg()),
          threads = warpSize * countOf(layout.getWarp());
  SmallVector<int64_t> pitches = computeStrides(shape);
  std::vector<std::string> cells(computeProduct(shape));
  size_t width = 0;
  for (int64_t thread : llvm::seq(threads)) {
    Coordinate origin =
        plus(coordinateOf(layout.getLane(), thread % warpSize, rank),
             coordinateOf(layout.getWarp(), thread / warpSize, rank));
    for (int64_t reg : llvm::seq(registers)) {
      std::string &cell = cells[linearize(
          plus(origin, coordinateOf(layout.getReg(), reg, rank)), pitches)];
      if (cell.empty())
        cell = llvm::formatv("{0}:{1}", thread, reg);
      width = std::max(width, cell.size());
    }
  }

  stream << layout << "\n"
         << llvm::formatv("{0:$[x]}, as thread:register",
                          llvm::make_range(shape.begin(), shape.end()));
  if (int64_t copies = threads * registers / std::ssize(cells); copies > 1)
    stream << ", the first of " << copies << " threads that hold each element";
  stream << "\n";
  for (auto [index, cell] : llvm::enumerate(cells)) {
    if (rank > 2 && index && index % pitches[rank - 3] == 0)
      stream << "\n";
    stream << llvm::right_justify(cell, width)
           << ((index + 1) % shape.back() ? " " : "\n");
  }
}

LogicalResult kernel::drawLayouts(ModuleOp module, raw_ostream &stream) {
  llvm::MapVector<std::pair<Attribute, Shape>, Location> found;
  for (KernelOp kernel : module.getOps<KernelOp>())
    kernel.walk([&](Operation *op) {
      for (Type type : op->getResultTypes())
        if (LayoutAttr layout = layoutOf(type))
          found.try_emplace({layout, shapeOf(type)}, op->getLoc());
    });
  if (found.empty())
    return emitError(module.getLoc(),
                     "no tile has a layout; run --tile-infer-layouts first");
  for (auto [tile, loc] : found) {
    stream << "First at " << loc << "\n";
    draw(cast<LayoutAttr>(tile.first), tile.second, stream);
    stream << "\n";
  }
  return success();
}

LogicalResult kernel::drawLayout(StringRef text, raw_ostream &stream) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<TileDialect>();
  auto refuse = [&] { return emitError(UnknownLoc::get(&context)); };
  auto checked = readSourceText(text, "--draw-layout");
  if (!checked)
    return refuse() << toString(checked.takeError());
  Attribute attribute = parseAttribute((*checked)->getBuffer(), &context);
  auto layout = dyn_cast_or_null<LayoutAttr>(attribute);
  if (!layout)
    return refuse() << "give a layout, such as #tile.layout<reg = [(1, 4, 1)], "
                       "lane = [(1, 8, 4), (0, 4, 1)], warp = []>";
  if (countOf(layout.getReg()) * countOf(layout.getWarp()) * warpSize >
      mostPlaces)
    return refuse() << "the layout has more than " << mostPlaces
                    << " registers in all";
  Coordinate shape = extentsOf(layout);
  if (!covers(layout, shape))
    return refuse() << "the layout does not cover [" << Shape(shape)
                    << "] exactly once";
  draw(layout, shape, stream);
  return success();
}
