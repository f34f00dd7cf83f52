// `print` and `assert`, as calls to the two functions that CUDA's driver links
// into any kernel that names them.

#include "InlinePtx.h"
#include "Lowering.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

static void call(Lowering &l, StringRef name, Type result,
                 ValueRange arguments) {
  auto type = LLVM::LLVMFunctionType::get(
      result, llvm::to_vector(arguments.getTypes()));
  if (!SymbolTable::lookupSymbolIn(l.function->getParentOp(), name)) {
    OpBuilder outside(l.function);
    LLVM::LLVMFuncOp::create(outside, l.kernel.getLoc(), name, type);
  }
  LLVM::CallOp::create(l.b, type, name, arguments);
}

/// The generic address of a C string.
static Value constantText(Lowering &l, const Twine &text) {
  std::string bytes = text.str() + '\0';
  OpBuilder outside(l.function);
  size_t number = l.function->getBlock()->getOperations().size();
  auto global = LLVM::GlobalOp::create(
      outside, l.kernel.getLoc(),
      LLVM::LLVMArrayType::get(l.b.getI8Type(), bytes.size()),
      /*isConstant=*/true, LLVM::Linkage::Private,
      (l.kernel.getName() + "$text" + Twine(number)).str(),
      l.b.getStringAttr(bytes), /*alignment=*/1, /*addrSpace=*/1);
  return LLVM::AddrSpaceCastOp::create(l.b,
                                       l.b.getType<LLVM::LLVMPointerType>(),
                                       LLVM::AddressOfOp::create(l.b, global));
}

/// As printf takes it: an i64 or an f64.
static Value widen(Lowering &l, Value held, Type element) {
  if (element.isInteger(1))
    return LLVM::ZExtOp::create(l.b, l.b.getI64Type(), held);
  if (element.isInteger())
    return l.wrap(held).as(l.b.getI64Type()).value();
  if (element.isF64())
    return held;
  Value single = isa<Float8E4M3FNType>(element)
                     ? l.fromE4M3(l.wrap(held), l.b.getF32Type())
                     : l.wrap(held).f32().value();
  // Pinned, so that f32 to f64 is the only f64 instruction that LLVM chooses.
  return LLVM::FPExtOp::create(l.b, l.b.getF64Type(),
                               ptx::pin(l.b, single).front());
}

static std::string formatOf(PrintOp op, bool hasTeams, size_t rank) {
  std::string format = "block (%lld, %lld, %lld)";
  if (hasTeams)
    format += " team %lld";
  if (rank)
    format +=
        " [" + llvm::join(SmallVector<StringRef>(rank, "%lld"), ", ") + "]";
  format += ' ';
  for (char c : op.getMessage())
    format.append(c == '%' ? 2 : 1, c);
  StringRef separator = ": ";
  for (Type type : op.getValues().getTypes()) {
    Type element = getElementTypeOrSelf(type);
    format += std::exchange(separator, ", ");
    format += element.isInteger() ? "%lld" : element.isF64() ? "%.17g" : "%.9g";
  }
  return format + '\n';
}

void Lowering::lower(PrintOp op) {
  Value tile = op.firstTile();
  LayoutAttr layout = tile ? layoutOf(tile.getType()) : nullptr;
  size_t rank = tile ? shapeOf(tile.getType()).size() : 0;
  Type word = b.getI32Type(), wide = b.getI64Type();
  Type generic = b.getType<LLVM::LLVMPointerType>();
  SmallVector<Expr> place = {wrap(NVVM::BlockIdXOp::create(b, word)),
                             wrap(NVVM::BlockIdYOp::create(b, word)),
                             wrap(NVVM::BlockIdZOp::create(b, word))};
  bool hasTeams = !team.index.constant();
  if (hasTeams)
    place.push_back(team.index);

  // Only in the entry block is an alloca part of the kernel's fixed frame.
  auto entry = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(),
                                                  &function.getBody().front());
  Value buffer = LLVM::AllocaOp::create(
      entry, generic, wide,
      LLVM::ConstantOp::create(entry, word,
                               place.size() + rank + op.getValues().size()),
      /*alignment=*/8);
  Value format = constantText(*this, formatOf(op, hasTeams, rank));

  when(layout ? isOwner(layout) : isLeader(), [&] {
    Position start = layout ? origin(layout, rank) : Position();
    for (int64_t reg : llvm::seq(layout ? countOf(layout.getReg()) : 1)) {
      Coordinate at =
          layout ? coordinateOf(layout.getReg(), reg, rank) : Coordinate();
      SmallVector<Value> arguments;
      for (const Expr &number : place)
        arguments.push_back(number.as(b, wide).value());
      for (auto [first, step] : llvm::zip(start, at))
        arguments.push_back((first + step).as(b, wide).value());
      for (Value value : op.getValues())
        arguments.push_back(
            widen(*this, registerAt(value, at), getElementTypeOrSelf(value)));
      for (auto [index, argument] : llvm::enumerate(arguments))
        LLVM::StoreOp::create(
            b, argument,
            LLVM::GEPOp::create(b, generic, wide, buffer,
                                ArrayRef<LLVM::GEPArg>{int32_t(index)}));
      call(*this, "vprintf", word, {format, buffer});
    }
  });
  syncWarp();
}

void Lowering::lower(AssertOp op) {
  Expr holds = -1;
  for (Value element : registers(op.getCondition()))
    holds = holds & wrap(element);
  LayoutAttr layout = layoutOf(op.getCondition().getType());
  Value fails = arith::XOrIOp::create(b, i1(holds), i1(-1));
  auto source = op.getLoc()->findInstanceOf<FileLineColLoc>();
  when(wrap(fails) & (layout ? isOwner(layout) : isLeader()), [&] {
    call(*this, "__assertfail", b.getType<LLVM::LLVMVoidType>(),
         {constantText(*this, op.getMessage()),
          constantText(*this, source ? source.getFilename().getValue()
                                     : StringRef("<unknown>")),
          i32(source ? source.getLine() : 0),
          constantText(*this, kernel.getName()),
          /*charSize=*/arith::ConstantIntOp::create(b, 1, 64)});
  });
  syncWarp();
}
