#include "kernel-mlir/Target/Reference.h"

#include "../Compiler/Source.h"
#include "../Export/Backend.h"
#include "../Export/Constants.h"
#include "LowerToHost.h"
#include "kernel-mlir/Target/Export.h"
#include "kernel-mlir/Target/Pipeline.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/TargetSelect.h"

#include <bit>
#include <mutex>

using namespace mlir;
using namespace mlir::kernel;
using llvm::Error;
using llvm::Expected;
namespace orc = llvm::orc;

/// By the names of their globals.
using Constants = llvm::StringMap<runtime::Constant>;

struct ReferenceFunction::State {
  runtime::Plan plan;
  /// For each parameter, the static offset that its memref type adds.
  SmallVector<int64_t> offsets;
  std::shared_ptr<orc::LLJIT> code;
  Constants constants;
  void (*entry)(const uint64_t *words) = nullptr;
};

static std::string bodyName(size_t index) {
  return "reference." + std::to_string(index);
}
static std::string entryName(size_t index) {
  return bodyName(index) + ".entry";
}

/// Adds a function that reads each of a body's arguments from a 64-bit word.
static void addEntry(llvm::Module &module, size_t index) {
  llvm::Function *body = module.getFunction(bodyName(index));
  body->setLinkage(llvm::Function::InternalLinkage);
  llvm::IRBuilder<> b(module.getContext());
  auto *entry = llvm::Function::Create(
      llvm::FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
      llvm::Function::ExternalLinkage, entryName(index), module);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<llvm::Value *> arguments;
  for (llvm::Argument &argument : body->args())
    arguments.push_back(
        b.CreateLoad(argument.getType(),
                     b.CreateConstGEP1_64(b.getInt64Ty(), entry->getArg(0),
                                          argument.getArgNo())));
  b.CreateCall(body, arguments);
  b.CreateRetVoid();
}

/// Leaves declarations in their place, so that weights never pass through LLVM.
static LogicalResult takeConstants(ModuleOp module, Constants &constants) {
  SymbolTable symbols(module);
  for (auto global : module.getOps<memref::GlobalOp>()) {
    if (!isModuleConstant(global))
      continue;
    FailureOr<runtime::Constant> constant = exportConstant(global);
    std::string name = "reference.constant." + std::to_string(constants.size());
    if (failed(constant) || failed(symbols.rename(global, name)))
      return failure();
    constants[name] = *constant;
    global.removeInitialValueAttr();
    global.removeAlignmentAttr();
    global.setPublic();
  }
  return success();
}

/// Arithmetic on bf16 calls this, and only newer versions of libgcc have it. A
/// bf16 is returned in the low half of the register that a float is.
template <typename T>
static float roundToBF16(T value) {
  APFloat number(value);
  bool isInexact = false;
  number.convert(APFloat::BFloat(), APFloat::rmNearestTiesToEven, &isInexact);
  return std::bit_cast<float>(uint32_t(number.bitcastToAPInt().getZExtValue()));
}

static Expected<std::unique_ptr<orc::LLJIT>> load(LLVMUnit unit,
                                                  const Constants &constants) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  host->setRelocationModel(llvm::Reloc::PIC_);
  host->setCodeModel(llvm::CodeModel::Small);
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();
  Expected<std::string> object =
      generateCode(std::move(unit), **machine, /*asObject=*/true);
  if (!object)
    return object.takeError();

  auto jit = orc::LLJITBuilder()
                 .setJITTargetMachineBuilder(*host)
                 .setPlatformSetUp(orc::setUpInactivePlatform)
                 .create();
  if (!jit)
    return jit.takeError();
  // A plugin's dependencies are not among the process's global symbols.
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    auto library = orc::DynamicLibrarySearchGenerator::Load(name, '\0');
    if (!library)
      return library.takeError();
    (*jit)->getMainJITDylib().addGenerator(std::move(*library));
  }
  orc::SymbolMap symbols;
  auto define = [&](StringRef name, auto *address) {
    symbols[(*jit)->mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
  };
  define("__truncsfbf2", roundToBF16<float>);
  define("__truncdfbf2", roundToBF16<double>);
  for (const auto &[name, bytes] : constants)
    define(name, bytes->data());
  if (Error error = (*jit)->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(symbols))))
    return error;
  if (Error error =
          (*jit)->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(*object)))
    return error;
  return jit;
}

static SmallVector<int64_t> staticOffsets(func::FuncOp function) {
  return llvm::map_to_vector(function.getArgumentTypes(), [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    int64_t offset = memref ? memref.getStridesAndOffset().second : 0;
    return ShapedType::isDynamic(offset) ? 0 : offset;
  });
}

Expected<std::vector<std::unique_ptr<ReferenceFunction>>>
ReferenceFunction::compile(StringRef text, StringRef sourceName) {
  Source source;
  if (Error error = source.parse(text, sourceName))
    return error;
  ModuleOp module = source.module();
  if (Error error = source.runPasses(module, buildPreparePipeline))
    return error;

  std::vector<std::unique_ptr<ReferenceFunction>> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    FailureOr<runtime::Plan> plan = exportPlan(function, /*checksOnly=*/true);
    // Under its own name, a function could take the place of one of libm's.
    StringAttr name =
        StringAttr::get(module.getContext(), bodyName(functions.size()));
    if (failed(plan) || failed(SymbolTable(module).rename(function, name)))
      return source.takeError();
    auto state = std::make_unique<State>();
    state->plan = std::move(*plan);
    state->offsets = staticOffsets(function);
    functions.emplace_back(new ReferenceFunction(std::move(state)));
  }
  if (functions.empty()) {
    emitError(module.getLoc(), "the module has no public function");
    return source.takeError();
  }

  Constants constants;
  if (failed(takeConstants(module, constants)))
    return source.takeError();
  if (Error error = source.runPasses(module, buildHostPipeline))
    return error;
  LLVMUnit unit;
  unit.module = translateModuleToLLVMIR(module, *unit.context);
  if (!unit.module)
    return source.takeError();
  for (size_t i = 0; i < functions.size(); ++i)
    addEntry(*unit.module, i);
  std::shared_ptr<orc::LLJIT> code;
  if (Error error = load(std::move(unit), constants).moveInto(code))
    return error;
  for (auto [i, function] : llvm::enumerate(functions)) {
    Expected<orc::ExecutorAddr> address = code->lookup(entryName(i));
    if (!address)
      return address.takeError();
    function->state->code = code;
    function->state->constants = constants;
    function->state->entry = address->toPtr<void(const uint64_t *)>();
  }
  return functions;
}

ReferenceFunction::ReferenceFunction(std::unique_ptr<State> state)
    : state(std::move(state)) {}
ReferenceFunction::~ReferenceFunction() = default;

StringRef ReferenceFunction::name() const { return state->plan.name; }

ArrayRef<runtime::Parameter> ReferenceFunction::parameters() const {
  return state->plan.parameters;
}

const runtime::Plan &ReferenceFunction::plan() const { return state->plan; }

Error ReferenceFunction::run(ArrayRef<runtime::Argument> arguments) const {
  if (Error error = runtime::checkCall(state->plan, arguments))
    return error;
  SmallVector<uint64_t, 64> words;
  for (auto [argument, offset] : llvm::zip(arguments, state->offsets)) {
    if (argument.isScalar) {
      words.push_back(std::bit_cast<uint32_t>(argument.value));
      continue;
    }
    // The fields of a memref descriptor.
    uint64_t base = argument.address - offset * byteWidth(argument.type);
    words.append({base, base, uint64_t(offset)});
    llvm::append_range(words, argument.extents);
    llvm::append_range(words, argument.strides);
  }
  state->entry(words.data());
  return Error::success();
}
