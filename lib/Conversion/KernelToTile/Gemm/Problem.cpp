// From a kernel.gemm op to a problem, and on to its schedule.

#include "Gemm.h"

#include "../Activation/Activation.h"

using namespace mlir;
using namespace mlir::kernel;

GemmProblem::GemmProblem(ScheduleBuilder &b, GemmOp op) : op(op) {
  auto batched = [&](Value operand, bool transpose = false) {
    Array array = b.array(operand);
    array = array.rank() == 2 ? array.expanded(0) : array;
    return transpose ? array.transposed() : array;
  };
  sides[0] = {batched(op.getA(), op.getTransposeA())};
  for (Value weights : {Value(op.getB()), Value(op.getUp())})
    if (weights)
      sides[1].push_back(batched(weights, !op.getTransposeB()));
  out = batched(op.getOut());
  for (Value extra : op.getExtras())
    extras.push_back(batched(extra));
}

bool GemmProblem::isDepthMajor(int side) const {
  const Array &array = sides[side][0];
  return bytes() == 1 || array.isContiguous(2) || !array.isContiguous(1);
}

void GemmProblem::swapSides() {
  isSwapped = !isSwapped;
  std::swap(sides[0], sides[1]);
  out = out.transposed();
  for (Array &extra : extras)
    extra = extra.transposed();
}

void GemmProblem::prepareOperands(ScheduleBuilder &b) {
  for (int side : {0, 1}) {
    Region &region = side ? op.getBRegion() : op.getARegion();
    Region *body = region.empty() ? nullptr : &region;
    bool depthMajor = isDepthMajor(side);
    for (Array &array : sides[side])
      array = depthMajor
                  ? withAlignedRows(b, array, body)
                  : withAlignedRows(b, array.transposed(), body).transposed();
  }
}

std::string GemmProblem::name() const {
  return llvm::formatv("{0}gemm_{1}_{2}_{3}_{4}_{5}{6}",
                       parts(0) * parts(1) > 1 ? "gated_" : "",
                       shortName(element()), isDepthMajor(0) ? "mk" : "km",
                       isDepthMajor(1) ? "nk" : "kn",
                       isColumnMajor() ? "nm" : "mn", shortName(out.element),
                       GemmOp(op).getEpilogue().empty() ? "" : "_epilogue");
}

Expr GemmProblem::finish(ScheduleBuilder &b, ArrayRef<Expr> sums,
                         const Corner &corner) const {
  Region &epilogue = GemmOp(op).getEpilogue();
  if (epilogue.empty())
    return sums[0];
  Exprs arguments(sums);
  for (const Array &extra : extras) {
    Array window = extra[corner.matrix];
    tile::Coordinate shape(sums[0].shape());
    for (int64_t d : {0, 1}) {
      if (window.extents[d].constant() == 1)
        shape[d] = 1;
      else
        window = window.from(d, d ? corner.column : corner.row);
    }
    arguments.push_back(b.load(window, shape).f32().broadcast(sums[0].shape()));
  }
  return b.apply(epilogue, arguments);
}

LogicalResult kernel::schedule(ScheduleBuilder &b, GemmOp op) {
  GemmProblem problem(b, op);
  std::optional<GemmTile> tile =
      GemmTile::from(dyn_cast_or_null<GemmTileAttr>(op.getTileAttr()));
  if (!tile)
    return op.emitOpError("has no complete tile; run kernel-configure first");
  if (llvm::Error error = checkTile(*tile, problem, b.gpu))
    return emitError(op.getLoc(), toString(std::move(error)));

  for (const Expr &extent :
       {problem.extent(0), problem.extent(1), problem.depth()})
    b.require(extent <= INT32_MAX - 4096,
              "a GEMM extent of {0} is too large; the limit is 2^31 - 4097",
              extent);
  problem.prepareOperands(b);
  if (tile->swap)
    problem.swapSides();
  (b.gpu.isHopper() ? scheduleWgmma : scheduleMmaSync)(b, problem, *tile);
  return success();
}
