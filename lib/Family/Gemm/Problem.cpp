// From a kernel.gemm op to a problem, and on to its schedule.

#include "Fma.h"

#include "kernel-mlir/Schedule/Elementwise.h"

using namespace mlir;
using namespace mlir::kernel;

/// An operand as `[batch, rows, columns]`.
static Array batchOf(ScheduleBuilder &b, Value operand,
                     bool transpose = false) {
  Array array = b.array(operand);
  array = array.rank() == 2 ? array.expanded(0) : array;
  return transpose ? array.transposed() : array;
}

GemmProblem::GemmProblem(ScheduleBuilder &b, ScaledGemmOp op)
    : owner(op), givenTile(op.getTileAttr()), region(&op.getEpilogue()),
      isBatchInvariant(op.getBatchInvariant()) {
  sides[0] = {batchOf(b, op.getA())};
  scales[0] = {batchOf(b, op.getAScales())};
  sides[1] = {batchOf(b, op.getB(), true)};
  scales[1] = {batchOf(b, op.getBScales(), true)};
  if (op.getUp()) {
    sides[1].push_back(batchOf(b, op.getUp(), true));
    scales[1].push_back(batchOf(b, op.getUpScales(), true));
  }
  for (Value extra : op.getExtras())
    extras.push_back(batchOf(b, extra));
  out = batchOf(b, op.getOut());
  if (op.getOutScales()) {
    quantised = out;
    outScales = batchOf(b, op.getOutScales());
    out.element = b.getBF16Type();
  }
}

GemmProblem::GemmProblem(ScheduleBuilder &b, GemmOp op)
    : owner(op), op(op), givenTile(op.getTileAttr()), region(&op.getEpilogue()),
      isBatchInvariant(op.getBatchInvariant()) {
  auto batched = [&](Value operand, bool transpose = false) {
    return batchOf(b, operand, transpose);
  };
  sides[0] = {batched(op.getA(), op.getTransposeA())};
  for (Value weights : {Value(op.getB()), Value(op.getUp())})
    if (weights)
      sides[1].push_back(batched(weights, !op.getTransposeB()));
  out = batched(op.getOut());
  for (Value extra : op.getExtras())
    extras.push_back(batched(extra));
  bool needsFma = element().isF32() || (element().isBF16() && !b.gpu.hasBF16());
  onTensorCores =
      op.getTile() ? !isa<FmaTileAttr>(op.getTileAttr()) : !needsFma;
}

static Elementwise::Quantisation inBlocks(const Array &scales) {
  return {scales, scaleBlock, leastGroupMagnitude, largestE4M3};
}

Epilogue GemmProblem::epilogue() const {
  return {outScales ? quantised : out,
          extras,
          region,
          {isWhole[0], isWhole[1]},
          inBlocks(outScales)};
}

bool GemmProblem::quantisesAtOnce(const GemmTile &t,
                                  const GpuTarget &gpu) const {
  return gpu.isHopper() && !t.swap && t.n == scaleBlock * parts(1) &&
         t.splitK == 1 && !t.streamK && t.clusterN == 1;
}

void kernel::launchQuantise(ScheduleBuilder &b, const Array &from,
                            const Array &to, const Array &scales) {
  Elementwise work{"quantise_" + shortName(from.element), from, to};
  work.quantisation = inBlocks(scales);
  work.launch(b);
}

void kernel::withStorableOutput(ScheduleBuilder &b, GemmProblem p,
                                const GemmTile &tile,
                                function_ref<void(GemmProblem &)> launch) {
  if (!p.outScales || p.quantisesAtOnce(tile, b.gpu))
    return launch(p);
  Array scales = std::exchange(p.outScales, {}),
        rounded = b.workspace(p.out.extents, p.out.element);
  p.out = rounded;
  launch(p);
  launchQuantise(b, rounded[0], p.quantised[0], scales[0]);
}

void GemmProblem::setExtent(int dimension, const Expr &value) {
  for (int side : {0, 1})
    for (Array &array : sides[side])
      if (dimension == 2 || dimension == side)
        array.extents[dimension == 2 ? 2 : 1] = value;
  if (dimension < 2)
    out.extents[1 + dimension] = value;
}

bool GemmProblem::isKMajor(int side) const {
  const Array &array = sides[side][0];
  return (onTensorCores && bytes() == 1) || array.isContiguous(2) ||
         !array.isContiguous(1);
}

MmaOperand GemmProblem::operand(int side, const GemmTile &tile,
                                const GpuTarget &gpu,
                                CopyOptions options) const {
  return {.parts = sides[side],
          .extent = side ? tile.n : tile.m,
          .isKMajor = isKMajor(side),
          .options = options,
          .scales = scales[side],
          .isWeights = bool(side) != isSwapped,
          .slice = scaledSlice(tile, *this, gpu)};
}

bool GemmProblem::startsAtAnyRow() const {
  return isKMajor(isSwapped) && isColumnMajor() == isSwapped;
}

int GemmProblem::overlappedDimension(int64_t rows, int64_t columns) const {
  int d = isSwapped;
  int64_t size = d ? columns : rows,
          known = extent(d).constant().value_or(size + 1);
  return known > size && known % size && startsAtAnyRow() ? d : -1;
}

void GemmProblem::swapSides() {
  isSwapped = !isSwapped;
  std::swap(sides[0], sides[1]);
  std::swap(scales[0], scales[1]);
  out = out.transposed();
  for (Array &extra : extras)
    extra = extra.transposed();
}

void GemmProblem::prepareOperands(ScheduleBuilder &b) {
  for (int side : {0, 1}) {
    Region *body = !op ? nullptr : side ? &op.getBRegion() : &op.getARegion();
    if (body && body->empty())
      body = nullptr;
    bool kMajor = isKMajor(side);
    for (Array &array : sides[side])
      array = kMajor
                  ? withAlignedRows(b, array, body)
                  : withAlignedRows(b, array.transposed(), body).transposed();
  }
}

std::string GemmProblem::name() const {
  return llvm::formatv("{7}{0}gemm_{1}_{2}_{3}_{4}_{5}{6}",
                       parts(0) * parts(1) > 1 ? "gated_" : "",
                       shortName(element()), isKMajor(0) ? "mk" : "km",
                       isKMajor(1) ? "nk" : "kn", isColumnMajor() ? "nm" : "mn",
                       shortName(epilogue().out.element),
                       region && !region->empty() ? "_epilogue" : "",
                       hasScales() ? "scaled_" : "");
}

std::string GemmProblem::name(const GemmTile &t, int64_t width) const {
  std::string split = t.isDirect() ? "_direct" : t.splitK > 1 ? "_split" : "";
  return llvm::formatv(
      "{0}_{1}x{2}x{3}{4}{5}{6}{7}", name(), t.m,
      (width && width < t.n ? std::to_string(width) + "of" : "") +
          std::to_string(t.n),
      t.k, t.swap ? "_swap" : "",
      split.empty() ? "" : split + std::to_string(t.splitK),
      t.pingPong ? "_pingpong" : "", t.streamK ? "_streamk" : "");
}

Tiles kernel::splitParts(ScheduleBuilder &b, const GemmProblem &problem,
                         const Tile &accumulator) {
  int side = problem.parts(0) > 1 ? 0 : 1;
  int64_t each = accumulator.shape()[side] / problem.parts(side);
  Tiles parts;
  for (int64_t part : llvm::seq(problem.parts(side)))
    parts.push_back(b.slice(accumulator, side, part * each, each));
  return parts;
}

Tiles kernel::addPartials(const GemmProblem &p, const GemmTile &t,
                          const Int &first, int64_t count,
                          function_ref<Shared(int64_t)> partialOf) {
  int64_t rows = t.m / p.parts(0), columns = t.n / p.parts(1);
  Tiles totals(p.parts(0) * p.parts(1));
  for (int64_t part : llvm::seq(std::ssize(totals)))
    for (int64_t index : llvm::seq(t.splitK)) {
      Tile partial = partialOf(index)
                         .rows(first + part % p.parts(0) * rows, count)
                         .columns(part % p.parts(1) * columns, columns)
                         .read();
      totals[part] = index ? Tile(totals[part] + partial) : partial;
    }
  return totals;
}

LogicalResult kernel::checkAttributes(const GemmProblem &problem) {
  GemmOp op = problem.op;
  if (!op)
    return success();
  if (op.getTile() && !isa<GemmTileAttr, FmaTileAttr>(op.getTileAttr()))
    return op.emitOpError("has tile ")
           << op.getTileAttr()
           << "; give a #kernel.gemm_tile or a #kernel.fma_tile";
  for (NamedAttribute other : op->getDiscardableAttrs())
    if (isa<TransferAttr, OutTransferAttr, GemmTileAttr, FmaTileAttr>(
            other.getValue()))
      return op.emitOpError("has ")
             << other.getName()
             << "; it takes tile, a_transfer, out_transfer and one b_transfer";
  if (problem.onTensorCores &&
      (op.getATransfer() || op.getBTransfer() || op.getOutTransfer()))
    return op.emitOpError(
        "has a transfer attribute, but on tensor cores the swizzle fixes how "
        "operands move; leave it out, or give a #kernel.fma_tile");
  return success();
}

static LogicalResult unconfigured(const GemmProblem &problem) {
  return problem.owner->emitOpError(
      "has no complete tile; run kernel-configure first");
}

static void requireExtentsFit(ScheduleBuilder &b, const GemmProblem &problem) {
  for (int dimension : {0, 1, 2})
    b.require(problem.extent(dimension) <= INT32_MAX - 4096,
              "a GEMM extent of {0} is too large; the limit is 2^31 - 4097",
              problem.extent(dimension));
}

static LogicalResult scheduleOnTensorCores(ScheduleBuilder &b,
                                           const GemmProblem &problem) {
  std::optional<GemmTile> tile =
      tileOf(cast_or_null<GemmTileAttr>(problem.givenTile));
  if (!tile)
    return unconfigured(problem);
  if (llvm::Error error = checkTile(*tile, problem, b.gpu))
    return emitError(problem.owner->getLoc(), toString(std::move(error)));
  withStorableOutput(b, problem, *tile, [&](GemmProblem &p) {
    p.prepareOperands(b);
    if (tile->swap)
      p.swapSides();
    if (tile->isDirect())
      scheduleDirect(b, p, *tile);
    else
      (b.gpu.isHopper() ? scheduleWgmma : scheduleMmaSync)(b, p, *tile);
  });
  return success();
}

LogicalResult GemmOp::schedule(ScheduleBuilder &b) {
  GemmProblem problem(b, *this);
  if (failed(checkAttributes(problem)))
    return failure();
  requireExtentsFit(b, problem);
  if (problem.onTensorCores)
    return scheduleOnTensorCores(b, problem);
  if (!getTile())
    return unconfigured(problem);
  auto configs = fmaCandidates(problem, b.gpu);
  if (!configs)
    return mlir::emitError(getLoc(), toString(configs.takeError()));
  scheduleFma(b, problem, configs->front());
  return success();
}

LogicalResult ScaledGemmOp::schedule(ScheduleBuilder &b) {
  GemmProblem problem(b, *this);
  requireExtentsFit(b, problem);
  return scheduleOnTensorCores(b, problem);
}
