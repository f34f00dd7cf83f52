// MLIR keeps any attribute that it does not know, so a misspelt one would be
// ignored in silence. The kernel, tile and plan dialects refuse it instead.
// The code is in the plan dialect's library, which the other two link.

#ifndef KERNEL_MLIR_DIALECT_KNOWNATTRIBUTES_H
#define KERNEL_MLIR_DIALECT_KNOWNATTRIBUTES_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::plan {

/// For an attribute with the prefix of one of the three dialects, on any op.
LogicalResult verifyPrefixedAttribute(Operation *op, NamedAttribute attribute);

/// The same, on a function's argument or result. `place` is "argument 2".
LogicalResult verifyPrefixedAttribute(Operation *function, const Twine &place,
                                      NamedAttribute attribute);

/// Refuses the attributes that have no prefix, and are not the op's own.
LogicalResult verifyPlainAttributes(Operation *op);

/// Refuses the keys of the generic form's `<{...}>` that are not `known`.
LogicalResult verifyPropertyNames(Attribute properties,
                                  ArrayRef<StringRef> known,
                                  function_ref<InFlightDiagnostic()> emitError);

template <typename OpT>
struct KnownAttributes : OpTrait::TraitBase<OpT, KnownAttributes> {
  static LogicalResult verifyTrait(Operation *op) {
    return verifyPlainAttributes(op);
  }
};

/// Defined by an op that has gained operands since it was first released.
template <typename OpT>
using UpgradeOf = decltype(&OpT::upgradeProperties);

/// What a dialect registers in place of `OpT`. The generated code drops unknown
/// properties before the op exists, so no verifier could see them.
template <typename OpT>
struct WithKnownProperties : OpT {
  using OpT::OpT;

  static TypeID resolveTypeID() { return TypeID::get<OpT>(); }

  template <typename PropertiesT>
  static LogicalResult
  setPropertiesFromAttr(PropertiesT &properties, Attribute given,
                        function_ref<InFlightDiagnostic()> emitError) {
    if (failed(verifyPropertyNames(given, OpT::getAttributeNames(), emitError)))
      return failure();
    if constexpr (llvm::is_detected<UpgradeOf, OpT>::value)
      given = OpT::upgradeProperties(given);
    return OpT::setPropertiesFromAttr(properties, given, emitError);
  }
};

/// Takes the place of `Dialect::addOperations`.
template <typename... OpTs>
void addOperationsWithKnownProperties(Dialect &dialect) {
  (RegisteredOperationName::insert<WithKnownProperties<OpTs>>(dialect), ...);
}

} // namespace mlir::plan

#endif // KERNEL_MLIR_DIALECT_KNOWNATTRIBUTES_H
