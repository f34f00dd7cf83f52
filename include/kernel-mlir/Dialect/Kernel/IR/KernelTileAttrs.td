// The attributes that say how an op is tiled and how its operands move.

#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELTILEATTRS_TD
#define KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELTILEATTRS_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

class Kernel_TileAttr<string name, string keyword> : AttrDef<Kernel_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

// A field that `kernel-configure` fills in when it is left out.
def Kernel_Choice : OptionalParameter<"std::optional<int64_t>">;

def Kernel_GemmTileAttr : Kernel_TileAttr<"GemmTile", "gemm_tile"> {
  let summary = "How a GEMM runs on tensor cores";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `m`, `n`, `k` | One block's tile, and the depth of a stage. In a gated GEMM, the weights' side counts gate and up together |
    | `warps_m`, `warps_n` | The warps that multiply, along each side |
    | `stages` | Stages of operands in shared memory |
    | `cluster` | Blocks along `m` that share each tile of `b` by multicast (sm_90a) |
    | `split_k` | Blocks of a cluster that share a tile's sum, added in a fixed order (sm_90a) |
    | `swap` | 1 computes the transposed product, so that `m` runs along `b` and `n` along `a` |

    Fields that are left out are chosen by `kernel-configure`.

    ```mlir
    #kernel.gemm_tile<m = 128, n = 256, k = 64, stages = 4, cluster = 2>
    ```
  }];
  let parameters = (ins Kernel_Choice:$m, Kernel_Choice:$n, Kernel_Choice:$k,
                        Kernel_Choice:$warps_m, Kernel_Choice:$warps_n,
                        Kernel_Choice:$stages, Kernel_Choice:$cluster,
                        Kernel_Choice:$split_k, Kernel_Choice:$swap);
}

def Kernel_DeltaTileAttr : Kernel_TileAttr<"DeltaTile", "delta_tile"> {
  let summary = "How the delta rule is cut up";
  let description = [{
    | Field | Meaning |
    |---|---|
    | `chunk` | Tokens that are solved together |
    | `value_slice` | Rows of the state that one block keeps |
    | `stages` | Chunks of `q` and `k` in shared memory |
    | `segment` | Chunks in each piece of a split sequence. 0 never splits. Left out, it follows the number of tokens at each call |

    Other fields that are left out are chosen by `kernel-configure`.

    ```mlir
    #kernel.delta_tile<chunk = 64, value_slice = 128, stages = 3>
    ```
  }];
  let parameters = (ins Kernel_Choice:$chunk, Kernel_Choice:$value_slice,
                        Kernel_Choice:$stages, Kernel_Choice:$segment);
}

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_KERNELTILEATTRS_TD
