// Loads, stores and `cp.async` copies of global memory.

#include "InlinePtx.h"
#include "Lowering.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The addresses and bounds of one thread's part of an access.
class GlobalAddresses {
public:
  GlobalAddresses(Lowering &l, const GlobalAccess &access, LayoutAttr layout)
      : l(l), access(access) {
    if (!layout)
      return;
    for (auto [start, stride, bound] :
         llvm::zip(l.origin(layout, access.shape.size()), access.strides,
                   access.bounds)) {
      pitches.push_back(l.scalar(stride) * access.bytes);
      offset = offset + pitches.back() * start;
      room.push_back(l.scalar(bound) - start);
    }
  }

  Expr address(Shape at) {
    Expr sum = l.wrap(l.registerAt(access.address, at));
    Expr &base = bases[sum.value()];
    sum = base.exists() ? base : base = sum + offset;
    for (auto [pitch, step] : llvm::zip(pitches, at))
      sum = step ? sum + pitch * step : sum;
    return sum;
  }

  /// Whether the element at `at` is wanted, leaving out dimension `except`.
  Expr isWanted(Shape at, int64_t except = -1) {
    Expr wanted =
        access.mask ? l.wrap(l.registerAt(access.mask, at)) : Expr(-1);
    for (int64_t d : llvm::seq<int64_t>(at.size())) {
      if (d == except || !access.isRagged(d))
        continue;
      Expr &inside = insides[{d, at[d]}];
      wanted = wanted & (inside.exists() ? inside : inside = at[d] < room[d]);
    }
    return wanted;
  }

  /// How many elements from `at` on are within bounds along `d`.
  Expr remaining(Shape at, int64_t d) { return room[d] - at[d]; }

private:
  Lowering &l;
  const GlobalAccess &access;
  Expr offset = 0;
  Position pitches, room;
  DenseMap<Value, Expr> bases;
  std::map<std::pair<int64_t, int64_t>, Expr> insides;
};
} // namespace

static SmallVector<Run> vectorsOf(const GlobalAccess &access, LayoutAttr layout,
                                  int64_t aligned) {
  if (!layout)
    return {Run{{}, {0}}};
  int64_t length = std::gcd(runLength(layout, access.inner()),
                            std::gcd(access.contiguous(), aligned));
  length = std::gcd(length, std::max<int64_t>(1, access.widest / access.bytes));
  SmallVector<Run> runs =
      Lowering::runsOf(layout, access.shape.size(), access.inner(), length);
  if (access.byColumns)
    llvm::sort(runs, [](const Run &a, const Run &b) {
      return std::tie(a.start.back(), a.start) <
             std::tie(b.start.back(), b.start);
    });
  return runs;
}

/// The 16 bytes at any address, cut from the two aligned pieces around them.
static Registers loadAcross(Lowering &l, const Expr &address,
                            const Expr &wanted) {
  Expr skew = address.i32() & 15, first = address & -16;
  Registers loaded = ptx::loadIf(l.b, l.i1(wanted), first.value(), 16);
  llvm::append_range(loaded, ptx::loadIf(l.b, l.i1(wanted & (skew > 0)),
                                         (first + 16).value(), 16));
  for (int64_t step : {2, 1}) {
    Expr stays = equal(skew & (4 * step), 0);
    for (int64_t i : llvm::seq(4 + step))
      loaded[i] =
          select(stays, l.wrap(loaded[i]), l.wrap(loaded[i + step])).value();
  }
  Value bits = l.i32(skew % 4 * 8);
  return llvm::map_to_vector(llvm::seq(4), [&](int i) -> Value {
    return LLVM::FshrOp::create(l.b, loaded[i + 1], loaded[i], bits);
  });
}

void Lowering::lower(LoadOp op) {
  GlobalAccess access(op);
  LayoutAttr layout = layoutOf(op.getType());
  GlobalAddresses addresses(*this, access, layout);
  SmallVector<Run> runs = vectorsOf(access, layout, 16 / access.bytes);
  bool across = op.getOverread() &&
                std::ssize(runs[0].registers) * access.bytes == 16 &&
                access.aligned() * access.bytes < 16;
  if (!across)
    runs = vectorsOf(access, layout, access.aligned());

  Type element = scalarType(op.getType());
  Registers result(layout ? countOf(layout.getReg()) : 1);
  for (const Run &run : runs) {
    int64_t bytes = std::ssize(run.registers) * access.bytes;
    Expr address = addresses.address(run.start),
         wanted = addresses.isWanted(run.start);
    Registers words = across ? loadAcross(*this, address, wanted)
                             : ptx::loadIf(b, i1(wanted), address.value(),
                                           bytes, op.getReadOnce());
    Value bits =
        words.size() == 1
            ? words[0]
            : pack(words, VectorType::get(words.size(), b.getI32Type()));
    for (auto [reg, value] : llvm::zip(run.registers, unpack(bits, element)))
      result[reg] = value;
  }
  bind(op, std::move(result));
}

void Lowering::lower(StoreOp op) {
  GlobalAccess access(op);
  LayoutAttr layout = layoutOf(op.getValue().getType());
  GlobalAddresses addresses(*this, access, layout);
  Expr owner = layout ? isOwner(layout) : isLeader();
  for (const Run &run : vectorsOf(access, layout, access.aligned())) {
    int64_t bytes = std::ssize(run.registers) * access.bytes;
    auto parts = llvm::map_to_vector(run.registers, [&](int64_t reg) {
      return registers(op.getValue())[reg];
    });
    Registers words =
        bytes < 4
            ? Registers{wrap(pack(parts, b.getIntegerType(bytes * 8)))
                            .as(b.getI16Type())
                            .value()}
            : unpack(pack(parts, VectorType::get(bytes / 4, b.getI32Type())),
                     b.getI32Type());
    ptx::storeIf(b, i1(addresses.isWanted(run.start) & owner),
                 addresses.address(run.start).value(), words, bytes);
  }
}

void Lowering::lower(PrefetchOp op) {
  if (!op.getBytes()) {
    for (Value address : registers(op.getAddresses()))
      ptx::prefetch(b, address);
    return;
  }
  when(isOwner(layoutOf(op.getAddresses().getType())), [&] {
    for (Value address : registers(op.getAddresses()))
      NVVM::CpAsyncBulkPrefetchOp::create(
          b, pointer(wrap(address), 1), scalar(op.getBytes()).value(), Value());
  });
}

void Lowering::lower(CopyOp op) {
  GlobalAccess access(op);
  SharedView view(op.getDestination());
  LayoutAttr layout = op.getLayoutAttr();
  int64_t rank = std::ssize(access.shape), inner = access.inner(),
          bytes = op.pieceBytes(), length = bytes / access.bytes;
  when(isOwner(layout), [&] {
    GlobalAddresses from(*this, access, layout);
    SharedAddresses to(*this, view, origin(layout, rank));
    for (const Run &run : runsOf(layout, rank, inner, length)) {
      // What is not read is filled with zeros.
      Expr size;
      if (access.contiguous() % length)
        size = select(from.isWanted(run.start, inner),
                      clamp(from.remaining(run.start, inner), 0, length) *
                          access.bytes,
                      0);
      else
        size = select(from.isWanted(run.start), bytes, 0);
      NVVM::CpAsyncOp::create(b, to.at(run.start),
                              pointer(from.address(run.start), 1), bytes,
                              bytes == 16 ? NVVM::LoadCacheModifierKind::CG
                                          : NVVM::LoadCacheModifierKind::CA,
                              i32(size));
    }
  });
}

void Lowering::lower(CopyCommitOp) { NVVM::CpAsyncCommitGroupOp::create(b); }

void Lowering::lower(CopyWaitOp op) {
  NVVM::CpAsyncWaitGroupOp::create(b, op.getPending());
}
