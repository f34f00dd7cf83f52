#include "kernel-mlir-c/Compiler.h"

#include "Handles.h"

#include "kernel-mlir/Target/Compiler.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir::kernel;

KernelMlirStatus kernelMlirCompile(const char *source, size_t size,
                                   const char *targets,
                                   KernelMlirBundle **bundle) {
  REFUSE_NULL(source);
  REFUSE_NULL(targets);
  REFUSE_NULL(bundle);
  *bundle = nullptr;
  llvm::SmallVector<llvm::StringRef> names;
  llvm::StringRef(targets).split(names, ',');
  runtime::Bundle all;
  for (llvm::StringRef target : names) {
    auto compilation = Compilation::create({source, size}, {target.str()});
    if (!compilation)
      return capi::report(compilation.takeError(), KernelMlirCompileError);
    llvm::Expected<runtime::Bundle> one = (*compilation)->bundle();
    if (!one)
      return capi::report(one.takeError(), KernelMlirCompileError);
    llvm::append_range(all.programs, one->programs);
  }
  *bundle = new KernelMlirBundle{std::move(all)};
  return KernelMlirSuccess;
}
