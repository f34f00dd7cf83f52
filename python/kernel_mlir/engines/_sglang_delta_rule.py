"""The prefills of SGLang's gated delta rule.

SGLang gives every backend's keywords to whichever one runs. These read those that the method they replace does.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..tools._inspect import warmup
from ._hooks import require
from ._shared import unbatched
from ._warmed import chunk_gated_delta_rule

_SINK_SLOT = 0


def _extend(inputs: tuple[Tensor, ...], pool: Tensor, slots: Tensor, cu_seqlens: Tensor, **keywords: Any) -> Tensor:
    q, k, v, g, beta = unbatched(*inputs)
    output: Tensor = chunk_gated_delta_rule(
        q,
        k,
        v,
        g,
        beta,
        initial_state=pool,
        output_final_state=True,
        cu_seqlens=cu_seqlens,
        output_state=pool,
        state_indices=slots,
        gate="log",
        pad_index=_SINK_SLOT,
        **keywords,
    )[0]
    return output[None]


def flashinfer_extend(
    kernel: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    *,
    ssm_states: Tensor,
    cache_indices: Tensor,
    query_start_loc: Tensor,
    state_checkpoint_cu_starts: Tensor | None = None,
    num_state_checkpoints: int = 0,
    state_checkpoint_every_n_tokens: int = 0,
    output: Tensor | None = None,
    **for_other_backends: object,
) -> tuple[Tensor, None, Tensor | None]:
    checkpoints, keywords = None, {}
    if num_state_checkpoints:
        dtype = kernel._prefill_state_dtype(ssm_states.dtype)
        checkpoints = ssm_states.new_empty((1, num_state_checkpoints, *ssm_states.shape[1:]), dtype=dtype)
        keywords = {
            "state_checkpoints": checkpoints[0],
            "checkpoint_cu_starts": state_checkpoint_cu_starts,
            "checkpoint_every_n_tokens": state_checkpoint_every_n_tokens,
        }
    written = _extend(
        (q, k, v, g, beta),
        ssm_states,
        cache_indices,
        query_start_loc,
        use_qk_l2norm_in_kernel=True,
        output=None if output is None else unbatched(output)[0],
        **keywords,
    )
    return written, None, checkpoints


def prewarm_extend(
    kernel: Any,
    *,
    num_qk_heads: int,
    num_v_heads: int,
    head_k_dim: int,
    head_v_dim: int,
    io_dtype: torch.dtype,
    pool_state_dtype: torch.dtype,
    checkpoint_every_n_tokens: int,
    device: torch.device,
) -> int:
    """Builds our kernels where SGLang would build FlashInfer's. Returns the number of calls prepared."""
    tokens = 2 * max(checkpoint_every_n_tokens, 64)

    def empty(*shape: int, dtype: torch.dtype) -> Tensor:
        return torch.empty(shape, dtype=dtype, device=device)

    q, k = (empty(1, tokens, num_qk_heads, head_k_dim, dtype=io_dtype) for _ in range(2))
    v = empty(1, tokens, num_v_heads, head_v_dim, dtype=io_dtype)
    g, beta = (empty(1, tokens, num_v_heads, dtype=torch.float32) for _ in range(2))
    batch = {
        "ssm_states": empty(3, num_v_heads, head_v_dim, head_k_dim, dtype=pool_state_dtype),
        "cache_indices": empty(2, dtype=torch.int32),
        "query_start_loc": empty(3, dtype=torch.int32),
        "state_checkpoint_cu_starts": empty(3, dtype=torch.int64),
        "state_checkpoint_every_n_tokens": checkpoint_every_n_tokens,
    }
    counts = (0, 2) if checkpoint_every_n_tokens else (0,)
    for count in counts:
        warmup(flashinfer_extend, kernel, q, k, v, g, beta, num_state_checkpoints=count, **batch)
    return len(counts)


def triton_extend(
    kernel: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    *,
    ssm_states: Tensor,
    cache_indices: Tensor,
    query_start_loc: Tensor,
    inplace_update: bool = True,
    use_qk_l2norm_in_kernel: bool = True,
    out: Tensor | None = None,
    output_indices: Tensor | None = None,
    needs_track_state: bool = True,
    **for_other_backends: object,
) -> tuple[Tensor, None, None]:
    """The Triton kernel also returns the state before every chunk. Callers that will not read those say so."""
    require(not needs_track_state, "the Triton backend's caller may read the state before every chunk")
    require(inplace_update and out is None and output_indices is None, "several items are scored from one state")
    inputs = (q, k, v, g, beta)
    output = _extend(
        inputs, ssm_states, cache_indices, query_start_loc, use_qk_l2norm_in_kernel=use_qk_l2norm_in_kernel
    )
    return output, None, None
