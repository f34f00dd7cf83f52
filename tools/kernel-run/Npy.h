// NumPy's array files.

#ifndef KERNEL_MLIR_TOOLS_KERNEL_RUN_NPY_H
#define KERNEL_MLIR_TOOLS_KERNEL_RUN_NPY_H

#include "HostTensor.h"

namespace mlir::kernel::run {

class NpyArray {
public:
  static llvm::Expected<NpyArray> parse(llvm::StringRef bytes);
  static llvm::Expected<NpyArray> read(llvm::StringRef path);

  /// Elements are numbered in row-major order, whatever the file's.
  double get(int64_t element) const;

  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;

private:
  bool isFortranOrder = false;
  bool isBigEndian = false;
  std::string data;
};

/// bf16 and f8E4M3FN, which NumPy lacks, are widened to f32.
llvm::Error writeNpy(llvm::StringRef path, const HostTensor &tensor);

} // namespace mlir::kernel::run

#endif // KERNEL_MLIR_TOOLS_KERNEL_RUN_NPY_H
