#ifndef KERNEL_MLIR_FAMILY_ROWS_TD
#define KERNEL_MLIR_FAMILY_ROWS_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_Reduction : I32Enum<"Reduction", "how a row's elements become one", [
  I32EnumCase<"Add", 0, "add">,
  I32EnumCase<"Maximum", 1, "maximum">,
  I32EnumCase<"Minimum", 2, "minimum">,
  I32EnumCase<"MaxNum", 3, "maxnum">,
  I32EnumCase<"MinNum", 4, "minnum">
]> {
  let cppNamespace = "::mlir::kernel";
}
def Kernel_ReductionAttr : EnumAttr<Kernel_Dialect, Kernel_Reduction, "reduction"> {
  let assemblyFormat = "`<` $value `>`";
}

def Kernel_RowTileAttr : Kernel_TileAttr<"RowTile", "row_tile"> {
  let summary = "How rows are spread over threads";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `threads` | Threads that share a row: a power of two up to 1024 |
    | `vectors` | Accesses of each operand that a thread holds at once, up to 32. A row that is longer than they cover is read again for each dependent reduction |

    Fields that are left out are chosen by `kernel-configure`.

    ```mlir
    #kernel.row_tile<threads = 256, vectors = 2>
    ```
  }];
  let parameters = (ins Kernel_Choice:$threads, Kernel_Choice:$vectors);
}

def Kernel_RowsOp : Family_Op<Kernel_Dialect, "rows", ["Outs"], ["configure"],
    [AttrSizedOperandSegments]> {
  let summary = "Elementwise work, and reductions along the last dimension";
  let description = [{
    Computes `body` in f32 for each element, and rounds each result once. An
    `f8E4M3FN` result saturates at 448. `body` is a scalar region that may also
    hold `kernel.reduce`, and that yields a value for each of `outs`.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `inputs` | `[..., d]`; a static 1 broadcasts | one argument of `body` each |
    | `outs` | `[..., d]`, or `[..., 1]` for a value that a whole row shares | may be an input; if that is another value, only the first may |

    Operands are f16, bf16, f32 or `f8E4M3FN`, and `d` may be dynamic.

    ```mlir
    %y = kernel.rows ins(%x : tensor<?x128xbf16>) outs(%empty : tensor<?x128xbf16>) body {
    ^bb0(%value: f32):
      %square = arith.mulf %value, %value : f32
      %sum = kernel.reduce add %square
      %scale = math.rsqrt %sum : f32
      %unit = arith.mulf %value, %scale : f32
      kernel.results %unit : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Kernel_Array>:$inputs, Variadic<Kernel_Array>:$outs,
                       OptionalAttr<Kernel_RowTileAttr>:$tile);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outs `:` type($outs) `)` attr-dict `body` $body
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = familyDeclarations # [{
    /// The first operand whose last extent is not a static 1, or else any.
    Value getWidest();
    /// `d`, which may be dynamic.
    int64_t getWidth() { return cast<ShapedType>(getWidest().getType()).getShape().back(); }
    bool hasReductions();
    /// The values of `body` that may differ within a row.
    DenseSet<Value> getVaryingValues();
  }];
}

def Kernel_ReduceOp : Op<Kernel_Dialect, "reduce",
    [KnownAttributes, Pure, HasParent<"RowsOp">]> {
  let summary = "Combines a value over the whole row, in `kernel.rows`";
  let description = [{
    `maximum` and `minimum` give NaN if any element is NaN, while `maxnum` and
    `minnum` pass over it. The order of a sum is fixed by the tile.

    ```mlir
    %largest = kernel.reduce maximum %value
    ```
  }];
  let arguments = (ins Kernel_ReductionAttr:$kind, F32:$value);
  let results = (outs F32:$result);
  let assemblyFormat = "`` custom<Choice>($kind) $value attr-dict";
  let extraClassDeclaration = [{
    /// The result for a row of no elements.
    float getNeutral();
  }];
}

def Kernel_ResultsOp : Op<Kernel_Dialect, "results",
    [KnownAttributes, Pure, Terminator, ParentOneOf<["RowsOp", "PlainOp"]>]> {
  let summary = "The value for each output of `kernel.rows` or `kernel.plain`";
  let description = [{
    ```mlir
    kernel.results %y, %sum : f32, f32
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // KERNEL_MLIR_FAMILY_ROWS_TD
