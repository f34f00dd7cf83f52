// What happens to a file before MLIR's parser sees it.

#ifndef KERNEL_MLIR_LIB_TARGET_COMPILER_SOURCETEXT_H
#define KERNEL_MLIR_LIB_TARGET_COMPILER_SOURCETEXT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::kernel {

/// A copy of `bytes` in UTF-8 with no byte-order mark. It refuses text that
/// would overflow the parser's stack, or whose aliases multiply without end.
/// Bytecode is copied as it is.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSourceText(llvm::StringRef bytes, llvm::StringRef name);

} // namespace mlir::kernel

#endif // KERNEL_MLIR_LIB_TARGET_COMPILER_SOURCETEXT_H
