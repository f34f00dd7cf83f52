"""Which kernels `KERNEL_MLIR_REPLACE` asks for, given what has been measured."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..support import _settings

VARIABLE = "KERNEL_MLIR_REPLACE"


# Each kernel's part, which is its name in the setting. On this target, docs/performance.md has each ahead of its peers.
MEASURED_TARGET = "sm_90a"
KERNELS = {
    "prefill": "delta_rule",
    "decode": "delta_rule",
    "speculation": "delta_rule",
    "gated norm": "delta_rule",
    "convolution": "delta_rule",
    "experts": "experts",
    "activation": "activation",
    "gemm": "gemm",
}
PARTS = tuple(dict.fromkeys(KERNELS.values()))


class Choice(NamedTuple):
    """Each kernel is in one of these, with the reason."""

    replaced: dict[str, str]
    kept: dict[str, str]

    def __str__(self) -> str:
        return f"replaced {_listed(self.replaced)}; kept {_listed(self.kept)}"


def _listed(reasons: Mapping[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        groups.setdefault(reason, []).append(name)
    return ", ".join(f"{' + '.join(names)} ({reason})" for reason, names in groups.items()) or "nothing"


def requested() -> list[str]:
    names = _settings.words(VARIABLE)
    for name in names:
        if name not in ("all", *PARTS):
            raise ValueError(f"{VARIABLE} has {name!r}; it must be all, or a list out of {', '.join(PARTS)}")
    return names


def choose(names: Sequence[str], target: str, impossible: Mapping[str, str]) -> Choice:
    """`impossible` has the kernels that this engine cannot take, and why."""
    choice = Choice({}, {})
    for name, part in KERNELS.items():
        if part not in names and "all" not in names:
            choice.kept[name] = "not asked for"
        elif name in impossible:
            choice.kept[name] = impossible[name]
        elif target == MEASURED_TARGET:
            choice.replaced[name] = "measured faster"
        elif part in names:
            choice.replaced[name] = f"named, though not measured on {target}"
        else:
            choice.kept[name] = f"not measured on {target}"
    return choice
