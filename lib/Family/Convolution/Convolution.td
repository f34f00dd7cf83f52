#ifndef KERNEL_MLIR_FAMILY_CONVOLUTION_TD
#define KERNEL_MLIR_FAMILY_CONVOLUTION_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_CausalConvOp : Family_Op<Kernel_Dialect, "causal_conv1d",
    ["Out", "ConvState"], [], [AttrSizedOperandSegments]> {
  let summary = "A short causal convolution of each channel, over packed sequences";
  let description = [{
    `out[t, c]` is `activation` of the f32 sum of `bias[c]` and each
    `weight[c, j] * x[t - (W - 1) + j, c]`. The inputs before a sequence's first
    are its row of `conv_state`, or zeros. `C` and `W` are static, and `W` is
    from 2 to 4.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `x` | `[T, C]` | f16, bf16 or f32 |
    | `weight`, `bias` | `[C, W]`, `[C]` | any of those types |
    | `cu_seqlens` | `[N + 1]` | where each sequence starts; absent means one sequence. Later rows are padding, with unspecified output |
    | `state_indices` | `[N]` | makes `conv_state` a pool, `[P, C, W - 1]`. -1 and `pad_index` touch no state and give zero output |
    | `has_initial_state` | `[N]`, i8 | 0 starts that sequence from zeros |
    | `out` | `[T, C]` | of `x`'s type |
    | `conv_state` | `[N, C, W - 1]` | each sequence's last inputs, oldest first. It is read, and then updated |

    Wrong lengths or indices give unspecified results, but never touch memory
    outside the operands.

    ```mlir
    %y, %history = kernel.causal_conv1d ins(%x, %w : tensor<?x512xbf16>, tensor<512x4xbf16>)
        cu_seqlens(%starts : tensor<?xi32>) outs(%empty : tensor<?x512xbf16>)
        conv_state(%old : tensor<?x512x3xbf16>) activation {
    ^bb0(%sum: f32):
      %bounded = math.tanh %sum : f32
      kernel.yield %bounded : f32
    }
    ```
  }];
  let arguments = (ins
    Kernel_Array:$x, Kernel_Array:$weight,
    Optional<Kernel_Array>:$bias,
    Optional<Kernel_Array>:$cu_seqlens,
    Optional<Kernel_Array>:$state_indices,
    Optional<Kernel_Array>:$has_initial_state,
    Kernel_Array:$out,
    Optional<Kernel_Array>:$conv_state,
    OptionalAttr<I64Attr>:$pad_index);
  let regions = (region MaxSizedRegion<1>:$activation);
  let assemblyFormat = [{
    `ins` `(` $x `,` $weight `:` type($x) `,` type($weight) `)`
    oilist(`bias` `(` $bias `:` type($bias) `)`
         | `cu_seqlens` `(` $cu_seqlens `:` type($cu_seqlens) `)`
         | `state_indices` `(` $state_indices `:` type($state_indices) `)`
         | `has_initial_state` `(` $has_initial_state `:` type($has_initial_state) `)`)
    `outs` `(` $out `:` type($out) `)`
    (`conv_state` `(` $conv_state^ `:` type($conv_state) `)`)?
    attr-dict (`activation` $activation^)?
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = familyDeclarations # [{
    int64_t getChannels() { return getWeight().getType().getDimSize(0); }
    /// `W`.
    int64_t getTaps() { return getWeight().getType().getDimSize(1); }
  }];
}

#endif // KERNEL_MLIR_FAMILY_CONVOLUTION_TD
