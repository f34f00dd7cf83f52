#ifndef KERNEL_MLIR_FAMILY_PLAIN_TD
#define KERNEL_MLIR_FAMILY_PLAIN_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_PlainOp : Family_Op<Kernel_Dialect, "plain", ["Outs"], ["insertChecks"],
    [AttrSizedOperandSegments]> {
  let summary = "Any loop nest, with a thread for each element of the outputs";
  let description = [{
    What `--linalg-to-plain` makes of linalg that no other family takes. It is on
    memrefs, and is not tuned.

    `maps` has an indexing map for each of `inputs` and then of `outs`, as in
    `linalg.generic`. Loops that do not index the outputs run in order in each
    thread. `body` takes the loops' indices, an element of each input, each of
    `tables` itself, and the current element of each output. Besides `arith` and
    `math`, it may hold `memref.load` of a table, which gives zero out of bounds.

    ```mlir
    kernel.plain ins(%ids : memref<?xi64>) tables(%words : memref<100x64xf16>)
        outs(%y : memref<?x64xf16>)
        {maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>]} body {
    ^bb0(%i: index, %j: index, %id: i64, %table: memref<100x64xf16>, %old: f16):
      %row = arith.index_cast %id : i64 to index
      %element = memref.load %table[%row, %j] : memref<100x64xf16>
      kernel.results %element : f16
    }
    ```
  }];
  let arguments = (ins Variadic<AnyStridedMemRef>:$inputs, Variadic<AnyStridedMemRef>:$tables,
                       Variadic<AnyStridedMemRef>:$outs, AffineMapArrayAttr:$maps);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    (`tables` `(` $tables^ `:` type($tables) `)`)?
    `outs` `(` $outs `:` type($outs) `)` attr-dict `body` $body
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = familyDeclarations # [{
    /// Each of the inputs and then of the outputs, with its map.
    SmallVector<std::pair<Value, AffineMap>> getAccesses();
    unsigned getNumLoops() { return cast<AffineMapAttr>(getMaps()[0]).getValue().getNumDims(); }
    bool isParallel(unsigned loop);
    /// The argument of `body` that stands for an operand.
    BlockArgument getArgumentFor(OpOperand &operand);
  }];
}

#endif // KERNEL_MLIR_FAMILY_PLAIN_TD
