#ifndef KERNEL_MLIR_DIALECT_TILE_IR_ATOMICOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_ATOMICOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

class Tile_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], i>)> {
  let cppNamespace = "::mlir::tile";
}

def Tile_AtomicKind : Tile_Enum<"AtomicKind", "what an atomic does",
    ["add", "max", "min", "umax", "umin", "andi", "ori", "xori", "exchange",
     "compare_exchange", "load", "store"]>;
def Tile_MemoryOrder : Tile_Enum<"MemoryOrder", "what else an atomic orders",
    ["relaxed", "acquire", "release", "acq_rel"]>;
def Tile_MemoryScope : Tile_Enum<"MemoryScope", "who sees an atomic as one",
    ["cta", "gpu", "sys"]>;

def Tile_AtomicOp : Tile_Op<"atomic",
    [AttrSizedOperandSegments, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Updates elements of global memory atomically, and returns what they were";
  let description = [{
    Addressed and masked as a gather's `tile.load` is. One thread updates each
    element, so `order` speaks for that thread alone: put a `tile.barrier` before
    a release and after an acquire that are to cover the team. An element that is
    masked off, or that `store` writes, gives zero.

    | Kind | Values | Elements |
    |---|---|---|
    | `add` | 1 | i32, i64, f32, f16, and from sm_80 on bf16 |
    | `max`, `min`, `umax`, `umin`, `andi`, `ori`, `xori` | 1 | i32, i64 |
    | `exchange` | 1 | Any of 32 or 64 bits |
    | `compare_exchange` | The expected one, and the new one | Any of 16 to 64 bits, compared as bits |
    | `load` (no release), `store` (no acquire) | 0, 1 | Any but i1 |

    Where several threads hold an element of the result, `tile-infer-layouts`
    hands it to them through shared memory.

    ```mlir
    %old = tile.atomic add relaxed gpu %addresses (%parts : tensor<256xf32>)
        if (%wanted : tensor<256xi1>) : tensor<256xi64> -> tensor<256xf32>
    %was = tile.atomic compare_exchange acquire gpu %lock (%zero, %one : i32, i32) : i64 -> i32
    ```
  }];
  let arguments = (ins Tile_AtomicKind:$kind, Tile_MemoryOrder:$order, Tile_MemoryScope:$scope,
                       AnyTypeOf<[I64, StaticShapeTensorOf<[I64]>]>:$address,
                       Variadic<Tile_Value>:$values,
                       Optional<AnyTypeOf<[I1, StaticShapeTensorOf<[I1]>]>>:$mask);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = [{
    $kind $order $scope $address (` ` `(` $values^ `:` type($values) `)`)?
    (`if` `(` $mask^ `:` type($mask) `)`)? attr-dict `:` type($address) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Whether threads that do not have the result would use it. It needs a layout.
    bool needsSharing();
  }];
}

def Tile_AtomicAddOp : Tile_Op<"atomic_add"> {
  let summary = "Adds to an integer in global memory, and returns what it was";
  let description = [{
    Done once for the team. In a team of several warps, the result may only be
    written to shared memory. It orders nothing else.

    ```mlir
    %ticket = tile.atomic_add %address, %one
    ```
  }];
  let arguments = (ins I64:$address, I32:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$address `,` $value attr-dict";
  let hasVerifier = 1;
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_ATOMICOPS_TD
