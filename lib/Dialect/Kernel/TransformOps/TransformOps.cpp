#include "kernel-mlir/Dialect/Kernel/TransformOps/TransformOps.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/Linalg/TransformOps/DialectExtension.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/SCF/TransformOps/SCFTransformOps.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/Verifier.h"

#define GET_OP_CLASSES
#include "kernel-mlir/Dialect/Kernel/TransformOps/TransformOps.h.inc"
#define GET_OP_CLASSES
#include "kernel-mlir/Dialect/Kernel/TransformOps/TransformOps.cpp.inc"

using namespace mlir;

/// Says what is wrong with giving `op` these attributes, or nothing.
static std::string refusalOf(Operation *op, DictionaryAttr values) {
  if (!isa<kernel::KernelOpInterface>(op))
    return (op->getName().getStringRef() + " is not a kernel op").str();
  std::string refusal;
  ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &reported) {
    if (reported.getSeverity() == DiagnosticSeverity::Error && refusal.empty())
      refusal = reported.str();
  });
  OpBuilder b(op);
  Operation *copy = b.clone(*op);
  for (NamedAttribute value : values) {
    copy->setAttr(value.getName(), value.getValue());
    if (copy->getAttr(value.getName()) != value.getValue())
      op->emitOpError("cannot have ")
          << value.getValue() << " as its " << value.getName();
  }
  if (refusal.empty())
    (void)verify(copy);
  copy->erase();
  return refusal;
}

DiagnosedSilenceableFailure
transform::SetAttributesOp::apply(TransformRewriter &rewriter,
                                  TransformResults &, TransformState &state) {
  for (Operation *op : state.getPayloadOps(getTarget()))
    if (std::string refusal = refusalOf(op, getValues()); !refusal.empty()) {
      DiagnosedSilenceableFailure failure = emitSilenceableError() << refusal;
      failure.attachNote(op->getLoc()) << "the op is here";
      return failure;
    }
  for (Operation *op : state.getPayloadOps(getTarget()))
    rewriter.modifyOpInPlace(op, [&] {
      for (NamedAttribute value : getValues())
        op->setAttr(value.getName(), value.getValue());
    });
  return DiagnosedSilenceableFailure::success();
}

void transform::SetAttributesOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  onlyReadsHandle(getTargetMutable(), effects);
  modifiesPayload(effects);
}

namespace {
struct Extension : transform::TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)
  using Base::Base;
  void init() { registerTransformOps<transform::SetAttributesOp>(); }
};
} // namespace

void kernel::registerTransformOps(DialectRegistry &registry) {
  registry.insert<transform::TransformDialect>();
  registry.addExtensions<Extension>();
  linalg::registerTilingInterfaceExternalModels(registry);
  linalg::registerTransformDialectExtension(registry);
  scf::registerTransformDialectExtension(registry);
}
