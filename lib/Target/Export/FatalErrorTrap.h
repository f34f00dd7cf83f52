#ifndef KERNEL_MLIR_LIB_TARGET_EXPORT_FATALERRORTRAP_H
#define KERNEL_MLIR_LIB_TARGET_EXPORT_FATALERRORTRAP_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <csetjmp>
#include <utility>

namespace mlir::kernel {

/// While it lives, this thread's fatal errors in LLVM leave `run` and do not
/// end the process. FatalErrors.cpp brings them here.
class FatalErrorTrap {
public:
  explicit FatalErrorTrap(std::string &errors)
      : errors(errors), outer(std::exchange(active, this)) {}
  FatalErrorTrap(const FatalErrorTrap &) = delete;
  ~FatalErrorTrap() { active = outer; }

  /// False if `body` was abandoned, leaking what its frames held.
  bool run(llvm::function_ref<void()> body) {
    if (setjmp(exit))
      return false;
    body();
    return true;
  }

  /// Returns only if this thread has no trap.
  static void spring(const llvm::Twine &reason) {
    if (!active)
      return;
    active->errors += reason.str();
    std::longjmp(active->exit, 1);
  }

private:
  static inline thread_local FatalErrorTrap *active = nullptr;
  std::string &errors;
  FatalErrorTrap *outer;
  std::jmp_buf exit;
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_EXPORT_FATALERRORTRAP_H
