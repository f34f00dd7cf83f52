#include "Constants.h"

#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::kernel;

SetVector<StringAttr> kernel::globalsOf(Operation *function) {
  SetVector<StringAttr> names;
  function->walk([&](memref::GetGlobalOp op) {
    names.insert(op.getNameAttr().getAttr());
  });
  return names;
}

bool kernel::isModuleConstant(memref::GlobalOp global) {
  return global.getConstant() && global.getType().getLayout().isIdentity() &&
         global.getType().getElementType().isIntOrFloat() &&
         isa_and_present<DenseElementsAttr, DenseResourceElementsAttr>(
             global.getInitialValueAttr());
}

static std::string bytesOf(DenseElementsAttr values) {
  std::string bytes;
  // The attribute holds a bit for each i1, and one element of a splat.
  if (values.getElementType().isInteger(1)) {
    for (bool value : values.getValues<bool>())
      bytes.push_back(value ? 1 : 0);
    return bytes;
  }
  ArrayRef<char> raw = values.getRawData();
  for (int64_t n = values.isSplat() ? values.getNumElements() : 1; n; --n)
    bytes.append(raw.data(), raw.size());
  return bytes;
}

FailureOr<runtime::Constant> kernel::exportConstant(memref::GlobalOp global) {
  if (!isModuleConstant(global))
    return emitError(global.getLoc(),
                     "a memref.global in a launch plan must be constant, with "
                     "dense values of a number type; pass it as an argument");
  Attribute values = global.getInitialValueAttr();
  if (auto dense = dyn_cast<DenseElementsAttr>(values))
    return std::make_shared<const std::string>(bytesOf(dense));

  auto handle = cast<DenseResourceElementsAttr>(values).getRawHandle();
  const AsmResourceBlob *blob = handle.getBlob();
  if (!blob)
    return emitError(global.getLoc(), "the module has no values for the "
                                      "constant dense_resource<")
           << handle.getKey() << ">; export it without eliding resources";
  MemRefType type = global.getType();
  ArrayRef<char> data = blob->getData();
  if (int64_t needed =
          type.getNumElements() * plan::elementBytes(type.getElementType());
      std::ssize(data) != needed)
    return emitError(global.getLoc(), "the constant dense_resource<")
           << handle.getKey() << "> has " << data.size()
           << " bytes; its type needs " << needed;
  return std::make_shared<const std::string>(data.data(), data.size());
}
