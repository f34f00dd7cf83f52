#ifndef KERNEL_MLIR_FAMILY_DELTARULE_TD
#define KERNEL_MLIR_FAMILY_DELTARULE_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_Gate : I32Enum<"Gate", "how g encodes the decay", [
  I32EnumCase<"Linear", 0, "linear">,
  I32EnumCase<"Log", 1, "log">,
  I32EnumCase<"Raw", 2, "raw">
]> {
  let cppNamespace = "::mlir::kernel";
}
def Kernel_GateAttr : EnumAttr<Kernel_Dialect, Kernel_Gate, "gate"> {
  let assemblyFormat = "`<` $value `>`";
}

def Kernel_DeltaTileAttr : Kernel_TileAttr<"DeltaTile", "delta_tile"> {
  let summary = "How the delta rule is cut up";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `chunk` | Tokens that are solved together. 1 is the decode schedule, which goes token by token in f32. With a gate for each key column, a chunked tile has `chunk = 16`, and at most `value_slice` and `segment` besides |
    | `value_slice` | Rows of the state that one block keeps |
    | `stages` | Chunks of `q` and `k` in shared memory |
    | `segment` | Chunks in each piece of a split sequence. 0 never splits. Left out, it follows the number of tokens at each call |
    | `short_length` | In a batch that more than fills the GPU, or with `batch_invariant`, sequences of up to this many tokens take the decode schedule, in a launch of their own. Left out of a complete tile, it is 0, and none do |
    | `warm_up` | The most chunks over which a segment's start may be found from zero, where the gates forget the rest (wgmma). 0 never does. Left out, it follows the segments' length at each call |
    | `by_lengths` | 1 lets a large call choose its segments, and whether to take slices of 64 rows instead, on the device (wgmma). Left out of a complete tile, it is 0 |
    | `warps` | Warps in a block of the decode schedule |
    | `lanes` | Lanes that share a row of the state in the decode schedule |

    Other fields that are left out are chosen by `kernel-configure`.

    ```mlir
    #kernel.delta_tile<chunk = 64, value_slice = 128, stages = 4>
    ```
  }];
  let parameters = (ins Kernel_Choice:$chunk, Kernel_Choice:$value_slice,
                        Kernel_Choice:$stages, Kernel_Choice:$segment,
                        Kernel_Choice:$short_length, Kernel_Choice:$warps,
                        Kernel_Choice:$lanes, Kernel_Choice:$warm_up,
                        Kernel_Choice:$by_lengths);
  let builders = [AttrBuilder<!dag(ins, !listsplat("std::optional<int64_t>", 4),
      ["chunk", "value_slice", "stages", "segment"]), [{
    return $_get($_ctxt, chunk, value_slice, stages, segment, std::nullopt,
                 std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }]>];
}

// A builder of version 0.1, whose attributes have the C++ `types`.
class Kernel_FirstDeltaRuleBuilder<bit hasResults, list<string> types> : OpBuilder<
    !con(!if(hasResults, (ins "::mlir::TypeRange":$results), (ins)),
         !dag(ins, !listsplat("::mlir::Value", 16),
              ["q", "k", "v", "g", "beta", "a_log", "dt_bias", "initial_state",
               "has_initial_state", "cu_seqlens", "state_indices", "checkpoint_starts",
               "scale", "output", "final_state", "checkpoints"]),
         !dag(ins, !listconcat(types, ["::mlir::Attribute"]),
              ["gate", "l2norm", "beta_sigmoid", "checkpoint_every", "batch_invariant",
               "no_split", "keep_empty", "tile"])),
    "build($_builder, $_state, " # !if(hasResults, "results, ", "") # [{q, k, v, g, beta, a_log,
          dt_bias, initial_state, has_initial_state, cu_seqlens, state_indices,
          checkpoint_starts, scale, Value(), Value(), Value(), output, final_state,
          checkpoints, gate, l2norm, beta_sigmoid, checkpoint_every, batch_invariant,
          no_split, keep_empty, tile, IntegerAttr(), FloatAttr());}]>;

def Kernel_DeltaRuleOp : Family_Op<Kernel_Dialect, "delta_rule",
    ["Output", "FinalState", "Checkpoints"], ["configure"], [AttrSizedOperandSegments]> {
  let summary = "The gated delta rule over a batch of packed sequences";
  let description = [{
    For each sequence and head, with a state `S` of shape `[V, K]`:

    ```
    S = alpha[t] S;  S += beta[t] (v[t] - S k[t]) k[t]^T;  output[t] = scale S q[t]
    ```

    There are `H = max(Hq, Hv)` heads. Either `Hk = Hv` divides `Hq`, or
    `Hq = Hk` divides `Hv`, and head `h` uses head `h * Hx / H` of each operand.
    Heads, `K` and `V` are static, and `K` and `V` are multiples of 32 up to 256.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `q`, `k`, `v` | `[T, Hq, K]`, `[T, Hk, K]`, `[T, Hv, V]` | all f16 or all bf16 |
    | `g` | `[T, H]` or `[T, H, K]` | `alpha`, or with `gate = log` its logarithm; absent means no decay. In the second shape, column `j` of `S` decays by `alpha[t, j]` |
    | `beta` | `[T, H]` | in [0, 2], or with `beta_sigmoid` its logit; absent means 1 |
    | `a_log`, `dt_bias` | `[H]`, and `[H]` or `[H, K]` as `g` is | with `gate = raw`, `ln alpha = -exp(a_log) softplus(g + dt_bias)`, or with the attribute `lower_bound`, `lower_bound sigmoid(exp(a_log) (g + dt_bias))` |
    | `initial_state` | `[N, H, V, K]` | absent means zero |
    | `has_initial_state` | `[N]`, i8 | 0 starts that sequence from zero |
    | `cu_seqlens` | `[N + 1]` | where each sequence starts; absent means one sequence. Later rows are padding, with unspecified output |
    | `state_indices` | `[N]` | makes the states pools, `[P, H, V, K]`, which may be one buffer. -1 and `pad_index` touch no state and give zero output |
    | `checkpoint_starts` | `[N + 1]` | each sequence's first row of `checkpoints` |
    | `scale` | an f32 | absent means `1 / sqrt(K)` |
    | `accepted_tokens` | `[N]` | speculation: `state_indices` is `[N, steps]`. Sequence `n` starts from slot `[n, accepted_tokens[n] - 1]`, and its state after token `t` goes to slot `[n, t]` |
    | `final_indices` | `[N]` | each sequence's slot in `final_state`, while `state_indices` is that in `initial_state`. There is then no padding: -1 or `pad_index` starts from zero, or writes no state. An empty sequence writes none |
    | `checkpoint_indices` | `[E]` | makes `checkpoints` a pool. `checkpoint_starts` then counts entries of this table, which holds rows, or -1 to skip one. With no `checkpoints`, they are slots of the pool `final_state` |
    | `output` | `[T, H, V]` | of `q`'s type |
    | `final_state` | as `initial_state` | the state after each sequence's last token |
    | `checkpoints` | `[C, H, V, K]` | the state after every `checkpoint_every` tokens, a multiple of 64 |

    `l2norm` divides each `q` and `k` vector by `sqrt(sum(x^2) + 1e-6)`. With
    `keep_empty` and no `initial_state`, an empty sequence leaves its row of
    `final_state` alone instead of zeroing it. `no_split` keeps each sequence in
    one block. With `batch_invariant`, a sequence's bits do not depend on the
    others. Wrong lengths or indices give unspecified results, but never touch
    memory outside the operands.

    ```mlir
    %o, %s = kernel.delta_rule
        ins(%q, %k, %v : tensor<?x2x128xf16>, tensor<?x2x128xf16>, tensor<?x4x128xf16>)
        gate = log g(%g : tensor<?x4xf32>) cu_seqlens(%starts : tensor<?xi32>)
        outs(%output : tensor<?x4x128xf16>)
        final_state(%state : tensor<?x4x128x128xf32>) {l2norm}
    ```
  }];
  let arguments = (ins
    Kernel_Array:$q, Kernel_Array:$k, Kernel_Array:$v,
    Optional<Kernel_Array>:$g,
    Optional<Kernel_Array>:$beta,
    Optional<Kernel_Array>:$a_log,
    Optional<Kernel_Array>:$dt_bias,
    Optional<Kernel_Array>:$initial_state,
    Optional<Kernel_Array>:$has_initial_state,
    Optional<Kernel_Array>:$cu_seqlens,
    Optional<Kernel_Array>:$state_indices,
    Optional<Kernel_Array>:$checkpoint_starts,
    Optional<F32>:$scale,
    Optional<Kernel_Array>:$accepted_tokens,
    Optional<Kernel_Array>:$final_indices,
    Optional<Kernel_Array>:$checkpoint_indices,
    Kernel_Array:$output,
    Optional<Kernel_Array>:$final_state,
    Optional<Kernel_Array>:$checkpoints,
    DefaultValuedAttr<Kernel_GateAttr, "Gate::Linear">:$gate,
    UnitAttr:$l2norm, UnitAttr:$beta_sigmoid,
    DefaultValuedAttr<I64Attr, "0">:$checkpoint_every,
    UnitAttr:$batch_invariant, UnitAttr:$no_split, UnitAttr:$keep_empty,
    OptionalAttr<AnyAttr>:$tile, OptionalAttr<I64Attr>:$pad_index,
    OptionalAttr<F32Attr>:$lower_bound);
  let builders = !listflatten(!foreach(types, [
      ["GateAttr", "UnitAttr", "UnitAttr", "IntegerAttr", "UnitAttr", "UnitAttr", "UnitAttr"],
      ["Gate", "bool", "bool", "uint64_t", "bool", "bool", "bool"]],
    [Kernel_FirstDeltaRuleBuilder<0, types>, Kernel_FirstDeltaRuleBuilder<1, types>]));
  let useCustomPropertiesEncoding = 1;
  let assemblyFormat = [{
    `ins` `(` $q `,` $k `,` $v `:` type($q) `,` type($k) `,` type($v) `)`
    (`gate` `=` `` custom<Choice>($gate)^)?
    oilist(`g` `(` $g `:` type($g) `)`
         | `beta` `(` $beta `:` type($beta) `)`
         | `a_log` `(` $a_log `:` type($a_log) `)`
         | `dt_bias` `(` $dt_bias `:` type($dt_bias) `)`
         | `initial_state` `(` $initial_state `:` type($initial_state) `)`
         | `has_initial_state` `(` $has_initial_state `:` type($has_initial_state) `)`
         | `cu_seqlens` `(` $cu_seqlens `:` type($cu_seqlens) `)`
         | `state_indices` `(` $state_indices `:` type($state_indices) `)`
         | `checkpoint_starts` `(` $checkpoint_starts `:` type($checkpoint_starts) `)`
         | `scale` `(` $scale `)`
         | `accepted_tokens` `(` $accepted_tokens `:` type($accepted_tokens) `)`
         | `final_indices` `(` $final_indices `:` type($final_indices) `)`
         | `checkpoint_indices` `(` $checkpoint_indices `:` type($checkpoint_indices) `)`)
    `outs` `(` $output `:` type($output) `)`
    oilist(`final_state` `(` $final_state `:` type($final_state) `)`
         | `checkpoints` `(` $checkpoints `:` type($checkpoints) `)`)
    attr-dict
  }];
  let extraClassDeclaration = familyDeclarations # [{
    /// `H`, the larger of q's and v's head counts.
    int64_t getHeads() {
      return std::max(getQ().getType().getDimSize(1),
                      getV().getType().getDimSize(1));
    }
    int64_t getKeySize() { return getK().getType().getDimSize(2); }
    int64_t getValueSize() { return getV().getType().getDimSize(2); }
    /// Whether `g` has a gate for each key column.
    bool hasColumnGates() { return getG() && getG().getType().getRank() == 3; }
    /// Where checkpoints go, or null.
    Value getCheckpointPool() {
      if (getCheckpointIndices() && !getCheckpoints())
        return getStateIndices() ? getFinalState() : Value();
      return getCheckpoints();
    }
    /// The generic form's `<{...}>` of an earlier version, as this one has it.
    static Attribute upgradeProperties(Attribute properties);
  }];
}

#endif // KERNEL_MLIR_FAMILY_DELTARULE_TD
