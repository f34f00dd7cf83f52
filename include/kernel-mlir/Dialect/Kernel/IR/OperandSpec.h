// What an op asks of a tensor or memref operand.

#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_OPERANDSPEC_H
#define KERNEL_MLIR_DIALECT_KERNEL_IR_OPERANDSPEC_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <string>

namespace mlir::kernel {

/// An extent: `name + offset`, or with no name just `offset`. Within one op,
/// a name has one value.
struct Axis {
  Axis(StringRef name, int64_t offset = 0) : name(name), offset(offset) {}
  Axis(const char *name) : name(name) {}
  Axis(int64_t extent) : offset(extent) {}

  std::string name;
  int64_t offset = 0;
};

struct OperandSpec {
  OpOperand *operand;
  std::string name;
  SmallVector<Axis, 4> axes;
  /// The element types that it may have.
  SmallVector<Type, 4> types;
  /// An output that is written only in part, so its old contents matter.
  bool isUpdated = false;
  /// An input that may be the very same view as this output.
  OpOperand *mayAlias = nullptr;
  /// What the values mean, where the name alone does not say.
  StringRef role = {};

  Value value() const { return operand->get(); }
  ShapedType type() const { return cast<ShapedType>(value().getType()); }
};

} // namespace mlir::kernel

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_OPERANDSPEC_H
