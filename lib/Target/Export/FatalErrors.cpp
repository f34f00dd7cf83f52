// LLVM has one fatal-error handler for the whole process, and no way to read
// it, so one that is replaced cannot be put back. Instead the linker's `--wrap`
// sends LLVM's reports here first, and those that are not about our code go on
// to the host's handler. CMakeLists.txt lists the same symbols.

#include "FatalErrorTrap.h"

using llvm::StringRef;
using llvm::Twine;
using mlir::kernel::FatalErrorTrap;

namespace mlir::kernel::wrapped {

#define WRAP(name, symbol, Reason)                                             \
  [[noreturn]] void name##Real(Reason) asm("__real__ZN4llvm" symbol);          \
  [[noreturn]] void name(Reason) asm("__wrap__ZN4llvm" symbol);                \
  void name(Reason reason) {                                                   \
    FatalErrorTrap::spring(reason);                                            \
    name##Real(reason);                                                        \
  }

#define WRAP_ALL(code, Reason)                                                 \
  WRAP(internal, "24reportFatalInternalErrorE" code, Reason)                   \
  WRAP(usage, "21reportFatalUsageErrorE" code, Reason)                         \
  [[noreturn]] void reportReal(Reason, bool) asm(                              \
      "__real__ZN4llvm18report_fatal_errorE" code "b");                        \
  [[noreturn]] void report(Reason, bool) asm(                                  \
      "__wrap__ZN4llvm18report_fatal_errorE" code "b");                        \
  void report(Reason reason, bool isCrash) {                                   \
    FatalErrorTrap::spring(reason);                                            \
    reportReal(reason, isCrash);                                               \
  }

WRAP_ALL("PKc", const char *)
WRAP_ALL("NS_9StringRefE", StringRef)
WRAP_ALL("RKNS_5TwineE", const Twine &)

} // namespace mlir::kernel::wrapped
