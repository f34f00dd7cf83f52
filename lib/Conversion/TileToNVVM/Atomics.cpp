// Atomics on global memory.

#include "InlinePtx.h"
#include "Lowering.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// What follows the order and the scope in an instruction on `count` elements.
static std::string operationOf(AtomicOp op, int64_t count) {
  Type element = getElementTypeOrSelf(op.getType());
  std::string bits = std::to_string(element.getIntOrFloatBitWidth());
  switch (op.getKind()) {
  case AtomicKind::max:
  case AtomicKind::min:
    return (stringifyEnum(op.getKind()) + ".s" + bits).str();
  case AtomicKind::umax:
  case AtomicKind::umin:
    return (stringifyEnum(op.getKind()).drop_front() + ".u" + bits).str();
  case AtomicKind::andi:
  case AtomicKind::ori:
  case AtomicKind::xori:
    return (stringifyEnum(op.getKind()).drop_back() + ".b" + bits).str();
  case AtomicKind::exchange:
    return "exch.b" + bits;
  case AtomicKind::compare_exchange:
    return "cas.b" + bits;
  case AtomicKind::load:
  case AtomicKind::store:
    return "b" + bits;
  case AtomicKind::add:
    break;
  }
  if (element.isInteger())
    return "add.u" + bits;
  int64_t words = count * elementBytes(element) / 4;
  std::string vector = words > 1 ? "v" + std::to_string(words) + "." : "";
  if (element.isF32())
    return "add." + vector + "f32";
  return "add.noftz." + vector + (element.isF16() ? "f16" : "bf16") +
         (count > 1 ? "x2" : "");
}

/// The registers in which an instruction takes some elements.
static Registers wordsOf(Lowering &l, Value value, const Run &run) {
  auto parts = llvm::map_to_vector(
      run.registers, [&](int64_t reg) { return l.registers(value)[reg]; });
  int64_t bytes = std::ssize(parts) * elementBytes(value.getType());
  Type word = l.b.getI32Type();
  if (parts.size() > 1)
    return l.unpack(l.pack(parts, VectorType::get(bytes / 4, word)), word);
  Expr bits = l.wrap(l.pack(parts, l.b.getIntegerType(bytes * 8)));
  return {bytes == 1 ? bits.as(l.b.getI16Type()).value() : bits.value()};
}

void Lowering::lower(AtomicOp op) {
  GlobalAccess access(op);
  LayoutAttr layout = layoutOf(op.getType());
  SmallVector<Run> runs{Run{{}, {0}}};
  if (layout)
    runs = runsOf(layout, std::ssize(access.shape), access.inner(),
                  std::gcd(std::gcd(runLength(layout, access.inner()),
                                    access.widest / access.bytes),
                           std::gcd(access.contiguous(), access.aligned())));
  Type element = scalarType(op.getType());
  AtomicKind kind = op.getKind();
  MemoryOrder order = op.getOrder();
  StringRef scope = stringifyEnum(op.getScope());
  bool acquires =
           order == MemoryOrder::acquire || order == MemoryOrder::acq_rel,
       releases =
           order == MemoryOrder::release || order == MemoryOrder::acq_rel;
  bool loops = kind == AtomicKind::add && element.isBF16() && !gpu.isHopper();
  // Each ordered instruction implies a fence, so several share theirs.
  bool fences = loops || runs.size() > 1;
  bool returns = kind != AtomicKind::store &&
                 (acquires || !op.getResult().use_empty() ||
                  llvm::is_contained({AtomicKind::load, AtomicKind::exchange,
                                      AtomicKind::compare_exchange},
                                     kind));
  StringRef opcode = kind == AtomicKind::load    ? "ld"
                     : kind == AtomicKind::store ? "st"
                     : returns                   ? "atom"
                                                 : "red";
  int64_t count = std::ssize(runs[0].registers);
  std::string mnemonic =
      (opcode + "." + stringifyEnum(fences ? MemoryOrder::relaxed : order) +
       "." + scope + ".global." + operationOf(op, count))
          .str();
  Type word = b.getIntegerType(
      count > 1 ? 32 : std::max<unsigned>(16, access.bytes * 8));

  Expr owner = layout ? isOwner(layout) : isLeader();
  if (fences && releases)
    ptx::fence(b, scope);
  Registers result(layout ? countOf(layout.getReg()) : 1,
                   LLVM::ZeroOp::create(b, element));
  for (const Run &run : runs) {
    Value wanted = i1(
        access.mask ? wrap(registerAt(access.mask, run.start)) & owner : owner);
    Value address = registerAt(access.address, run.start);
    auto values = llvm::map_to_vector(op.getValues(), [&](Value value) {
      return wordsOf(*this, value, run);
    });
    Registers old =
        loops
            ? Registers{ptx::addBF16If(b, wanted, scope, address, values[0][0])}
            : ptx::atomicIf(b, wanted, mnemonic, address, values,
                            returns ? word : Type());
    if (old.empty())
      continue;
    Value bits =
        old.size() == 1 ? old[0] : pack(old, VectorType::get(old.size(), word));
    for (auto [reg, value] : llvm::zip(run.registers, unpack(bits, element)))
      result[reg] = value;
  }
  if (fences && acquires)
    ptx::fence(b, scope);
  bind(op, std::move(result));
}

void Lowering::lower(AtomicAddOp op) {
  auto branch = scf::IfOp::create(
      b, b.getI32Type(), i1(team.warps == 1 ? equal(lane, 0) : isLeader()),
      /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  Value old = LLVM::AtomicRMWOp::create(
      b, LLVM::AtomicBinOp::add, pointer(scalar(op.getAddress()), 1),
      scalar(op.getValue()).value(), LLVM::AtomicOrdering::monotonic, "device");
  scf::YieldOp::create(b, old);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, i32(0));
  b.setInsertionPointAfter(branch);
  bind(op,
       {team.warps == 1
            ? shuffle(wrap(branch.getResult(0)), 0, NVVM::ShflKind::idx).value()
            : branch.getResult(0)});
}
