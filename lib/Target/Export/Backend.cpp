#include "Backend.h"

#include "FatalErrorTrap.h"
#include "kernel-mlir/Support/GpuTarget.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

namespace mlir::kernel {

using namespace llvm;

namespace {

/// With no handler, an error diagnostic also ends the process.
struct ErrorCollector : llvm::DiagnosticHandler {
  explicit ErrorCollector(std::string &errors) : errors(errors) {}

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    if (info.getSeverity() == DS_Error) {
      raw_string_ostream stream(errors);
      DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
    }
    return true;
  }

  std::string &errors;
};

} // namespace

static void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3)
      .run(module, modules);
}

Expected<std::string> generateCode(LLVMUnit unit, TargetMachine &machine,
                                   bool asObject) {
  std::string errors;
  SmallString<0> code;
  unit.context->setDiagnosticHandler(std::make_unique<ErrorCollector>(errors));
  unit.module->setTargetTriple(machine.getTargetTriple());
  unit.module->setDataLayout(machine.createDataLayout());
  bool finished = FatalErrorTrap(errors).run([&] {
    optimize(*unit.module, machine);
    raw_svector_ostream stream(code);
    legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                    asObject ? CodeGenFileType::ObjectFile
                                             : CodeGenFileType::AssemblyFile))
      errors += "the target has no code generator";
    else
      passes.run(*unit.module);
  });
  if (!finished) {
    // The abandoned passes still hold handles into both.
    BuryPointer(std::move(unit.module));
    BuryPointer(std::move(unit.context));
  }
  if (!finished || !errors.empty())
    return createStringError("LLVM could not compile this for " +
                             machine.getTargetCPU() + ": " +
                             StringRef(errors).take_front(500).trim());
  return std::string(code);
}

/// Only kernels that need a later version declare it, so that the rest load on
/// older drivers.
static int ptxVersionOf(const Module &module, const GpuTarget &target) {
  int version = target.ptxVersion;
  // Conversions of e4m3 came to sm_90 first.
  if (!target.isHopper() && any_of(module, [](const Function &function) {
        return function.isIntrinsic() && function.getName().contains("e4m3");
      }))
    version = std::max(version, 81);
  for (const Function &function : module)
    for (const Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction))
        if (auto *code = dyn_cast<InlineAsm>(call->getCalledOperand())) {
          StringRef text = code->getAsmString();
          // There is no telling what an author's own text needs.
          if (text.starts_with("// tile.inline_ptx") ||
              (text.contains("mma.sync") && text.contains("e4m3")))
            version = std::max(version, 84);
          if (text.contains("st.async") || text.contains(".global.add.v") ||
              text.contains(".global.add.noftz.v"))
            version = std::max(version, 81);
        }
  return version;
}

Expected<std::string> generatePTX(LLVMUnit unit, const GpuTarget &target) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  for (const Function &function : *unit.module)
    if (function.isDeclaration() && !function.isIntrinsic() &&
        !function.use_empty() &&
        // The driver supplies these two.
        !is_contained({"vprintf", "__assertfail"}, function.getName()))
      return createStringError("the kernel calls '" + function.getName() +
                               "', and no library is linked at run time");
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const Target *backend = TargetRegistry::lookupTarget(triple, error);
  if (!backend)
    return createStringError(error);
  std::unique_ptr<TargetMachine> machine(backend->createTargetMachine(
      triple, target.name,
      "+ptx" + std::to_string(ptxVersionOf(*unit.module, target)), {},
      std::nullopt, std::nullopt, CodeGenOptLevel::Aggressive));
  return generateCode(std::move(unit), *machine, /*asObject=*/false);
}

} // namespace mlir::kernel
