// An mlir-opt driver that can also write PTX, machine code or a bundle.

#include "../Flags.h"
#include "Layouts.h"
#include "Resources.h"
#include "Runtime/OutputFile.h"
#include "Target/Compiler/SourceText.h"
#include "kernel-mlir/Dialect/Kernel/TransformOps/TransformOps.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "kernel-mlir/Registration.h"
#include "kernel-mlir/Target/Compiler.h"
#include "kernel-mlir/Target/Export.h"
#include "kernel-mlir/Tools.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::kernel;
namespace cl = llvm::cl;

namespace {

enum class Output { MLIR, PTX, Cubin, Bundle, Resources, Layouts };

/// Lists the choices when it is given another.
struct OutputParser : cl::parser<Output> {
  using parser::parser;
  bool parse(cl::Option &option, StringRef name, StringRef text, Output &to) {
    if (findOption(text) < getNumOptions())
      return parser::parse(option, name, text, to);
    auto choices = llvm::map_range(llvm::seq(getNumOptions()),
                                   [&](unsigned i) { return getOption(i); });
    return option.error("there is no '" + text + "'; the choices are " +
                        llvm::join(choices, ", "));
  }
};

/// Not globals, since the shared library holds every tool.
struct Flags {
  cl::OptionCategory category{"Input and output"};
  cl::opt<std::string> inputPath{cl::Positional, cl::desc("<input file>"),
                                 cl::init("-"), cl::cat(category)};
  cl::opt<std::string> outputPath{"o", cl::desc("Where to write"),
                                  cl::value_desc("file"), cl::init("-"),
                                  cl::cat(category)};
  cl::opt<Output, false, OutputParser> output{
      "emit", cl::desc("What to write"), cl::init(Output::MLIR),
      cl::cat(category),
      cl::values(clEnumValN(Output::MLIR, "mlir", "The IR (default)"),
                 clEnumValN(Output::PTX, "ptx", "One PTX module"),
                 clEnumValN(Output::Cubin, "cubin", "ptxas's output"),
                 clEnumValN(Output::Bundle, "bundle",
                            "Launch plans and PTX, for the runtime"),
                 clEnumValN(Output::Resources, "resources",
                            "Each kernel's registers, memory and occupancy"),
                 clEnumValN(Output::Layouts, "layouts",
                            "A drawing of each tile's layout"))};
  cl::opt<std::string> layoutToDraw{
      "draw-layout", cl::value_desc("#tile.layout<...>"), cl::cat(category),
      cl::desc("Draws one layout as a grid of threads and registers")};
};

LogicalResult emit(ModuleOp module, Output output, raw_ostream &stream) {
  if (output == Output::Layouts)
    return drawLayouts(module, stream);
  if (output == Output::Bundle || output == Output::Resources) {
    FailureOr<runtime::Bundle> bundle = exportBundle(module);
    if (failed(bundle))
      return failure();
    if (output == Output::Bundle)
      stream << bundle->serialize();
    else if (llvm::Error error = printResources(*bundle, stream))
      return emitError(module.getLoc(), toString(std::move(error)));
    return success();
  }
  if (module.getBody()->empty())
    return emitError(module.getLoc(),
                     "the module is empty, so there is no kernel to emit");
  FailureOr<std::string> ptx = exportPTX(module);
  if (failed(ptx))
    return failure();
  llvm::Expected<std::string> code =
      output == Output::PTX
          ? *ptx
          : assemble(*ptx,
                     module->getAttrOfType<StringAttr>(plan::targetAttrName));
  if (!code)
    return emitError(module.getLoc(), toString(code.takeError()));
  stream << *code;
  return success();
}

/// Runs last, and leaves nothing for the driver to print.
struct EmitPass : PassWrapper<EmitPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitPass)
  EmitPass(Output output, raw_ostream &stream)
      : output(output), stream(stream) {}

  void runOnOperation() override {
    if (failed(emit(getOperation(), output, stream)))
      signalPassFailure();
    getOperation().getBody()->clear();
  }

  Output output;
  raw_ostream &stream;
};

LogicalResult run(StringRef inputName, StringRef outputName, Output output,
                  DialectRegistry &registry) {
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputName, &error);
  if (!input) {
    llvm::errs() << error << "\n";
    return failure();
  }
  auto text = readSourceText(input->getBuffer(), input->getBufferIdentifier());
  if (!text) {
    llvm::errs() << toString(text.takeError()) << "\n";
    return failure();
  }

  // A file is written only at the end, so that a failure leaves it as it was.
  std::string result;
  llvm::raw_string_ostream pending(result);
  raw_ostream &stream =
      outputName == "-" ? static_cast<raw_ostream &>(llvm::outs()) : pending;

  const MlirOptMainConfig given = MlirOptMainConfig::createFromCLOptions();
  MlirOptMainConfig config = given;
  bool printsIR = output == Output::MLIR;
  if (!printsIR)
    config.setPassPipelineSetupFn([&](PassManager &pm) {
      LogicalResult status = given.setupPassPipeline(pm);
      pm.addPass(std::make_unique<EmitPass>(output, stream));
      return status;
    });
  if (failed(MlirOptMain(printsIR ? stream : llvm::nulls(), std::move(*text),
                         registry, config)))
    return failure();
  if (outputName == "-")
    return success();
  if (llvm::Error unwritten = runtime::writeOutputFile(
          outputName, [&](raw_ostream &file) { file << result; })) {
    llvm::errs() << "cannot write " << toString(std::move(unwritten)) << "\n";
    return failure();
  }
  return success();
}

} // namespace

int mlir::kernel::kernelOptMain(int argc, char **argv) {
  static Flags flags;
  // So far the only other flags are those of LLVM's optimiser and back end.
  cl::HideUnrelatedOptions(flags.category);
  DialectRegistry registry;
  registerDialects(registry);
  registerTransformOps(registry);
  registerPasses();
  transform::registerInterpreterPass();
  transform::registerPreloadLibraryPass();
  registerCanonicalizer();
  registerCSE();
  registerGpuAsyncRegionPass();
  registerLoopInvariantCodeMotion();
  registerSymbolDCE();
  bufferization::registerOneShotBufferizePass();

  if (!parseFlags(argc, argv,
                  registerCLIOptions("The kernel-mlir optimiser and compiler\n",
                                     registry)))
    return EXIT_FAILURE;
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, flags.inputPath, flags.outputPath, registry));
  llvm::setBugReportMsg("kernel-opt crashed, which is a bug in kernel-mlir.\n");
  llvm::InitLLVM init(argc, argv);
  if (flags.layoutToDraw.getNumOccurrences())
    return asMainReturnCode(drawLayout(flags.layoutToDraw, llvm::outs()));
  return asMainReturnCode(
      run(flags.inputPath, flags.outputPath, flags.output, registry));
}
