#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELBASE_TD
#define KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELBASE_TD

include "kernel-mlir/Dialect/Kernel/IR/Family.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::mlir::kernel";
  let summary = "What an LLM kernel computes";
  let description = [{
    Destination-style ops on tensors or memrefs. Elementwise work is a region
    of scalar `arith` and `math` ops, which may use constants and `f32` values
    from outside it.

    A function argument may carry `kernel.align = N`, a promise that its address
    and every dynamic stride are multiples of N bytes, and `kernel.name = "x"`,
    which is what error messages call it.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    /// Adds every attribute of the dialect.
    void registerTileAttributes();
  }];
}

class Kernel_TileAttr<string name, string keyword> : AttrDef<Kernel_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

// A field that `kernel-configure` fills in when it is left out.
def Kernel_Choice : OptionalParameter<"std::optional<int64_t>">;

def Kernel_YieldOp : Op<Kernel_Dialect, "yield", [KnownAttributes, Pure, Terminator]> {
  let summary = "The result of a scalar region";
  let description = [{
    ```mlir
    kernel.yield %y : f32
    ```
  }];
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Kernel_AsyncToken
    : Type<CPred<"::mlir::kernel::detail::isAsyncToken($_self)">, "a gpu async token">;

def Kernel_EnqueueOp : Op<Kernel_Dialect, "enqueue",
    [KnownAttributes, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Puts the kernel ops inside it on the host's stream";
  let description = [{
    For `kernel-to-calls`. Tokens mean what they do to `gpu.memcpy`: the kernel
    ops run in order after the dependencies, the host does not wait for them,
    and the result stands for their end. The region may also hold the host's
    own loops, views and arithmetic, which run at once. With no `async`, each
    kernel op is waited for, unless `gpu-async-region` adds the tokens first.

    ```mlir
    %done = kernel.enqueue async [%ready] {
      kernel.gemm ins(%x, %w : memref<?x64xf16>, memref<64x32xf16>) outs(%y : memref<?x32xf16>)
    }
    ```
  }];
  let arguments = (ins Variadic<Kernel_AsyncToken>:$asyncDependencies);
  let results = (outs Optional<Kernel_AsyncToken>:$asyncToken);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELBASE_TD
