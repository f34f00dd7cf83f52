#include "kernel-mlir/Target/Compiler.h"

#include "../Export/PendingImage.h"
#include "../Pipeline/Halves.h"
#include "Source.h"
#include "kernel-mlir/Support/GpuTarget.h"
#include "kernel-mlir/Target/Export.h"
#include "kernel-mlir/Target/Pipeline.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

#include <mutex>

using namespace mlir;
using namespace mlir::kernel;
using llvm::Error;
using llvm::Expected;

struct Compilation::State {
  /// A module that holds a copy of one kernel alone.
  Expected<OwningOpRef<ModuleOp>> isolate(StringRef name) const {
    Operation *found = source.module().lookupSymbol(name);
    if (!found || isa<func::FuncOp>(found))
      return llvm::createStringError("there is no kernel named '" + name + "'");
    OwningOpRef<ModuleOp> alone = ModuleOp::create(found->getLoc());
    alone.get()->setAttrs(source.module()->getAttrDictionary());
    alone->push_back(found->clone());
    return alone;
  }

  Expected<PendingImage> lower(StringRef name) {
    std::scoped_lock lock(mutex);
    Expected<OwningOpRef<ModuleOp>> alone = isolate(name);
    if (!alone)
      return alone.takeError();
    if (failed(verify(**alone)))
      return source.takeError();
    if (Error error = source.runPasses(**alone, [&](OpPassManager &pm) {
          buildDevicePipeline(pm, lineInfo);
        }))
      return error;
    auto device = (*alone)->lookupSymbol<gpu::GPUModuleOp>(name);
    if (!device)
      return llvm::createStringError("'" + name + "' is not a kernel");
    FailureOr<PendingImage> pending = PendingImage::translate(device);
    if (failed(pending))
      return source.takeError();
    return std::move(*pending);
  }

  const GpuTarget *target = nullptr;
  bool lineInfo = false;
  std::vector<runtime::Program> programs;
  /// Guards `source`. LLVM's share of the work runs outside it.
  std::mutex mutex;
  Source source;
};

Compilation::Compilation(std::unique_ptr<State> state)
    : state(std::move(state)) {}
Compilation::~Compilation() = default;

Expected<std::unique_ptr<Compilation>>
Compilation::create(StringRef text, const CompileOptions &options) {
  Expected<const GpuTarget &> target = GpuTarget::lookup(options.target);
  if (!target)
    return target.takeError();
  auto state = std::make_unique<State>();
  state->target = &*target;
  state->lineInfo = options.lineInfo;
  Source &source = state->source;
  if (Error error = source.parse(text, options.sourceName))
    return error;
  if (Error error = source.runPasses(source.module(), [&](OpPassManager &pm) {
        buildConfigurePipeline(pm, target->name);
      }))
    return error;
  // A call needs few of the kernels, so each is verified when it is lowered.
  if (Error error = source.runPasses(
          source.module(),
          [&](OpPassManager &pm) { buildSchedulePipeline(pm, target->name); },
          /*verifies=*/false))
    return error;
  for (auto function : source.module().getOps<func::FuncOp>())
    if (failed(verify(function)))
      return source.takeError();
  auto programs = exportPrograms(source.module());
  if (failed(programs))
    return source.takeError();
  state->programs = std::move(*programs);
  return std::unique_ptr<Compilation>(new Compilation(std::move(state)));
}

ArrayRef<runtime::Program> Compilation::programs() const {
  return state->programs;
}

std::string Compilation::remarks() const {
  std::scoped_lock lock(state->mutex);
  return state->source.remarks();
}

Expected<runtime::KernelImage> Compilation::image(StringRef kernel) const {
  Expected<PendingImage> pending = state->lower(kernel);
  if (!pending)
    return pending.takeError();
  return std::move(*pending).finish(*state->target);
}

Expected<std::string> Compilation::kernelIR(StringRef kernel) const {
  std::scoped_lock lock(state->mutex);
  Expected<OwningOpRef<ModuleOp>> alone = state->isolate(kernel);
  if (!alone)
    return alone.takeError();
  std::string text;
  llvm::raw_string_ostream stream(text);
  (*alone)->print(stream, OpPrintingFlags().assumeVerified());
  return text;
}

Expected<runtime::Bundle> Compilation::bundle() const {
  runtime::Bundle bundle{state->programs};
  for (runtime::Program &program : bundle.programs)
    for (const std::string &name : program.plan.kernelNames())
      if (Error error = image(name).moveInto(program.images.emplace_back()))
        return error;
  return bundle;
}
