"""The gated delta rule with flash-linear-attention's signature, which transformers calls."""

from __future__ import annotations

from typing import Any

from . import _delta_rule, _frameworks
from ._frameworks import Array

__all__ = ["chunk_gated_delta_rule", "fused_recurrent_gated_delta_rule"]

_REFUSED = {
    "cp_context": "split sequences across ranks yourself, and pass their states",
    "gk": "only a gate for each head, g, is supported",
    "gv": "only a gate for each head, g, is supported",
    "ssm_state_indices": "use kernel_mlir.chunk_gated_delta_rule with state_indices",
    "num_accepted_tokens": "speculative decoding is not supported",
}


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

    `use_gate_in_kernel`, `A_log`, `dt_bias` and `transpose_state_layout` are
    honoured. `head_first` and `cp_context` are refused. Hints are ignored.
    """
    _refuse_unsupported(kwargs)
    state_v_first = state_v_first or bool(kwargs.get("transpose_state_layout"))
    module = _frameworks.namespace(q)
    if module is None:
        raise TypeError(f"q has type {type(q).__name__}; it must be a PyTorch, NumPy or CuPy array")
    for name, x, rank in (("q", q, 4), ("k", k, 4), ("v", v, 4), ("g", g, 3), ("beta", beta, 3)):
        shape = getattr(x, "shape", ())
        if (x is not None or rank == 4) and (len(shape) != rank or shape[:2] != q.shape[:2]):
            allowed = "[B, T, H, size]" if rank == 4 else "[B, T, H]"
            raise ValueError(f"{name} has shape {list(shape)}; it must be {allowed}, with q's B and T")
    if initial_state is not None and getattr(initial_state, "ndim", None) != 4:
        raise ValueError("initial_state must be [N, H, K, V], or [N, H, V, K] with state_v_first")
    batch, tokens = q.shape[:2]
    if cu_seqlens is not None and batch != 1:
        raise ValueError(f"q has a batch of {batch}; it must be 1 with cu_seqlens, so pack the sequences")
    where = {"device": q.device} if _frameworks.is_torch(q) else {}
    if batch != 1:
        cu_seqlens = module.arange(batch + 1, **where) * tokens

    if allow_neg_eigval:
        if not use_beta_sigmoid_in_kernel or beta is None:
            raise ValueError("allow_neg_eigval needs beta and use_beta_sigmoid_in_kernel=True")
        beta = 2 / (1 + module.exp(-(beta.float() if where else beta.astype("float32"))))
    raw: dict[str, Any] = {"gate": "log"}
    if kwargs.get("use_gate_in_kernel"):
        a_log, dt_bias = kwargs.get("A_log"), kwargs.get("dt_bias")
        if a_log is None:
            raise ValueError("A_log must be given, since use_gate_in_kernel is set")
        raw = {"gate": "raw", "A_log": a_log, "dt_bias": module.zeros_like(a_log) if dt_bias is None else dt_bias}
    elif kwargs.get("A_log") is not None or kwargs.get("dt_bias") is not None:
        raise ValueError("A_log and dt_bias need use_gate_in_kernel=True")

    def packed(x: Array | None) -> Array | None:
        return None if x is None else x.reshape(batch * tokens, *x.shape[2:])

    def value_major(state: Array | None) -> Array | None:
        return state if state is None or state_v_first else state.swapaxes(-1, -2)

    final = None
    if output_final_state:
        sizes = (v.shape[3], k.shape[3]) if state_v_first else (k.shape[3], v.shape[3])
        sequences = 1 if cu_seqlens is None else len(cu_seqlens) - 1
        # With no initial state, an empty sequence's row is left as it is.
        allocate = module.zeros if initial_state is None else module.empty
        final = allocate((sequences, max(q.shape[2], v.shape[2]), *sizes), dtype=module.float32, **where)
    output: Array = _delta_rule.chunk_gated_delta_rule(
        packed(q),
        packed(k),
        packed(v),
        packed(g),
        packed(beta),
        scale,
        value_major(initial_state),
        cu_seqlens=cu_seqlens,
        use_qk_l2norm_in_kernel=use_qk_l2norm_in_kernel,
        output_state=value_major(final),
        beta_sigmoid=use_beta_sigmoid_in_kernel and not allow_neg_eigval,
        **raw,
    )
    return output.reshape(batch, tokens, *output.shape[1:]), final


fused_recurrent_gated_delta_rule = chunk_gated_delta_rule


def _refuse_unsupported(kwargs: dict[str, Any]) -> None:
    if kwargs.get("head_first"):
        raise ValueError("head_first is not supported: pass tensors as [B, T, H, ...]")
    if kwargs.get("inplace_final_state"):
        raise ValueError(
            "inplace_final_state is not supported: use kernel_mlir.chunk_gated_delta_rule with output_state"
        )
    for name, way_out in _REFUSED.items():
        if kwargs.get(name) is not None:
            raise ValueError(f"{name} is not supported: {way_out}")
