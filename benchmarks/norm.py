"""RMSNorm, plain and gated, beside `torch.compile`."""

from __future__ import annotations

import math
from typing import Any

import kernel_mlir as km
import torch
import torch.nn.functional as F
from torch import Tensor

from .harness import Case, Contender
from .peers import compiled

SHAPES = [(rows, width) for width in (896, 4096, 5120, 8192) for rows in (1, 64, 8192)]
GATED_SHAPES = [(32 * tokens, 128) for tokens in (1, 64, 8192)]


def rms_norm(x: Tensor, weight: Tensor, gate: Tensor | None = None) -> Tensor:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    y = wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6) * weight
    return (y if gate is None else y * F.silu(gate.to(y.dtype))).to(x.dtype)


def case(shape: tuple[int, ...], gated: bool = False) -> Case:
    rows, width = shape
    shapes = [shape, (width,), *[shape] * gated]

    def ours(inputs: list[Tensor], config: object) -> Any:
        if config is not None:
            raise ValueError("rms_norm takes no config")
        return km.rms_norm(inputs[0], inputs[1], gate=inputs[2] if gated else None)

    return Case(
        group="norm",
        name=f"{'gated ' * gated}{rows}x{width}",
        make_inputs=lambda: [torch.randn(each, dtype=torch.bfloat16) for each in shapes],
        expected=lambda inputs: [rms_norm(*(x.double() for x in inputs))],
        tolerance=4e-3,
        ours=ours,
        peers=lambda: {"torch.compile": Contender(lambda inputs: compiled(rms_norm)(*inputs))},
        bytes_moved=2 * sum(map(math.prod, [shape, *shapes])),
        compiles_with=f"norm {rows}x{width}",
    )


def cases(seed: int) -> list[Case]:
    return [*map(case, SHAPES), *(case(shape, gated=True) for shape in GATED_SHAPES)]
