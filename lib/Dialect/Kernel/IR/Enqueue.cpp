// `kernel.enqueue`, and its part in the `gpu` dialect's chains of tokens.

#include "Enqueue.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::kernel;

bool kernel::detail::isAsyncToken(Type type) {
  return isa<gpu::AsyncTokenType>(type);
}

ParseResult EnqueueOp::parse(OpAsmParser &parser, OperationState &state) {
  parser.getContext()->loadDialect<gpu::GPUDialect>();
  Type token = gpu::AsyncTokenType::get(parser.getContext());
  if (succeeded(parser.parseOptionalKeyword("async")))
    state.addTypes(token);
  SmallVector<OpAsmParser::UnresolvedOperand> dependencies;
  Region *body = state.addRegion();
  if (parser.parseOperandList(dependencies,
                              OpAsmParser::Delimiter::OptionalSquare) ||
      parser.resolveOperands(dependencies, token, state.operands) ||
      parser.parseRegion(*body) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (body->empty())
    body->emplaceBlock();
  return success();
}

void EnqueueOp::print(OpAsmPrinter &printer) {
  if (getAsyncToken())
    printer << " async";
  if (!getAsyncDependencies().empty())
    printer << " [" << getAsyncDependencies() << ']';
  printer << ' ';
  printer.printRegion(getRegion());
  printer.printOptionalAttrDict((*this)->getAttrs());
}

LogicalResult EnqueueOp::verify() {
  if (!getAsyncToken() && !getAsyncDependencies().empty())
    return emitOpError("has dependencies but gives no token; make it `async`");
  if (auto outer = (*this)->getParentOfType<EnqueueOp>())
    return emitOpError("is inside another, so its ops would have two streams")
               .attachNote(outer.getLoc())
           << "the other is here";
  return success();
}

namespace {
/// An external model keeps the gpu dialect out of the installed headers.
struct AsyncModel
    : gpu::AsyncOpInterface::ExternalModel<AsyncModel, EnqueueOp> {
  OperandRange getAsyncDependencies(Operation *op) const {
    return op->getOperands();
  }
  void addAsyncDependency(Operation *op, Value token) const {
    if (!llvm::is_contained(op->getOperands(), token))
      op->insertOperands(0, token);
  }
  Value getAsyncToken(Operation *op) const {
    return cast<EnqueueOp>(op).getAsyncToken();
  }
};
} // namespace

void kernel::detail::attachAsyncInterface(MLIRContext &context) {
  EnqueueOp::attachInterface<AsyncModel>(context);
}
