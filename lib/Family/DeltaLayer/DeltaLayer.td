#ifndef KERNEL_MLIR_FAMILY_DELTALAYER_TD
#define KERNEL_MLIR_FAMILY_DELTALAYER_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_DeltaLayerOp : Family_Op<Kernel_Dialect, "gated_delta_layer",
    ["Out", "ConvState", "State"], ["populateFusionPatterns"],
    [AttrSizedOperandSegments]> {
  let summary = "All between the projections of a gated delta-rule layer";
  let description = [{
    It stands for three ops, whose results are each rounded to `qkv`'s type:

    1. `kernel.causal_conv1d` of `qkv`, with SiLU. A row of its result holds all
       heads of `q`, then of `k`, then of `v`.
    2. `kernel.delta_rule`, with `l2norm`, `gate = raw` and `beta_sigmoid`.
    3. `kernel.rows`, which makes `o / sqrt(mean(o^2) + eps) * norm_weight *
       silu(z)` of each head's output `o`.

    `K` is `key_size`, and `Hk` divides `H`. All extents but those of tokens,
    sequences and slots are static. With no more tokens than sequences, and
    `K * V` up to 16384, it is one launch that needs no workspace.
    `kernel-fuse` forms it from those three ops.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `qkv` | `[T, 2 Hk K + H V]` | f16 or bf16 |
    | `z` | `[T, H, V]` | the norm's gate |
    | `g`, `beta` | `[T, H]` | the raw gate, and the logit of beta |
    | `conv_weight` | `[2 Hk K + H V, W]` | `W` is from 2 to 4 |
    | `a_log`, `dt_bias`, `norm_weight` | `[H]`, `[H]`, `[V]` | |
    | `cu_seqlens`, `state_indices`, `has_initial_state` | `[N + 1]`, `[N]`, `[N]` | as in those ops. `state_indices` makes both states pools |
    | `out` | `[T, H, V]` | of `qkv`'s type |
    | `conv_state`, `state` | `[N, 2 Hk K + H V, W - 1]`, `[N, H, V, K]` | read, and then updated; absent means zero |

    ```mlir
    %y, %next = kernel.gated_delta_layer
        ins(%qkv, %z, %g, %beta : tensor<?x512xf16>, tensor<?x2x128xf16>, tensor<?x2xf16>, tensor<?x2xf16>)
        weights(%w, %a_log, %dt_bias, %norm : tensor<512x4xf16>, tensor<2xf32>, tensor<2xf32>, tensor<128xf16>)
        outs(%empty : tensor<?x2x128xf16>) state(%old : tensor<1x2x128x128xf32>) {key_size = 128}
    ```
  }];
  let arguments = (ins
    Kernel_Array:$qkv, Kernel_Array:$z, Kernel_Array:$g, Kernel_Array:$beta,
    Kernel_Array:$conv_weight, Kernel_Array:$a_log, Kernel_Array:$dt_bias,
    Kernel_Array:$norm_weight,
    Optional<Kernel_Array>:$cu_seqlens,
    Optional<Kernel_Array>:$state_indices,
    Optional<Kernel_Array>:$has_initial_state,
    Kernel_Array:$out,
    Optional<Kernel_Array>:$conv_state,
    Optional<Kernel_Array>:$state,
    I64Attr:$key_size, DefaultValuedAttr<F32Attr, "1e-6F">:$eps,
    OptionalAttr<I64Attr>:$pad_index);
  let assemblyFormat = [{
    `ins` `(` $qkv `,` $z `,` $g `,` $beta `:`
              type($qkv) `,` type($z) `,` type($g) `,` type($beta) `)`
    `weights` `(` $conv_weight `,` $a_log `,` $dt_bias `,` $norm_weight `:`
                  type($conv_weight) `,` type($a_log) `,` type($dt_bias) `,` type($norm_weight) `)`
    oilist(`cu_seqlens` `(` $cu_seqlens `:` type($cu_seqlens) `)`
         | `state_indices` `(` $state_indices `:` type($state_indices) `)`
         | `has_initial_state` `(` $has_initial_state `:` type($has_initial_state) `)`)
    `outs` `(` $out `:` type($out) `)`
    oilist(`conv_state` `(` $conv_state `:` type($conv_state) `)`
         | `state` `(` $state `:` type($state) `)`)
    attr-dict
  }];
  let extraClassDeclaration = familyDeclarations # [{
    int64_t getChannels() { return getConvWeight().getType().getDimSize(0); }
    int64_t getHeads() { return getZ().getType().getDimSize(1); }
    int64_t getValueSize() { return getZ().getType().getDimSize(2); }
    /// `Hk K`.
    int64_t getKeyChannels() { return (getChannels() - getHeads() * getValueSize()) / 2; }
    int64_t getKeyHeads() { return getKeyChannels() / int64_t(getKeySize()); }
  }];
}

#endif // KERNEL_MLIR_FAMILY_DELTALAYER_TD
