"""Gated activations, their quantising forms, and softcaps."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array
from ..ir._ir import Function, Region, attributes, clause
from ..ir._tensor import E4M3, F32, Tensor, merge_rows
from ._gating import Gate


@dataclasses.dataclass
class GatedActivation(Arguments):
    input: Tensor
    expert_ids: Tensor | None
    scale: Tensor | None
    out: Output
    scales_out: Output
    activation: str
    interleaved: bool
    limit: float | None
    slope: float
    shift: float
    expert_step: int
    group_size: int | None
    enable_pdl: bool | None

    @property
    def gate(self) -> Gate:
        return Gate(self.activation, self.limit, self.slope, self.shift)

    def is_resizable(self) -> bool:
        return True

    def allows_overlap(self) -> bool:
        return self.enable_pdl is None or bool(self.enable_pdl)

    def outputs(self) -> dict[str, Shape]:
        self.gate.check()
        *rows, columns = self.input.shape or (0,)
        width = columns // 2
        if self.scale and math.prod(self.scale.shape) != 1:
            raise self.scale.wrong_shape("one element")
        if self.group_size is None:
            return {"out": Shape((*rows, width), E4M3 if self.scale else self.input.dtype)}

        keeps_rows = self.scales_out and self.scales_out.rank == self.input.rank
        scales = (*(rows if keeps_rows else [math.prod(rows)]), width // max(self.group_size, 1))
        return {"out": Shape((*rows, width), E4M3), "scales_out": Shape(scales, F32)}

    def for_verifier(self) -> Arguments:
        if self.expert_ids or self.expert_step == 1:
            return self
        return dataclasses.replace(self, expert_ids=Tensor("expert_ids", "int32", (1,), (1,)))

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        by_row = [self.input, outputs["out"]]
        if scales := outputs.get("scales_out"):
            by_row.append(_with_rows_of(self.input, scales))
        by_row = merge_rows(by_row)
        rank = by_row[0].rank

        function, region = Function(f"{self.activation}_and_mul"), Region()
        source, out, *groups = (function.tensor(x, range(rank - 1), wide=i < 2) for i, x in enumerate(by_row))
        ids = function.tensor(self.expert_ids, [0], wide=False) if self.expert_ids else None
        scale = function.tensor(self.scale.with_rank(rank), wide=False) if self.scale else None
        group_size = None if self.group_size is None else int(self.group_size)
        y = self.gate.apply(function, region)
        if scale:
            y = region.divide(y, region.argument("scale"))
        function.op(
            f"kernel.activation {'interleaved' if self.interleaved else 'halves'}",
            clause("ins", source),
            clause("extras", scale),
            clause("expert_ids", ids),
            clause("outs", out),
            clause("scales", *groups),
            attributes(expert_step=int(self.expert_step) if ids else None, group_size=group_size),
            region.text("body", y),
        )
        yield function


def _with_rows_of(model: Tensor, flat: Tensor) -> Tensor:
    """Splits the rows of `flat` into the model's leading dimensions."""
    if flat.rank == model.rank:
        return flat
    rows = model.shape[:-1]
    strides = [flat.strides[0] * math.prod(rows[d + 1 :]) for d in range(len(rows))]
    return flat.viewed([*rows, flat.shape[1]], [*strides, flat.strides[1]])


def _check_cap(name: str, cap: float) -> None:
    if cap == 0 or not math.isfinite(cap):
        raise ValueError(f"{name} is {cap}; it must be finite and not 0")


def _softcap(x: Tensor, out: Tensor, cap: float) -> Function:
    in_place = x is out
    x, out = merge_rows([tensor.with_rank(max(tensor.rank, 1)) for tensor in (x, out)])
    function, region = Function("softcap"), Region()
    source = function.tensor(x, range(x.rank - 1))
    result = source if in_place else function.tensor(out, range(x.rank - 1))
    limit = function.scalar("cap", cap)
    y = region.multiply(region("math.tanh", region.divide(region.argument("x"), limit)), limit)
    function.op("kernel.activation", clause("ins", source), clause("outs", result), region.text("body", y))
    return function


@dataclasses.dataclass
class Softcap(Arguments):
    x: Tensor
    out: Output
    softcap_const: float

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        _check_cap("softcap_const", self.softcap_const)
        return {"out": Shape(self.x.shape, F32)}

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        yield _softcap(self.x, outputs["out"], self.softcap_const)


@dataclasses.dataclass
class SoftcapInPlace(Arguments):
    full_logits: Output
    final_logit_softcapping: float

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        if self.full_logits is None:
            raise TypeError("full_logits is None; it must be a tensor")
        _check_cap("final_logit_softcapping", self.final_logit_softcapping)
        return {"full_logits": Shape(self.full_logits.shape, self.full_logits.dtype)}

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        logits = outputs["full_logits"]
        yield _softcap(logits, logits, self.final_logit_softcapping)


_gated = define("gated_activation", GatedActivation)
_softcap_out = define("softcap", Softcap)
_softcap_in_place = define("softcap_in_place", SoftcapInPlace)


def gated_activation(
    input: Array,
    activation: str = "silu",
    *,
    out: Array | None = None,
    interleaved: bool = False,
    limit: float | None = None,
    slope: float = 1.0,
    shift: float = 0.0,
    expert_ids: Array | None = None,
    expert_step: int = 1,
) -> Array:
    """`f(a) * b` in f32, where `a` and `b` are the halves of each row of `input`.

    Args:
        input: `[..., 2d]` in f16, bf16 or f32.
        activation: `silu`, `gelu`, `gelu_tanh` or `relu`.
        out: `[..., d]` of the input's type. It must not overlap the input.
        interleaved: `a` and `b` are the even and odd columns instead.
        limit: First `a = min(a, limit)` and `b = clamp(b, -limit, limit)`.
        slope: Makes silu `a * sigmoid(slope * a)`.
        shift: Is added to `b`, after the clamp.
        expert_ids: Row `r` is left unwritten if `expert_ids[r // expert_step]` is -1.
        expert_step: The rows for each of `expert_ids`.
    """
    settings = (activation, interleaved, limit, slope, shift, expert_step, None, None)
    return _gated((input, expert_ids, None, out, None), settings)[0]


def silu_and_mul(
    input: Array,
    out: Array | None = None,
    expert_ids: Array | None = None,
    expert_step: int = 1,
    *,
    enable_pdl: bool | None = None,
) -> Array:
    """`gated_activation` with silu. `enable_pdl=False` turns dependent launch off."""
    settings = ("silu", False, None, 1.0, 0.0, expert_step, None, enable_pdl)
    return _gated((input, expert_ids, None, out, None), settings)[0]


def gelu_and_mul(
    input: Array,
    out: Array | None = None,
    expert_ids: Array | None = None,
    expert_step: int = 1,
    *,
    enable_pdl: bool | None = None,
) -> Array:
    """As `silu_and_mul`, with the exact GELU."""
    settings = ("gelu", False, None, 1.0, 0.0, expert_step, None, enable_pdl)
    return _gated((input, expert_ids, None, out, None), settings)[0]


def gelu_tanh_and_mul(
    input: Array,
    out: Array | None = None,
    expert_ids: Array | None = None,
    expert_step: int = 1,
    *,
    enable_pdl: bool | None = None,
) -> Array:
    """As `silu_and_mul`, with GELU's tanh approximation."""
    settings = ("gelu_tanh", False, None, 1.0, 0.0, expert_step, None, enable_pdl)
    return _gated((input, expert_ids, None, out, None), settings)[0]


def silu_and_mul_quant(
    input: Array,
    scale: Array,
    out: Array | None = None,
    *,
    limit: float | None = None,
    slope: float = 1.0,
    shift: float = 0.0,
) -> Array:
    """`silu_and_mul(input) / scale` in e4m3, saturating at 448. `scale` has one element."""
    if scale is None:
        raise TypeError("scale is None; it must be a tensor")
    return _gated((input, None, scale, out, None), ("silu", False, limit, slope, shift, 1, None, None))[0]


def silu_and_mul_block_quant(
    input: Array,
    group_size: int = 128,
    *,
    out: Array | None = None,
    scales_out: Array | None = None,
    limit: float | None = None,
    slope: float = 1.0,
    shift: float = 0.0,
) -> tuple[Array, Array]:
    """`silu_and_mul(input)` as e4m3 values and f32 scales, `[rows, d / group_size]`.

    A group's scale is `max(max(abs(y)), 1e-10) / 448`.
    """
    if group_size is None:
        raise TypeError("group_size is None; it must be an int")
    settings = ("silu", False, limit, slope, shift, 1, group_size, None)
    values, scales = _gated((input, None, None, out, scales_out), settings)
    return values, scales


def softcap_out(x: Array, softcap_const: float) -> Array:
    """`c * tanh(x / c)`, in a new f32 tensor."""
    return _softcap_out((x, None), (softcap_const,))[0]


def softcap_inplace_logits(full_logits: Array, final_logit_softcapping: float) -> Array:
    """`c * tanh(x / c)` in place. Returns its input."""
    return _softcap_in_place((full_logits,), (final_logit_softcapping,))[0]
