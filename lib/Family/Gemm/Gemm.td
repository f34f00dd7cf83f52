#ifndef KERNEL_MLIR_FAMILY_GEMM_TD
#define KERNEL_MLIR_FAMILY_GEMM_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_GemmTileAttr : Kernel_TileAttr<"GemmTile", "gemm_tile"> {
  let summary = "How a GEMM runs on tensor cores";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `m`, `n`, `k` | One block's tile, and the depth of a stage. In a gated GEMM, the weights' side counts gate and up together |
    | `warps_m`, `warps_n` | The warps that multiply, along each side |
    | `stages` | Stages of operands in shared memory. 0 loads them straight into registers, which suits very few rows |
    | `cluster` | Blocks along `m` that share each tile of `b` by multicast (sm_90a) |
    | `split_k` | Blocks of a cluster (sm_90a), or with no stages warps of a block, that share a tile's sum, added in a fixed order |
    | `swap` | 1 computes the transposed product, so that `m` runs along `b` and `n` along `a` |
    | `stream_k` | The tiles of a last, partly empty wave are cut along K where that saves this many stages (sm_90a). 0 never cuts |
    | `ping_pong` | 1 gives a block two warpgroups, which take whole tiles in turn (sm_90a) |
    | `cluster_n` | Blocks along `n` that share each tile of `a` by multicast (sm_90a) |
    | `least_n` | With `swap`, each call narrows `n` to suit its rows, down to this (sm_90a). 0 never narrows |

    Fields that are left out are chosen by `kernel-configure`, but for the last
    four, which are then 0, 0, 1 and 0.

    ```mlir
    #kernel.gemm_tile<m = 128, n = 256, k = 64, stages = 4, cluster = 2>
    ```
  }];
  let parameters = (ins Kernel_Choice:$m, Kernel_Choice:$n, Kernel_Choice:$k,
                        Kernel_Choice:$warps_m, Kernel_Choice:$warps_n,
                        Kernel_Choice:$stages, Kernel_Choice:$cluster,
                        Kernel_Choice:$split_k, Kernel_Choice:$swap,
                        Kernel_Choice:$stream_k, Kernel_Choice:$ping_pong,
                        Kernel_Choice:$cluster_n, Kernel_Choice:$least_n);
  let builders = [AttrBuilder<!dag(ins, !listsplat("std::optional<int64_t>", 9),
      ["m", "n", "k", "warps_m", "warps_n", "stages", "cluster", "split_k", "swap"]), [{
    return $_get($_ctxt, m, n, k, warps_m, warps_n, stages, cluster, split_k, swap,
                 std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }]>];
}

def Kernel_ListChoice : OptionalParameter<"::mlir::DenseI64ArrayAttr">;

def Kernel_FmaTileAttr : Kernel_TileAttr<"FmaTile", "fma_tile"> {
  let summary = "How a GEMM runs on scalar multiply-adds";
  let description = [{
    It says what the tile of a Composable Kernel `DeviceGemmDl` instance says.

    | Field | Meaning |
    |---|---|
    | `threads` | The block's size: the product of both clusters |
    | `m`, `n` | One block's tile: `2 * cluster * per_thread` each. In a gated GEMM, `n` counts gate and up together |
    | `k`, `k1` | A stage is `k * k1` deep, and is kept in shared memory as `[k, m, k1]` |
    | `m_per_thread`, `n_per_thread` | A thread sums four blocks of this size, half a tile apart |
    | `k_per_thread` | How many of the `k` are read from shared memory at a time |
    | `m_cluster`, `n_cluster` | `[m0, m1]` and `[n0, n1]`: threads count through `(m0, n0, m1, n1)`, the last fastest |
    | `pad_m`, `pad_n`, `pad_k` | 0 promises a multiple of the tile. That drops the masks, and is checked at launch |
    | `accumulator` | Only `f32` |
    | `stream_k` | As in `#kernel.gemm_tile`, on any target. It is chosen only for an op with no tile |

    Fields that are left out are chosen by `kernel-configure`.

    ```mlir
    #kernel.fma_tile<threads = 256, m = 128, n = 128, k = 16, k1 = 2,
                     m_per_thread = 4, n_per_thread = 4, k_per_thread = 1,
                     m_cluster = [8, 2], n_cluster = [8, 2]>
    ```
  }];
  let parameters = (ins Kernel_Choice:$threads, Kernel_Choice:$m, Kernel_Choice:$n,
                        Kernel_Choice:$k, Kernel_Choice:$k1, Kernel_Choice:$m_per_thread,
                        Kernel_Choice:$n_per_thread, Kernel_Choice:$k_per_thread,
                        Kernel_ListChoice:$m_cluster, Kernel_ListChoice:$n_cluster,
                        Kernel_Choice:$pad_m, Kernel_Choice:$pad_n, Kernel_Choice:$pad_k,
                        OptionalParameter<"::mlir::Type">:$accumulator,
                        Kernel_Choice:$stream_k);
  let builders = [AttrBuilder<!con(
      !dag(ins, !listsplat("std::optional<int64_t>", 8),
           ["threads", "m", "n", "k", "k1", "m_per_thread", "n_per_thread", "k_per_thread"]),
      (ins "::mlir::DenseI64ArrayAttr":$m_cluster, "::mlir::DenseI64ArrayAttr":$n_cluster),
      !dag(ins, !listsplat("std::optional<int64_t>", 3), ["pad_m", "pad_n", "pad_k"]),
      (ins "::mlir::Type":$accumulator)), [{
    return $_get($_ctxt, threads, m, n, k, k1, m_per_thread, n_per_thread, k_per_thread,
                 m_cluster, n_cluster, pad_m, pad_n, pad_k, accumulator, std::nullopt);
  }]>];
}

def Kernel_TransferAttr : Kernel_TileAttr<"Transfer", "transfer"> {
  let summary = "How threads copy an operand's tile to shared memory";
  let description = [{
    For `a_transfer` and `b_transfer` beside a `#kernel.fma_tile`. Every list is
    over `(K0, M0, M1, K1)`, in which the tile is `(k, 1, m, k1)`, or
    `(k, 1, n, k1)` for `b`. In a gated GEMM it moves gate and up in turn, so
    the tile has `n / 2`.

    | Field | Meaning |
    |---|---|
    | `slice` | What one thread copies. Times `cluster`, it is the tile |
    | `cluster` | Threads along each dimension |
    | `order` | The order in which threads count through `cluster`, the last fastest |
    | `access_order` | The order of a thread's loads: `[0, 3, 1, 2]`, the default, or `[1, 2, 0, 3]` |
    | `source_vector` | One load. The extent that it runs along must be a multiple of it, which is checked at launch |
    | `destination_vector` | One write to shared memory |

    ```mlir
    #kernel.transfer<slice = [2, 1, 4, 2], cluster = [8, 1, 32, 1], order = [0, 3, 1, 2],
                     source_vector = [1, 1, 4, 1], destination_vector = [1, 1, 4, 2]>
    ```
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$slice, "::mlir::DenseI64ArrayAttr":$cluster,
                        "::mlir::DenseI64ArrayAttr":$order, Kernel_ListChoice:$access_order,
                        "::mlir::DenseI64ArrayAttr":$source_vector,
                        "::mlir::DenseI64ArrayAttr":$destination_vector);
}

def Kernel_OutTransferAttr : Kernel_TileAttr<"OutTransfer", "out_transfer"> {
  let summary = "How threads store their sums";
  let description = [{
    For `out_transfer` beside a `#kernel.fma_tile`. M is dimension 0, and N is 1.

    | Field | Meaning |
    |---|---|
    | `order` | The order of a thread's stores, the last fastest: `[0, 1]` or `[1, 0]` |
    | `dimension` | What a store runs along: the output's contiguous dimension |
    | `width` | The elements of one store. The extent must be a multiple of it, which is checked at launch |

    ```mlir
    #kernel.out_transfer<order = [0, 1], dimension = 1, width = 4>
    ```
  }];
  let parameters = (ins "::mlir::DenseI64ArrayAttr":$order, "int64_t":$dimension,
                        "int64_t":$width);
}

def Kernel_GemmOp : Family_Op<Kernel_Dialect, "gemm", ["Out"],
    ["configure", "listCandidates", "populateFusionPatterns"],
    [AttrSizedOperandSegments, Kernel_Tileable]> {
  let summary = "A matrix product, with scalar regions before and after it";
  let description = [{
    `out = epilogue(a_region(a) @ b_region(b), extras...)`, summed in f32. An
    absent region is the identity. Row- or column-major is read from a memref's
    strides; `transpose_a` and `transpose_b` say it for tensors.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `a` | `[batch?, m, k]`, or `[batch?, k, m]` with `transpose_a` | f16, bf16, f32 or `f8E4M3FN` |
    | `b` | `[batch?, k, n]`, or `[batch?, n, k]` with `transpose_b` | of `a`'s type |
    | `up` | as `b` | a second product with `a`, whose sum is the second argument of `epilogue` |
    | `extras` | as `out`; a static 1 broadcasts | one more argument of `epilogue` each; may be `out` itself |
    | `out` | `[batch?, m, n]` | f16, bf16 or f32; batched if `a` or `b` is; must not overlap them |

    `a_region` and `b_region` map f32 to f32, and their results are rounded to
    the operand's type. `b_region` also applies to `up`. With `batch_invariant`,
    a row's bits do not depend on `m`. `tile` and the three transfer attributes
    fix the schedule, and are chosen by the compiler where absent.

    ```mlir
    %y = kernel.gemm ins(%x, %w : tensor<?x512xbf16>, tensor<256x512xbf16>)
        extras(%bias : tensor<1x256xbf16>)
        outs(%empty : tensor<?x256xbf16>) {transpose_b} epilogue {
    ^bb0(%sum: f32, %b: f32):
      %biased = arith.addf %sum, %b : f32
      kernel.yield %biased : f32
    }
    ```
  }];
  let arguments = (ins
    Kernel_Array:$a, Kernel_Array:$b, Optional<Kernel_Array>:$up,
    Variadic<Kernel_Array>:$extras, Kernel_Array:$out,
    UnitAttr:$transpose_a, UnitAttr:$transpose_b, UnitAttr:$batch_invariant,
    OptionalAttr<AnyAttr>:$tile, OptionalAttr<AnyAttr>:$a_transfer,
    OptionalAttr<AnyAttr>:$b_transfer, OptionalAttr<AnyAttr>:$out_transfer);
  let regions = (region MaxSizedRegion<1>:$a_region,
                        MaxSizedRegion<1>:$b_region,
                        MaxSizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    `ins` `(` $a `,` $b `:` type($a) `,` type($b) `)`
    (`up` `(` $up^ `:` type($up) `)`)?
    (`extras` `(` $extras^ `:` type($extras) `)`)?
    `outs` `(` $out `:` type($out) `)` attr-dict
    (`a_region` $a_region^)? (`b_region` $b_region^)? (`epilogue` $epilogue^)?
  }];
  let hasRegionVerifier = 1;
  let hasCanonicalizer = 1;
  let extraClassDeclaration = familyDeclarations # [{
    bool isBatched() { return getOut().getType().getRank() == 3; }
  }];
}

def Kernel_ScaledGemmOp : Family_Op<Kernel_Dialect, "scaled_gemm", ["Out", "OutScales"],
    ["configure", "listCandidates"], [AttrSizedOperandSegments]> {
  let summary = "A matrix product of block-scaled `f8E4M3FN`";
  let description = [{
    As `kernel.gemm`, with each element of an operand multiplied by its block's
    f32 scale. K and N are static. It needs sm_89 or sm_90a.

    | Operand | Shape | Meaning |
    |---|---|---|
    | `a`, `a_scales` | `[m, k]`, `[m, ceil(k / 128)]` | |
    | `b`, `b_scales` | `[k, n]`, `[ceil(k / 128), ceil(n / 128)]` | |
    | `up`, `up_scales` | as those | a second product with `a`, whose sum is the second argument of `epilogue` |
    | `extras` | as `out`; a static 1 broadcasts | one more argument of `epilogue` each |
    | `out` | `[m, n]` | f16, bf16 or f32; `f8E4M3FN` with `out_scales` |
    | `out_scales` | `[m, n / 128]` | the result is rounded to bf16, and quantised as by `kernel.activation` |

    ```mlir
    %y = kernel.scaled_gemm ins(%x, %w : tensor<?x512xf8E4M3FN>, tensor<512x256xf8E4M3FN>)
        scales(%x_scales, %w_scales : tensor<?x4xf32>, tensor<4x2xf32>)
        outs(%empty : tensor<?x256xbf16>)
    ```
  }];
  let arguments = (ins
    Kernel_Array:$a, Kernel_Array:$b, Kernel_Array:$a_scales, Kernel_Array:$b_scales,
    Optional<Kernel_Array>:$up, Optional<Kernel_Array>:$up_scales,
    Variadic<Kernel_Array>:$extras, Kernel_Array:$out, Optional<Kernel_Array>:$out_scales,
    UnitAttr:$batch_invariant, OptionalAttr<Kernel_GemmTileAttr>:$tile);
  let regions = (region MaxSizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    `ins` `(` $a `,` $b `:` type($a) `,` type($b) `)`
    `scales` `(` $a_scales `,` $b_scales `:` type($a_scales) `,` type($b_scales) `)`
    (`up` `(` $up^ `:` type($up) `)`)?
    (`up_scales` `(` $up_scales^ `:` type($up_scales) `)`)?
    (`extras` `(` $extras^ `:` type($extras) `)`)?
    `outs` `(` $out `:` type($out) `)`
    (`out_scales` `(` $out_scales^ `:` type($out_scales) `)`)?
    attr-dict (`epilogue` $epilogue^)?
  }];
  let hasRegionVerifier = 1;
}

#endif // KERNEL_MLIR_FAMILY_GEMM_TD
