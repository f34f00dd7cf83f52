"""Kimi's delta attention, with a gate for each key column, under flash-linear-attention's signatures."""

from __future__ import annotations

from typing import Any

from ..frameworks import _frameworks
from ..frameworks._frameworks import Array
from . import _batched, _fla_keywords


def _gate(
    q: Array, g: Array, is_raw: bool, a_log: Array | None, dt_bias: Array | None, lower_bound: float | None
) -> dict[str, Any]:
    module = _batched.namespace_of(q)
    if getattr(g, "ndim", None) != 4:
        raise ValueError(f"g has shape {list(getattr(g, 'shape', ()))}; it must be [B, T, H, K]")
    # Beside a logarithm, `lower_bound` only promises what its values are.
    if not is_raw:
        if a_log is not None or dt_bias is not None:
            raise ValueError("A_log and dt_bias need use_gate_in_kernel=True")
        return {"gate": "log"}
    heads, size = g.shape[2:]
    where = {"device": q.device} if _frameworks.is_torch(q) else {}

    def parameter(name: str, x: Array | None, *shape: int) -> Array:
        """Checkpoints keep these flat, or with leading extents of 1."""
        if x is None:
            return module.zeros(shape, dtype=module.float32, **where)
        extents = [n for n in getattr(x, "shape", [0]) if n != 1]
        if extents not in ([n for n in shape if n != 1], [heads * size] if len(shape) == 2 else None):
            raise ValueError(f"{name} has shape {list(getattr(x, 'shape', ()))}; it must be {list(shape)}, or flat")
        return x.reshape(shape)

    given = {"A_log": parameter("A_log", a_log, heads), "dt_bias": parameter("dt_bias", dt_bias, heads, size)}
    return {"gate": "raw", "lower_bound": lower_bound, **given}


def chunk_kda(
    q: Array,
    k: Array,
    v: Array,
    g: Array,
    beta: Array,
    scale: float | None = None,
    initial_state: Array | None = None,
    output_final_state: bool = False,
    use_qk_l2norm_in_kernel: bool = False,
    use_gate_in_kernel: bool = False,
    use_beta_sigmoid_in_kernel: bool = False,
    allow_neg_eigval: bool = False,
    safe_gate: bool = False,
    lower_bound: float | None = None,
    disable_recompute: bool = False,
    return_intermediate_states: bool = False,
    state_v_first: bool = False,
    cu_seqlens: Array | None = None,
    cu_seqlens_cpu: Array | None = None,
    cp_context: object = None,
    use_graph: bool = False,
    max_num_seqs: int | None = None,
    **kwargs: Any,
) -> tuple[Array, Array | None]:
    """As `chunk_gated_delta_rule`, but `g` is `[B, T, H, K]`.

    With `use_gate_in_kernel`, the keywords `A_log` and `dt_bias` are `[H]` and `[H * K]`, and zero if left out.
    `safe_gate`, `disable_recompute`, `cu_seqlens_cpu`, `use_graph` and `max_num_seqs` are hints.
    """
    _fla_keywords.check({**kwargs, "return_intermediate_states": return_intermediate_states, "cp_context": cp_context})
    if safe_gate and use_gate_in_kernel and lower_bound is None:
        raise ValueError("lower_bound must be given, since safe_gate and use_gate_in_kernel are set")
    gate = _gate(q, g, use_gate_in_kernel, kwargs.get("A_log"), kwargs.get("dt_bias"), lower_bound)
    flags = (output_final_state, use_qk_l2norm_in_kernel, use_beta_sigmoid_in_kernel, allow_neg_eigval, state_v_first)
    return _batched.run(q, k, v, g, beta, scale, initial_state, *flags, cu_seqlens, kwargs, gate, g_rank=4)


def fused_recurrent_kda(
    q: Array,
    k: Array,
    v: Array,
    g: Array,
    beta: Array,
    A_log: Array | None = None,
    dt_bias: Array | None = None,
    scale: float | None = None,
    initial_state: Array | None = None,
    output_final_state: bool = False,
    use_qk_l2norm_in_kernel: bool = False,
    use_gate_in_kernel: bool = False,
    use_beta_sigmoid_in_kernel: bool = False,
    allow_neg_eigval: bool = False,
    lower_bound: float | None = None,
    state_v_first: bool = False,
    cu_seqlens: Array | None = None,
    **kwargs: Any,
) -> tuple[Array, Array | None]:
    """`chunk_kda` under its name for decoding, whose arguments come in another order."""
    _fla_keywords.check(kwargs)
    gate = _gate(q, g, use_gate_in_kernel, A_log, dt_bias, lower_bound)
    flags = (output_final_state, use_qk_l2norm_in_kernel, use_beta_sigmoid_in_kernel, allow_neg_eigval, state_v_first)
    return _batched.run(q, k, v, g, beta, scale, initial_state, *flags, cu_seqlens, kwargs, gate, g_rank=4)
