#ifndef KERNEL_MLIR_DIALECT_TILE_IR_ORDEROPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_ORDEROPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

def Tile_PipeOp : Tile_Op<"pipe", [HasParent<"KernelOp">]> {
  let summary = "A ring of `depth` slots, which guards `buffers`";
  let description = [{
    Slots are named by an index that counts up from 0; index `i` uses entry
    `i % depth` of each buffer. A producer acquires, fills and commits; a
    consumer waits, reads and releases. Where another pipe already keeps the
    producer behind, acquire and release may both be left out.

    On sm_90a a pipe is two rings of mbarriers: `tile-allocate` fills in their
    `offset`, and `tile-plan-sync` their arrival counts. Below it, a pipe is
    `cp.async` groups and block barriers.

    ```mlir
    %pipe = tile.pipe 4 (%stages : !tile.shared<4x128x64xbf16>)
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<64>]>:$depth,
                       Variadic<Tile_SharedType>:$buffers, OptionalAttr<I64Attr>:$offset,
                       OptionalAttr<I64Attr>:$commits, OptionalAttr<I64Attr>:$releases);
  let results = (outs Tile_PipeType:$result);
  let assemblyFormat = [{
    $depth (` ` `(` $buffers^ `:` qualified(type($buffers)) `)`)? attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Whether peers write its slots, which every block must then release.
    bool spansCluster();
    /// Whether threads read or write its buffers, not only TMA and wgmma.
    bool isAccessedByThreads();
    /// Whether they do so in a buffer that TMA also fills.
    bool threadsMeetTma();
    /// Whether each thread arrives at a commit or a release, not one a warp.
    bool everyThreadCommits();
    bool everyThreadReleases();
  }];
}

class Tile_SlotOp<string mnemonic, dag attributes = (ins)> : Tile_Op<mnemonic> {
  let arguments = !con((ins Tile_PipeType:$pipe, I32:$index), attributes);
  let assemblyFormat = "$pipe `[` $index `]` attr-dict";
}

def Tile_AcquireOp : Tile_SlotOp<"acquire"> {
  let summary = "Waits until a slot's last contents have been released";
  let description = [{
    ```mlir
    tile.acquire %pipe[%i]
    ```
  }];
}

def Tile_CommitOp : Tile_SlotOp<"commit",
    (ins UnitAttr:$solo, OptionalAttr<I64Attr>:$bytes, UnitAttr:$copies)> {
  let summary = "Hands a slot to its consumers, once copies into it are done";
  let description = [{
    Every team of the role commits each slot, or with `solo` just one.
    `tile-plan-sync` fills in `bytes`, the TMA traffic to wait for. On sm_90a
    the slot waits for the team's `tile.copy` ops only with `copies`.

    ```mlir
    tile.commit %pipe[%i]
    ```
  }];
}

def Tile_WaitOp : Tile_SlotOp<"wait",
    (ins DefaultValuedAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<63>]>, "0">:$ahead)> {
  let summary = "Waits until a slot is full";
  let description = [{
    Below sm_90a, `ahead` is the number of later slots already committed.

    ```mlir
    tile.wait %pipe[%i] {ahead = 2}
    ```
  }];
}

def Tile_ReleaseOp : Tile_SlotOp<"release", (ins UnitAttr:$solo)> {
  let summary = "Gives a slot back to its producers";
  let description = [{
    Every team of the role releases each slot, or with `solo` just one.

    ```mlir
    tile.release %pipe[%i]
    ```
  }];
}

def Tile_DrainOp : Tile_SlotOp<"drain"> {
  let summary = "Waits until every slot before `index` has been released";
  let description = [{
    For a producer, after its last commit. Peers have then finished with a pipe
    that multicast fills, so the block needs no `tile.cluster_barrier` at its
    end.

    ```mlir
    tile.drain %pipe[%i]
    ```
  }];
  let hasVerifier = 1;
}

def Tile_ClusterSumOp : Tile_Op<"cluster_sum",
    [SameOperandsAndResultType, ParentOneOf<["KernelOp", "RoleOp"]>]> {
  let summary = "Adds up tiles over a cluster, and gives each block one of the sums";
  let description = [{
    There is an operand for each block. The block of rank `r` gets the sum of
    every block's operand `r`, added in a fixed order. Each team exchanges with
    the team of its own number. Registers go straight to the peers' shared
    memory, at an `offset` that `tile-allocate` fills in, with no cluster
    barrier. It runs once, so it cannot be in a loop or a branch.

    ```mlir
    %half = tile.cluster_sum %left, %right : tensor<64x64xf32>
    ```
  }];
  let arguments = (ins Variadic<StaticShapeTensorOf<[F32]>>:$shares,
                       OptionalAttr<I64Attr>:$offset);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
  let assemblyFormat = "$shares attr-dict `:` type($result)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Its memory is an mbarrier, padded to this size, and then what arrives.
    static constexpr int64_t barrierBytes = 16;
    /// What a block receives, for all its teams. It needs a layout.
    int64_t receivedBytes();
  }];
}

class Tile_PlainOp<string mnemonic, string text> : Tile_Op<mnemonic> {
  let summary = text;
  let description = "```mlir\ntile." # mnemonic # "\n```";
  let assemblyFormat = "attr-dict";
}

def Tile_BarrierOp : Tile_PlainOp<"barrier", "Orders the team's memory accesses">;

def Tile_ClusterBarrierOp : Tile_PlainOp<"cluster_barrier",
    "Orders the whole cluster's memory accesses; if `relaxed`, only its progress"> {
  let arguments = (ins UnitAttr:$relaxed);
  let hasVerifier = 1;
}

def Tile_ProxyFenceOp : Tile_PlainOp<"proxy_fence",
    "Orders this thread's reads and writes of shared memory before TMA and wgmma"> {
  let hasVerifier = 1;
}

def Tile_TmaStoreWaitOp : Tile_PlainOp<"tma_store_wait",
    "Waits until all but `pending` of the team's TMA stores have read their source"> {
  let arguments = (ins DefaultValuedAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<63>]>, "0">:$pending);
  let hasVerifier = 1;
}

def Tile_AwaitPriorGridOp : Tile_PlainOp<"await_prior_grid",
    "Waits for the launch before this one, which a dependent launch overlaps">;

def Tile_AllowNextGridOp : Tile_PlainOp<"allow_next_grid",
    "Lets a dependent launch start before this one has ended">;

def Tile_ExitOp : Tile_Op<"exit", [HasParent<"KernelOp">]> {
  let summary = "Ends the block if `condition` holds";
  let description = [{
    Nothing may be in flight, and no other block may be waiting for this one.

    ```mlir
    tile.exit %idle
    ```
  }];
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_ORDEROPS_TD
