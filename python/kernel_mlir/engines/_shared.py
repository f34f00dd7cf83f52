"""Replacements that serve both engines, whose layers descend from the same code."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ._hooks import require, require_floats
from ._warmed import chunk_gated_delta_rule, gemm, rms_norm

_NORM_GATES = {"swish": "silu", "silu": "silu", "sigmoid": "sigmoid"}
_FEWEST_STARTS = 4096

# Captured graphs hold these addresses, so no table is ever dropped.
_tables: dict[tuple[torch.device, int], tuple[Tensor, Tensor]] = {}


def one_token_each(sequences: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """`cu_seqlens` and `has_initial_state` for a decode step, without a launch."""
    size = max(_FEWEST_STARTS, 1 << sequences.bit_length())
    tables = _tables.get((device, size))
    if tables is None:
        tables = torch.arange(size, dtype=torch.int32, device=device), torch.ones(size, dtype=torch.bool, device=device)
        # During capture nothing runs, so the tables would be filled only for this graph.
        if not (device.type == "cuda" and torch.cuda.is_current_stream_capturing()):
            _tables[device, size] = tables
    return tables[0][: sequences + 1], tables[1][:sequences]


def unbatched(*tensors: Tensor) -> list[Tensor]:
    """The engines pack all sequences into a batch of one."""
    require(all(x.shape[0] == 1 for x in tensors), "the batch is not packed")
    return [x[0] for x in tensors]


def compact(slots: Tensor | None) -> Tensor | None:
    """A column of a block table, even of one row, would need another kernel than the one built at start-up."""
    return slots if slots is None or slots.stride(-1) == 1 else slots.clone(memory_format=torch.contiguous_format)


def packed_decode(
    mixed_qkv: Tensor,
    a: Tensor,
    b: Tensor,
    A_log: Tensor,
    dt_bias: Tensor,
    scale: float,
    initial_state: Tensor,
    out: Tensor,
    ssm_state_indices: Tensor,
    use_qk_l2norm_in_kernel: bool = False,
    *,
    pad_index: int,
) -> tuple[Tensor, Tensor]:
    """One token for each row of `mixed_qkv`, which holds q, k and v side by side."""
    heads, value_width, key_width = initial_state.shape[1:]
    keys = (mixed_qkv.shape[1] - heads * value_width) // 2
    require(keys > 0 and keys % key_width == 0, "mixed_qkv does not match the states")
    chunk_gated_delta_rule(
        torch.unflatten(mixed_qkv[:, :keys], 1, (-1, key_width)),
        torch.unflatten(mixed_qkv[:, keys : 2 * keys], 1, (-1, key_width)),
        torch.unflatten(mixed_qkv[:, 2 * keys :], 1, (heads, -1)),
        a,
        b,
        scale,
        initial_state,
        output_final_state=True,
        cu_seqlens=one_token_each(mixed_qkv.shape[0], mixed_qkv.device)[0],
        use_qk_l2norm_in_kernel=use_qk_l2norm_in_kernel,
        output=out.squeeze(1),
        output_state=initial_state,
        state_indices=compact(ssm_state_indices),
        gate="raw",
        A_log=A_log,
        dt_bias=dt_bias,
        beta_sigmoid=True,
        pad_index=pad_index,
    )
    return out, initial_state


def gated_norm(layer: Any, x: Tensor, z: Tensor | None = None, *, out: Tensor | None = None) -> Tensor:
    require_floats(x)
    require(layer.group_size is None or layer.group_size == x.shape[-1], "the norm is over groups")
    require(z is None or layer.norm_before_gate, "the gate comes before the norm")
    require(z is None or z.shape == x.shape, "the gate's shape is not the input's")
    require(layer.bias is None, "the norm has a bias")
    require(layer.activation in _NORM_GATES, "the gate is neither silu nor sigmoid")
    result: Tensor = rms_norm(x, layer.weight, layer.eps, gate=z, activation=_NORM_GATES[layer.activation], out=out)
    return result


def linear(method: object, layer: Any, x: Tensor, bias: Tensor | None = None) -> Tensor:
    weight = layer.weight
    require_floats(x)
    require(weight.dim() == 2 and weight.shape[1] == x.shape[-1], "the weight is not an [N, K] matrix")
    require(weight.dtype == x.dtype, "the weight's type is not the input's")
    if x.dim() == 2:
        result: Tensor = gemm(x, weight.T, bias=bias)
        return result
    return linear(method, layer, x.reshape(-1, x.shape[-1]), bias).view(*x.shape[:-1], weight.shape[0])
