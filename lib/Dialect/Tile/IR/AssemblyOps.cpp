// `tile.inline_ptx`. LLVM ends the process on some mistakes in inline assembly,
// so all that it would look at is checked here.

#include "Analysis.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

static int64_t elementBits(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

int64_t InlinePtxOp::perRegister(Type type) {
  int64_t bits = elementBits(type);
  return bits == 1 ? 1 : std::clamp<int64_t>(32 / bits, 1, int64_t(getPack()));
}

int64_t InlinePtxOp::bitsOf(char letter) {
  return letter == 'b'                    ? 1
         : letter == 'h' || letter == 'c' ? 16
         : letter == 'r' || letter == 'f' ? 32
         : letter == 'l'                  ? 64
                                          : 0;
}

static SmallVector<StringRef> entriesOf(InlinePtxOp op) {
  SmallVector<StringRef> entries;
  op.getConstraints().split(entries, ',');
  if (entries.back() == "~{memory}")
    entries.pop_back();
  return entries;
}

std::string InlinePtxOp::letters() {
  std::string found;
  for (StringRef entry : entriesOf(*this)) {
    size_t tied = 0;
    found += entry.getAsInteger(10, tied) ? entry.back() : found[tied];
  }
  return found;
}

/// The bits that each register of these values holds.
static SmallVector<int64_t> contentsOf(InlinePtxOp op, TypeRange types) {
  SmallVector<int64_t> contents;
  for (Type type : types)
    contents.append(op.getPack() / op.perRegister(type),
                    op.perRegister(type) * elementBits(type));
  return contents;
}

static LogicalResult verifyConstraints(InlinePtxOp op) {
  SmallVector<int64_t> contents = contentsOf(op, op.getResultTypes());
  size_t results = contents.size();
  llvm::append_range(contents, contentsOf(op, op.getOperandTypes()));
  SmallVector<StringRef> entries = entriesOf(op);
  if (entries.size() != contents.size())
    return op.emitOpError("has ")
           << entries.size() << " constraints for " << results
           << " registers of results and " << contents.size() - results
           << " of operands";

  DenseSet<size_t> ties;
  for (auto [index, entry] : llvm::enumerate(entries)) {
    StringRef letter = entry;
    size_t tied = 0;
    bool isWellPlaced = letter.consume_front("=") == (index < results);
    if (index < results)
      letter.consume_front("&");
    else if (!entry.getAsInteger(10, tied) && tied < results &&
             ties.insert(tied).second)
      letter = entries[tied].take_back();
    int64_t bits = letter.size() == 1 ? InlinePtxOp::bitsOf(letter[0]) : 0;
    if (!isWellPlaced || !bits)
      return op.emitOpError("has the constraint '")
             << entry << "' for $" << index << "; give "
             << (index < results ? "=b, =h, =r, =f or =l"
                                 : "b, h, r, f, l or a result's number");
    if (bits < contents[index])
      return op.emitOpError("has the constraint '")
             << entry << "' for $" << index << ", which holds "
             << contents[index] << " bits";
  }
  return success();
}

static LogicalResult verifyText(InlinePtxOp op) {
  StringRef rest = op.getText();
  if (!llvm::all_of(
          rest, [](char c) { return llvm::isPrint(c) || llvm::isSpace(c); }))
    return op.emitOpError("has a character that is not printable ASCII");
  size_t count = entriesOf(op).size();
  while (!(rest = rest.substr(rest.find('$'))).empty()) {
    StringRef from = rest;
    rest = rest.drop_front();
    if (rest.consume_front("$") || rest.consume_front("{:uid}"))
      continue;
    bool isBraced = rest.consume_front("{");
    size_t number = 0;
    if (rest.consumeInteger(10, number) || number >= count ||
        (isBraced && !rest.consume_front("}")))
      return op.emitOpError("has '")
             << from.take_front(8).take_until(llvm::isSpace)
             << "' in its text; the registers are $0 to $" << count - 1;
  }
  return success();
}

LogicalResult InlinePtxOp::verify() {
  if (getResults().empty())
    return emitOpError("needs a result");
  Type first = getResultTypes().front();
  for (Type type : getOperandTypes())
    if (shapeOf(type) != shapeOf(first))
      return emitOpError("needs operands of the results' shape");
  for (Type type : getResultTypes())
    if (shapeOf(type) != shapeOf(first) || layoutOf(type) != layoutOf(first))
      return emitOpError("needs results of one shape and layout");
  return failure(failed(verifyConstraints(*this)) || failed(verifyText(*this)));
}

void InlinePtxOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
