#ifndef KERNEL_MLIR_DIALECT_TILE_IR_ASSEMBLYOPS_TD
#define KERNEL_MLIR_DIALECT_TILE_IR_ASSEMBLYOPS_TD

include "kernel-mlir/Dialect/Tile/IR/TileBase.td"

def Tile_InlinePtxOp : Tile_Op<"inline_ptx", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs a piece of PTX on every `pack` elements";
  let description = [{
    Operands and results have one shape, or are all scalars. Which elements go
    together is up to the layout, and a thread that has too few fills up with
    zeros. Each value takes a register for each element, but those narrower than
    32 bits share one, the first element lowest. `$0`, `$1` and so on name the
    results' registers and then the operands', and `$$` is a dollar sign.

    `constraints` has an entry for each register, in LLVM's spelling: `b` is a
    predicate, `h` or `c` has 16 bits, `r` or `f` 32, and `l` 64. A result's
    starts with `=` or `=&`, and an operand's may be a result's number.
    `~{memory}` may follow them.

    Every thread that holds an element runs the text. Unless it is `pure`, that
    happens just where the op stands, even if no result is used.

    ```mlir
    %y = tile.inline_ptx "ex2.approx.f16x2 $0, $1;", "=r,r" (%x : tensor<256xf16>)
        {pack = 2, pure} : tensor<256xf16>
    ```
  }];
  let arguments = (ins StrAttr:$text, StrAttr:$constraints, Variadic<Tile_Value>:$sources,
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositivePowerOf2, IntMaxValue<64>]>, "1">:$pack,
      UnitAttr:$pure);
  let results = (outs Variadic<Tile_Value>:$results);
  let assemblyFormat = [{
    $text `,` $constraints (` ` `(` $sources^ `:` type($sources) `)`)? attr-dict `:` type($results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// How many elements of a value of this type share a register.
    int64_t perRegister(Type type);
    /// The constraint letter of each register, with ties followed. The op must be valid.
    std::string letters();
    /// The width of a constraint letter's registers, or 0 if it is none.
    static int64_t bitsOf(char letter);
  }];
}

#endif // KERNEL_MLIR_DIALECT_TILE_IR_ASSEMBLYOPS_TD
