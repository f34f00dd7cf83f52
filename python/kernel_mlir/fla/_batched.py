"""Packs flash-linear-attention's batches for the delta rule, and turns its states around."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..frameworks import _frameworks
from ..frameworks._frameworks import Array
from ..ops import _delta_rule


def namespace_of(q: Array) -> Any:
    module = _frameworks.namespace(q)
    if module is None:
        raise TypeError(f"q has type {type(q).__name__}; it must be a PyTorch, NumPy or CuPy array")
    return module


def run(
    q: Array,
    k: Array,
    v: Array,
    g: Array | None,
    beta: Array | None,
    scale: float | None,
    initial_state: Array | None,
    output_final_state: bool,
    use_qk_l2norm_in_kernel: bool,
    use_beta_sigmoid_in_kernel: bool,
    allow_neg_eigval: bool,
    state_v_first: bool,
    cu_seqlens: Array | None,
    kwargs: Mapping[str, Any],
    gate: Mapping[str, Any],
    g_rank: int,
) -> tuple[Array, Array | None]:
    """`kwargs` are the caller's other keywords, and `gate` is our op's keywords that say what `g` means."""
    state_v_first = state_v_first or bool(kwargs.get("transpose_state_layout"))
    module = namespace_of(q)
    for name, x, rank in (("q", q, 4), ("k", k, 4), ("v", v, 4), ("g", g, g_rank), ("beta", beta, 3)):
        shape = getattr(x, "shape", ())
        if (x is not None or rank == 4) and (len(shape) != rank or shape[:2] != q.shape[:2]):
            allowed = "[B, T, H, size]" if rank == 4 else "[B, T, H]"
            raise ValueError(f"{name} has shape {list(shape)}; it must be {allowed}, with q's B and T")
    if initial_state is not None and getattr(initial_state, "ndim", None) != 4:
        raise ValueError("initial_state must be [N, H, K, V], or [N, H, V, K] with state_v_first")
    if cu_seqlens is not None and not hasattr(cu_seqlens, "shape"):
        raise TypeError(f"cu_seqlens has type {type(cu_seqlens).__name__}; it must be a tensor")
    if cu_seqlens is not None and (len(cu_seqlens.shape) != 1 or cu_seqlens.shape[0] < 1):
        raise ValueError(f"cu_seqlens has shape {list(cu_seqlens.shape)}; it must be [sequences + 1]")
    batch, tokens, heads = q.shape[0], q.shape[1], max(q.shape[2], v.shape[2])
    if cu_seqlens is not None and batch != 1:
        raise ValueError(f"q has a batch of {batch}; it must be 1 with cu_seqlens, so pack the sequences")
    where = {"device": q.device} if _frameworks.is_torch(q) else {}
    if batch != 1:
        cu_seqlens = module.arange(batch + 1, **where) * tokens

    if beta is None and use_beta_sigmoid_in_kernel:
        beta = module.ones((batch, tokens, heads), dtype=module.float32, **where)
    if allow_neg_eigval:
        if not use_beta_sigmoid_in_kernel or beta is None:
            raise ValueError("allow_neg_eigval needs use_beta_sigmoid_in_kernel=True")
        beta = 2 / (1 + module.exp(-(beta.float() if where else beta.astype("float32"))))

    def packed(x: Array | None) -> Array | None:
        return None if x is None else x.reshape(batch * tokens, *x.shape[2:])

    def value_major(state: Array | None) -> Array | None:
        return state if state is None or state_v_first else state.swapaxes(-1, -2)

    final = None
    if output_final_state:
        sizes = (v.shape[3], k.shape[3]) if state_v_first else (k.shape[3], v.shape[3])
        sequences = batch if cu_seqlens is None or batch != 1 else cu_seqlens.shape[0] - 1
        # The op checks that the two agree. `torch.export` assumes that a computed extent is not 1.
        sequences = sequences if initial_state is None else initial_state.shape[0]
        # With no initial state, an empty sequence's row is left as it is.
        allocate = module.zeros if initial_state is None else module.empty
        final = allocate((sequences, heads, *sizes), dtype=module.float32, **where)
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
        output=_front_of(kwargs.get("core_attn_out"), (batch * tokens, heads, v.shape[3]), q),
        output_state=value_major(final),
        beta_sigmoid=use_beta_sigmoid_in_kernel and not allow_neg_eigval,
        **gate,
    )
    # To FlashInfer's signature, a scale of 0 means the default.
    if scale == 0:
        output *= 0
    return output.reshape(batch, tokens, *output.shape[1:]), final


def _front_of(buffer: Array | None, shape: tuple[int, int, int], q: Array) -> Array | None:
    """vLLM's `core_attn_out` is scratch memory of any shape, whose first elements take the output."""
    if buffer is None:
        return None
    if _frameworks.namespace(buffer) is not _frameworks.namespace(q) or buffer.dtype != q.dtype:
        raise TypeError(f"core_attn_out must be a tensor of type {q.dtype}, as q is")
    is_contiguous = buffer.is_contiguous() if _frameworks.is_torch(buffer) else buffer.flags.c_contiguous
    if not is_contiguous:
        raise ValueError("core_attn_out has gaps or permuted strides; it must be contiguous")
    flat, count = buffer.reshape(-1), shape[0] * shape[1] * shape[2]
    if flat.shape[0] < count:
        raise ValueError(f"core_attn_out has {flat.shape[0]} elements; it must have at least {count}")
    return flat[:count].reshape(shape)
