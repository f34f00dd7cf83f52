"""Gated activations, beside `torch.compile` and FlashInfer."""

import functools
import math

import kernel_mlir as km
import torch
import torch.nn.functional as F
from packaging.version import Version

from .harness import Case, Contender
from .peers import compiled, optional

FUNCTIONS = {"silu": F.silu, "gelu": F.gelu, "gelu_tanh": functools.partial(F.gelu, approximate="tanh")}
SHAPES = [*((rows, 14336) for rows in (1, 32, 512, 4096, 16384)), (32768, 768), (8192, 3420)]


def gated(x, name):
    gate, up = x.chunk(2, dim=-1)
    return FUNCTIONS[name](gate) * up


def activation_peers(name, width):
    peers = {"torch.compile": lambda x: compiled(gated)(x, name)}
    flashinfer = optional("flashinfer")
    # Its recorded form has no activations. Older releases take the process with them unless rows start on 16 bytes.
    if hasattr(flashinfer, f"{name}_and_mul") and (
        width % 8 == 0 or Version(flashinfer.__version__) >= Version("0.7.8")
    ):
        peers["FlashInfer"] = getattr(flashinfer, f"{name}_and_mul")
    return peers


def case(shape, name="silu"):
    rows, width = shape
    return Case(
        group="activation",
        name=f"{name} {rows}x{width}",
        make_inputs=lambda: torch.randn(rows, 2 * width, dtype=torch.bfloat16),
        expected=lambda x: [gated(x.double(), name)],
        tolerance=4e-3,
        ours=lambda x, config: getattr(km, f"{name}_and_mul")(x),
        peers=lambda: {peer: Contender(call) for peer, call in activation_peers(name, width).items()},
        bytes_moved=6 * math.prod(shape),
        compiles_with=f"activation {rows}x{width}",
    )


def cases(seed: int) -> list[Case]:
    return [case(shape, name) for name in FUNCTIONS for shape in SHAPES]
