#ifndef KERNEL_MLIR_DIALECT_TILE_IR_MEMORYOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_MEMORYOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

// The most bytes that one instruction of an access may move.
def Tile_Widest : DefaultValuedAttr<ConfinedAttr<I64Attr,
    [IntPositivePowerOf2, IntMaxValue<16>]>, "16">;

def Tile_AllocOp : Tile_Op<"alloc", [MemoryEffects<[MemAlloc]>]> {
  let summary = "Uninitialised shared memory";
  let description = [{
    Row-major. With a `swizzle` of 32, 64 or 128 bytes, each matrix is cut into
    panels of that width, stored one after another, and the 16-byte pieces of
    each row are permuted as TMA and wgmma expect. Inside a role, each team gets
    its own. `tile-allocate` fills in `offset`.

    ```mlir
    %stages = tile.alloc {swizzle = 128} : !tile.shared<4x128x64xbf16>
    ```
  }];
  let arguments = (ins DefaultValuedAttr<I64Attr, "0">:$swizzle,
                       OptionalAttr<I64Attr>:$offset);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The size of one team's copy, padded to the alignment.
    int64_t bytes();
    int64_t alignment() { return getSwizzle() ? 8 * getSwizzle() : 16; }
    /// The width of a panel in elements: the whole row if not swizzled.
    int64_t panelColumns();
  }];
}

def Tile_ViewOp : Tile_Op<"view", [Pure, AttrSizedOperandSegments]> {
  let summary = "A part of a shared array";
  let description = [{
    Starts at `offsets`. Leading dimensions that the result lacks are dropped.
    `transposed` then swaps the last two. With `peer`, the view is of the block
    with that rank in the cluster, and can only be read.

    ```mlir
    %b = tile.view %stages[%slot, %c0, %c0] {transposed}
        : !tile.shared<4x128x64xbf16> -> !tile.shared<64x128xbf16>
    ```
  }];
  let arguments = (ins Tile_SharedType:$source, Variadic<I32>:$offsets,
                       Optional<I32>:$peer, UnitAttr:$transposed);
  let results = (outs Tile_SharedType:$result);
  let assemblyFormat = [{
    $source `[` $offsets `]` (`peer` $peer^)? attr-dict `:`
    qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_ReadOp : Tile_Op<"read", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads shared memory into registers";
  let description = [{
    A view of one element may be read as a scalar. The layout decides between
    `ldmatrix` and vectors.

    With `indices`, one for each dimension of the view, each element comes from
    the place that they give. They are scalars, or tiles that broadcast to the
    result. One that is outside the view counts as the last.

    ```mlir
    %t = tile.read %view : !tile.shared<64x64xf16> -> tensor<64x64xf16>
    %u = tile.read %view[%rows, %columns : tensor<8x64xi32>, tensor<1x64xi32>]
        : !tile.shared<64x64xf16> -> tensor<8x64xf16>
    ```
  }];
  let arguments = (ins Tile_SharedType:$source,
                       Variadic<AnyTypeOf<[I32, StaticShapeTensorOf<[I32]>]>>:$indices);
  let results = (outs Tile_Value:$result);
  let builders = [OpBuilder<(ins "Type":$result, "Value":$source), [{
    build($_builder, $_state, result, source, ValueRange());
  }]>];
  let assemblyFormat = [{
    $source (`[` $indices^ `:` type($indices) `]`)? attr-dict `:` qualified(type($source))
    `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_WriteOp : Tile_Op<"write", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes registers to shared memory";
  let description = [{
    A vector has at most `widest` bytes, or else one element.

    ```mlir
    tile.write %t, %view : tensor<64x64xf16>, !tile.shared<64x64xf16>
    ```
  }];
  let arguments = (ins Tile_Value:$value, Tile_SharedType:$destination, Tile_Widest:$widest);
  let assemblyFormat = [{
    $value `,` $destination attr-dict `:` type($value) `,` qualified(type($destination))
  }];
  let hasVerifier = 1;
}

// The operands that say where a tile is in global memory.
defvar Tile_GlobalOperands = (ins
    AnyTypeOf<[I64, StaticShapeTensorOf<[I64]>]>:$address, Variadic<I64>:$strides,
    Variadic<I32>:$bounds, Optional<AnyTypeOf<[I1, StaticShapeTensorOf<[I1]>]>>:$mask);
defvar Tile_GlobalFormat = [{
  $address (`strides` `[` $strides^ `]` `bounds` `[` $bounds `]`)?
  (`if` `(` $mask^ `:` type($mask) `)`)? attr-dict `:` }];

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments, MemoryEffects<[MemRead]>]> {
  let summary = "Loads a tile or a scalar from global memory";
  let description = [{
    Element `(i, j)` is `i * strides[0] + j * strides[1]` elements past
    `address`. It is zero, and memory is not touched, unless `i < bounds[0]`,
    `j < bounds[1]` and `mask` holds. `address` and `mask` may be tiles, whose
    dimensions of extent 1 broadcast: that is a gather.

    A gather may leave out its strides and bounds. Its vectors are then as wide
    as the arithmetic behind `address` and `mask` proves right. That analysis
    sees through an `arith.divsi` or `arith.remsi` only if it is marked
    `{tile.non_negative}`, a promise about its dividend.

    With `overread`, the 16-byte aligned pieces around each wanted element may
    be read whole, which keeps vectors wide at any alignment.

    A vector has at most `widest` bytes, or else one element. A thread goes
    through its vectors row by row, or with `by_columns` column by column.
    `read_once` is for streams: it bypasses L1, and fetches whole lines to L2.

    ```mlir
    %t = tile.load %address strides [%pitch, %one] bounds [%rows, %columns]
        : i64 -> tensor<64x128xf16>
    %u = tile.load %addresses if (%wanted : tensor<256xi1>)
        : tensor<256xi64> -> tensor<256xf16>
    ```
  }];
  let arguments = !con(Tile_GlobalOperands,
      (ins UnitAttr:$overread, Tile_Widest:$widest, UnitAttr:$by_columns,
           UnitAttr:$read_once));
  let results = (outs Tile_Value:$result);
  let assemblyFormat = Tile_GlobalFormat # "type($address) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [AttrSizedOperandSegments, MemoryEffects<[MemWrite]>]> {
  let summary = "Stores a tile or a scalar to global memory";
  let description = [{
    Addressed, masked and cut into vectors as `tile.load` is.

    ```mlir
    tile.store %t, %address strides [%pitch, %one] bounds [%rows, %columns]
        : tensor<64x128xf16>, i64
    ```
  }];
  let arguments = !con((ins Tile_Value:$value), Tile_GlobalOperands,
      (ins Tile_Widest:$widest, UnitAttr:$by_columns));
  let assemblyFormat = !strconcat("$value `,`", Tile_GlobalFormat,
                                  "type($value) `,` type($address)");
  let hasVerifier = 1;
}

def Tile_PrefetchOp : Tile_Op<"prefetch"> {
  let summary = "Asks for the cache line at each address to be brought into L2";
  let description = [{
    With `bytes`, which needs `sm_90a`, it asks for a run of that length from
    each address. Both are multiples of 16, and the runs must exist. It reads
    no value, so it may come before `tile.await_prior_grid`.

    ```mlir
    tile.prefetch %lines : tensor<32x4xi64>
    tile.prefetch %rows, %bytes : tensor<64xi64>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[I64]>:$addresses, Optional<I32>:$bytes);
  let builders = [OpBuilder<(ins "::mlir::Value":$addresses), [{
    build($_builder, $_state, addresses, ::mlir::Value());
  }]>];
  let assemblyFormat = "$addresses (`,` $bytes^)? attr-dict `:` type($addresses)";
  let hasVerifier = 1;
}

def Tile_CopyOp : Tile_Op<"copy", [AttrSizedOperandSegments]> {
  let summary = "Starts a copy from global to shared memory with `cp.async`";
  let description = [{
    The source is addressed as in `tile.load`, with zeros past the bounds. Each
    row must start on 16 bytes. A gather with no strides promises instead that each 16 bytes of
    the destination come from one aligned piece, and share their mask. With
    `by_element`, elements of 4 bytes go one at a time, at any strides. `layout`
    says who copies what.

    The destination may belong to a pipe, and the data is then there after the
    slot's `tile.wait`. On sm_90a that takes a commit with `copies`. Otherwise
    use `tile.copy_commit` and `tile.copy_wait`.

    ```mlir
    tile.copy %address strides [%pitch, %one] bounds [%rows, %columns]
        to %view : !tile.shared<128x32xf16>
    tile.copy %addresses : tensor<128x32xi64> to %view : !tile.shared<128x32xf16>
    ```
  }];
  let arguments = (ins AnyTypeOf<[I64, StaticShapeTensorOf<[I64]>]>:$address,
                       Variadic<I64>:$strides, Variadic<I32>:$bounds,
                       Tile_SharedType:$destination, OptionalAttr<Tile_LayoutAttr>:$layout,
                       Optional<AnyTypeOf<[I1, StaticShapeTensorOf<[I1]>]>>:$mask,
                       UnitAttr:$by_element);
  let extraClassDeclaration = [{
    /// The bytes that one instruction copies.
    int64_t pieceBytes() { return getByElement() ? 4 : 16; }
  }];
  let builders = [OpBuilder<(ins "Value":$address, "ValueRange":$strides,
      "ValueRange":$bounds, "Value":$destination, "LayoutAttr":$layout), [{
    build($_builder, $_state, address, strides, bounds, destination, layout, Value());
  }]>];
  let assemblyFormat = [{
    $address `` custom<AddressType>(type($address))
    (`strides` `[` $strides^ `]` `bounds` `[` $bounds `]`)?
    (`if` `(` $mask^ `:` type($mask) `)`)? `to` $destination
    attr-dict `:` qualified(type($destination))
  }];
  let hasVerifier = 1;
}

def Tile_CopyCommitOp : Tile_Op<"copy_commit"> {
  let summary = "Makes a group of the copies started since the last one";
  let description = [{
    ```mlir
    tile.copy_commit
    ```
  }];
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Tile_CopyWaitOp : Tile_Op<"copy_wait"> {
  let summary = "Waits until at most `pending` groups of copies are in flight";
  let description = [{
    Each thread waits for its own copies. A `tile.barrier` must follow before
    the data is read, after a `tile.proxy_fence` if wgmma is to read it.

    ```mlir
    tile.copy_wait 1
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<63>]>:$pending);
  let assemblyFormat = "$pending attr-dict";
  let hasVerifier = 1;
}

def Tile_TmaLoadOp : Tile_Op<"tma_load"> {
  let summary = "Starts a TMA copy into slot `index` of a pipe";
  let description = [{
    The map's box is the destination's rows by one panel; a wider destination
    takes several boxes. `coordinates` are outermost first. With `multicast` the
    data lands in every block of the cluster, each of which must issue an equal
    share.

    ```mlir
    tile.tma_load %map[%row, %column] to %view, %pipe[%i] : !tile.shared<128x64xbf16>
    ```
  }];
  let arguments = (ins Tile_TensorMap:$map, Variadic<I32>:$coordinates,
                       Tile_SharedType:$destination, Tile_PipeType:$pipe, I32:$index,
                       UnitAttr:$multicast, UnitAttr:$read_once);
  let assemblyFormat = [{
    $map `[` $coordinates `]` `to` $destination `,` $pipe `[` $index `]` attr-dict `:`
    qualified(type($destination))
  }];
  let hasVerifier = 1;
}

def Tile_TmaStoreOp : Tile_Op<"tma_store"> {
  let summary = "Starts a TMA copy from shared to global memory";
  let description = [{
    Boxes are as in `tile.tma_load`. `tile-insert-fences` waits for it before
    the source is overwritten, and before the block ends.

    ```mlir
    tile.tma_store %view to %map[%row, %column] : !tile.shared<64x64xbf16>
    ```
  }];
  let arguments = (ins Tile_SharedType:$source, Tile_TensorMap:$map,
                       Variadic<I32>:$coordinates);
  let assemblyFormat = [{
    $source `to` $map `[` $coordinates `]` attr-dict `:` qualified(type($source))
  }];
  let hasVerifier = 1;
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_MEMORYOPS_TD
