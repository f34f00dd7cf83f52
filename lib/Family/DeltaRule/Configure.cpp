// Which delta-rule tiles can run, and which ones a call gets.

#include "Chunk.h"
#include "Decode.h"

using namespace mlir;
using namespace mlir::kernel;

/// Whether every tile takes the wgmma schedule.
static bool isAlwaysWgmma(DeltaRuleOp op, const GpuTarget &gpu) {
  return gpu.isHopper() && op.getKeySize() <= 128;
}

/// Longer keys fit its registers only in narrow slices, and its shared memory
/// only in two stages, which cannot hold a segment's M.
static bool hasOneWgmmaTile(DeltaRuleOp op, const GpuTarget &gpu) {
  return gpu.isHopper() && op.getKeySize() > 128;
}

bool kernel::usesWgmma(const DeltaTile &t, DeltaRuleOp op,
                       const GpuTarget &gpu) {
  if (op.hasColumnGates())
    return false;
  return isAlwaysWgmma(op, gpu) ||
         (hasOneWgmmaTile(op, gpu) && t.chunk == 64 && t.valueSlice == 64 &&
          t.stages == 2 && (t.segment == 0 || !canSplit(op, gpu)));
}

bool kernel::canSplit(DeltaRuleOp op, const GpuTarget &gpu) {
  // Columns of M decay apart, and f16 lacks the range for that.
  if (op.hasColumnGates() &&
      !(gpu.isHopper() && op.getQ().getType().getElementType().isBF16() &&
        llvm::is_contained({64, 128}, op.getKeySize())))
    return false;
  return !op.getNoSplit() && !op.getBatchInvariant() &&
         2 * op.getKeySize() * op.getKeySize() < gpu.sharedBytes;
}

static int64_t sharedBytes(const DeltaTile &t, DeltaRuleOp op,
                           const GpuTarget &gpu) {
  int64_t keys = 4 * op.getKeySize(), values = 2 * t.valueSlice,
          solution = 4 * t.chunk;
  int64_t factors = 4 * ChunkAlgorithm::factorRows, scratch = 8 * (4 + 2);
  int64_t perToken = usesWgmma(t, op, gpu)
                         ? t.stages * (keys + factors) + 3 * values + solution +
                               (solution + scratch) * (3 - t.valueSlice / 64)
                         : t.stages * (keys + values) + factors + solution +
                               std::max(values, scratch);
  return t.chunk * perToken + 512;
}

llvm::Error kernel::checkTile(const DeltaTile &t, DeltaRuleOp op,
                              const GpuTarget &gpu) {
  bool wgmma = usesWgmma(t, op, gpu);
  if (t.chunk != 64 && (wgmma || t.chunk != 32))
    return refuse("chunk = {0}; give {1}, or 1 for the decode schedule",
                  t.chunk, wgmma ? "64" : "32 or 64");
  if (t.valueSlice != 64 && t.valueSlice != 128)
    return refuse("value_slice = {0}; give 64 or 128", t.valueSlice);
  if (t.stages < (wgmma ? 2 : 1) || t.stages > 4 ||
      (wgmma && t.valueSlice == 64 && t.stages == 3))
    return refuse("stages = {0}; give {1}", t.stages,
                  !wgmma               ? "1 to 4"
                  : t.valueSlice == 64 ? "2 or 4"
                                       : "2 to 4");
  if (t.segment && (*t.segment < 0 || *t.segment > 1 << 20))
    return refuse("segment = {0}; give 0 to 2^20 chunks", *t.segment);
  if (t.segment.value_or(0) && !canSplit(op, gpu))
    return refuse("segment = {0} splits sequences, which no_split, "
                  "batch_invariant or the key size rules out",
                  *t.segment);
  if (t.warmUp && (*t.warmUp < 0 || *t.warmUp > longestWarmUp))
    return refuse("warm_up = {0}; give 0 to {1} chunks", *t.warmUp,
                  longestWarmUp);
  if (t.warmUp.value_or(0) &&
      !(wgmma && op.getG() && canSplit(op, gpu) && t.segment != 0))
    return refuse("warm_up = {0} needs the wgmma schedule, gates, and "
                  "sequences that may be split",
                  *t.warmUp);
  if (t.byLengths && (!wgmma || t.stages == 3 || t.segment.value_or(0)))
    return refuse("by_lengths = 1 needs the wgmma schedule with 2 or 4 stages, "
                  "and no fixed segment");
  // So a short sequence is never split.
  if (t.shortLength < 0 || t.shortLength > 32)
    return refuse("short_length = {0}; give 0 to 32 tokens", t.shortLength);
  if (int64_t bytes = sharedBytes(t, op, gpu); bytes > gpu.sharedBytes)
    return refuse("chunk {0} and value_slice {1} with {2} stages need {3} "
                  "bytes of shared memory; {4} has {5}",
                  t.chunk, t.valueSlice, t.stages, bytes, gpu.name,
                  gpu.sharedBytes);
  return llvm::Error::success();
}

/// The first of the preferred tiles that is legal once `given` is obeyed.
static FailureOr<Attribute> complete(DeltaTileAttr given, int64_t valueSlice,
                                     DeltaRuleOp op, const GpuTarget &gpu) {
  SmallVector<std::pair<int64_t, int64_t>> preferred{{64, 2}, {32, 2}, {32, 1}};
  if (isAlwaysWgmma(op, gpu))
    preferred = {{64, 4}};
  else if (!gpu.hasAsyncCopy())
    preferred = {{64, 1}, {32, 1}};
  std::string reason;
  for (auto [chunk, stages] : preferred) {
    DeltaTile t{given.getChunk().value_or(chunk),
                given.getValueSlice().value_or(valueSlice),
                given.getStages().value_or(stages),
                given.getSegment(),
                given.getShortLength().value_or(0),
                given.getWarmUp(),
                given.getByLengths() == 1};
    llvm::Error error = checkTile(t, op, gpu);
    if (!error)
      return Attribute(DeltaTileAttr::get(
          op.getContext(), t.chunk, t.valueSlice, t.stages, t.segment,
          given.getShortLength(), {}, {}, t.warmUp, given.getByLengths()));
    reason = toString(std::move(error));
  }
  return emitError(op.getLoc(), reason);
}

static LogicalResult addChunked(DeltaTileAttr given, const DeltaBatch &batch,
                                SmallVectorImpl<Variant> &variants) {
  ScheduleBuilder &b = batch.b;
  DeltaRuleOp op = batch.op;
  bool hasChoice = isAlwaysWgmma(op, b.gpu) && op.getValueSize() > 64 &&
                   !given.getValueSlice();
  FailureOr<Attribute> narrow = complete(
      given, hasChoice && given.getStages() == 3 ? 128 : 64, op, b.gpu);
  if (failed(narrow))
    return failure();
  variants.push_back({*narrow, true});
  if (!hasChoice)
    return success();
  FailureOr<Attribute> wide = complete(given, 128, op, b.gpu);
  if (failed(wide))
    return failure();

  // Narrow slices repeat the solving, but take less time a chunk. They win
  // while all of them fit the card at once, unless one long sequence is to be
  // split into enough segments to fill it anyway. The bits are the same either
  // way.
  Int sequences = batch.sequences, tokens = batch.tokens;
  Int slices =
      sequences * (op.getHeads() * llvm::divideCeil(op.getValueSize(), 64));
  Int useNarrow = slices <= b.smCount();
  if (canSplit(op, b.gpu) && given.getSegment() != 0) {
    Int isLong = tokens * op.getHeads() >
                 select(slices * 3 <= b.smCount(), b.i64(1 << 15), 6 << 15);
    // The device can still take narrow slices for a ragged batch.
    useNarrow = useNarrow & ~(isLong & select(equal(sequences, 1),
                                              slices * 2 <= b.smCount(),
                                              b.i1(given.getByLengths() == 1)));
    // Two wide segments win if they can warm up, which only the device knows.
    if (given.getByLengths() == 1 && op.getG() && op.getCuSeqlens())
      useNarrow = useNarrow & ~(equal(sequences, 1) & (tokens >= 16384));
  }
  variants.back().condition = useNarrow;
  variants.push_back({*wide, true});
  return success();
}

/// For the calls that meet `condition`.
static LogicalResult addDecode(DeltaTileAttr given, const DeltaBatch &batch,
                               const Int &condition,
                               SmallVectorImpl<Variant> &variants) {
  auto add = [&](const DecodeTile &t, const Int &when) {
    variants.push_back(
        {DeltaTileAttr::get(given.getContext(), 1, t.valueSlice, {}, {}, {},
                            t.warps, t.lanes, {}, {}),
         when});
  };
  DecodeTile usual = completeDecodeTile(given, batch, /*spread=*/false),
             spread = completeDecodeTile(given, batch, /*spread=*/true);
  if (llvm::Error error = checkTile(usual, batch))
    return emitError(batch.op.getLoc(), toString(std::move(error)));
  if (spread != usual && !given.getValueSlice())
    add(spread, condition & (spread.blocks(batch) <= batch.b.smCount() * 2));
  add(usual, condition);
  return success();
}

/// Up to this length, a sequence costs less token by token than as one chunk.
static constexpr int64_t shortLength = 8;

/// Whether the decode schedule is to take the whole batch. The host knows no
/// length, so all the tokens beyond one for each sequence may belong to one of
/// them. That chain of steps must not outlast a chunk for each head of each
/// sequence, of which the whole GPU runs about eight in the time of a step.
static Int hasFewTokens(const DeltaBatch &batch) {
  if (batch.op.getBatchInvariant())
    return batch.tokens <= shortLength;
  return (batch.tokens <= batch.sequences * shortLength) &
         (batch.tokens - batch.sequences <=
          batch.sequences * batch.heads / 8 + shortLength);
}

/// With gates for each key column, wide slices share the decaying, which bounds
/// a chunk's time. Narrow ones win while all of them fit the card at once,
/// unless sequences are few and long enough to be split.
static void addByColumns(DeltaTileAttr given, const DeltaBatch &batch,
                         SmallVectorImpl<Variant> &variants) {
  ScheduleBuilder &b = batch.b;
  auto add = [&](int64_t valueSlice, const Int &when) {
    variants.push_back({DeltaTileAttr::get(given.getContext(), columnGateChunk,
                                           valueSlice, {}, given.getSegment()),
                        when});
  };
  if (given.getValueSlice() || !b.gpu.isHopper() || batch.valueSize <= 64)
    return add(given.getValueSlice().value_or(64), true);
  Int slices =
      batch.sequences * (batch.heads * llvm::divideCeil(batch.valueSize, 64));
  Int useNarrow = slices <= b.smCount();
  if (canSplit(batch.op, b.gpu) && given.getSegment() != 0)
    useNarrow = useNarrow & ~((slices * 2 <= b.smCount()) &
                              (batch.tokens >= batch.sequences * 2048));
  add(64, useNarrow);
  add(128, true);
}

/// Of a chunked tile, with gates for each key column.
static LogicalResult checkByColumns(DeltaTileAttr given,
                                    const DeltaBatch &batch) {
  Location loc = batch.op.getLoc();
  const GpuTarget &gpu = batch.b.gpu;
  if (given != DeltaTileAttr::get(given.getContext(), columnGateChunk,
                                  given.getValueSlice(), {},
                                  given.getSegment()) ||
      batch.keySize > longestColumnGateKey)
    return emitError(loc, "the tile is ")
           << given << "; with a gate for each key column, give chunk = 1, or "
           << "with K up to " << longestColumnGateKey
           << " chunk = " << columnGateChunk
           << " and at most value_slice and segment";
  if (int64_t slice = given.getValueSlice().value_or(64);
      slice != 64 && (slice != 128 || !gpu.isHopper()))
    return emitError(loc, "value_slice = ")
           << slice << "; give 64, or on sm_90a 128";
  int64_t segment = given.getSegment().value_or(0);
  if (segment < 0 || segment > 1 << 20)
    return emitError(loc, "segment = ") << segment << "; give 0 to 2^20 chunks";
  if (segment && !canSplit(batch.op, gpu))
    return emitError(loc, "segment = ")
           << segment << " splits sequences; with a gate for each key column "
           << "that needs sm_90a, bf16, K = 64 or 128, and neither no_split "
              "nor "
           << "batch_invariant";
  return success();
}

static bool asksForDecode(DeltaTileAttr given, DeltaRuleOp op) {
  return given.getChunk() ? given.getChunk() == 1
                          : given.getWarps() || given.getLanes() ||
                                op.getAcceptedTokens() || op.hasColumnGates();
}

/// The rules that do not depend on what the fields' values are.
static LogicalResult checkFields(DeltaTileAttr given, const DeltaBatch &batch) {
  DeltaRuleOp op = batch.op;
  const GpuTarget &gpu = batch.b.gpu;
  bool isDecode = asksForDecode(given, op);
  if (batch.element.isBF16() && !gpu.hasBF16())
    return emitError(op.getLoc(), "q, k and v are bf16; ")
           << gpu.name << " has tensor cores only for f16";
  if (op.getAcceptedTokens() && !isDecode)
    return emitError(op.getLoc(), "chunk = ")
           << *given.getChunk()
           << "; speculation keeps a state for each token, so give 1";
  if (op.hasColumnGates() && !isDecode)
    return checkByColumns(given, batch);
  if (isDecode &&
      (given.getStages() || given.getSegment() || given.getShortLength() ||
       given.getWarmUp() || given.getByLengths()))
    return emitError(
        op.getLoc(),
        "stages, segment, short_length, warm_up and by_lengths are not fields "
        "of the decode schedule, whose chunk is 1; leave them out");
  if (int64_t flag = given.getByLengths().value_or(0); flag != 0 && flag != 1)
    return emitError(op.getLoc(), "by_lengths = ") << flag << "; give 0 or 1";
  if (!isDecode && (given.getWarps() || given.getLanes()))
    return emitError(op.getLoc(),
                     "warps and lanes are fields of the decode "
                     "schedule; leave them out, or give chunk = 1");
  return success();
}

LogicalResult DeltaRuleOp::configure(ScheduleBuilder &b,
                                     SmallVectorImpl<Variant> &variants) {
  DeltaBatch batch(b, *this);
  auto open = DeltaTileAttr::get(getContext(), {}, {}, {}, {});
  auto given = dyn_cast<DeltaTileAttr>(getTile().value_or(open));
  if (!given)
    return emitOpError("has tile ")
           << getTileAttr() << "; give a #kernel.delta_tile";
  if (failed(checkFields(given, batch)))
    return failure();
  if (hasColumnGates() && given == open && !getAcceptedTokens() &&
      !getBatchInvariant() && getKeySize() <= longestColumnGateKey) {
    if (failed(addDecode(given, batch, hasFewTokens(batch), variants)))
      return failure();
    given = DeltaTileAttr::get(getContext(), columnGateChunk, {}, {}, {});
  }
  if (hasColumnGates() && !asksForDecode(given, *this)) {
    addByColumns(given, batch, variants);
    return success();
  }
  if (asksForDecode(given, *this))
    return addDecode(given, batch, true, variants);
  if (given != open)
    return addChunked(given, batch, variants);
  if (failed(addDecode(given, batch, hasFewTokens(batch), variants)))
    return failure();
  // Splitting by `mma.sync` wins only where whole sequences leave most SMs
  // idle.
  if (hasOneWgmmaTile(*this, b.gpu) && canSplit(*this, b.gpu)) {
    Int items =
        batch.sequences * (batch.heads * llvm::divideCeil(batch.valueSize, 64));
    variants.push_back({DeltaTileAttr::get(getContext(), 64, 64, 2, 0,
                                           shortLength, {}, {}, {}, {}),
                        (items * 8 > b.smCount()) | (batch.tokens <= 2048)});
  }
  return addChunked(
      DeltaTileAttr::get(getContext(), {}, {}, {}, {}, shortLength, {}, {}, {},
                         isAlwaysWgmma(*this, b.gpu) ? std::optional<int64_t>(1)
                                                     : std::nullopt),
      batch, variants);
}

LogicalResult DeltaRuleOp::schedule(ScheduleBuilder &b) {
  DeltaBatch batch(b, *this);
  auto given = dyn_cast_or_null<DeltaTileAttr>(getTileAttr());
  bool isDecode = given && given.getChunk() == 1;
  bool isByColumns =
      hasColumnGates() && given && given.getChunk() == columnGateChunk;
  if (!isByColumns && (!given || !given.getChunk() || !given.getValueSlice() ||
                       !(isDecode ? given.getWarps() && given.getLanes()
                                  : given.getStages().has_value())))
    return emitOpError("has no complete tile; run kernel-configure first");
  if (failed(checkFields(given, batch)))
    return failure();
  b.require(batch.tokens <= 1 << 30,
            "{0} tokens are too many; the limit is 2^30", batch.tokens);

  if (isByColumns) {
    launchColumnGates(DeltaProblem(
        batch, {.chunk = columnGateChunk,
                .valueSlice = given.getValueSlice().value_or(64),
                .segment = canSplit(*this, b.gpu) ? given.getSegment() : 0}));
    return success();
  }
  if (isDecode) {
    DecodeTile tile = completeDecodeTile(given, batch, /*spread=*/false);
    if (llvm::Error error = checkTile(tile, batch))
      return mlir::emitError(getLoc(), toString(std::move(error)));
    launchDecode(batch, tile);
    return success();
  }
  DeltaTile tile{*given.getChunk(),
                 *given.getValueSlice(),
                 *given.getStages(),
                 given.getSegment(),
                 given.getShortLength().value_or(0),
                 given.getWarmUp(),
                 given.getByLengths() == 1};
  if (llvm::Error error = checkTile(tile, *this, b.gpu))
    return mlir::emitError(getLoc(), toString(std::move(error)));
  if (!canSplit(*this, b.gpu))
    tile.segment = 0;
  launchChunked(DeltaProblem(batch, tile));
  return success();
}
