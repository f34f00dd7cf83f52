#include "Source.h"

#include "SourceText.h"
#include "kernel-mlir/Registration.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::kernel;

Source::Source() : context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

llvm::Error Source::parse(StringRef text, StringRef name) {
  auto buffer = readSourceText(text, name);
  if (!buffer)
    return buffer.takeError();
  files.AddNewSourceBuffer(std::move(*buffer), SMLoc());
  parsed = parseSourceFile<ModuleOp>(
      files, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (!parsed)
    return takeError();
  // The bodies of linalg's named ops are made without locations.
  parsed->walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<UnknownLoc>(op->getLoc()) && op->getParentOp())
      op->setLoc(op->getParentOp()->getLoc());
  });
  return succeeded(verify(*parsed)) ? llvm::Error::success() : takeError();
}

llvm::Error Source::runPasses(ModuleOp on,
                              function_ref<void(OpPassManager &)> addPasses,
                              bool verifies) {
  PassManager pm(&context, ModuleOp::getOperationName());
  pm.enableVerifier(verifies);
  addPasses(pm);
  if (failed(pm.run(on)))
    return takeError();
  earlier += std::exchange(recent, {});
  return llvm::Error::success();
}

llvm::Error Source::takeError() {
  std::string text = std::exchange(recent, {});
  return llvm::createStringError(StringRef(text).rtrim());
}
