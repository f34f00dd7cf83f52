// Reads a tool's command line.

#ifndef KERNEL_MLIR_TOOLS_FLAGS_H
#define KERNEL_MLIR_TOOLS_FLAGS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::kernel {

/// After an unknown flag, it lists those that `--help` would.
inline bool parseFlags(int argc, char **argv, llvm::StringRef overview) {
  std::string errors;
  llvm::raw_string_ostream stream(errors);
  if (llvm::cl::ParseCommandLineOptions(argc, argv, overview, &stream))
    return true;
  llvm::errs() << errors;
  if (!llvm::StringRef(errors).contains("Unknown command line argument"))
    return false;
  std::vector<std::string> flags;
  for (const auto &[name, option] : llvm::cl::getRegisteredOptions())
    if (option->getOptionHiddenFlag() == llvm::cl::NotHidden)
      flags.push_back(((name.size() > 1 ? "--" : "-") + name).str());
  llvm::sort(flags);
  llvm::errs() << "the flags are " << llvm::join(flags, ", ") << "\n";
  return false;
}

} // namespace mlir::kernel

#endif // KERNEL_MLIR_TOOLS_FLAGS_H
