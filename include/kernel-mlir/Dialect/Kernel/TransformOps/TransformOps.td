#ifndef KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMOPS_TRANSFORMOPS_TD
#define KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMOPS_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def SetAttributesOp : Op<Transform_Dialect, "kernel.set_attributes", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    DeclareOpInterfaceMethods<TransformOpInterface>]> {
  let summary = "Sets attributes of kernel ops, and verifies the result";
  let description = [{
    A name that an op lacks, a value of the wrong kind or one that its verifier
    refuses is a silenceable failure, and leaves every op as it was.
    `transform.annotate` would drop a value of the wrong kind in silence.

    ```mlir
    transform.kernel.set_attributes %gemm to {tile = #kernel.gemm_tile<m = 64, n = 128>} : !transform.any_op
    ```
  }];
  let arguments = (ins TransformHandleTypeInterface:$target, DictionaryAttr:$values);
  let assemblyFormat = "$target `to` $values attr-dict `:` type($target)";
}

#endif // KERNEL_MLIR_DIALECT_KERNEL_TRANSFORMOPS_TRANSFORMOPS_TD
