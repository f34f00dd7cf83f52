// Builds y = relu(gate) * up in C++, compiles it and runs it on the simulator.

#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"
#include "kernel-mlir/Registration.h"
#include "kernel-mlir/Runtime/Executable.h"
#include "kernel-mlir/Simulator/Simulator.h"
#include "kernel-mlir/Target/Export.h"
#include "kernel-mlir/Target/Pipeline.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

#include <cstdio>

using namespace mlir;
using kernel::runtime::Argument;
using kernel::runtime::ElementType;

static OwningOpRef<ModuleOp> buildModule(MLIRContext &context) {
  ImplicitLocOpBuilder b(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
  b.setInsertionPointToEnd(module->getBody());

  Type f32 = b.getF32Type();
  auto function = func::FuncOp::create(
      b, "relu_and_mul",
      b.getFunctionType({MemRefType::get({ShapedType::kDynamic, 8}, f32),
                         MemRefType::get({ShapedType::kDynamic, 4}, f32)},
                        {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  auto activation = kernel::ActivationOp::create(
      b, function.getArgument(0), /*extras=*/ValueRange(),
      /*expert_ids=*/Value(), function.getArgument(1), /*scales=*/Value(),
      kernel::Gating::Halves, /*expert_step=*/1, /*group_size=*/IntegerAttr());
  func::ReturnOp::create(b);

  Block *body = b.createBlock(&activation.getBody(), {}, {f32, f32},
                              {b.getLoc(), b.getLoc()});
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  Value relu = arith::MaximumFOp::create(b, body->getArgument(0), zero);
  kernel::YieldOp::create(b,
                          arith::MulFOp::create(b, relu, body->getArgument(1)));
  return module;
}

int main() {
  DialectRegistry registry;
  kernel::registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<func::FuncDialect, kernel::KernelDialect>();
  OwningOpRef<ModuleOp> module = buildModule(context);

  PassManager passes(&context);
  kernel::buildKernelToNVVMPipeline(passes, "sm_90a");
  if (failed(passes.run(*module)))
    return 1;
  FailureOr<kernel::runtime::Bundle> bundle = kernel::exportBundle(*module);
  if (failed(bundle))
    return 1;

  // On a GPU, this is runtime::getCudaDriver(), with device addresses below.
  llvm::ExitOnError orExit("embedding: ");
  auto driver = orExit(kernel::simulator::createSimulator({"sm_90a"}));
  auto executable = orExit(
      kernel::runtime::Executable::create(bundle->programs.front(), *driver));

  alignas(16) float x[2][8] = {{1, -2, 3, -4, 10, 10, 10, 10},
                               {-1, 2, -3, 4, 5, 6, 7, 8}};
  alignas(16) float y[2][4] = {};
  orExit(executable->run(
      {Argument::tensor(ElementType::F32, uint64_t(x), {2, 8}, {8, 1}),
       Argument::tensor(ElementType::F32, uint64_t(y), {2, 4}, {4, 1})}));
  for (const float *row : y)
    std::printf("%g %g %g %g\n", row[0], row[1], row[2], row[3]);
  return 0;
}
