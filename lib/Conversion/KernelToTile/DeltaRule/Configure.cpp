#include "../Families.h"
using namespace mlir;
using namespace mlir::kernel;
FailureOr<Variants> kernel::configure(ScheduleBuilder &, DeltaRuleOp op) {
  return op.emitOpError("has no GPU schedule yet");
}
LogicalResult kernel::schedule(ScheduleBuilder &, DeltaRuleOp op) {
  return op.emitOpError("has no GPU schedule yet");
}
