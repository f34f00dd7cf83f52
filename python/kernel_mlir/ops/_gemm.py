"""Matrix products with fused epilogues."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array, dtype_name
from ..ir._ir import Config, Function, Memref, Region, attributes, clause, tile_attribute
from ..ir._tensor import BF16, E4M3, F32, Tensor, is_one, merge_rows
from ._block_scales import BLOCK, blocks_in, require_block_scales, scales_parameter
from ._gating import Gate, activate, check_activation


def _by_row(function: Function, tensor: Tensor) -> Memref:
    """Adds a parameter whose batch and rows are dynamic."""
    return function.tensor(tensor, range(tensor.rank - 1))


class _Product(Arguments):
    batch_invariant: bool
    config: str | None

    def is_resizable(self) -> bool:
        return True

    def is_tunable(self) -> bool:
        # A tile for each range of rows would make a row's bits depend on M.
        return self.config is None and not self.batch_invariant


@dataclasses.dataclass
class Gemm(_Product):
    a: Tensor
    b: Tensor
    bias: Tensor | None
    c: Tensor | None
    scale_a: Tensor | None
    scale_b: Tensor | None
    out: Output
    activation: str | None
    alpha: float
    beta: float
    out_dtype: str | None
    batch_invariant: bool
    config: str | None

    def has_block_scales(self) -> bool:
        """With one block of K and of N, they are also the other kind, and mean the same."""
        if self.a.dtype != E4M3 or self.b.rank != 2:
            return False
        k, n = self.b.shape
        by_steps = self.scale_a and self.scale_a.rank >= 2 and k > BLOCK and not is_one(self.scale_a.shape[-1])
        by_blocks = self.scale_b and self.scale_b.shape == (blocks_in(k), blocks_in(n)) and max(k, n) > BLOCK
        return bool(by_steps or by_blocks)

    def outputs(self) -> dict[str, Shape]:
        a, b = (x.with_rank(max(x.rank, 2)) for x in (self.a, self.b))
        batch, m, n = a.shape[:-2] or b.shape[:-2], a.shape[-2], b.shape[-1]
        if self.activation is not None:
            check_activation(self.activation)
        if self.beta != 0 and not self.c:
            raise ValueError(f"beta is {self.beta}, so c must be given")
        if self.has_block_scales():
            self.a.require_shape("M", b.shape[0])
            require_block_scales("scale_a", self.scale_a, m, blocks_in(b.shape[0]))
            require_block_scales("scale_b", self.scale_b, *map(blocks_in, b.shape))
        # To the op, a scale is any operand that broadcasts: a's scales as [M] would fall on the columns.
        for scale, matrix in ((self.scale_a, (m, 1)), (self.scale_b, (1, n))):
            if scale and not self.has_block_scales():
                expected = matrix if scale.rank == 2 else (*batch, *matrix)
                if not all(map(is_one, scale.shape)) and scale.shape != expected:
                    raise scale.wrong_shape(f"one element, or {list(matrix)}")

        dtype = self.out_dtype or (self.out.dtype if self.out else BF16 if a.dtype == E4M3 else a.dtype)
        return {"out": Shape((*batch, m, n), dtype)}

    def for_verifier(self) -> Arguments:
        return dataclasses.replace(self, beta=1.0) if self.c and self.beta == 0 else self

    def words(self) -> Mapping[str, str]:
        return {"out has type": "out_dtype is"} if self.out_dtype else {}

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        a, out = self.a, outputs["out"]
        scales, addends = (self.scale_a, self.scale_b), (self.bias, self.c if self.beta != 0 else None)
        in_blocks = self.has_block_scales()
        extras = {x.name: x.with_rank(out.rank) for x in scales if x and not in_blocks}
        extras |= {x.name: x.with_rank(max(x.rank, out.rank)) for x in addends if x}
        # An extent of 1 could be a broadcast or a single row. Reading it as the
        # operand's usual shape makes one row use the kernel that many would.
        by_row = {x.name for x in (self.scale_a, self.c) if x and x.rank >= 2}
        varying = [x for x in extras.values() if x.name in by_row or math.prod(x.shape[:-1]) != 1]
        shares_b = self.b.rank == 2 and all(x.rank == 3 for x in (a, *extras.values()))
        if shares_b and all(x.shape[:-1] == out.shape[:-1] for x in varying):
            merged = merge_rows([a, out, *varying])
            if merged[0].rank == 2:
                a, out, *varying = merged
                extras = {name: x.with_rank(2) for name, x in extras.items()} | {x.name: x for x in varying}

        function, region = Function("gemm"), Region()
        operands = _by_row(function, a), function.tensor(self.b, range(self.b.rank - 2))
        result = _by_row(function, out)
        block_scales = [scales_parameter(function, x, by_row=x is self.scale_a) for x in scales if x and in_blocks]
        memrefs = []
        for name, x in extras.items():
            pairs = enumerate(zip(x.shape[:-1], out.shape))
            dynamic = [d for d, (n, rows) in pairs if n == rows and (n != 1 or name in by_row)]
            memrefs.append(function.tensor(x, dynamic, wide=x.shape[-1] > 1))

        y = total = region.argument("sum")
        values = {name: region.argument(name) for name in extras}
        if self.alpha != 1:
            y = region.multiply(y, function.scalar("alpha", self.alpha))
        for name in ("scale_a", "scale_b"):
            y = region.multiply(y, values[name]) if name in values else y
        if self.bias:
            y = region("arith.addf", y, values["bias"])
        if self.activation:
            y = activate(region, self.activation, y)
        if "c" in values:
            y = region("math.fma", function.scalar("beta", self.beta), values["c"], y)
        function.op(
            "kernel.scaled_gemm" if in_blocks else "kernel.gemm",
            clause("ins", *operands),
            clause("scales", *block_scales),
            clause("extras", *memrefs),
            clause("outs", result),
            attributes(self.config, batch_invariant=bool(self.batch_invariant)),
            region.text("epilogue", y) if y != total else "",
        )
        yield function


@dataclasses.dataclass
class GatedGemm(_Product):
    x: Tensor
    w: Tensor
    w_up: Tensor | None
    out: Output
    activation: str
    limit: float | None
    slope: float
    shift: float
    batch_invariant: bool
    config: str | None

    @property
    def gate(self) -> Gate:
        return Gate(self.activation, self.limit, self.slope, self.shift)

    def outputs(self) -> dict[str, Shape]:
        x, w = self.x, self.w
        self.gate.check()
        if x.dtype == E4M3:
            raise TypeError(f"x has type {E4M3}; it must be a wider float, or come with scale_x and scale_w")
        # The op sees only views: x with its rows merged, and each half of w transposed.
        if x.rank == 0:
            raise x.wrong_shape("[..., K]")
        for weight in filter(None, (w, self.w_up)):
            if weight.rank != 2:
                raise weight.wrong_shape(f"[{'d' if self.w_up else '2d'}, {x.shape[-1]}]")
        if not self.w_up and w.shape[0] % 2:
            raise w.wrong_shape(f"[2d, {x.shape[-1]}], with an even number of rows")
        width = w.shape[0] if self.w_up else w.shape[0] // 2
        return {"out": Shape((*x.shape[:-1], width), (self.out or x).dtype)}

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        width = outputs["out"].shape[-1]
        gate = self.w.rows(0, width)
        up = self.w_up or dataclasses.replace(self.w.rows(width, width), name="w_up")
        for x, out in _batches(merge_rows([self.x, outputs["out"]])):
            function, region = Function("gated_gemm"), Region()
            operands = _by_row(function, x), function.tensor(gate.transposed())
            second, result = function.tensor(up.transposed()), _by_row(function, out)
            function.op(
                "kernel.gemm",
                clause("ins", *operands),
                clause("up", second),
                clause("outs", result),
                attributes(self.config, batch_invariant=bool(self.batch_invariant)),
                region.text("epilogue", self.gate.apply(function, region)),
            )
            yield function


@dataclasses.dataclass
class ScaledGatedGemm(_Product):
    x: Tensor
    w: Tensor
    w_up: Tensor | None
    scale_x: Tensor | None
    scale_w: Tensor | None
    out: Output
    scales_out: Output
    activation: str
    limit: float | None
    slope: float
    shift: float
    quantize: bool
    batch_invariant: bool
    config: str | None

    @property
    def gate(self) -> Gate:
        return Gate(self.activation, self.limit, self.slope, self.shift)

    def outputs(self) -> dict[str, Shape]:
        self.gate.check()
        self.x.require_type([E4M3])
        self.x.require_shape("M", "K")
        rows, depth = self.x.shape
        for weight in filter(None, (self.w, self.w_up)):
            weight.require_shape("d" if self.w_up else "2d", depth)
        width, odd = divmod(self.w.shape[0], 1 if self.w_up else 2)
        if odd or width % BLOCK:
            raise self.w.wrong_shape(f"[{'d' if self.w_up else '2d'}, {depth}], where d is a multiple of {BLOCK}")
        require_block_scales("scale_x", self.scale_x, rows, blocks_in(depth))
        require_block_scales("scale_w", self.scale_w, 2 * width // BLOCK, blocks_in(depth))
        if self.quantize:
            return {"out": Shape((rows, width), E4M3), "scales_out": Shape((rows, width // BLOCK), F32)}
        return {"out": Shape((rows, width), self.out.dtype if self.out else BF16)}

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        assert self.scale_x
        assert self.scale_w
        width = outputs["out"].shape[-1]
        up = self.w_up or dataclasses.replace(self.w.rows(width, width), name="w_up")
        gate_scales = self.scale_w.rows(0, width // BLOCK)
        up_scales = dataclasses.replace(self.scale_w.rows(width // BLOCK, width // BLOCK), name="scale_w_up")
        function, region = Function("gated_gemm"), Region()
        scales_out = outputs.get("scales_out")
        function.op(
            "kernel.scaled_gemm",
            clause("ins", _by_row(function, self.x), function.tensor(self.w.rows(0, width).transposed())),
            clause(
                "scales",
                scales_parameter(function, self.scale_x, by_row=True),
                scales_parameter(function, gate_scales.transposed()),
            ),
            clause("up", function.tensor(up.transposed())),
            clause("up_scales", scales_parameter(function, up_scales.transposed())),
            clause("outs", _by_row(function, outputs["out"])),
            clause("out_scales", scales_parameter(function, scales_out, by_row=True) if scales_out else None),
            attributes(self.config, batch_invariant=bool(self.batch_invariant)),
            region.text("epilogue", self.gate.apply(function, region)),
        )
        yield function


def _batches(tensors: Sequence[Tensor]) -> Iterator[Sequence[Tensor]]:
    """The op has one batch dimension. Any others that could not be merged take a launch for each index."""
    if tensors[0].rank <= 3:
        yield tensors
        return
    for index in range(tensors[0].shape[0]):
        yield from _batches([x.rows(index, 1).with_rank(x.rank - 1) for x in tensors])


_gemm = define("gemm", Gemm)
_gated_gemm = define("gated_gemm", GatedGemm)
_scaled_gated_gemm = define("scaled_gated_gemm", ScaledGatedGemm)


def gemm(
    a: Array,
    b: Array,
    *,
    bias: Array | None = None,
    activation: str | None = None,
    c: Array | None = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
    out: Array | None = None,
    out_dtype: object = None,
    config: Config = None,
    batch_invariant: bool = False,
) -> Array:
    """`activation(alpha * scale_a * scale_b * (a @ b) + bias) + beta * c`, summed in f32.

    Args:
        a: `[M, K]` or `[batch, M, K]` in f16, bf16, f32 or e4m3, with any strides.
        b: `[K, N]` or `[batch, K, N]` of the same type. A linear layer is `gemm(x, w.T)`.
        bias: `[N]`, or any shape that broadcasts to the result.
        activation: `silu`, `gelu`, `gelu_tanh`, `relu` or None.
        c: It broadcasts to the result, and is not read if `beta` is 0.
        alpha: Scales the product.
        beta: Scales `c`.
        scale_a: One element, or `[M, 1]`. Or with e4m3 matrices, f32 block scales: `[M, ceil(K / 128)]`.
        scale_b: One element, or `[1, N]`. Or beside those block scales, `[ceil(K / 128), ceil(N / 128)]`.
        out: It may be `c`, and may not overlap `a` or `b`.
        out_dtype: f16, bf16 or f32. By default that of `out`, else of `a`; bf16 for e4m3.
        config: The fields of `#kernel.gemm_tile`, or a string of the op's attributes.
        batch_invariant: A row's bits do not depend on M.
    """
    dtype = None if out_dtype is None else dtype_name(out_dtype)
    tile = None if config is None else tile_attribute(config, "gemm_tile")
    return _gemm((a, b, bias, c, scale_a, scale_b, out), (activation, alpha, beta, dtype, batch_invariant, tile))[0]


def gated_gemm(
    x: Array,
    w: Array | tuple[Array, Array],
    activation: str = "silu",
    *,
    out: Array | None = None,
    config: Config = None,
    batch_invariant: bool = False,
    limit: float | None = None,
    slope: float = 1.0,
    shift: float = 0.0,
    scale_x: Array | None = None,
    scale_w: Array | None = None,
    quantize: bool = False,
) -> Array:
    """`gated_activation(x @ w.T)` in one kernel, with no rounding between the two.

    `x` is `[..., K]`. `w` is `[2d, K]` with the gate's rows first, or a pair of
    `[d, K]`. The other arguments are those of `gemm` and `gated_activation`.

    e4m3 operands come with f32 block scales, `scale_x` as `[M, ceil(K / 128)]` and
    `scale_w` as `[2d / 128, ceil(K / 128)]`, and give bf16. With `quantize`, the
    result is the pair that `quantize_blocks` would make of that.
    """
    gate, up = w, None
    if isinstance(w, (tuple, list)):
        if len(w) != 2 or w[1] is None:
            raise ValueError("w must be one tensor, or a pair of them")
        gate, up = w
    tile = None if config is None else tile_attribute(config, "gemm_tile")
    if scale_x is not None or scale_w is not None or quantize:
        settings = (activation, limit, slope, shift, quantize, batch_invariant, tile)
        results = _scaled_gated_gemm((x, gate, up, scale_x, scale_w, out, None), settings)
        return (results[0], results[1]) if quantize else results[0]
    return _gated_gemm((x, gate, up, out), (activation, limit, slope, shift, batch_invariant, tile))[0]
