// To `gpu-to-llvm` a token is a stream. An async op takes exactly one and gives
// the same one back, and only `gpu.wait async` makes a new one.

#include "Streams.h"

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::kernel;

/// Whether a token only puts more work on its own stream.
static bool staysOnStream(Value token) {
  return llvm::all_of(token.getUsers(), [](Operation *user) {
    auto next = dyn_cast<gpu::AsyncOpInterface>(user);
    return next && !isa<gpu::WaitOp>(user) &&
           next.getAsyncDependencies().size() == 1;
  });
}

/// Upstream looks at the op that defines a token: it drops a wait for a stream
/// that no gpu op has used, and records an event right after that op. So a
/// token that is waited for must come from a gpu op that follows our calls.
/// This one sets no bytes.
static Value markEnd(ImplicitLocOpBuilder &b, Value stream) {
  Value nothing =
      memref::AllocaOp::create(b, MemRefType::get({0}, b.getI32Type()));
  return gpu::MemsetOp::create(b, stream.getType(), stream, nothing,
                               arith::ConstantIntOp::create(b, 0, 32))
      .getAsyncToken();
}

DenseMap<Operation *, Value> kernel::inlineEnqueues(ModuleOp module) {
  DenseMap<Operation *, Value> streams;
  module.walk([&](EnqueueOp enqueue) {
    ImplicitLocOpBuilder b(enqueue.getLoc(), enqueue);
    if (Value done = enqueue.getAsyncToken()) {
      ValueRange after = enqueue.getAsyncDependencies();
      Value stream =
          after.size() == 1
              ? after.front()
              : gpu::WaitOp::create(b, done.getType(), after).getAsyncToken();
      enqueue.walk([&](KernelOpInterface op) { streams[op] = stream; });
      b.setInsertionPointAfter(enqueue);
      Value end = staysOnStream(done) ? stream : markEnd(b, stream);
      done.replaceAllUsesWith(end);
      // A block may come before the one that defines its token.
      for (Value &earlier : llvm::make_second_range(streams))
        if (earlier == done)
          earlier = end;
    }
    enqueue->getBlock()->getOperations().splice(
        enqueue->getIterator(), enqueue.getBody()->getOperations());
    enqueue.erase();
  });
  return streams;
}

FailureOr<Value> kernel::tokenArgumentAround(Operation *op) {
  SmallVector<Value> tokens;
  if (auto function = op->getParentOfType<FunctionOpInterface>())
    for (Value argument : function.getArguments())
      if (isa<gpu::AsyncTokenType>(argument.getType()))
        tokens.push_back(argument);
  if (tokens.size() == 1)
    return tokens.front();
  return op->emitOpError("has no stream: its function has ")
         << tokens.size()
         << " !gpu.async.token arguments; give it one, or put the op in a "
            "kernel.enqueue async";
}
