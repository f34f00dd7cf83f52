#include "kernel-mlir/Runtime/Signature.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace mlir::kernel::runtime {

char ArgumentError::ID;

namespace {
struct TypeInfo {
  StringLiteral spelling;
  unsigned bytes;
};
} // namespace

static constexpr TypeInfo types[] = {{"f16", 2}, {"bf16", 2},     {"f32", 4},
                                     {"f64", 8}, {"f8E4M3FN", 1}, {"i8", 1},
                                     {"i32", 4}, {"i64", 8}};

StringRef spelling(ElementType type) { return types[int(type)].spelling; }

unsigned byteWidth(ElementType type) { return types[int(type)].bytes; }

std::optional<ElementType> parseElementType(StringRef spelling) {
  for (auto [index, type] : enumerate(types))
    if (type.spelling == spelling)
      return ElementType(index);
  return std::nullopt;
}

static Error checkArgument(const Parameter &parameter, const Argument &given) {
  auto refuse = [&](const char *format, auto... values) {
    return make_error<ArgumentError>("argument '" + parameter.name + "' " +
                                     formatv(format, values...).str());
  };
  if (given.isScalar != parameter.isScalar)
    return refuse("must be a {0}", parameter.isScalar ? "scalar" : "tensor");
  if (given.type != parameter.type)
    return refuse("has type {0}; it must be {1}", spelling(given.type),
                  spelling(parameter.type));
  if (given.isScalar)
    return Error::success();
  size_t rank = parameter.extents.size();
  if (given.extents.size() != rank)
    return refuse("has rank {0}; it must be {1}", given.extents.size(), rank);
  if (given.strides.size() != rank)
    return refuse("has {0} strides; it needs {1}", given.strides.size(), rank);

  bool empty = false;
  for (size_t d = 0; d < rank; ++d) {
    int64_t extent = given.extents[d], fixed = parameter.extents[d];
    if (extent < 0)
      return refuse("has the negative extent {0} in dimension {1}", extent, d);
    if (fixed != Parameter::dynamic && extent != fixed)
      return refuse("has extent {0} in dimension {1}; it must be {2}", extent,
                    d, fixed);
    empty |= extent == 0;
  }
  if (empty)
    return Error::success();

  if (given.address == 0)
    return refuse("has {0} address", "a null");
  if (given.address & (parameter.addressAlignment - 1))
    return refuse("is at address {0:x}; it must be a multiple of {1} bytes",
                  given.address, parameter.addressAlignment);
  for (size_t d = 0; d < rank; ++d) {
    int64_t stride = given.strides[d], fixed = parameter.strides[d];
    if (given.extents[d] == 1 || stride == fixed)
      continue;
    if (fixed != Parameter::dynamic)
      return refuse("has stride {0} in dimension {1}; it must be {2}", stride,
                    d, fixed);
    if (uint64_t(stride) * byteWidth(given.type) &
        (parameter.strideAlignment - 1))
      return refuse("has a stride of {0} elements in dimension {1}; it must "
                    "be a multiple of {2} bytes",
                    stride, d, parameter.strideAlignment);
  }
  return Error::success();
}

Error checkArguments(ArrayRef<Parameter> parameters,
                     ArrayRef<Argument> arguments) {
  if (arguments.size() != parameters.size())
    return make_error<ArgumentError>(
        formatv("the function takes {0} arguments, but got {1}",
                parameters.size(), arguments.size()));
  for (auto [parameter, argument] : zip(parameters, arguments))
    if (Error error = checkArgument(parameter, argument))
      return error;
  return Error::success();
}

} // namespace mlir::kernel::runtime
