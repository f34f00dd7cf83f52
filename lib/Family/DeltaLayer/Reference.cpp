#include "Family/DeltaRule/Reference.h"
#include "DeltaLayer.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::kernel;

FailureOr<SmallVector<Value>> DeltaLayerOp::lowerToLinalg(LinalgBuilder &b) {
  return lowerOnBuffers(b, *this, [&](ValueRange buffers) {
    LayerSteps steps(b, *this, buffers,
                     memref::getMixedSize(b, getLoc(), buffers.front(), 0));
    for (KernelOpInterface step : steps.inOrder()) {
      LinalgBuilder beforeStep(step, /*onTensors=*/false);
      if (failed(step.lowerToLinalg(beforeStep)))
        return failure();
    }
    memref::DeallocOp::create(b, steps.mixed);
    return success();
  });
}
