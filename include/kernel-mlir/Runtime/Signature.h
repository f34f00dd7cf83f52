// What a compiled function takes, and what a caller gives it.

#ifndef KERNEL_MLIR_RUNTIME_SIGNATURE_H
#define KERNEL_MLIR_RUNTIME_SIGNATURE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace mlir::kernel::runtime {

enum class ElementType : uint8_t { F16, BF16, F32, F64, E4M3, I8, I32, I64 };

/// The type's spelling in MLIR: `f16`, `f8E4M3FN`, `i8`.
llvm::StringRef spelling(ElementType type);
std::optional<ElementType> parseElementType(llvm::StringRef spelling);
unsigned byteWidth(ElementType type);

/// The caller's mistake, found before any launch. Python raises `ValueError`.
class ArgumentError : public llvm::ErrorInfo<ArgumentError, llvm::StringError> {
public:
  static char ID;
  explicit ArgumentError(const llvm::Twine &message)
      : ErrorInfo(message, std::make_error_code(std::errc::invalid_argument)) {}
};

/// A tensor, or an f32 or i64 scalar. It owns nothing.
struct Argument {
  bool isScalar = false;
  ElementType type = ElementType::F32;
  float value = 0;
  /// Of the element at index zero.
  uint64_t address = 0;
  llvm::ArrayRef<int64_t> extents;
  /// In elements.
  llvm::ArrayRef<int64_t> strides;
  int64_t integer = 0;

  static Argument scalar(float value) {
    return {true, ElementType::F32, value, 0, {}, {}};
  }
  static Argument integerScalar(int64_t value) {
    return {true, ElementType::I64, 0, 0, {}, {}, value};
  }
  static Argument tensor(ElementType type, uint64_t address,
                         llvm::ArrayRef<int64_t> extents,
                         llvm::ArrayRef<int64_t> strides) {
    return {false, type, 0, address, extents, strides};
  }
};

/// A dynamic extent that equals `name + offset`. A name has one value across a
/// function, and a fixed extent has none.
struct NamedExtent {
  std::string name;
  int64_t offset = 0;
};

struct Parameter {
  /// An extent or stride that is not fixed. It equals `ShapedType::kDynamic`.
  static constexpr int64_t dynamic = std::numeric_limits<int64_t>::min();

  /// For messages.
  std::string name;
  bool isScalar = false;
  ElementType type = ElementType::F32;
  std::vector<int64_t> extents;
  /// In elements. A dimension of extent 1 may have any stride.
  std::vector<int64_t> strides;
  /// The address is a multiple of this many bytes, a power of two.
  int64_t addressAlignment = 16;
  /// So is each dynamic stride, of this many.
  int64_t strideAlignment = 1;
  /// Whether the function may write to it.
  bool written = true;
  /// It was a result of the function before bufferization.
  bool isResult = false;
  /// What the function uses it for, such as `delta_rule.cu_seqlens`, for tools
  /// that make up inputs.
  std::string role;
  /// One for each dimension, or none.
  std::vector<NamedExtent> namedExtents;
};

/// Checks the count, types, ranks, fixed extents and strides, and alignments.
/// The strides and address of an empty tensor are not checked.
llvm::Error checkArguments(llvm::ArrayRef<Parameter> parameters,
                           llvm::ArrayRef<Argument> arguments);

} // namespace mlir::kernel::runtime

#endif // KERNEL_MLIR_RUNTIME_SIGNATURE_H
