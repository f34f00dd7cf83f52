"""The gated delta rule with flash-linear-attention's signature, which transformers calls."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from ..frameworks._frameworks import Array
from . import _batched, _fla_keywords
from ._kda import chunk_kda, fused_recurrent_kda

__all__ = ["chunk_gated_delta_rule", "chunk_kda", "fused_recurrent_gated_delta_rule", "fused_recurrent_kda"]

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def chunk_gated_delta_rule(
    q: Array,
    k: Array,
    v: Array,
    g: Array | None,
    beta: Array | None,
    scale: float | None = None,
    initial_state: Array | None = None,
    output_final_state: bool = False,
    use_qk_l2norm_in_kernel: bool = False,
    use_beta_sigmoid_in_kernel: bool = False,
    allow_neg_eigval: bool = False,
    state_v_first: bool = False,
    cu_seqlens: Array | None = None,
    **kwargs: Any,
) -> tuple[Array, Array | None]:
    """Returns the output `[B, T, H, V]`, and the final state or None.

    Tensors are `[B, T, H, ...]`, and `g` is a logarithm. States are `[N, H, K, V]`,
    or `[N, H, V, K]` with `state_v_first`. vLLM's copy of this function keeps them
    as `[V, K]` without saying so: its callers must pass `state_v_first=True`.

    `use_gate_in_kernel`, `A_log`, `dt_bias`, `transpose_state_layout` and
    `core_attn_out` are honoured. Other keywords that would change the result are
    refused, hints are ignored, and an unknown keyword draws a warning.
    """
    _fla_keywords.check(kwargs)
    # vLLM's and SGLang's copies take tensors at these positions.
    for name, flag in (
        ("output_final_state", output_final_state),
        ("use_qk_l2norm_in_kernel", use_qk_l2norm_in_kernel),
        ("use_beta_sigmoid_in_kernel", use_beta_sigmoid_in_kernel),
        ("allow_neg_eigval", allow_neg_eigval),
        ("state_v_first", state_v_first),
    ):
        if getattr(flag, "ndim", 0):
            raise TypeError(f"{name} is a tensor; it must be a bool. Pass the arguments after initial_state by name")
    raw: dict[str, Any] = {"gate": "log"}
    if kwargs.get("use_gate_in_kernel"):
        a_log, dt_bias = kwargs.get("A_log"), kwargs.get("dt_bias")
        if a_log is None:
            raise ValueError("A_log must be given, since use_gate_in_kernel is set")
        if dt_bias is None:
            dt_bias = _batched.namespace_of(q).zeros_like(a_log)
        raw = {"gate": "raw", "A_log": a_log, "dt_bias": dt_bias}
    elif kwargs.get("A_log") is not None or kwargs.get("dt_bias") is not None:
        raise ValueError("A_log and dt_bias need use_gate_in_kernel=True")
    flags = (output_final_state, use_qk_l2norm_in_kernel, use_beta_sigmoid_in_kernel, allow_neg_eigval, state_v_first)
    return _batched.run(q, k, v, g, beta, scale, initial_state, *flags, cu_seqlens, kwargs, raw, g_rank=3)


_CHUNK_ORDER = tuple(inspect.signature(chunk_gated_delta_rule).parameters)[:-1]
_RECURRENT_ORDER = (
    *("q", "k", "v", "g", "gk", "gv", "beta", "scale", "initial_state", "output_final_state"),
    *("use_qk_l2norm_in_kernel", "use_gate_in_kernel", "A_log", "dt_bias", "use_beta_sigmoid_in_kernel"),
    *("allow_neg_eigval", "state_v_first", "cu_seqlens"),
)
"""Of flash-linear-attention's `fused_recurrent_gated_delta_rule`."""
_RANKS = {"gk": 4, "gv": 4, "beta": 3, "initial_state": 4, "A_log": 1, "dt_bias": 1, "cu_seqlens": 1}


def _fits(order: Sequence[str], args: Sequence[object], kwargs: Mapping[str, object]) -> bool:
    """Whether each positional argument after `g` is of the kind that this order has in its place."""
    for name, value in zip(order[4:], args[4:]):
        if name in _RANKS:
            fits = value is None or getattr(value, "ndim", None) == _RANKS[name]
        else:
            fits = getattr(value, "ndim", 0) == 0 if name == "scale" else isinstance(value, int)
        if name in kwargs or not fits:
            return False
    return len(args) <= len(order)


def _in_either_order(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> _Result:
        if len(args) > 4 and not _fits(_CHUNK_ORDER, args, kwargs) and _fits(_RECURRENT_ORDER, args, kwargs):
            args, kwargs = (), dict(zip(_RECURRENT_ORDER, args), **kwargs)
        return function(*args, **kwargs)

    return call


@_in_either_order
def fused_recurrent_gated_delta_rule(
    q: Array,
    k: Array,
    v: Array,
    g: Array | None = None,
    beta: Array | None = None,
    scale: float | None = None,
    initial_state: Array | None = None,
    output_final_state: bool = False,
    use_qk_l2norm_in_kernel: bool = False,
    use_beta_sigmoid_in_kernel: bool = False,
    allow_neg_eigval: bool = False,
    state_v_first: bool = False,
    cu_seqlens: Array | None = None,
    **kwargs: Any,
) -> tuple[Array, Array | None]:
    """`chunk_gated_delta_rule` under its name for decoding. No `g` means no decay, and no `beta` means ones.

    flash-linear-attention's function has `gk` and `gv` between `g` and `beta`.
    Positional arguments in that order work too: their ranks and types tell which is meant.
    """
    flags = (output_final_state, use_qk_l2norm_in_kernel, use_beta_sigmoid_in_kernel, allow_neg_eigval, state_v_first)
    return chunk_gated_delta_rule(q, k, v, g, beta, scale, initial_state, *flags, cu_seqlens, **kwargs)
