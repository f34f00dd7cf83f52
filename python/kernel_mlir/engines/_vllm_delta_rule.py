"""The kernels that vLLM's Qwen3-Next and Qwen3.5 layer calls. Its batching, slots and checkpoints stay its own."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor

from . import _convolution
from ._hooks import Hook, instead, require
from ._shared import compact, gated_norm, packed_decode, unbatched
from ._warmed import chunk_gated_delta_rule

_NULL_SLOT = 0
_CHUNK = 64


def _flashinfer_prefill(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    initial_state: Tensor,
    output_final_state: bool,
    cu_seqlens: Tensor | None = None,
    use_qk_l2norm_in_kernel: bool = True,
    state_checkpoints: Tensor | None = None,
    checkpoint_cu_starts: Tensor | None = None,
    checkpoint_every_n_tokens: int = 0,
    use_cp: bool | str = "auto",
    output: Tensor | None = None,
    checkpoint_state_indices: Tensor | None = None,
    state_indices: Tensor | None = None,
    output_state_indices: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """`use_cp` is only a hint: vLLM clears it where FlashInfer's splitting would not pay, and ours judges its own."""
    q, k, v, g, beta = unbatched(q, k, v, g, beta)
    result = chunk_gated_delta_rule(
        q,
        k,
        v,
        g,
        beta,
        initial_state=initial_state,
        output_final_state=output_final_state,
        cu_seqlens=cu_seqlens,
        use_qk_l2norm_in_kernel=use_qk_l2norm_in_kernel,
        output=output,
        output_state=None if state_indices is None else initial_state,
        state_checkpoints=state_checkpoints,
        checkpoint_cu_starts=checkpoint_cu_starts,
        checkpoint_every_n_tokens=checkpoint_every_n_tokens,
        state_indices=compact(state_indices),
        output_state_indices=compact(output_state_indices),
        checkpoint_state_indices=checkpoint_state_indices,
    )
    written, state = result if output_final_state else (result, None)
    return written[None], state


def _checkpoint_tables(offsets: Tensor, cu_seqlens: Tensor, tokens: int) -> dict[str, Any]:
    """Of the states after each chunk, sends sequence `n`'s after `offsets[n]` tokens to row `n`, and skips the rest."""
    lengths = cu_seqlens.diff()
    starts = torch.nn.functional.pad((lengths // _CHUNK).cumsum(0), (1, 0))
    is_stored = (offsets > 0) & (offsets % _CHUNK == 0) & (offsets < lengths)
    # Sequences with no checkpoint write to one entry more than the kernel reads.
    spare = tokens // _CHUNK
    entries = torch.where(is_stored, starts[:-1] + offsets // _CHUNK - 1, spare)
    sequences = torch.arange(len(offsets), device=offsets.device)
    rows = starts.new_full((spare + 1,), -1).scatter_(0, entries, torch.where(is_stored, sequences, -1))
    return {"checkpoint_cu_starts": starts, "checkpoint_state_indices": rows, "checkpoint_every_n_tokens": _CHUNK}


def _triton_prefill(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    output_final_state: bool = False,
    cu_seqlens: Tensor | None = None,
    chunk_indices: Tensor | None = None,
    chunk_offsets: Tensor | None = None,
    use_qk_l2norm_in_kernel: bool = False,
    core_attn_out: Tensor | None = None,
    checkpoint_state: Tensor | None = None,
    checkpoint_offsets: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """`chunk_indices` and `chunk_offsets` say nothing that `cu_seqlens` does not."""
    q, k, v, g, beta = unbatched(q, k, v, g, beta)
    require(core_attn_out is None or core_attn_out.is_contiguous(), "core_attn_out is not contiguous")
    tables = {}
    if checkpoint_offsets is not None:
        require(cu_seqlens is not None, "there are checkpoints, but no cu_seqlens")
        assert cu_seqlens is not None
        tables = _checkpoint_tables(checkpoint_offsets, cu_seqlens, len(q))
    result = chunk_gated_delta_rule(
        q,
        k,
        v,
        g,
        beta,
        scale,
        initial_state,
        output_final_state,
        cu_seqlens,
        use_qk_l2norm_in_kernel,
        output=None if core_attn_out is None else core_attn_out.view(-1)[: v.numel()].view(v.shape),
        state_checkpoints=checkpoint_state,
        gate="log",
        **tables,
    )
    written, state = result if output_final_state else (result, None)
    return written[None], state


def _recurrent(
    A_log: Tensor,
    a: Tensor,
    b: Tensor,
    dt_bias: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    beta: float = 1.0,
    threshold: float = 20.0,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    inplace_final_state: bool = True,
    cu_seqlens: Tensor | None = None,
    ssm_state_indices: Tensor | None = None,
    num_accepted_tokens: Tensor | None = None,
    use_qk_l2norm_in_kernel: bool = False,
    is_kda: bool = False,
    beta_scale: float = 1.0,
) -> tuple[Tensor, Tensor]:
    """Decoding beside prefills, and speculation. vLLM's tables by sequence may have more rows than `cu_seqlens`."""
    require(not is_kda, "there is a gate for each key column")
    require((beta, threshold) == (1.0, 20.0), "the softplus is not the usual one")
    require(inplace_final_state and ssm_state_indices is not None and cu_seqlens is not None, "there is no state pool")
    assert cu_seqlens is not None
    assert ssm_state_indices is not None
    q, k, v = unbatched(q, k, v)
    sequences = len(cu_seqlens) - 1
    output, state = chunk_gated_delta_rule(
        q,
        k,
        v,
        a,
        b if beta_scale == 1 else b.float().sigmoid() * beta_scale,
        scale,
        initial_state,
        output_final_state=True,
        cu_seqlens=cu_seqlens,
        use_qk_l2norm_in_kernel=use_qk_l2norm_in_kernel,
        output_state=initial_state,
        state_indices=compact(ssm_state_indices[:sequences]),
        gate="raw",
        A_log=A_log,
        dt_bias=dt_bias,
        beta_sigmoid=beta_scale == 1,
        num_accepted_tokens=None if num_accepted_tokens is None else num_accepted_tokens[:sequences],
        pad_index=_NULL_SLOT,
    )
    return output[None], state


def _speculates(*arguments: Any, num_accepted_tokens: Tensor | None = None, **keywords: Any) -> bool:
    return num_accepted_tokens is not None


def _decodes(*arguments: Any, **keywords: Any) -> bool:
    return not _speculates(*arguments, **keywords)


def _norm_into(layer: Any, x: Tensor, output_gate: Tensor, out: Tensor) -> None:
    gated_norm(layer.norm, x, output_gate, out=out)


def _hook(kernel: str, path: str, ours: Any, when: Any = None) -> Hook:
    return Hook(kernel, "vllm.model_executor.layers.mamba.gdn.qwen_gdn_linear_attn", path, instead(kernel, ours, when))


HOOKS = [
    _hook("prefill", "fi_chunk_gated_delta_rule", _flashinfer_prefill),
    _hook("prefill", "fla_chunk_gated_delta_rule", _triton_prefill),
    _hook(
        "decode",
        "fused_recurrent_gated_delta_rule_packed_decode",
        functools.partial(packed_decode, pad_index=_NULL_SLOT),
    ),
    _hook("decode", "fused_sigmoid_gating_delta_rule_update", _recurrent, _decodes),
    _hook("speculation", "fused_sigmoid_gating_delta_rule_update", _recurrent, _speculates),
    # Without this, batches that only speculate would go to a CUDA kernel of vLLM's, and never reach the hook above.
    _hook("speculation", "QwenGatedDeltaNetAttention._can_use_fused_gdn_mtp_decode", lambda layer, metadata: False),
    _hook("convolution", "causal_conv1d_fn", _convolution.vllm_prefill),
    _hook("convolution", "causal_conv1d_update", _convolution.vllm_decode),
    _hook("gated norm", "QwenGatedDeltaNetAttention._rms_norm_gated_cuda", _norm_into),
    Hook(
        "gated norm", "vllm.model_executor.layers.layernorm", "RMSNormGated.forward", instead("gated norm", gated_norm)
    ),
]
