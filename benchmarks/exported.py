"""Blocks that torch-mlir exported, at real models' sizes, beside `torch.compile` of the same blocks."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import kernel_mlir as km
import torch
import torch.nn.functional as F
from torch import Tensor

from .harness import Case, Contender
from .peers import compiled

EXPORTS = Path(__file__).parents[1] / "test/conformance/exported"
ROWS = (1, 16, 256, 4096)


def llama_mlp(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return F.linear(F.silu(F.linear(x, gate)) * F.linear(x, up), down)


def phi3_mlp(x: Tensor, gate_up: Tensor, down: Tensor) -> Tensor:
    gate, up = F.linear(x, gate_up).chunk(2, dim=-1)
    return F.linear(up * F.silu(gate), down)


def gpt2_mlp(x: Tensor, first: Tensor, first_bias: Tensor, second: Tensor, second_bias: Tensor) -> Tensor:
    return torch.addmm(second_bias, F.gelu(torch.addmm(first_bias, x, first), approximate="tanh"), second)


def norm_block(x: Tensor, weight: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    normal = wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
    return x + llama_mlp(weight * normal.to(x.dtype), gate, up, down)


class Block(NamedTuple):
    function: Callable[..., Tensor]
    layers: tuple[tuple[int, int], ...]
    """Each model's width and hidden width."""


BLOCKS = {
    "llama_mlp": Block(llama_mlp, ((4096, 14336), (896, 4864))),
    "phi3_mlp": Block(phi3_mlp, ((3072, 8192),)),
    "gpt2_mlp": Block(gpt2_mlp, ((1600, 6400),)),
    "norm_block": Block(norm_block, ((4096, 14336), (896, 4864))),
}


def resized(name: str, width: int, hidden: int) -> str:
    """The export has a width of 64 and a hidden width of 128. A norm also divides by its width."""
    sizes = {"64": width, "128": hidden, "256": 2 * hidden}
    text = (EXPORTS / f"{name}.rows.mlir").read_text().replace("6.400000e+01", f"{width}.0")
    return re.sub(r"(?<=[<x ])(64|128|256)(?=[x\]])", lambda size: str(sizes[size[1]]), text)


@functools.cache
def _module(text: str) -> km.CompiledModule:
    return km.compile(text)


def case(shape: tuple[int, ...], name: str = "norm_block") -> Case:
    rows, width, hidden = shape
    text, function = resized(name, width, hidden), BLOCKS[name].function
    weights = [[int(n) for n in dims.split("x")] for dims in re.findall(r"%arg\d+: tensor<([\dx]+)xbf16>", text)]
    matrices = sum(math.prod(each) for each in weights if len(each) == 2)

    def make_inputs() -> list[Tensor]:
        scaled = [torch.randn(each) / (width**0.5 if len(each) == 2 else 1) for each in weights]
        return [x.bfloat16() for x in (torch.randn(rows, width), *scaled)]

    def ours(inputs: list[Tensor], config: object) -> Any:
        if config is not None:
            raise ValueError("an exported block takes no config")
        return _module(text)(*inputs)

    return Case(
        group="exported",
        name=f"{name} {rows}x{width}x{hidden}",
        make_inputs=make_inputs,
        expected=lambda inputs: [function(*(x.double() for x in inputs))],
        tolerance=1e-2,
        ours=ours,
        peers=lambda: {"torch.compile": Contender(lambda inputs: compiled(function)(*inputs))},
        bytes_moved=2 * (matrices + 2 * rows * width),
        flops=2 * rows * matrices,
        compiles_with=f"{name} {rows}x{width}",
    )


def cases(seed: int) -> list[Case]:
    return [case((rows, *layer), name) for name, block in BLOCKS.items() for layer in block.layers for rows in ROWS]
