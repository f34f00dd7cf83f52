#include "SourceText.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

static constexpr size_t depthLimit = 200, aliasBytesLimit = 1 << 24;

namespace {
/// Follows just enough of MLIR's syntax to tell how deep its parser, and later
/// each walk of an attribute or type, will recurse.
class NestingCheck {
public:
  NestingCheck(StringRef text, StringRef name) : text(text), name(name) {}
  Error run();

private:
  /// An alias, with those that it uses written out.
  struct Extent {
    size_t depth = 0, bytes = 0;
  };
  struct Bracket {
    char closer;
    /// Each operator of an affine expression, and each dimension, is a level
    /// too.
    size_t outerDepth;
  };

  StringRef nextToken();
  void follow(StringRef token);
  Error refuse(StringRef token, const Twine &why) const;

  StringRef text, name, rest = text;
  SmallVector<Bracket> open;
  size_t depth = 0;
};
} // namespace

StringRef NestingCheck::nextToken() {
  auto isWordPart = [](char c) { return isAlnum(c) || c == '_' || c == '.'; };
  size_t length = 1;
  if (rest.starts_with("//")) {
    length = rest.find_first_of("\r\n");
  } else if (rest.front() == '"') {
    while (length < rest.size() && rest[length] != '"' && rest[length] != '\n')
      length += 1 + (rest[length] == '\\');
    ++length;
  } else if (rest.starts_with("->") || rest.starts_with("<=") ||
             rest.starts_with(">=")) {
    length = 2;
  } else if (rest.front() == '#' || rest.front() == '!') {
    length = rest.find_if_not(
        [&](char c) { return isWordPart(c) || c == '-' || c == '$'; }, 1);
  } else if (isWordPart(rest.front())) {
    length = rest.find_if_not(isWordPart);
  }
  StringRef token = rest.take_front(length);
  rest = rest.substr(token.size());
  return token;
}

void NestingCheck::follow(StringRef token) {
  constexpr StringLiteral openers = "([{<", closers = ")]}>";
  if (size_t kind = openers.find(token); token.size() == 1 && kind < 4) {
    open.push_back({closers[kind], depth++});
  } else if (!open.empty() && token == StringRef(&open.back().closer, 1)) {
    depth = open.pop_back_val().outerDepth;
  } else if (is_contained({"+", "-", "*", "mod", "floordiv", "ceildiv"},
                          token)) {
    ++depth;
  } else if (isDigit(token.front()) || token.front() == 'x') {
    depth += token.count('x');
  } else if (token == "," || token == ":" || token == "=") {
    depth = open.empty() ? 0 : open.back().outerDepth + 1;
  }
}

Error NestingCheck::refuse(StringRef token, const Twine &why) const {
  StringRef before = text.take_front(token.data() - text.data());
  return createStringError(formatv("{0}:{1}:{2}: error: {3}", name,
                                   before.count('\n') + 1,
                                   before.size() - before.rfind('\n'), why));
}

Error NestingCheck::run() {
  StringMap<Extent> aliases;
  Extent *defining = nullptr;
  while (!(rest = rest.ltrim()).empty()) {
    StringRef token = nextToken();
    bool isAlias = token.front() == '#' || token.front() == '!';
    if (isAlias && open.empty() && rest.ltrim().starts_with('=')) {
      defining = &aliases[token];
      continue;
    }
    // Every op that may stand in a module has a symbol or a region.
    if (open.empty() && (token == "@" || token == "module"))
      defining = nullptr;
    follow(token);
    Extent used = isAlias ? aliases.lookup(token) : Extent();
    if (depth + used.depth > depthLimit)
      return refuse(token, "this nests too deeply; the limit is " +
                               Twine(depthLimit) +
                               " levels of brackets, aliases or dimensions");
    if (!defining)
      continue;
    defining->depth = std::max(defining->depth, depth + used.depth);
    defining->bytes += used.bytes + token.size();
    if (used.bytes && defining->bytes > aliasBytesLimit)
      return refuse(token, "this alias would have more than " +
                               Twine(aliasBytesLimit) +
                               " bytes once those in it are written out");
  }
  return Error::success();
}

Expected<std::unique_ptr<MemoryBuffer>>
mlir::kernel::readSourceText(StringRef bytes, StringRef name) {
  if (isBytecode(MemoryBufferRef(bytes, name)))
    return MemoryBuffer::getMemBufferCopy(bytes, name);
  // PowerShell's `>` writes UTF-16.
  std::string converted;
  if (ArrayRef<char> units(bytes.data(), bytes.size());
      hasUTF16ByteOrderMark(units)) {
    if (!convertUTF16ToUTF8String(units, converted))
      return createStringError(name + ": error: this is not valid UTF-16");
    bytes = converted;
  }
  bytes.consume_front("\xEF\xBB\xBF");
  if (Error error = NestingCheck(bytes, name).run())
    return error;
  return MemoryBuffer::getMemBufferCopy(bytes, name);
}
