#include "HostTensor.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace llvm;

namespace mlir::kernel::run {

static constexpr uint64_t byteLimit = uint64_t(16) << 30;

bool isInteger(ElementType type) {
  return type == ElementType::I8 || type == ElementType::I32 ||
         type == ElementType::I64;
}

static const fltSemantics &semantics(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return APFloat::IEEEhalf();
  case ElementType::BF16:
    return APFloat::BFloat();
  case ElementType::E4M3:
    return APFloat::Float8E4M3FN();
  case ElementType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

double readElement(ElementType type, const char *bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, byteWidth(type));
  APInt bits(8 * byteWidth(type), word);
  return isInteger(type) ? double(bits.getSExtValue())
                         : APFloat(semantics(type), bits).convertToDouble();
}

void writeElement(ElementType type, char *bytes, double value) {
  uint64_t word = 0;
  if (isInteger(type)) {
    word = int64_t(std::clamp(value, -0x1p62, 0x1p62));
  } else {
    APFloat rounded(value);
    bool isInexact = false;
    rounded.convert(semantics(type), APFloat::rmNearestTiesToEven, &isInexact);
    word = rounded.bitcastToAPInt().getZExtValue();
  }
  std::memcpy(bytes, &word, byteWidth(type));
}

Expected<HostTensor> HostTensor::create(const runtime::Parameter &parameter,
                                        ArrayRef<int64_t> extents) {
  auto tooLarge = [&] {
    return createStringError(
        formatv("'{0}' would have shape [{1}], past the limit of {2} GiB",
                parameter.name, make_range(extents.begin(), extents.end()),
                byteLimit >> 30));
  };
  HostTensor tensor;
  tensor.description = parameter;
  tensor.shape = extents;
  tensor.strides = parameter.strides;

  // Dynamic strides go outside all static ones, in row-major order.
  uint64_t width = byteWidth(parameter.type), span = 1, below = 0, count = 1;
  for (auto [extent, stride] : zip(extents, parameter.strides)) {
    count = SaturatingMultiply<uint64_t>(count, extent);
    if (stride == runtime::Parameter::dynamic || extent == 0)
      continue;
    uint64_t reach = SaturatingMultiply<uint64_t>(std::abs(stride), extent - 1);
    span = SaturatingAdd(span, reach);
    below += stride < 0 ? reach : 0;
  }
  uint64_t multiple = std::max<uint64_t>(1, parameter.strideAlignment / width);
  for (size_t d = extents.size(); d-- > 0 && span <= byteLimit;) {
    if (tensor.strides[d] != runtime::Parameter::dynamic)
      continue;
    tensor.strides[d] = int64_t(alignTo(span, multiple));
    span = SaturatingMultiply<uint64_t>(tensor.strides[d],
                                        std::max<int64_t>(extents[d], 1));
  }
  if (std::max(span, count) > byteLimit / width)
    return tooLarge();
  tensor.count = int64_t(count);
  tensor.origin = int64_t(alignTo(below * width, sizeof(Page)));
  tensor.pages.resize(
      divideCeil(tensor.origin + (span - below) * width, sizeof(Page)));
  return tensor;
}

size_t HostTensor::byteOffset(int64_t element) const {
  int64_t offset = 0;
  for (size_t d = shape.size(); d-- > 0; element /= shape[d])
    offset += element % shape[d] * strides[d];
  return origin + offset * byteWidth(description.type);
}

double HostTensor::get(int64_t element) const {
  return readElement(description.type,
                     reinterpret_cast<const char *>(pages.data()) +
                         byteOffset(element));
}

void HostTensor::set(int64_t element, double value) {
  writeElement(description.type, &bytes()[byteOffset(element)], value);
}

MutableArrayRef<char> HostTensor::bytes() {
  return {reinterpret_cast<char *>(pages.data()), pages.size() * sizeof(Page)};
}

runtime::Argument HostTensor::argumentAt(uint64_t address) const {
  if (description.isScalar && description.type == runtime::ElementType::I64)
    return runtime::Argument::integerScalar(int64_t(get(0)));
  if (description.isScalar)
    return runtime::Argument::scalar(float(get(0)));
  return runtime::Argument::tensor(description.type, address + origin, shape,
                                   strides);
}

} // namespace mlir::kernel::run
