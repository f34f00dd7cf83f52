#ifndef KERNEL_MLIR_DIALECT_KERNEL_IR_GEMM_TD
#define KERNEL_MLIR_DIALECT_KERNEL_IR_GEMM_TD

include "kernel-mlir/Dialect/Kernel/IR/KernelBase.td"

def Kernel_GemmOp : Kernel_FamilyOp<"gemm", [AttrSizedOperandSegments]> {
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

#endif // KERNEL_MLIR_DIALECT_KERNEL_IR_GEMM_TD
