#include "kernel-mlir/Runtime/Driver.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

// The rules are those that CUDA documents for cuTensorMapEncodeTiled.
Error mlir::kernel::runtime::TensorMapSpec::verify() const {
  auto refuse = [](const char *format, auto... values) {
    return createStringError("a tensor map's " +
                             formatv(format, values...).str());
  };
  if (rank < 1 || rank > maxRank)
    return refuse("rank is {0}; it must be 1 to {1}", rank, maxRank);
  if (!is_contained({1U, 2U, 4U, 8U}, elementBytes))
    return refuse("elements have {0} bytes; they must have 1, 2, 4 or 8",
                  elementBytes);
  if (!is_contained({0U, 32U, 64U, 128U}, swizzle))
    return refuse("swizzle is {0}; it must be 0, 32, 64 or 128", swizzle);
  if (address == 0 || address % 16)
    return refuse("address is {0:x}; it must be a non-zero multiple of 16",
                  address);
  for (unsigned d = 0; d < rank; ++d) {
    if (extents[d] < 1 || extents[d] > uint64_t(1) << 32)
      return refuse("extent {0} is {1}; it must be 1 to 2^32", d,
                    int64_t(extents[d]));
    if (box[d] < 1 || box[d] > 256)
      return refuse("box extent {0} is {1}; it must be 1 to 256", d, box[d]);
    if (d + 1 < rank && (strides[d] % 16 || strides[d] >> 40))
      return refuse("stride {0} is {1} bytes; it must be a multiple of 16, "
                    "from 0 to below 2^40",
                    d, int64_t(strides[d]));
  }
  uint32_t rowBytes = box[rank - 1] * elementBytes;
  if (rowBytes % 16)
    return refuse("box rows have {0} bytes; they must have a multiple of 16",
                  rowBytes);
  if (swizzle && rowBytes > swizzle)
    return refuse("box rows have {0} bytes, more than its swizzle's {1}",
                  rowBytes, swizzle);
  return Error::success();
}
