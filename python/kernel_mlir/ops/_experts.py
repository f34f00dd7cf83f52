"""Grouped products, and mixtures of experts."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks import _frameworks
from ..frameworks._frameworks import Array, dtype_name
from ..ir._ir import Config, Function, Region, attributes, clause, tile_attribute
from ..ir._tensor import BF16, E4M3, Tensor
from ._block_scales import scales_parameter
from ._gating import Gate


@dataclasses.dataclass
class GroupedGemm(Arguments):
    a: Tensor
    b: Tensor
    offsets: Tensor
    scale_a: Tensor | None
    scale_b: Tensor | None
    out: Output
    out_dtype: str | None
    config: str | None

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        self.a.require_shape("M", "K")
        self.b.require_shape("G", "K", "N")
        dtype = self.out_dtype or (self.out.dtype if self.out else BF16 if self.a.dtype == E4M3 else self.a.dtype)
        return {"out": Shape((self.a.shape[0], self.b.shape[2]), dtype)}

    def words(self) -> Mapping[str, str]:
        words = {"a_scales": "scale_a", "b_scales": "scale_b"}
        return words | ({"out has type": "out_dtype is"} if self.out_dtype else {})

    def check_values(self, arrays: Mapping[str, Array]) -> None:
        ends, rows = _frameworks.readable(arrays["offsets"]).tolist(), self.a.shape[0]
        for group, (start, end) in enumerate(itertools.pairwise([0, *ends])):
            if not start <= end <= rows:
                raise ValueError(f"offsets[{group}] is {end}; it must be from {start} to the {rows} rows")

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        function = Function("grouped_gemm")
        function.op(
            "kernel.grouped_gemm",
            clause("ins", function.tensor(self.a, [0]), function.tensor(self.b)),
            clause("offsets", function.tensor(self.offsets, wide=False)),
            clause("a_scales", scales_parameter(function, self.scale_a, by_row=True) if self.scale_a else None),
            clause("b_scales", scales_parameter(function, self.scale_b) if self.scale_b else None),
            clause("outs", function.tensor(outputs["out"], [0])),
            attributes(self.config),
        )
        yield function


@dataclasses.dataclass
class FusedExperts(Arguments):
    x: Tensor
    w13: Tensor
    w2: Tensor
    topk_weights: Tensor
    topk_ids: Tensor
    w13_scale: Tensor | None
    w2_scale: Tensor | None
    out: Output
    activation: str
    limit: float | None
    slope: float
    shift: float
    config: str | None

    @property
    def gate(self) -> Gate:
        return Gate(self.activation, self.limit, self.slope, self.shift)

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        self.gate.check()
        self.x.require_shape("T", "K")
        return {"out": Shape(self.x.shape, self.x.dtype)}

    def words(self) -> Mapping[str, str]:
        return {"w13_scales": "w13_scale", "w2_scales": "w2_scale"}

    def check_values(self, arrays: Mapping[str, Array]) -> None:
        experts = self.w13.shape[0]
        for token, ids in enumerate(_frameworks.readable(arrays["topk_ids"]).tolist()):
            for choice, expert in enumerate(ids):
                if not -1 <= expert < experts:
                    raise ValueError(f"topk_ids[{token}, {choice}] is {expert}; it must be from -1 to {experts - 1}")

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        function, region = Function("fused_experts"), Region()
        function.op(
            "kernel.experts",
            clause("ins", function.tensor(self.x, [0]), function.tensor(self.w13), function.tensor(self.w2)),
            clause("routes", *(function.tensor(x, [0], wide=False) for x in (self.topk_weights, self.topk_ids))),
            clause("w13_scales", scales_parameter(function, self.w13_scale) if self.w13_scale else None),
            clause("w2_scales", scales_parameter(function, self.w2_scale) if self.w2_scale else None),
            clause("outs", function.tensor(outputs["out"], [0])),
            attributes(self.config),
            region.text("body", self.gate.apply(function, region)),
        )
        yield function


_grouped_gemm = define("grouped_gemm", GroupedGemm)
_fused_experts = define("fused_experts", FusedExperts)


def grouped_gemm(
    a: Array,
    b: Array,
    offsets: Array,
    *,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
    out: Array | None = None,
    out_dtype: object = None,
    config: Config = None,
) -> Array:
    """Rows `offsets[g - 1]` to `offsets[g]` of `a`, times `b[g]`, for each group `g`.

    Args:
        a: `[M, K]` in f16, bf16 or e4m3.
        b: `[G, K, N]` of the same type, in either order.
        offsets: `[G]`, int32 or int64, on the device: each group's end. Rows past the last are not read or written.
        scale_a: For e4m3, f32 block scales: `[M, ceil(K / 128)]`.
        scale_b: Beside those, `[G, ceil(K / 128), ceil(N / 128)]`.
        out: `[M, N]`.
        out_dtype: As for `gemm`.
        config: `m`, `n` and `stages` of `#kernel.gemm_tile`.
    """
    dtype = None if out_dtype is None else dtype_name(out_dtype)
    return _grouped_gemm((a, b, offsets, scale_a, scale_b, out), (dtype, tile_attribute(config, "gemm_tile")))[0]


def fused_experts(
    x: Array,
    w13: Array,
    w2: Array,
    topk_weights: Array,
    topk_ids: Array,
    *,
    activation: str = "silu",
    w13_scale: Array | None = None,
    w2_scale: Array | None = None,
    limit: float | None = None,
    slope: float = 1.0,
    shift: float = 0.0,
    out: Array | None = None,
    config: Config = None,
) -> Array:
    """For each token, the sum over its choices of `weight * w2[e] @ gated_activation(w13[e] @ x)`.

    Args:
        x: `[T, K]` in f16 or bf16.
        w13: `[E, 2N, K]`, with the gate's rows first, of `x`'s type or with scales e4m3.
        w2: `[E, K, N]`, likewise.
        topk_weights: `[T, top]`, of any float type.
        topk_ids: `[T, top]`, int32 or int64. A choice of -1 is skipped.
        activation: As for `gated_activation`.
        w13_scale: f32 block scales, `[E, 2N / 128, K / 128]`. `x` and the hidden rows are then quantised inside.
        w2_scale: Beside those, `[E, K / 128, N / 128]`.
        limit: As for `gated_activation`.
        slope: Likewise.
        shift: Likewise.
        out: `[T, K]`. It may be `x`.
        config: `m`, `n` and `stages` of `#kernel.gemm_tile`, for both products.
    """
    arrays = (x, w13, w2, topk_weights, topk_ids, w13_scale, w2_scale, out)
    return _fused_experts(arrays, (activation, limit, slope, shift, tile_attribute(config, "gemm_tile")))[0]
