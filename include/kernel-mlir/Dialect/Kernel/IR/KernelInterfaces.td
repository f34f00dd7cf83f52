#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELINTERFACES_TD
#define KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELINTERFACES_TD

include "mlir/IR/OpBase.td"

def KernelOpInterface : OpInterface<"KernelOpInterface"> {
  let cppNamespace = "::mlir::kernel";
  let description = [{
    An op that lists its operands' types and shapes. That one list drives the
    verifier, the checks at launch, bufferization and test data.
  }];
  let methods = [
    InterfaceMethod<"One entry for each tensor or memref operand.",
      "::llvm::SmallVector<::mlir::kernel::OperandSpec, 0>", "getOperandSpecs">
  ];
}

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELINTERFACES_TD
