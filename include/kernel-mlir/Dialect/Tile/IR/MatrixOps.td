#ifndef KERNEL_MLIR_DIALECT_TILE_IR_MATRIXOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_MATRIXOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

def Tile_Accumulator : StaticShapeTensorOf<[F32]>;

def Tile_MmaOp : Tile_Op<"mma", [Pure, AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "`accumulator + lhs @ rhs` with `mma.sync`";
  let description = [{
    Operands are f16, bf16, e4m3 or f32, as the target allows. Of an f32, only
    the 19 bits of a tf32 count. Their layouts follow from the accumulator's.

    ```mlir
    %d = tile.mma %a, %b, %c : tensor<64x16xf16>, tensor<16x32xf16>, tensor<64x32xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, Tile_Accumulator:$accumulator);
  let results = (outs Tile_Accumulator:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $accumulator attr-dict `:` type($lhs) `,` type($rhs) `,` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_WgmmaOp : Tile_Op<"wgmma", [AttrSizedOperandSegments,
    OptionalTypesMatchWith<"the accumulator has the result's type", "result", "accumulator", "$_self">]> {
  let summary = "Starts `accumulator + lhs @ rhs` with wgmma, as one group";
  let description = [{
    `lhs` is `[M, K]`, in registers or swizzled shared memory; `rhs` is `[K, N]`,
    in swizzled shared memory. Without an accumulator, or when `keep` is false,
    the sum starts from zero. Only another `tile.wgmma` may use the result until
    it has passed through `tile.wgmma_wait`.

    ```mlir
    %d = tile.wgmma %a, %b, %c keep %later
        : !tile.shared<64x64xbf16>, !tile.shared<64x256xbf16> -> tensor<64x256xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Tile_Tile, Tile_SharedType]>:$lhs, Tile_SharedType:$rhs,
                       Optional<Tile_Accumulator>:$accumulator, Optional<I1>:$keep);
  let results = (outs Tile_Accumulator:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $accumulator^)? (`keep` $keep^)? attr-dict `:` type($lhs) `,`
    qualified(type($rhs)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_WgmmaWaitOp : Tile_Op<"wgmma_wait",
    [RangedTypesMatchWith<"results match operands", "accumulators", "results", "$_self">]> {
  let summary = "Waits until at most `pending` wgmma groups are in flight";
  let description = [{
    Returns its accumulators, which may then be used.

    ```mlir
    %done = tile.wgmma_wait 0 (%d : tensor<64x256xf32>)
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<7>]>:$pending,
                       Variadic<Tile_Accumulator>:$accumulators);
  let results = (outs Variadic<Tile_Accumulator>:$results);
  let assemblyFormat = "$pending (` ` `(` $accumulators^ `:` type($accumulators) `)`)? attr-dict";
  let hasVerifier = 1;
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_MATRIXOPS_TD
