#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

#include "Enqueue.h"
#include "kernel-mlir/Dialect/Plan/IR/Plan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::kernel;

template <typename AttrT>
static SmallVector<StringRef> keywordsOf(AttrT attr) {
  using Enum = decltype(attr.getValue());
  SmallVector<StringRef> keywords;
  for (uint32_t i = 0; !stringifyEnum(Enum(i)).empty(); ++i)
    keywords.push_back(stringifyEnum(Enum(i)));
  return keywords;
}

/// An optional enum attribute as a bare keyword.
template <typename AttrT>
static OptionalParseResult parseKeyword(OpAsmParser &parser, AttrT &attr) {
  StringRef keyword;
  if (failed(parser.parseOptionalKeyword(&keyword, keywordsOf(attr))))
    return std::nullopt;
  attr = AttrT::get(parser.getContext(),
                    *symbolizeEnum<decltype(attr.getValue())>(keyword));
  return success();
}

/// The same, where one must be given.
template <typename AttrT>
static ParseResult parseChoice(OpAsmParser &parser, AttrT &attr) {
  if (parseKeyword(parser, attr).has_value())
    return success();
  SmallVector<StringRef> keywords = keywordsOf(attr);
  return parser.emitError(parser.getCurrentLocation())
         << AttrT::getMnemonic() << " must be "
         << llvm::join(ArrayRef(keywords).drop_back(), ", ") << " or "
         << keywords.back();
}

template <typename AttrT>
static void printKeyword(OpAsmPrinter &printer, Operation *, AttrT attr) {
  printer << ' ' << stringifyEnum(attr.getValue());
}

template <typename AttrT>
static void printChoice(OpAsmPrinter &printer, Operation *op, AttrT attr) {
  printKeyword(printer, op, attr);
}

#include "kernel-mlir/Dialect/Kernel/IR/KernelDialect.cpp.inc"
#include "kernel-mlir/Dialect/Kernel/IR/KernelInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "kernel-mlir/Dialect/Kernel/IR/KernelOps.cpp.inc"

namespace {
struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

LogicalResult YieldOp::verify() {
  if (isa_and_nonnull<KernelOpInterface>((*this)->getParentOp()))
    return success();
  return emitOpError("must end a scalar region of a kernel op");
}

void KernelDialect::initialize() {
  registerTileAttributes();
  plan::addOperationsWithKnownProperties<
#define GET_OP_LIST
#include "kernel-mlir/Dialect/Kernel/IR/KernelOps.cpp.inc"
      >(*this);
  addInterfaces<Inliner>();
  detail::attachAsyncInterface(*getContext());
}

LogicalResult KernelDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute attr) {
  return plan::verifyPrefixedAttribute(op, attr);
}

LogicalResult KernelDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                      unsigned argument,
                                                      NamedAttribute attr) {
  return plan::verifyPrefixedAttribute(op, "argument " + Twine(argument), attr);
}

LogicalResult KernelDialect::verifyRegionResultAttribute(Operation *op,
                                                         unsigned,
                                                         unsigned result,
                                                         NamedAttribute attr) {
  return plan::verifyPrefixedAttribute(op, "result " + Twine(result), attr);
}
