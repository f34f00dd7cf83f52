// What every op's lowering needs: registers, thread positions and packing.

#include "Lowering.h"

using namespace mlir;
using namespace mlir::tile;

Lowering::Lowering(KernelOp kernel, LLVM::LLVMFuncOp function,
                   LLVM::GlobalOp shared)
    : kernel(kernel), function(function), gpu(kernel.gpu()),
      b(kernel.getLoc(), kernel.getContext()) {
  Block *entry = function.addEntryBlock(b);
  b.setInsertionPointToStart(entry);
  b.setInsertionPoint(LLVM::ReturnOp::create(b, ValueRange()));
  for (auto [argument, lowered] :
       llvm::zip(kernel.getBody()->getArguments(), entry->getArguments()))
    bind(argument, {lowered});

  auto range =
      b.getAttr<LLVM::ConstantRangeAttr>(32, 0, kernel.getWarps() * warpSize);
  Expr thread = wrap(NVVM::ThreadIdXOp::create(b, b.getI32Type(), range));
  // The remainder gives LLVM back the range that the shuffle hides.
  if (kernel.getOpaqueThreadId())
    thread = shuffle(thread, thread % warpSize, NVVM::ShflKind::idx) %
             int64_t(llvm::PowerOf2Ceil(kernel.getWarps() * warpSize));
  lane = thread % warpSize;
  team.warps = kernel.getWarps();
  team.warp = team.uniformWarp = thread / warpSize;
  if (kernel
          .walk([](Operation *op) {
            return isa<RoleOp, WgmmaOp>(op) ? WalkResult::interrupt()
                                            : WalkResult::advance();
          })
          .wasInterrupted())
    team.uniformWarp = shuffle(team.warp, 0, NVVM::ShflKind::idx);
  sharedBase = wrap(LLVM::PtrToIntOp::create(
      b, b.getI32Type(), LLVM::AddressOfOp::create(b, shared)));

  for (Value argument : entry->getArguments())
    if (isa<LLVM::LLVMPointerType>(argument.getType()))
      when(equal(thread, 0), [&] {
        NVVM::PrefetchOp::create(b, NVVM::PrefetchCacheLevelAttr(),
                                 NVVM::CacheEvictionPriorityAttr(), argument,
                                 Value(), /*tensormap=*/true);
      });
}

Type Lowering::scalarType(Type type) {
  type = getElementTypeOrSelf(type);
  return isa<Float8E4M3FNType>(type) ? b.getI8Type() : type;
}

Value Lowering::registerAt(Value value, Shape coordinate) {
  LayoutAttr layout = layoutOf(value.getType());
  if (!layout)
    return registers(value).front();
  Coordinate own(coordinate);
  for (auto [at, extent] : llvm::zip(own, shapeOf(value.getType())))
    at *= extent > 1;
  return registers(value)[*indexOf(layout.getReg(), own)];
}

Value Lowering::pack(ValueRange parts, Type whole) {
  Value packed = parts.front();
  if (parts.size() > 1) {
    packed = LLVM::PoisonOp::create(
        b, VectorType::get(parts.size(), packed.getType()));
    for (auto [index, part] : llvm::enumerate(parts))
      packed = LLVM::InsertElementOp::create(
          b, packed, part, LLVM::ConstantOp::create(b, b.getI32Type(), index));
  }
  return packed.getType() == whole ? packed
                                   : LLVM::BitcastOp::create(b, whole, packed);
}

Registers Lowering::unpack(Value whole, Type part) {
  auto vector = dyn_cast<VectorType>(whole.getType());
  int64_t bits = getElementTypeOrSelf(whole).getIntOrFloatBitWidth() *
                 (vector ? vector.getNumElements() : 1);
  int64_t count = bits / part.getIntOrFloatBitWidth();
  if (count == 1)
    return {pack(whole, part)};
  Value packed = pack(whole, VectorType::get(count, part));
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t index) -> Value {
    return LLVM::ExtractElementOp::create(
        b, packed, LLVM::ConstantOp::create(b, b.getI32Type(), index));
  });
}

Position Lowering::positionOf(ArrayRef<Digit> digits, const Expr &index,
                              int64_t rank) {
  Position position(rank, 0);
  int64_t weight = 1;
  for (Digit digit : digits) {
    if (digit.stride)
      position[digit.dimension] = position[digit.dimension] +
                                  index / weight % digit.count * digit.stride;
    weight *= digit.count;
  }
  return position;
}

Position Lowering::origin(LayoutAttr layout, int64_t rank) {
  Position position = positionOf(layout.getLane(), lane, rank);
  for (auto [sum, part] :
       llvm::zip(position, positionOf(layout.getWarp(), team.warp, rank)))
    sum = sum + part;
  return position;
}

SmallVector<Run> Lowering::runsOf(LayoutAttr layout, int64_t rank,
                                  int64_t dimension, int64_t length) {
  SmallVector<Run> runs;
  for (int64_t reg : llvm::seq(countOf(layout.getReg()))) {
    Coordinate at = coordinateOf(layout.getReg(), reg, rank);
    if (at[dimension] % length)
      continue;
    Run &run = runs.emplace_back(Run{at, {}});
    for (int64_t i = 0; i < length; ++i, ++at[dimension])
      run.registers.push_back(*indexOf(layout.getReg(), at));
  }
  return runs;
}

Expr Lowering::isOwner(LayoutAttr layout) {
  Expr copy = 0;
  auto add = [&](ArrayRef<Digit> digits, const Expr &index) {
    int64_t weight = 1;
    for (Digit digit : digits) {
      if (!digit.stride)
        copy = copy | index / weight % digit.count;
      weight *= digit.count;
    }
  };
  add(layout.getLane(), lane);
  add(layout.getWarp(), team.warp);
  return equal(copy, 0);
}

Expr Lowering::isElected() {
  if (!gpu.isHopper())
    return equal(lane, 0);
  return wrap(NVVM::ElectSyncOp::create(b, b.getI1Type(), Value()));
}

Expr Lowering::isLeader() {
  return team.warps == 1 ? isElected()
                         : isElected() & equal(team.uniformWarp, 0);
}

Expr Lowering::shuffle(const Expr &value, const Expr &source,
                       NVVM::ShflKind kind) {
  Type type = value.type();
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits == 64) {
    Registers halves = unpack(value.value(), b.getI32Type());
    for (Value &half : halves)
      half = shuffle(wrap(half), source, kind).value();
    return wrap(pack(halves, type));
  }
  Type integer = b.getIntegerType(bits);
  Value word = NVVM::ShflOp::create(b, b.getI32Type(), i32(-1),
                                    i32(value.bitsAs(integer)), i32(source),
                                    i32(31), kind, nullptr);
  return wrap(word).as(integer).bitsAs(type);
}

void Lowering::syncWarp() { NVVM::SyncWarpOp::create(b, i32(-1)); }

void Lowering::when(const Expr &condition, function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(b);
  if (condition.constant().value_or(0) == 0)
    b.setInsertionPointToStart(
        scf::IfOp::create(b, i1(condition), /*withElseRegion=*/false)
            .thenBlock());
  body();
}

Value Lowering::pointer(const Expr &address, unsigned space) {
  return LLVM::IntToPtrOp::create(b, b.getType<LLVM::LLVMPointerType>(space),
                                  address.value());
}
