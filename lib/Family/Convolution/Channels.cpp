#include "Convolution.h"

using namespace mlir;
using namespace mlir::kernel;
using tile::warpSize;

ConvBatch::ConvBatch(ScheduleBuilder &b, CausalConvOp op)
    : b(b), op(op), channels(op.getChannels()), taps(op.getTaps()),
      sequences(b, op.getCuSeqlens(), b.array(op.getX()).extents[0]) {}

ConvSequence ConvBatch::findSequence(const Int &number) const {
  ConvSequence s;
  s.first = sequences.startOf(number);
  s.length = max(sequences.startOf(number + 1) - s.first, 0);
  s.slot = b.i32(number);
  if (Array slots = b.array(op.getStateIndices()))
    s.slot = checkedSlot(b, b.load(slots[number]), op.getPadIndexAttr(),
                         Value(op.getConvState()));
  s.hasHistory = s.isReal();
  if (Array flags = b.array(op.getHasInitialState()))
    s.hasHistory = s.hasHistory & ~equal(b.load(flags[number]), 0);
  return s;
}

ConvChannels::ConvChannels(const ConvBatch &batch, const Expr &first,
                           const Int &count, int64_t width, int64_t warps,
                           int64_t vector)
    : p(batch), b(batch.b), first(first), count(count), width(width),
      vector(vector),
      layout(tile::fitLayout(b.getContext(), {{1, warpSize, vector}},
                             {{1, warps, warpSize * vector}}, {1, width})) {
  assert(width % (warps * warpSize * vector) == 0 &&
         "no two threads may hold one channel");
}

ConvChannels ConvChannels::only(const Expr &wanted) const {
  ConvChannels some = *this;
  some.mask = mask & wanted;
  return some;
}

Array ConvChannels::columnsOf(const Array &array) const {
  return array.from(array.rank() - 1, first).take(array.rank() - 1, count);
}

Tile ConvChannels::load(const Array &array, int64_t rows, const Expr &isWanted,
                        bool readOnce) const {
  return b.withLayout(b.load(columnsOf(array), {rows, width},
                             b.i1(isWanted & mask),
                             /*overread=*/false, {.readOnce = readOnce}),
                      tile::fitLayout(layout, {rows, width}));
}

Filter ConvChannels::loadFilter() const {
  Array bias = b.array(p.op.getBias());
  return {load(b.array(p.op.getWeight()).transposed(), p.taps),
          bias ? load(bias.expanded(0), 1) : Tile()};
}

Tile ConvChannels::loadToken(const Int &token, const Int &isWanted,
                             bool readOnce) const {
  return load(b.array(p.op.getX())[token].expanded(0), 1, isWanted, readOnce);
}

Tile ConvChannels::loadInput(const ConvSequence &s, const Int &position) const {
  Int isNew = b.i32(position) >= 0;
  Int isToken = s.isReal() & isNew & (position < s.length),
      isHistory = s.hasHistory & ~isNew;
  Array states = b.array(p.op.getConvState());
  if (!states)
    return loadToken(s.first + position, isToken).f32();
  Array row = b.array(p.op.getX())[s.first + position].expanded(0),
        old = states[s.slot].at(1, b.i32(position) + (p.taps - 1)).expanded(0);
  if (row.element != old.element || vector > 1)
    return select(isNew, load(row, 1, isToken).f32(),
                  load(old, 1, isHistory).f32());
  // With no vectors to lose, one load from either place saves a register.
  row.address = select(isNew, row.address, old.address);
  row.strides[1] = select(isNew, b.i64(row.strides[1]), old.strides[1]);
  return load(row, 1, isToken | isHistory).f32();
}

Tiles ConvChannels::loadHistory(const ConvSequence &s) const {
  Array states = b.array(p.op.getConvState());
  Tile all = states
                 ? load(states[s.slot].transposed(), p.taps - 1, s.hasHistory)
                 : b.withLayout(b.full({p.taps - 1, width}, 0),
                                tile::fitLayout(layout, {p.taps - 1, width}));
  return llvm::map_to_vector<2>(
      llvm::seq(p.taps - 1),
      [&](int64_t row) -> Tile { return b.slice(all, 0, row, 1).f32(); });
}

Tile ConvChannels::convolve(const Filter &filter, ArrayRef<Tile> window) const {
  Tile sum = filter.bias.exists() ? Tile(filter.bias.f32()) : Tile();
  for (auto [tap, input] : llvm::enumerate(window)) {
    Tile weight = b.slice(filter.weights, 0, int64_t(tap), 1).f32();
    sum = sum.exists() ? fma(weight, input.f32(), sum) : weight * input.f32();
  }
  Region &activation = p.op.getActivation();
  return activation.empty() ? sum : b.apply(activation, sum);
}

void ConvChannels::storeToken(const Tile &row, const Int &token,
                              const Int &isWanted) const {
  b.store(b.withLayout(row, layout),
          columnsOf(b.array(p.op.getOut())[token].expanded(0)),
          isWanted & mask);
}

Tile ConvChannels::loadTail(const ConvSequence &s) const {
  if (!p.op.getConvState())
    return {};
  Tiles rows;
  for (int64_t back = p.taps - 1; back > 0; --back)
    rows.push_back(loadInput(s, s.length - back));
  return b.concat(rows, 0);
}

void ConvChannels::storeHistory(const ConvSequence &s, const Tile &tail) const {
  if (Array states = b.array(p.op.getConvState()))
    b.store(b.withLayout(tail, tile::fitLayout(layout, tail.shape())),
            columnsOf(states[s.slot].transposed()), s.isReal() & mask);
}
