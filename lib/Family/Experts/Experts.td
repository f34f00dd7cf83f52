#ifndef KERNEL_MLIR_FAMILY_EXPERTS_TD
#define KERNEL_MLIR_FAMILY_EXPERTS_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_GroupedGemmOp : Family_Op<Kernel_Dialect, "grouped_gemm", ["Out"], [],
    [AttrSizedOperandSegments]> {
  let summary = "Multiplies each group of rows by a matrix of its own";
  let description = [{
    Rows `offsets[g - 1]` to `offsets[g]` of `out` are those of `a` times
    `b[g]`, summed in f32. An offset counts as no less than 0 and those before
    it, and no more than `m`. Rows past the last are left alone.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `a` | `[m, k]` | f16, bf16 or `f8E4M3FN` |
    | `b` | `[groups, k, n]` | of `a`'s type; `k` and `n` are static |
    | `offsets` | `[groups]` | each group's end, i32 or i64 |
    | `a_scales`, `b_scales` | `[m, ceil(k / 128)]`, `[groups, ceil(k / 128), ceil(n / 128)]` | block scales, as in `kernel.scaled_gemm` |
    | `out` | `[m, n]` | f16, bf16 or f32 |

    `tile` is a `#kernel.gemm_tile` with any of `m`, `n` and `stages`.

    ```mlir
    %y = kernel.grouped_gemm ins(%x, %w : tensor<?x512xbf16>, tensor<8x512x256xbf16>)
        offsets(%ends : tensor<8xi32>) outs(%old : tensor<?x256xbf16>)
    ```
  }];
  let arguments = (ins
    Kernel_Array:$a, Kernel_Array:$b, Kernel_Array:$offsets,
    Optional<Kernel_Array>:$a_scales, Optional<Kernel_Array>:$b_scales,
    Kernel_Array:$out, OptionalAttr<AnyAttr>:$tile);
  let assemblyFormat = [{
    `ins` `(` $a `,` $b `:` type($a) `,` type($b) `)`
    `offsets` `(` $offsets `:` type($offsets) `)`
    (`a_scales` `(` $a_scales^ `:` type($a_scales) `)`)?
    (`b_scales` `(` $b_scales^ `:` type($b_scales) `)`)?
    `outs` `(` $out `:` type($out) `)` attr-dict
  }];
}

def Kernel_ExpertsOp : Family_Op<Kernel_Dialect, "experts", ["Out"], [],
    [AttrSizedOperandSegments]> {
  let summary = "A mixture of gated experts";
  let description = [{
    Row `t` of `out` is the sum over `j` of `topk_weights[t, j] * w2[e] @ h`,
    where `e = topk_ids[t, j]`, and `h` is `body` of the two halves of
    `w13[e] @ x[t]`. An id that names no expert, such as -1, is skipped. `h` and
    each `w2[e] @ h` are rounded to `x`'s type.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `x`, `out` | `[tokens, k]` | f16 or bf16; they may be the same |
    | `w13` | `[experts, 2n, k]` | the gate's rows first; of `x`'s type, or with scales `f8E4M3FN` |
    | `w2` | `[experts, k, n]` | likewise. The weights' extents are static |
    | `topk_weights`, `topk_ids` | `[tokens, top]` | a float, and i32 or i64; `top` is static |
    | `w13_scales`, `w2_scales` | a 128th of the weights' last two extents | `x`, and `h` from bf16, are then quantised in blocks |

    `tile` is a `#kernel.gemm_tile` with any of `m`, `n` and `stages`, for both
    products.

    ```mlir
    %y = kernel.experts ins(%x, %w13, %w2 : tensor<?x64xf16>, tensor<8x64x64xf16>, tensor<8x64x32xf16>)
        routes(%weights, %ids : tensor<?x2xf32>, tensor<?x2xi32>)
        outs(%empty : tensor<?x64xf16>) body {
    ^bb0(%gate: f32, %up: f32):
      %product = arith.mulf %gate, %up : f32
      kernel.yield %product : f32
    }
    ```
  }];
  let arguments = (ins
    Kernel_Array:$x, Kernel_Array:$w13, Kernel_Array:$w2,
    Kernel_Array:$topk_weights, Kernel_Array:$topk_ids,
    Optional<Kernel_Array>:$w13_scales, Optional<Kernel_Array>:$w2_scales,
    Kernel_Array:$out, OptionalAttr<AnyAttr>:$tile);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `ins` `(` $x `,` $w13 `,` $w2 `:` type($x) `,` type($w13) `,` type($w2) `)`
    `routes` `(` $topk_weights `,` $topk_ids `:` type($topk_weights) `,` type($topk_ids) `)`
    (`w13_scales` `(` $w13_scales^ `:` type($w13_scales) `)`)?
    (`w2_scales` `(` $w2_scales^ `:` type($w2_scales) `)`)?
    `outs` `(` $out `:` type($out) `)` attr-dict `body` $body
  }];
  let hasRegionVerifier = 1;
}

#endif // KERNEL_MLIR_FAMILY_EXPERTS_TD
