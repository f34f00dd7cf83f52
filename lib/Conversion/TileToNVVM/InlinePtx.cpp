#include "InlinePtx.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::formatv;

static SmallVector<Value> call(ImplicitLocOpBuilder &b, StringRef text,
                               StringRef constraints, ArrayRef<Type> types,
                               ValueRange operands, bool hasEffects) {
  SmallVector<Type, 1> result(
      types.size() > 1 ? SmallVector<Type>{LLVM::LLVMStructType::getLiteral(
                             b.getContext(), types)}
                       : SmallVector<Type>(types));
  auto op = LLVM::InlineAsmOp::create(
      b, result, operands, text, constraints, hasEffects, false,
      LLVM::TailCallKind::None, nullptr, nullptr);
  if (types.size() <= 1)
    return op->getResults();
  return llvm::map_to_vector(
      llvm::seq<int64_t>(types.size()), [&](int64_t i) -> Value {
        return LLVM::ExtractValueOp::create(b, op.getRes(), i);
      });
}

namespace {
/// Collects operands and hands back their spellings. Results come first.
class Asm {
public:
  explicit Asm(ImplicitLocOpBuilder &b) : b(b) {}

  /// Results, which start as `initial` unless that is empty.
  std::string results(Type type, int64_t count, ValueRange initial = {}) {
    types.assign(count, type);
    constraints.assign(count, "=" + letter(type));
    for (auto [index, value] : llvm::enumerate(initial)) {
      operands.push_back(value);
      constraints.push_back(std::to_string(index));
    }
    return braces(0, count);
  }

  std::string input(Value value) {
    operands.push_back(value);
    constraints.push_back(letter(value.getType()));
    return "$" + std::to_string(constraints.size() - 1);
  }

  std::string inputs(ValueRange values) {
    int64_t first = std::ssize(constraints);
    for (Value value : values)
      input(value);
    return braces(first, std::ssize(constraints));
  }

  SmallVector<Value> emit(const std::string &text, bool hasEffects = true) {
    return call(b, text, llvm::join(constraints, ","), types, operands,
                hasEffects);
  }

private:
  static std::string letter(Type type) {
    if (type.isF32())
      return "f";
    return type.isInteger(1)    ? "b"
           : type.isInteger(16) ? "h"
           : type.isInteger(32) ? "r"
                                : "l";
  }

  static std::string braces(int64_t begin, int64_t end) {
    auto names = llvm::map_range(llvm::seq(begin, end), [](int64_t i) {
      return "$" + std::to_string(i);
    });
    return "{" + llvm::join(names, ", ") + "}";
  }

  ImplicitLocOpBuilder &b;
  SmallVector<Type> types;
  SmallVector<Value> operands;
  SmallVector<std::string> constraints;
};
} // namespace

static std::string accessType(int64_t bytes) {
  return bytes > 4 ? formatv("v{0}.b32", bytes / 4).str()
                   : formatv("b{0}", bytes * 8).str();
}

SmallVector<Value> ptx::loadIf(ImplicitLocOpBuilder &b, Value predicate,
                               Value address, int64_t bytes, bool readOnce) {
  Asm a(b);
  Type word = b.getIntegerType(bytes < 4 ? 16 : 32);
  SmallVector<Value> zeros(llvm::divideCeil(bytes, 4),
                           LLVM::ConstantOp::create(b, word, 0));
  std::string results = a.results(word, std::ssize(zeros), zeros);
  std::string guard = a.input(predicate);
  return a.emit(formatv("@{0} ld.global{1}.{2} {3}, [{4}];", guard,
                        readOnce ? ".L1::no_allocate.L2::128B" : "",
                        accessType(bytes), results, a.input(address)));
}

void ptx::storeIf(ImplicitLocOpBuilder &b, Value predicate, Value address,
                  ValueRange words, int64_t bytes) {
  Asm a(b);
  std::string guard = a.input(predicate), to = a.input(address);
  a.emit(formatv("@{0} st.global.{1} [{2}], {3};", guard, accessType(bytes), to,
                 a.inputs(words)));
}

SmallVector<Value> ptx::atomicIf(ImplicitLocOpBuilder &b, Value predicate,
                                 StringRef mnemonic, Value address,
                                 ArrayRef<SmallVector<Value>> values,
                                 Type word) {
  Asm a(b);
  size_t count = values.empty() ? 1 : values[0].size();
  SmallVector<std::string> operands;
  if (word) {
    SmallVector<Value> zeros(count, LLVM::ConstantOp::create(b, word, 0));
    std::string list = a.results(word, std::ssize(zeros), zeros);
    operands.push_back(count > 1 ? list : "$0");
  }
  operands.push_back("[" + a.input(address) + "]");
  for (const SmallVector<Value> &words : values)
    operands.push_back(count > 1 ? a.inputs(words) : a.input(words[0]));
  return a.emit(formatv("@{0} {1} {2};", a.input(predicate), mnemonic,
                        llvm::join(operands, ", ")));
}

Value ptx::addBF16If(ImplicitLocOpBuilder &b, Value predicate, StringRef scope,
                     Value address, Value bits) {
  Asm a(b);
  a.results(b.getI16Type(), 1);
  std::string guard = a.input(predicate), at = a.input(address);
  std::string steps = formatv(R"(
	.reg .b16 found, expected, sum, one;
	.reg .pred again;
	mov.b16 found, 0;
	@!{0} bra done;
	mov.b16 one, 0x3f80;
	ld.relaxed.{3}.global.b16 found, [{1}];
	retry:
	mov.b16 expected, found;
	fma.rn.bf16 sum, expected, one, {2};
	atom.relaxed.{3}.global.cas.b16 found, [{1}], expected, sum;
	setp.ne.b16 again, found, expected;
	@again bra retry;
	done:
	mov.b16 $0, found;
	)",
                              guard, at, a.input(bits), scope);
  return a.emit("{" + steps + "}")[0];
}

void ptx::fence(ImplicitLocOpBuilder &b, StringRef scope) {
  Asm(b).emit(formatv("fence.acq_rel.{0};", scope));
}

SmallVector<Value> ptx::given(ImplicitLocOpBuilder &b, StringRef text,
                              StringRef constraints, ArrayRef<Type> results,
                              ValueRange inputs, bool hasEffects) {
  // The backend declares a later PTX version where it finds this comment.
  return call(b, ("// tile.inline_ptx\n\t" + text).str(), constraints, results,
              inputs, hasEffects);
}

void ptx::prefetch(ImplicitLocOpBuilder &b, Value address) {
  Asm a(b);
  a.emit(formatv("prefetch.global.L2 [{0}];", a.input(address)));
}

void ptx::storeToPeer(ImplicitLocOpBuilder &b, Value address, int64_t offset,
                      ValueRange values, Value barrier) {
  Asm a(b);
  bool isVector = values.size() > 1;
  std::string to = a.input(address),
              data = isVector ? a.inputs(values) : a.input(values[0]);
  a.emit(formatv("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes"
                 "{0}.f32 [{1}+{2}], {3}, [{4}];",
                 isVector ? ".v" + std::to_string(values.size()) : "", to,
                 offset, data, a.input(barrier)));
}

void ptx::waitForPhase(ImplicitLocOpBuilder &b, Value address, Value parity,
                       bool clusterScope) {
  Asm a(b);
  std::string barrier = a.input(address);
  a.emit(std::string("{\n\t.reg .pred done;\n\tspin:\n\t"
                     "mbarrier.try_wait.parity") +
         (clusterScope ? ".acquire.cluster" : "") + ".shared::cta.b64 done, [" +
         barrier + "], " + a.input(parity) + ";\n\t@!done bra spin;\n\t}");
}

SmallVector<Value> ptx::pin(ImplicitLocOpBuilder &b, ValueRange values) {
  if (values.empty())
    return {};
  Asm a(b);
  a.results(values.front().getType(), std::ssize(values), values);
  return a.emit("");
}

SmallVector<Value> ptx::wgmma(ImplicitLocOpBuilder &b, Type element,
                              int64_t columns, ValueRange accumulator,
                              ArrayRef<WgmmaStep> steps) {
  Asm a(b);
  std::string sums = a.results(b.getF32Type(), columns / 2, accumulator);
  // Built here so that LLVM cannot hoist dozens of them out of a loop.
  std::string text = "{\n\t.reg .b32 low;\n\t.reg .b64 lhs, rhs;\n\t";
  auto describe = [&](StringRef name, const Descriptor &d) {
    text += formatv("add.s32 low, {0}, {1};\n\tmov.b64 {2}, ", a.input(d.base),
                    d.low, name);
    text += "{low, " + std::to_string(d.high) + "};\n\t";
    return name.str();
  };
  bool narrow = element.getIntOrFloatBitWidth() == 8;
  StringRef type = narrow ? "e4m3" : element.isF16() ? "f16" : "bf16";
  for (const WgmmaStep &w : steps) {
    std::string lhs =
        w.lhsWords.empty() ? describe("lhs", w.lhs) : a.inputs(w.lhsWords);
    std::string rhs = describe("rhs", w.rhs);
    text += formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.f32.{2}.{2} {3}, "
                    "{4}, {5}, {6}, 1, 1",
                    columns, narrow ? 32 : 16, type, sums, lhs, rhs,
                    a.input(w.keep));
    if (!narrow && w.lhsWords.empty())
      text += w.lhs.transposed ? ", 1" : ", 0";
    if (!narrow)
      text += w.rhs.transposed ? ", 1" : ", 0";
    text += ";\n\t";
  }
  return a.emit(text + "}");
}

SmallVector<Value> ptx::mmaE4M3(ImplicitLocOpBuilder &b, ValueRange lhs,
                                ValueRange rhs, ValueRange accumulator) {
  Asm a(b);
  std::string sums = a.results(b.getF32Type(), 4, accumulator);
  std::string first = a.inputs(lhs);
  return a.emit(formatv(
      "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {0}, {1}, {2}, {0};",
      sums, first, a.inputs(rhs)));
}
