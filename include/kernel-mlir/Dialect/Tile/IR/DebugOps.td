#ifndef KERNEL_MLIR_DIALECT_TILE_IR_DEBUGOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_DEBUGOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

def Tile_PrintOp : Tile_Op<"print"> {
  let summary = "Prints a message and values to the host's standard output";
  let description = [{
    Each team prints one line, or with tiles one for each element, with its
    coordinates. The tiles must have one shape, and scalars are repeated on
    every line. The message is plain text, not a format. Lines come in no fixed
    order; on a GPU they appear when the host next waits for it.

    ```mlir
    tile.print "step, sum" (%k, %sum : i32, tensor<16x8xf32>)
    ```
  }];
  let arguments = (ins StrAttr:$message, Variadic<Tile_Value>:$values);
  let assemblyFormat = "$message (` ` `(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The first of the values that is a tile, or null.
    Value firstTile();
  }];
}

def Tile_AssertOp : Tile_Op<"assert"> {
  let summary = "Stops the kernel unless a condition holds in every element";
  let description = [{
    The report has the message, the op's source line, the block and the thread.
    On a GPU it is CUDA's device-side assert, which ends the use of the context.

    ```mlir
    tile.assert %in_range, "the slot is outside the pool" : i1
    ```
  }];
  let arguments = (ins AnyTypeOf<[I1, StaticShapeTensorOf<[I1]>]>:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
  let hasVerifier = 1;
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_DEBUGOPS_TD
