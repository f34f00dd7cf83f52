"""RMSNorm, with the gate or the residual that models put beside it."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array
from ..ir._ir import Function, Region, clause
from ..ir._tensor import BF16, F16, F32, Tensor, merge_rows

_GATES = ("silu", "sigmoid")


@dataclasses.dataclass
class RmsNorm(Arguments):
    x: Tensor
    weight: Tensor
    gate: Tensor | None
    out: Output
    residual: Output
    eps: float
    activation: str
    weight_shift: float

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        """`kernel.rows` takes more than this op does: it broadcasts, and reads e4m3."""
        if self.activation not in _GATES:
            raise ValueError(f"activation is {self.activation!r}; it must be one of {', '.join(_GATES)}")
        if not 0 <= self.eps < math.inf:
            raise ValueError(f"eps is {self.eps}; it must be finite and at least 0")
        for tensor in filter(None, (self.x, self.weight, self.gate, self.residual)):
            tensor.require_type((F16, BF16, F32))
        if self.x.rank == 0:
            raise self.x.wrong_shape("[..., d]")
        self.weight.require_shape(self.x.shape[-1])
        if self.gate:
            self.gate.require_shape(*self.x.shape)
        shapes = {"out": Shape(self.x.shape, self.x.dtype)}
        if self.residual:
            self.residual.require_shape(*self.x.shape)
            shapes["residual"] = Shape(self.x.shape, self.residual.dtype)
        return shapes

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        by_row = merge_rows([self.x, *filter(None, [self.gate]), *outputs.values()])
        rank = by_row[0].rank
        function, region = Function("rms_norm"), Region()
        arrays = {tensor.name: function.tensor(tensor, range(rank - 1)) for tensor in by_row}
        arrays["weight"] = function.tensor(self.weight.with_rank(rank))
        values = {name: region.argument(name) for name in arrays if name != "out"}

        x = values["x"]
        if self.residual:
            x = region.rounded(region("arith.addf", x, values["residual"]), self.residual.dtype)
        total = region.row_sum(region.multiply(x, x))
        mean = region("math.fma", total, 1 / max(self.x.shape[-1], 1), function.scalar("eps", self.eps))
        weight = values["weight"]
        if self.weight_shift != 0:
            weight = region("arith.addf", weight, function.scalar("weight_shift", self.weight_shift))
        y = region.multiply(region.multiply(x, region("math.rsqrt", mean)), weight)
        if self.gate:
            gate = values["gate"]
            below = region("arith.addf", region("math.exp", region("arith.negf", gate)), 1.0)
            y = region.divide(region.multiply(y, gate) if self.activation == "silu" else y, below)

        function.op(
            "kernel.rows",
            clause("ins", *(arrays[name] for name in values)),
            clause("outs", arrays["out"], arrays.get("residual")),
            region.text("body", *([y, x] if self.residual else [y]), terminator="kernel.results"),
        )
        yield function


_rms_norm = define("rms_norm", RmsNorm)


def rms_norm(
    x: Array,
    weight: Array,
    eps: float = 1e-6,
    *,
    gate: Array | None = None,
    activation: str = "silu",
    residual: Array | None = None,
    weight_shift: float = 0.0,
    out: Array | None = None,
) -> Array:
    """`x / sqrt(mean(x²) + eps) * (weight + weight_shift) * f(gate)` over the last dimension, in f32.

    Args:
        x: `[..., d]` in f16, bf16 or f32.
        weight: `[d]`, in any of those types.
        eps: Is added to the mean of the squares.
        gate: Of `x`'s shape. Without it, the last factor is left out.
        activation: The gate's `f`: `silu` or `sigmoid`.
        residual: Of `x`'s shape. `x + residual` is rounded to its type, written back to it, and normalised.
        weight_shift: Is added to the weight. Gemma's is 1.
        out: Of `x`'s shape and type. It may be `x` or `gate`.
    """
    return _rms_norm((x, weight, gate, out, residual), (eps, activation, weight_shift))[0]
