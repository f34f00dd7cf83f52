"""What becomes of the keywords that FlashInfer's delta rule has gained, as of its version 0.7.8."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

HONOURED = frozenset({"gate_domain", "use_gate_in_kernel", "beta_is_logit"})

HINTS = frozenset(
    {"backend", "cu_seqlens_cpu", "max_seqlen", "use_affine_split", "_affine_split_count", "_cp_chunk_len"}
)
"""They choose how FlashInfer computes the result, and never what it is."""

REFUSED = {
    "prefix_lens": "checkpoints count from each sequence's first token in the call, so start it on a checkpoint",
    "train_states": "there is no backward pass; state_checkpoints keeps the state every so many tokens",
}
"""With the way out. None asks for nothing, and is accepted."""


def gates_of(keywords: Mapping[str, Any], gate: str, beta_sigmoid: bool) -> tuple[str, bool]:
    """Checks the keywords, and gives `gate` and `beta_sigmoid` as they set them."""
    for name, value in keywords.items():
        if name not in HONOURED and name not in HINTS and name not in REFUSED:
            raise TypeError(f"chunk_gated_delta_rule() got an unexpected keyword argument {name!r}")
        if name in REFUSED and value is not None:
            raise ValueError(f"{name} is not supported: {REFUSED[name]}")
    for name in ("use_gate_in_kernel", "beta_is_logit"):
        if not isinstance(keywords.get(name, False), int):
            raise TypeError(f"{name} has type {type(keywords[name]).__name__}; it must be bool")
    theirs = keywords.get("gate_domain", gate)
    if "gate_domain" in keywords and theirs not in ("linear", "log"):
        raise ValueError(f"gate_domain is {theirs!r}; it must be 'linear' or 'log'")
    if keywords.get("use_gate_in_kernel"):
        theirs = "raw"
    if gate not in ("linear", theirs):
        raise ValueError(f"gate is {gate!r}, but gate_domain or use_gate_in_kernel asks for {theirs!r}; give one")
    return theirs, keywords.get("beta_is_logit") or beta_sigmoid
