"""vLLM, as the plugin sees it."""

from __future__ import annotations

from vllm import envs

from . import _choice, _vllm_delta_rule, _vllm_experts, _vllm_layers
from ._hooks import Engine


def _capability() -> tuple[int, int] | None:
    """vLLM asks NVML, which leaves the process free to fork."""
    from vllm.platforms import current_platform

    capability = current_platform.get_device_capability() if current_platform.is_cuda() else None
    return (capability.major, capability.minor) if capability else None


def _objection() -> str | None:
    return "VLLM_BATCH_INVARIANT promises the bits of vLLM's own kernels" if envs.VLLM_BATCH_INVARIANT else None


def _note_choice(choice: str) -> None:
    """vLLM keys its compiled graphs by this table. Otherwise a graph cached under another setting would be reused."""
    envs.environment_variables[_choice.VARIABLE] = lambda: choice


ENGINE = Engine(
    title="vLLM",
    versions=("0.35", "0.36"),
    hooks=[*_vllm_delta_rule.HOOKS, *_vllm_experts.HOOKS, *_vllm_layers.HOOKS],
    impossible={},
    capability=_capability,
    objection=_objection,
    note_choice=_note_choice,
)
