#ifndef KERNEL_MLIR_DIALECT_TILE_IR_STRUCTUREOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_STRUCTUREOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Tile_KernelOp : Tile_Op<"kernel",
    [IsolatedFromAbove, NoTerminator, SingleBlock, Symbol]> {
  let summary = "The program of one thread block";
  let description = [{
    `warps` is the block's size, and `cluster` the number of consecutive blocks
    along x that form a cluster. The compiler leaves registers for `blocks`
    blocks on one multiprocessor; with 0, `ptxas` weighs registers against
    occupancy itself. `tile-allocate` fills in `shared_bytes`.

    `opaque_thread_id` passes each thread's number through one shuffle. Give it
    to a kernel that may run short of registers: `ptxas` can otherwise compute
    from that number again after it has reused the number's register.

    ```mlir
    tile.kernel @fill attributes {target = "sm_90a", warps = 4} {
    ^bb0(%address: i64):
      %one = arith.constant 1.0 : f32
      tile.store %one, %address : f32, i64
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$target,
      ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<32>]>:$warps,
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<8>]>, "1">:$cluster,
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<32>]>, "1">:$blocks,
      OptionalAttr<I64Attr>:$shared_bytes, UnitAttr:$opaque_thread_id);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    const kernel::GpuTarget &gpu();
    /// The registers that each thread starts with.
    int64_t registerBudget();
  }];
}

def Tile_RoleOp : Tile_Op<"role",
    [HasParent<"KernelOp">, NoTerminator, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Work for some of the block's warps";
  let description = [{
    Consecutive roles run at the same time, on warps handed out in order.
    `teams` teams of `warps` warps each run the body, whose argument is the
    team's number. `registers` moves each thread's register budget; neighbours
    with one budget are padded together to whole warpgroups. Roles talk through
    pipes alone; those and `registers` need sm_90a. `tile-plan-sync` fills in
    `barrier`, the first team's barrier.

    ```mlir
    tile.role attributes {warps = 4, teams = 2, registers = 232} {
    ^bb0(%team: i32):
    }
    ```
  }];
  let arguments = (ins
      ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<32>]>:$warps,
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive, IntMaxValue<32>]>, "1">:$teams,
      OptionalAttr<I64Attr>:$registers, OptionalAttr<I64Attr>:$barrier);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Tile_BlockIdOp : Tile_Op<"block_id", [Pure]> {
  let summary = "The block's place in the grid along x (0), y (1) or z (2)";
  let description = [{
    ```mlir
    %x = tile.block_id 0
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<2>]>:$dimension);
  let results = (outs I32:$result);
  let assemblyFormat = "$dimension attr-dict";
}

def Tile_MultipleOfOp : Tile_Op<"multiple_of", [Pure, SameOperandsAndResultType]> {
  let summary = "Promises that an integer is a multiple of `factor`";
  let description = [{
    Vector widths follow from such facts.

    ```mlir
    %aligned = tile.multiple_of %address, 16 : i64
    ```
  }];
  let arguments = (ins SignlessIntegerLike:$source,
                       ConfinedAttr<I64Attr, [IntPositive]>:$factor);
  let results = (outs SignlessIntegerLike:$result);
  let assemblyFormat = "$source `,` $factor attr-dict `:` type($source)";
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_STRUCTUREOPS_TD
