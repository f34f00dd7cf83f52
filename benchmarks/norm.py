"""RMSNorm, plain and gated, beside `torch.compile` and vLLM's gated one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import kernel_mlir as km
import torch
import torch.nn.functional as F
from torch import Tensor

from .harness import Case, Contender
from .peers import compiled, optional

SHAPES = [(rows, width) for width in (896, 4096, 5120, 8192) for rows in (1, 64, 8192)]
GATED_SHAPES = [(32 * tokens, 128) for tokens in (1, 64, 8192)]


def rms_norm(x: Tensor, weight: Tensor, gate: Tensor | None = None) -> Tensor:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    y = wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6) * weight
    return (y if gate is None else y * F.silu(gate.to(y.dtype))).to(x.dtype)


def by_vllm() -> Callable[[Tensor, Tensor, Tensor], Tensor] | None:
    library = optional("vllm.third_party.flash_linear_attention.ops.layernorm_guard")
    return (lambda x, weight, gate: library.rmsnorm_fn(x, weight, None, gate)) if library else None


def peers(gated: bool) -> dict[str, Contender]:
    found = {"torch.compile": Contender(lambda inputs: compiled(rms_norm)(*inputs))}
    if gated and (call := by_vllm()):
        found["vLLM"] = Contender(lambda inputs: call(*inputs))
    return found


def case(shape: tuple[int, ...], gated: bool = False) -> Case:
    rows, width = shape
    shapes = [shape, (width,), *[shape] * gated]

    def ours(inputs: list[Tensor], config: object) -> Any:
        if config is not None:
            raise ValueError("rms_norm takes no config")
        return km.rms_norm(inputs[0], inputs[1], gate=inputs[2] if gated else None)

    return Case(
        group="gated norm" if gated else "norm",
        name=f"{rows}x{width}",
        make_inputs=lambda: [torch.randn(each, dtype=torch.bfloat16) for each in shapes],
        expected=lambda inputs: [rms_norm(*(x.double() for x in inputs))],
        tolerance=4e-3,
        ours=ours,
        peers=lambda: peers(gated),
        bytes_moved=2 * sum(map(math.prod, [shape, *shapes])),
        compiles_with=f"norm {rows}x{width}",
        times_memory_limit=True,
    )


def cases(seed: int) -> list[Case]:
    return [*map(case, SHAPES), *(case(shape, gated=True) for shape in GATED_SHAPES)]
