"""Runs all between the projections of a Qwen3-Next or Qwen3.5 linear-attention layer as `gated_delta_layer`."""

from __future__ import annotations

import inspect
from typing import Any

from ..frameworks._frameworks import Array, torch
from ..ir._tensor import is_one
from ..ops._delta_layer import gated_delta_layer
from ..tools import _inspect
from . import _switching
from ._switching import Module

_FAMILIES = ("Qwen3_5", "Qwen3_5Moe", "Qwen3Next")
_NORMS = tuple(f"{family}RMSNormGated" for family in _FAMILIES)

_NAMES = frozenset(
    """apply_mask_to_padding_states shape has_previous_state layer_idx in_proj_qkv in_proj_z in_proj_b in_proj_a
    in_proj_qkvz in_proj_ba fix_query_key_value_ordering transpose reshape head_k_dim head_v_dim layers record_past
    conv_states causal_conv1d_update causal_conv1d_fn conv1d weight squeeze bias activation update_conv_state
    conv_kernel_size torch cat split key_dim value_dim sigmoid A_log float exp F softplus dt_bias num_v_heads
    num_k_heads repeat_interleave recurrent_states torch_recurrent_gated_delta_rule torch_chunk_gated_delta_rule pop
    update_recurrent_state norm out_proj""".split()  # noqa: SIM905
)
"""All that those layers' `forward` names. A version that names anything else may do something else."""
_CACHE_NAMES = frozenset({"record_past", "conv_states", "recurrent_states", "update_conv_state"})


def is_known(layer_class: Any) -> bool:
    names = set(inspect.unwrap(layer_class.forward).__code__.co_names)
    return (
        layer_class.__name__.removesuffix("GatedDeltaNet") in _FAMILIES
        and layer_class.__module__.startswith("transformers.models.")
        and _CACHE_NAMES <= names <= _NAMES
    )


def _weights(layer: Module) -> list[Array]:
    return [layer.conv1d.weight, layer.A_log, layer.dt_bias, layer.norm.weight]


def _children_obstacle(layer: Module) -> str | None:
    """The fused op calls neither the convolution nor the norm."""
    if type(layer.conv1d) is not torch.nn.Conv1d or layer.conv1d.bias is not None:
        return "conv1d is not a plain torch.nn.Conv1d with no bias"
    if not 2 <= layer.conv1d.kernel_size[0] <= 4:
        return "the width of conv1d is not from 2 to 4"
    if type(layer.norm).__name__ not in _NORMS:
        return f"norm is a {type(layer.norm).__name__}"
    if layer.activation != "silu" or getattr(layer.norm, "activation", "silu") != "silu":
        return "an activation is not SiLU"
    return _switching.hook_obstacle(layer, ("conv1d", "norm")) or _switching.global_hook_obstacle()


def _cache_obstacle(cache: Any, index: int) -> str | None:
    entry = cache.layers[index]
    if type(entry).__module__ != "transformers.cache_utils":
        return f"its cache is a {type(entry).__name__}"
    if entry.record_past:
        return "its cache records past inputs"
    if cache.has_previous_state(index, state_idx=0):
        return _switching.call_obstacle([entry.conv_states[0], entry.recurrent_states[0]])
    return None


def _type_obstacle(dtype: Any, like: Array) -> str | None:
    if dtype not in (torch.float16, torch.bfloat16):
        return f"its projections have type {dtype}, not a 16-bit float"
    return "sm_75 has no bf16" if dtype == torch.bfloat16 and _switching.lacks_bf16(like) else None


def _obstacle(layer: Module, x: Array, cache: Any, keywords: dict[str, Any]) -> str | None:
    for name in ("cu_seq_lens_q", "seq_idx"):
        if keywords.get(name) is not None:
            return f"{name} is given"
    if obstacle := _children_obstacle(layer) or _switching.call_obstacle([x, *_weights(layer)]):
        return obstacle
    if any(weight.dtype == torch.float64 for weight in _weights(layer)):
        return "a weight is f64"
    autocasts = torch.is_autocast_enabled(x.device.type)
    obstacle = _type_obstacle(torch.get_autocast_dtype(x.device.type) if autocasts else x.dtype, x)
    return obstacle or (None if cache is None else _cache_obstacle(cache, layer.layer_idx))


def _project(layer: Module, x: Array) -> list[Array]:
    """`qkv`, `z`, `a` and `b`, each `[B, T, ...]`."""
    if "in_proj_qkv" in layer._modules:
        qkv, z = layer.in_proj_qkv(x), layer.in_proj_z(x).unflatten(2, (-1, layer.head_v_dim))
        b = layer.in_proj_b(x)
        return [qkv, z, layer.in_proj_a(x), b]
    # Qwen3-Next's projection goes key head by key head, while its convolution's channels do not.
    *qkv, z, b, a = layer.fix_query_key_value_ordering(layer.in_proj_qkvz(x), layer.in_proj_ba(x))
    return [torch.cat([part.flatten(2) for part in qkv], dim=2), z, a, b]


def _new_states(layer: Module, qkv: Array) -> list[Array]:
    """In the cache's shapes. The state is `[B, H, K, V]` there, but stored with K contiguous, which is faster."""
    sizes = (qkv.shape[0], layer.num_v_heads, layer.head_v_dim, layer.head_k_dim)
    history = qkv.new_zeros(qkv.shape[0], qkv.shape[2], layer.conv1d.kernel_size[0])
    return [history, qkv.new_zeros(sizes, dtype=torch.float32).mT]


def _mix(layer: Module, projections: list[Array], states: list[Array] | None) -> Array:
    batch, tokens = projections[0].shape[:2]
    starts = None
    if not is_one(batch):
        starts = torch.arange(batch + 1, dtype=torch.int32, device=projections[0].device)
        starts = starts if is_one(tokens) else starts * tokens
    qkv, z, a, b = (x.flatten(0, 1) for x in projections)
    conv_weight, a_log, dt_bias, norm_weight = _weights(layer)
    mixed = gated_delta_layer(
        *(qkv, z, a, b),
        *(conv_weight.squeeze(1), a_log, dt_bias, norm_weight),
        # The cache keeps one more input than any output needs.
        conv_state=states[0][..., 1:] if states else None,
        state=states[1].mT if states else None,
        cu_seqlens=starts,
        eps=layer.norm.variance_epsilon,
        key_size=layer.head_k_dim,
    )
    return mixed.view(batch, tokens, layer.num_v_heads * layer.head_v_dim)


def _prepare_generation(layer: Module, projections: list[Array]) -> None:
    """Makes the calls that `generate` would, of one sequence and of several."""
    for batch in (1, 2):
        examples = [x.new_zeros(batch, 1, *x.shape[2:]) for x in projections]
        _mix(layer, examples, _new_states(layer, examples[0]))


def forward(
    layer: Module, hidden_states: Array, cache_params: Any = None, attention_mask: Array | None = None, **kwargs: Any
) -> Array | str:
    """The layer's output, or why `gated_delta_layer` cannot give it. In that case the cache is untouched."""
    x, cache = hidden_states, cache_params
    if obstacle := _obstacle(layer, x, cache, kwargs):
        return obstacle
    if attention_mask is not None:
        x = (x * attention_mask[:, :, None]).to(x.dtype)
    projections = _project(layer, x)
    if obstacle := _switching.call_obstacle(projections) or _type_obstacle(projections[0].dtype, x):
        return obstacle

    if cache is None:
        mixed = _mix(layer, projections, None)
    elif cache.has_previous_state(layer.layer_idx, state_idx=0):
        entry = cache.layers[layer.layer_idx]
        mixed = _mix(layer, projections, [entry.conv_states[0], entry.recurrent_states[0]])
    else:
        history, state = _new_states(layer, projections[0])
        mixed = _mix(layer, projections, [history, state])
        cache.update_conv_state(history, layer.layer_idx, conv_kernel_size=history.shape[2])
        cache.update_recurrent_state(state, layer.layer_idx)
    if _inspect.is_warming_up():
        _prepare_generation(layer, projections)
        mixed.zero_()
    return layer.out_proj(mixed)
