#include "Blocks.h"

#include "Dialect/Tile/IR/Analysis.h"

#include <numeric>

using namespace mlir;
using namespace mlir::kernel;

// TMA clips only at a tensor's end. To clip at any row, a ragged map has two
// dimensions with the rows' stride: one chooses where the block ends, and one
// counts up to that end from `far` rows before it. A third takes those rows off
// again, by a stride that wraps around 2^64. Moving the map's address back
// would do the same, but TMA touches that address when it fills in zeros.
static constexpr int64_t far = 1 << 30, wrappingStride = int64_t(1) << 34;

Blocks::Blocks(ScheduleBuilder &b, const Array &matrices, int64_t rows,
               int64_t columns, BlockOptions options)
    : b(&b), matrices(matrices), rows(rows), options(options) {
  int64_t bytes = matrices.bytes(), swizzle = std::gcd(128, columns * bytes);
  if (!b.gpu.isHopper() || matrices.rowAlignment() < 16 || swizzle < 32 ||
      rows % 8)
    return;
  Expr isEmpty = b.i1(false);
  for (const Expr &extent : matrices.extents)
    isEmpty = isEmpty | (extent < 1);
  Exprs extents, strides;
  for (auto [extent, stride] : llvm::zip(matrices.extents, matrices.strides)) {
    extents.push_back(max(extent, 1));
    // A stride that is never taken need not keep the promise of alignment.
    strides.push_back(
        select(isEmpty | (extent <= 1), b.i64(16), stride * bytes));
  }
  strides.pop_back();
  // An empty tensor's address may be null, which no map can hold.
  Expr address = select(isEmpty, 16, matrices.address);
  SmallVector<int64_t> box{1, rows / options.sharers, swizzle / bytes};
  if (options.ragged) {
    Expr pitch = strides[1];
    b.require(pitch < wrappingStride,
              "tokens are {0} bytes apart; the limit is 2^34", pitch);
    extents = {far + 1, extents[1] + 1, extents[0], far, extents[2]};
    strides = {wrappingStride - pitch, pitch, strides[0], pitch};
    box.insert(box.begin(), {1, 1});
  } else if (matrices.extents[0].constant() == 1) {
    extents.erase(extents.begin());
    strides.erase(strides.begin());
    box.erase(box.begin());
  }
  map = plan::TensorMapOp::create(
      b, address.value(), b.values(extents, b.getI64Type()),
      b.values(strides, b.getI64Type()), bytes, box, swizzle);
}

SmallVector<Value> Blocks::coordinates(const Corner &at) const {
  bool single = matrices.extents[0].constant() == 1;
  Exprs list{single ? Expr(0) : at.matrix, at.row, at.column};
  if (options.ragged)
    list = {far, at.row + at.rows, list[0], far - at.rows, at.column};

  return b->values(ArrayRef(list).drop_front(single && !options.ragged),
                   b->getI32Type());
}

Array Blocks::window(const Corner &at) const {
  Array array = matrices[at.matrix].from(0, at.row).from(1, at.column);
  return at.rows ? array.take(0, at.rows) : array;
}

void Blocks::load(const Corner &corner, const Shared &to, Slot &slot) const {
  if (map) {
    int64_t share = rows / options.sharers;
    Expr skip =
        options.sharers > 1 ? b->blockId() % options.sharers * share : Expr(0);
    Corner own{corner.matrix, corner.row + skip, corner.column, corner.rows};
    tile::TmaLoadOp::create(*b, map, coordinates(own),
                            to.rows(skip, share).value(), slot.pipe.value(),
                            b->i32(slot.index).value(), options.sharers > 1,
                            options.readOnce);
    return;
  }
  Array from = window(corner);
  if (b->gpu.hasAsyncCopy())
    tile::CopyOp::create(*b, from.address.value(),
                         b->values(from.strides, b->getI64Type()),
                         b->bounds(from, to.shape()), to.value(), nullptr);
  else
    slot.writes.emplace_back(to, b->load(from, to.shape(), slot.wanted));
}

void Blocks::store(const Shared &from, const Corner &corner) const {
  // TMA writes 16 bytes at a time, even past the end of a row.
  const Expr &width = matrices.extents[2];
  int64_t factor =
      width.constant() ? *width.constant() : tile::knownMultiple(width.value());
  if (map && factor * matrices.bytes() % 16 == 0)
    tile::TmaStoreOp::create(*b, from.value(), map, coordinates(corner));
  else
    b->store(from.read(), window(corner));
}

// Below sm_90a, waits count commits, so slots past the end commit too.
Slot Feeder::start(const Expr &index) const {
  Slot slot{pipe, index, index < count};
  if (b.gpu.isHopper()) {
    b.when(slot.wanted, [&] {
      pipe.acquire(index);
      fetch(slot);
      pipe.commit(index);
    });
    return slot;
  }
  pipe.acquire(index);
  b.when(b.gpu.hasAsyncCopy() ? slot.wanted : Expr(true), [&] { fetch(slot); });
  return slot;
}

void Feeder::finish(const Slot &slot) const {
  for (const auto &[to, value] : slot.writes)
    to.write(value);
  if (!b.gpu.isHopper())
    pipe.commit(slot.index);
}

Exprs kernel::pipelinedLoop(ScheduleBuilder &b, const Pipe &pipe,
                            const Expr &count, const Exprs &initial,
                            function_ref<void(Slot &)> fetch,
                            ScheduleBuilder::LoopBody consume) {
  Feeder feeder{b, pipe, count, fetch};
  int64_t lead = pipe.depth() - 1;
  for (int64_t index : llvm::seq(lead))
    feeder.finish(feeder.start(index));
  return b.loop(0, count, 1, initial,
                [&](const Expr &index, const Exprs &carried) {
                  if (!lead)
                    feeder.finish(feeder.start(index));
                  pipe.wait(index, /*ahead=*/std::max<int64_t>(lead - 1, 0));
                  Slot next = lead ? feeder.start(index + lead) : Slot{};
                  Exprs results = consume(index, carried);
                  pipe.release(index);
                  if (lead)
                    feeder.finish(next);
                  return results;
                });
}
