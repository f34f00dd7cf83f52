#ifndef KERNEL_MLIR_DIALECT_TILE_IR_SHAPEOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_SHAPEOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

class Tile_ShapeOp<string mnemonic, dag attributes = (ins), string syntax = "",
                   Type sourceType = Tile_Tile, Type resultType = Tile_Tile>
    : Tile_Op<mnemonic, [Pure, SameOperandsAndResultElementType]> {
  let arguments = !con((ins sourceType:$source), attributes);
  let results = (outs resultType:$result);
  let assemblyFormat = "$source " # syntax # " attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "Each element's own coordinate along `dimension`";
  let description = [{
    ```mlir
    %rows = tile.iota 0 : tensor<64x1xi32>
    ```
  }];
  let arguments = (ins I64Attr:$dimension);
  let results = (outs StaticShapeTensorOf<[I32]>:$result);
  let assemblyFormat = "$dimension attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_BroadcastOp : Tile_ShapeOp<"broadcast", (ins), "", Tile_Value> {
  let summary = "Repeats a scalar, or a tile along its dimensions of extent 1";
  let description = [{
    ```mlir
    %all = tile.broadcast %column : tensor<64x1xf32> -> tensor<64x128xf32>
    ```
  }];
}

def Tile_ElementOp : Tile_Op<"element", [Pure, SameOperandsAndResultElementType]> {
  let summary = "The one element of a tile, as a scalar";
  let description = [{
    ```mlir
    %total = tile.element %sum : tensor<1xf32> -> f32
    ```
  }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs AnyTypeOf<Tile_Elements>:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_SliceOp : Tile_ShapeOp<"slice", (ins DenseI64ArrayAttr:$offsets), "$offsets"> {
  let summary = "The part of a tile that starts at `offsets`";
  let description = [{
    ```mlir
    %part = tile.slice %t [0, 64] : tensor<64x256xf32> -> tensor<64x64xf32>
    ```
  }];
}

def Tile_ConcatOp : Tile_Op<"concat", [Pure, SameTypeOperands, SameOperandsAndResultElementType]> {
  let summary = "Joins tiles of one type along `dimension`";
  let description = [{
    ```mlir
    %t = tile.concat %a, %b along 1
        : tensor<64x16xf32>, tensor<64x16xf32> -> tensor<64x32xf32>
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$sources, I64Attr:$dimension);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $sources `along` $dimension attr-dict `:` type($sources) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_TransposeOp : Tile_ShapeOp<"transpose", (ins DenseI64ArrayAttr:$permutation), "$permutation"> {
  let summary = "Renames dimensions; no data moves";
  let description = [{
    Dimension `i` of the result is dimension `permutation[i]` of the source.

    ```mlir
    %u = tile.transpose %t [1, 0] : tensor<64x16xf32> -> tensor<16x64xf32>
    ```
  }];
}

def Tile_ReshapeOp : Tile_ShapeOp<"reshape"> {
  let summary = "The same elements in row-major order, in another shape";
  let description = [{
    ```mlir
    %blocks = tile.reshape %t : tensor<64x16xf32> -> tensor<4x16x16xf32>
    ```
  }];
}

def Tile_ConvertOp : Tile_ShapeOp<"convert"> {
  let summary = "Changes a tile's layout";
  let description = [{
    It shuffles lanes where each warp already has what it needs. Otherwise
    `tile-infer-layouts` sends it through shared memory, with a remark.

    ```mlir
    %u = tile.convert %t : tensor<4x32xf32, #a> -> tensor<4x32xf32, #b>
    ```
  }];
}

def Tile_WithLayoutOp : Tile_Op<"with_layout", [Pure, SameOperandsAndResultType]> {
  let summary = "Tells layout inference which layout a tile is to have";
  let description = [{
    ```mlir
    %u = tile.with_layout #blocked on %t : tensor<4x32xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$source, Tile_LayoutAttr:$layout);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "qualified($layout) `on` $source attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Tile_ReduceOp : Tile_ShapeOp<"reduce", (ins Tile_Combiner:$combiner), "$combiner"> {
  let summary = "Combines along each dimension whose extent becomes 1";
  let description = [{
    The order is fixed by the layout. `max` and `min` are signed, and pass over
    NaN.

    ```mlir
    %sums = tile.reduce %t add : tensor<64x128xf32> -> tensor<64x1xf32>
    ```
  }];
}

def Tile_ScanOp : Tile_ShapeOp<"scan",
    (ins Tile_Combiner:$combiner, I64Attr:$dimension, UnitAttr:$reverse),
    "$combiner `along` $dimension"> {
  let summary = "Inclusive running combination along `dimension`";
  let description = [{
    With `reverse`, it runs from the last element to the first.

    ```mlir
    %running = tile.scan %t add along 1 : tensor<1x64xf32> -> tensor<1x64xf32>
    ```
  }];
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_SHAPEOPS_TD
