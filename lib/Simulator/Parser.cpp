// Reads the text of a PTX module, and decodes one of its entries.

#include "Decoder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::kernel::simulator {

std::string Program::quote(uint32_t line) const {
  StringRef rest = text;
  for (uint32_t skipped = 1; skipped < line; ++skipped)
    rest = rest.split('\n').second;
  SmallVector<StringRef> words;
  llvm::SplitString(rest.split('\n').first, words);
  std::string shown = llvm::join(words, " ");
  // A wgmma lists up to 128 registers.
  if (shown.size() > 200)
    shown.replace(120, shown.size() - 190, " ... ");
  std::string source;
  if (auto next = sourcePlaces.upper_bound(line);
      next != sourcePlaces.begin()) {
    SourcePlace place = std::prev(next)->second;
    if (auto file = sourceFiles.find(place.file);
        place.line && file != sourceFiles.end())
      source = (file->second + ":" + Twine(place.line) + ":" +
                Twine(place.column) + ": ")
                   .str();
  }
  return source + "PTX line " + std::to_string(line) + ": " + shown;
}

/// Numbers the instructions in reverse post-order, and marks the joins.
static void rankInstructions(std::vector<Instruction> &code) {
  std::vector<bool> seen(code.size());
  std::vector<uint32_t> stack = {0};
  seen[0] = true;
  uint32_t rank = code.size();
  while (!stack.empty()) {
    uint32_t pc = stack.back();
    Instruction &at = code[pc];
    bool branches = at.kind == Instruction::Kind::Branch;
    bool continues =
        at.guard || (!branches && at.kind != Instruction::Kind::Exit);
    auto visit = [&](uint32_t successor) {
      if (seen[successor])
        return false;
      seen[successor] = true;
      stack.push_back(successor);
      return true;
    };
    if (branches)
      code[at.branchTarget].isJoin = true;
    if (at.needs != Instruction::Needs::AnyLanes)
      at.isJoin = true;
    if ((branches && visit(at.branchTarget)) || (continues && visit(pc + 1)))
      continue;
    at.rank = --rank;
    stack.pop_back();
  }
}

namespace {

class Parser {
public:
  explicit Parser(Program &program)
      : program(program), symbols(program), rest(program.text) {
    advance();
  }

  llvm::Error parseModule();

private:
  static constexpr size_t maxDepth = 64;
  static constexpr uint32_t maxParameterBytes = 4096;
  static constexpr uint32_t maxLocalBytes = 1 << 16;

  void advance();
  void skipLine();
  bool take(StringRef expected);
  void expect(StringRef expected);
  StringRef takeWord();
  uint64_t takeNumber();
  uint32_t takeCount();
  Dim3 takeDim3();
  void fail(const Twine &message) { failAt(line, message); }
  void failAt(uint32_t where, const Twine &message);
  /// False after a failure too, which ends every loop.
  bool more() const { return !token.empty(); }

  void parseVersion();
  void parseTarget();
  void parseSourceFile();
  void parseSourcePlace();
  void parseSharedArray();
  void parseText();
  void parseLocal(uint32_t start);
  void parseEntry();
  void skipPrototype();
  void skipEntry();
  void parseParameter();
  void parseBody();
  void parseRegisters();
  void parseStatement();
  Operand parseAtom();
  Operand parseList(StringRef open = "{", StringRef close = "}");
  Operand parseOperand();

  Program &program;
  Symbols symbols;
  StringRef rest, token;
  uint32_t line = 1;
  /// Only calls have a use for local memory. Anywhere else it is a tile that
  /// the compiler has failed to keep in registers.
  bool mayCall = false;
  std::map<std::pair<StringRef, uint32_t>, uint32_t> locals;
  std::string failure;
};

} // namespace

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
}

void Parser::advance() {
  while (true) {
    size_t skipped = rest.find_first_not_of(" \t\r\n");
    if (skipped == 0 && rest.starts_with("//"))
      skipped = rest.find('\n');
    else if (skipped == 0 && rest.starts_with("/*"))
      skipped = std::min(rest.find("*/"), rest.size()) + 2;
    if (skipped == 0)
      break;
    line += rest.take_front(skipped).count('\n');
    rest = rest.substr(skipped);
    if (rest.empty())
      break;
  }
  size_t length = 0;
  if (rest.starts_with("\""))
    length = std::min(rest.find_first_of("\"\n", 1), rest.size()) + 1;
  else
    while (length < rest.size()) {
      if (isWordCharacter(rest[length]))
        ++length;
      else if (length > 0 && rest.substr(length).starts_with("::"))
        length += 2;
      else
        break;
    }
  token = rest.take_front(std::max<size_t>(length, 1));
  rest = rest.substr(token.size());
}

void Parser::skipLine() {
  rest = rest.substr(rest.find('\n'));
  advance();
}

void Parser::failAt(uint32_t where, const Twine &message) {
  if (failure.empty())
    failure = ("cannot load kernel '" + program.name + "': " + message +
               "\n  " + program.quote(where))
                  .str();
  rest = token = "";
}

bool Parser::take(StringRef expected) {
  if (token != expected)
    return false;
  advance();
  return true;
}

void Parser::expect(StringRef expected) {
  if (!take(expected))
    fail("expected '" + expected + "', not '" + token + "'");
}

StringRef Parser::takeWord() {
  StringRef word = token;
  if (word.empty() || !isWordCharacter(word[0]))
    fail("expected a name, not '" + word + "'");
  advance();
  return word;
}

/// Floats are given as the bits of an f32.
uint64_t Parser::takeNumber() {
  bool negative = take("-");
  StringRef digits = token;
  uint64_t value = 0;
  double real = 0;
  if (digits.contains('.') && !digits.getAsDouble(real)) {
    advance();
    return std::bit_cast<uint32_t>(float(negative ? -real : real));
  }
  digits.consume_back("U");
  bool isFloat = !negative && digits.consume_front_insensitive("0f");
  if (digits.getAsInteger(isFloat ? 16 : 0, value))
    fail("expected a number, not '" + token + "'");
  advance();
  return negative ? -value : value;
}

uint32_t Parser::takeCount() {
  constexpr uint32_t limit = 1 << 16;
  uint64_t count = takeNumber();
  if (count >= 1 && count <= limit)
    return count;
  fail("expected a count from 1 to " + Twine(limit) + ", not " + Twine(count));
  return 1;
}

Dim3 Parser::takeDim3() {
  Dim3 extents = {takeCount(), 1, 1};
  for (unsigned axis = 1; axis < 3 && take(","); ++axis)
    extents[axis] = takeCount();
  return extents;
}

llvm::Error Parser::parseModule() {
  while (more()) {
    if (token == ".file") {
      parseSourceFile();
    } else if (take(".version")) {
      parseVersion();
    } else if (take(".target")) {
      parseTarget();
    } else if (take(".address_size")) {
      expect("64");
    } else if (take(".extern")) {
      token == ".func" ? skipPrototype() : parseSharedArray();
    } else if (take(".global")) {
      parseText();
    } else if (take(".section")) {
      skipEntry();
    } else {
      take(".visible");
      expect(".entry");
      if (program.instructions.empty() && take(program.name))
        parseEntry();
      else
        skipEntry();
    }
  }
  if (!failure.empty())
    return llvm::createStringError(failure);
  if (program.instructions.empty())
    return llvm::createStringError("the PTX has no .entry called '" +
                                   program.name + "'");
  rankInstructions(program.instructions);
  return llvm::Error::success();
}

void Parser::parseVersion() {
  auto [whole, tenths] = token.split('.');
  uint8_t major = 0, minor = 0;
  if (whole.getAsInteger(10, major) || tenths.getAsInteger(10, minor))
    fail("unknown .version '" + token + "'");
  program.version = 10 * major + minor;
  skipLine();
}

void Parser::parseTarget() {
  StringRef name = token;
  program.archSpecific = name.consume_back("a");
  if (!name.consume_front("sm_") || name.getAsInteger(10, program.capability))
    fail("unknown .target '" + token + "'");
  skipLine();
}

void Parser::parseSourceFile() {
  StringRef fields = rest.split('\n').first.trim();
  uint32_t number = 0;
  if (!fields.consumeInteger(10, number)) {
    std::string &name = program.sourceFiles[number];
    fields = fields.split('"').second.rsplit('"').first;
    while (!fields.empty()) {
      bool isEscaped = fields.consume_front("\\");
      uint8_t byte = 0;
      size_t length = 3;
      if (!isEscaped || fields.take_front(3).getAsInteger(8, byte)) {
        byte = fields.empty() ? '\\' : fields.front();
        length = 1;
      }
      name += char(byte);
      fields = fields.substr(length);
    }
  }
  skipLine();
}

void Parser::parseSourcePlace() {
  StringRef fields = rest.split('\n').first;
  SourcePlace place = {};
  for (uint32_t *field : {&place.file, &place.line, &place.column}) {
    fields = fields.ltrim();
    fields.consumeInteger(10, *field);
  }
  program.sourcePlaces[line] = place;
  skipLine();
}

/// An array of bytes with its values.
void Parser::parseText() {
  if (take(".align"))
    takeCount();
  expect(".b8");
  StringRef name = takeWord();
  expect("[");
  uint32_t bytes = takeCount();
  expect("]");
  std::string &text = program.texts.emplace_back();
  if (take("="))
    for (const Operand &byte : parseList().items)
      text += char(byte.value);
  if (text.size() > bytes)
    fail("'" + name + "' has more values than elements");
  expect(";");
  symbols.declareAddress(name, reinterpret_cast<uint64_t>(text.data()));
}

/// A variable of each thread, in a space that starts at `start`.
void Parser::parseLocal(uint32_t start) {
  uint32_t alignment = take(".align") ? takeCount() : 8;
  std::optional<Type> type = Type::parse(takeWord().substr(1));
  if (!type || type->bits < 8)
    return fail("unknown variable type");
  StringRef name = takeWord();
  uint32_t bytes = type->bits / 8;
  if (take("[")) {
    bytes *= takeCount();
    expect("]");
  }
  // Every call declares the same few names, which can then share their place.
  auto [known, isNew] = locals.try_emplace(
      {name, bytes}, llvm::alignTo(program.localBytes, alignment));
  if (isNew)
    program.localBytes = known->second + bytes;
  if (program.localBytes > maxLocalBytes)
    fail("a thread has more than " + Twine(maxLocalBytes) +
         " bytes of local memory");
  symbols.declareAddress(name, start + known->second);
  expect(";");
}

void Parser::parseSharedArray() {
  expect(".shared");
  if (take(".align"))
    takeCount();
  expect(".b8");
  symbols.declareSharedArray(takeWord());
  for (StringRef punctuation : {"[", "]", ";"})
    expect(punctuation);
}

void Parser::skipPrototype() {
  mayCall = true;
  while (more() && !take(";"))
    advance();
}

void Parser::skipEntry() {
  for (int depth = 0; more(); advance()) {
    depth += (token == "{") - (token == "}");
    if (depth <= 0 && take("}"))
      return;
  }
}

void Parser::parseParameter() {
  expect(".param");
  uint32_t alignment = take(".align") ? takeCount() : 1;
  std::optional<Type> type = Type::parse(takeWord().substr(1));
  if (!type || type->bits < 8)
    return fail("unknown parameter type");
  if (take(".ptr")) {
    take(".global");
    if (take(".align"))
      takeCount();
  }
  StringRef name = takeWord();
  uint32_t bytes = type->bits / 8;
  uint32_t offset =
      llvm::alignTo(program.parameterBytes, std::max(alignment, bytes));
  if (take("[")) {
    bytes *= takeCount();
    expect("]");
  }
  program.parameters.push_back({offset, bytes});
  program.parameterBytes = offset + bytes;
  if (program.parameterBytes > maxParameterBytes)
    fail("the parameters take more than " + Twine(maxParameterBytes) +
         " bytes");
  symbols.declareAddress(name, offset);
}

void Parser::parseEntry() {
  if (program.capability == 0)
    fail("expected a .target before the first .entry");
  expect("(");
  while (more() && !take(")")) {
    parseParameter();
    take(",");
  }
  while (more() && token != "{") {
    if (take(".reqntid"))
      program.requiredBlock = takeDim3();
    else if (take(".maxntid"))
      program.largestBlock = takeDim3();
    else if (take(".reqnctapercluster"))
      program.requiredCluster = takeDim3();
    else if (take(".minnctapersm"))
      program.minBlocksPerSm = takeCount();
    else if (take(".maxnreg"))
      program.maxRegisters = takeCount();
    else if (!take(".explicitcluster"))
      fail("unknown directive '" + token + "'");
  }
  parseBody();
}

void Parser::parseBody() {
  expect("{");
  symbols.openScope();
  while (symbols.depth() > 0) {
    if (!more())
      return fail("the kernel has no closing brace");
    if (take("{")) {
      symbols.openScope();
      if (symbols.depth() > maxDepth)
        fail("scopes nest more than " + Twine(maxDepth) + " deep");
    } else if (take("}")) {
      if (std::optional<uint32_t> branch = symbols.closeScope())
        failAt(program.instructions[*branch].line, "unknown label");
    } else if (take(".reg")) {
      parseRegisters();
    } else if (mayCall && take(".local")) {
      parseLocal(0);
    } else if (mayCall && take(".param")) {
      parseLocal(callParameterStart);
    } else if (token == ".loc") {
      parseSourcePlace();
    } else if (token == ".pragma") {
      skipLine();
    } else if (token.starts_with(".")) {
      fail("unknown directive '" + token + "'");
    } else if (!take(";")) {
      parseStatement();
    }
  }
  Instruction &end = program.instructions.emplace_back();
  end.kind = Instruction::Kind::Exit;
  end.line = line;
}

void Parser::parseRegisters() {
  std::optional<Type> type = Type::parse(takeWord().substr(1));
  if (!type)
    return fail("unknown register type");
  do {
    StringRef name = takeWord();
    std::optional<uint64_t> count;
    if (take("<")) {
      count = takeNumber();
      expect(">");
    }
    symbols.declareRegisters(name, type->bits, count);
  } while (take(","));
  expect(";");
}

void Parser::parseStatement() {
  Instruction instruction;
  instruction.line = line;
  if (take("@")) {
    instruction.guardNegated = take("!");
    std::optional<Register> guard = symbols.findRegister(takeWord());
    if (!guard || guard->bits != 1)
      return failAt(instruction.line, "the guard is not a predicate register");
    instruction.guard = guard->slot;
  }
  StringRef word = takeWord();
  if (!instruction.guard && take(":")) {
    if (!symbols.declareLabel(word))
      failAt(instruction.line, "label '" + word + "' is defined twice");
    return;
  }

  std::vector<Operand> operands;
  if (token != ";")
    do {
      operands.push_back(parseOperand());
      if (take("|"))
        operands.emplace_back(parseAtom()).followsBar = true;
    } while (take(","));
  expect(";");
  if (!failure.empty())
    return;
  std::string problem =
      Decoder(program, symbols, instruction, word, operands).decode();
  if (!problem.empty())
    return failAt(instruction.line, problem);
  program.instructions.push_back(std::move(instruction));
}

Operand Parser::parseAtom() {
  Operand atom;
  if (token == "-" || (more() && llvm::isDigit(token[0]))) {
    atom.kind = Operand::Number;
    atom.value = takeNumber();
  } else {
    atom.name = takeWord();
  }
  return atom;
}

Operand Parser::parseList(StringRef open, StringRef close) {
  Operand list;
  list.kind = Operand::List;
  expect(open);
  do
    list.items.push_back(parseAtom());
  while (take(","));
  expect(close);
  return list;
}

Operand Parser::parseOperand() {
  if (token == "{")
    return parseList();
  if (token == "(")
    return parseList("(", ")");
  if (!take("["))
    return parseAtom();
  Operand address;
  address.kind = Operand::Brackets;
  address.items.push_back(parseAtom());
  if (take("+") || token == "-")
    address.value = takeNumber();
  if (take(","))
    address.items.push_back(parseList());
  expect("]");
  return address;
}

llvm::Expected<std::unique_ptr<Program>> parseProgram(StringRef ptx,
                                                      StringRef name) {
  auto program = std::make_unique<Program>();
  program->name = name;
  program->text = ptx;
  if (llvm::Error error = Parser(*program).parseModule())
    return error;
  return program;
}

} // namespace mlir::kernel::simulator
