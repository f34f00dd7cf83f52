"""The causal convolution of width 4, with SiLU and a pool of histories whose channels are contiguous."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import torch
import torch.nn.functional as F
from torch import Tensor

from .harness import Case, Contender
from .peers import compiled, optional

WIDTH = 4
BATCHES = [(1, 1), (64, 1), (256, 1), (1, 64), (1, 8192), (8, 1024)]


def make_inputs(sequences: int, length: int, channels: int) -> SimpleNamespace:
    """Slot 0 is vLLM's padding. flash-linear-attention has no pool, and keeps one more input."""
    history = torch.randn(1 + sequences, WIDTH - 1, channels, dtype=torch.bfloat16).mT
    slots = 1 + torch.randperm(sequences, dtype=torch.int32)
    return SimpleNamespace(
        x=torch.randn(sequences * length, channels, dtype=torch.bfloat16),
        weight=torch.randn(channels, WIDTH, dtype=torch.bfloat16) / 2,
        history=history,
        gathered_history=F.pad(history[slots], (1, 0)).contiguous(),
        slots=slots,
        cu_seqlens=torch.arange(sequences + 1, dtype=torch.int32) * length,
    )


def convolve(x: Tensor, weight: Tensor, history: Tensor, slots: Tensor) -> Tensor:
    padded = torch.cat([history[slots].mT, x.unflatten(0, (len(slots), -1))], 1)
    history[slots] = padded[:, 1 - WIDTH :].mT
    wide, length = padded.to(torch.promote_types(x.dtype, torch.float32)), len(x) // len(slots)
    return F.silu(sum(weight[:, j] * wide[:, j : j + length] for j in range(WIDTH))).flatten(0, 1).to(x.dtype)


def expected(x: SimpleNamespace) -> list[Tensor]:
    return [convolve(x.x.double(), x.weight, x.history.double(), x.slots)]


def ours(x: SimpleNamespace, config: object) -> Any:
    if config is not None:
        raise ValueError("causal_conv1d takes no config")
    return km.causal_conv1d(x.x, x.weight, cu_seqlens=x.cu_seqlens, conv_state=x.history, state_indices=x.slots)


def by_fla(sequences: int, length: int) -> Callable[[SimpleNamespace], Tensor] | None:
    library = optional("fla.modules.causal_conv1d")

    def call(x: SimpleNamespace) -> Any:
        rows = x.x.unflatten(0, (sequences, length))
        if length == 1:
            result = library.causal_conv1d_update(rows, x.gathered_history, weight=x.weight, activation="silu")
        else:
            states = {"initial_state": x.gathered_history, "output_final_state": True}
            result = library.causal_conv1d(rows, x.weight, activation="silu", **states)
        return result[0].flatten(0, 1)

    return call if library else None


def by_vllm(sequences: int, length: int) -> Callable[[SimpleNamespace], Tensor] | None:
    library = optional("vllm.model_executor.layers.mamba.ops.causal_conv1d")

    @functools.cache
    def tables(device: torch.device) -> dict[str, Any]:
        """vLLM makes these once a step, for all layers. A block of its kernel takes 8 tokens."""
        owners, runs = torch.cartesian_prod(torch.arange(sequences), torch.arange(-(-length // 8))).T.int().to(device)
        blocks = {"batch_ptr": owners.contiguous(), "token_chunk_offset_ptr": runs.contiguous()}
        grid = {"tot": len(runs), "mlist": None, "mlist_len": len(runs), "offsetlist": None}
        metadata = SimpleNamespace(nums_dict={8: grid | blocks}, **blocks)
        return {"metadata": metadata, "has_initial_state": torch.ones(sequences, dtype=torch.bool, device=device)}

    def call(x: SimpleNamespace) -> Any:
        if length == 1:
            out = torch.empty_like(x.x)
            return library.causal_conv1d_update(x.x, x.history, x.weight, None, "silu", x.slots, out=out)
        return library.causal_conv1d_fn(x.x.T, x.weight, None, x.history, x.cu_seqlens, x.slots, **tables(x.x.device)).T

    return call if library else None


def peers(sequences: int, length: int) -> dict[str, Contender]:
    calls = {
        "torch.compile": lambda x: compiled(convolve)(x.x, x.weight, x.history, x.slots),
        "vLLM": by_vllm(sequences, length),
        "flash-linear-attention": by_fla(sequences, length),
    }
    return {name: Contender(call) for name, call in calls.items() if call}


def case(shape: tuple[int, ...]) -> Case:
    sequences, length, channels = shape
    return Case(
        group="convolution",
        name=f"{sequences}x{length}x{channels}",
        make_inputs=lambda: make_inputs(*shape),
        expected=expected,
        tolerance=4e-3,
        ours=ours,
        peers=lambda: peers(sequences, length),
        bytes_moved=2 * channels * (2 * sequences * (length + WIDTH - 1) + WIDTH),
        compiles_with=f"convolution {sequences}x{length}x{channels}",
        writes_inputs=True,
        times_memory_limit=True,
    )


def cases(seed: int) -> list[Case]:
    return [case((*batch, 8192)) for batch in BATCHES]
