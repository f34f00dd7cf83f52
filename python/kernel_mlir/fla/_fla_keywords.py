"""What becomes of each keyword that flash-linear-attention, or vLLM's or SGLang's copy of it, takes."""

from __future__ import annotations

from collections.abc import Mapping

from ..support._warn import warn

HONOURED = frozenset({"use_gate_in_kernel", "A_log", "dt_bias", "transpose_state_layout", "core_attn_out"})

HINTS = frozenset(
    {"chunk_indices", "chunk_offsets", "chunk_size", "cu_seqlens_cpu", "disable_recompute", "max_num_seqs", "use_graph"}
)
"""They choose how those libraries compute the result, and never what it is."""

_POOL = "use kernel_mlir.chunk_gated_delta_rule with state_indices and output_state"
_CHECKPOINTS = "use kernel_mlir.chunk_gated_delta_rule with state_checkpoints"
_SPECULATION = "use kernel_mlir.chunk_gated_delta_rule with state_indices and num_accepted_tokens"

REFUSED = {
    # flash-linear-attention
    "cp_context": "split sequences across ranks yourself, and pass their states",
    "gk": "pass a gate for each head, as g",
    "gv": "pass a gate for each head, as g",
    "head_first": "pass tensors as [B, T, H, ...]",
    "return_intermediate_states": _CHECKPOINTS,
    # vLLM
    "checkpoint_offsets": _CHECKPOINTS,
    "checkpoint_state": _CHECKPOINTS,
    "inplace_final_state": _POOL,
    "num_accepted_tokens": _SPECULATION,
    "ssm_state_indices": _POOL,
    # SGLang
    "cache_steps": _SPECULATION,
    "disable_output_calculation": "the output is always computed",
    "disable_state_update": "initial_state is never written, so leave it out",
    "initial_state_indices": _POOL,
    "initial_state_source": _POOL,
    "inplace_update": _POOL,
    "intermediate_state_indices": _SPECULATION,
    "intermediate_states_buffer": _SPECULATION,
    "out": "use kernel_mlir.chunk_gated_delta_rule with output",
    "output_indices": "scatter the output's rows yourself",
    "retrieve_parent_token": "drafts must be chains, not trees",
    "track_chunk_idx": _CHECKPOINTS,
    "track_state": _CHECKPOINTS,
}
"""With the way out. None and False ask for nothing, and are accepted."""


def is_refused(name: str, value: object) -> bool:
    return name in REFUSED and not (value is None or (isinstance(value, int) and not value))


def check(keywords: Mapping[str, object]) -> None:
    for name, value in keywords.items():
        if is_refused(name, value):
            raise ValueError(f"{name} is not supported: {REFUSED[name]}")
    for name in keywords:
        if name not in HONOURED and name not in HINTS and name not in REFUSED:
            warn(f"{name} is ignored: it is no keyword of flash-linear-attention's gated delta rule")
