// The input is a .npy file. If it parses, every element is read.

#include "kernel-run/Npy.h"
#include "llvm/Support/MathExtras.h"

using mlir::kernel::run::NpyArray;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto array = NpyArray::parse({reinterpret_cast<const char *>(data), size});
  if (!array) {
    consumeError(array.takeError());
    return 0;
  }
  uint64_t count = 1;
  for (int64_t extent : array->shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  if (count > size)
    llvm::report_fatal_error("the array has more elements than its file");
  for (uint64_t i = 0; i < count; ++i)
    array->get(int64_t(i));
  return 0;
}
