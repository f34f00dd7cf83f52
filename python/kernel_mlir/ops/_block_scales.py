"""Scales for blocks of e4m3, and the op that makes them."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array
from ..ir._ir import Function, Memref, Region, attributes, clause
from ..ir._tensor import E4M3, F32, Tensor, merge_rows
from ._activation import with_rows_of

BLOCK = 128


def blocks_in(extent: int) -> int:
    return (extent + BLOCK - 1) // BLOCK


def require_block_scales(name: str, scales: Tensor | None, *shape: int) -> None:
    if scales is None:
        raise ValueError(f"{name} is None; with block scales it must be {list(shape)}")
    scales.require_type([F32])
    scales.require_shape(*shape)


def scales_parameter(function: Function, scales: Tensor, *, by_row: bool = False) -> Memref:
    return function.tensor(scales, [0] if by_row else [], wide=False)


@dataclasses.dataclass
class QuantizeBlocks(Arguments):
    x: Tensor
    out: Output
    scales_out: Output
    group_size: int

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        *rows, width = self.x.shape or (0,)
        scales = math.prod(rows), width // max(self.group_size, 1)
        return {"out": Shape(self.x.shape, E4M3), "scales_out": Shape(scales, F32)}

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        if self.x.rank == 0:
            raise self.x.wrong_shape("[..., K]")
        x, out = (tensor.with_rank(max(tensor.rank, 2)) for tensor in (self.x, outputs["out"]))
        by_row = merge_rows([x, out, with_rows_of(x, outputs["scales_out"])])
        function, region = Function("quantize_blocks"), Region()
        source, result, scales = (function.tensor(x, range(x.rank - 1), wide=i < 2) for i, x in enumerate(by_row))
        function.op(
            "kernel.activation",
            clause("ins", source),
            clause("outs", result),
            clause("scales", scales),
            attributes(group_size=int(self.group_size)),
            region.text("body", region.argument("x")),
        )
        yield function


_quantize_blocks = define("quantize_blocks", QuantizeBlocks)


def quantize_blocks(x: Array, group_size: int = BLOCK) -> tuple[Array, Array]:
    """`x`, which is `[..., K]`, as e4m3 values and f32 scales, `[rows, K / group_size]`.

    A group's scale is `max(max(abs(x)), 1e-10) / 448`.
    """
    values, scales = _quantize_blocks((x, None, None), (group_size,))
    return values, scales
