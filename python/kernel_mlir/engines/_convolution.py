"""The convolution before the delta rule, under each engine's signatures.

Decoding and prefill make the same call of ours, so the kernel that an engine's start-up builds serves both.
"""

from __future__ import annotations

from typing import Any

from torch import Tensor

from ._hooks import require
from ._shared import compact, one_token_each
from ._warmed import causal_conv1d

_ACTIVATIONS = {None: None, False: None, True: "silu", "silu": "silu", "swish": "silu"}
_SPECULATES = "speculation keeps a window of drafts in the history"


def _convolve(
    x: Tensor,
    filtering: tuple[Tensor, Tensor | None, str | bool | None],
    pool: Tensor,
    slots: Tensor | None,
    pad_index: int,
    sequences: tuple[Tensor | None, Tensor | None] | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """`sequences` is `cu_seqlens` and `has_initial_state`. None is a decode step."""
    weight, bias, activation = filtering
    require(x.dim() == 2, "the tokens are not packed")
    require(activation in _ACTIVATIONS, "the activation is not silu")
    starts, continues = sequences or one_token_each(len(x), x.device)
    require(slots is not None and starts is not None and continues is not None, "there is no state pool")
    assert slots is not None
    assert starts is not None
    assert continues is not None
    result: Tensor = causal_conv1d(
        x,
        weight,
        bias,
        activation=_ACTIVATIONS[activation],
        cu_seqlens=starts,
        # An engine that speculates has room for drafts after the history.
        conv_state=pool[..., : weight.shape[-1] - 1],
        state_indices=compact(slots[: len(starts) - 1]),
        has_initial_state=continues[: len(starts) - 1],
        pad_index=pad_index,
        out=out,
    )
    return result


def vllm_prefill(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    conv_states: Tensor,
    query_start_loc: Tensor,
    cache_indices: Tensor | None = None,
    has_initial_state: Tensor | None = None,
    activation: str | None = "silu",
    null_block_id: int = 0,
    metadata: object = None,
) -> Tensor:
    """`metadata` is the grid of vLLM's kernel."""
    sequences = query_start_loc, has_initial_state
    return _convolve(x.mT, (weight, bias, activation), conv_states, cache_indices, null_block_id, sequences).mT


def vllm_decode(
    x: Tensor,
    conv_state: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: bool | str | None = None,
    conv_state_indices: Tensor | None = None,
    null_block_id: int = 0,
    validate_data: bool = False,
    out: Tensor | None = None,
    **speculation: Any,
) -> Tensor:
    """Ours always validates. With no `out`, vLLM's overwrites `x`, but the layer reads only what is returned."""
    require(not speculation, _SPECULATES)
    return _convolve(x, (weight, bias, activation), conv_state, conv_state_indices, null_block_id, out=out)


def sglang_prefill(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    conv_states: Tensor,
    query_start_loc: Tensor | None = None,
    cache_indices: Tensor | None = None,
    has_initial_state: Tensor | None = None,
    activation: str | None = "silu",
    pad_slot_id: int = -1,
    seq_lens_cpu: object = None,
    block_table: object = None,
) -> Tensor:
    """`seq_lens_cpu` and `block_table` give the grid of SGLang's kernel."""
    sequences = query_start_loc, has_initial_state
    return _convolve(x.mT, (weight, bias, activation), conv_states, cache_indices, pad_slot_id, sequences).mT


def sglang_decode(
    x: Tensor,
    conv_state: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: bool | str | None = None,
    *,
    conv_state_indices: Tensor | None = None,
    pad_slot_id: int = -1,
    **speculation: Any,
) -> Tensor:
    require(not speculation, _SPECULATES)
    return _convolve(x, (weight, bias, activation), conv_state, conv_state_indices, pad_slot_id)
